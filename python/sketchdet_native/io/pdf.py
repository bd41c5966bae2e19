"""PDF pages as pictures, drawn by PDFium. Needs the `pdf` extra."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, BinaryIO

import numpy as np

from ..arrays import Bytes
from ..errors import InputError, install_advice
from . import limits
from .files import blame
from .orientation import Oriented

SIGNATURE = b"%PDF-"
DOTS_PER_INCH = 200  # A drawing's finest pen, 0.13 mm, is then a pixel wide.
POINTS_PER_INCH = 72
DAMAGED = "the PDF file is cut off, damaged or locked"

_pdfium = threading.RLock()  # It allows one call at a time in the whole process.


def can_read_pdf() -> bool:
    return find_spec("pypdfium2") is not None


class PdfPages:
    def __init__(self, document: Any, name: str) -> None:
        self._document, self._name = document, name
        self.count = len(document)

    def read_oriented(self, number: int) -> Oriented:
        return Oriented(self.read(number), None)

    def read(self, number: int) -> Bytes:
        """As RGB on white, as a viewer shows it. A scan keeps its own resolution."""
        with _pdfium, blame(self._name, DAMAGED):
            page = self._document[number]
            try:
                width, height = page.get_size()
                # The side that is rounded up must not take a very large sheet past the limit.
                largest = math.sqrt(limits.COSTLY_PIXELS.most / ((width + 1) * (height + 1)))
                scale = _scan_scale(page) or min(DOTS_PER_INCH / POINTS_PER_INCH, largest)
                limits.PIXELS.check(width * height * scale**2, self._name)
                # PDFium's sizes are single floats, and one that comes out a hair too large gains a pixel.
                bitmap = page.render(scale=scale * (1 - 1e-6), rev_byteorder=True)
                pixels = np.array(bitmap.to_numpy()[..., :3], np.uint8)
                bitmap.close()
                return pixels
            finally:
                page.close()


def _scan_scale(page: Any) -> float | None:
    """Pixels per point of a page that is one picture and nothing else."""
    from pypdfium2 import PdfImage, raw

    if raw.FPDFPage_CountObjects(page) != 1 or not isinstance(scan := next(page.get_objects()), PdfImage):
        return None
    left, bottom, right, top = scan.get_bounds()
    area = (right - left) * (top - bottom)
    fills_page = area > math.prod(page.get_size()) / 2
    return math.sqrt(math.prod(scan.get_px_size()) / area) if fills_page else None


@contextmanager
def open_pdf(file: BinaryIO, name: str) -> Iterator[PdfPages]:
    if not can_read_pdf():
        raise InputError(f"{name}: reading PDF needs an extra: {install_advice('pdf')}")
    from pypdfium2 import PdfDocument

    with _pdfium, blame(name, DAMAGED):
        document = PdfDocument(file)
        pages = PdfPages(document, name)
    try:
        yield pages
    finally:
        with _pdfium:
            document.close()
