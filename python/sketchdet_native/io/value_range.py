"""Maps pixel values of any type and range onto 0..255, a strip at a time.

The range to stretch should be that of the picture's content. It must leave out the extremes: hot pixels, and
flat areas of saturation or of a no-data value, which would squeeze the content into a few grey levels.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

STRIP_PIXELS = 1 << 16
SAMPLED_VALUES = 1 << 14  # About this many values are sampled to look for flat extremes.
MAX_EXTREME_ROUNDS = 4  # Each removes one level of extremes, such as saturation or one no-data value.
# Values within this share of the whole range from the middle 98% of the values count as content too.
CONTENT_MARGIN_SHARE = 1 / 32
# Extremes are cut off only if the content spans at most this share of the whole range.
MAX_SQUEEZED_SHARE = 1 / 8
# The same, when there are values between the content and the extremes, as there are around glare.
MAX_SQUEEZED_SHARE_WITH_GLARE = 1 / 32
MAX_BETWEEN_PER_EXTREME = 3  # With more such values for each extreme one, nothing is cut off.
# This share of the content's range is added at each end, so that extremes stay apart from the content.
HEADROOM_SHARE = 0.2
# Content spans more than this many mean differences of neighbouring pixels. Pure noise spans up to about 10.
MIN_CONTENT_OVER_NOISE = 12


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
    """The range of the content, without the hot pixels, saturation and no-data that lie far beyond it."""
    least, greatest = low, high = _without_lone_pixels(values, name)
    for _ in range(MAX_EXTREME_ROUNDS):
        if (narrower := _without_flat_extremes(values, low, high)) is None:
            break
        low, high = narrower
    room = HEADROOM_SHARE * high - HEADROOM_SHARE * low
    return max(least, low - room), min(greatest, high + room)


def _without_flat_extremes(values: NDArray[Any], low: float, high: float) -> tuple[float, float] | None:
    """A narrower range, if areas that sit at `low` or `high` leave the content only a few grey levels."""
    if values.shape[1] < 2 or values.dtype == np.bool_ or not 0 < high - low < math.inf:
        return None
    step, span = math.ceil(math.sqrt(values.size / SAMPLED_VALUES)), high - low
    sample, beside = (
        np.clip(part.astype(np.float64).ravel(), low, high)
        for part in (values[::step, :-1:step], values[::step, 1::step])
    )
    is_extreme = (sample == low) | (sample == high)
    if is_extreme.all():
        return None
    inner = np.sort(sample[~is_extreme])
    first, last = float(inner[len(inner) // 100]), float(inner[-1 - len(inner) // 100])

    def is_near(part: NDArray[np.float64]) -> NDArray[np.bool_]:
        return (max(first - CONTENT_MARGIN_SHARE * span, low) <= part) & (
            part <= min(last + CONTENT_MARGIN_SHARE * span, high)
        )

    is_content = is_near(sample)
    flat, between = np.count_nonzero(~is_content & is_extreme), np.count_nonzero(~is_content & ~is_extreme)
    # A bright object has values in between, at least on its edges, and clipping those would move the edges.
    # So where such values exist, the content must be squeezed much harder before anything is cut off.
    max_share = MAX_SQUEEZED_SHARE_WITH_GLARE if between else MAX_SQUEEZED_SHARE
    if between > MAX_BETWEEN_PER_EXTREME * flat or last - first > span * max_share:
        return None
    least, greatest = first, last
    for strip in strips(*values.shape[:2]):
        part = values[strip].astype(np.float64)
        part = part[is_near(part)]
        least, greatest = float(part.min(initial=least)), float(part.max(initial=greatest))
    differences = np.abs(sample - beside)[is_content & is_near(beside)]
    if (greatest - least) * len(differences) <= MIN_CONTENT_OVER_NOISE * differences.sum():
        return None  # The rest is only a noisy background, so the extremes are the content.
    return least, greatest


def _without_lone_pixels(values: NDArray[Any], name: str) -> tuple[float, float]:
    """The least and the greatest value, ignoring isolated pixels that lie far outside the others' range."""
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
    """Lay an RGBA picture on black if its visible content is light, and on white if it is dark."""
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
