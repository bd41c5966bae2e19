"""Random silhouettes. Each maker returns polygons within about the unit disc; their union is the shape."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .textures import log_uniform

Points = NDArray[np.float64]
Maker = Callable[[Generator], list[Points]]
LIMB_STEPS = 14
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
    along = np.linspace(0, 1, LIMB_STEPS)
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


def window(
    polygons: list[Points], shape: tuple[int, ...], before: int, after: int
) -> tuple[NDArray, NDArray]:
    """The corners of the polygons' box in whole pixels, with these margins, within a picture's `shape`."""
    every = np.concatenate(polygons)
    low = np.maximum(every.min(axis=0) - before, 0).astype(int)
    return low, np.minimum(every.max(axis=0) + after, shape[::-1]).astype(int)


def rounded_box(width: float, height: float, roundness: float) -> Points:
    """Half-sides; `roundness` is 0 for sharp corners and 1 for an ellipse."""
    return np.sign(CIRCLE) * np.abs(CIRCLE) ** (0.05 + 0.95 * roundness) * [width, height]


def arthropod(rng: Generator) -> list[Points]:
    """A row of body segments with thin, jointed legs and feelers, from the side or from above."""
    count, depth, above = rng.integers(1, 4), rng.uniform(0.1, 0.22), rng.random() < 0.5
    pieces = [
        blob(rng)[0] * [0.7 / count, depth * rng.uniform(1, 2)] + [x, rng.normal(0, 0.03)]
        for x in ((np.arange(count) + 0.5) / count - 0.5) * 1.05
    ]
    width, legs = log_uniform(rng, 0.012, 0.045), rng.integers(2, 5)
    for x in np.linspace(-0.3, 0.3, legs):
        for side in (1, -1) if above else (1,):
            heading = side * (np.pi / 2 - 2 * x + rng.normal(0, 0.3))
            pieces += limb(np.array([x, 0]), heading, rng.uniform(0.2, 0.4), (width, width), 0)
            knee = pieces[-1].mean(axis=0)
            pieces += limb(knee, heading + rng.normal(0, 0.5), rng.uniform(0.1, 0.35), (width, width / 2), 0)
    for side in (1, -1)[: rng.integers(3)]:
        heading, thick = side * rng.uniform(0.2, 1.2), width * rng.choice([0.7, 0.7, 2.5])
        pieces += limb(
            np.array([0.45, 0]), heading, rng.uniform(0.2, 0.5), (thick, thick), rng.normal(0, 0.6)
        )
    return pieces


def machine(rng: Generator) -> list[Points]:
    """A casing with blocks, knobs and rods on its sides, and perhaps wheels."""
    half = np.array([0.7, rng.uniform(0.15, 0.6)])
    pieces = [rounded_box(*half, rng.uniform(0, 0.5))]
    for _ in range(rng.integers(0, 4)):
        side = np.array([(0, -1), (0, -1), (1, 0), (-1, 0), (0, 1)][rng.integers(5)])
        place = half * (side + (side == 0) * rng.uniform(-0.7, 0.7))
        shape = rounded_box(log_uniform(rng, 0.03, 0.4), log_uniform(rng, 0.05, 0.3), rng.uniform(0, 1))
        pieces.append(shape + place)
    if rng.random() < 0.3:
        radius, apart = rng.uniform(0.1, 0.3), rng.uniform(0.35, 0.6)
        pieces += [CIRCLE * radius + [x, half[1]] for x in (-apart, apart)]
    return pieces


def symmetric(rng: Generator) -> list[Points]:
    """A stem with the same wings, arms or leaves on either side."""
    stem = rounded_box(rng.uniform(0.04, 0.2), rng.uniform(0.4, 0.8), rng.uniform(0.3, 1))
    side = []
    for y in rng.uniform(-0.7, 0.8, rng.integers(1, 4)) * stem[:, 1].max():
        heading, length = rng.uniform(-1, 1), rng.uniform(0.3, 0.8)
        if rng.random() < 0.5:
            side.append((blob(rng)[0] * 0.6 + [0.45, 0]) @ rotation(-heading) * length + [0, y])
        else:
            widths = (rng.uniform(0.04, 0.12), rng.uniform(0.02, 0.1))
            side += limb(np.array([0, y]), heading, length, widths, rng.normal(0, 0.8))
    return [stem, *side, *(piece * [-1, 1] for piece in side)]


def swimmer(rng: Generator) -> list[Points]:
    """A bent, tapering body with fins or wings."""
    depth, bend = rng.uniform(0.12, 0.3), rng.normal(0, 0.5)
    pieces = limb(np.array([0.2, 0]), np.pi, rng.uniform(0.7, 1), (depth, depth * 0.2), bend)
    tail, fork = pieces[-1].mean(axis=0), rng.uniform(0.3, 1.1)
    pieces += limb(
        np.array([0.15, 0]), 0, rng.uniform(0.3, 0.6), (depth, depth * rng.uniform(0.1, 0.6)), -bend
    )
    for side in (1, -1):
        pieces += limb(tail, np.pi + bend + side * fork, rng.uniform(0.15, 0.35), (0.07, 0.02), 0)
        start, reach = np.array([rng.uniform(-0.1, 0.3), 0]), depth + log_uniform(rng, 0.08, 0.6)
        pieces += limb(start, side * rng.uniform(1.7, 2.3), reach, (rng.uniform(0.08, 0.2), 0.02), 0)
    return pieces


def crowned(rng: Generator) -> list[Points]:
    """Something bulky on a stalk, and perhaps a foot: a tree, a lamp, a goblet."""
    width, length = log_uniform(rng, 0.03, 0.15), rng.uniform(0.4, 0.9)
    pieces = limb(np.array([0, 0.7]), -np.pi / 2, length, (width, width * 0.8), rng.normal(0, 0.25))
    top = pieces[-1].mean(axis=0)
    for k in range(rng.integers(1, 5)):
        pieces.append(
            blob(rng)[0] * rng.uniform(0.35, 0.7) + top + rng.normal(0, 0.2, 2) * (k > 0) - [0, 0.2]
        )
    if rng.random() < 0.6:
        pieces.append(
            rounded_box(rng.uniform(0.2, 0.5), rng.uniform(0.04, 0.2), rng.uniform(0, 1)) + np.array([0, 0.7])
        )
    return pieces


def compound(rng: Generator) -> list[Points]:
    """Two things grown together, which gives a long and intricate outline."""
    makers = [animal, creature, vessel, machine, symmetric, crowned, swimmer]
    first, second = (makers[k](rng) for k in rng.integers(len(makers), size=2))
    turn, way = rotation(rng.integers(4) * np.pi / 2) * rng.uniform(0.5, 0.9), rng.integers(len(CIRCLE))
    place = first[0].mean(axis=0) + CIRCLE[way] * rng.uniform(0.3, 0.5)
    return first + [piece @ turn + place for piece in second]


def fittings(rng: Generator) -> list[Points]:
    """What an object carries, within the square from -1 to 1: rings, panels, keys, bands, spots."""
    found: list[Points] = []
    for _ in range(rng.integers(1, 4)):
        centre, half, style = rng.uniform(-0.5, 0.5, 2), rng.uniform(0.15, 0.55, 2), rng.integers(5)
        if style == 0:
            found += [CIRCLE * half[0] * 0.7**k + centre for k in range(rng.integers(1, 4))]
        elif style == 1:
            found.append(rounded_box(*half, rng.uniform(0, 0.4)) + centre)
        elif style == 2:
            columns, rows = rng.integers(1, 5, 2)
            key = rounded_box(*(0.7 * half / [columns, rows]), rng.random())
            found += [
                key + centre + half * ((2 * np.array(k) + 1) / [columns, rows] - 1)
                for k in np.ndindex(columns, rows)
            ]
        elif style == 3:
            band, turn = rounded_box(rng.uniform(0.02, 0.1), 1.5, 0), rotation(rng.integers(2) * np.pi / 2)
            found += [(band + np.array([x, 0])) @ turn for x in rng.uniform(-0.9, 0.9, rng.integers(1, 5))]
        else:
            found += [
                blob(rng)[0] * rng.uniform(0.08, 0.35) + rng.uniform(-0.8, 0.8, 2)
                for _ in range(rng.integers(1, 6))
            ]
    return found
