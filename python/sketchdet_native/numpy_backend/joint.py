"""Segment pairs vote for their part's joint, or for the root's centroid."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..backends.tuning import MatchOptions
from .affine_fit import fit_affine
from .checks import ANY, checked, require
from .geometry import Array, Maps, Points, apply, as_points, norm2, rotor, total, unit
from .segment_pair import Pairs, consistent_pairs


def voted_maps(pairs: Pairs, joint: Points, options: MatchOptions) -> tuple[Maps, Array]:
    """The part's maps at the strongest peaks of the votes, as (window, peak), and which of those exist."""
    windows, count, _ = pairs.cost.shape
    window = np.arange(windows)
    place, turn = apply(pairs.maps, joint).reshape(windows, -1), unit(rotor(pairs.maps)).reshape(windows, -1)
    weight = (1 / (1 + pairs.cost) ** 2).reshape(windows, -1)
    closeness = 1 - norm2(place[:, :, None] - place[:, None]) * (
        1 / np.float32(options.vote_reach_cells) ** 2
    )
    closeness = np.maximum(
        closeness
        - norm2(turn[:, :, None] - turn[:, None]) * (1 / np.float32(options.vote_turn_radians) ** 2),
        0,
    )
    # Around each vote, every pair counts with its best vote. A peak needs at least half of the pairs.
    near = (weight[:, None] * closeness).reshape(*weight.shape, count, -1)
    most = near.max(axis=3)
    heights = total(most) * ((weight > 0) & (2 * (most > 0).sum(axis=2) >= count))
    peaks, exists = (
        np.zeros((windows, options.vote_peaks), int),
        np.zeros((windows, options.vote_peaks), bool),
    )
    for k in range(options.vote_peaks):
        peaks[:, k], exists[:, k] = heights.argmax(axis=1), heights.any(axis=1)
        heights[closeness[window, peaks[:, k]] > options.same_peak_closeness] = 0
    chosen = window[:, None], peaks
    points = pairs.points[window[:, None, None], np.arange(count), near[chosen].argmax(axis=3)]
    weights = most[chosen].repeat(3, axis=2)
    return fit_affine(pairs.model.ravel(), points.reshape(weights.shape), options.stiffness, weights), exists


def vote(models: ArrayLike, matches: ArrayLike, joint: ArrayLike, options: MatchOptions, /) -> Floats:
    model = as_points(checked(models, (ANY, 3, 2), "models"))
    rows = checked(matches, (len(model), ANY, 7), "matches")
    require((rows[..., 6] >= 0).all(), "matches: a cost is negative")
    if not rows.size:
        return np.zeros((0, 2, 3), np.float32)
    order = rows[..., 6:].argsort(axis=1, kind="stable")[:, : options.pair_matches]
    rows = np.take_along_axis(rows, order, axis=1)[None]
    pairs = consistent_pairs(
        model, as_points(rows[..., :6].reshape(*rows.shape[:3], 3, 2)), rows[..., 6], options
    )
    maps, exists = voted_maps(pairs, as_points(checked(joint, (2,), "joint")), options)
    return np.asarray(maps[exists])
