"""Refits the sketch and its parts to each traced outline, and measures the cues of cpp/verify/cues.h."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..backends.structs import POINT_CUES, WHOLE_CUES
from ..backends.tuning import CueOptions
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
from .regions import Picture, region_cues
from .trace import Trace

Cues = dict[str, Array]


class Refit(NamedTuple):
    similarity: Maps
    affine: Maps
    parts: Maps


def refit(outline: Outline, trace: Trace, mirrored: Array, options: CueOptions) -> Refit:
    """It fits without the mirror, and relative to the first point, since floats are most exact near 0."""
    side, first = single(np.where(mirrored, -1, 1))[:, None], trace.fitted[:, :1]
    source = point(side * outline.points.real, outline.points.imag)[:, None]

    def fit(target: Points, stiffness: float, weights: Array | None = None) -> Maps:
        maps = fit_affine(source, (target - first)[:, None], stiffness, weights)
        return compose(compose(affine(1, 1j, first), maps), affine(side, 1j, 0))

    members = single(outline.part == np.arange(outline.parts)[:, None])
    return Refit(
        fit(trace.fitted, 1e6)[:, 0],
        fit(trace.fitted, options.affine_stiffness)[:, 0],
        fit(trace.traced, options.part_stiffness, members),
    )


def _ratio_error(a: Array, b: Array) -> Array:
    return np.asarray(np.abs(a - b) / (np.abs(a) + np.abs(b) + 1e-9))


def _group_means(values: Array, group: Array) -> Array:
    members = group == np.arange(group.max() + 1)[:, None]
    means = (values[:, None] * members).sum(axis=2) / single(np.maximum(members.sum(axis=1), 1))
    return np.asarray(means[:, group])


def _contour_cues(outline: Outline, trace: Trace, grids: Grids, scale: Array) -> Cues:
    """How far the outline follows each point's contour, and what share of that contour this is."""
    _, owner, length_px = grids.edgels(trace.cells)
    met = trace.evidence > 0
    stretch = (np.diff(np.where(met, owner, -1), axis=1, prepend=-2) != 0).cumsum()
    used = single(np.bincount(stretch)[stretch].reshape(met.shape) * met) * outline.spacing
    return {"contour_length": used, "contour_share": np.minimum(used * scale / length_px, 1)}


def _evidence_cues(outline: Outline, evidence: Array) -> Cues:
    near = (evidence[:, outline.previous] + evidence + evidence[:, outline.next]) / 3
    return {
        "evidence": evidence,
        "near_evidence": near,
        "wide_evidence": (near[:, outline.far_previous] + near + near[:, outline.far_next]) / 3,
        "facing_evidence": evidence[:, outline.facing],
        "part_evidence": _group_means(evidence, outline.part),
        "direction_evidence": _group_means(evidence, outline.direction),
        "mean_evidence": evidence.mean(axis=1, keepdims=True),
    }


def _clutter_cues(trace: Trace, grids: Grids, inward: Points, angle: Array, options: CueOptions) -> Cues:
    depths = single([0, options.near_depth, options.far_depth, -options.near_depth, -options.far_depth])
    cells = grids.at(trace.traced[..., None] + inward[..., None] * depths)
    strength = strength_of(cells)
    across = strength * (np.abs(misalignment(cells, angle[..., None])) > options.crossing_radians)
    return {
        "crossing": across[..., 0],
        "inside_clutter": (strength[..., 1] + strength[..., 2]) / 2,
        "inside_crossing": (across[..., 1] + across[..., 2]) / 2,
        "outside_clutter": (strength[..., 3] + strength[..., 4]) / 2,
        "outside_crossing": (across[..., 3] + across[..., 4]) / 2,
        "off_frame": ~within(trace.fitted, 0, 0, grids.frames[:, :1], grids.frames[:, 1:]),
    }


def _shape_cues(
    outline: Outline, trace: Trace, fit: Refit, grids: Grids, pictures: Sequence[Picture], options: CueOptions
) -> Cues:
    pose, at = fit.similarity[:, None], trace.traced
    scale, side = scale_of(pose), single(np.where(determinant(pose) < 0, -1, 1))
    tangent, expected = outline.tangents(trace.fitted), linear(pose, outline.tangents(outline.points))
    normal = 1j * unit(tangent)
    angle, missed = angle_of(normal), trace.evidence <= 0
    turning = side * turn(at - at[:, outline.far_previous], at[:, outline.far_next] - at)
    errors = {
        "misalignment": np.where(missed, 1, np.abs(misalignment(trace.cells, angle))),
        "edge_angle_error": np.where(missed, 1, np.abs(misalignment(trace.cells, angle_of(1j * expected)))),
        "offset": np.abs(dot(at - trace.fitted, normal)) / scale,
        "turning_error": np.abs(turning - outline.turning),
        "tangent_error": np.abs(turn(expected, tangent)),
        "stretch": _ratio_error(norm2(tangent), norm2(expected)),
        "width_error": _ratio_error(side * dot(at[:, outline.facing] - at, normal) / scale, outline.width),
        "warp": norm(trace.fitted - apply(fit.affine[:, None], outline.points)) / scale,
        "part_error": norm(at - apply(fit.parts[:, outline.part], outline.points)) / scale,
    }
    inward = normal * (scale * np.where(outline.inward < 0, -side, side))
    return (
        errors
        | _clutter_cues(trace, grids, inward, angle, options)
        | region_cues(outline, trace, fit.affine, grids, pictures, inward, options)
    )


def _sketch_cues(outline: Outline) -> Cues:
    return {
        "convexity": outline.turning * outline.inward,
        "curvature": np.abs(outline.turning),
        "distinctiveness": outline.weight * outline.count,
        "outer": np.abs(outline.inward),
        "width": np.sqrt(np.abs(outline.width)),
        "limb": outline.part > 0,
    }


def _unoccluded(evidence: Array, hidden_share: float) -> Array:
    """The mean evidence without the weakest unbroken stretch of `hidden_share` of the points."""
    count = evidence.shape[1]
    hidden = int(count * np.float32(hidden_share))
    sums = np.concatenate([evidence, evidence[:, :hidden]], axis=1).cumsum(axis=1)
    return np.asarray(
        (sums[:, count - 1] - (sums[:, hidden:] - sums[:, :count]).min(axis=1)) / (count - hidden)
    )


def describe(
    outline: Outline,
    trace: Trace,
    fit: Refit,
    grids: Grids,
    pictures: Sequence[Picture],
    proposal: Array,
    options: CueOptions,
) -> tuple[Array, Array]:
    """The cues of the points as (candidate, cue, point), and those of the whole as (candidate, cue)."""
    scale = scale_of(fit.similarity)
    cues = {
        "strength": strength_of(trace.cells),
        "seen": trace.seen,
        "surroundings": trace.surroundings,
        **_contour_cues(outline, trace, grids, scale[:, None]),
        **_evidence_cues(outline, trace.evidence),
        **_shape_cues(outline, trace, fit, grids, pictures, options),
        **_sketch_cues(outline),
    }
    cues |= {
        "anisotropy": np.minimum(norm(rotor(fit.affine)), norm(skew(fit.affine))) / scale,
        "log_length": np.log(outline.count * outline.spacing),
        "log_turning": np.log(cues["curvature"].sum() + 1),
        "proposal_score": proposal,
        "unoccluded_evidence": _unoccluded(trace.evidence, options.hidden_share),
    }
    of_whole = [cues[name] for name in WHOLE_CUES]
    of_points = np.broadcast_arrays(*(cues[name] for name in POINT_CUES))
    return single(np.stack(of_points, axis=1)), single(np.stack(np.broadcast_arrays(*of_whole), axis=1))
