"""Connected segment pairs, each with the affine map of its three control points."""

from typing import NamedTuple

import numpy as np

from .affine_fit import fit_affine
from .geometry import Array, Maps, Points, apply, midpoint, norm, norm2, total
from .segment import Chains, gap_cost, may_join

MOST_MATCHES = 6
GAP_WEIGHT = 0.3
CONSISTENCY_WEIGHT = 0.3
STIFFNESS = 0.5
HOPELESS_ERROR = 15  # Cells, over three control points.


class Pairs(NamedTuple):
    """A missing match costs infinity."""

    model: Points  # (pair, 3)
    points: Points  # (window, pair, match, 3)
    maps: Maps  # (window, pair, match, 2, 3)
    cost: Array  # (window, pair, match)


def match_pair(first: Chains, second: Chains) -> tuple[Points, Array]:
    """Joins matches of two segments where the first one's end is near the second one's start."""
    end, start = first.end[:, :, None], second.start[:, None]
    costs = (first.cost[:, :, None] + second.cost[:, None]) / 2 + GAP_WEIGHT * gap_cost(end, start, 1)
    costs = np.where(may_join(end, start), costs, np.inf).reshape(len(costs), -1)
    window, best = np.arange(len(costs))[:, None], costs.argsort(axis=1, kind="stable")[:, :MOST_MATCHES]
    a, b = np.divmod(best, second.cost.shape[1])
    corner = midpoint(first.end[window, a], second.start[window, b])
    return np.stack([first.start[window, a], corner, second.end[window, b]], axis=-1), costs[window, best]


def match_halves(chains: Chains) -> tuple[Points, Array]:
    """A segment that has no neighbour in its part stands as the pair of its halves."""
    return np.stack(chains[:3], axis=-1)[:, :MOST_MATCHES], chains.cost[:, :MOST_MATCHES]


def consistent_pairs(model: Points, points: Points, cost: Array) -> Pairs:
    """Charges each match for how badly its map predicts the best match of an adjacent pair (equation 6)."""
    maps = fit_affine(model[:, None], points, STIFFNESS)
    follows = norm2(model[:, None, 1] - model[:, 0]) < 1e-4
    adjacent = (follows | follows.T) & ~np.eye(len(model), dtype=bool)
    own, other = np.nonzero(adjacent)
    predicted = apply(maps[:, own, :, None], model[other, None])
    errors = total(norm(predicted[:, :, :, None] - points[:, other, None]))
    least = np.full(cost.shape, HOPELESS_ERROR, np.float32)
    errors = np.where(cost[:, other, None] < np.inf, errors, np.inf).min(axis=3)
    np.minimum.at(least.swapaxes(0, 1), own, errors.swapaxes(0, 1))
    charges = CONSISTENCY_WEIGHT * least / HOPELESS_ERROR
    return Pairs(model, points, maps, cost + charges * adjacent.any(axis=1, keepdims=True))
