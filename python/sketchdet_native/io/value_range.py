"""Mapping pixel values of any type and range onto bytes, a strip at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

STRIP_PIXELS = 1 << 16


def strips(height: int, width: int) -> Iterator[tuple[slice, slice]]:
    """Cut a picture into pieces whose temporary copies stay in the cache."""
    rows = max(1, STRIP_PIXELS // width)
    for y in range(0, height, rows):
        for x in range(0, width, STRIP_PIXELS):
            yield slice(y, min(y + rows, height)), slice(x, min(x + STRIP_PIXELS, width))


def finite_range(values: NDArray[Any], name: str) -> tuple[float, float]:
    """The least and the greatest value."""
    least, greatest = float(values.min()), float(values.max())
    if not np.isfinite([least, greatest]).all():
        raise InputError(f"{name}: holds NaN or infinite values; replace them, as np.nan_to_num does")
    return least, greatest


def picture_range(values: NDArray[Any], name: str) -> tuple[float, float]:
    """The range of the values, leaving out hot and dead pixels that lie far beyond the rest."""
    least, greatest = finite_range(values, name)
    low, high = greatest, least
    for strip in strips(*values.shape[:2]):
        # Picture content, even a thin line, reaches its level in three pixels in a row or a column.
        for lines in (values[strip], values[strip].swapaxes(0, 1)):
            if len(lines) >= 3:
                before, middle, after = lines[:-2], lines[1:-1], lines[2:]
                low = min(low, float(np.maximum(np.maximum(before, middle), after).min()))
                high = max(high, float(np.minimum(np.minimum(before, middle), after).max()))
        if max(low - least, greatest - high) <= high - low:
            return least, greatest
    spread = high - low
    if spread <= 0:
        return least, greatest
    return (least if low - least <= spread else low), (greatest if greatest - high <= spread else high)


def to_bytes(values: NDArray[Any], low: float, high: float, out: NDArray[np.uint8]) -> None:
    """Write `values` into `out` with `low` as 0 and `high` as 255."""
    half_span = high / 2 - low / 2  # Halved, because the span itself can overflow.
    if half_span <= 0:
        out[...] = 255 if high > 0 else 0
        return
    for strip in strips(*values.shape[:2]):
        part = values[strip].astype(np.float64)
        np.clip(part, low, high, out=part)
        part *= 0.5
        part -= low / 2
        part /= half_span
        part *= 255
        out[strip] = np.rint(part, out=part)


def flatten_alpha(rgba: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Lay a picture on white or on black, whichever is further from what it shows."""
    pieces = list(strips(*rgba.shape[:2]))
    brightness = sum(
        float(((rgba[strip][..., :3] - np.float32(127.5)) * rgba[strip][..., 3:]).sum()) for strip in pieces
    )
    background = 0 if brightness > 0 else 255
    flat = np.empty((*rgba.shape[:2], 3), np.uint8)
    for strip in pieces:
        alpha = rgba[strip][..., 3:].astype(np.uint16)
        flat[strip] = (rgba[strip][..., :3] * alpha + background * (255 - alpha) + 127) // 255
    return flat
