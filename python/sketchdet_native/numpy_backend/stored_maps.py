"""A photo's edgelet maps as a search index keeps them: every other orientation and cell, in two bits each."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bytes, Ints
from ..backends.constants import BEST_GRADE, EDGELET_ORIENTATIONS, GRADE_EVIDENCE
from ..backends.structs import AreaPeaks
from ..backends.tuning import ScanOptions
from .checks import ANY, checked, require
from .edgelet_maps import BORDER
from .geometry import Array
from .layers import Layer
from .scan import VARIANTS, Templates, best_sums

BEST_SUM = np.float32(4 * BEST_GRADE * GRADE_EVIDENCE * 256)


class StoredMaps:
    def __init__(self, packed: Bytes) -> None:
        grades = np.concatenate([packed >> shift & BEST_GRADE for shift in (0, 2, 4, 6)], axis=1)
        _, self.rows, self.columns = grades.shape
        self.stride, self._guard = self.columns, BORDER * (self.columns + 1)
        flat = grades.reshape(len(grades), -1) * np.uint8(GRADE_EVIDENCE)
        self.evidence = np.pad(flat, ((0, 0), (self._guard, self._guard))).ravel()

    def offset(self, orientation: Array, dx: Array, dy: Array) -> Array:
        plane = orientation // 2 * (self.rows * self.stride + 2 * self._guard)
        return np.asarray(plane + self._guard + (dy >> 1) * self.stride + (dx >> 1))


def edgelet_evidence(layer: Layer, /) -> Bytes:
    planes = layer.edgelets.evidence.reshape(EDGELET_ORIENTATIONS, 4, -1, layer.edgelets.stride)
    return planes[:, 0, BORDER:-BORDER, BORDER:].copy()


def scan_stored(
    templates: Templates, packed: Sequence[Bytes], areas: Ints, options: ScanOptions, /
) -> AreaPeaks:
    stack = checked(packed, (ANY, EDGELET_ORIENTATIONS // 2, ANY, ANY), "packed", np.uint8)
    sides = 4 * stack.shape[2], stack.shape[3]
    require(min(sides) > 0 and max(sides) <= 1024 and sides[1] % 2 == 0, "packed: out of range")
    areas = checked(areas, (len(packed), ANY, 4), "areas", np.int32).astype(int)
    corners, extents = areas[..., :2], areas[..., 2:]
    require(((corners >= 0) & (extents > 0) & (corners + extents <= sides)).all(), "areas: out of range")
    require(templates.edgelets.shape[1] == 1, "templates: expected one sector")
    shape = len(packed), len(templates.edgelets), areas.shape[1]
    peaks = AreaPeaks(np.zeros(shape, np.float32), np.zeros(shape, np.int32), np.zeros(shape, np.int32))
    for photo, maps in enumerate(map(StoredMaps, stack)):
        for size, (edgelets,) in enumerate(templates.edgelets):
            sums = best_sums(maps, edgelets, templates.weights, options)
            for k, (top, left, rows, columns) in enumerate(areas[photo].tolist()):
                area = sums[top : top + rows, left : left + columns]
                peaks.x[photo, size, k], peaks.y[photo, size, k] = divmod(area.T.argmax(), rows)
                peaks.scores[photo, size, k] = area.max() // VARIANTS * VARIANTS / BEST_SUM
    return peaks
