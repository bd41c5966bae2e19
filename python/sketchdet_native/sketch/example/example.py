"""The pixels that a sketch was taught from."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from ...io.orientation import Channels
from ..polyline import Flags
from ..raster import Raster, shrunk

# What a picture says of the object. A crop shows its tones, and so does an "object", whose sketch has its
# outline for contours. A silhouette shows its shape, in any tones. A line drawing may show the object itself,
# as a symbol does, or only the outline of a solid one. "rendered" is a vector file with fills.
Kind: TypeAlias = Literal["crop", "object", "silhouette", "lines", "rendered"]
KINDS = get_args(Kind)
MOST_TAUGHT_PIXELS = 2_500_000


@dataclass(frozen=True, eq=False)
class Example:
    """A cut-out of a picture.

    Its top-left corner lies at `corner`, in the sketch's units of which a pixel spans `unit`.

    `mask` marks the object, where the cut-out also holds background. `ignore` marks what varies.
    `others` are further pictures of good objects, anywhere in their frames, from which inspection learns what
    varies. `box` is the one that the user drew, in the sketch's units, and `surroundings` shows it in the
    middle of twice its width and height.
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
        """Halved until its edges can be found in bounded memory. A pose still rests on a thousand of them."""
        halvings = math.ceil(math.log(self.pixels.shape[0] * self.pixels.shape[1] / MOST_TAUGHT_PIXELS, 4))
        if halvings <= 0:
            return self
        mask, ignore = (
            None if each is None else shrunk(each * np.uint8(255), 2**halvings) > least
            for each, least in ((self.mask, 127), (self.ignore, 0))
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
