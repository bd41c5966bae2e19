"""One level of a picture's pyramid, with its contours and their lines."""

import numpy as np

from ..arrays import Bytes, Floats
from .checks import checked_picture, require
from .geometry import Array, as_pairs, whole
from .group import group
from .lines import find_corners
from .ragged import means, ranges
from .thin import thin

LINE_TOLERANCE_PX = 0.8
MAX_EDGELS = 1 << 20


class Level:
    def __init__(self, fine: Bytes, coarse: Bytes, edge_px: float, threads: int, /) -> None:
        fine, coarse = checked_picture(fine, "fine"), checked_picture(coarse, "coarse")
        height, width = fine.shape[:2]
        halved = ((height + 1) // 2, (width + 1) // 2)
        require(coarse.shape[:2] == halved, "coarse: must be half the size of fine")
        require(height * width <= MAX_EDGELS and 1 <= edge_px <= 1024, "the level is too large")
        self.edge_px = np.float32(edge_px)
        self.frame = np.array([width, height], np.float32) * self.edge_px
        self.crests, self.lengths = group(*thin(fine, coarse), height, width)
        self.starts = whole(np.append(0, self.lengths.cumsum()))
        self.owner = np.arange(len(self.lengths)).repeat(self.lengths)

        at = self.crests.at
        corners = find_corners(at, self.starts[:-1], self.starts[1:] - 1, LINE_TOLERANCE_PX)
        joined = self.owner[corners[:-1]] == self.owner[corners[1:]]
        first, last = corners[:-1][joined], corners[1:][joined]
        strength = means(self.crests.strength[ranges(first, last - first + 1)[0]], last - first + 1)
        self.strokes = np.column_stack([as_pairs(at[first]), as_pairs(at[last]), strength])

    @property
    def edgels(self) -> Floats:
        at, normal, strength, angle = self.crests
        return np.column_stack([as_pairs(at), as_pairs(normal), strength, angle])

    def footprints(self, scale: np.float32, stride: int) -> tuple[Array, Array, Array]:
        """The flat cell that holds each edgel, the next nearest across the edge, and that one's share."""
        at, normal = self.crests.at * scale, self.crests.normal
        sideways = np.abs(normal.real) >= np.abs(normal.imag)
        off_centre = np.where(sideways, at.real, at.imag) % 1 - 0.5
        first = whole(at.imag) * stride + whole(at.real)
        second = first + np.where(off_centre < 0, -1, 1) * np.where(sideways, 1, stride)
        return first, second, 2 * np.abs(off_centre)
