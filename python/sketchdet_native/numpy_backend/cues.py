"""Matches the parts again, to the traced contours alone, and describes each fit by cues of about 0 to 1."""

from typing import NamedTuple

import numpy as np

from .affine_fit import fit_affine
from .edge_grid import Grids, angle_of, misalignment, strength_of
from .geometry import (
    Array,
    Maps,
    Points,
    affine,
    apply,
    compose,
    determinant,
    dot,
    linear,
    norm,
    norm2,
    point,
    rotor,
    scale_of,
    single,
    skew,
    turn,
    unit,
    within,
)
from .outline import Outline
from .trace import Trace

CROSSING_ANGLE = 0.6
DEPTHS = single([0, 0.035, 0.06, -0.035, -0.06])  # On the outline, twice inside it and twice outside.
POINT_CUES = (
    "evidence", "strength", "seen", "misalignment", "offset", "contour_length", "contour_share",
    "near_evidence", "wide_evidence", "facing_evidence", "part_evidence", "direction_evidence",
    "mean_evidence", "surroundings", "inside_clutter", "outside_clutter", "inside_crossing", "crossing",
    "off_frame", "turning_error", "tangent_error", "edge_angle_error", "stretch", "width_error", "warp",
    "part_error", "convexity", "curvature", "telling", "outer", "narrowness", "limb",
)  # fmt: skip
WHOLE_CUE_COUNT = 6

Cues = dict[str, Array]


class Refit(NamedTuple):
    similarity: Maps
    affine: Maps
    parts: Maps


def refit(outline: Outline, trace: Trace, mirrored: Array) -> Refit:
    """Fits are made without the mirror and near the origin, where floats are dense."""
    side, first = single(np.where(mirrored, -1, 1))[:, None], trace.fitted[:, :1]
    source = point(side * outline.points.real, outline.points.imag)[:, None]

    def fit(target: Points, stiffness: float, weights: Array | None = None) -> Maps:
        maps = fit_affine(source, (target - first)[:, None], stiffness, weights)
        return compose(compose(affine(1, 1j, first), maps), affine(side, 1j, 0))

    members = single(outline.part == np.arange(outline.parts)[:, None])
    return Refit(fit(trace.fitted, 1e6)[:, 0], fit(trace.fitted, 0.02)[:, 0], fit(trace.traced, 0.3, members))


def _at_most_one(values: Array) -> Array:
    return np.minimum(values, 1)


def _ratio_error(a: Array, b: Array) -> Array:
    return np.asarray(np.abs(a - b) / (np.abs(a) + np.abs(b) + 1e-9))


def _group_means(values: Array, group: Array) -> Array:
    members = group == np.arange(group.max() + 1)[:, None]
    means = (values[:, None] * members).sum(axis=2) / single(np.maximum(members.sum(axis=1), 1))
    return np.asarray(means[:, group])


def _contour_cues(outline: Outline, trace: Trace, grids: Grids, scale: Array) -> Cues:
    """An object's boundary is a few long contours that end where the outline leaves them."""
    _, owner, length_px = grids.edgels(trace.cells)
    met = trace.evidence > 0
    stretch = (np.diff(np.where(met, owner, -1), axis=1, prepend=-2) != 0).cumsum()
    used = single(np.bincount(stretch)[stretch].reshape(met.shape) * met) * outline.spacing
    return {"contour_length": _at_most_one(used), "contour_share": _at_most_one(used * scale / length_px)}


def _evidence_cues(outline: Outline, own: Array) -> Cues:
    near = (own[:, outline.previous] + own + own[:, outline.next]) / 3
    return {
        "evidence": own,
        "near_evidence": near,
        "wide_evidence": (near[:, outline.far_previous] + near + near[:, outline.far_next]) / 3,
        "facing_evidence": own[:, outline.facing],
        "part_evidence": _group_means(own, outline.part),
        "direction_evidence": _group_means(own, outline.direction),
        "mean_evidence": own.mean(axis=1, keepdims=True),
    }


def _clutter_cues(trace: Trace, grids: Grids, inward: Points, angle: Array) -> Cues:
    cells = grids.at(trace.traced[..., None] + inward[..., None] * DEPTHS)
    strength = strength_of(cells)
    across = strength * (np.abs(misalignment(cells, angle[..., None])) > CROSSING_ANGLE)
    return {
        "crossing": across[..., 0],
        "inside_clutter": (strength[..., 1] + strength[..., 2]) / 2,
        "inside_crossing": (across[..., 1] + across[..., 2]) / 2,
        "outside_clutter": (strength[..., 3] + strength[..., 4]) / 2,
        "off_frame": ~within(trace.fitted, 0, 0, grids.frames[:, :1], grids.frames[:, 1:]),
    }


def _shape_cues(outline: Outline, trace: Trace, fit: Refit, grids: Grids) -> Cues:
    pose, at = fit.similarity[:, None], trace.traced
    scale, side = scale_of(pose), single(np.where(determinant(pose) < 0, -1, 1))
    tangent, expected = outline.tangents(trace.fitted), linear(pose, outline.tangents(outline.points))
    normal = 1j * unit(tangent)
    angle, missed = angle_of(normal), trace.evidence <= 0
    turning = side * turn(at - at[:, outline.far_previous], at[:, outline.far_next] - at)
    errors = {
        "misalignment": np.abs(misalignment(trace.cells, angle)) * 1.5 + missed,
        "edge_angle_error": np.abs(misalignment(trace.cells, angle_of(1j * expected))) + missed,
        "offset": np.abs(dot(at - trace.fitted, normal)) / scale * 40,
        "turning_error": np.abs(turning - outline.turning) * 0.7,
        "tangent_error": np.abs(turn(expected, tangent)),
        "stretch": _ratio_error(norm2(tangent), norm2(expected)),
        "width_error": _ratio_error(side * dot(at[:, outline.facing] - at, normal) / scale, outline.width),
        "warp": norm(trace.fitted - apply(fit.affine[:, None], outline.points)) / scale * 10,
        "part_error": norm(at - apply(fit.parts[:, outline.part], outline.points)) / scale * 20,
    }
    inward = normal * (scale * np.where(outline.inward < 0, -side, side))
    return {name: _at_most_one(e) for name, e in errors.items()} | _clutter_cues(trace, grids, inward, angle)


def _sketch_cues(outline: Outline) -> Cues:
    return {
        "convexity": outline.turning * outline.inward * 0.4,
        "curvature": np.abs(outline.turning) * 0.4,
        "telling": outline.weight * outline.count * 0.4,
        "outer": np.abs(outline.inward),
        "narrowness": 0.05 / (0.05 + np.abs(outline.width)),
        "limb": outline.part > 0,
    }


def _unoccluded(evidence: Array) -> Array:
    """The mean without the weakest third in one piece."""
    count = evidence.shape[1]
    hidden = count // 3
    sums = np.concatenate([evidence, evidence[:, :hidden]], axis=1).cumsum(axis=1)
    return np.asarray(
        (sums[:, count - 1] - (sums[:, hidden:] - sums[:, :count]).min(axis=1)) / (count - hidden)
    )


def describe(
    outline: Outline, trace: Trace, fit: Refit, grids: Grids, proposal: Array
) -> tuple[Array, Array]:
    """The cues of the points as (candidate, cue, point), and those of the whole as (candidate, cue)."""
    scale = scale_of(fit.similarity)
    cues = {
        "strength": strength_of(trace.cells),
        "seen": trace.seen,
        "surroundings": 3 * trace.surroundings,
        **_contour_cues(outline, trace, grids, scale[:, None]),
        **_evidence_cues(outline, trace.evidence),
        **_shape_cues(outline, trace, fit, grids),
        **_sketch_cues(outline),
    }
    of_whole = [
        np.log(scale.clip(50, 800) / 200),
        4 * np.minimum(norm(rotor(fit.affine)), norm(skew(fit.affine))) / scale,
        np.log(np.minimum(outline.count * outline.spacing, 6) / 3),
        np.log(np.minimum(cues["curvature"].sum() + 2, 60) / 20),
        2 * proposal,
        _unoccluded(trace.evidence),
    ]
    of_points = np.broadcast_arrays(*(cues[name] for name in POINT_CUES))
    return single(np.stack(of_points, axis=1)), single(np.stack(np.broadcast_arrays(*of_whole), axis=1))
