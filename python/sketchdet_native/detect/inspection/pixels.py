"""The range of levels that good parts have at each pixel. It finds pinholes, cracks, scratches and burrs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...sketch.raster import square

BLOCK_PX = 4  # The side of a block, as in the kernels. Limits and strengths are kept for each block.
EDGE_SHARE = 0.18  # This share of the contrast around a pixel is forgiven, since blur differs between shots.

# The slack is how far an edge may lie from its expected place.
MIN_SLACK_PX = 0.5
SLACK_PER_RESIDUAL = 5  # Pixels of slack that are added for each pixel of the fit's residual.
MAX_SLACK_SHARE = 0.004  # Of the part's diagonal.
MAX_SLACK_PX = 4

NOISE_QUANTILE = 0.75  # This quantile of the blocks' peaks measures the noise, since flaws are rarer.
NOISE_FACTOR = 4.0  # The limit is at least so many times that noise.
PEAK_PER_STEP = 2.5  # In pure noise, a block's peak is at most so many times its step to the next block's.
TILES = 8  # Speckle is measured in a grid with so many tiles along each side.
SPECKLE_QUANTILE = 0.75  # This quantile over the tiles is taken, so a flaw in a few tiles does not count.

# Where the examples vary, as at a date code, the next part's marks may fall between or beside theirs.
JOINED_SHARE = 0.06  # Gaps between such places are closed up to this share of the diagonal.
GROWN_SHARE = 0.02  # The places are then grown by this share of the diagonal.
LIMIT_OVER_EXAMPLES = 4.5  # The limit, as a multiple of an example's mean worst excess over the others.


class Excess(NamedTuple):
    """How far a picture lies outside a range, in grey levels: at each pixel, and at most in each block."""

    levels: Bytes
    peaks: Bytes
    noise_limit: float  # An excess that the photo's noise alone does not reach.


class Range(NamedTuple):
    low: Bytes
    high: Bytes

    def excess(self, seen: Bytes, counts: Flags, slack_px: float, kernels: Kernels) -> Excess:
        levels, peaks = kernels.compare_pixels(
            seen, *self, counts.view(np.uint8), min(slack_px, MAX_SLACK_PX), EDGE_SHARE
        )
        return Excess(levels, peaks, noise_limit(peaks, counts))


def _high_level(blocks: Bytes, counts: Flags) -> float:
    counted = np.ascontiguousarray(counts[::BLOCK_PX, ::BLOCK_PX]).view(np.uint8)
    below = np.cumsum(cv2.calcHist([blocks], [0], counted, [256], [0, 256]))
    return float(below.searchsorted(NOISE_QUANTILE * below[-1]))


def noise_limit(peaks: Bytes, counts: Flags) -> float:
    """An excess that the photo's noise does not reach.

    A wrong tone raises the peaks too, but only noise makes them differ from one block to the next.
    """
    steps = np.asarray(cv2.absdiff(peaks, np.roll(peaks, 1, axis=1)), np.uint8)
    return NOISE_FACTOR * min(_high_level(peaks, counts), PEAK_PER_STEP * _high_level(steps, counts))


def speckle(strengths: Floats, calm: Flags) -> float:
    """How far the strongest block of a typical tile stands out. `calm` marks the blocks away from edges."""
    greatest = total = strengths * calm
    number = calm.astype(np.int32)
    for axis, side in enumerate(calm.shape):
        starts = np.arange(0, side, -(-side // TILES))
        greatest = np.maximum.reduceat(greatest, starts, axis)
        total, number = (np.add.reduceat(values, starts, axis) for values in (total, number))
    heights = (greatest - total / np.maximum(number, 1))[number > 0]
    return float(np.quantile(heights, SPECKLE_QUANTILE)) if len(heights) else 0


def block_contrast(picture: Bytes) -> Floats:
    """The range of levels in each block and its neighbours, in the channel where it is widest."""
    side = square(3 * BLOCK_PX - 1)
    ranges = np.atleast_3d(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, side))
    rows, columns = (
        np.minimum(np.arange(0, size, BLOCK_PX) + BLOCK_PX // 2, size - 1) for size in picture.shape[:2]
    )
    contrast: Floats = ranges[rows][:, columns].max(axis=2).astype(np.float32)
    return contrast


def slack_for(residual_px: float, diagonal_px: float) -> float:
    """How far an edge may lie from its place. All lengths are in the pixels of the compared pictures."""
    most = max(min(MAX_SLACK_SHARE * diagonal_px, MAX_SLACK_PX), MIN_SLACK_PX)
    return min(MIN_SLACK_PX + SLACK_PER_RESIDUAL * (residual_px if residual_px >= 0 else 0), most)


def _two_lowest(pictures: Sequence[Bytes]) -> tuple[Bytes, Bytes]:
    lowest, second = np.full_like(pictures[0], 255), np.full_like(pictures[0], 255)
    for picture in pictures:
        np.minimum(second, np.maximum(lowest, picture), out=second)
        np.minimum(lowest, picture, out=lowest)
    return lowest, second


def _lowest_without(picture: Bytes, lowest: Bytes, second: Bytes) -> Bytes:
    return np.asarray(lowest + (np.maximum(second, picture) - picture))


def learn_range(
    examples: Sequence[Bytes],
    counts: Flags,
    slacks_px: Sequence[float],
    min_limits: Floats,
    kernels: Kernels,
) -> tuple[Range, Floats]:
    """The range of aligned, relit examples, and each block's limit on the excess over it.

    The limit is higher where an example lies outside the range of the rest, as at glints and print. It is
    then scaled so that each example would pass if only the others had been taught.
    """
    lows, negated_highs = _two_lowest(examples), _two_lowest([~example for example in examples])
    whole = Range(lows[0], ~negated_highs[0])
    if len(examples) == 1:
        return whole, min_limits
    peaks = [
        Range(_lowest_without(example, *lows), ~_lowest_without(~example, *negated_highs))
        .excess(example, counts, slack_px, kernels)
        .peaks
        for example, slack_px in zip(examples, slacks_px, strict=True)
    ]
    diagonal = math.hypot(*peaks[0].shape)
    joined, grown = (
        square(2 * max(round(share * diagonal), 1) + 1) for share in (JOINED_SHARE / 2, GROWN_SHARE)
    )

    def limits(greatest: Bytes) -> Floats:
        spread = cv2.dilate(cv2.morphologyEx(greatest, cv2.MORPH_CLOSE, joined), grown)
        return np.asarray(spread, np.float32) + min_limits

    negated = _two_lowest([~peak for peak in peaks])
    worst = [(peak / limits(~_lowest_without(~peak, *negated))).max() for peak in peaks]
    return whole, limits(~negated[0]) * max(LIMIT_OVER_EXAMPLES * float(np.mean(worst)), 1)
