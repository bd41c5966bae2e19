"""Finds the object inside a box on a photo."""

import math
import warnings
from collections.abc import Sequence

import cv2
import numpy as np

from ...errors import OptionError
from ..polyline import Flags
from ..raster import Raster, borders, shrunk, surroundings
from ..reading.coverage import HALF
from .contours import SMALLEST_OBJECT_PX

MIN_INSIDE_SHARE = 0.75  # A box with less of its area in the photo was probably meant for another picture.
CUTTING_DIAGONAL_PX = 200  # A larger box is shrunk to this before it is divided into object and background.
GRABCUT_ROUNDS = 4
SEED_OVAL_SHARE = 0.85  # The axes of the ellipse that starts as object, as shares of the box's sides.
LEAST_SPAN = 0.4  # The object must span this share of the box's width and of its height.
SMALLEST_PIECE = 0.06  # A piece under this share of the largest piece's area is dropped.
BACKGROUND_MARGIN = 0.15  # The band around the box that shows the background, as a share of its diagonal.


def mask_from_box(photo: Raster, box: tuple[int, int, int, int]) -> Flags | None:
    """Separates the object in a box from what surrounds the box, by GrabCut. None if nothing stands out."""
    x0, y0, x1, y1 = box
    diagonal = math.hypot(x1 - x0, y1 - y0)
    shrink = math.ceil(diagonal / CUTTING_DIAGONAL_PX)
    rows, columns = surroundings((x0, y0, x1 - x0, y1 - y0), round(BACKGROUND_MARGIN * diagonal))
    crop = np.ascontiguousarray(photo[rows, columns])
    colours = cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB) if crop.ndim == 2 else crop
    small = shrunk(colours, shrink)
    left, top = (x0 - columns.start) // shrink, (y0 - rows.start) // shrink
    right, bottom = math.ceil((x1 - columns.start) / shrink), math.ceil((y1 - rows.start) / shrink)
    states = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    states[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = cv2.GC_PR_BGD
    if states.all():  # the box is the whole photo, whose rim must then stand for the background
        states[[0, -1]] = states[:, [0, -1]] = cv2.GC_BGD
    # First the box's corners start as background, so that the colours of a shadow there are learnt as
    # such. If that loses a side of the object, the whole box starts as object.
    size = right - left, bottom - top
    oval = (
        ((left + right) / 2, (top + bottom) / 2),
        (SEED_OVAL_SHARE * size[0], SEED_OVAL_SHARE * size[1]),
        0.0,
    )
    for seed in (cv2.ellipse(np.zeros_like(states), oval, 1, cv2.FILLED) > 0, states > 0):
        found = _grab_cut(small, np.where(seed & (states > 0), np.uint8(cv2.GC_PR_FGD), states))
        spanned = min(np.divide(cv2.boundingRect(found)[2:], size))
        if spanned > SEED_OVAL_SHARE:
            break
    if spanned < LEAST_SPAN:
        return None
    grown = cv2.resize(found * 255, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_LINEAR) > HALF
    mask = np.zeros(photo.shape[:2], dtype=bool)
    mask[rows, columns][: grown.shape[0], : grown.shape[1]] = grown
    return mask


def checked_box(box: Sequence[float], shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    try:
        x0, y0, x1, y1 = (round(float(value)) for value in box)
    except (TypeError, ValueError, OverflowError) as error:
        raise OptionError(f"box: expected four numbers (x0, y0, x1, y1), got {box}") from error
    given_area = (x1 - x0) * (y1 - y0)
    x0, y0, x1, y1 = max(x0, 0), max(y0, 0), min(x1, shape[1]), min(y1, shape[0])
    if min(x1 - x0, y1 - y0) < SMALLEST_OBJECT_PX:
        raise OptionError(
            f"box: (x0, y0, x1, y1) must span at least {SMALLEST_OBJECT_PX} pixels each way "
            f"inside the {shape[1]}x{shape[0]} photo, got {tuple(box)}"
        )
    if (share := (x1 - x0) * (y1 - y0) / given_area) < MIN_INSIDE_SHARE:
        warnings.warn(
            f"box: only {share:.0%} of {tuple(box)} lies inside the {shape[1]}x{shape[0]} photo", stacklevel=4
        )
    return x0, y0, x1, y1


def _grab_cut(colours: Raster, states: Raster) -> Raster:
    """The object's larger pieces, as zeros and ones."""
    if not (states == cv2.GC_PR_FGD).any():
        return np.zeros_like(states)
    cv2.setRNGSeed(0)  # GrabCut seeds its colour models from this thread's generator
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(colours, states, (0, 0, 0, 0), *models, GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    found = states & 1
    pieces = borders(found)
    least = SMALLEST_PIECE * max(map(cv2.contourArea, pieces), default=0)
    crumbs = [piece for piece in pieces if cv2.contourArea(piece) < least]
    return cv2.fillPoly(found, crumbs, 0) if crumbs else found
