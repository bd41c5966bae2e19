"""Stitches the matches of a segment's subsegments by dynamic programming.

A subsegment has few matches, so all pairs are costed at once. The C++ asks a range tree instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..backends.tuning import MatchOptions
from .checks import ANY, checked, checked_points, require
from .geometry import PI, Array, Points, as_pairs, as_points, midpoint, norm, norm2, turn, within
from .subsegment import LineMatches


class Chains(NamedTuple):
    """Cheapest first along the last axis. A missing chain costs infinity."""

    start: Points
    middle: Points
    end: Points
    cost: Array


def _saturate(x: Array) -> Array:
    """1 - exp(-x) for x >= 0, to 0.02."""
    return 1 - 1 / (1 + x * (1 + x * (0.5 + x * 0.25)))


def gap_cost(end: Points, start: Points, scale: Array | float, options: MatchOptions) -> Array:
    return _saturate(norm2(start - end) / (options.gap_unit_cells * scale) ** 2)


def may_join(centre: Points, other: Points, options: MatchOptions) -> Array:
    x, y = centre.real, centre.imag
    return within(
        other,
        x - options.max_gap_cells,
        y - options.max_gap_cells,
        x + options.max_gap_cells,
        y + options.max_gap_cells,
    )


def _join_costs(knots: Points, matches: LineMatches, options: MatchOptions) -> Array:
    """Equations 2 to 5, as (window, join, match after, match before)."""
    a_start, a_end = matches.start[:, :-1, None], matches.end[:, :-1, None]
    b_start, b_end = matches.start[:, 1:, :, None], matches.end[:, 1:, :, None]
    steps = np.diff(knots)[:, None, None]
    model_a, model_b = steps[:-1], steps[1:]
    u, v, chord = a_end - a_start, b_end - b_start, midpoint(b_start, b_end) - midpoint(a_start, a_end)
    scale_a, scale_b = np.sqrt(norm2(u) / norm2(model_a)), np.sqrt(norm2(v) / norm2(model_b))
    scale = _saturate(np.maximum(scale_a, scale_b) / np.minimum(scale_a, scale_b) - 1)
    angle = _saturate(((turn(u, v) - turn(model_a, model_b)) / PI) ** 2)
    before = turn(u, chord) - turn(model_a, model_a + model_b)
    after = turn(chord, v) - turn(model_a + model_b, model_b)
    elastica = np.minimum(_saturate(4 * (before**2 + after**2 - before * after)), 0.5)
    costs = scale + angle + gap_cost(a_end, b_start, (scale_a + scale_b) / 2, options) + elastica
    return np.where(may_join(b_start, a_end, options), options.join_weight * costs, np.inf)


def match_segment(knots: Points, matches: LineMatches, options: MatchOptions) -> Chains:
    """For each match of the last subsegment, the cheapest chain that ends in it, as (window, chain)."""
    starts, ends, costs = (values.swapaxes(0, 1) for values in matches)
    count, window = len(costs), np.arange(len(matches.cost))[:, None]
    start, middle, cost = starts[0], midpoint(starts[0], ends[0]), costs[0]
    for i, joins in enumerate(_join_costs(knots, matches, options).swapaxes(0, 1), 1):
        totals = cost[:, None] + costs[i][:, :, None] + joins
        chosen = window, totals.argmin(axis=2)
        start, middle, cost = start[chosen], middle[chosen], totals.min(axis=2)
        if i == count // 2:
            middle = midpoint(starts[i], ends[i] if count % 2 else ends[i - 1][chosen])
    cost = cost / count
    order = window, cost.argsort(axis=1, kind="stable")
    return Chains(start[order], middle[order], ends[-1][order], cost[order])


def checked_knots(values: ArrayLike) -> Points:
    knots = checked_points(values, "knots")
    require(len(knots) >= 2, "knots: a segment needs two")
    require((norm(np.diff(knots)) > 1e-5).all(), "knots: two coincide")
    return knots


def stitch_segment(knots: ArrayLike, matches: Sequence[ArrayLike], options: MatchOptions, /) -> Floats:
    points = checked_knots(knots)
    require(len(matches) + 1 == len(points), "matches: each subsegment needs one array")
    given = [checked(some, (ANY, 5), "matches") for some in matches]
    rows = np.full((1, len(given), max(*map(len, given), 1), 5), (0, 0, 1, 0, np.inf), np.float32)
    for padded, some in zip(rows[0], given, strict=True):
        padded[: len(some)] = some
    lines = LineMatches(as_points(rows[..., :2]), as_points(rows[..., 2:4]), rows[..., 4])
    require((norm(lines.end - lines.start) > 1e-5).all(), "matches: one has no length")
    *places, cost = (values[0] for values in match_segment(points, lines, options))
    return np.asarray(np.column_stack([*map(as_pairs, places), cost])[cost < np.inf])
