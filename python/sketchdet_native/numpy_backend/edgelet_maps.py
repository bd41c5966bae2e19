"""Evidence for a short straight piece of outline (an edgelet), at every cell and orientation.

Each map is one flat row of bytes, with a gap between the picture's rows. A shifted map is then a slice.
"""

import math

import numpy as np

from ..arrays import Bytes
from ..backends.constants import (
    EDGELET_CEILING,
    EDGELET_CELL_BORDER,
    EDGELET_FULL_STRENGTH,
    EDGELET_MARGIN,
    EDGELET_MAX_OFFSET,
    EDGELET_NEUTRAL,
    EDGELET_ORIENTATIONS,
)
from ..backends.tuning import EdgeletOptions
from .contours import Level
from .geometry import Array, single, whole

# The border around each map, in positions, which are two cells apart.
BORDER = EDGELET_MAX_OFFSET // 2 + EDGELET_MARGIN + 1


def best_shift(before: Bytes, here: Bytes, after: Bytes, cost: int) -> Bytes:
    """The best of staying, and of shifting either way at a cost."""
    costs = np.full(here.shape[-1], cost, np.uint8)  # NumPy's maximum is far slower with a scalar.
    return np.maximum(here, np.maximum(np.maximum(before, after), costs) - costs)


def _neighbours(planes: Bytes, step: int) -> tuple[Bytes, Bytes, Bytes]:
    padded = np.pad(planes, ((0, 0), (step, step)))
    return padded[:, : -2 * step], planes, padded[:, 2 * step :]


def _mean(a: Bytes, b: Bytes) -> Bytes:
    """The mean of two bytes, rounded up, computed without an overflow."""
    return np.asarray((a | b) - (a ^ b) // 2)


def _splat(
    level: Level, cell_px: np.float32, stride: int, guard: int, count: int, options: EdgeletOptions
) -> Bytes:
    """Draws the edgels into a map for each orientation. Each counts in the three nearest orientations."""
    first, second, share = level.footprints(level.edge_px / cell_px, stride)
    bins = level.crests.angle * EDGELET_ORIENTATIONS
    nearest, sides = whole(bins + 0.5), np.array([[-1], [0], [1]])
    turns = (single(sides) + (single(nearest) - bins)) * (1 / np.float32(options.falloff_bins))
    values = (1 - turns * turns) * (level.crests.strength * EDGELET_FULL_STRENGTH)
    cells = np.zeros((EDGELET_ORIENTATIONS, count + 2 * guard), np.uint8)
    planes = (nearest + sides + EDGELET_ORIENTATIONS // 2) % EDGELET_ORIENTATIONS * cells.shape[1] + guard
    floor = np.float32(options.second_cell_floor)
    for index, value in ((first, values), (second, values * (floor + (1 - floor) * share))):
        np.maximum.at(cells.ravel(), (planes + index).ravel(), value.astype(np.uint8).ravel())
    return cells


def _edgelets(level: Level, cell_px: np.float32, rows: int, columns: int, options: EdgeletOptions) -> Bytes:
    """Sums of five cells, which may shift by one cell, as (orientation, parity of y and of x, y, x)."""
    stride = 2 * columns + EDGELET_CELL_BORDER
    guard, count = EDGELET_CELL_BORDER * stride, 2 * rows * stride
    edgelets = np.zeros((EDGELET_ORIENTATIONS, count), np.uint8)
    for orientation, plane in enumerate(_splat(level, cell_px, stride, guard, count, options)):
        angle = orientation * math.pi / EDGELET_ORIENTATIONS
        for tap in (
            -options.far_tap_cells,
            -options.near_tap_cells,
            0,
            options.near_tap_cells,
            options.far_tap_cells,
        ):
            start = guard + round(tap * math.sin(angle)) * stride + round(tap * math.cos(angle))
            edgelets[orientation] += plane[start : start + count]
    for step in (1, stride):
        edgelets = best_shift(*_neighbours(edgelets, step), options.shift_cost)
    split = edgelets.reshape(EDGELET_ORIENTATIONS, rows, 2, -1, 2)[:, :, :, :columns]
    return np.ascontiguousarray(split.transpose(0, 2, 4, 1, 3)).reshape(
        EDGELET_ORIENTATIONS, 4, rows, columns
    )


def _surroundings(edgelets: Bytes) -> Bytes:
    _, rows, columns = edgelets.shape
    stride = columns + BORDER
    local = np.pad(edgelets, ((0, 0), (0, 0), (0, BORDER))).reshape(EDGELET_ORIENTATIONS, -1)
    for step in (2, 2 * stride, 3, 3 * stride):
        before, here, after = _neighbours(local, step)
        local = _mean(_mean(before, after), here)
    return local.reshape(EDGELET_ORIENTATIONS, rows, stride)[..., :columns]


class EdgeletMaps:
    def __init__(self, level: Level, cell_px: float, options: EdgeletOptions) -> None:
        self.cell_px = np.float32(cell_px)
        self.columns, self.rows = (whole(level.frame / (2 * self.cell_px)) + 1).tolist()
        self.stride = self.columns + BORDER
        edgelets = _edgelets(level, self.cell_px, self.rows, self.columns, options)
        # Subtract the local means of the same orientation and of all orientations, so that texture scores
        # about as much as an empty area.
        local = _surroundings(edgelets[:, 0]).astype(np.int16)
        offered = (local * options.same_orientation_discount + local.sum(axis=0, dtype=np.int16)) >> 2
        evidence = (edgelets.astype(np.int16) * options.gain + EDGELET_NEUTRAL * 64 - offered[:, None]) >> 6
        planes = np.full(
            (4 * EDGELET_ORIENTATIONS, self.rows + 2 * BORDER, self.stride), EDGELET_NEUTRAL, np.uint8
        )
        planes[:, BORDER:-BORDER, BORDER:] = evidence.clip(0, EDGELET_CEILING).reshape(
            -1, self.rows, self.columns
        )
        self.evidence = planes.ravel()

    def offset(self, orientation: Array, dx: Array, dy: Array) -> Array:
        """Where the evidence at position (0, 0) lies, for an edgelet that is (dx, dy) cells away."""
        plane = 4 * orientation + 2 * (dy & 1) + (dx & 1)
        return np.asarray(
            (plane * (self.rows + 2 * BORDER) + BORDER + (dy >> 1)) * self.stride + BORDER + (dx >> 1)
        )
