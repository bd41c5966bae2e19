"""The `Sketch` value, and the ways to make one."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from numpy.typing import ArrayLike, NDArray

from ..errors import InputError, OptionError
from .contour import Contour
from .picture import picture_contours
from .polyline import bounds
from .strokes import stroke_contours

if TYPE_CHECKING:
    from PIL.Image import Image

PictureSource: TypeAlias = Union[str, "os.PathLike[str]", NDArray[Any], "Image"]
SketchSource: TypeAlias = Union[PictureSource, "Sketch"]


@dataclass(frozen=True, init=False)
class Sketch:
    """Clean contours in the units of the file they came from, x right and y down.

    A detection's pose says where `origin` lands. It is the centre of `box` unless given.
    """

    contours: tuple[Contour, ...]
    origin: tuple[float, float]

    def __init__(self, contours: Iterable[Contour], origin: tuple[float, float] | None = None) -> None:
        object.__setattr__(self, "contours", tuple(contours))
        if not self.contours:
            raise InputError("sketch: is blank, it has no contours")
        if not all(isinstance(contour, Contour) for contour in self.contours):
            raise InputError("sketch: expected Contour values; for arrays of points use Sketch.from_strokes")
        if origin is None:
            x0, y0, x1, y1 = self.box
            origin = (x0 + x1) / 2, (y0 + y1) / 2
        if len(origin) != 2 or not all(map(math.isfinite, origin)):
            raise OptionError(f"origin: expected two finite numbers, got {origin}")
        object.__setattr__(self, "origin", (float(origin[0]), float(origin[1])))

    @property
    def box(self) -> tuple[float, float, float, float]:
        """(x0, y0, x1, y1) around all contours."""
        low, high = bounds([contour.points for contour in self.contours])
        return float(low[0]), float(low[1]), float(high[0]), float(high[1])

    @property
    def diagonal(self) -> float:
        x0, y0, x1, y1 = self.box
        return math.hypot(x1 - x0, y1 - y0)

    def with_origin(self, x: float, y: float) -> Sketch:
        """The same contours with a pick point of your own."""
        return Sketch(self.contours, (x, y))

    @classmethod
    def from_strokes(cls, strokes: Iterable[ArrayLike], *, name: str = "strokes") -> Sketch:
        """From (n, 2) arrays. Joins gaps, drops overshoots and merges doubled strokes."""
        return cls(stroke_contours(strokes, name))

    @classmethod
    def from_picture(cls, picture: PictureSource) -> Sketch:
        """From a line drawing or a filled silhouette, in any two tones."""
        from ..photo import read_pixels

        name = name_of(picture, "sketch")
        return cls(picture_contours(read_pixels(picture, name=name), name))


def name_of(source: object, argument: str) -> str:
    """What a message calls an input: its path if it has one."""
    return str(source) if isinstance(source, str | os.PathLike) else argument


def as_sketch(source: SketchSource) -> Sketch:
    """A sketch from a picture or vector file, an array of pixels or a PIL image."""
    if isinstance(source, Sketch):
        return source
    if isinstance(source, str | os.PathLike):
        from ..vector import is_vector_file, read_drawings

        if is_vector_file(source):
            drawings = read_drawings(source)
            if len(drawings) != 1:
                raise InputError(
                    f"{source}: holds {len(drawings)} drawings and a sketch is one; "
                    "pick one from read_drawings, or use Sketch.typical"
                )
            return Sketch.from_strokes(drawings[0].strokes, name=str(source))
    return Sketch.from_picture(source)
