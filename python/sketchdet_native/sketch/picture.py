"""Reads the contours of a picture: edges where it is filled, centre lines where it is drawn."""

import math

import cv2
import numpy as np

from ..errors import InputError
from .centre_line import centre_lines
from .contour import Contour
from .coverage import ink_coverage
from .outline import HALF, outlines
from .polyline import Raster
from .strokes import longest_first, tidy


def picture_contours(pixels: Raster, name: str) -> list[Contour]:
    coverage = ink_coverage(pixels, name)
    x, y, w, h = cv2.boundingRect((coverage > HALF).view(np.uint8))
    coverage = np.pad(coverage, 3)[y : y + h + 6, x : x + w + 6]
    ink = (coverage > HALF).view(np.uint8)
    diagonal = math.hypot(w, h)
    borders = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    width = 2 * cv2.countNonZero(ink) / max(sum(cv2.arcLength(b, True) for b in borders), 1)
    widest = 2 * float(cv2.distanceTransform(ink, cv2.DIST_L2, 3).max()) - 1
    if width < 0.035 * diagonal and widest < 2.5 * width + 1:
        paths = centre_lines(coverage, width, diagonal)
        paths = tidy(paths) if paths else paths
    else:
        paths = longest_first(outlines(coverage, 0.1 * diagonal))
    if not paths:
        raise InputError(f"{name}: is blank but for specks")
    return [Contour.from_path(path + np.array([x - 3, y - 3])) for path in paths]
