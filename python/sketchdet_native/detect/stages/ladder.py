"""The ladder of sizes at which templates are tried, and the layer that serves each step of it."""

import math
from functools import lru_cache

import numpy as np

from ...arrays import Floats, Ints
from ...backends.structs import Scans
from ..effort import Effort
from ..template.templates import SIZE_STEP, SIZES_PER_LAYER, SMALLER_SIZES
from .view import smallest_size_px

# Added to the scan's score for each step up in size, since small templates score well by chance more often.
BONUS_PER_STEP = 0.003


def _layer_of(step: int) -> int:
    return max(step - SMALLER_SIZES, 0) // SIZES_PER_LAYER


class Ladder:
    """The steps that cover `sizes`, the least and greatest diagonal in working pixels."""

    def __init__(self, sizes: tuple[float, float], effort: Effort) -> None:
        smallest = smallest_size_px(effort)
        self._first, self._last = (max(round(math.log(size / smallest, SIZE_STEP)), 0) for size in sizes)
        self.layers = range(_layer_of(self._first), _layer_of(self._last) + 1)
        firsts = (SMALLER_SIZES + layer * SIZES_PER_LAYER for layer in self.layers[1:])
        self._borders = np.array([smallest * SIZE_STEP ** (step - 0.5) for step in firsts], np.float32)

    def layer_for(self, sizes: Floats) -> Ints:
        """The layer that serves each size, as an index into `layers`."""
        return self._borders.searchsorted(sizes)

    def scans(self, sectors: tuple[int, ...]) -> Scans:
        """A scan for each sketch, step and sector. `sectors` gives the number of sectors of each sketch."""
        return _scans(self._first, self._last, sectors)


@lru_cache(maxsize=256)
def _scans(first: int, last: int, sectors: tuple[int, ...]) -> Scans:
    rows = [
        (k, step, _layer_of(step), sector)
        for k, count in enumerate(sectors)
        for step in range(first, last + 1)
        for sector in range(count)
    ]
    sketch, step, layer, sector = np.array(rows, np.int32).T.copy()
    return Scans(
        sketch,
        layer - layer[0],
        step - layer * SIZES_PER_LAYER,
        sector,
        (step * BONUS_PER_STEP).astype(np.float32),
    )
