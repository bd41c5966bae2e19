"""Strokes as ranges of one array of points, and the canonical form in which the model sees a drawing."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags
from .loops.shape import Measures, normalise, remove_jitter

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]


def offsets(counts: Indices | Sequence[int]) -> Indices:
    """Where each of some consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.intp)
    np.add.accumulate(counts, out=starts[1:])
    return starts


def ranges(starts: Indices, counts: Indices) -> Indices:
    """The concatenation of `range(start, start + count)`."""
    edges = offsets(counts)
    indices: Indices = np.arange(edges[-1]) + (starts - edges[:-1]).repeat(counts)
    return indices


def arc_lengths(points: NDArray[np.complex128]) -> Floats:
    """The distance along a line from its start to each of its points, which are x + iy."""
    return np.append(0, np.abs(np.diff(points)).cumsum())


class Strokes(NamedTuple):
    """Stroke i is `points[starts[i]:ends[i]]`."""

    points: Floats
    starts: Indices
    ends: Indices

    @classmethod
    def pack(cls, strokes: Sequence[Floats]) -> Self:
        edges = offsets(np.fromiter(map(len, strokes), np.intp))
        return cls(np.ascontiguousarray(np.concatenate(strokes)), edges[:-1], edges[1:])

    @classmethod
    def join(cls, sets: Sequence[Self]) -> Self:
        shifts = offsets([len(strokes.points) for strokes in sets])
        return cls(
            np.concatenate([strokes.points for strokes in sets]),
            np.concatenate([strokes.starts + shift for strokes, shift in zip(sets, shifts, strict=False)]),
            np.concatenate([strokes.ends + shift for strokes, shift in zip(sets, shifts, strict=False)]),
        )

    def stroke(self, index: int) -> Floats:
        return self.points[self.starts[index] : self.ends[index]]

    def moved(self, indices: Indices, matrices: Floats) -> "Strokes":
        """Copies of the strokes at `indices`, each transformed by the 2x3 matrix at the same position."""
        counts = self.ends[indices] - self.starts[indices]
        x, y = self.points.take(ranges(self.starts[indices], counts), axis=0).T
        a, b, c, d, e, f = np.repeat(matrices.reshape(-1, 6).T, counts, axis=1)
        edges = offsets(counts)
        return Strokes(np.column_stack([a * x + b * y + c, d * x + e * y + f]), edges[:-1], edges[1:])

    def measure(self) -> Measures:
        return Measures(self.points, self.starts, self.ends)


class Canonical(NamedTuple):
    """A drawing with its stroke order, stroke directions, position, scale and jitter taken out.

    It is centred on the origin, with a longer side of 1. Its stroke i is the drawing's stroke `order[i]`,
    backwards if `flipped[i]`.
    """

    strokes: Strokes
    order: Indices
    flipped: Flags


def canonical(strokes: Sequence[Floats]) -> Canonical:
    """The canonical form of one or more strokes."""
    return canonical_form(Strokes.pack(strokes))


def canonical_form(strokes: Strokes) -> Canonical:
    """Like `canonical`, but overwrites `strokes.points`. Each point must be in exactly one stroke."""
    points, starts, ends = strokes
    keys = np.zeros((2, len(starts)))
    normalise(points, starts, ends, keys)
    remove_jitter(points, starts, ends)
    order = keys[1].argsort(kind="stable")
    return Canonical(Strokes(points, starts[order], ends[order]), order, keys[0, order] > 0)
