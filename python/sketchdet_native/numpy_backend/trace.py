"""Contour tracing: follow boundaries in boxes around the placed sketch, refit it, and narrow the boxes.

Arrays are (candidate, point).
"""

from typing import NamedTuple

import numpy as np

from ..backends.constants import MODES, TRACE_CENTRE, TRACE_OFFSETS
from ..backends.tuning import TraceOptions
from .best_path import best_paths
from .edge_grid import Grids, angle_of, misalignment, strength_of
from .geometry import (
    Array,
    Maps,
    Points,
    apply,
    as_points,
    dot,
    inverse,
    linear,
    norm2,
    scale_of,
    single,
    unit,
    whole,
)
from .outline import Outline

# The steps along each normal that are read. The last counts among the surroundings, but no path takes it.
OFFSETS = single(np.arange(TRACE_OFFSETS) - TRACE_CENTRE)


class Trace(NamedTuple):
    """Positions are in working pixels."""

    fitted: Points
    traced: Points
    cells: Array
    evidence: Array
    seen: Array
    surroundings: Array


def _deformed(outline: Outline, rest: Points, normal: Points, distance: Array, weight: Array) -> Points:
    """The most likely shape, given pulls along the normals and a unit normal prior on each mode."""
    root = np.sqrt(weight)
    pull = (normal * root)[..., None]
    rows = pull.real * outline.basis[:, 0] + pull.imag * outline.basis[:, 1]
    columns = rows.swapaxes(1, 2)
    amounts = np.linalg.solve(columns @ rows + np.eye(MODES), columns @ (distance * root)[..., None])
    # One product per candidate, so that a result does not depend on the size of its batch.
    return rest + as_points((outline.basis.reshape(-1, MODES) @ single(amounts)).reshape(len(rest), -1, 2))


def _stitched(outline: Outline, slips: Points, evidence: Array, scale: Array, options: TraceOptions) -> Array:
    """Which points were seen: those in a chain of at least three whose steps are like the sketch's."""
    indices, before, after = np.arange(outline.count), outline.previous, outline.next
    joins = (after != indices) & (np.minimum(evidence, evidence[:, after]) > options.stitch_evidence)
    joins &= norm2(slips[:, after] - slips) < (options.stitch_gap * outline.spacing * scale) ** 2
    seen = (before != indices) & joins[:, before] & joins
    candidate, middle = np.nonzero(seen)
    seen[candidate, before[middle]] = seen[candidate, after[middle]] = True
    return np.asarray(seen)


def trace(outline: Outline, rest: Points, poses: Maps, grids: Grids, options: TraceOptions) -> Trace:
    pose, shape = poses[:, None], rest
    for round_number, step in enumerate(single(options.reaches) / TRACE_CENTRE):
        tangents = outline.tangents(shape)
        normal, angle = 1j * unit(tangents), angle_of(1j * linear(pose, tangents))
        boxes = grids.at(apply(pose, shape)[..., None] + linear(pose, normal * step)[..., None] * OFFSETS)
        turned = misalignment(boxes, angle[..., None]) * (1 / np.float32(options.angle_tolerance_radians))
        agreement = strength_of(boxes) * np.maximum(1 - turned**2, 0)
        if round_number == 0:
            surroundings = single(whole(agreement * 64).sum(axis=2)) / (64 * len(OFFSETS))
        rewards = agreement - options.stray_cost * (OFFSETS / TRACE_CENTRE) ** 2
        path = best_paths(
            rewards[..., :-1], outline.smooth * options.bend_cost * (step / outline.spacing) ** 2
        )
        cells, evidence = (np.take_along_axis(v, path[..., None], axis=2)[..., 0] for v in (boxes, agreement))
        to_edgel = dot(apply(inverse(pose), grids.edgels(cells)[0]) - shape, normal)
        offset = np.where(evidence > 0, to_edgel, OFFSETS[path] * step)
        traced = apply(pose, shape + normal * offset)
        weight = evidence * (outline.spacing * options.trust_per_length)
        shape = _deformed(outline, rest, normal, dot(shape - rest, normal) + offset, weight)
    fitted = apply(pose, shape)
    seen = _stitched(outline, traced - fitted, evidence, scale_of(pose), options)
    return Trace(fitted, np.where(seen, traced, fitted), cells, evidence, seen, surroundings)
