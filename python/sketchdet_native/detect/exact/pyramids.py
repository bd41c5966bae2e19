"""The pyramids and response maps of a photo, or of a window of it, made when a model first needs them."""

import math
from typing import Any

from ...arrays import Bytes
from ...backends import Kernels
from .pose_grid import PoseGrid
from .settings import RESPONSES

SPARE_MARGIN = 8  # Cells, so that the next model can use the same responses.


class Pyramids:
    def __init__(self, pixels: Bytes, kernels: Kernels, threads: int) -> None:
        self.pixels, self.kernels, self.threads = pixels, kernels, threads
        self.coarsest = max(math.ceil(math.log2(max(pixels.shape[:2]))) - 1, 0)  # The number of that level.
        self._pyramids: dict[tuple[bool, bool], Any] = {}
        self._responses: dict[tuple[Any, ...], tuple[int, Any]] = {}

    def pyramid(self, colour: bool, inverted: bool = False) -> Any:
        key = (colour and self.pixels.ndim == 3, inverted)
        if key not in self._pyramids:
            self._pyramids[key] = self.kernels.make_pyramid(
                ~self.pixels if inverted else self.pixels, key[0], self.threads
            )
        return self._pyramids[key]

    def responses(self, pyramid: Any, grid: PoseGrid, polar: bool) -> Any:
        key = (pyramid, grid.level, grid.cell_px, polar)
        margin, made = self._responses.get(key, (0, None))
        if margin < grid.margin:
            margin = grid.margin + SPARE_MARGIN
            made = self.kernels.make_responses(
                pyramid, grid.level, grid.cell_px, polar, margin, RESPONSES, self.threads
            )
            self._responses[key] = margin, made
        return made
