"""Evens out the light on a photographed or scanned drawing."""

import math

import cv2
import numpy as np

from ...arrays import product
from ..polyline import Flags
from ..raster import Raster, padded, rim_of, square

THUMBNAIL_PX = 128
STROKE_PX = 9  # on the thumbnail, the widest mark that is a stroke and not a shadow
FILLED = 0.55  # a wide area darker than this share of the paper is ink, unless it reaches the frame
DEEPEST_SHADOW = 0.4
# A picture is no sheet of paper when less of it than this is smooth and of one hue.
LEAST_PAPER = 0.7
ROUGH, TINTED = 0.035, 0.09


def even_out(pixels: Raster) -> Raster | None:
    """How much darker each pixel is than the paper around it, from 0 to 255. None if there is no paper."""
    height, width = pixels.shape[:2]
    step = math.ceil(max(height, width) / THUMBNAIL_PX)
    pixels = cv2.GaussianBlur(pixels, (0, 0), 0.8) if step > 2 else pixels
    size = math.ceil(width / step), math.ceil(height / step)
    thumbnail = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    if _is_chalk(thumbnail):
        pixels, thumbnail = 255 - pixels, 255 - thumbnail
    seen = np.atleast_3d(thumbnail).astype(np.float32) + 1
    # The rim is drawn outwards, so that a strip of table beside the sheet is too wide for a stroke.
    extended = padded(seen, STROKE_PX, cv2.BORDER_REPLICATE)
    paper = np.atleast_3d(cv2.morphologyEx(extended, cv2.MORPH_CLOSE, square(STROKE_PX)))
    paper = paper[STROKE_PX:-STROKE_PX, STROKE_PX:-STROKE_PX].copy()
    light = _smooth_light(paper)
    filled = _filled_areas(seen / light, paper / light)
    if not _is_sheet(paper / light, filled):
        return None
    paper[filled] = light[filled]
    if _paper_share(seen, paper, filled) < LEAST_PAPER:
        return None
    # The darkest paper nearby, so that the edge of a shadow or of the sheet leaves no line.
    paper = cv2.erode(paper - 1, square(3))
    paper = cv2.resize(
        np.clip(paper, 1, 255).astype(np.uint8), (width, height), interpolation=cv2.INTER_LINEAR
    )
    return cv2.divide(cv2.subtract(paper, pixels), cv2.max(paper, np.full_like(paper, 48)), scale=255)


def _is_chalk(thumbnail: Raster) -> bool:
    """Whether the marks are light on a dark ground."""
    grey = np.atleast_3d(thumbnail).mean(2).astype(np.uint8)
    darkest, lightest = np.percentile(grey - cv2.medianBlur(grey, 21).astype(np.int16), (0.3, 99.7))
    return bool(np.median(grey) < 128 and lightest > -1.5 * darkest)


def _smooth_light(paper: Raster) -> Raster:
    """A quadratic fit to the paper's brightness that leaves out what is much darker."""
    height, width, _ = paper.shape
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j].reshape(2, -1)
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    levels = np.log(paper.reshape(height * width, -1))
    grey = levels.mean(1)
    kept = np.arange(0, len(grey), 5)
    bright = kept[grey[kept] >= np.median(rim_of(grey.reshape(height, width))) + math.log(FILLED)]
    for _ in range(3):
        fit = product(terms, np.linalg.lstsq(terms[bright], levels[bright], rcond=None)[0])
        bright = kept[(grey - fit.mean(1))[kept] > -0.2]
    light: Raster = np.exp(np.clip(fit, 0, math.log(256))).reshape(paper.shape)
    return light


def _filled_areas(brightness: Raster, without_strokes: Raster) -> Flags:
    """The dark marks that are somewhere wider than a stroke."""
    _, marks = cv2.connectedComponents((brightness.min(2) < FILLED).view(np.uint8))
    wide = marks[without_strokes.min(2) < (1 + FILLED) / 2]
    enclosed = np.isin(marks, np.setdiff1d(wide, [0, *rim_of(marks)]))
    return cv2.dilate(enclosed.view(np.uint8), square(5)) > 0


def _is_sheet(brightness: Raster, filled: Flags) -> bool:
    """Whether the middle is paper or ink. Filled ink looks like an object, so its paper must be plain."""
    height, width = filled.shape
    middle = np.s_[height // 3 : height - height // 3, width // 3 : width - width // 3]
    if ((brightness.min(2) < DEEPEST_SHADOW) & ~filled)[middle].mean() > 0.2:
        return False
    if filled.mean() < 0.005:
        return True
    uneven = np.abs(brightness - cv2.blur(brightness, (7, 7)).reshape(brightness.shape)).max(2) > ROUGH
    close, near = (cv2.dilate(filled.view(np.uint8), square(side)) for side in (7, 17))
    table = ((brightness.min(2) < FILLED) & ~filled).view(np.uint8)
    uneven &= cv2.dilate(table, square(9)) == 0
    return bool(uneven[near > close].sum() < 0.04 * (near > close).sum() + 1)


def _paper_share(seen: Raster, paper: Raster, filled: Flags) -> float:
    """How much of the picture, marks apart, is blank and has the commonest hue."""
    darkness = 1 - (seen / paper).mean(2)
    marks = cv2.dilate((darkness > 0.4 * darkness.max()).view(np.uint8), square(3)) > 0
    hue = paper / paper.mean(2, keepdims=True)
    tint = np.abs(hue - np.median(hue, (0, 1))).max(2)
    blank = (darkness < ROUGH) & (tint < TINTED)
    rest = ~marks & ~filled
    return float(blank[rest].mean()) if rest.mean() > 0.3 else 0.0
