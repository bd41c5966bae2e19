"""The integral directional distance tensor of fast directional chamfer matching (Liu et al., CVPR 2010).

A row of a plane lies across its orientation: it is a column of the picture if the orientation is shallow.
"""

import math
from itertools import pairwise
from operator import index
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..backends.constants import MAX_SIDE_PX, MAX_TENSOR_CELLS, MAX_TENSOR_COST
from ..backends.structs import TensorOptions
from .checks import ANY, checked, require
from .geometry import PI, Array, Points, as_points, heading, midpoint, point, single, whole, within
from .ragged import ranges


class Lines(NamedTuple):
    picture: Array  # Which of the tensors each belongs to.
    start: Points
    end: Points
    cost: Array


def swapped_if(shallow: Array, points: Points) -> Points:
    return np.where(shallow, point(points.imag, points.real), points)


def _sweep(slices: Array, cost: int, laps: int = 1) -> None:
    """Spreads costs both ways along the first axis, in place. Two laps go round a circle."""
    order = list(range(len(slices))) * laps
    for source, target in pairwise(order + order[-2::-1]):
        np.minimum(slices[target], slices[source] + cost, out=slices[target])


class Tensors:
    """The tensors of `count` pictures of one size."""

    def __init__(self, lines: Lines, count: int, options: TensorOptions) -> None:
        self.options = options
        height, width, orientations = options[:3]
        bins = np.arange(orientations)
        self.shallow = (4 * bins < orientations) | (4 * bins > 3 * orientations)
        tangents = [math.tan(math.pi * b / orientations) for b in range(orientations)]
        slopes = [t if shallow else 1 / t for t, shallow in zip(tangents, self.shallow, strict=True)]
        self._drifts = whole(np.floor(np.outer(slopes, np.arange(-1, max(height, width))) + 0.5))

        # The distance is a sum over orientation, y and x, so its three transforms commute.
        self.distances = np.full((orientations, height, width, count), options.max_cost, np.int16)
        self._seed(lines)
        _sweep(self.distances, options.turn_cost, laps=2)
        for axis in (1, 2):
            _sweep(self.distances.swapaxes(0, axis), options.step_cost)
        self._sums = np.zeros((orientations, height + 2, width + 2, count), np.int32)
        self._integrate(self.distances, self._sums, bins[~self.shallow, None])
        self._integrate(self.distances.swapaxes(1, 2), self._sums.swapaxes(1, 2), bins[self.shallow, None])

    def _seed(self, lines: Lines) -> None:
        """One seed per pixel of each line's longer axis."""
        step = lines.end - lines.start
        shallow = np.abs(step.real) > np.abs(step.imag)
        size = point(self.options.width, self.options.height)
        start, end, step, limit = (swapped_if(shallow, p) for p in (lines.start, lines.end, step, size))
        slope = step.real / np.where(step.imag == 0, 1, step.imag)
        low, high = np.minimum(start.imag, end.imag), np.maximum(start.imag, end.imag)
        first, last = whole(low.clip(0, limit.imag)), whole(np.floor(high.clip(-1, limit.imag - 1)))
        row, k = ranges(first, np.maximum(last - first + 1, 0))
        column = start.real[k] + slope[k] * ((single(row) + 0.5).clip(low[k], high[k]) - start.imag[k])
        inside = (column >= 0) & (column < limit.real[k])
        row, column, k = row[inside], whole(column[inside]), k[inside]
        y, x = np.where(shallow[k], (column, row), (row, column))
        cells = (self.orientation_of(lines.end - lines.start)[k], y, x, lines.picture[k])
        np.minimum.at(self.distances, cells, lines.cost[k].astype(np.int16))

    def _integrate(self, distances: Array, sums: Array, bins: Array) -> None:
        columns = np.arange(1, distances.shape[2] + 1)
        for row in range(distances.shape[1]):
            before = sums[bins, row, columns + self.moved(bins, row, row - 1)]
            sums[bins[:, 0], row + 1, 1:-1] = before + distances[bins[:, 0], row]

    def orientation_of(self, direction: Points) -> Array:
        bins = self.options.orientations
        return whole(heading(direction) * (np.float32(bins) / PI) + (bins + 0.5)) % bins

    def moved(self, bins: Array, from_row: Array | int, to_row: Array | int) -> Array:
        """The columns by which an orientation moves between two rows."""
        return np.asarray(self._drifts[bins, to_row + 1] - self._drifts[bins, from_row + 1])

    def sum_to(self, bins: Array, row: Array, column: Array, picture: Array | slice) -> Array:
        """The sum of distances along an orientation, up to and including a cell."""
        shallow = self.shallow[bins]
        return self._sums[
            bins, np.where(shallow, column, row) + 1, np.where(shallow, row, column) + 1, picture
        ]

    def line_costs(self, picture: Array, start: Points, end: Points) -> Array:
        """The mean distance along lines snapped to their bin. One that leaves the tensor costs the most."""
        bins = self.orientation_of(end - start)
        size = point(self.options.width, self.options.height)
        start, end, limit = (swapped_if(self.shallow[bins], p) for p in (start, end, size))
        inside = (0, 0, limit.real - 0.01, limit.imag - 0.01)
        valid = within(start, *inside) & within(end, *inside)
        start, end = start * valid, end * valid
        middle = midpoint(start, end)
        first, last = whole(np.minimum(start.imag, end.imag)), whole(np.maximum(start.imag, end.imag))
        entry = whole(middle.real) + self.moved(bins, whole(middle.imag), first)
        leaving = entry + self.moved(bins, first, last)
        valid &= (np.minimum(entry, leaving) >= 0) & (np.maximum(entry, leaving) < limit.real)
        before = self.sum_to(bins, first - 1, (entry + self.moved(bins, first, first - 1)) * valid, picture)
        summed = self.sum_to(bins, last, leaving * valid, picture) - before
        return np.where(valid, single(summed) / single(last - first + 1), np.float32(self.options.max_cost))


def _ends(lines: ArrayLike) -> tuple[Points, Points]:
    rows = checked(lines, (ANY, 4), "lines")
    return as_points(rows[:, :2]), as_points(rows[:, 2:])


class DistanceTensor:
    def __init__(self, lines: ArrayLike, costs: ArrayLike, options: TensorOptions, threads: int, /) -> None:
        numbers = TensorOptions(*map(index, options))
        height, width, orientations, step_cost, turn_cost, max_cost = numbers
        require(
            min(height, width, orientations, step_cost, turn_cost + 1, max_cost) > 0
            and orientations <= 360
            and max(height, width) <= MAX_SIDE_PX
            and max(step_cost, turn_cost, max_cost) <= MAX_TENSOR_COST
            and (height + 2) * (width + 2) * orientations <= MAX_TENSOR_CELLS,
            "the tensor's size or costs are out of range",
        )
        start, end = _ends(lines)
        line_costs = checked(costs, (len(start),), "costs", np.int32).clip(0, max_cost)
        self._tensors = Tensors(Lines(np.zeros(len(start), int), start, end, line_costs), 1, numbers)

    def distances(self) -> Ints:
        return whole(self._tensors.distances[..., 0])

    def line_costs(self, lines: ArrayLike, /) -> Floats:
        return self._tensors.line_costs(whole(0), *_ends(lines))
