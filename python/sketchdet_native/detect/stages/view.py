"""A photo, or a tile of it, at a working size: its pyramid, boundaries and layers, made when needed.

Working pixels are those of the pyramid's finest picture. Layer j serves half an octave of object sizes,
with cells of 2 * 2^((j + 1) / 2) working pixels.
"""

import math
import threading
from collections.abc import Iterable

import numpy as np

from ...arrays import Bytes, Floats
from ...backends import Kernels
from ...backends.handles import Layer, Level
from ...backends.structs import LayerRecipe
from ...backends.tuning import CONTOURS, EDGELETS
from ..cancellation import checkpoint
from ..effort import Effort
from ..template.templates import SIZE_STEP, SMALLER_SIZES
from .weights import boundary_network

EDGE_PX = 2.0  # Working pixels per pixel of the finest boundary map.
FIRST_COARSE_LAYER = 4  # From this layer on, the scan reads the halved picture, which has less texture.
# Tracing uses the cells of a layer so much finer, which are half as wide as the scan's.
TRACE_LAYERS_FINER = 2


def cell_px(layer: int) -> float:
    return EDGE_PX * math.sqrt(2) ** (layer + 1)


def smallest_size_px(effort: Effort) -> float:
    """The diagonal of the smallest template, in working pixels."""
    return effort.cells * cell_px(0) / SIZE_STEP**SMALLER_SIZES


class View:
    """`corner` is the tile's place in the photo, and `scale` its working pixels per pixel."""

    def __init__(
        self,
        photo: Bytes,
        edges: Floats | None,
        corner: tuple[int, int],
        scale: float,
        kernels: Kernels,
        threads: int,
    ) -> None:
        self.corner, self.scale, self.kernels = corner, scale, kernels
        self.height, self.width = (max(math.ceil(side * scale - 0.01), 1) for side in photo.shape[:2])
        self._pictures = [kernels.prepare(photo, scale, self.height, self.width, threads)]
        self._edges = edges
        self._maps: dict[int, Bytes] = {}
        self._levels: dict[int, Level] = {}
        self._layers: dict[tuple[int, float], Layer] = {}
        self._lock = threading.Lock()

    @classmethod
    def from_lines(cls, lines: Floats, height: int, width: int, kernels: Kernels) -> "View":
        """A view with no picture, whose boundaries are rows of x0, y0, x1, y1 and strength.

        The lines, `height` and `width` are in pixels of the finest boundary map, each `EDGE_PX` wide.
        """
        view = cls(np.zeros((1, 1), np.uint8), None, (0, 0), 1.0, kernels, 1)
        view.height, view.width = round(height * EDGE_PX), round(width * EDGE_PX)
        view._pictures = []
        view._levels = {0: kernels.level_from_lines(lines, height, width, EDGE_PX)}
        return view

    def picture(self, level: int, threads: int) -> Bytes:
        while len(self._pictures) <= level:
            self._pictures.append(self.kernels.halve(self._pictures[-1], threads))
        picture: Bytes = self._pictures[level]
        return picture

    def boundary_map(self, level: int, threads: int) -> Bytes:
        if level not in self._maps:
            checkpoint()
            if self._edges is None:
                self._maps[level] = boundary_network(self.kernels).run(self.picture(level, threads), threads)
            else:
                from .own_edges import coded_edges

                shape = self.picture(level + 1, threads).shape
                self._maps[level] = coded_edges(
                    self._edges, self.scale / EDGE_PX / 2**level, shape[0], shape[1]
                )
        return self._maps[level]

    def level(self, level: int, threads: int) -> Level:
        if level not in self._levels:
            fine, coarse = self.boundary_map(level, threads), self.boundary_map(level + 1, threads)
            self._levels[level] = self.kernels.find_level(fine, coarse, EDGE_PX * 2**level, CONTOURS, threads)
        return self._levels[level]

    def layers(self, numbers: Iterable[int], coarseness: float, threads: int) -> tuple[Layer, ...]:
        with self._lock:
            if missing := [j for j in numbers if (j, coarseness) not in self._layers]:
                recipes = [self._recipe(j, coarseness, threads) for j in missing]
                self._layers.update(
                    zip(
                        [(j, coarseness) for j in missing],
                        self.kernels.make_layers(recipes, EDGELETS, threads),
                        strict=True,
                    )
                )
            return tuple(self._layers[j, coarseness] for j in numbers)

    def _recipe(self, layer: int, coarseness: float, threads: int) -> LayerRecipe:
        scanned = self.level(int(layer >= FIRST_COARSE_LAYER and bool(self._pictures)), threads)
        finer = max(layer - TRACE_LAYERS_FINER, -1)
        recipe = LayerRecipe(scanned, cell_px(layer) * coarseness, self.level(0, threads), cell_px(finer))
        if not self._pictures:
            return recipe
        halvings = 1 + layer // 2  # An object is then about 60 pixels across, which averages its texture.
        return recipe._replace(picture=self.picture(halvings, threads), pixel_px=2**halvings)
