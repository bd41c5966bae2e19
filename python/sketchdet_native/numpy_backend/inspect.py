"""The comparisons of cpp/inspect."""

import math
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints
from .checks import ANY, MAX_SIDE_PX, checked, require

BLOCK_PX, CLIPPED_LEVEL, CONTEXT_CELLS = 4, 250, 2
MOST_GAIN, MOST_OFFSET, MOST_SLACK_PX, MOST_GIVE_CELLS = 1000, 1e5, 4, 8
LEAST_COST = np.float32(1e-6)


def _picture(values: Bytes) -> Bytes:
    picture = np.asarray(values, np.uint8)
    fits = picture.ndim == 3 and picture.size and picture.shape[2] in (1, 3)
    require(fits, "picture: must have the shape (h, w, 1) or (h, w, 3)")
    return picture


def _windows(picture: Ints, radius: int, axis: int) -> Ints:
    margins = [(radius * (k == axis),) * 2 for k in range(picture.ndim)]
    return sliding_window_view(np.pad(picture, margins, "edge"), 2 * radius + 1, axis)


def _stretched(grid: Floats, length: int, axis: int) -> Floats:
    cells = grid.shape[axis]
    places = (np.arange(length) + 0.5) * cells / length - 0.5
    return np.apply_along_axis(lambda line: np.interp(places, np.arange(cells), line), axis, grid)


def relight(picture: Bytes, gains: Floats, offset: float, expected: Bytes, /) -> Bytes:
    picture = _picture(picture)
    gains = checked(gains, (ANY, ANY, picture.shape[2]), "gains")
    is_sane = gains.size and max(gains.shape) <= MAX_SIDE_PX and np.abs(gains).max() <= MOST_GAIN
    require(is_sane, "gains: out of range")
    require(abs(offset) <= MOST_OFFSET, "offset: out of range")
    expected = checked(expected, picture.shape, "expected", np.uint8)
    sums = picture.astype(np.int32)
    for axis in (0, 1):
        sums = _windows(sums, 1, axis).sum(axis=-1, dtype=np.int32) + sums
    field = _stretched(_stretched(gains, picture.shape[1], 1), picture.shape[0], 0)
    relit = (sums / 16 * field - offset + 0.5).clip(0, 255).astype(np.uint8)
    return np.maximum(relit, expected * (picture >= CLIPPED_LEVEL))


def compare_pixels(
    picture: Bytes, low: Bytes, high: Bytes, counts: Bytes, slack_px: float, edge_share: float, /
) -> tuple[Bytes, Bytes]:
    seen = _picture(picture).astype(np.int32)
    lows = checked(low, seen.shape, "low", np.uint8).astype(np.int32)
    highs = checked(high, seen.shape, "high", np.uint8).astype(np.int32)
    counts = checked(counts, seen.shape[:2], "counts", np.uint8)
    require(0 <= slack_px <= MOST_SLACK_PX, "slack_px: out of range")
    require(0 <= edge_share <= 1, "edge_share: out of range")
    radius = max(math.ceil(np.float32(slack_px)), 1)
    reach, forgiven = int(256 * slack_px / radius), int(256 * edge_share)

    def outside(start: Ints, end: Ints, near_low: Ints, near_high: Ints) -> Ints:
        least, most = near_low, near_high
        for axis in (0, 1):
            least, most = (
                _windows(least, radius, axis).min(axis=-1),
                _windows(most, radius, axis).max(axis=-1),
            )
        floor = near_low - ((near_low - least) * reach >> 8)
        ceiling = near_high + ((most - near_high) * reach >> 8)
        beyond: Ints = np.maximum(floor - end, start - ceiling) - ((most - least) * forgiven >> 8)
        return beyond

    excess = np.maximum(outside(seen, seen, lows, highs), outside(lows, highs, seen, seen)).clip(0)
    excess = excess.astype(np.uint8) * (counts[..., None] != 0)
    peaks = excess.max(axis=2)
    for axis in (0, 1):
        peaks = np.maximum.reduceat(peaks, np.arange(0, peaks.shape[axis], BLOCK_PX), axis)
    return excess, peaks


def _context_sums(distances: Floats) -> Floats:
    """Over the last two axes."""
    height, width = distances.shape[1:]
    padded = np.pad(distances, [(0, 0), *[(CONTEXT_CELLS, CONTEXT_CELLS)] * 2])
    across = np.sum([padded[..., k : k + width] for k in range(2 * CONTEXT_CELLS + 1)], axis=0)
    sums: Floats = np.sum([across[:, k : k + height] for k in range(2 * CONTEXT_CELLS + 1)], axis=0)
    return sums


def compare_regions(cells: Floats, examples: Floats, give_cells: int, /) -> Floats:
    seen = checked(cells, (ANY, ANY, ANY), "cells")
    good = checked(examples, (ANY, *seen.shape), "examples")
    require(good.size and seen.size <= 1 << 24, "examples: are empty or too large")
    require(0 <= give_cells <= MOST_GIVE_CELLS, "give_cells: out of range")
    height, width = seen.shape[1:]
    padded = np.pad(good, [(0, 0), (0, 0), *[(give_cells, give_cells)] * 2], "edge")
    # The photo's cells are indexed as they are, and the examples' as in `padded`.
    of_seen, of_good = np.zeros_like(good), np.zeros_like(padded)
    seen_costs, good_costs = np.full_like(good[:, :1], np.inf), np.full_like(padded[:, :1], np.inf)
    for y, x in product(range(2 * give_cells + 1), repeat=2):
        window = np.s_[..., y : y + height, x : x + width]
        residuals = seen - padded[window]
        costs = _context_sums((residuals**2).sum(axis=1))[:, None]
        np.copyto(of_seen, residuals, where=costs < seen_costs)
        np.copyto(of_good[window], -residuals, where=costs < good_costs[window])
        np.minimum(seen_costs, costs, out=seen_costs)
        np.minimum(good_costs[window], costs, out=good_costs[window])
    inner = np.s_[..., give_cells : give_cells + height, give_cells : give_cells + width]
    weights = 1 / (good_costs[inner] + LEAST_COST)
    unexplained = np.take_along_axis(of_seen, seen_costs.argmin(axis=0)[None], 0)[0]
    return np.stack([unexplained, (weights * of_good[inner]).sum(axis=0) / weights.sum(axis=0)])
