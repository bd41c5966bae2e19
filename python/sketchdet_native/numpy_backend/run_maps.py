"""Evidence for a short straight run of outline, at every cell and orientation.

A plane is one flat row of bytes, with a gutter between the picture's rows. A shift is then a slice.
"""

import math

import numpy as np

from ..arrays import Bytes
from .contours import Level
from .geometry import Array, single, whole

ORIENTATIONS = 12
MAX_OFFSET = 30  # Cells from a template's centre.
NEUTRAL, CEILING = 14, 63
BORDER = 19  # Positions, which are two cells apart.
CELL_BORDER = 4
BLIND_BINS = np.float32(1.7)
FULL_STRENGTH = 50
TAPS = (-1.9, -0.9, 0, 0.9, 1.9)  # Cells from a run's centre.
RUN_SHIFT_COST = 16


def best_shift(before: Bytes, here: Bytes, after: Bytes, cost: int) -> Bytes:
    """The best of staying, and of shifting either way at a cost."""
    costs = np.full(here.shape[-1], cost, np.uint8)  # NumPy's maximum is far slower with a scalar.
    return np.maximum(here, np.maximum(np.maximum(before, after), costs) - costs)


def _neighbours(planes: Bytes, step: int) -> tuple[Bytes, Bytes, Bytes]:
    padded = np.pad(planes, ((0, 0), (step, step)))
    return padded[:, : -2 * step], planes, padded[:, 2 * step :]


def _mean(a: Bytes, b: Bytes) -> Bytes:
    """Rounded up, without leaving a byte."""
    return np.asarray((a | b) - (a ^ b) // 2)


def _splat(level: Level, cell_px: np.float32, stride: int, guard: int, count: int) -> Bytes:
    """Each edgel counts in the three nearest orientations."""
    first, second, share = level.footprints(level.edge_px / cell_px, stride)
    bins = level.crests.angle * ORIENTATIONS
    nearest, sides = whole(bins + 0.5), np.array([[-1], [0], [1]])
    turns = (single(sides) + (single(nearest) - bins)) * (1 / BLIND_BINS)
    values = (1 - turns * turns) * (level.crests.strength * FULL_STRENGTH)
    cells = np.zeros((ORIENTATIONS, count + 2 * guard), np.uint8)
    planes = (nearest + sides + ORIENTATIONS // 2) % ORIENTATIONS * cells.shape[1] + guard
    for index, value in ((first, values), (second, values * (0.4 + 0.6 * share))):
        np.maximum.at(cells.ravel(), (planes + index).ravel(), value.astype(np.uint8).ravel())
    return cells


def _runs(level: Level, cell_px: np.float32, rows: int, columns: int) -> Bytes:
    """Sums of five cells, which may shift by one cell, as (orientation, parity of y and of x, y, x)."""
    stride = 2 * columns + CELL_BORDER
    guard, count = CELL_BORDER * stride, 2 * rows * stride
    runs = np.zeros((ORIENTATIONS, count), np.uint8)
    for orientation, plane in enumerate(_splat(level, cell_px, stride, guard, count)):
        angle = orientation * math.pi / ORIENTATIONS
        for tap in TAPS:
            start = guard + round(tap * math.sin(angle)) * stride + round(tap * math.cos(angle))
            runs[orientation] += plane[start : start + count]
    for step in (1, stride):
        runs = best_shift(*_neighbours(runs, step), RUN_SHIFT_COST)
    split = runs.reshape(ORIENTATIONS, rows, 2, -1, 2)[:, :, :, :columns]
    return np.ascontiguousarray(split.transpose(0, 2, 4, 1, 3)).reshape(ORIENTATIONS, 4, rows, columns)


def _surroundings(runs: Bytes) -> Bytes:
    _, rows, columns = runs.shape
    stride = columns + BORDER
    local = np.pad(runs, ((0, 0), (0, 0), (0, BORDER))).reshape(ORIENTATIONS, -1)
    for step in (2, 2 * stride, 3, 3 * stride):
        before, here, after = _neighbours(local, step)
        local = _mean(_mean(before, after), here)
    return local.reshape(ORIENTATIONS, rows, stride)[..., :columns]


class RunMaps:
    def __init__(self, level: Level, cell_px: float) -> None:
        self.cell_px = np.float32(cell_px)
        self.columns, self.rows = (whole(level.frame / (2 * self.cell_px)) + 1).tolist()
        self.stride = self.columns + BORDER
        runs = _runs(level, self.cell_px, self.rows, self.columns)
        # A run counts by how much it tops what its surroundings offer, in its own and in all orientations.
        local = _surroundings(runs[:, 0]).astype(np.int16)
        offered = (local * 19 + local.sum(axis=0, dtype=np.int16)) >> 2
        evidence = (runs.astype(np.int16) * 13 + NEUTRAL * 64 - offered[:, None]) >> 6
        planes = np.full((4 * ORIENTATIONS, self.rows + 2 * BORDER, self.stride), NEUTRAL, np.uint8)
        planes[:, BORDER:-BORDER, BORDER:] = evidence.clip(0, CEILING).reshape(-1, self.rows, self.columns)
        self.evidence = planes.ravel()

    def offset(self, orientation: Array, dx: Array, dy: Array) -> Array:
        """Where the evidence at position (0, 0) lies, for a run that is (dx, dy) cells away."""
        plane = 4 * orientation + 2 * (dy & 1) + (dx & 1)
        return np.asarray(
            (plane * (self.rows + 2 * BORDER) + BORDER + (dy >> 1)) * self.stride + BORDER + (dx >> 1)
        )
