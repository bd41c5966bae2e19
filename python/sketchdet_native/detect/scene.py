"""A photo that is prepared once, for many detectors."""

import threading

from ..arrays import Bytes, Floats
from ..backends import Kernels
from ..io.photo import PhotoSource, read_photo
from .stages.tiles import Tile
from .stages.view import View


class Scene:
    """Keeps a photo's boundaries and search tables from the first detector that needs them for the next.

    An array is copied, so its buffer may be reused. `edges` is your own edge map, of the photo's size,
    in place of the boundary network. One scene may serve several threads at once.
    """

    pixels: Bytes

    def __init__(self, image: PhotoSource, *, edges: PhotoSource | None = None) -> None:
        self._open(image, edges)
        self.pixels = self.pixels.copy()

    @classmethod
    def _borrowing(cls, image: PhotoSource, edges: PhotoSource | None) -> "Scene":
        """For the length of one call, without the copy."""
        scene = cls.__new__(cls)
        scene._open(image, edges)
        return scene

    def _open(self, image: PhotoSource, edges: PhotoSource | None) -> None:
        self.pixels = read_photo(image)
        self._edges: Floats | None = None
        if edges is not None:
            from .stages.own_edges import read_edges

            self._edges = read_edges(edges, self.pixels.shape)
        self._views: dict[tuple[Kernels, float], View] = {}
        self._lock = threading.Lock()

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    def _view(self, tile: Tile, kernels: Kernels, threads: int) -> View:
        """Views of the whole photo are kept. Tiles are not, which bounds the memory."""
        x0, y0, x1, y1 = tile.window

        def make() -> View:
            edges = None if self._edges is None else self._edges[y0:y1, x0:x1]
            return View(self.pixels[y0:y1, x0:x1], edges, (x0, y0), tile.scale, kernels, threads)

        if tile.window != (0, 0, self.width, self.height):
            return make()
        with self._lock:
            if (kernels, tile.scale) not in self._views:
                self._views[kernels, tile.scale] = make()
            return self._views[kernels, tile.scale]

    def __reduce__(self) -> tuple[object, ...]:
        return Scene._borrowing, (self.pixels, self._edges)

    def __repr__(self) -> str:
        return f"Scene({self.width}x{self.height})"
