"""Quick drawings of a generated object, with the habits of people who have twenty seconds."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from . import shapes
from .shapes import Points

SIDE_PX = 200  # The side of the raster on which a doodle's outline is traced.
SCALE_PX = 170  # The object's diagonal on that raster.
OPEN_SHARE = 0.08  # The share of doodles that show only some of the outline, and enclose nothing.
STICK_WIDTH = 0.035  # A piece that is thinner than this share of the diagonal may be drawn as one line.


def _mask(polygons: list[Points]) -> NDArray[np.uint8]:
    return shapes.fill([p * SCALE_PX + SIDE_PX / 2 for p in polygons], (SIDE_PX, SIDE_PX))


def _borders(mask: NDArray[np.uint8]) -> list[Points]:
    loops, _ = cv2.findContours(cv2.blur(mask, (5, 5)) // 110, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [(loop[::2, 0] + 0.5 - SIDE_PX / 2) / SCALE_PX for loop in loops if len(loop) > 24]


def _outside(stroke: Points, mask: NDArray[np.uint8]) -> list[Points]:
    """The stretches of a stroke that the mask leaves visible."""
    x, y = (stroke * SCALE_PX + SIDE_PX / 2).astype(int).clip(0, SIDE_PX - 1).T
    hidden = mask[y, x] > 0
    cuts = np.flatnonzero(np.diff(hidden)) + 1
    return [
        part
        for part, flags in zip(np.split(stroke, cuts), np.split(hidden, cuts), strict=True)
        if not flags[0] and len(part) > 3
    ]


def _is_thin(piece: Points, width: float) -> bool:
    points = piece.astype(np.float32)
    return 2 * cv2.contourArea(points) / (cv2.arcLength(points, True) + 1e-9) < width


def doodle(rng: Generator, pieces: list[Points], fittings: list[Points]) -> list[Points]:
    """One outline or a loop for each piece, sticks for limbs, and some inner lines."""
    width = STICK_WIDTH * rng.choice([0, 1, 1.6])
    thin = [_is_thin(piece, width) for piece in pieces]
    bulk = [piece for piece, is_thin in zip(pieces, thin, strict=True) if not is_thin] or pieces[:1]
    body = _mask(bulk)
    if rng.random() < 0.5:
        strokes = [np.roll(loop, rng.integers(999), 0) for loop in _borders(body)]
    else:
        strokes, covered = [], np.zeros_like(body)
        for group in np.array_split(np.arange(len(bulk)), min(rng.integers(2, 7), len(bulk))):
            group_mask = _mask([bulk[k] for k in group])
            strokes += [part for loop in _borders(group_mask) for part in _outside(loop, covered)]
            covered |= group_mask
    strokes = [stroke[: max(int(len(stroke) * rng.uniform(0.88, 1.15)), 2)] for stroke in strokes]
    for piece, is_thin in zip(pieces, thin, strict=True):
        if is_thin and len(piece) == 2 * shapes.LIMB_STEPS and rng.random() < 0.9:
            strokes += _outside((piece + piece[::-1])[: shapes.LIMB_STEPS] / 2, body)
    if rng.random() < OPEN_SHARE:
        return [stroke[: max(int(len(stroke) * rng.uniform(0.55, 0.8)), 2)] for stroke in strokes]
    if rng.random() < 0.6:
        for fitting in fittings[: rng.integers(1, 12)]:
            strokes += _outside(np.r_[fitting, fitting[:1]] + rng.normal(0, 0.012, 2), 255 - body)
    inside = (np.argwhere(body)[:, ::-1] - SIDE_PX / 2) / SCALE_PX
    for _ in range(rng.integers(3)):  # Lines and eyes that the object lacks.
        start, end = inside[rng.integers(len(inside), size=2)]
        eye = start + shapes.CIRCLE[::4] * rng.uniform(0.015, 0.05)
        strokes.append(
            eye if rng.random() < 0.4 else np.linspace(start, start + (end - start) * rng.uniform(0.3, 1), 12)
        )
    return strokes
