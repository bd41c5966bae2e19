"""Connected segment pairs, each with the affine map of its three control points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..backends.tuning import MatchOptions
from .affine_fit import fit_affine
from .checks import ANY, checked
from .geometry import Array, Maps, Points, apply, as_pairs, as_points, midpoint, norm, norm2, total
from .segment import Chains, gap_cost, may_join


class Pairs(NamedTuple):
    """A missing match costs infinity."""

    model: Points  # (pair, 3)
    points: Points  # (window, pair, match, 3)
    maps: Maps  # (window, pair, match, 2, 3)
    cost: Array  # (window, pair, match)


def joined_chains(first: Chains, second: Chains, options: MatchOptions) -> tuple[Points, Array]:
    """Joins matches of two segments where the first one's end is near the second one's start."""
    end, start = first.end[:, :, None], second.start[:, None]
    costs = (first.cost[:, :, None] + second.cost[:, None]) / 2 + options.gap_weight * gap_cost(
        end, start, 1, options
    )
    costs = np.where(may_join(end, start, options), costs, np.inf).reshape(len(costs), -1)
    window, best = (
        np.arange(len(costs))[:, None],
        costs.argsort(axis=1, kind="stable")[:, : options.pair_matches],
    )
    a, b = np.divmod(best, second.cost.shape[1])
    corner = midpoint(first.end[window, a], second.start[window, b])
    return np.stack([first.start[window, a], corner, second.end[window, b]], axis=-1), costs[window, best]


def match_halves(chains: Chains, options: MatchOptions) -> tuple[Points, Array]:
    """A segment that has no neighbour in its part stands as the pair of its halves."""
    return np.stack(chains[:3], axis=-1)[:, : options.pair_matches], chains.cost[:, : options.pair_matches]


def consistent_pairs(model: Points, points: Points, cost: Array, options: MatchOptions) -> Pairs:
    """Charges each match for how badly its map predicts the best match of an adjacent pair (equation 6)."""
    maps = fit_affine(model[:, None], points, options.stiffness)
    follows = norm2(model[:, None, 1] - model[:, 0]) < 1e-4
    adjacent = (follows | follows.T) & ~np.eye(len(model), dtype=bool)
    pair, other = np.nonzero(adjacent)
    predicted = apply(maps[:, pair, :, None], model[other, None])
    errors = total(norm(predicted[:, :, :, None] - points[:, other, None]))
    least = np.full(cost.shape, options.max_pair_error_cells, np.float32)
    errors = np.where(cost[:, other, None] < np.inf, errors, np.inf).min(axis=3)
    np.minimum.at(least.swapaxes(0, 1), pair, errors.swapaxes(0, 1))
    charges = options.consistency_weight * least / options.max_pair_error_cells
    return Pairs(model, points, maps, cost + charges * adjacent.any(axis=1, keepdims=True))


def match_pair(first: ArrayLike, second: ArrayLike, options: MatchOptions, /) -> Floats:
    tables = (checked(first, (ANY, 7), "first")[None], checked(second, (ANY, 7), "second")[None])
    a, b = (
        Chains(as_points(t[..., :2]), as_points(t[..., 2:4]), as_points(t[..., 4:6]), t[..., 6])
        for t in tables
    )
    points, cost = joined_chains(a, b, options)
    return np.asarray(np.column_stack([as_pairs(points).reshape(-1, 6), cost[0]])[cost[0] < np.inf])
