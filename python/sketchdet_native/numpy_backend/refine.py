"""Subpixel pose of a rigid part, by robust least squares against the edges of the full-size photo."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Floats
from .checks import ANY, checked, checked_photo, checked_poses
from .geometry import (
    Array,
    Maps,
    Points,
    affine,
    apply,
    as_points,
    column,
    compose,
    cross,
    dot,
    linear,
    norm,
    point,
    rotor,
    scale_of,
    single,
    skew,
    unit,
    whole,
    within,
)

REACH = 14  # Steps of a profile on either side of the outline.
STEPS = single(np.arange(-REACH, REACH + 1))
MOMENT_REACH = 3
FAINTEST = 2
LINE_SHARE = 0.6
NEARNESS_BY_PASS = (6, 2)
ITERATIONS = 6
DAMPING = 0.02


class Edges(NamedTuple):
    """Relative to the starting pose's centre, which keeps their precision in a large photo."""

    model: Points
    normal: Points
    at: Points
    weight: Array

    def residuals(self, pose: Maps, cutoff: float) -> tuple[Array, Array]:
        """The distances from the posed sketch, and the share of each that Tukey's loss keeps."""
        residual = dot(self.at - apply(pose, self.model), self.normal)
        return residual, np.maximum(1 - (residual / cutoff) ** 2, 0)

    def support(self, pose: Maps, cutoff: float) -> float:
        return float((self.weight * self.residuals(pose, cutoff)[1] ** 3).sum())


def _inner(a: Array, b: Array) -> Array:
    """Of colours, in an order that is the same for RGB and BGR."""
    return np.asarray((a[..., 0] * b[..., 0] + a[..., 2] * b[..., 2]) + a[..., 1] * b[..., 1])


def _colours(photo: Bytes, corner: Points, at: Points) -> Array:
    x, y = at.real - 0.5, at.imag - 0.5
    left, top = np.floor(x), np.floor(y)
    colours = np.zeros((*at.shape, 3), np.float32)
    for dy, dx in product((0, 1), repeat=2):
        rows = (whole(top + corner.imag) + dy).clip(0, photo.shape[0] - 1)
        columns = (whole(left + corner.real) + dx).clip(0, photo.shape[1] - 1)
        share = (x - left if dx else 1 - (x - left)) * (y - top if dy else 1 - (y - top))
        colours += photo[rows, columns] * share[..., None]
    return colours


def _likeness(slopes: Array, peak: Array) -> Array:
    return _inner(slopes, slopes[np.arange(len(peak)), peak, None])


def _locate(slopes: Array, peak: Array) -> Array:
    """The centre of mass of each slope peak. Unlike a parabola's tip, it does not lock to the pixel grid."""
    centre = STEPS[peak, None]
    values = np.maximum(_likeness(slopes, peak), 0) * (np.abs(STEPS - centre) <= MOMENT_REACH + 1)
    for _ in range(3):
        mass = values * (MOMENT_REACH + 0.5 - np.abs(STEPS - centre)).clip(0, 1)
        centre = centre + (mass * (STEPS - centre)).sum(axis=1, keepdims=True) / (
            mass.sum(axis=1, keepdims=True) + 1e-6
        )
    return centre[:, 0]


def _measure(
    photo: Bytes, corner: Points, samples: Array, pose: Maps, step_px: float, nearness: float
) -> Edges:
    model, normal = as_points(samples[:, :2]), unit(linear(pose, as_points(samples[:, 2:])))
    at, step = apply(pose, model), normal * step_px
    profile = _colours(photo, corner, at[:, None] + step[:, None] * single(np.arange(-REACH - 1, REACH + 2)))
    slopes = profile[:, 2:] - profile[:, :-2]
    energy = _inner(slopes, slopes)
    crest = (energy[:, 1:-1] >= energy[:, :-2]) & (energy[:, 1:-1] >= energy[:, 2:])
    merit = crest * (energy / (1 + (STEPS / nearness) ** 2))[:, 1:-1]
    found = (merit.max(axis=1) > FAINTEST**2 / 8) & within(at + corner, 0, 0, photo.shape[1], photo.shape[0])
    slopes, peak = slopes[found], merit[found].argmax(axis=1) + 1
    strength, likeness, offset = energy[found, peak], _likeness(slopes, peak), _locate(slopes, peak)
    # Where most samples see a step and its opposite, the part is drawn in thin lines: take their middle.
    is_line = -likeness.min(axis=1) > 0.6 * strength
    if is_line.sum() > LINE_SHARE * len(peak):
        offset = np.where(is_line, (offset + _locate(slopes, likeness.argmin(axis=1))) / 2, offset)
    return Edges(model[found], normal[found], at[found] + step[found] * offset, strength / (strength + 900))


def _improved(edges: Edges, pose: Maps, cutoff: float) -> Maps:
    """One reweighted step in shift, scale and turn. Damping leaves alone what the shape cannot tell."""
    scale, normal = scale_of(pose), edges.normal
    arm = linear(pose, edges.model) / scale
    residual, kept = edges.residuals(pose, cutoff)
    rows = np.array([normal.real, normal.imag, dot(arm, normal), cross(arm, normal)], float)
    weighted = rows * (edges.weight * kept**2)
    dx, dy, grow, spin = np.linalg.solve(weighted @ rows.T + DAMPING * np.eye(4), weighted @ residual)
    factor = point(1 + grow / scale, spin / scale)
    return affine(factor * column(pose, 0), factor * column(pose, 1), column(pose, 2) + point(dx, dy))


def _refined(photo: Bytes, samples: Array, pose: Maps) -> Maps:
    corner = as_points(np.floor(pose[:, 2]))
    refined = start = compose(affine(1, 1j, -corner), pose)
    step_px = max(0.5, float(scale_of(pose)) / 600)
    cutoff = 8 * step_px
    for nearness in NEARNESS_BY_PASS:
        edges = _measure(photo, corner, samples, refined, step_px, nearness)
        for _ in range(ITERATIONS):
            refined = _improved(edges, refined, cutoff)
            cutoff = max(0.75 * cutoff, 1.5 * step_px)
    near = norm(rotor(refined - start)) + norm(skew(refined - start)) < 0.2 * scale_of(start)
    better = near and edges.support(refined, cutoff) > edges.support(start, cutoff)
    return compose(affine(1, 1j, corner), refined) if better else pose


def refine_poses(photo: Bytes, samples: Floats, poses: Floats, threads: int, /) -> Floats:
    pixels, rows = checked_photo(photo), checked(samples, (ANY, 4), "samples")
    return single([_refined(pixels, rows, pose) for pose in checked_poses(poses)]).reshape(-1, 2, 3)
