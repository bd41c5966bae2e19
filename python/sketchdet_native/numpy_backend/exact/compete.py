"""Gives each edge of a photo to one object. A fit loses if better ones explain the edges that it rests on."""

from typing import Any

import numpy as np

from ...arrays import Flags, Floats, Ints
from ..checks import checked, require
from ..deadline import checkpoint
from ..geometry import Array, Points, as_pairs, unit
from .edge_model import EdgeModel, Poses, Resolution, checked_poses, normal_of, perpendicular
from .fields import real_field
from .gradient import DIRECTIONS, direction_of

CLAIMED_POINTS = 64  # The first of a model's points stand for it.


def _explained(model: Resolution, pose: Poses, places: Points, normals: Points, polar: Array) -> Array:
    """Which of these edges of the photo the model has, at its one pose."""
    inside, rows, columns = model.pixels_at(pose.to_model(places - normals * pose.spread))
    back = pose.normals_to_model(normals)[inside]
    direction, expected = direction_of(back.real, back.imag), model.expected[rows, columns]
    opposite = (expected >> (direction ^ DIRECTIONS // 2)) * (polar[inside] == 0)
    explained = np.zeros_like(inside)
    explained[inside] = (expected >> direction | opposite) & 1
    return explained


def _outwardness(model: Resolution, places: Points) -> Array:
    """The distances from the model's middle, in diagonals of its map."""
    return np.asarray(np.abs(places) / (np.hypot(*model.expected.shape) * model.pixel))


def compete(
    models: tuple[EdgeModel, ...],
    resolutions: Ints,
    poses: Floats,
    seen: Flags,
    scores: Floats,
    options: Any,
    /,
) -> Ints:
    count, given = len(models), checked_poses(poses)
    indices = checked(resolutions, (count,), "resolutions", np.int32)
    seen, scores = checked(seen, (count, CLAIMED_POINTS), "seen", bool), checked(scores, (count,), "scores")
    require(len(given) == count, "poses: must be as many as the models")
    claimants = [model.at(index) for model, index in zip(models, indices, strict=True)]
    most_shared, clear_margin, inner_ratio, least_seen = (
        real_field(options, name, 0, 1)
        for name in ("most_shared", "clear_margin", "inner_ratio", "least_seen")
    )
    limits = most_shared * seen.sum(axis=1, dtype=np.float32)

    # A model with too few points repeats them. The repeats are not seen, so they count for nothing.
    places, normals = np.empty((2, count, CLAIMED_POINTS), np.complex64)
    polar, outwards = np.empty((2, *seen.shape), np.float32)
    for k, points in enumerate(claimant.points.first(CLAIMED_POINTS) for claimant in claimants):
        own = np.arange(CLAIMED_POINTS) % len(points.places)
        places[k], normals[k], polar[k] = points.places[own], points.normals[own], points.polar[own]
        seen[k, len(points.places) :] = False
        keeps_inner = seen[k].sum() >= least_seen * len(points.places)
        outwards[k] = _outwardness(claimants[k], places[k]) if keeps_inner else np.inf
    normals = unit(normal_of(given.affine, perpendicular(normals)))
    places = given.to_photo(places) + normals * given.spread
    starts, ends = as_pairs(places).min(axis=1), as_pairs(places).max(axis=1)

    # Each winner in turn takes its edges from the later claims whose boxes meet its own.
    wins, taken = np.ones(count, bool), np.zeros_like(seen)
    for k in range(count):
        if not wins[k]:
            continue
        checkpoint()
        meets = ((starts[k + 1 :] <= ends[k]) & (ends[k + 1 :] >= starts[k])).all(axis=1)
        rivals = k + 1 + np.flatnonzero(meets & wins[k + 1 :])
        pose, edges = given.take([k]), (places[rivals], normals[rivals], polar[rivals])
        shared = _explained(claimants[k], pose, *edges) & seen[rivals]
        in_winner = pose.to_model(places[rivals] - normals[rivals] * pose.spread)
        inner = outwards[rivals] < inner_ratio * _outwardness(claimants[k], in_winner)
        taken[rivals] |= shared & ~inner & (scores[k] > scores[rivals, None] + clear_margin)
        is_twin = np.array([claimants[rival] is claimants[k] for rival in rivals], bool)
        forgiven = (shared & inner).sum(axis=1) // 2 * is_twin
        wins[rivals] = np.maximum(shared.sum(axis=1) - forgiven, taken[rivals].sum(axis=1)) < limits[rivals]
    return np.flatnonzero(wins).astype(np.int32)
