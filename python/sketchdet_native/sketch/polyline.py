"""Measuring, sampling and cutting polylines, which are (n, 2) arrays of x and y."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def frozen(points: ArrayLike) -> Points:
    """A read-only copy."""
    copy = np.array(points, dtype=np.float64, order="C")
    copy.flags.writeable = False
    return copy


def norms(vectors: Points) -> Numbers:
    lengths: Numbers = np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)
    return lengths


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(norms(vectors), 1e-300)[..., None]


def cross(a: Points, b: Points) -> Numbers:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def dot(a: Points, b: Points) -> Numbers:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def distances(a: Points, b: Points) -> Numbers:
    """The table of distances from each point of `a` (rows) to each point of `b` (columns)."""
    table: Numbers = np.sqrt((a[:, :1] - b[:, 0]) ** 2 + (a[:, 1:] - b[:, 1]) ** 2)
    return table


def bounds(lines: Sequence[Points]) -> tuple[Points, Points]:
    """The top-left and bottom-right corners of the box around the lines."""
    x, y = np.concatenate(lines).T
    return np.array([x.min(), y.min()]), np.array([x.max(), y.max()])


def diagonal_of(lines: Sequence[Points]) -> float:
    low, high = bounds(lines)
    return float(np.hypot(*(high - low)))


def looped(points: Points) -> Points:
    """A polygon as a path that ends where it starts."""
    return np.concatenate([points, points[:1]])


def area(polygon: Points) -> float:
    """The signed area, which is positive when the polygon runs clockwise on screen."""
    path = looped(polygon - polygon[0])
    return float(cross(path[:-1], path[1:]).sum()) / 2


def arc_lengths(path: Points) -> Numbers:
    """How far along the path each of its points lies."""
    along = np.zeros(len(path))
    np.cumsum(norms(path[1:] - path[:-1]), out=along[1:])
    return along


def length(path: Points) -> float:
    return float(norms(path[1:] - path[:-1]).sum())


def points_at(path: Points, along: Numbers, where: Numbers) -> Points:
    """The points at the arc lengths `where`, given the path's `arc_lengths`."""
    points = np.empty((len(where), 2))
    points[:, 0] = np.interp(where, along, path[:, 0])
    points[:, 1] = np.interp(where, along, path[:, 1])
    return points


def stretch(path: Points, along: Numbers, start: float, end: float) -> Points:
    """The piece of a path between two arc lengths, with its vertices kept."""
    slack = 1e-9 * along[-1]
    first, last = along.searchsorted((start + slack, end - slack))
    ends = points_at(path, along, np.array([start, end]))
    return np.concatenate([ends[:1], path[first:last], ends[1:]])


def resample(path: Points, spacing: float) -> Points:
    """Evenly spaced points, about `spacing` apart, from the path's first point to its last."""
    along = arc_lengths(path)
    steps = max(1, round(along[-1] / spacing))
    return points_at(path, along, np.arange(steps + 1) * (along[-1] / steps))


def without_repeats(path: Points) -> Points:
    moved = np.ones(len(path), dtype=bool)
    moved[1:] = (path[1:, 0] != path[:-1, 0]) | (path[1:, 1] != path[:-1, 1])
    return path[moved]


def neighbours(points: Points, steps: int, closed: bool) -> tuple[Points, Points]:
    """For each point, the ones `steps` before and after it. An open line stops at its ends."""
    index = np.arange(len(points))
    if closed:
        return points.take(index - steps, 0, mode="wrap"), points.take(index + steps, 0, mode="wrap")
    return points.take(index - steps, 0, mode="clip"), points.take(index + steps, 0, mode="clip")


def tangents(points: Points, steps: int, closed: bool) -> Points:
    before, after = neighbours(points, steps, closed)
    return unit(after - before)


def normals(points: Points, steps: int, closed: bool) -> Points:
    """Unit vectors across the line, which point out of a polygon that runs clockwise on screen."""
    across: Points = tangents(points, steps, closed)[:, ::-1] * (1, -1)
    return across


def turning(points: Points, steps: int, closed: bool) -> Numbers:
    """The angle in radians between the chords that meet at each point; positive is clockwise on screen."""
    before, after = neighbours(points, steps, closed)
    arriving, leaving = points - before, after - points
    return np.arctan2(cross(arriving, leaving), dot(arriving, leaving) + 0.0)


def gaussian(sigma: float, reach: int) -> Numbers:
    kernel: Numbers = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return kernel / float(kernel.sum())


def smooth(points: Points, sigma: float, closed: bool) -> Points:
    """Gaussian smoothing over `sigma` points. An open line keeps its ends."""
    reach = min(int(3 * sigma + 1), len(points) - 1)
    kernel = gaussian(sigma, reach)
    if closed:
        before, after = points[len(points) - reach :], points[:reach]
    else:
        before, after = 2 * points[0] - points[reach:0:-1], 2 * points[-1] - points[-2 : -reach - 2 : -1]
    padded = np.concatenate([before, points, after])
    return np.column_stack([np.convolve(values, kernel, "valid") for values in padded.T])


def runs(values: NDArray[Any]) -> list[tuple[int, int]]:
    """The (start, stop) of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [(edges[k], edges[k + 1]) for k in range(len(edges) - 1)]
