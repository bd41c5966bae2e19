"""Generated object classes: each has members that vary, and sketches that are drawn more or less well."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

import sketchdet_native as sd

from . import shapes
from .doodles import doodle as doodled
from .shapes import Points

MAKERS = [
    *shapes.OBJECTS * 2, *[shapes.animal] * 2, *[shapes.machine] * 5, *[shapes.arthropod] * 2,
    *[shapes.symmetric] * 3, *[shapes.swimmer] * 2, *[shapes.crowned] * 2, *[shapes.compound] * 4,
    shapes.box, shapes.disc,
]  # fmt: skip
SKETCH_PX = 320


class _Nudged:
    """A random generator that repeats a seed's draws, with the continuous ones changed a little.

    A shape maker that draws from it gives a relative of that seed's shape.
    """

    def __init__(self, seed: int, rng: Generator, amount: float) -> None:
        self._same, self._rng, self._amount = np.random.default_rng(seed), rng, amount

    def uniform(self, low: float, high: float, size: Any = None) -> Any:
        nudge = self._rng.normal(0, self._amount * 0.3, size) * (high - low)
        return np.clip(self._same.uniform(low, high, size) + nudge, low, high)

    def normal(self, mean: float, spread: float, size: Any = None) -> Any:
        return self._same.normal(mean, spread, size) + self._rng.normal(0, self._amount * 1.6 * spread, size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._same, name)


def warped(rng: Generator, polygons: list[Points], amount: float, waves: float = 2.5) -> list[Points]:
    frequency, phase, move = (
        rng.normal(0, waves, (2, 6)),
        rng.uniform(0, 7, 6),
        rng.normal(0, amount / 1.7, (6, 2)),
    )
    return [p + np.sin(p @ frequency + phase) @ move for p in polygons]


class Member(NamedTuple):
    """One object of a class, in the unit frame. It is the union of its pieces, and its fittings lie
    on them.
    """

    pieces: list[Points]
    fittings: list[Points]


@dataclass(frozen=True)
class Kind:
    seed: int

    def member(self, rng: Generator, variety: float) -> Member:
        """`variety` is 0 for the same shape every time, and about 1 for a class such as "elephant"."""
        class_rng = np.random.default_rng([self.seed, 1])
        make = MAKERS[class_rng.integers(len(MAKERS))]
        turn = (
            class_rng.uniform(0, 7) if class_rng.random() < 0.25 else class_rng.choice([0, 0, 0, np.pi / 2])
        )
        pieces = make(_Nudged(self.seed, rng, 0.6 * variety))
        low, high = pieces[0].min(axis=0), pieces[0].max(axis=0)
        fitted = shapes.fittings(_Nudged(self.seed + int(rng.random() < 0.4 * variety), rng, 0.6 * variety))
        fittings = (
            [p * (high - low) / 2 + (high + low) / 2 for p in fitted] if class_rng.random() < 0.6 else []
        )
        if len(pieces) > 4 and rng.random() < 0.3 * variety:  # A limb is hidden, or this member lacks it.
            gone = rng.integers(2, len(pieces) - 1)
            pieces = pieces[:gone] + pieces[gone + 2 :]
        stretch = np.exp(rng.normal(0, 0.14 * variety, 2))
        view = np.diag(stretch) + np.fliplr(np.diag(rng.normal(0, 0.07 * variety, 2)))
        bulge = {shapes.box: 0, shapes.disc: 0, shapes.machine: 0.012}.get(make, 0.05) * variety
        placed = [p @ shapes.rotation(turn) * [(-1) ** self.seed, 1] for p in (*pieces, *fittings)]
        placed = [p @ view for p in warped(rng, placed, bulge)]
        placed = warped(rng, placed, 0.25 * bulge, waves=12)
        every = np.concatenate(placed[: len(pieces)])
        centre, diagonal = (every.min(axis=0) + every.max(axis=0)) / 2, np.hypot(*np.ptp(every, axis=0))
        placed = [(p - centre) / diagonal for p in placed]
        return Member(placed[: len(pieces)], placed[len(pieces) :])

    def sketch(self, rng: Generator, variety: float, doodle: bool) -> sd.Sketch:
        """A member's silhouette, or wobbly strokes."""
        member = self.member(rng, variety)
        if doodle:
            return sd.Sketch.from_strokes(
                warped(rng, warped(rng, doodled(rng, *member), 0.025, 5), 0.005, 16)
            )
        mask = shapes.fill([(p + 0.55) * SKETCH_PX for p in member.pieces], (int(1.1 * SKETCH_PX),) * 2)
        return sd.Sketch.from_picture(mask, filled=True)
