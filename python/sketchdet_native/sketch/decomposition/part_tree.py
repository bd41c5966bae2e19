"""Decomposes a sketch into a tree of parts, their segments and the connected pairs of those (§3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...io import limits
from ..contour import Contour
from ..polyline import Indices, Points, arc_lengths, area, frozen, length, norms, points_at, stretch
from .body import DIAGONAL, MARGIN, Body, fill_body
from .regions import Regions, divide
from .segments import Span, split

MOST_SEGMENTS = 160
LONGEST_SUBSEGMENT = 0.16  # As a share of the sketch's diagonal.


@dataclass(frozen=True, eq=False)
class Part:
    """`joint` is where the part turns on its parent. The root has parent -1, and its centroid as joint."""

    parent: int
    joint: Points


@dataclass(frozen=True, eq=False)
class Segment:
    """A roughly straight piece of a contour. `knots` are the ends of its subsegments.

    `outer` is true on the outside of the filled shape, and false for an inner stroke or a hole.
    """

    points: Points
    contour: int
    part: int
    outer: bool
    knots: Points


@dataclass(frozen=True, eq=False)
class PartTree:
    """Parts with parents first, and segments in order along each contour.

    In each of `pairs`, the first segment ends where the second starts, in the same part.
    `body` is the filled shape with its gaps closed, as polygons under the even-odd rule.
    """

    parts: tuple[Part, ...]
    segments: tuple[Segment, ...]
    pairs: tuple[tuple[int, int], ...]
    body: tuple[Points, ...]


@dataclass(frozen=True)
class _Line:
    """A contour on the body's canvas, with a start and direction that depend on its shape alone."""

    index: int
    order: Indices  # of the contour's points along `path`
    backwards: bool
    path: Points


def part_tree_of(
    contours: Sequence[Contour], top_left: tuple[float, float], diagonal: float, convexity: float
) -> PartTree:
    """The work of `decompose`. `top_left` and `diagonal` describe the box around the contours."""
    corner, scale = np.array(top_left), DIAGONAL / diagonal
    lines = [_canonical(k, contour, corner, scale) for k, contour in enumerate(contours)]
    lines.sort(key=lambda line: (-length(line.path), *line.path[0], *line.path[1]))
    # The total length is limited to bound the work. Of a dense scribble, only the longest lines are kept.
    lengths = np.cumsum([length(line.path) / DIAGONAL for line in lines[:MOST_SEGMENTS]])
    limits.LINE_LENGTH.check(lengths[0], "sketch")
    del lines[np.count_nonzero(lengths <= limits.LINE_LENGTH.most) :]
    body = fill_body([line.path for line in lines])
    regions = divide(body, convexity)
    spans = _spans(lines, body, regions)

    def in_sketch(points: Points) -> Points:
        return frozen((points - MARGIN) / scale + corner)

    part_of, parts = _parts(regions, {span.region for line_spans in spans.values() for span in line_spans})
    segments: list[Segment] = []
    pairs: list[tuple[int, int]] = []
    for line in sorted((line for line in lines if line.index in spans), key=lambda line: line.index):
        contour, first = contours[line.index], len(segments)
        segments += _segments(contour, line, spans[line.index], part_of)
        following = [(k, k + 1) for k in range(first, len(segments) - 1)]
        if contour.closed and following:
            following.append((len(segments) - 1, first))
        pairs += [(a, b) for a, b in following if segments[a].part == segments[b].part]
    return PartTree(
        tuple(Part(part.parent, in_sketch(part.joint)) for part in parts),
        tuple(segments),
        tuple(pairs),
        tuple(map(in_sketch, body.polygons)),
    )


def _canonical(index: int, contour: Contour, corner: Points, scale: float) -> _Line:
    # Rounding removes floating-point noise, so that a moved or scaled sketch gives the same parts.
    points = np.round((contour.points - corner) * scale * 4096) / 4096 + MARGIN
    order = np.arange(len(points))
    if length(points) == 0:  # too small to register on the canvas
        points += order[:, None] / (4096 * len(points))
    if contour.closed:
        backwards = area(points) < 0
        start = int(norms(points - (0.0, 1.0)).argmax())
        order = (start + np.arange(len(points) + 1) * (-1 if backwards else 1)) % len(points)
    else:
        backwards = tuple(points[-1]) < tuple(points[0])
        order = order[::-1] if backwards else order
    return _Line(index, order, backwards, points[order])


def _spans(lines: list[_Line], body: Body, regions: Regions) -> dict[int, list[Span]]:
    """The segments of the longest contours, up to `MOST_SEGMENTS` in all.

    A contour that exceeds that limit by itself is split more coarsely.
    """
    spans: dict[int, list[Span]] = {}
    room, coarseness = MOST_SEGMENTS, 1.0
    for line in lines:
        found = split(line.path, regions.labels, body.rim, coarseness)
        while len(found) > MOST_SEGMENTS:
            coarseness *= 1.5
            found = split(line.path, regions.labels, body.rim, coarseness)
        if len(found) > room:
            break
        spans[line.index] = found
        room -= len(found)
    return spans


def _parts(regions: Regions, owning: set[int]) -> tuple[list[int], list[Part]]:
    """The part index of each region, and the parts. A region not in `owning` merges with its parent."""
    part_of, parts = [0], [Part(-1, regions.joints[0])]
    root_owns = 0 in owning
    for region in range(1, len(regions.parents)):
        parent = part_of[regions.parents[region]]
        if region in owning and root_owns:
            part_of.append(len(parts))
            parts.append(Part(parent, regions.joints[region]))
        else:
            part_of.append(parent)
            root_owns |= region in owning
    return part_of, parts


def _segments(contour: Contour, line: _Line, spans: list[Span], part_of: list[int]) -> list[Segment]:
    """Cuts the contour's own points where the spans cut its copy on the canvas."""
    path, along = contour.points[line.order], arc_lengths(line.path)
    if contour.closed:
        path, along = np.concatenate([path[:-1], path]), np.concatenate([along[:-1], along + along[-1]])
    pieces = [stretch(path, along, span.start, span.end) for span in spans]
    if contour.closed:
        pieces[-1][-1] = pieces[0][0]
    segments = []
    way = -1 if line.backwards else 1
    for span, points in zip(spans, pieces, strict=True):
        extent = span.end - span.start
        count = 2 ** math.ceil(math.log2(max(extent / (LONGEST_SUBSEGMENT * DIAGONAL), 1)))
        knots = points_at(path, along, span.start + np.arange(count + 1) * (extent / count))
        knots[0], knots[-1] = points[0], points[-1]
        segments.append(
            Segment(frozen(points[::way]), line.index, part_of[span.region], span.outer, frozen(knots[::way]))
        )
    return segments[::way]
