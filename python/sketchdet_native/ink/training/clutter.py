"""Scenes to learn detection from: the category's drawings among other drawings and stray strokes."""

from typing import NamedTuple

import numpy as np

from ..groups import Groups
from ..strokes import Floats, Indices, Singles, Strokes, offsets
from .examples import Examples, TrainingSet, distorted

# Scenes lie this many drawing sizes apart on one page, so that a single search covers them all.
SCENE_SPACING = 16.0
DISTORTION = 0.025  # Kept low, since the places where strokes meet tell an object from a chance grouping.
# A category's strokes serve as clutter only if its drawings have this many. With fewer, a single stroke or a
# scramble of them is too often a true object.
MIN_STROKES_FOR_CLUTTER = 3
BACKGROUND_DRAWINGS_PER_SCENE = 5


class Scenes(NamedTuple):
    """Scenes on one page. `objects` are the category's drawings; their strokes come first, with `parts`."""

    strokes: Strokes
    objects: Groups
    parts: Singles


def random_shapes(count: int, rng: np.random.Generator) -> Examples:
    """Meaningless drawings: a large stroke, with smaller rings, boxes, arcs and lines in it and on it."""
    drawings = Groups.consecutive(rng.integers(2, 9, count))
    total, points = len(drawings.members), 25
    is_main = np.isin(drawings.members, drawings.starts)

    def pick(*choices: float) -> Floats:
        return rng.choice(choices, (total, 1))

    sweep = np.where(is_main[:, None], pick(0.5, 0.8, 1, 1, 1), pick(0.03, 0.03, 0.1, 0.3, 0.5, 0.7, 1, 1))
    angle = 2 * np.pi * (rng.random((total, 1)) + sweep * np.linspace(0, 1, points))
    sides = pick(3, 4, 4, 40, 40, 40)
    radius = 1 / np.cos((angle + np.pi / sides) % (2 * np.pi / sides) - np.pi / sides)
    radius *= 1 + pick(0.01, 0.03, 0.06, 0.3) * np.sin(
        pick(1, 2, 3, 5, 7) * angle + 7 * rng.random((total, 1))
    )
    curves = radius * (np.cos(angle) + 1j * np.sin(angle) * pick(0.25, 0.5, 0.7, 1, 1))
    curves *= np.exp(1j * (np.pi / 2 * pick(0, 1, 2, 3) + pick(0.05, 0.05, 1) * rng.normal(size=(total, 1))))
    curves -= curves.mean(1, keepdims=True)
    sizes = np.where(is_main, 0.4, 0.35 * rng.uniform(0.2, 1, total) ** 2)
    curves *= (sizes / np.abs(curves).max(1))[:, None]
    anchors = curves[drawings.starts[drawings.owners], rng.integers(points, size=total)]
    shifts = np.where(rng.random(total) < 0.5, anchors - curves[:, 0], anchors * rng.random(total) * 0.7)
    curves += np.where(is_main, 0, shifts)[:, None]
    edges = offsets(np.full(total, points))
    strokes = Strokes(curves.reshape(-1, 1).view(np.float64), edges[:-1], edges[1:])
    return Examples(strokes, drawings, np.zeros((total, 0), np.float32))


def scrambled(examples: Examples, count: int, rng: np.random.Generator) -> Examples:
    """Meaningless drawings in the user's style: the examples' strokes, turned and swapped about."""
    strokes, measures = examples.strokes, examples.strokes.measure()
    slots = examples.drawings.take(rng.integers(len(examples.drawings.counts), size=count))
    total, centres = len(slots.members), np.asarray(measures.x) + 1j * np.asarray(measures.y)
    chosen, turns = rng.integers(len(centres), size=total), 1j ** rng.integers(4, size=total)
    shifts = centres[slots.members] - turns * centres[chosen]
    # Half of the strokes start where an earlier one does.
    tips = turns * (strokes.points[strokes.starts[chosen]] @ (1, 1j))
    earlier = rng.integers(slots.starts[slots.owners], np.arange(total) + 1)
    shifts = np.where(rng.random(total) < 0.5, shifts, (shifts + tips)[earlier] - tips)
    matrices = np.column_stack([turns.real, -turns.imag, shifts.real, turns.imag, turns.real, shifts.imag])
    return Examples(
        strokes.moved(chosen, matrices), Groups.consecutive(slots.counts), np.zeros((total, 0), np.float32)
    )


def compose(training_set: TrainingSet, background: Examples, count: int, rng: np.random.Generator) -> Scenes:
    """`count` scenes, from crowded to sparse, each with two drawings of the category."""
    columns = int(count**0.5) + 1
    centres = np.column_stack(np.divmod(np.arange(count), columns)) * SCENE_SPACING
    spreads = rng.choice([0.25, 0.35, 0.5, 0.8, 1.2], count)

    def placed(strokes: Strokes, groups: Groups, scenes: Indices, shifts: Floats | float = 0.0) -> Strokes:
        sizes = np.exp(rng.uniform(np.log(0.25), 0, len(scenes)))[:, None, None]
        places = centres[scenes] + spreads[scenes, None] * (rng.uniform(-1, 1, (len(scenes), 2)) + shifts)
        matrices = np.concatenate([sizes * np.eye(2), places[:, :, None]], axis=2)
        return strokes.moved(groups.members, matrices[groups.owners])

    def strays(source: Examples, most: int) -> Strokes:
        scenes = np.repeat(np.arange(count), rng.integers(most, size=count) + 1)
        chosen = rng.integers(len(source.parts), size=len(scenes))
        return placed(source.strokes, Groups(np.arange(len(scenes) + 1), chosen), scenes)

    objects = training_set.copies(2 * count, DISTORTION, rng)
    apart = np.resize([[0.5, 0], [-0.5, 0]], (2 * count, 2))
    others = distorted(
        background,
        rng.integers(len(background.drawings.counts), size=BACKGROUND_DRAWINGS_PER_SCENE * count),
        True,
        DISTORTION,
        rng,
    )
    layers = [
        placed(objects.strokes, objects.drawings, np.arange(2 * count) // 2, apart),
        placed(
            others.strokes,
            others.drawings,
            np.arange(BACKGROUND_DRAWINGS_PER_SCENE * count) // BACKGROUND_DRAWINGS_PER_SCENE,
        ),
        strays(background, 50),
    ]
    if np.median(objects.drawings.counts) >= MIN_STROKES_FOR_CLUTTER:
        layers.append(strays(objects, 3))
    return Scenes(Strokes.join(layers), objects.drawings, objects.parts)
