"""Finds how a photo's light differs from that of a good picture, so that it can be undone.

The photo is taken to be (good + offset) x gain. The gain is a plane, for exposure and uneven light, times
a smooth field for soft shadows, times a little white balance.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats

SAMPLES = 1024
ROUNDS = 3
CLIPPED_LEVEL = 250  # As in the kernels.
MOST_OFFSET = 40  # Grey levels. Any more is another colour, and not haze or a black level.
MOST_FREE_OFFSET = 10_000
LEAST_GAIN = 0.05
DARK_LEVEL = 10  # What is darker than this says little about the gain.
RIDGE = np.array([0.1, 5, 5, 1e-5])  # For each sample: on the gain, its two slopes and a step of the offset.
MOST_IMBALANCE = 1.06  # Of one channel's gain to the mean, either way. Any more is another colour.
SHADOW_WIDTH = 0.1  # Of the diagonal: the standard deviation over which the field is averaged.
MOST_SHADOW = 1.4  # The field's ratio to the plane, either way.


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


def fit_light(good: Bytes, seen: Bytes, counts: Flags, most_offset: float = MOST_OFFSET) -> Light:
    """From pictures of one size, by least squares that give little weight to flaws.

    An offset beyond -255 swaps light and dark.
    """
    step = max(math.sqrt(counts.size / SAMPLES), 1)
    columns, rows = (math.ceil(side / step) for side in counts.shape[::-1])
    good_colours, seen_colours, counted = (
        cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT).reshape(rows * columns, -1)
        for picture in (good, seen, counts.view(np.uint8))
    )
    x, y = (levels @ np.full(levels.shape[1], 1 / levels.shape[1]) for levels in (good_colours, seen_colours))
    weights = counted[:, 0] * ((y < CLIPPED_LEVEL) | (x >= CLIPPED_LEVEL)).astype(float)
    if not weights.any():
        return unchanged(good)
    v, u = np.indices((rows, columns)).reshape(2, -1)
    axes = np.array([np.ones(len(u)), (u + 0.5) / columns - 0.5, (v + 0.5) / rows - 0.5])

    mean_x, mean_y = (weights @ levels / weights.sum() for levels in (x, y))
    spread = weights * (x - mean_x)
    slope = (spread @ y + DARK_LEVEL**2) / (spread @ x + DARK_LEVEL**2)
    if abs(slope) < LEAST_GAIN or (slope < 0 and most_offset <= MOST_OFFSET):
        slope = LEAST_GAIN
    offset, plane = min(max(mean_y / slope - mean_x, -most_offset), most_offset), np.array([slope, 0, 0])
    trust = weights
    for _ in range(ROUNDS):
        # A step of Gauss-Newton for the offset, and then the best plane for that offset.
        terms = np.vstack([axes * (x + offset), plane @ axes])
        offset = min(max(offset + _solved(terms, y, trust)[3], -most_offset), most_offset)
        terms = axes * (x + offset)
        plane = _solved(terms, y, trust)
        expected = plane @ terms
        errors = np.abs(y - expected)
        usual = errors[weights > 0]
        trust = weights / (1 + (errors / (3 * np.partition(usual, len(usual) // 2)[len(usual) // 2] + 1)) ** 2)

    sign = math.copysign(1, plane[0])
    even_gains = (sign / np.maximum(sign * (plane @ axes), LEAST_GAIN)).reshape(rows, columns)
    sums = (trust * expected * np.array([expected, y])).T.reshape(rows, columns, 2).astype(np.float32)
    sums = cv2.GaussianBlur(sums, (0, 0), SHADOW_WIDTH * math.hypot(rows, columns)) + DARK_LEVEL**2
    shadows = (sums[..., 0] / np.maximum(sums[..., 1], 1)).clip(1 / MOST_SHADOW, MOST_SHADOW)
    balance = np.ones(good.shape[2])
    if len(balance) > 1:
        ratios = (trust @ good_colours + trust.sum() * (offset + DARK_LEVEL)) / (trust * even_gains.ravel() @ seen_colours + trust.sum() * DARK_LEVEL)
        balance = (ratios / ratios.mean()).clip(1 / MOST_IMBALANCE, MOST_IMBALANCE)
    gains, even_gains = (np.multiply.outer(grid, balance).astype(np.float32) for grid in (even_gains * shadows, even_gains))
    return Light(gains, even_gains, offset)
