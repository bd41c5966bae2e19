"""Segment pairs vote for their part's joint, or for the root's centroid."""

import numpy as np

from .affine_fit import fit_affine
from .geometry import Array, Maps, Points, apply, norm2, rotor, total, unit
from .segment_pair import Pairs

VOTE_REACH = np.float32(5)  # Cells.
VOTE_TURN = np.float32(0.35)  # Radians.
MOST_PEAKS = 5
SAME_PEAK = 0.7
STIFFNESS = 0.5


def vote(pairs: Pairs, joint: Points) -> tuple[Maps, Array]:
    """The part's maps at the strongest peaks of the votes, as (window, peak), and which of those exist."""
    windows, count, _ = pairs.cost.shape
    window = np.arange(windows)
    place, turn = apply(pairs.maps, joint).reshape(windows, -1), unit(rotor(pairs.maps)).reshape(windows, -1)
    weight = (1 / (1 + pairs.cost) ** 2).reshape(windows, -1)
    closeness = 1 - norm2(place[:, :, None] - place[:, None]) * (1 / VOTE_REACH**2)
    closeness = np.maximum(closeness - norm2(turn[:, :, None] - turn[:, None]) * (1 / VOTE_TURN**2), 0)
    # Around each vote, every pair counts with its best vote. A peak needs at least half of the pairs.
    near = (weight[:, None] * closeness).reshape(*weight.shape, count, -1)
    most = near.max(axis=3)
    heights = total(most) * ((weight > 0) & (2 * (most > 0).sum(axis=2) >= count))
    peaks, exists = np.zeros((windows, MOST_PEAKS), int), np.zeros((windows, MOST_PEAKS), bool)
    for k in range(MOST_PEAKS):
        peaks[:, k], exists[:, k] = heights.argmax(axis=1), heights.any(axis=1)
        heights[closeness[window, peaks[:, k]] > SAME_PEAK] = 0
    chosen = window[:, None], peaks
    points = pairs.points[window[:, None, None], np.arange(count), near[chosen].argmax(axis=3)]
    weights = most[chosen].repeat(3, axis=2)
    return fit_affine(pairs.model.ravel(), points.reshape(weights.shape), STIFFNESS, weights), exists
