"""Evenly spaced points along a sketch, with what the tracer needs to know of each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import MAX_OUTLINE_POINTS
from ...backends.structs import OutlineTable
from ...sketch import PartTree, Sketch
from ...sketch.polyline import arc_lengths, cross, distances, dot, points_at, unit
from .regions import polygon_mask, regions

# Lengths are shares of the sketch's diagonal.
SPACING = 0.025  # The distance between points.
USUAL_POINTS = 180  # An outline that would have more points gets a wider spacing.
# Two points count as being on one straight line if all of the following hold.
STRAIGHT_COSINE2 = 0.93  # The squared cosine between their normals is above this.
STRAIGHT_OFFSET = 0.025  # One lies less than this to the side of the other's tangent.
STRAIGHT_REACH = 0.4  # They are less than this apart.
SIDE_STEP = 0.015  # To learn which side of a point the body is on, look this far along its normal.
# A traced path bends more cheaply at a corner. One sharper than this cosine is no cheaper.
LEAST_COSINE = 0.3
INNER_WEIGHT = 0.6  # The weight of an inner stroke, which shows less reliably than the silhouette.


@dataclass(frozen=True)
class Path:
    """One contour. A closed one ends on its first point."""

    points: Floats
    along: Floats
    closed: bool
    ends: Floats  # How far along each of its segments ends.
    segments: Ints

    @property
    def length(self) -> float:
        return float(self.along[-1])

    def at(self, where: Floats) -> Floats:
        return points_at(self.points, self.along, where % self.length if self.closed else where)

    def spread(self, count: int) -> Floats:
        return (np.arange(count) + 0.5) * (self.length / count)


@dataclass(frozen=True)
class Outline:
    points: Floats
    previous: Ints  # The point before it on its contour. At an open end, the point's own index.
    next: Ints
    part: Ints
    normals: Floats
    weight: Floats
    inward: Floats  # 1 where the normal points into the body, -1 out of it, 0 for an inner or open stroke.
    smooth: Floats  # 1 on a straight stretch, less at a corner, -1 at a contour's start.
    spacing: float
    contours: tuple[tuple[int, int, bool], ...]  # The first point, the end, and whether it is closed.


@dataclass(frozen=True, eq=False)
class Layout:
    """What all detections of one sketch share."""

    outline: Outline
    parents: Ints
    origin: Floats  # In the unit frame.
    from_sketch: Floats  # To the unit frame, 3x3.

    @cached_property
    def to_sketch(self) -> Floats:
        return np.linalg.inv(self.from_sketch)


def outline_table(outline: Outline, body: list[Floats], basis: Floats) -> OutlineTable:
    points, normals = outline.points, outline.normals
    behind, ahead = (steps[steps[steps]] for steps in (outline.previous, outline.next))
    arrive, leave = points - points[behind], points[ahead] - points
    turning = np.arctan2(cross(arrive, leave), dot(arrive, leave))
    tangents = normals[:, ::-1] * (1, -1)
    across, along = (axes @ points.T - dot(axes, points)[:, None] for axes in (normals, tangents))
    # The facing point is the nearest one within 45 degrees of the normal. Points near the normal itself are
    # preferred.
    remoteness = np.abs(across) + 6 * np.abs(along) + 9 * (np.abs(across) <= np.abs(along) + 1e-3)
    facing = remoteness.argmin(axis=1)
    direction = np.floor(np.arctan2(tangents[:, 1], tangents[:, 0]) * (4 / np.pi) + 0.5).astype(int) % 8
    width = across[np.arange(len(points)), facing]
    return OutlineTable(
        points=points,
        previous=outline.previous,
        next=outline.next,
        far_previous=behind,
        far_next=ahead,
        facing=facing,
        part=outline.part,
        direction=direction,
        weight=outline.weight,
        inward=outline.inward,
        smooth=outline.smooth,
        turning=turning,
        width=width,
        **regions(points, normals * np.where(outline.inward < 0, -1, 1)[:, None], body)._asdict(),
        basis=basis,
        spacing=outline.spacing,
    )


def to_unit(sketch: Sketch, points: Floats) -> Floats:
    x0, y0, x1, y1 = sketch.box
    moved: Floats = (points - np.array([x0 + x1, y0 + y1]) / 2) / np.hypot(x1 - x0, y1 - y0)
    return moved


def contour_paths(sketch: Sketch, tree: PartTree) -> list[Path]:
    """The contours in the unit frame, longest first."""
    paths = []
    for contour, members in groupby(range(len(tree.segments)), lambda k: tree.segments[k].contour):
        indices = np.array(list(members))
        pieces = [tree.segments[k].points for k in indices]
        points = to_unit(sketch, np.concatenate([pieces[0][:1], *(piece[1:] for piece in pieces)]))
        along = arc_lengths(points)
        ends = along[np.cumsum([len(piece) - 1 for piece in pieces])]
        paths.append(Path(points, along, sketch.contours[contour].closed, ends, indices))
    return sorted(paths, key=lambda path: -path.length)


def sample_outline(paths: list[Path], tree: PartTree, body: list[Floats]) -> Outline:
    spacing = max(SPACING, sum(path.length for path in paths) / USUAL_POINTS)
    columns, contours, first = [], [], 0
    for path in paths:
        count = max(round(path.length / spacing), 4)
        if first + count > MAX_OUTLINE_POINTS or (first and path.length < spacing):
            break
        where, index = path.spread(count), np.arange(count)
        before, after = (
            (index + k) % count if path.closed else (index + k).clip(0, count - 1) for k in (-1, 1)
        )
        columns.append(
            (path.at(where), before + first, after + first, path.segments[path.ends.searchsorted(where)])
        )
        contours.append((first, first + count, path.closed))
        first += count
    points, previous, following, segment = (np.concatenate(column) for column in zip(*columns, strict=True))
    normals = unit(points[following] - points[previous])[:, ::-1] * (-1, 1)
    outer = np.array([s.outer for s in tree.segments])[segment]
    smooth = np.maximum(dot(normals, normals[previous]), LEAST_COSINE) ** 4
    smooth[previous != np.arange(first) - 1] = -1
    weight = np.where(outer, 1, INNER_WEIGHT) * _straight_stretch(points, normals) ** -0.5
    inward = (
        _inside(body, points + SIDE_STEP * normals) - _inside(body, points - SIDE_STEP * normals)
    ) * outer
    part = np.array([s.part for s in tree.segments])[segment]
    return Outline(
        points,
        previous,
        following,
        part,
        normals,
        weight / weight.sum(),
        inward,
        smooth,
        spacing,
        tuple(contours),
    )


def _straight_stretch(points: Floats, normals: Floats) -> Floats:
    """For each point, about how many points lie on one straight line with it.

    A long straight line matches almost anywhere, so its points get less weight.
    """
    aside = normals @ points.T - dot(normals, points)[:, None]
    alike = (
        ((normals @ normals.T) ** 2 > STRAIGHT_COSINE2)
        & (np.abs(aside) < STRAIGHT_OFFSET)
        & (distances(points, points) < STRAIGHT_REACH)
    )
    counts: Floats = np.maximum(alike.sum(axis=1), 1.0)
    return counts


def _inside(body: list[Floats], points: Floats) -> Floats:
    side = 256
    mask = polygon_mask([(polygon * 0.9 + 0.5) * side for polygon in body], side)
    x, y = ((points * 0.9 + 0.5) * side).astype(int).T
    return mask[y, x].astype(float)
