"""The contour-tracing dynamic programme: one lateral offset per point of an outline."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..arrays import Ints
from ..backends.constants import MAX_SWERVE, MAX_TENSOR_CELLS
from .checks import ANY, checked, require
from .geometry import Array, single

MOVES = np.arange(-MAX_SWERVE, MAX_SWERVE + 1)[:, None]


def best_paths(rewards: Array, bend: Array) -> Array:
    """For `rewards` of shape (path, row, offset), the best offset in each row. The paths share `bend`."""
    count, rows, offsets = rewards.shape
    padded = np.full((rows, offsets + 2 * MAX_SWERVE, count), -np.inf, np.float32)
    score = padded[:, MAX_SWERVE:-MAX_SWERVE]
    score[:] = rewards.transpose(1, 2, 0)
    moved = sliding_window_view(padded, offsets, axis=1).swapaxes(2, 3)  # (row, move, offset, path)
    costs, joined = bend[:, None, None] * single(MOVES**2), (bend >= 0).tolist()
    for row in range(1, rows):
        if joined[row]:
            score[row] += (moved[row - 1] - costs[row, :, None]).max(axis=0)
    path, every = np.zeros((rows, count), np.int32), np.arange(count)
    for row in reversed(range(rows)):
        if row + 1 < rows and joined[row + 1]:
            totals = moved[row][:, path[row + 1], every] - costs[row + 1]
            path[row] = path[row + 1] - MAX_SWERVE + totals.argmax(axis=0)
        else:
            path[row] = score[row].argmax(axis=0)
    return path.T


def best_path(rewards: ArrayLike, bend: ArrayLike, /) -> Ints:
    table = checked(rewards, (ANY, ANY), "rewards")
    require(table.shape[1] > 0 and table.size < MAX_TENSOR_CELLS, "rewards: has no column, or is too large")
    return np.asarray(best_paths(table[None], checked(bend, (len(table),), "bend"))[0])
