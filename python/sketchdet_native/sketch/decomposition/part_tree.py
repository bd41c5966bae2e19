"""Decomposes a sketch into a tree of parts, their segments and the connected pairs of those (§3)."""

import math
from dataclasses import dataclass

import numpy as np

from ...errors import OptionError
from ...io import limits
from ..contour import Contour
from ..polyline import Indices, Points, arc_lengths, area, frozen, length, norms, points_at, stretch
from ..sketch import Sketch
from .body import DIAGONAL, MARGIN, Body, fill_body
from .regions import Regions, divide
from .segments import Span, split

MOST_SEGMENTS = 160
LONGEST_SUBSEGMENT = 0.16  # of the sketch's diagonal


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


def decompose(sketch: Sketch, *, convexity: float = 0.8) -> PartTree:
    """Cut a sketch at its concave points into a tree of nearly convex parts.

    A higher `convexity`, up to 1, cuts at shallower concavities and so gives more parts.
    """
    if not 0 <= convexity <= 1:
        raise OptionError(f"convexity: expected a number from 0 to 1, got {convexity}")
    corner, scale = np.array(sketch.box[:2]), DIAGONAL / sketch.diagonal
    lines = [_canonical(k, contour, corner, scale) for k, contour in enumerate(sketch.contours)]
    lines.sort(key=lambda line: (-length(line.path), *line.path[0], *line.path[1]))
    # A tangle is too long to be followed, so only its longest lines count.
    lengths = np.cumsum([length(line.path) / DIAGONAL for line in lines[:MOST_SEGMENTS]])
    limits.LINE_LENGTH.check(lengths[0], "sketch")
    del lines[np.count_nonzero(lengths <= limits.LINE_LENGTH.most) :]
    body = fill_body([line.path for line in lines])
    regions = divide(body, convexity)
    spans = _spans(lines, body, regions)

    def in_sketch(points: Points) -> Points:
        return frozen((points - MARGIN) / scale + corner)

    part_of, parts = _parts(regions, {span.region for each in spans.values() for span in each})
    segments: list[Segment] = []
    pairs: list[tuple[int, int]] = []
    for line in sorted((line for line in lines if line.index in spans), key=lambda line: line.index):
        contour, first = sketch.contours[line.index], len(segments)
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
    # Rounding removes what moving and scaling leave in the last bits.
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
    """The segments of the longest contours, as many as fit. One that alone is too many is split coarsely."""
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
    """The regions that own a segment, and the part that stands for each region."""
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
