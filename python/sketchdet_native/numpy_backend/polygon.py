"""The step that filling a polygon starts with, for a mask and for a crop."""

import numpy as np

from .geometry import Array, Points, single, whole


def row_crossings(path: Points, rows: int) -> tuple[Array, Array, Array]:
    """Where a closed path crosses the middles of rows that are 1 high.

    Gives each crossing's row and x, and 1 if the path runs down there or -1 if up.
    """
    before, numbers = np.roll(path, 1), np.arange(rows)[:, None]
    signs = whole(numbers < np.floor(path.imag + 0.5)) - (numbers < np.floor(before.imag + 0.5))
    row, edge = np.nonzero(signs)
    start, step = before[edge], (path - before)[edge]
    along = ((single(row + 0.5) - start.imag) / step.imag).clip(0, 1)
    return row, start.real + step.real * along, signs[row, edge]
