"""The ladder of sizes at which templates are tried, and the layer that serves each step of it."""

import math
from functools import lru_cache

import numpy as np

from ...arrays import Floats, Ints
from ...backends.structs import Scans
from ..effort import Effort
from ..template.templates import SIZE_STEP, SIZES_PER_LAYER, SMALLER_SIZES
from .view import smallest_size_px

BONUS_PER_STEP = 0.003  # Small templates have more places at which to score well by chance.


def _layer_of(steps: Ints) -> Ints:
    layers: Ints = np.maximum(steps - SMALLER_SIZES, 0) // SIZES_PER_LAYER
    return layers


class Ladder:
    """The steps that cover `sizes`, the least and greatest diagonal in working pixels."""

    def __init__(self, sizes: tuple[float, float], effort: Effort) -> None:
        self._smallest = smallest_size_px(effort)
        self._first, self._last = (
            max(round(math.log(size / self._smallest, SIZE_STEP)), 0) for size in sizes
        )
        first, last = _layer_of(np.array([self._first, self._last])).tolist()
        self.layers = range(first, last + 1)

    def layer_for(self, sizes: Floats) -> Ints:
        """As indices into `layers`."""
        steps = np.round(np.log(sizes / self._smallest) / math.log(SIZE_STEP)).astype(np.int32)
        return _layer_of(steps.clip(self._first, self._last)) - self.layers.start

    def scans(self, sectors: tuple[int, ...]) -> Scans:
        """Every step in every sector, for sketches that have so many sectors each."""
        return _scans(self._first, self._last, sectors)


@lru_cache(maxsize=256)
def _scans(first: int, last: int, sectors: tuple[int, ...]) -> Scans:
    rows = [
        (k, step, sector)
        for k, count in enumerate(sectors)
        for step in range(first, last + 1)
        for sector in range(count)
    ]
    sketch, step, sector = np.array(rows, np.int32).T.copy()
    layer = _layer_of(step)
    return Scans(
        sketch,
        layer - layer[0],
        step - layer * SIZES_PER_LAYER,
        sector,
        (step * BONUS_PER_STEP).astype(np.float32),
    )
