"""Brings a photo to the size, contrast and channel order at which the boundary network works."""

import math

import numpy as np

from ..arrays import Bytes
from ..backends.constants import (
    CLIPPED_ONE_IN,
    CONTRAST_MAX_GAIN,
    MAX_SIDE_PX,
    RESAMPLING_WEIGHT_ONE,
    TONE_STRIDE_PX,
)
from .checks import checked_photo, checked_picture, require


def _resample_rows(rows: Bytes, size: int, scale: float) -> Bytes:
    """Each output row is the mean over max(1, 1 / scale) rows, with whole-number weights."""
    source = len(rows)
    if scale == 1:
        return rows[np.minimum(np.arange(size), source - 1)]
    side = min(max(1.0, 1 / scale), source)
    count = min(math.ceil(side) + 1, source)
    start = ((np.arange(size) + 0.5) / scale - side / 2).clip(0, source - side)
    first = np.minimum(start.astype(int), source - count)
    covered = ((first + np.arange(1, count + 1)[:, None] - start) / side).clip(0, 1)
    weights = np.diff((covered * RESAMPLING_WEIGHT_ONE + 0.5).astype(int), axis=0, prepend=0).astype(
        np.uint16
    )
    sums = np.full((size, *rows.shape[1:]), RESAMPLING_WEIGHT_ONE // 2, np.uint16)
    for tap, weight in enumerate(weights):
        sums += rows[first + tap] * weight[:, None, None]
    return (sums // RESAMPLING_WEIGHT_ONE).astype(np.uint8)


def _normalised(pixels: Bytes) -> Bytes:
    step = TONE_STRIDE_PX
    samples = np.concatenate([pixels[k * step :: step * step, k::step].reshape(-1, 3) for k in range(step)])
    histogram = np.bincount(samples.ravel(), minlength=256)
    clipped = samples.size // CLIPPED_ONE_IN
    low = int(np.argmax(histogram.cumsum() > clipped))
    high = 255 - int(np.argmax(histogram[::-1].cumsum() > clipped))
    darkest, brightest = int(samples.min()), int(samples.max())
    slack = (brightest - darkest) // 3
    low, high = min(low, darkest + slack), max(high, brightest - slack)
    sixteenths = min(255 * 16 // max(high - low, 1), CONTRAST_MAX_GAIN * 16)
    tones = (((np.arange(256) - (low + high + 1) // 2) * sixteenths >> 4) + 128).clip(0, 255).astype(np.uint8)
    first, _, third = samples.sum(axis=0, dtype=np.int64)
    picture = np.zeros((*pixels.shape[:2], 4), np.uint8)
    for channel, source in enumerate((2, 1, 0) if third > first else (0, 1, 2)):
        picture[..., channel] = tones[pixels[..., source]]
    return picture


def resampled(photo: Bytes, scale: float, height: int, width: int) -> Bytes:
    pixels = checked_photo(photo)
    fits = 1e-9 < scale <= 64 and min(height, width) > 0 and max(height, width) <= MAX_SIDE_PX
    require(fits, "the scale or size is out of range")
    columns = np.ascontiguousarray(_resample_rows(pixels, height, scale).swapaxes(0, 1))
    return _resample_rows(columns, width, scale).swapaxes(0, 1)


def prepare(photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Bytes:
    return _normalised(resampled(photo, scale, height, width))


def halve(picture: Bytes, threads: int, /) -> Bytes:
    pixels = checked_picture(picture, "picture")
    even = np.pad(pixels, ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)), mode="edge")
    pairs = even[::2].astype(np.uint16) + even[1::2]
    return np.asarray(((pairs[:, ::2] + pairs[:, 1::2] + 2) >> 2).astype(np.uint8))
