"""The strongest edgel near each cell, packed as 6 bits of strength, 6 of orientation and 20 of edgel."""

from collections.abc import Sequence

import numpy as np

from ..backends.constants import GRID_ANGLES, GRID_BORDER, MAX_EDGELS
from .contours import Level
from .geometry import PI, Array, Points, heading, single, whole


def angle_of(normal: Points) -> Array:
    return whole(heading(normal) * (np.float32(GRID_ANGLES) / PI) + (GRID_ANGLES + 0.5)) % GRID_ANGLES


def strength_of(cells: Array) -> Array:
    return single(cells >> 26) * (1 / 63)


def misalignment(cells: Array, angle: Array) -> Array:
    """How far each cell's orientation is from `angle`, in radians of either sign."""
    return single(
        ((whole(cells >> 20) - angle + GRID_ANGLES // 2) & (GRID_ANGLES - 1)) - GRID_ANGLES // 2
    ) * (PI / GRID_ANGLES)


class EdgeGrid:
    def __init__(self, level: Level, cell_px: float) -> None:
        self.level, self.per_px = level, np.float32(1) / np.float32(cell_px)
        self.last = np.floor(level.frame * self.per_px) + 2 * GRID_BORDER
        stride, rows = (whole(self.last) + 1).tolist()
        self.cells = np.zeros(rows * stride, np.uint32)
        first, second, share = level.footprints(level.edge_px * self.per_px, stride)
        _, _, strength, angle = level.crests
        rest = ((whole(angle * GRID_ANGLES + 0.5) % GRID_ANGLES) << 20 | np.arange(len(angle))).astype(
            np.uint32
        )
        for index, value in ((first, strength), (second, strength * (0.6 + 0.35 * share))):
            packed = (value * 63 + 0.5).astype(np.uint32) << 26 | rest
            np.maximum.at(self.cells, index + GRID_BORDER * stride + GRID_BORDER, packed)


class Grids:
    """The grid of each of several candidates, read together. Arrays have the candidates on the first axis."""

    def __init__(self, grids: Sequence[EdgeGrid]) -> None:
        self._sharing = {
            grid: np.flatnonzero([other is grid for other in grids]) for grid in dict.fromkeys(grids)
        }
        self.frames = np.array([grid.level.frame for grid in grids])

    def at(self, working_px: Points) -> Array:
        """Positions outside the frame give an empty cell."""
        cells = np.empty(working_px.shape, np.uint32)
        for grid, rows in self._sharing.items():
            place = working_px[rows] * grid.per_px
            x, y = (
                (place.real + GRID_BORDER).clip(0, grid.last[0]),
                (place.imag + GRID_BORDER).clip(0, grid.last[1]),
            )
            cells[rows] = grid.cells[whole(y) * (int(grid.last[0]) + 1) + whole(x)]
        return cells

    def edgels(self, cells: Array) -> tuple[Points, Array, Array]:
        """Each cell's edgel in working pixels, its contour, and that contour's length in working pixels."""
        at = np.zeros(cells.shape, np.complex64)
        owner, length = np.zeros(cells.shape, int), np.ones(cells.shape, np.float32)
        for grid, rows in self._sharing.items():
            level, edgel = grid.level, cells[rows] % MAX_EDGELS
            if len(level.owner):
                at[rows], owner[rows] = level.crests.at[edgel] * level.edge_px, level.owner[edgel]
                length[rows] = single(level.lengths[owner[rows]]) * level.edge_px
        return at, owner, length
