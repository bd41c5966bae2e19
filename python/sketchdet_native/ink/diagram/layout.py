"""Turns a recognised page into clean nodes and edges, each with its handwriting, for all the exports.

Points are complex numbers, x + iy. `ink` is the strokes that are kept as they were drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...io.pen_drawing import Drawing
from ..results import ARROW, FRAME, SHAPES, TEXT, InkObject, numbered_nodes
from ..strokes import Floats
from .geometry import (
    OUTLINE_SAMPLES,
    Path,
    bounds,
    clean_outline,
    clean_shaft,
    is_dashed,
    sampled,
    simplified,
    without_gaps,
)

# The page is scaled so that the median node's shorter side is NODE_PX, within limits on the page's length.
NODE_PX = 60
MIN_PAGE_PX = 900
MAX_PAGE_PX = 4000
MARGIN_PX = 40
# A shape's stroke is replaced by the clean outline if it lies this near to it, as a share of half the shape's
# shorter side. Its other strokes are marks, and are kept as drawn.
MAX_OUTLINE_DISTANCE_SHARE = 0.3
MAX_FRAME_DISTANCE_SHARE = 0.06  # The same for a frame, whose lanes may lie close to its border.
MAX_LABEL_DISTANCE_PX = 40  # Writing belongs to a node or an edge that is this near.
MIN_LOOSE_ARROW_PX = 20  # A smaller arrow with a loose end is a scrap of something else, and stays as drawn.


@dataclass
class Node:
    """A shape of the diagram.

    A category with no ideal shape has `is_drawn` False. Its `outline` is then its box.
    """

    name: str
    category: str
    outline: Path
    is_drawn: bool
    is_dashed: bool = False
    ink: list[Path] = field(default_factory=list)


@dataclass
class Edge:
    name: str
    shaft: Path
    source: Node | None
    target: Node | None
    is_dashed: bool
    ink: list[Path] = field(default_factory=list)


class CleanPage(NamedTuple):
    """The page in pixels. Larger nodes come first, so that they hide none. `loose` ink has no owner."""

    size: complex
    nodes: list[Node]
    edges: list[Edge]
    loose: list[list[Path]]


def lay_out(drawing: Drawing, objects: Sequence[InkObject]) -> CleanPage:
    found_nodes = numbered_nodes(objects)
    points = np.concatenate(drawing.strokes or [np.zeros((1, 2))])
    extent = np.ptp(points, axis=0)
    length = extent.max() or 1
    usual = np.median([np.subtract(node.box[2:], node.box[:2]).min() for node in found_nodes] or [length])
    length_px = np.clip(NODE_PX * length / (usual or length), MIN_PAGE_PX, MAX_PAGE_PX)
    scale, corner = length_px / length, points.min(0)
    strokes = [simplified((stroke - corner) * scale + MARGIN_PX) for stroke in drawing.strokes]

    def ink(found: InkObject) -> list[Path]:
        return [strokes[index] for index in found.strokes]

    nodes = {
        id(found): _node(f"n{number}", found.category, ink(found), length_px)
        for number, found in enumerate(found_nodes, 1)
    }
    edges, loose = [], []
    for number, arrow in enumerate((found for found in objects if found.category == ARROW), 1):
        source, target = nodes.get(id(arrow.source)), nodes.get(id(arrow.target))
        low, high = bounds(ink(arrow))
        if not (source and target) and abs(high - low) < MIN_LOOSE_ARROW_PX:
            loose.append(ink(arrow))
            continue
        shaft = clean_shaft(sampled(ink(arrow)), *(end.outline if end else None for end in (source, target)))
        edges.append(Edge(f"e{number}", shaft, source, target, is_dashed(ink(arrow), length_px)))
    by_size = sorted(nodes.values(), key=lambda node: -np.ptp(node.outline.real) * np.ptp(node.outline.imag))
    for found in (found for found in objects if found.category == TEXT and id(found) not in nodes):
        text = without_gaps(ink(found), length_px)
        if owner := _owner(np.concatenate(text), by_size, edges):
            owner.ink += text
        else:
            loose.append(text)
    taken = {index for found in objects for index in found.strokes}
    if others := [stroke for index, stroke in enumerate(strokes) if index not in taken]:
        loose.append(without_gaps(others, length_px))
    return CleanPage(complex(*extent * scale + 2 * MARGIN_PX), by_size, edges, loose)


def _node(name: str, category: str, strokes: list[Path], page_px: float) -> Node:
    if category not in (*SHAPES, FRAME):
        low, high = bounds(strokes)
        corners = [low, complex(high.real, low.imag), high, complex(low.real, high.imag), low]
        return Node(name, category, np.array(corners), is_drawn=False, ink=without_gaps(strokes, page_px))
    outline = clean_outline(category, sampled(strokes))
    line, half_height = (
        sampled([outline], OUTLINE_SAMPLES),
        min(np.ptp(outline.real), np.ptp(outline.imag)) / 2,
    )
    reach = (
        MAX_FRAME_DISTANCE_SHARE if category == FRAME else MAX_OUTLINE_DISTANCE_SHARE
    ) * half_height + abs(line[1] - line[0])
    along, marks = list[Path](), list[Path]()
    for stroke in strokes:
        (along if np.abs(sampled([stroke], 16)[:, None] - line).min(1).mean() < reach else marks).append(
            stroke
        )
    return Node(name, category, outline, True, is_dashed(along, page_px), without_gaps(marks, page_px))


def _owner(text: Path, nodes: list[Node], edges: list[Edge]) -> Node | Edge | None:
    """What some writing belongs to.

    That is the smallest shape around it, or else the nearest shape or edge, or else the frame around it.
    """
    low, high = bounds([text])
    middle = (low + high) / 2
    around = [node for node in nodes if not _distances(np.array(middle), *bounds([node.outline]))]
    if around and around[-1].category != FRAME:
        return around[-1]
    lines: list[tuple[Node | Edge, Path]] = [(node, node.outline) for node in nodes if node.category != FRAME]
    lines += [(edge, edge.shaft) for edge in edges]
    near = [
        (float(np.abs(points - middle).min()), index)
        for index, (_, line) in enumerate(lines)
        if _distances(points := sampled([line]), low, high).min() < MAX_LABEL_DISTANCE_PX
    ]
    return lines[min(near)[1]][0] if near else around[-1] if around else None


def _distances(points: Path, low: complex, high: complex) -> Floats:
    """The distance of each point from the box with these corners; 0 inside it."""
    x, y = points.real, points.imag
    return np.asarray(np.hypot(x - x.clip(low.real, high.real), y - y.clip(low.imag, high.imag)))
