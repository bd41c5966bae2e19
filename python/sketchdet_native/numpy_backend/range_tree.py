"""A static two-dimensional range tree: reports the points in a box in O(log^2 n + answers)."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from .checks import ANY, checked
from .geometry import whole


class RangeTree:
    def __init__(self, points: ArrayLike, /) -> None:
        x, y = checked(points, (ANY, 2), "points").T
        order = whole(x.argsort())
        self._x = x[order]
        # At level k, each whole block of 2^k points, in their order by x, is ordered by y.
        self._levels = []
        for level in range(len(order).bit_length()):
            blocks = order[: len(order) >> level << level].reshape(-1, 1 << level)
            blocks = np.take_along_axis(blocks, y[blocks].argsort(axis=1), axis=1)
            self._levels.append((y[blocks], blocks))

    def query(self, box: ArrayLike, /) -> Ints:
        x0, y0, x1, y1 = checked(box, (4,), "box")
        first, end = int(self._x.searchsorted(x0)), int(self._x.searchsorted(x1, "right"))
        found = [whole([])]
        while first < end:
            # The largest block that starts here and fits.
            level = min(first & -first or end, end - first).bit_length() - 1
            y, index = (blocks[first >> level] for blocks in self._levels[level])
            found.append(index[y.searchsorted(y0) : y.searchsorted(y1, "right")])
            first += 1 << level
        return np.sort(np.concatenate(found))
