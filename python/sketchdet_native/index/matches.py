"""What a search returns, and its contact sheet."""

import io
import math
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..detect.batch.query import Result
from ..errors import InputError
from ..io.photo import read_oriented

CELL_PX = 256, 192
CAPTION_PX = 24
GAP_PX = 8
FONT_PX = 13
COLUMNS = 5
SUPERSAMPLING = 2  # Pillow draws lines without antialiasing.
PAPER, BACKDROP, TEXT, OUTLINE = "white", "#e7eaf0", "#1c2433", "#4dff88"
NOTEBOOK_PHOTOS = 20


class Matches(list[Result]):
    """The best photos, best first.

    `shortlist` has the paths of all that were verified, and `errors` a result for each that was unreadable.
    `sureness` says of each photo "likely", "possible" or "doubtful", or is None after a search that is
    quick or has marked photos.
    """

    def __init__(
        self,
        best: Iterable[Result],
        shortlist: list[str],
        errors: list[Result],
        sureness: list[str] | None = None,
    ) -> None:
        super().__init__(best)
        self.shortlist, self.errors, self.sureness = shortlist, errors, sureness

    @property
    def is_convincing(self) -> bool | None:
        """Whether any photo is "likely" to show the sketch, or None where there is no `sureness`."""
        return None if self.sureness is None else "likely" in self.sureness

    def contact_sheet(self) -> Image.Image:
        """The photos in rows, each with its rank, its sureness, its name and the outlines that were found."""
        return _contact_sheet(self, self.sureness)

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows."""
        if not self:
            return None
        sheet = _contact_sheet(self[:NOTEBOOK_PHOTOS], self.sureness)
        sheet.save(coded := io.BytesIO(), "PNG", compress_level=1)
        return coded.getvalue()


def _contact_sheet(results: list[Result], sureness: list[str] | None) -> Image.Image:
    count = max(len(results), 1)
    columns = min(count, max(COLUMNS, math.isqrt(count)))
    width, height = CELL_PX[0] + GAP_PX, CELL_PX[1] + CAPTION_PX + GAP_PX
    sheet = Image.new("RGB", (columns * width + GAP_PX, math.ceil(count / columns) * height + GAP_PX), PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(FONT_PX)
    for place, result in enumerate(results):
        x, y = GAP_PX + place % columns * width, GAP_PX + place // columns * height
        sheet.paste(_thumbnail(result), (x, y))
        name = "".join(c if c.isprintable() else "?" for c in "/".join(Path(result.image).parts[-2:]))
        name += "" if result.frame is None else f", frame {result.frame}"
        rank = f"{place + 1}  {sureness[place]}" if sureness else str(place + 1)
        while font.getlength(caption := f"{rank}  {name}") > CELL_PX[0]:
            name = "..." + name.removeprefix("...")[1:]
        pen.text((x, y + CELL_PX[1] + 4), caption, TEXT, font)
    return sheet


def _thumbnail(result: Result) -> Image.Image:
    """A photo that has gone since the search leaves an empty cell."""
    cell = Image.new("RGB", (CELL_PX[0] * SUPERSAMPLING, CELL_PX[1] * SUPERSAMPLING), BACKDROP)
    found = result.detections
    try:
        photo = Image.fromarray(read_oriented(result.image, page=result.frame or 0).pixels)
    except InputError:
        return cell.reduce(SUPERSAMPLING)
    scale = min(cell.width / photo.width, cell.height / photo.height)
    photo = photo.resize([max(round(side * scale), 1) for side in photo.size], reducing_gap=2).convert("RGB")
    pen = ImageDraw.Draw(photo)
    for colour, width in (("black", 4 * SUPERSAMPLING), (OUTLINE, 2 * SUPERSAMPLING)):
        for points in (points for detection in found for points in detection.contours):
            pen.line((points * (photo.width / found.image_size[0])).ravel().tolist(), colour, width, "curve")
    cell.paste(photo, ((cell.width - photo.width) // 2, (cell.height - photo.height) // 2))
    return cell.reduce(SUPERSAMPLING)
