"""A user's edge map in place of the boundary network's output."""

import math
from collections.abc import Iterator
from functools import reduce

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Bytes, Floats
from ...backends.constants import GREATEST_ACTIVATION, LOGIT_GAIN, LOGIT_ZERO, NORMAL_ZERO
from ...errors import InputError
from ...io.photo import PhotoSource, read_photo, source_name
from ..cancellation import checkpoint

LEVELS = 256  # Of a byte.
BAND_PIXELS = 1 << 18  # The pixels that are processed between two looks at the timeout.
RIDGE_SIGMA_PX = 0.7  # The blur that turns a line into a ridge, like those that the network gives.
NORMAL_GAIN = 48  # The levels for a cosine or sine of 1, in the channels that give a boundary's direction.


def read_edges(source: PhotoSource, shape: tuple[int, ...]) -> Floats:
    """An edge map as strengths from 0 to 1. The rarer tone counts as edges, so dark on light works too."""
    pixels = read_photo(source, name="edges")
    if pixels.shape[:2] != shape[:2]:
        name, (height, width) = source_name(source, "edges"), pixels.shape[:2]
        raise InputError(f"{name}: is {width}x{height} pixels, but its image is {shape[1]}x{shape[0]}")
    grey, counts = np.empty(shape[:2], np.uint8), np.zeros(LEVELS)
    for band in _bands(grey):
        grey[band] = reduce(np.maximum, np.moveaxis(np.atleast_3d(pixels[band]), 2, 0))
        counts += cv2.calcHist([grey[band]], [0], None, [LEVELS], [0, LEVELS]).ravel()
    least, most = np.flatnonzero(counts)[[0, -1]]
    strengths = (np.arange(LEVELS) - least) / max(most - least, 1)
    if np.average(strengths, weights=counts) > 0.5:
        strengths = 1 - strengths
    levels = np.empty(grey.shape, np.float32)
    for band in _bands(grey):
        levels[band] = cv2.LUT(grey[band], strengths.astype(np.float32))
    return levels


def _bands(picture: Floats) -> Iterator[slice]:
    """The picture's rows, a few at a time, with a look at the timeout before each."""
    rows = max(BAND_PIXELS // picture.shape[1], 1)
    for top in range(0, len(picture), rows):
        checkpoint()
        yield slice(top, top + rows)


def _scaled_across(edges: Floats, scale: float) -> Floats:
    """Scales the map along its rows, and transposes it. Lines are first widened, so that none fades away."""
    nib = np.ones((1, 2 * math.floor(0.5 / scale + 0.25) + 1), np.uint8)
    scaled = [
        cv2.transpose(
            cv2.resize(cv2.dilate(edges[band], nib), None, fx=scale, fy=1, interpolation=cv2.INTER_AREA)
        )
        for band in _bands(edges)
    ]
    return np.concatenate(scaled, axis=1)


def _blurred(values: ArrayLike, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.asarray(values), (0, 0), sigma), np.float32)


def coded_edges(edges: Floats, scale: float, height: int, width: int) -> Bytes:
    """The edge map at `scale`, in the coding of the network's output that cpp/contours/thin.cpp reads.

    The channels are the log odds of a boundary, and the cosine and sine of twice its normal's angle.
    """
    sized = (
        _scaled_across(_scaled_across(edges, scale), scale) if min(edges.shape) * scale >= 1 else edges[:0]
    )
    ridge = np.zeros((height, width), np.float32)
    ridge[: sized.shape[0], : sized.shape[1]] = sized[:height, :width]
    ridge = _blurred(ridge, RIDGE_SIGMA_PX)
    gy, gx = (cv2.Scharr(ridge, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))
    cos, sin = _blurred(gx * gx - gy * gy, 1), _blurred(2 * gx * gy, 1)
    length = np.hypot(cos, sin) + 1e-9
    chance = (ridge * (0.9 / max(float(ridge.max()), 0.3))).clip(1e-3)
    coded = np.zeros((height, width, 4), np.uint8)
    coded[..., 0] = (np.log(chance / (1 - chance)) * LOGIT_GAIN + LOGIT_ZERO + 0.5).clip(
        0, GREATEST_ACTIVATION
    )
    coded[..., 1] = cos / length * NORMAL_GAIN + NORMAL_ZERO + 0.5
    coded[..., 2] = sin / length * NORMAL_GAIN + NORMAL_ZERO + 0.5
    return coded
