"""One level of a picture's pyramid, with its contours and their lines."""

import numpy as np

from ..arrays import Bytes, Floats
from ..backends.constants import MAX_EDGELS
from ..backends.tuning import ContourOptions
from .checks import ANY, checked, checked_picture, require
from .geometry import PI, Array, as_pairs, as_points, heading, single, unit, whole, within
from .group import group
from .lines import find_corners
from .ragged import means, ranges
from .thin import Edgels, thin


class Level:
    """The edgels contour by contour, the number of them in each contour, and the contours' lines."""

    def __init__(
        self, crests: Edgels, lengths: Array, lines: Floats, size: tuple[int, int], edge_px: float
    ) -> None:
        self.crests, self.lengths, self.lines, self.edge_px = crests, lengths, lines, np.float32(edge_px)
        self.frame = np.array(size, np.float32) * self.edge_px
        self.starts = whole(np.append(0, lengths.cumsum()))
        self.owner = np.arange(len(lengths)).repeat(lengths)

    @property
    def edgels(self) -> Floats:
        at, normal, strength, angle = self.crests
        return np.column_stack([as_pairs(at), as_pairs(normal), strength, angle])

    def footprints(self, scale: np.float32, stride: int) -> tuple[Array, Array, Array]:
        """For each edgel, the flat index of its cell and of the next nearest across the edge, and the second
        cell's share. See `Footprints` in cpp/contours/level.h.
        """
        at, normal = self.crests.at * scale, self.crests.normal
        sideways = np.abs(normal.real) >= np.abs(normal.imag)
        off_centre = np.where(sideways, at.real, at.imag) % 1 - 0.5
        first = whole(at.imag) * stride + whole(at.real)
        second = first + np.where(off_centre < 0, -1, 1) * np.where(sideways, 1, stride)
        return first, second, 2 * np.abs(off_centre)


def _check_size(edgels: float, edge_px: float) -> None:
    require(edgels <= MAX_EDGELS and 1 <= edge_px <= 1024, "the level is too large")


def find_level(fine: Bytes, coarse: Bytes, edge_px: float, options: ContourOptions, threads: int, /) -> Level:
    fine, coarse = checked_picture(fine, "fine"), checked_picture(coarse, "coarse")
    height, width = fine.shape[:2]
    require(
        coarse.shape[:2] == ((height + 1) // 2, (width + 1) // 2), "coarse: must be half the size of fine"
    )
    _check_size(height * width // 2, edge_px)  # At most about every other pixel becomes an edgel.
    crests, lengths = group(*thin(fine, coarse, options), height, width, options)
    _check_size(lengths.sum(), edge_px)
    ends, owner = lengths.cumsum(), np.arange(len(lengths)).repeat(lengths)
    corners = find_corners(crests.at, ends - lengths, ends - 1, options.line_tolerance_px)
    joined = owner[corners[:-1]] == owner[corners[1:]]
    first, last = corners[:-1][joined], corners[1:][joined]
    strength = means(crests.strength[ranges(first, last - first + 1)[0]], last - first + 1)
    lines = np.column_stack([as_pairs(crests.at[first]), as_pairs(crests.at[last]), strength])
    return Level(crests, lengths, lines, (width, height), edge_px)


def level_from_lines(lines: Floats, height: int, width: int, edge_px: float, /) -> Level:
    lines = checked(lines, (ANY, 5), "lines")
    require(min(height, width) > 0, "a picture is empty or too large")
    require(((lines[:, 4] >= 0) & (lines[:, 4] <= 1)).all(), "lines: a strength is not from 0 to 1")
    start, end = as_points(lines[:, :2]), as_points(lines[:, 2:4])
    counts = whole(np.ceil(np.abs(as_pairs(end - start)).max(axis=1)))
    _check_size(max(height * width, counts.sum(dtype=float)), edge_px)
    step, line = ranges(np.zeros_like(counts), counts)
    at = start[line] + (end - start)[line] * ((single(step) + 0.5) / single(counts[line]))
    inside = within(at, 1, 1, width - 1, height - 1)
    # A contour ends at a gap between two lines, and where it leaves the map.
    breaks = np.cumsum(start != np.roll(end, 1))[line] + np.cumsum(~inside)
    normal = (1j * unit(end - start))[line[inside]]
    angle = heading(normal) * (1 / PI)
    crests = Edgels(at[inside], normal, lines[line[inside], 4], angle + (angle < 0))
    return Level(crests, np.unique(breaks[inside], return_counts=True)[1], lines, (width, height), edge_px)
