"""Random doodles of nothing in particular.

They show what any sketch would get: how well a photo matches by chance, and which part of a descriptor or an
embedding says only "this is a drawing". A search takes that off.
"""

from functools import cache

import numpy as np

from ..arrays import Floats
from ..sketch import Sketch

COUNT = 24


@cache
def scribbles() -> list[Sketch]:
    return [Sketch.from_strokes(strokes) for strokes in scribbled_strokes()]


def scribbled_strokes() -> list[list[Floats]]:
    rng = np.random.default_rng(0)
    return [_scribble(rng) for _ in range(COUNT)]


def _scribble(rng: np.random.Generator) -> list[Floats]:
    """A body of radius about 1, with a few limbs, inner marks and whiskers."""
    stretch = np.exp(rng.normal(0, 0.25))
    body = _loop(rng, np.zeros(2), np.array([stretch, 1 / stretch]))
    strokes = [body]
    for _ in range(rng.integers(1, 6)):
        at = body[rng.integers(len(body))]
        match rng.integers(3):
            case 0:
                strokes.append(_loop(rng, 1.3 * at, rng.uniform(0.15, 0.5, 2)))
            case 1:
                strokes.append(_loop(rng, 0.4 * at, rng.uniform(0.1, 0.3, 2)))
            case _:
                strokes.append(np.cumsum([at, *(at / 4 + rng.normal(0, 0.12, (3, 2)))], axis=0))
    return strokes


def _loop(rng: np.random.Generator, centre: Floats, radii: Floats) -> Floats:
    """An uneven polygon, whose corners are mostly rounded."""
    corners = int(rng.integers(4, 11))
    angles = (np.arange(corners) + 0.5 + rng.uniform(-0.3, 0.3, corners)) * (2 * np.pi / corners)
    reach = rng.uniform(0.55 if corners > 5 else 0.9, 1.1, (corners, 1))
    points = centre + np.c_[np.cos(angles), np.sin(angles)] * reach * radii
    for _ in range(3 if rng.random() < 0.65 else 0):  # Chaikin's corner cutting.
        step = (np.roll(points, -1, axis=0) - points) / 4
        points = np.stack([points + step, points + 3 * step], axis=1).reshape(-1, 2)
    return np.concatenate([points, points[:1]])
