"""The pixels that a sketch was taught from."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from ...io.orientation import Channels
from ..polyline import Flags
from ..raster import Raster, shrunk

# What the pixels of an example show:
# - "crop": a piece of a photo. The sketch's contours are all of its edges.
# - "object": a piece of a photo with one object. The contours are its outline and main inner edges.
# - "silhouette": the object's shape, whose tones in a photo may be any.
# - "lines": a line drawing, either of a printed symbol or of the outline of a solid object.
# - "rendered": a picture of a vector file that has fills.
Kind: TypeAlias = Literal["crop", "object", "silhouette", "lines", "rendered"]
KINDS = get_args(Kind)
MOST_TAUGHT_PIXELS = 2_500_000


@dataclass(frozen=True, eq=False)
class Example:
    """The piece of a picture that a sketch was made from.

    Attributes:
        corner: where the top-left corner of `pixels` lies, in the sketch's units.
        unit: the side of a pixel, in the sketch's units.
        mask: true on the object, if the piece also holds background.
        ignore: true where the object varies, and must not be compared.
        others: further pictures of good objects, at any position. Inspection learns from them what varies.
        channels: what is known about the order of the colours.
        box: the box that the user drew, in the sketch's units.
        surroundings: a small picture centred on that box, which covers twice its width and height.
    """

    pixels: Raster
    corner: tuple[float, float] = (0.0, 0.0)
    unit: float = 1.0
    mask: Flags | None = None
    ignore: Flags | None = None
    kind: Kind = "crop"
    others: tuple[Raster, ...] = ()
    channels: Channels = "array"
    box: tuple[float, float, float, float] | None = None
    surroundings: Raster | None = None

    def __post_init__(self) -> None:
        for name in ("pixels", "mask", "ignore", "surroundings"):
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, _frozen_copy(array))
        object.__setattr__(self, "others", tuple(map(_frozen_copy, self.others)))

    def manageable(self) -> "Example":
        """The example, halved until it has at most `MOST_TAUGHT_PIXELS`, to bound teaching's memory."""
        halvings = math.ceil(math.log(self.pixels.shape[0] * self.pixels.shape[1] / MOST_TAUGHT_PIXELS, 4))
        if halvings <= 0:
            return self
        mask, ignore = (
            None if flags is None else shrunk(flags * np.uint8(255), 2**halvings) > least
            for flags, least in ((self.mask, 127), (self.ignore, 0))
        )
        pixels = shrunk(self.pixels, 2**halvings)
        return replace(self, pixels=pixels, unit=self.unit * 2**halvings, mask=mask, ignore=ignore, others=())

    @property
    def is_photo(self) -> bool:
        return self.kind in ("crop", "object")

    def _identity(self) -> tuple[object, ...]:
        arrays = (self.pixels, self.mask, self.ignore, self.surroundings, *self.others)
        return (
            self.corner,
            self.unit,
            self.kind,
            self.channels,
            self.box,
            *(a is None or (a.shape, a.tobytes()) for a in arrays),
        )

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Example) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"Example({self.pixels.shape[1]}x{self.pixels.shape[0]} {self.kind})"


def _frozen_copy(array: Raster) -> Raster:
    copy = np.array(array, order="C")
    copy.flags.writeable = False
    return copy
