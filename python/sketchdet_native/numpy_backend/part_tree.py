"""The dynamic programme over the tree of parts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from ..backends.constants import MAX_PARTS
from .checks import ANY, checked, checked_points, require
from .geometry import Array, Maps, Points, apply, norm, whole


def checked_parts(parents: ArrayLike, joints: ArrayLike) -> tuple[list[int], Points]:
    parent = checked(parents, (ANY,), "parents", np.int32).tolist()
    points = checked_points(joints, "joints", len(parent))
    require(0 < len(parent) <= MAX_PARTS, "parents: too few or too many")
    ordered = parent[0] == -1 and all(0 <= parent[p] < p for p in range(1, len(parent)))
    require(ordered, "parents: the root's is -1, and the others come before their children")
    return parent, points


def choose_placements(
    parents: Sequence[int], joints: Points, maps: Sequence[Maps], costs: Sequence[Array], joint_cost: float
) -> list[Array]:
    """Per part and window, the placement that minimises equation 7. Costs are (window, placement)."""
    totals, best_given_parent = list(costs), {}
    for part in range(len(parents) - 1, 0, -1):
        parent = parents[part]
        gaps = apply(maps[part], joints[part])[:, None] - apply(maps[parent], joints[part])[:, :, None]
        options = totals[part][:, None] + joint_cost * norm(gaps)
        best_given_parent[part] = options.argmin(axis=2)
        totals[parent] = totals[parent] + options.min(axis=2)
    chosen = [totals[0].argmin(axis=1)]
    for part in range(1, len(parents)):
        chosen.append(best_given_parent[part][np.arange(len(costs[0])), chosen[parents[part]]])
    return chosen


def place_parts(
    parents: ArrayLike, joints: ArrayLike, placements: Sequence[ArrayLike], joint_cost: float, /
) -> Ints:
    parent, points = checked_parts(parents, joints)
    require(len(placements) == len(parent), "placements: each part needs one array")
    rows = [checked(some, (ANY, 7), "placements") for some in placements]
    require(all(map(len, rows)), "placements: a part has none")
    maps, costs = [part[:, :6].reshape(1, -1, 2, 3) for part in rows], [part[None, :, 6] for part in rows]
    return whole(np.concatenate(choose_placements(parent, points, maps, costs, joint_cost)))
