"""A photo that is prepared once, for many detectors."""

from ..arrays import Bytes
from ..io.photo import PhotoSource, read_photo
from ..sketch.example.example import Channels, channels_of
from .stages.views import Views


class Scene:
    """Keeps a photo's boundaries and search tables from the first detector that needs them for the next.

    An array is copied, so its buffer may be reused. `edges` is your own edge map, of the photo's size,
    in place of the boundary network. One scene may serve several threads at once.
    """

    def __init__(self, image: PhotoSource, *, edges: PhotoSource | None = None) -> None:
        self.views = _views(read_photo(image).copy(), edges, channels_of(image))

    @property
    def pixels(self) -> Bytes:
        return self.views.pixels

    @property
    def height(self) -> int:
        return self.views.height

    @property
    def width(self) -> int:
        return self.views.width

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuilt, (self.pixels, self.views.edges, self.views.channels)

    def __repr__(self) -> str:
        return f"Scene({self.width}x{self.height})"


def views_of(image: PhotoSource | Scene, edges: PhotoSource | None = None) -> Views:
    """For the length of one call: a scene's own views, or new ones that borrow the caller's pixels."""
    if isinstance(image, Scene):
        return image.views if edges is None else _views(image.pixels, edges, image.views.channels)
    return _views(read_photo(image), edges, channels_of(image))


def _views(pixels: Bytes, edges: PhotoSource | None, channels: Channels) -> Views:
    if edges is None:
        return Views(pixels, None, channels)
    from .stages.own_edges import read_edges

    return Views(pixels, read_edges(edges, pixels.shape), channels)


def _rebuilt(pixels: Bytes, edges: PhotoSource | None, channels: Channels) -> Scene:
    scene = Scene(pixels, edges=edges)
    scene.views.channels = channels
    return scene
