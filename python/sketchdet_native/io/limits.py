"""How large an input may be. Each limit lies above real use and keeps a reader within 2 GB."""

from typing import NamedTuple

from ..errors import LimitError


class Limit(NamedTuple):
    """The largest amount allowed, and the words that follow that number in the error message."""

    most: int
    unit: str

    def check(self, amount: float, name: str) -> None:
        """Refuse the input called `name` if `amount` is past the limit."""
        if amount > self.most:
            raise LimitError(f"{name}: past the limit of {self.most:,} {self.unit}")


PIXELS = Limit(128_000_000, "pixels in a picture")
COSTLY_PIXELS = Limit(64_000_000, "pixels in a WebP, AVIF, JPEG 2000 or 16-bit colour file")
PHOTO_BYTES = Limit(512_000_000, "bytes in a picture file")

STROKES = Limit(100_000, "strokes in a drawing")
POINTS = Limit(2_000_000, "points in a drawing")
LINE_LENGTH = Limit(150, "diagonals of its sketch for the length of a line; simplify the drawing")
COORDINATE = Limit(10**15, "units from the origin")
DOCUMENT_BYTES = Limit(32_000_000, "bytes in a vector file, or in one line of a Quick, Draw! file")
ELEMENTS = Limit(200_000, "elements in a vector file, counting every copy of a reused one")
NESTING = Limit(100, "levels of nesting")
PATH_DATA = Limit(1_000_000, "numbers and commands in the paths of an SVG file")
STYLE_BYTES = Limit(1_000_000, "characters in the style sheets of an SVG file")
STYLE_STEPS = Limit(100_000_000, "steps in applying the style sheets of an SVG file")
PAINTING_STEPS = Limit(4_000_000, "steps in painting an SVG file")
SPLINE_DEGREE = Limit(25, "for the degree of a DXF spline")
SPLINE_FIT_POINTS = Limit(2_000, "fit points in a DXF spline")
STACKED_DRAWINGS = Limit(500_000, "drawings in a stroke-3 array")
COLLECTED_STROKES = Limit(2_000_000, "strokes read at once (iter_drawings has no such limit)")
COLLECTED_POINTS = Limit(30_000_000, "points read at once (iter_drawings has no such limit)")

TRUTH_BYTES = Limit(64_000_000, "bytes in a COCO file")

ARCHIVE_BYTES = Limit(512_000_000, "bytes in a saved file or NumPy archive, once unpacked")
HEADER_BYTES = Limit(16_000_000, "bytes in the header of a saved file")
