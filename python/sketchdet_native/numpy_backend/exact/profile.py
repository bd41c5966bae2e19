"""Looks along the normal of each model point for the photo's edge, to a fraction of a pixel."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...backends.constants import LEAST_DEPTH, PROFILE_REACH
from ...backends.structs import Profiles
from ..checks import require
from ..deadline import checkpoint
from ..geometry import Array, Points, column, cross, linear, norm2, point, single, whole, within
from .edge_model import EdgeModel, EdgePoints, Poses, checked_poses, normal_of, perpendicular
from .pyramid import Planes, Pyramid

SLOPES = 2 * PROFILE_REACH + 5  # Those in reach, and two more on either side to tell an edge's shape.
CENTRE = SLOPES // 2
THIRD = np.float32(1 / 3)
BATCH_POINTS = 1 << 13  # Points that are measured at once, which bounds the memory used.


def _sample(level: Planes, at: Points) -> Array:
    """Bilinear, with pixel centres at whole numbers. The planes are the result's first axis."""
    # Unlike `clip`, these turn NaN into a place in the picture.
    x, y = np.fmin(np.fmax(at.real, 0), level.width - 1), np.fmin(np.fmax(at.imag, 0), level.height - 1)
    right, down, stride = x - np.floor(x), y - np.floor(y), level.width + 2
    index, tones = (whole(y) + 1) * stride + whole(x) + 1, level.padded.reshape(len(level.padded), -1)
    a, b, c, d = (single(tones.take(index + offset, axis=1)) for offset in (0, 1, stride, stride + 1))
    top, bottom = a + (b - a) * right, c + (d - c) * right
    return np.asarray(top + (bottom - top) * down)


def _mean(planes: Array) -> Array:
    """The mean of the planes, added in an order that gives the same bits for RGB and BGR."""
    return np.asarray(planes[0] if len(planes) == 1 else (planes[0] + planes[2] + planes[1]) * THIRD)


def _change(difference: Array) -> Array:
    """The root mean square over the planes, with the sign of the mean."""
    if len(difference) == 1:
        return np.asarray(difference[0])
    size = np.sqrt(_mean(np.square(difference)))
    return np.where(_mean(difference) < 0, -size, size)


def _slopes(differences: Array, polar: Array) -> Array:
    """The slopes along each normal.

    Between colours of equal brightness, the sign of the mean change is noise. So at a point with no fixed
    light side, a slope keeps the sign of the one before it while the colour changes the same way.
    """
    slopes = _change(differences)
    for k in range(1, SLOPES) if len(differences) > 1 else ():
        negative = (_mean(differences[:, k - 1] * differences[:, k]) < 0) ^ (slopes[k - 1] < 0)
        slopes[k] = np.where(polar == 0, np.where(negative, -np.abs(slopes[k]), np.abs(slopes[k])), slopes[k])
    return slopes


def _flat(places: Points, slant: Points) -> Points:
    """The places after a pose's slant, and before its affine map."""
    depth = (1 + slant.real * places.real + slant.imag * places.imag).clip(LEAST_DEPTH, 1 / LEAST_DEPTH)
    return point(places.real / depth, places.imag / depth)


def _placed(points: EdgePoints, poses: Poses) -> tuple[Points, Points]:
    """Places, with pixel centres at whole numbers, and unit normals."""
    flat, slant = _flat(points.places, poses.slant), poses.slant
    # The edge's tangent goes through the derivative of the pose.
    normals = normal_of(poses.affine, perpendicular(points.normals) - flat * cross(points.normals, slant))
    normals = normals * (1 / np.sqrt(norm2(normals) + 1e-20))
    grown = linear(poses.affine, flat) + normals * points.polar * poses.spread
    return grown + (column(poses.affine, 2) - (0.5 + 0.5j)), normals


def _steepest(slopes: Array, polar: Array, nearness: Any) -> tuple[Array, Array]:
    """Where the best edge lies, and the five slopes around it, signed so that its own is positive.

    All are 0 where there is no edge.
    """
    candidates = np.arange(CENTRE - PROFILE_REACH, CENTRE + PROFILE_REACH + 1)
    away = single(candidates - CENTRE)
    signs = single(np.where((polar == 0) & (slopes[candidates] < 0), -1, 1))
    left, here, right = (slopes[candidates + k] * signs for k in (-1, 0, 1))
    merit = here * (1 / (1 + np.square(away[:, None, None] / nearness))) * ((here >= left) & (here >= right))
    best, found = merit.argmax(axis=0, keepdims=True), merit.max(axis=0) > 0
    around = np.take_along_axis(slopes, candidates[best] + np.arange(-2, 3)[:, None, None], 0)
    return away[best[0]] * found, around * np.take_along_axis(signs, best, 0) * found


def _measure_batch(level: Planes, points: EdgePoints, poses: Poses, nearness: Any) -> tuple[Points, Array]:
    checkpoint()
    at, normals = _placed(points, poses)
    step = normals * points.step
    tones = _sample(level, at + step * single(np.arange(SLOPES + 1) - CENTRE - 0.5)[:, None, None])
    slopes = _slopes(np.diff(tones, axis=1), points.polar)
    place, (far_before, before, peak, after, far_after) = _steepest(slopes, points.polar, nearness)
    offset = place + (after - before) / (4 * peak - 2 * (before + after) + 1e-6)
    edge, along = at + step * offset, perpendicular(step)
    sideways = _change(_sample(level, edge + along) - _sample(level, edge - along))
    inside, per_slope = within(at, -0.5, -0.5, level.width - 0.5, level.height - 0.5), 0.5 / (peak + 1e-6)
    profiles = Profiles(
        offset=offset,
        slope=peak * inside,
        skew=np.abs(sideways) * per_slope,
        softness=(far_before + far_after) * per_slope,
        behind=_mean(tones[:, CENTRE - 1]),
        ahead=_mean(tones[:, CENTRE + 2]),
    )
    return normals, np.stack(profiles)


def measure(level: Planes, points: EdgePoints, poses: Poses, nearness: Any) -> tuple[Points, Profiles]:
    """The normals in the photo and the profiles, by pose and point. Each pose may have its own `nearness`."""
    shape = *poses.matrices.shape[:-2], len(points.places)
    poses = Poses(poses.matrices.reshape(-1, 3, 3))
    nearness = np.broadcast_to(single(nearness), len(poses))[:, None]
    normals = np.empty((len(poses), shape[-1]), np.complex64)
    tables = np.empty((len(Profiles._fields), *normals.shape), np.float32)
    batch = max(BATCH_POINTS // shape[-1], 1)
    for rows in (slice(first, first + batch) for first in range(0, len(poses), batch)):
        normals[rows], tables[:, rows] = _measure_batch(level, points, poses.take(rows), nearness[rows])
    return normals.reshape(shape), Profiles._make(table.reshape(shape) for table in tables)


def read_tones(pyramid: Pyramid, level: int, places: Points, poses: Poses) -> Array:
    """The tones at the model's places, as (plane, pose, place)."""
    poses = poses.at_level(level)
    at = linear(poses.affine, _flat(places, poses.slant)) + (column(poses.affine, 2) - (0.5 + 0.5j))
    return _sample(pyramid.at(level), at)


def read_tones_like(
    pyramid: Pyramid, places: Points, pixel: Any, poses: Poses, polar: bool, taught: Array | None = None
) -> Array:
    """One tone for each pose and place, from the level whose pixels span about `pixel` model units.

    If `polar`, it is the mean of the planes. Otherwise the object may differ from its ground in colour alone.
    Then each plane is weighted by its covariance with `taught` or, without that, with the plane that varies
    most.
    """
    levels = pyramid.level_for(pixel * poses.scale)
    planes = np.empty((len(pyramid.at(0).padded), *levels.shape, len(places)), np.float32)
    for level in np.unique(levels).tolist():
        planes[:, levels == level] = read_tones(pyramid, level, places, poses.take(levels == level))
    if polar or len(planes) == 1:
        return _mean(planes)
    guide = planes[planes.var(axis=-1).argmax()] if taught is None else taught
    mix = ((guide - guide.mean()) * (planes - planes.mean(axis=-1, keepdims=True))).sum(
        axis=-1, keepdims=True
    )
    return np.asarray((mix * planes).sum(axis=0) / (np.sqrt(3 * np.square(mix).sum(axis=0)) + 1e-6))


def measure_edges(
    model: EdgeModel,
    resolution: int,
    pyramid: Pyramid,
    level: int,
    poses: Floats,
    nearness: float,
    threads: int,
    /,
) -> Profiles:
    given, points, planes = checked_poses(poses), model.at(resolution).points, pyramid.at(level)
    require(single(nearness) >= 0.01, "nearness: is out of range")
    return measure(planes, points, given.at_level(level), nearness)[1]
