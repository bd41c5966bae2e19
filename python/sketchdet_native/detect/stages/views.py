"""A photo with the views that have been made of it."""

import threading
from collections import OrderedDict

from ...arrays import Bytes, Floats
from ...backends import Kernels
from ...io.orientation import Channels
from ..cancellation import checkpoint
from .tiles import Tile
from .view import View

MOST_KEPT = 6  # Views of the whole photo. It is enough for all three efforts at their default sizes.


class Views:
    """Keeps the last few views of the whole photo. Tiles are not kept, so the memory is bounded.

    `edges` is a user's edge map, to use in place of the boundary network. Several threads may share this.
    """

    def __init__(self, pixels: Bytes, edges: Floats | None = None, channels: Channels = "array") -> None:
        self.pixels, self.edges, self.channels = pixels, edges, channels
        self.height, self.width = int(pixels.shape[0]), int(pixels.shape[1])
        self._kept: OrderedDict[tuple[Kernels, float], View] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._kept)

    def of(self, tile: Tile, kernels: Kernels, threads: int) -> View:
        checkpoint()
        if tile.window != (0, 0, self.width, self.height):
            return self._made(tile, kernels, threads)
        key = (kernels, tile.scale)
        with self._lock:
            if key not in self._kept:
                self._kept[key] = self._made(tile, kernels, threads)
            self._kept.move_to_end(key)
            if len(self._kept) > MOST_KEPT:
                self._kept.popitem(last=False)
            return self._kept[key]

    def _made(self, tile: Tile, kernels: Kernels, threads: int) -> View:
        x0, y0, x1, y1 = tile.window
        edges = None if self.edges is None else self.edges[y0:y1, x0:x1]
        return View(self.pixels[y0:y1, x0:x1], edges, (x0, y0), tile.scale, kernels, threads)
