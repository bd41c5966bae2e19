"""The `Sketch` value, and the ways to make one."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Union

import cv2
from numpy.typing import ArrayLike

from ..errors import InputError, NotADrawingError, OptionError
from ..io.files import FilePath
from ..io.folders import walk
from ..io.pen_drawing import Drawing
from ..io.photo import PhotoSource, channels_of, read_mask, read_photo, read_pixels, source_name
from ..io.vector import is_vector_file, iter_drawings
from .contour import Contour
from .decomposition.diagram import draw_parts
from .decomposition.part_tree import PartTree, part_tree_of
from .example.example import Example
from .polyline import bounds
from .reading.picture import picture_contours
from .reading.strokes import stroke_contours

if TYPE_CHECKING:
    from ..world import Plane

SketchSource: TypeAlias = Union[PhotoSource, Drawing, "Sketch"]
SMALLEST_DIAGONAL = 1e-15  # In the sketch's units. A smaller sketch is refused.
LARGEST_SMALL_CROP_PX = 128  # Up to this side, `as_kind` prefers to read a picture as a photo.
MOST_COMPARED = 300  # `Sketch.typical` compares at most this many sketches, spread evenly over its input.


@dataclass(frozen=True, init=False)
class Sketch:
    """The shape that a `Detector` searches for, as a set of contours. It cannot be changed once made.

    Make one with `from_picture` (a drawing or silhouette), `from_strokes` (pen strokes), `from_example`
    (an object in a photo) or `typical` (one of many drawings). A `Detector` also takes file names directly.

    Attributes:
        contours: the lines, in the units of the source (pixels for a picture), with x right and y down.
        origin: the (x, y) point of the sketch whose position a detection's pose reports. It is the centre of
            `box` unless given; see `with_origin`.
        example: the pixels that the sketch was made from, or None if only its lines are known.
        millimetres: the length of one unit in millimetres, or None if unknown. Together with a calibrated
            `Plane`, it fixes the object's size in the photo.
    """

    contours: tuple[Contour, ...]
    origin: tuple[float, float]
    example: Example | None
    millimetres: float | None

    def __init__(
        self,
        contours: Iterable[Contour],
        origin: tuple[float, float] | None = None,
        example: Example | None = None,
        millimetres: float | None = None,
    ) -> None:
        if millimetres is not None and not 0 < millimetres < math.inf:
            raise OptionError(f"millimetres: expected the length of a unit, above 0; got {millimetres}")
        object.__setattr__(self, "millimetres", None if millimetres is None else float(millimetres))
        object.__setattr__(self, "example", example)
        object.__setattr__(self, "contours", tuple(contours))
        if not self.contours:
            raise InputError("sketch: is blank, it has no contours")
        if not all(isinstance(contour, Contour) for contour in self.contours):
            raise InputError("sketch: expected Contour values; for arrays of points use Sketch.from_strokes")
        if self.diagonal < SMALLEST_DIAGONAL:
            raise InputError(f"sketch: is less than {SMALLEST_DIAGONAL} units across; scale it up")
        if origin is None:
            x0, y0, x1, y1 = self.box
            origin = (x0 + x1) / 2, (y0 + y1) / 2
        if len(origin) != 2 or not all(map(math.isfinite, origin)):
            raise OptionError(f"origin: expected two finite numbers, got {origin}")
        object.__setattr__(self, "origin", (float(origin[0]), float(origin[1])))

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """The box (x0, y0, x1, y1) around all contours, in the sketch's units."""
        low, high = bounds([contour.points for contour in self.contours])
        return float(low[0]), float(low[1]), float(high[0]), float(high[1])

    @property
    def diagonal(self) -> float:
        """The length of the diagonal of `box`, in the sketch's units."""
        x0, y0, x1, y1 = self.box
        return math.hypot(x1 - x0, y1 - y0)

    @property
    def is_photo(self) -> bool:
        """Whether it was taught from a photo, rather than from a drawing."""
        return self.example is not None and self.example.is_photo

    def _repr_png_(self) -> bytes:
        """The picture that a notebook shows: the edges of a photo example, or the parts of a drawing."""
        from .example.diagram import draw_edges

        picture = (
            draw_edges(self.example)
            if self.example and self.example.is_photo
            else draw_parts(decompose(self))
        )
        return cv2.imencode(".png", picture[..., ::-1])[1].tobytes()

    def with_origin(self, x: float, y: float) -> "Sketch":
        """A copy whose `origin` is (x, y), in the sketch's units. Use it to get poses of a gripping point."""
        return Sketch(self.contours, (x, y), self.example, self.millimetres)

    @classmethod
    def from_strokes(cls, strokes: Iterable[ArrayLike] | Drawing) -> Self:
        """A sketch from pen strokes: a `Drawing`, or (n, 2) arrays of x and y in any unit.

        Small gaps are joined, overshoots at corners are cut off, and lines drawn twice are merged.
        """
        return cls(stroke_contours(strokes if isinstance(strokes, Drawing) else Drawing(strokes), "strokes"))

    @classmethod
    def from_picture(cls, picture: PhotoSource, *, filled: bool | None = None) -> Self:
        """A sketch from a picture of a line drawing or a silhouette, in the picture's pixels.

        Args:
            picture: a file name, an array of pixels or a PIL image.
            filled: True takes the edges of the ink, and False its centre lines. None decides from the ink's
                width, which may go wrong for a shape as thin as a marker's line.

        Raises:
            InputError: the picture is blank, or is a photo of things. Use `from_example` for those.
        """
        name = source_name(picture, "sketch")
        return cls(picture_contours(read_pixels(picture, name=name), name, filled))

    @classmethod
    def from_example(
        cls,
        photo: PhotoSource | Sequence[PhotoSource],
        *,
        mask: PhotoSource | None = None,
        box: Sequence[float] | None = None,
        ignore: PhotoSource | None = None,
        plane: "Plane | FilePath | None" = None,
    ) -> Self:
        """A sketch from an object in a photo. Without `mask` or `box`, the whole photo is the object.

        Args:
            photo: a file name, an array of pixels or a PIL image. It may also be a list of these, or a
                folder, read in the order of its file names. The first photo is then the example, and the
                others show inspection how good objects vary.
            mask: a picture of the photo's size that is white on the object.
            box: (x0, y0, x1, y1) around the object, in pixels. Give a mask or a box, not both.
            ignore: a picture of the photo's size that is white on glare, print or anything else that varies.
            plane: the calibration of the photo's camera, or its file. It needs a mask or a box.

        Returns:
            A sketch in the photo's pixels or, with `plane`, in the pixels of the plane's `top_view`.
        """
        from .example import taught

        if mask is not None and box is not None:
            raise OptionError("from_example: give either a mask or a box, not both")
        photos: Any = photo if isinstance(photo, list | tuple) and photo else [photo]
        photos = [found for source in photos for found in _photos_in(source)]
        if plane is not None:
            from .example.from_above import from_above

            top_views, places, millimetres = from_above(plane, photos, mask=mask, box=box, ignore=ignore)
            top_sketch = cls.from_example(top_views, **places)
            top_example = top_sketch.example and replace(top_sketch.example, channels=channels_of(photos[0]))
            return cls(top_sketch.contours, top_sketch.origin, top_example, millimetres)
        first, *others = photos
        name = source_name(first, "photo")
        pixels, ignored = taught.without_transparent(read_pixels(first, name="photo"), name)
        if ignore is not None:
            ignored = read_mask(ignore, pixels.shape, name="ignore") | (False if ignored is None else ignored)
        if box is not None:
            contours, example = taught.from_box(pixels, box, ignored, name)
        elif mask is not None:
            contours, example = taught.from_mask(
                pixels, read_mask(mask, pixels.shape), ignored, source_name(mask, "mask")
            )
        else:
            contours, example = taught.from_crop(pixels, ignored, name)
        further = tuple(read_photo(other, name="photo") for other in others)
        example = replace(example, others=further, channels=channels_of(first))
        return cls(contours, taught.origin_of(example), example)

    @staticmethod
    def typical(sketches: Iterable[SketchSource]) -> "Sketch":
        """The most typical of several drawings of one thing: the central one of the largest similar group.

        `sketches` may hold sketches, drawings, pictures and file names, or be one file name. Every drawing
        in a vector file takes part.
        """
        from .typical import most_typical

        sources = [sketches] if isinstance(sketches, str | os.PathLike) else sketches
        shapes: list[Sketch | Drawing] = []
        for source in sources:
            if isinstance(source, str | os.PathLike) and is_vector_file(source):
                shapes += (drawing for drawing in iter_drawings(source) if _has_line(drawing))
            else:
                shapes.append(as_sketch(source))
        if not shapes:
            raise InputError("sketches: there is none to choose from")
        spread = [as_sketch(shape) for shape in shapes[:: math.ceil(len(shapes) / MOST_COMPARED)]]
        return spread[most_typical([sketch.contours for sketch in spread])]


def _photos_in(source: PhotoSource) -> list[PhotoSource]:
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):  # noqa: PTH112
        return [source]
    photos: list[PhotoSource] = []
    for path, error in walk(source):
        if error:
            raise error
        photos.append(path)
    if not photos:
        raise InputError(f"{source}: holds no photo")
    return photos


def _has_line(drawing: Drawing) -> bool:
    return any((stroke != stroke[0]).any() for stroke in drawing.strokes)


def _millimetres(path: FilePath) -> float | None:
    """The length of a vector file's unit in millimetres, if known. It is 1 for a DXF that states no unit."""
    if Path(path).suffix.lower() == ".svg":
        from ..io.vector.svg import millimetres_per_user_unit

        return millimetres_per_user_unit(path)
    if Path(path).suffix.lower() != ".dxf":
        return None
    from ..io.vector.dxf import millimetres_per_unit

    return millimetres_per_unit(path) or 1.0


def decompose(sketch: Sketch, *, convexity: float = 0.8) -> PartTree:
    """Cut a sketch at its concave points into a tree of nearly convex parts.

    A `Detector` does this itself. Call it to see which parts of a sketch may move against each other.

    Args:
        sketch: the shape to cut.
        convexity: from 0 to 1. A higher value cuts at shallower concavities, and so gives more parts.

    Returns:
        A `PartTree`: the `parts` with their parents and joints, and the nearly straight `segments` that
        belong to them. Points are in the sketch's units.
    """
    if not 0 <= convexity <= 1:
        raise OptionError(f"convexity: expected a number from 0 to 1, got {convexity}")
    return part_tree_of(sketch.contours, sketch.box[:2], sketch.diagonal, convexity)


def as_sketch(source: SketchSource) -> Sketch:
    """A sketch from a picture or vector file, an array of pixels, a PIL image or a `Drawing`."""
    if isinstance(source, Sketch):
        return source
    if isinstance(source, Drawing):
        return Sketch.from_strokes(source)
    if isinstance(source, str | os.PathLike) and is_vector_file(source):
        first, *others = islice(iter_drawings(source), 2)
        if others:
            raise InputError(
                f"{source}: holds several drawings; pick one from read_drawings, "
                "or let Sketch.typical or `sketchdet model --typical` pick"
            )
        return Sketch(stroke_contours(first, str(source)), millimetres=_millimetres(source))
    return Sketch.from_picture(source)


def as_example(source: SketchSource) -> Sketch:
    """Like `as_sketch`, but keeps the pixels of a picture and the fills of an SVG for the exact matcher."""
    if isinstance(source, Sketch | Drawing):
        return as_sketch(source)
    from .example import taught

    if isinstance(source, str | os.PathLike) and is_vector_file(source):
        sketch = as_sketch(source)
        is_svg = Path(source).suffix.lower() in (".svg", ".svgz")
        return (
            Sketch(sketch.contours, None, taught.rendered_fills(source, sketch.contours), sketch.millimetres)
            if is_svg
            else sketch
        )
    name = source_name(source, "sketch")
    contours, example = taught.from_any_picture(read_pixels(source, name=name), name)
    return Sketch(contours, taught.origin_of(example), replace(example, channels=channels_of(source)))


def as_kind(source: SketchSource) -> Sketch:
    """Like `as_sketch`, but a photo is accepted too, as an example of the kind of object to find."""
    is_path = isinstance(source, str | os.PathLike)
    if isinstance(source, Sketch | Drawing) or (is_path and is_vector_file(source)):  # type: ignore[arg-type]
        return as_sketch(source)
    name = source_name(source, "sketch")
    pixels = read_pixels(source, name=name)
    # A small crop of a photo, such as one cell, can look like a silhouette. `as_example` has the stricter
    # test for a drawing, so it decides first.
    if max(pixels.shape[:2]) <= LARGEST_SMALL_CROP_PX:
        with suppress(InputError):
            sketch = as_example(source)
            if sketch.example and sketch.example.is_photo:
                return sketch
    try:
        return Sketch(picture_contours(pixels, name, None))
    except NotADrawingError:
        return Sketch.from_example(source)
