"""Further starts for a fit, along the moves that its edges resist least.

A slender part with one end hidden, or a tilted region of long lines, fits almost as well when it slides along
them. The few edges that would stop it are then too far from their places to pull it back. Likewise
a row of pins fits almost as well one pin further on.
"""

import numpy as np

from ...arrays import Floats
from .tables import Resolution

SLENDER_RATIO = 1.8  # A part is slender if its edges spread so many times farther along it than across it.
WEAK_MOVES = 4  # Of the eight ways in which a homography can change, so many of the least resisted are tried.
# The sizes of the moves, in radii of the model. Each is tried in both directions.
LENGTHWISE_SHIFTS = np.array([0.05, 0.1, 0.16, 0.23])  # Along a slender part.
WEAK_MOVE_STEPS = np.array([0.04, 0.08, 0.16, 0.3])  # Along each weak move of a tilted region.
TILTED_SHIFTS = np.arange(1, 13) / 12  # Along the lines of a tilted region.
# A period is a shift that lays a pattern on itself.
ANCHOR_POINTS = 4  # The shifts that are tried lead from one of so many points to another point.
PARALLEL_COSINE = 0.95  # The least cosine between the normals of those two points.
TESTED_POINTS = 64  # The points on which each shift is tested.
PERIODIC_SHARE = 0.7  # The share of those that a period must lay on edges.
MOST_PERIODS = 4  # Both ways along two directions.


def slides(points: Resolution, radius: float) -> Floats:
    """Shifts of a slender model along its length, as homographies, (n, 3, 3). A stout one has none."""
    spreads, axes = np.linalg.eigh(np.cov(points.places.T))
    shifts = np.tile(np.eye(3), (2 * len(LENGTHWISE_SHIFTS), 1, 1))
    shifts[:, :2, 2] = np.outer(np.r_[LENGTHWISE_SHIFTS, -LENGTHWISE_SHIFTS] * radius, axes[:, 1])
    return shifts if spreads[1] > SLENDER_RATIO**2 * spreads[0] else shifts[:0]


def periods(points: Resolution) -> Floats:
    """The shortest shifts that lay most of a pattern's edges on its own, as homographies, (n, 3, 3)."""
    places, normals = points.places, points.normals
    is_parallel = normals[:ANCHOR_POINTS] @ normals.T > PARALLEL_COSINE
    shifts = (places - places[:ANCHOR_POINTS, None])[is_parallel]
    shifts = shifts[np.hypot(*shifts.T).argsort()]

    def agreement(moves: Floats) -> Floats:
        shares: Floats = points.explains(
            places[:TESTED_POINTS] + moves[:, None], normals[:TESTED_POINTS]
        ).mean(axis=1)
        return shares

    # Half of a period does not fit. That tells a period from a slide along straight lines, any part of which
    # fits.
    shifts = shifts[(agreement(shifts) > PERIODIC_SHARE) & (agreement(shifts / 2) < PERIODIC_SHARE / 2)]
    chosen: list[Floats] = []
    while len(shifts) and len(chosen) < MOST_PERIODS:
        chosen += [shifts[0], -shifts[0]]
        shifts = shifts[np.abs(shifts @ shifts[0]) < 0.9 * np.hypot(*shifts.T) * np.hypot(*shifts[0])]
    homographies = np.tile(np.eye(3), (len(chosen), 1, 1))
    homographies[:, :2, 2] = np.reshape(chosen, (-1, 2))
    return homographies


def loose_moves(points: Resolution, radius: float) -> Floats:
    """For a tilted region: the changes of perspective that move its edges least, as homographies, (n,
    3, 3).
    """
    places, normals = np.c_[points.places / radius, np.ones(len(points.x))], points.normals
    lines = np.c_[normals, -(normals * places[:, :2]).sum(axis=1)]
    # How far a point moves along its normal, for each of a homography's first eight entries.
    slopes = (lines[:, :, None] * places[:, None]).reshape(-1, 9)[:, :8]
    weakest = np.linalg.eigh(slopes.T @ slopes)[1].T[:WEAK_MOVES]
    x, y = np.linalg.eigh(normals.T @ normals)[1][:, 0]
    changes = [np.r_[move, 0] * step for move in weakest for step in WEAK_MOVE_STEPS]
    changes += [np.array([0, 0, x, 0, 0, y, 0, 0, 0]) * slide for slide in TILTED_SHIFTS]
    both = np.reshape([*changes, *np.negative(changes)], (-1, 3, 3))
    units = np.array([radius, radius, 1])
    homographies: Floats = (np.eye(3) + both) * units[:, None] / units
    return homographies
