"""Finds how a photo's light differs from that of a good picture, so that it can be undone.

The photo is taken to be (good + offset) x gain. The gain is a plane, for exposure and uneven light, times
a smooth field for soft shadows, times a little white balance.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats

SAMPLES = 1024  # The light is fitted on a grid of about so many pixels.
ROUNDS = 3  # Of reweighted least squares.
CLIPPED_LEVEL = 250  # A pixel from this grey level up may be saturated. The kernels use the same level.
MAX_OFFSET = 40  # Grey levels. A greater offset is another colour, and not haze or a black level.
MAX_FREE_OFFSET = 10_000  # Used where a part may have any tones. An offset beyond -255 swaps light and dark.
MIN_GAIN = 0.05
DARK_LEVEL = 10  # Pixels below this grey level say little about the gain.
FLAT_VARIANCE = 30  # In grey levels squared. Tones that vary by less cannot tell a gain from an offset.
# Ridge penalties per sample, which pull towards unchanged light: on the gain, its two slopes and the offset.
RIDGE = np.array([0.1, 5, 5, 1e-5])
OUTLIER_MEDIANS = 3  # A sample whose error is so many times the median counts half.
MAX_IMBALANCE = 1.06  # White balance may change a channel's gain by this ratio. Any more is another colour.
SHADOW_ERROR = 0.25  # A sample that is off by more than this share of its level is a flaw, not a shadow.
SHADOW_WIDTH = 0.06  # The sigma of the Gaussian that smooths the shadows, as a share of the diagonal.
MAX_SHADOW = 1.4  # A shadow may darken or lighten by at most this ratio.


class Light(NamedTuple):
    """Arguments for the kernel `relight`. `gains` also undo soft shadows, and `even_gains` do not."""

    gains: Floats
    even_gains: Floats
    offset: float


def unchanged(picture: Bytes) -> Light:
    ones = np.ones((1, 1, picture.shape[2]), np.float32)
    return Light(ones, ones, 0)


def _solved(terms: Floats, levels: Floats, weights: Floats) -> Floats:
    """The weight of each row of terms. Where the samples do not tell, the light has not changed."""
    ridge, weighed = RIDGE[: len(terms)] * weights.sum(), terms * weights
    pull = weighed @ levels
    pull[0] += ridge[0]
    solution: Floats = np.linalg.solve(weighed @ terms.T + np.diag(ridge), pull)
    return solution


def _fit_plane(
    good: Floats, seen: Floats, axes: Floats, counts: Flags, is_clipped: Flags, max_offset: float
) -> tuple[Floats, float]:
    """Each sample's gain, and the offset. `axes` are 1, x and y.

    A sample that is clipped to white is taken to be as bright as the fit expects, if that is brighter.
    """
    mean_good, mean_seen = good[counts].mean(), seen[counts].mean()
    variance = good[counts].var()
    slope = np.mean(((good - mean_good) * seen)[counts]) / (variance + 1e-9)
    if abs(slope) < MIN_GAIN or (slope < 0 and max_offset <= MAX_OFFSET):
        slope = MIN_GAIN
    if variance < FLAT_VARIANCE and max_offset <= MAX_OFFSET:
        max_offset = 0
    offset = min(max(mean_seen / slope - mean_good, -max_offset), max_offset)
    gains, trust = np.full(len(good), slope), counts.astype(float)
    for _ in range(ROUNDS):
        # A step of Gauss-Newton for the offset, and then the best plane for that offset.
        step = _solved(np.vstack([axes * (good + offset), gains]), seen, trust)[3]
        offset = min(max(offset + step, -max_offset), max_offset)
        gains = _solved(axes * (good + offset), seen, trust) @ axes
        seen = np.where(is_clipped, np.maximum(seen, gains * (good + offset)), seen)
        errors = np.abs(seen - gains * (good + offset))
        trust = counts / (1 + (errors / (OUTLIER_MEDIANS * _middle(errors[counts]) + 1)) ** 2)
    return gains, float(offset)


def _middle(values: Floats) -> Floats:
    """The median along the first axis, in a fifth of the time that `np.median` takes."""
    middle: Floats = np.partition(values, len(values) // 2, axis=0)[len(values) // 2]
    return middle


def _shadows(expected: Floats, seen: Floats, counts: Floats) -> Floats:
    """By how much each sample's neighbourhood is darker than expected. All are grids.

    The second round takes up what averaging leaves at the borders.
    """
    shadows, sigma = np.ones(seen.shape), SHADOW_WIDTH * math.hypot(*seen.shape)
    for _ in range(2):
        errors = (seen * shadows - expected) / (SHADOW_ERROR * (np.abs(expected) + DARK_LEVEL))
        weights = counts * expected / (1 + errors**2) ** 2
        terms = np.dstack([weights * expected, weights * seen * shadows]).astype(np.float32)
        sums = cv2.GaussianBlur(terms, (0, 0), sigma) + DARK_LEVEL**2
        shadows = (shadows * sums[..., 0] / np.maximum(sums[..., 1], 1)).clip(1 / MAX_SHADOW, MAX_SHADOW)
    return shadows


def _balance(good: Floats, relit: Floats) -> Floats:
    """Each channel's gain. A median, so that a part of another colour does not tint the ground."""
    if good.shape[1] == 1:
        return np.ones(1)
    ratios = _middle((np.maximum(good, 0) + DARK_LEVEL) / (np.maximum(relit, 0) + DARK_LEVEL))
    balance: Floats = (ratios / _middle(ratios)).clip(1 / MAX_IMBALANCE, MAX_IMBALANCE)
    return balance


def fit_light(good: Bytes, seen: Bytes, counts: Flags, max_offset: float = MAX_OFFSET) -> Light:
    """From pictures of one size, by least squares that give little weight to flaws."""
    step = max(math.sqrt(counts.size / SAMPLES), 1)
    rows, columns = grid = math.ceil(len(counts) / step), math.ceil(counts.shape[1] / step)
    good_colours, seen_colours, counted = (
        cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT).reshape(
            rows * columns, -1
        )
        for picture in (good, seen, counts.view(np.uint8))
    )
    even_mix = np.full(good.shape[2], 1 / good.shape[2])
    good_tones, seen_tones = good_colours @ even_mix, seen_colours @ even_mix
    used, is_clipped = counted[:, 0] > 0, seen_tones >= CLIPPED_LEVEL
    if not used.any():
        return unchanged(good)
    y, x = np.indices(grid).reshape(2, -1)
    axes = np.array([np.ones(len(x)), (x + 0.5) / columns - 0.5, (y + 0.5) / rows - 0.5])
    # A tint would pass for a change of contrast between colours, so a first guess at it is taken out.
    exposure = (good_tones[used].mean() + 1) / (seen_tones[used].mean() + 1)
    seen_tones = seen_colours @ (even_mix * _balance(good_colours[used], exposure * seen_colours[used]))
    plane, offset = _fit_plane(good_tones, seen_tones, axes, used, is_clipped, max_offset)

    sign = math.copysign(1, plane.mean())
    even = sign / np.maximum(sign * plane, MIN_GAIN)
    seen_tones = np.where(is_clipped, np.maximum(seen_tones, plane * (good_tones + offset)), seen_tones)
    shadows = _shadows(
        *(values.reshape(grid) for values in (plane * (good_tones + offset), seen_tones, used))
    )
    balance = _balance(good_colours[used] + offset, (seen_colours * even[:, None])[used])
    even_gains = np.multiply.outer(even.reshape(grid), balance)
    return Light((even_gains * shadows[..., None]).astype(np.float32), even_gains.astype(np.float32), offset)
