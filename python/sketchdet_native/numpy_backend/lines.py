"""Polylines that follow chains of points, by splitting each chord at its farthest point."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from .checks import checked_points
from .geometry import Array, Points, dot, norm2, whole
from .ragged import ranges


def find_corners(points: Points, first: Array, last: Array, tolerance: float) -> Array:
    """The sorted indices of the corners of the chains from first[k] to last[k], ends included."""
    corner = np.zeros(len(points), bool)
    corner[first] = corner[last] = True
    while (wide := last - first > 1).any():
        first, last = first[wide], last[wide]
        between = last - first - 1
        index, owner = ranges(first + 1, between)
        chord, offset = (points[last] - points[first])[owner], points[index] - points[first][owner]
        distance = norm2(offset - chord * (dot(offset, chord) * (1 / (norm2(chord) + 1e-12))).clip(0, 1))
        starts = between.cumsum() - between
        worst = np.maximum.reduceat(distance, starts)
        farthest = np.minimum.reduceat(np.where(distance == worst[owner], index, len(points)), starts)
        split = worst > np.float32(min(abs(tolerance), 1e9)) ** 2
        corner[farthest[split]] = True
        first, last = np.append(first[split], farthest[split]), np.append(farthest[split], last[split])
    return np.flatnonzero(corner)


def fit_lines(points: ArrayLike, tolerance: float, /) -> Ints:
    chain = checked_points(points, "points")
    if len(chain) < 2:
        return whole([])
    return whole(find_corners(chain, whole([0]), whole([len(chain) - 1]), tolerance))
