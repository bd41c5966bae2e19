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
    most_shared, clear_margin = (real_field(options, name, 0, 1) for name in ("most_shared", "clear_margin"))
    limits = most_shared * seen.sum(axis=1, dtype=np.float32)

    # A model with too few points repeats them. The repeats are not seen, so they count for nothing.
    places, normals = np.empty((2, count, CLAIMED_POINTS), np.complex64)
    polar = np.empty(seen.shape, np.float32)
    for k, points in enumerate(claimant.points.first(CLAIMED_POINTS) for claimant in claimants):
        own = np.arange(CLAIMED_POINTS) % len(points.places)
        places[k], normals[k], polar[k] = points.places[own], points.normals[own], points.polar[own]
        seen[k, len(points.places) :] = False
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
        edges = places[rivals], normals[rivals], polar[rivals]
        shared = _explained(claimants[k], given.take([k]), *edges) & seen[rivals]
        taken[rivals] |= shared & (scores[k] > scores[rivals, None] + clear_margin)
        wins[rivals] = np.maximum(shared.sum(axis=1), taken[rivals].sum(axis=1)) < limits[rivals]
    return np.flatnonzero(wins).astype(np.int32)
