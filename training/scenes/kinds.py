"""Generated object classes: each has members that vary, and sketches that are drawn more or less well."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

import sketchdet_native as sd

from . import shapes
from .shapes import Points

MAKERS = [*shapes.OBJECTS * 3, shapes.blob, shapes.vessel, shapes.box, shapes.disc]
SKETCH_PX = 320


class _Nudged:
    """Repeats a seed's draws with the continuous ones nudged, so a maker gives a relative of one shape."""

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


def in_unit_frame(polygons: list[Points]) -> list[Points]:
    every = np.concatenate(polygons)
    centre, diagonal = (every.min(axis=0) + every.max(axis=0)) / 2, np.hypot(*np.ptp(every, axis=0))
    return [(p - centre) / diagonal for p in polygons]


@dataclass(frozen=True)
class Kind:
    seed: int

    def member(self, rng: Generator, variety: float) -> list[Points]:
        """In the unit frame. `variety` is 0 for the same shape every time, and about 1 for a loose class."""
        own = np.random.default_rng([self.seed, 1])
        make = MAKERS[own.integers(len(MAKERS))]
        turn = own.uniform(0, 7) if own.random() < 0.25 else own.choice([0, 0, 0, np.pi / 2])
        polygons = [
            p @ shapes.rotation(turn) * [(-1) ** self.seed, 1]
            for p in make(_Nudged(self.seed, rng, 0.5 * variety))
        ]
        view = np.diag(np.exp(rng.normal(0, 0.13 * variety, 2))) + np.fliplr(
            np.diag(rng.normal(0, 0.05 * variety, 2))
        )
        bulge = 0 if make in (shapes.box, shapes.disc) else 0.04 * variety
        return in_unit_frame([p @ view for p in warped(rng, polygons, bulge)])

    def sketch(self, rng: Generator, variety: float, doodle: bool) -> sd.Sketch:
        """A silhouette; or for a doodle, wobbly strokes with a gap and lines that the object lacks."""
        mask = shapes.fill(
            [(p + 0.55) * SKETCH_PX for p in self.member(rng, variety)], (int(1.1 * SKETCH_PX),) * 2
        )
        if not doodle:
            return sd.Sketch.from_picture(mask, filled=True)
        loops, _ = cv2.findContours(cv2.blur(mask, (7, 7)) // 100, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        strokes = [
            np.roll(loop[::4, 0], rng.integers(999), 0) / SKETCH_PX for loop in loops if len(loop) > 40
        ]
        strokes = [stroke[: max(int(len(stroke) * rng.uniform(0.88, 1.1)), 2)] for stroke in strokes]
        inside = np.argwhere(mask)[:, ::-1] / SKETCH_PX
        for _ in range(rng.integers(3)):
            ends = inside[rng.integers(len(inside), size=2)]
            strokes.append(np.linspace(ends[0], ends[0] + (ends[1] - ends[0]) * rng.uniform(0.3, 1), 12))
        return sd.Sketch.from_strokes(warped(rng, warped(rng, strokes, 0.02, 5), 0.005, 16))
