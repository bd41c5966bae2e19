"""The scan on a PDF page, which is drawn pixel for pixel although text or a stamp lies over it."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats

LEAST_COVER = 0.5  # The share of the page that a scan fills.
MOST_MARKED = 0.25  # The share that stamps may fill. With more on it, a picture is only a background.
SAME_SCALE = 0.02  # The relative difference in resolution between the strips of one scan.
ROUNDING_PX = 1.5  # By which a scan's stated size may miss its count of pixels.
INSET_PX = 0.02  # PDFium rounds a picture's place outwards, so a hair too much would stretch it by a pixel.


class Scan(NamedTuple):
    pictures: list[Any]
    scale: float  # Pixels to a unit of the page.
    is_background: bool


def find_scan(page: Any) -> Scan | None:
    """The finest pictures that fill most of the page. A scanner may store a sheet as strips or layers."""
    from pypdfium2 import raw

    page_area = math.prod(page.get_size())
    pictures = [
        (math.sqrt(math.prod(item.get_px_size()) / area), area, item)
        for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
        if (area := abs(float(np.linalg.det(_containers(item) @ _matrix(item)))))
    ]
    scales, areas = np.reshape([picture[:2] for picture in pictures], (-1, 2)).T
    for scale in np.unique(scales.round(3))[::-1]:
        alike = np.flatnonzero(np.abs(scales - scale) < SAME_SCALE * scale)
        if areas[alike].sum() > LEAST_COVER * page_area:
            largest = alike[areas[alike].argmax()]
            is_background = _marked_area(page) > MOST_MARKED * page_area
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
    if np.abs(sides - placed[:2, :2]).max() <= ROUNDING_PX:
        placed[:2, :2] = sides - 2 * INSET_PX * directions
        placed[:2, 2] = np.round(placed[:2, 2]) + INSET_PX * directions.sum(axis=1)
        picture.set_matrix(PdfMatrix(*np.linalg.solve(to_pixels, placed)[:2].T.ravel()))


def _marked_area(page: Any) -> float:
    """Of the boxes around all visible lines and text. Recognised text lies over its scan unseen."""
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
    """The map to the page from the group that holds the item."""
    return np.eye(3) if item.container is None else _containers(item.container) @ _matrix(item.container)
