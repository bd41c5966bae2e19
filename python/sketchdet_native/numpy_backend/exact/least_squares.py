"""One round of a fit: the step that closes the distances to the photo's edges, and the pose after it."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import LEAST_DEPTH, POINT_BLOCK
from ...backends.structs import Profiles
from ..geometry import Array, Points, affine, column, compose, dot, linear, norm, point, scale_of, single
from .edge_model import EdgePoints, Poses, perpendicular
from .fields import field, real_field


class Parameter(IntEnum):
    """Each is measured by how many pixels it moves the object's rim."""

    SHIFT_X = 0
    SHIFT_Y = 1
    TURNING = 2
    SPREAD = 3
    GROWTH = 4
    STRETCHING = 5
    SHEAR = 6
    SLANT_X = 7
    SLANT_Y = 8


class Freedom(NamedTuple):
    least_scale: np.float32
    greatest_scale: np.float32
    stretch: np.float32
    tilt: bool

    @staticmethod
    def of(given: Any) -> "Freedom":
        least_scale = real_field(given, "least_scale", 1e-4)
        greatest_scale = real_field(given, "greatest_scale", least_scale)
        return Freedom(
            least_scale, greatest_scale, real_field(given, "stretch", 1, 20), bool(field(given, "tilt"))
        )

    @property
    def parameters(self) -> list[Parameter]:
        free = [Parameter.SHIFT_X, Parameter.SHIFT_Y, Parameter.TURNING, Parameter.SPREAD]
        if self.least_scale < self.greatest_scale:
            free.append(Parameter.GROWTH)
        if self.stretch > 1:
            free.append(Parameter.STRETCHING)
        if self.tilt:
            free += [Parameter.SHEAR, Parameter.SLANT_X, Parameter.SLANT_Y]
        return free


def inner_product(a: Array, b: Array) -> Array:
    """Along the last axis. It adds in the same order as the C++, since a poor fit magnifies any rounding."""
    products = a * b
    sums = products.reshape(*products.shape[:-1], -1, POINT_BLOCK).sum(axis=-2)
    for half in (4, 2, 1):
        sums = sums[..., :half] + sums[..., half:]
    return np.asarray(sums[..., 0])


def derivatives(points: EdgePoints, normals: Points, poses: Poses, radius: Any) -> list[Array]:
    """For each `Parameter`, by pose and point: how far a unit of it moves the point along its normal."""
    maps, slant, places = poses.affine, poses.slant, points.places
    flat = places * (1 / np.maximum(1 + slant.real * places.real + slant.imag * places.imag, LEAST_DEPTH))
    mapped, per_rim = linear(maps, flat), 1 / (scale_of(maps) * radius)
    motions = (
        perpendicular(mapped),
        mapped,
        linear(maps, flat.conj()),
        linear(maps, point(flat.imag, flat.real)),
        mapped * (-flat.real * (1 / radius)),
        mapped * (-flat.imag * (1 / radius)),
    )
    turning, *deformations = (dot(normals, motion) * per_rim for motion in motions)
    return [normals.real, normals.imag, turning, np.broadcast_to(points.polar, normals.shape), *deformations]


def weights(points: EdgePoints, found: Profiles, cutoff: Array, usual_slope: Array, options: Any) -> Array:
    """Each point's weight: Tukey's biweight of its distance, and less for an edge that is askew or faint."""
    near = np.maximum(1 - np.square(found.offset / cutoff[:, None]), 0)
    aligned = np.maximum(1 - np.square(found.skew / (1.5 * options.most_skew)), 0)
    energy, noise = (
        np.square(found.slope),
        np.square(options.faintest_slope + options.noisy_share * usual_slope[:, None]),
    )
    return np.asarray(near * near * aligned * energy / ((energy + noise) * points.step))


def solve(
    columns: Array,
    weight: Array,
    distance: Array,
    damping: float,
    stiffness: float,
    spread: Array | None,
    spread_prior: float,
) -> Array:
    """The step of each pose, from derivatives by parameter, pose and point.

    `stiffness` is more damping, for all but the shift and the turn. A `spread` is drawn towards zero.
    """
    count, weighted = len(columns), weight * columns
    system = np.empty((len(weight), count, count))
    for row in range(count):
        system[:, row, row:] = system[:, row:, row] = inner_product(weighted[row], columns[row:]).T
    added = damping + stiffness * (np.arange(count) > Parameter.TURNING)
    total, wanted = system[:, 0, 0] + system[:, 1, 1], inner_product(weighted, distance).T.astype(float)
    system += (added * total[:, None, None] + 1e-3) * np.eye(count)
    if spread is not None:
        system[:, Parameter.SPREAD, Parameter.SPREAD] += spread_prior * total
        wanted[:, Parameter.SPREAD] -= spread_prior * total * spread
    return single(np.linalg.solve(system, wanted[..., None])[..., 0])


def stepped(poses: Poses, step: Array, level: int, radius: Any, freedom: Freedom, options: Any) -> Poses:
    """The poses after a step, which is by `Parameter` and pose, kept within their freedom."""
    maps = poses.affine[:, 0]
    x_axis, y_axis, shift = (column(maps, index) for index in range(3))
    scale = scale_of(maps)
    share = (step / (scale * radius)).clip(-options.most_change, options.most_change)
    turning, stretching, shear = share[[Parameter.TURNING, Parameter.STRETCHING, Parameter.SHEAR]]

    aspect = norm(x_axis) / norm(y_axis)
    wanted = aspect * (1 + stretching) / (1 - stretching)
    wider = np.sqrt(wanted.clip(1 / freedom.stretch, freedom.stretch) / aspect)
    turned = compose(affine(point(1, turning), point(-turning, 1), 0), maps)
    moved = compose(turned, affine(point(wider, shear), point(shear, 1 / wider), 0))
    limits = freedom.least_scale / 2**level, freedom.greatest_scale / 2**level
    k = (scale * (1 + share[Parameter.GROWTH])).clip(*limits) / scale_of(moved)
    shift = shift + point(step[Parameter.SHIFT_X], step[Parameter.SHIFT_Y])
    maps = affine(column(moved, 0) * k, column(moved, 1) * k, shift)

    slant = poses.slant[:, 0] + point(share[Parameter.SLANT_X], share[Parameter.SLANT_Y]) * (1 / radius)
    # Limit the slant, so that the near rim is at most twice as large as the middle.
    slant = slant * np.minimum(1, 0.5 / (norm(slant) * radius + 1e-9))
    widest = np.minimum(0.5 + options.spread_share * 2 * radius * scale, 3)
    spread = (poses.spread[:, 0] + step[Parameter.SPREAD]).clip(-widest, widest)
    return Poses.of(maps, slant, spread)
