"""A photo that is prepared once, for many detectors."""

from typing import TYPE_CHECKING

from ..arrays import Bytes
from ..io.orientation import Channels, Oriented
from ..io.photo import PhotoSource, read_oriented
from .stages.views import Views

if TYPE_CHECKING:
    from ..world import Plane


class Scene:
    """A photo that several detectors will search. Pass it to `Detector.detect` in place of the photo.

    The first flexible search computes the photo's boundaries and search tables, and later ones reuse them.
    One scene may serve several threads at once.

    Args:
        image: a file name, an array or a PIL image. An array is copied, so its buffer may be reused.
        edges: your own edge map, of the photo's size, to search in place of the computed one.
    """

    def __init__(self, image: PhotoSource | Oriented, *, edges: PhotoSource | None = None) -> None:
        pixels, self._orientation, channels = read_oriented(image)
        self.views = _views(pixels.copy(), edges, channels)

    @property
    def oriented(self) -> Oriented:
        """Internal. The pixels, with the file's EXIF orientation and order of colours."""
        return Oriented(self.pixels, self._orientation, self.views.channels)

    @property
    def pixels(self) -> Bytes:
        """The photo as an array of uint8, of shape (height, width) or (height, width, 3)."""
        return self.views.pixels

    @property
    def height(self) -> int:
        """In pixels."""
        return self.views.height

    @property
    def width(self) -> int:
        """In pixels."""
        return self.views.width

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuilt, (self.oriented, self.views.edges)

    def __repr__(self) -> str:
        return f"Scene({self.width}x{self.height})"


def views_of(
    image: PhotoSource | Oriented | Scene, edges: PhotoSource | None = None, plane: "Plane | None" = None
) -> Views:
    """The views that one call searches: a scene's own if they fit, or new ones on the caller's pixels."""
    photo = image.oriented if isinstance(image, Scene) else read_oriented(image)
    orientation = plane.orientation if plane else None
    pixels = photo.under(orientation)
    if not isinstance(image, Scene) or edges is not None:
        return _views(pixels, edges, photo.channels)
    if pixels is image.pixels:
        return image.views
    if image.views.edges is None:
        return Views(pixels, None, photo.channels)
    return Views(pixels, photo._replace(pixels=image.views.edges).under(orientation).copy(), photo.channels)


def _views(pixels: Bytes, edges: PhotoSource | None, channels: Channels) -> Views:
    if edges is None:
        return Views(pixels, None, channels)
    from .stages.own_edges import read_edges

    return Views(pixels, read_edges(edges, pixels.shape), channels)


def _rebuilt(photo: Oriented, edges: PhotoSource | None) -> Scene:
    return Scene(photo, edges=edges)
