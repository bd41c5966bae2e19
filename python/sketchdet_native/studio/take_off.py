"""What a count leaves behind: a table by sheet and label, and the sheets with their matches numbered."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from PIL import Image, ImageDraw, ImageFont

from ..errors import InputError
from ..io.pdf import DOTS_PER_INCH
from .messages import Box, as_csv
from .pictures import JPEG_QUALITY, LONGEST_JPEG_PX, Pictures

# As on the page, in elements.js. They show on white paper, and carry white text.
COLOURS = ("#e0218a", "#0a7cff", "#0c9444", "#e06000", "#8347e5", "#008c99", "#d62020", "#857800")
SHORTEST_DIAGONAL_PX = 1800  # A smaller picture is enlarged, so that its numbers can be read.
TEXT_SHARE = 0.011  # Of the picture's diagonal: the height of the legend's text.
NUMBER_SHARE = 0.36  # Of a match's size: the height of its number, up to that of the legend.
SMALLEST_NUMBER_PX = 9
LONGEST_NAME = 80  # Characters.
SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "arial.ttf",
    "Arial.ttf",
)  # Pillow's own font has few letters beyond English.


class Match(NamedTuple):
    label: str
    box: Box


class Sheet(NamedTuple):
    key: str
    name: str
    matches: list[Match]  # In the order of their numbers.
    left_out: list[Box]
    error: str  # Why it was not counted, if it was not.


def counts_table(sheets: Sequence[Sheet], labels: Sequence[str]) -> bytes:
    """A sheet that could not be counted has empty cells, since 0 would be a count."""

    def row(name: str, matches: Sequence[Match], error: str = "") -> list[object]:
        counts = Counter(match.label for match in matches)
        cells = [*(counts[label] for label in labels), len(matches)]
        return [name, *([""] * len(cells) if error else cells), error]

    return as_csv(
        [
            ["sheet", *labels, "total", "error"],
            *(row(sheet.name, sheet.matches, sheet.error) for sheet in sheets),
            row("total", [match for sheet in sheets for match in sheet.matches]),
        ]
    )


def save_pdf(path: Path, sheets: Sequence[Sheet], labels: Sequence[str], pictures: Pictures) -> None:
    """Page by page, so that one is in memory at a time. A page of a PDF keeps its scale."""
    for number, (_, page) in enumerate(_pages(sheets, labels, pictures)):
        page.save(path, "PDF", append=number > 0, resolution=DOTS_PER_INCH, quality=JPEG_QUALITY, title="")


def save_zip(path: Path, sheets: Sequence[Sheet], labels: Sequence[str], pictures: Pictures) -> None:
    with ZipFile(path, "w") as archive:
        for number, (sheet, page) in enumerate(_pages(sheets, labels, pictures), 1):
            # No name may lead out of the folder that it is unpacked into, or collide with another.
            plain = re.sub(r"[^\w-]+", "_", sheet.name)[-LONGEST_NAME // 2 :]
            with archive.open(f"{number:03}_{plain}.jpg", "w") as file:
                page.save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)


def _pages(
    sheets: Sequence[Sheet], labels: Sequence[str], pictures: Pictures
) -> Iterator[tuple[Sheet, Image.Image]]:
    counted = [sheet for sheet in sheets if not sheet.error]
    if not counted:
        raise InputError("No picture has been counted.")
    for sheet in counted:
        photo = Image.fromarray(pictures.read(sheet.key).pixels).convert("RGB")
        page = _with_legend(_marked_up(photo, sheet, labels), sheet, labels)
        page.thumbnail((LONGEST_JPEG_PX,) * 2)
        yield sheet, page


def _colour(label: str, labels: Sequence[str]) -> str:
    return COLOURS[labels.index(label) % len(COLOURS)]


def _marked_up(photo: Image.Image, sheet: Sheet, labels: Sequence[str]) -> Image.Image:
    """Frames and numbers lie outside the matches, so that small symbols stay whole."""
    zoom = max(SHORTEST_DIAGONAL_PX / math.hypot(*photo.size), 1)
    page = photo.resize((round(photo.width * zoom), round(photo.height * zoom)))
    pen, text_px = ImageDraw.Draw(page, "RGBA"), TEXT_SHARE * math.hypot(*page.size)

    def on_page(box: Box) -> list[float]:
        return [min(max(side * zoom, 0), page.size[k % 2]) for k, side in enumerate(box)]

    for area in sheet.left_out:
        pen.rectangle(on_page(area), "#80808070", "#404040")
    fonts = {size: ImageFont.load_default(size) for size in range(SMALLEST_NUMBER_PX, int(text_px) + 1)}
    for number, (label, box) in enumerate(sheet.matches, 1):
        x0, y0, x1, y1 = on_page(box)
        size = int(min(max(NUMBER_SHARE * math.sqrt((x1 - x0) * (y1 - y0)), SMALLEST_NUMBER_PX), text_px))
        width, colour = max(size // 8, 1), _colour(label, labels)
        pen.rectangle((x0 - width, y0 - width, x1 + width, y1 + width), None, colour, width)
        left, top = max(x0 - width, 0), max(y0 - width - size, 0)
        pen.rectangle((left, top, left + fonts[size].getlength(str(number)) + 2 * width, top + size), colour)
        pen.text((left + width, top + size / 2), str(number), "white", fonts[size], "lm")
    return page


def _legend_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _with_legend(picture: Image.Image, sheet: Sheet, labels: Sequence[str]) -> Image.Image:
    """The sheet's name and its counts go in a band below it, where they hide nothing."""
    size = round(TEXT_SHARE * math.hypot(*picture.size))
    font, counts = _legend_font(size), Counter(match.label for match in sheet.matches)
    entries = [(sheet.name[-LONGEST_NAME:], "black")]
    entries += [(f"{label:.{LONGEST_NAME}}: {counts[label]}", _colour(label, labels)) for label in labels]
    placed, x, y = [], float(size), picture.height + size
    for text, colour in entries:
        line = "".join(character if character.isprintable() else " " for character in text)
        if x > size and x + font.getlength(line) > picture.width:
            x, y = size, y + 2 * size
        placed.append(((x, y), line, colour))
        x += font.getlength(line) + 2 * size
    page = Image.new("RGB", (picture.width, y + 2 * size), "white")
    page.paste(picture)
    for place, line, colour in placed:
        ImageDraw.Draw(page).text(place, line, colour, font)
    return page
