"""Finds the scanned picture on a PDF page, so that it can be rendered without resampling."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats

MIN_SCAN_PAGE_SHARE = 0.5  # A scan covers more than this share of the page.
# If visible lines and text cover more than this share of the page, the picture is a drawing's background.
MAX_STAMPED_PAGE_SHARE = 0.25
MAX_STRIP_SCALE_SPREAD = 0.02  # The relative difference in resolution between the strips of one scan.
MAX_SIZE_ROUNDING_PX = 1.5  # How far a scan's size on the page may differ from its number of pixels.
# PDFium rounds a picture's bounds outwards, so the least excess would stretch it by a pixel. This inset
# prevents that.
INSET_PX = 0.02


class Scan(NamedTuple):
    # PDFium's picture objects that make up the scan.
    pictures: list[Any]
    scale: float  # Pixels to a unit of the page.
    is_background: bool  # Whether more than a stamp is drawn over it.


def find_scan(page: Any) -> Scan | None:
    """The pictures of the highest resolution that together cover most of the page, or None.

    There may be several, because a scanner may store a sheet as strips or layers.
    """
    from pypdfium2 import raw

    page_area = math.prod(page.get_size())
    pictures = [
        (math.sqrt(math.prod(item.get_px_size()) / area), area, item)
        for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        if (area := abs(float(np.linalg.det(_containers(item) @ _matrix(item)))))
    ]
    scales, areas = np.reshape([picture[:2] for picture in pictures], (-1, 2)).T
    for scale in np.unique(scales.round(3))[::-1]:
        alike = np.flatnonzero(np.abs(scales - scale) < MAX_STRIP_SCALE_SPREAD * scale)
        if areas[alike].sum() > MIN_SCAN_PAGE_SHARE * page_area:
            largest = alike[areas[alike].argmax()]
            is_background = _marked_area(page) > MAX_STAMPED_PAGE_SHARE * page_area
            return Scan([pictures[k][2] for k in alike], float(scales[largest]), is_background)
    return None


def align(picture: Any, page: Any, size_px: tuple[int, int]) -> None:
    """Moves an upright picture onto the whole pixels of a bitmap of the page. The file is not changed."""
    from pypdfium2 import PdfMatrix

    left, bottom, right, top = page.get_bbox()
    width, height = size_px[::-1] if page.get_rotation() % 180 else size_px
    to_pixels = np.diag([width / (right - left), height / (top - bottom), 1])
    to_pixels = to_pixels @ [[1, 0, -left], [0, 1, -bottom], [0, 0, 1]] @ _containers(picture)
    # A picture is the unit square under its matrix, so the columns are its two sides and a corner.
    placed = to_pixels @ _matrix(picture)
    directions = np.round(placed[:2, :2] / picture.get_px_size())
    sides = directions * picture.get_px_size()
    if np.abs(sides - placed[:2, :2]).max() <= MAX_SIZE_ROUNDING_PX:
        placed[:2, :2] = sides - 2 * INSET_PX * directions
        placed[:2, 2] = np.round(placed[:2, 2]) + INSET_PX * directions.sum(axis=1)
        picture.set_matrix(PdfMatrix(*np.linalg.solve(to_pixels, placed)[:2].T.ravel()))


def _marked_area(page: Any) -> float:
    """The total area of the boxes around visible lines and text. OCR text is invisible, and is left out."""
    from pypdfium2 import raw

    area = 0.0
    for item in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_TEXT]):
        if raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            left, bottom, right, top = item.get_bounds()
            area += (right - left) * (top - bottom) * abs(float(np.linalg.det(_containers(item))))
    return area


def _matrix(item: Any) -> Floats:
    return np.vstack([np.reshape(item.get_matrix().get(), (3, 2)).T, (0, 0, 1)])


def _containers(item: Any) -> Floats:
    """The 3x3 transform from the group that holds the item to the page."""
    return np.eye(3) if item.container is None else _containers(item.container) @ _matrix(item.container)
