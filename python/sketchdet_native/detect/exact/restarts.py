"""Further starts for a fit, along the moves that its edges resist least.

A slender part with one end hidden, or a tilted region of long lines, fits almost as well when it slides along
them. The few edges that would stop it are then too far from their places to pull it back. Likewise
a row of pins fits almost as well one pin further on.
"""

import numpy as np

from ...arrays import Floats
from .tables import Resolution

SLENDER = 1.8  # The spread of the edges along a part over that across it.
WEAK_MOVES = 4  # Of a tilted plane's eight.
# Each is in radii of the model, and is tried either way.
LENGTHWISE = np.array([0.05, 0.1, 0.16, 0.23])  # For a slender part.
STEPS = np.array([0.04, 0.08, 0.16, 0.3])  # Along a weak move.
SLIDES = np.arange(1, 13) / 12  # Along the lines of a tilted region.
ANCHORS = 4  # Edge points from which periods are sought.
TESTED = 64  # Edge points on which a period is tried.
PARALLEL_COSINE = 0.95
PERIODIC_SHARE = 0.7  # Of the edges, that a shift by one period lays on others.
MOST_PERIODS = 4  # Either way along two directions.


def slides(points: Resolution, radius: float) -> Floats:
    """Shifts of a slender model along its length, as homographies, (n, 3, 3). A stout one has none."""
    spreads, axes = np.linalg.eigh(np.cov(points.places.T))
    shifts = np.tile(np.eye(3), (2 * len(LENGTHWISE), 1, 1))
    shifts[:, :2, 2] = np.outer(np.r_[LENGTHWISE, -LENGTHWISE] * radius, axes[:, 1])
    return shifts if spreads[1] > SLENDER**2 * spreads[0] else shifts[:0]


def periods(points: Resolution) -> Floats:
    """The shortest shifts that lay most of a pattern's edges on its own, as homographies, (n, 3, 3)."""
    places, normals = points.places, points.normals
    is_parallel = normals[:ANCHORS] @ normals.T > PARALLEL_COSINE
    shifts = (places - places[:ANCHORS, None])[is_parallel]
    shifts = shifts[np.hypot(*shifts.T).argsort()]

    def agreement(moves: Floats) -> Floats:
        shares: Floats = points.explains(places[:TESTED] + moves[:, None], normals[:TESTED]).mean(axis=1)
        return shares

    # Half of a period does not fit, which tells it from a slide along straight lines.
    shifts = shifts[(agreement(shifts) > PERIODIC_SHARE) & (agreement(shifts / 2) < PERIODIC_SHARE / 2)]
    chosen: list[Floats] = []
    while len(shifts) and len(chosen) < MOST_PERIODS:
        chosen += [shifts[0], -shifts[0]]
        shifts = shifts[np.abs(shifts @ shifts[0]) < 0.9 * np.hypot(*shifts.T) * np.hypot(*shifts[0])]
    homographies = np.tile(np.eye(3), (len(chosen), 1, 1))
    homographies[:, :2, 2] = np.reshape(chosen, (-1, 2))
    return homographies


def loose_moves(points: Resolution, radius: float) -> Floats:
    """Homographies of the model's plane, as (n, 3, 3)."""
    places, normals = np.c_[points.places / radius, np.ones(len(points.x))], points.normals
    lines = np.c_[normals, -(normals * places[:, :2]).sum(axis=1)]
    # How far a point moves along its normal, for each of a homography's first eight entries.
    slopes = (lines[:, :, None] * places[:, None]).reshape(-1, 9)[:, :8]
    weakest = np.linalg.eigh(slopes.T @ slopes)[1].T[:WEAK_MOVES]
    x, y = np.linalg.eigh(normals.T @ normals)[1][:, 0]
    changes = [np.r_[move, 0] * step for move in weakest for step in STEPS]
    changes += [np.array([0, 0, x, 0, 0, y, 0, 0, 0]) * slide for slide in SLIDES]
    both = np.reshape([*changes, *np.negative(changes)], (-1, 3, 3))
    units = np.array([radius, radius, 1])
    homographies: Floats = (np.eye(3) + both) * units[:, None] / units
    return homographies
