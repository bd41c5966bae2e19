"""Further starts for a tilted fit, along the moves that its edges resist least.

A region of long parallel lines fits almost as well when it slides, stretches or leans along them. The few
edges that would stop it are then too far from their places to pull it back.
"""

import numpy as np

from ...arrays import Floats
from .tables import Resolution

WEAK_MOVES = 4
# In radii, either way.
STEPS, SLIDES = np.array([0.04, 0.08, 0.16, 0.3]), np.arange(1, 13) / 12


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
