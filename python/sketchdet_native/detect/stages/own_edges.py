"""A user's edge map in place of the boundary network's output."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bytes, Floats
from ...errors import InputError
from ...io.photo import PhotoSource, read_photo, source_name

RIDGE_SIGMA_PX = 0.7
# The coding of the network's head, which contours/thin.cpp reads.
LOGIT_GAIN, LOGIT_ZERO, NORMAL_GAIN, NORMAL_ZERO = 12, 84, 48, 64


def read_edges(source: PhotoSource, shape: tuple[int, ...]) -> Floats:
    """Strengths from 0 to 1. Edges are the rarer tone, so dark on light works too."""
    pixels = read_photo(source, name="edges")
    if pixels.shape[:2] != shape[:2]:
        name, (height, width) = source_name(source, "edges"), pixels.shape[:2]
        raise InputError(f"{name}: is {width}x{height} pixels, but its image is {shape[1]}x{shape[0]}")
    levels: Floats = (pixels.max(axis=2) if pixels.ndim == 3 else pixels).astype(np.float32)
    levels -= levels.min()
    levels /= max(levels.max(), 1)
    return 1 - levels if levels.mean() > 0.5 else levels


def _blurred(values: ArrayLike, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.asarray(values), (0, 0), sigma), np.float32)


def coded_edges(edges: Floats, scale: float, height: int, width: int) -> Bytes:
    """The map at `scale`, as a logit and a doubled normal."""
    # Lines are widened to one output pixel first, so that shrinking does not fade them.
    nib = 2 * math.floor(0.5 / scale + 0.25) + 1
    wide = cv2.dilate(edges, np.ones((nib, nib), np.uint8))
    sized = (
        cv2.resize(wide, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if min(wide.shape) * scale >= 1
        else wide[:0]
    )
    ridge = np.zeros((height, width), np.float32)
    ridge[: sized.shape[0], : sized.shape[1]] = sized[:height, :width]
    ridge = _blurred(ridge, RIDGE_SIGMA_PX)
    gy, gx = (cv2.Scharr(ridge, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))
    cos, sin = _blurred(gx * gx - gy * gy, 1), _blurred(2 * gx * gy, 1)
    length = np.hypot(cos, sin) + 1e-9
    chance = (ridge * (0.9 / max(float(ridge.max()), 0.3))).clip(1e-3)
    coded = np.zeros((height, width, 4), np.uint8)
    coded[..., 0] = (np.log(chance / (1 - chance)) * LOGIT_GAIN + LOGIT_ZERO + 0.5).clip(0, 127)
    coded[..., 1] = cos / length * NORMAL_GAIN + NORMAL_ZERO + 0.5
    coded[..., 2] = sin / length * NORMAL_GAIN + NORMAL_ZERO + 0.5
    return coded
