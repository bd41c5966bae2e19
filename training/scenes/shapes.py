"""Random silhouettes. Each maker returns polygons within about the unit disc; their union is the shape."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .textures import log_uniform

Points = NDArray[np.float64]
Maker = Callable[[Generator], list[Points]]
TURN = np.linspace(0, 2 * np.pi, 72, endpoint=False)
CIRCLE = np.stack([np.cos(TURN), np.sin(TURN)], axis=1)


def rotation(angle: float) -> Points:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def blob(rng: Generator) -> list[Points]:
    amount = rng.uniform(0, 0.55)
    waves = sum(rng.normal(0, amount / k) * np.cos(k * TURN + rng.uniform(0, 7)) for k in range(2, 8))
    return [CIRCLE * np.exp(waves)[:, None] * [0.85, rng.uniform(0.4, 0.85)]]


def box(rng: Generator) -> list[Points]:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) + rng.normal(0, rng.uniform(0, 0.15), (4, 2))
    return [corners * [0.8, log_uniform(rng, 0.15, 0.9)]]


def bar(rng: Generator) -> list[Points]:
    return [box(rng)[0] * [2.0, 0.15]]


def polygon(rng: Generator) -> list[Points]:
    count = rng.integers(3, 11)
    angles = (np.arange(count) + rng.uniform(0, 0.8, count)) * 2 * np.pi / count
    return [np.stack([np.cos(angles), np.sin(angles)], axis=1) * rng.uniform(0.35, 1, (count, 1))]


def limb(
    start: Points, heading: float, length: float, widths: tuple[float, float], bend: float
) -> list[Points]:
    """A tapering, bent stroke with a round end, which is its last polygon."""
    along = np.linspace(0, 1, 14)
    headings = heading + bend * along
    steps = np.stack([np.cos(headings), np.sin(headings)], axis=1)
    spine = start + np.cumsum(steps, axis=0) * length / len(along)
    side = steps[:, ::-1] * [-1, 1] * (widths[0] + (widths[1] - widths[0]) * along)[:, None]
    return [np.concatenate([spine + side, (spine - side)[::-1]]), spine[-1] + CIRCLE * widths[1]]


def creature(rng: Generator) -> list[Points]:
    body = blob(rng)[0] * rng.uniform(0.5, 0.75)
    pieces = [body]
    for at in rng.choice(len(body), rng.integers(1, 7), replace=False):
        width = log_uniform(rng, 0.04, 0.16)
        heading = TURN[at] + rng.normal(0, 0.5)
        widths = (width, width * rng.uniform(0.35, 0.9))
        pieces += limb(body[at] * 0.6, heading, rng.uniform(0.4, 0.9), widths, rng.normal(0, 0.7))
        if rng.random() < 0.35:
            pieces.append(pieces[-1].mean(axis=0) + blob(rng)[0] @ rotation(rng.uniform(0, 7)) * width * 2)
    return pieces


def animal(rng: Generator) -> list[Points]:
    """A body from the side, with a neck and head, perhaps a tail, and no, two or four jointed legs."""
    length, depth = rng.uniform(0.3, 0.55), rng.uniform(0.14, 0.3)
    pieces = [
        blob(rng)[0] * 0.25 * [length, depth] + np.sign(CIRCLE) * abs(CIRCLE) ** 0.8 * [length, depth] * 0.8
    ]
    for leg in range(rng.choice([0, 2, 4, 4])):
        width, reach = rng.uniform(0.045, 0.1), rng.uniform(0.12, 0.4)
        hip = np.array([length * (0.7 if leg % 2 else -0.7), depth * 0.3])
        pieces += limb(
            hip, np.pi / 2 + rng.normal(0, 0.3), reach * 1.2, (width, width * 0.45), rng.normal(0, 0.3)
        )
        knee, shin = pieces[-1].mean(axis=0), (width * 0.45, width * 0.35)
        pieces += limb(knee, np.pi / 2 + rng.normal(0, 0.35), reach * 0.8, shin, rng.normal(0, 0.3))
    width, shoulder = depth * rng.uniform(0.3, 0.75), np.array([length * 0.6, -depth * 0.2])
    neck = (width, width * rng.uniform(0.4, 0.8))
    pieces += limb(shoulder, rng.uniform(-1.6, 0), rng.uniform(0.25, 0.75), neck, rng.normal(0, 0.6))
    skull = (neck[1] * rng.uniform(1, 1.6), neck[1] * rng.uniform(0.3, 0.8))
    pieces += limb(pieces[-1].mean(axis=0), rng.uniform(-0.3, 1.2), rng.uniform(0.08, 0.3), skull, 0)
    if rng.random() < 0.6:
        tail = (rng.uniform(0.02, 0.09), rng.uniform(0.015, 0.05))
        pieces += limb(
            np.array([-length * 0.8, -depth * 0.4]),
            rng.uniform(1.8, 4.3),
            rng.uniform(0.15, 0.5),
            tail,
            rng.normal(0, 0.8),
        )
    return pieces


def disc(rng: Generator) -> list[Points]:
    return [CIRCLE * [0.8, 0.8 * min(rng.uniform(0.3, 1.4), 1)]]


def vessel(rng: Generator) -> list[Points]:
    """A solid of revolution from the side, sometimes with a handle."""
    knots = np.repeat(rng.uniform(0.12, 0.6, 4), rng.multinomial(36, rng.dirichlet([1.5] * 4)) + 1)
    radius = cv2.GaussianBlur(knots[:, None], (1, 0), 0, sigmaY=rng.uniform(0.5, 4))[:, 0]
    side = np.stack([radius, np.linspace(-1, 1, len(radius)) * rng.uniform(0.45, 0.95)], axis=1)
    tilt = rng.uniform(0.02, 0.3)
    ends = [CIRCLE * [r, r * tilt] + [0, y] for r, y in side[[0, -1]]]
    pieces = [np.concatenate([side, side[::-1] * [-1, 1]]), *ends]
    if rng.random() < 0.5:
        width = rng.uniform(0.035, 0.07)
        pieces += limb(side[10] * [0.8, 1], -0.4, rng.uniform(0.9, 1.4), (width, width), 3.7)
    return pieces


OBJECTS: list[Maker] = [blob, polygon, *[creature] * 2, *[animal] * 2, *[vessel] * 2]
CLUTTER = [*OBJECTS, blob, disc, box, box, box, bar, bar]


def fill(polygons: list[Points], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """The union of polygons, given in pixel-corner coordinates, as a mask of 0 and 255."""
    mask = np.zeros(shape[:2], np.uint8)
    for points in polygons:
        cv2.fillPoly(mask, [np.round((points - 0.5) * 8).astype(np.int32)], 255, shift=3)
    return mask
