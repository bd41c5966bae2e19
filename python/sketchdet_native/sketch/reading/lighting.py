"""Evens out the light on a photographed or scanned drawing."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import product
from ..polyline import Flags
from ..raster import Raster, padded, rim_of, shrunk, square

THUMBNAIL_PX = 128  # The light is estimated on a thumbnail with this longer side.
STROKE_PX = 9  # On the thumbnail, the widest mark that is a stroke and not a shadow.
# Brightnesses are shares of the light that blank paper would reflect at the same place.
FILLED = 0.55  # A wide area darker than this is filled with ink, unless it reaches the picture's border.
DEEPEST_SHADOW = 0.4  # A shadow on the sheet is no darker than this.
BRIGHTEST_BACKDROP = 0.2  # A darker area that is not filled lies beside the sheet: a desk or a scanner's lid.
DENSEST_RULING = 0.8  # Ruled paper, averaged over its lines, is at least this bright.
LEAST_CHALK_RATIO = 2  # On a blackboard, light marks outweigh dark ones by this factor. In a photo it is 1.
CHALK_WINDOW_PX = 21  # The median filter that finds a board's colour, at three times the thumbnail's size.
LEAST_PAPER = 0.7  # A picture shows a sheet only if this share of its unmarked area is smooth and of one hue.
PAPER_ROUGHNESS = 0.035  # The most that the brightness of smooth paper departs from its surroundings.
PAPER_TINT = 0.09  # The most that paper departs from the median hue, in a channel over the channels' mean.
MARK_SHARE = 0.4  # A pixel is marked if it has this share of the greatest darkness.
LEAST_UNMARKED_SHARE = 0.3  # A picture with less area outside its marks is no sheet.
# Nor is one whose middle has a greater share that is darker than a shadow, yet not ink.
MOST_DARK_MIDDLE = 0.2
LEAST_FILLED_SHARE = 0.005  # If filled ink covers this share of the picture, the paper around it is tested...
MOST_UNEVEN_SHARE = 0.04  # ...and at most this share of that paper may be rough.
# In grey levels. Darkness is never measured against dimmer paper, which would amplify noise.
LEAST_PAPER_GREY = 48


class Evened(NamedTuple):
    """A picture with its light taken out.

    `darkness` is how much darker each pixel is than the paper around it, from 0 to 255 in each channel.
    On a thumbnail, `filled` marks the areas of solid ink, and `dim` the desk and the deepest shadows.
    `is_sheet` is false for a photo of things.
    """

    darkness: Raster
    filled: Flags
    dim: Flags
    is_sheet: bool


def even_out(pixels: Raster, *, palest_fill: float = FILLED) -> Evened:
    """Estimates the paper's brightness everywhere, and measures each pixel's darkness against it.

    A dark mark is a filled area if a wide part of it reflects less than `palest_fill` of the light.
    """
    height, width = pixels.shape[:2]
    step = math.ceil(max(height, width) / THUMBNAIL_PX)
    reduced = shrunk(pixels, max(step // 3, 1))
    chalkiness = _chalkiness(reduced)
    if is_chalk := chalkiness > 1:
        pixels, reduced = 255 - pixels, 255 - reduced
    size = math.ceil(width / step), math.ceil(height / step)
    seen = _thumbnail(reduced, size)
    # Repeating the border makes a strip of table beside the sheet too wide to be taken for a stroke.
    extended = padded(seen, STROKE_PX, cv2.BORDER_REPLICATE)
    paper = np.atleast_3d(cv2.morphologyEx(extended, cv2.MORPH_CLOSE, square(STROKE_PX)))
    paper = paper[STROKE_PX:-STROKE_PX, STROKE_PX:-STROKE_PX].copy()
    light = _smooth_light(paper)
    filled = _filled_areas(seen / light, (paper / light).min(2) < palest_fill)
    is_sheet = _is_sheet(paper / light, filled) and not 1 < chalkiness < LEAST_CHALK_RATIO
    paper[filled] = light[filled]
    # A closing removes the finest lines, so that ruled paper counts as blank. It is skipped for filled ink
    # and chalk: they resemble objects in a photo, so their background must be plain without that help.
    closed = reduced if is_chalk or filled.any() else cv2.morphologyEx(reduced, cv2.MORPH_CLOSE, square(3))
    unruled = _thumbnail(closed, size)
    is_sheet &= bool(np.median(seen / unruled) > DENSEST_RULING)
    is_sheet &= _paper_share(unruled, paper, filled) >= LEAST_PAPER
    share = (paper / light).mean(2)
    # Setting the paper to black leaves no darkness on a desk or a scanner's lid.
    paper[share < BRIGHTEST_BACKDROP] = 1
    # The darkest paper nearby, so that the edge of a shadow or of the sheet leaves no line.
    paper = cv2.erode(paper - 1, square(3))
    paper = cv2.resize(
        np.clip(paper, 1, 255).astype(np.uint8), (width, height), interpolation=cv2.INTER_LINEAR
    )
    darkness = cv2.divide(
        cv2.subtract(paper, pixels), cv2.max(paper, np.full_like(paper, LEAST_PAPER_GREY)), scale=255
    )
    return Evened(darkness, filled, share < FILLED, is_sheet)


def _thumbnail(pixels: Raster, size: tuple[int, int]) -> Raster:
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)).astype(np.float32) + 1


def _chalkiness(pixels: Raster) -> float:
    """The ratio of thin light marks to thin dark ones, which is high for chalk. It is 0 on a light ground."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    if np.median(grey) >= 128:
        return 0
    ground = cv2.medianBlur(grey, CHALK_WINDOW_PX)
    return cv2.norm(cv2.subtract(grey, ground)) / (cv2.norm(cv2.subtract(ground, grey)) + 1e-9)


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


def _filled_areas(brightness: Raster, is_wide: Flags) -> Flags:
    """The dark marks that are somewhere wider than a stroke."""
    _, marks = cv2.connectedComponents((brightness.min(2) < FILLED).view(np.uint8))
    enclosed = np.isin(marks, np.setdiff1d(marks[is_wide], [0, *rim_of(marks)]))
    return cv2.dilate(enclosed.view(np.uint8), square(5)) > 0


def _is_sheet(brightness: Raster, filled: Flags) -> bool:
    """Whether the middle of the picture is paper or ink, and the paper around filled ink is smooth."""
    height, width = filled.shape
    middle = np.s_[height // 3 : height - height // 3, width // 3 : width - width // 3]
    if ((brightness.min(2) < DEEPEST_SHADOW) & ~filled)[middle].mean() > MOST_DARK_MIDDLE:
        return False
    if filled.mean() < LEAST_FILLED_SHARE:
        return True
    uneven = (
        np.abs(brightness - cv2.blur(brightness, (7, 7)).reshape(brightness.shape)).max(2) > PAPER_ROUGHNESS
    )
    close, near = (cv2.dilate(filled.view(np.uint8), square(side)) for side in (7, 17))
    table = ((brightness.min(2) < FILLED) & ~filled).view(np.uint8)
    uneven &= cv2.dilate(table, square(9)) == 0
    return bool(uneven[near > close].sum() < MOST_UNEVEN_SHARE * (near > close).sum() + 1)


def _paper_share(seen: Raster, paper: Raster, filled: Flags) -> float:
    """The share of the picture outside the marks that is blank and has the median hue."""
    darkness = 1 - (seen / paper).mean(2)
    marks = cv2.dilate((darkness > MARK_SHARE * darkness.max()).view(np.uint8), square(3)) > 0
    hue = paper / paper.mean(2, keepdims=True)
    tint = np.abs(hue - np.median(hue, (0, 1))).max(2)
    blank = (darkness < PAPER_ROUGHNESS) & (tint < PAPER_TINT)
    rest = ~marks & ~filled
    return float(blank[rest].mean()) if rest.mean() > LEAST_UNMARKED_SHARE else 0.0
