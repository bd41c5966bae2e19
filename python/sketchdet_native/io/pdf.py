"""PDF pages as pictures, drawn by PDFium. Needs the `pdf` extra."""

import io
import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, BinaryIO

import numpy as np

from ..arrays import Bytes
from ..errors import InputError, install_advice
from . import limits
from .files import blame
from .orientation import Oriented
from .pdf_scan import align, find_scan

SIGNATURE = b"%PDF-"
SIGNATURE_WITHIN_BYTES = 1024  # Viewers allow this many bytes before it, such as a mail header.
DOTS_PER_INCH = 200  # A drawing's finest pen, 0.13 mm, is then a pixel wide.
POINTS_PER_INCH = 72
DAMAGED = "the PDF file is cut off, damaged or locked"

_pdfium = threading.RLock()  # PDFium allows one call at a time in the whole process.


def can_read_pdf() -> bool:
    return find_spec("pypdfium2") is not None


class PdfPages:
    """The `decoding.Pages` of a PDF file."""

    def __init__(self, document: Any, name: str) -> None:
        self._document, self._name = document, name
        self.count = len(document)

    def read_oriented(self, number: int) -> Oriented:
        return Oriented(self.read(number), None)

    def read(self, number: int) -> Bytes:
        """The page as RGB on white, as a viewer shows it. A scanned page keeps its resolution."""
        with _pdfium, blame(self._name, DAMAGED):
            page = self._document[number]
            try:
                return self._drawn(page, number)
            finally:
                page.close()

    def _drawn(self, page: Any, number: int) -> Bytes:
        width, height = page.get_size()
        scan = find_scan(page)
        if scan and width * height * scan.scale**2 > limits.PIXELS.most:
            scan = None
        if scan is None or scan.is_background:
            # The sides are rounded up later; adding 1 keeps a very large sheet within the limit even then.
            largest = math.sqrt(limits.COSTLY_PIXELS.most / ((width + 1) * (height + 1)))
            scale = min(_user_unit(self._document, number) * DOTS_PER_INCH / POINTS_PER_INCH, largest)
            if scan is None or scan.scale < scale:
                # PDFium gives sizes as float32. The factor stops a rounding error from adding a pixel.
                return _render(page, [math.ceil(side * scale * (1 - 1e-6)) for side in (width, height)])
        size = max(round(width * scan.scale), 1), max(round(height * scan.scale), 1)
        for picture in scan.pictures:
            align(picture, page, size)
        return _render(page, size)


def _render(page: Any, size: Sequence[int]) -> Bytes:
    from pypdfium2 import PdfBitmap, raw

    bitmap = PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRx)
    try:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        arguments = bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT
        raw.FPDF_RenderPageBitmap(*arguments)
        if page.formenv:
            raw.FPDF_FFLDraw(page.formenv, *arguments)
        return np.array(bitmap.to_numpy()[..., 2::-1], np.uint8, order="C")
    finally:
        bitmap.close()


def _user_unit(document: Any, number: int) -> float:
    """The page's /UserUnit: the points in one of its units. Sheets of over 200 inches need more than 1.

    PDFium has no call that gives it. So PDFium saves a copy of the page, whose dictionaries are uncompressed,
    and the value is read from those bytes.
    """
    from pypdfium2 import PdfDocument

    copy, written = PdfDocument.new(), io.BytesIO()
    try:
        copy.import_pages(document, [number])
        copy.save(written)
    finally:
        copy.close()
    found = re.search(rb"/UserUnit ([\d.]+)( 0 R)?", written.getvalue())
    if found and found[2]:
        found = re.search(rb"\s%b 0 obj\s+([\d.]+)" % found[1], written.getvalue())
    return (float(found[1]) or 1) if found else 1


@contextmanager
def open_pdf(file: BinaryIO, name: str) -> Iterator[PdfPages]:
    if not can_read_pdf():
        raise InputError(f"{name}: reading PDF needs an extra: {install_advice('pdf')}")
    from pypdfium2 import PdfDocument, raw

    with _pdfium, blame(name, DAMAGED):
        document = PdfDocument(file)
        document.init_forms()
        if document.formenv:  # Fields are drawn as they are printed, without the tint that invites typing.
            raw.FPDF_SetFormFieldHighlightAlpha(document.formenv, 0)
        pages = PdfPages(document, name)
    try:
        yield pages
    finally:
        with _pdfium:
            document.close()
