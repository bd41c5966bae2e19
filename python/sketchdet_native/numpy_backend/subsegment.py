"""The places where short straight pieces of the sketch match, by directional chamfer cost."""

from typing import NamedTuple

import numpy as np

from ..backends.constants import (
    SUBSEGMENT_BLOCK,
    SUBSEGMENT_MOST_MATCHES,
    SUBSEGMENT_MOST_TURNS,
    SUBSEGMENT_SIDE,
)
from ..backends.tuning import MatchOptions
from .geometry import PI, Array, Points, midpoint, point, single, whole
from .tensor import Tensors, swapped_if


class LineMatches(NamedTuple):
    """As (window, subsegment, match), cheapest first. A missing match costs infinity."""

    start: Points
    end: Points
    cost: Array


def _keys(
    tensors: Tensors,
    centre: Points,
    arms: Points,
    bins: Array,
    turn: int,
    reach: Array,
    options: MatchOptions,
) -> Array:
    """A key for each cell at one turn, as (subsegment, y, x, window). The least key is the best match.

    A key holds the cost in thousandths in its high bits, then 4 bits of turn and 10 of cell.
    """
    shallow, window_cells = tensors.shallow[bins], tensors.options.height
    y, x = np.ogrid[:SUBSEGMENT_SIDE, :SUBSEGMENT_SIDE]
    dx, dy = x - SUBSEGMENT_SIDE // 2, y - SUBSEGMENT_SIDE // 2
    half = np.maximum(whole(np.abs(swapped_if(shallow, arms).imag) + 0.5), 1)
    cell = swapped_if(shallow, centre + point(dx, dy))
    row, column = whole(cell.imag), whole(cell.real)
    valid = (np.maximum(abs(dx), abs(dy)) <= reach) & (row >= half) & (row + half < window_cells)
    row, first, last = row * valid, (row - half) * valid, (row + half) * valid
    ahead, behind = column + tensors.moved(bins, row, last), column + tensors.moved(bins, row, first - 1)
    valid &= (np.minimum(ahead, behind) >= 0) & (np.maximum(ahead, behind) < window_cells)
    every = slice(None)
    sums = tensors.sum_to(bins, last, ahead * valid, every) - tensors.sum_to(
        bins, first - 1, behind * valid, every
    )
    per_sum = 1000 / single(tensors.options.max_cost * (2 * half + 1))
    extra = np.where(
        valid,
        ((dx**2 + dy**2) * (options.stray_cost // reach) >> 4) + options.turn_cost * abs(turn),
        options.worst_cost,
    )
    costs = whole(single(sums) * (per_sum * valid)[..., None]) + whole(extra)[..., None]
    return np.asarray(costs << 14 | whole((turn + SUBSEGMENT_MOST_TURNS) << 10 | y << 5 | x)[..., None])


def match_subsegments(
    tensors: Tensors, start: Points, end: Points, reach: Array, turns: Array, options: MatchOptions
) -> LineMatches:
    """Looks within `reach` cells of each expected line and `turns` orientation bins of its direction."""
    window_options, windows = tensors.options, tensors.distances.shape[-1]
    middle, bins = midpoint(start, end), tensors.orientation_of(end - start)
    centre = point(*np.floor([middle.real, middle.imag]).clip(0, window_options.height - 1))
    angles = (
        single(np.arange(-SUBSEGMENT_MOST_TURNS, SUBSEGMENT_MOST_TURNS + 1))
        * PI
        / window_options.orientations
    ).astype(float)
    half = (end - middle)[:, None]
    arms = half * single(np.cos(angles)) + 1j * half * single(np.sin(angles))
    reach = np.minimum(reach, SUBSEGMENT_SIDE // 2 - 1)

    keys = np.full(
        (len(start), SUBSEGMENT_SIDE, SUBSEGMENT_SIDE, windows), options.worst_cost << 14, np.int32
    )
    for turn in range(-turns.max(initial=0), turns.max(initial=0) + 1):
        turning = np.flatnonzero(turns >= abs(turn))
        index, turned = turning[:, None, None], (bins + turn) % window_options.orientations
        found = _keys(
            tensors,
            centre[index],
            arms[index, turn + SUBSEGMENT_MOST_TURNS],
            turned[index],
            turn,
            reach[index],
            options,
        )
        keys[turning] = np.minimum(keys[turning], found)
    blocks = SUBSEGMENT_SIDE // SUBSEGMENT_BLOCK
    minima = (
        keys.reshape(-1, blocks, SUBSEGMENT_BLOCK, blocks, SUBSEGMENT_BLOCK, windows).min(axis=2).min(axis=3)
    )
    best = np.sort(minima.reshape(-1, blocks**2, windows).transpose(2, 0, 1))[..., :SUBSEGMENT_MOST_MATCHES]

    at = centre[:, None] + point(
        (best & 31) - SUBSEGMENT_SIDE // 2 + 0.5, (best >> 5 & 31) - SUBSEGMENT_SIDE // 2 + 0.5
    )
    arm = arms[np.arange(len(start))[:, None], best >> 10 & 15]
    # Try each match longer and shorter too. It grows for a slight gain in cost, but shrinks only for a large
    # one.
    lengths, window = (
        single([1, np.float32(options.length_step), 1 / np.float32(options.length_step)]),
        np.arange(windows)[:, None, None],
    )
    usual, longer, shorter = (
        tensors.line_costs(window, at - arm * k, at + arm * k) / window_options.max_cost for k in lengths
    )
    arm = (
        arm
        * lengths[
            np.where(
                longer < usual - options.longer_gain,
                1,
                np.where(shorter < usual - options.shorter_gain, 2, 0),
            )
        ]
    )
    return LineMatches(
        at - arm, at + arm, np.where(best >> 14 < options.worst_cost, single(best >> 14) / 1000, np.inf)
    )
