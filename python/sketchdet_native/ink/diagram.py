"""Write a recognised diagram as a Mermaid graph, or as a picture with clean shapes. Points are complex."""

from collections.abc import Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np
from numpy.typing import NDArray

from ..io.output import MARK, starting_with
from ..io.pen_drawing import Drawing
from .export import finish_svg
from .results import ARROW, SHAPES, TEXT, InkObject

Path: TypeAlias = NDArray[np.complex128]

BRACKETS = {
    "box": ("[", "]"),
    "diamond": ("{", "}"),
    "parallelogram": ("[/", "/]"),
    "pill": ("([", "])"),
    "circle": ("((", "))"),
}
MERMAID_START = f"%% {MARK}\nflowchart "
MERMAID = starting_with("a Mermaid graph that sketchdet wrote", MERMAID_START.encode())
PAGE_PX, MARGIN_PX, HEAD_PX = 900, 40, 12
SHAFT_SAMPLES = 120
STRAIGHT = 0.05  # A shaft is straightened to within this share of its length.
SQUARE = 0.25  # A piece whose slope is within this of level or upright becomes so.
HOOK_PX = 24
OFF_OUTLINE = 0.4  # A stroke that lies this share of its shape's half height from the outline stays as ink.
SNAP_PX = 45  # An arrow's end that is this near to its shape moves onto it.


def to_mermaid(objects: Sequence[InkObject]) -> str:
    """The graph of shapes and arrows. Writing is not read, so a node is called by its category and number."""
    arrows = [each for each in objects if each.category == ARROW]
    joined = {id(end) for each in arrows for end in (each.source, each.target)}
    nodes = [each for each in objects if each.category not in (ARROW, TEXT) or id(each) in joined]
    nodes.sort(key=lambda each: (each.box[1], each.box[0]))
    numbers = {id(each): number for number, each in enumerate(nodes, 1)}
    lines = []
    for number, node in enumerate(nodes, 1):
        name = "".join(
            each if each.isalnum() or each in " _-" else f"#{ord(each)};" for each in node.category
        )
        opening, closing = BRACKETS.get(node.category, ("(", ")"))
        lines.append(f'n{number}{opening}"{name} {number}"{closing}')
    pairs = sorted((numbers.get(id(each.source), 0), numbers.get(id(each.target), 0)) for each in arrows)
    for count, pair in enumerate(pairs):
        ends = (f"n{number}" if number else f'loose{count}_{end}((" "))' for end, number in enumerate(pair))
        lines.append(" --> ".join(ends))
    centres = np.reshape([np.add(each.box[:2], each.box[2:]) for each in nodes] or [0, 0], (-1, 2))
    across, down = np.ptp(centres, axis=0)
    return (
        MERMAID_START + ("LR" if across > down else "TD") + "".join(f"\n    {line}" for line in lines) + "\n"
    )


def to_tidy_svg(drawing: Drawing, objects: Sequence[InkObject]) -> bytes:
    """The page with clean shapes and arrows in place of the drawn ones. All other ink stays as it is."""
    points = np.concatenate(drawing.strokes or [np.zeros((1, 2))])
    extent = np.ptp(points, axis=0)
    scale, corner = PAGE_PX / (extent.max() or 1), points.min(0)
    strokes = [((stroke - corner) * scale + MARGIN_PX) @ (1, 1j) for stroke in drawing.strokes]
    width, height = extent * scale + 2 * MARGIN_PX
    page = Element("svg", viewBox=f"0 0 {width:.0f} {height:.0f}", fill="none", stroke="black")

    def ink(found: InkObject) -> Path:
        return _sampled([strokes[index] for index in found.strokes])

    def add(paths: Sequence[Path], name: str, width_px: float) -> None:
        group = SubElement(page, "g", {"data-name": name, "stroke-width": str(width_px)})
        for path in paths:
            listed = np.resize(path, max(len(path), 2)).tolist()
            SubElement(group, "polyline", points=" ".join(f"{z.real:.1f},{z.imag:.1f}" for z in listed))

    clean = [each for each in objects if each.category in (*SHAPES, ARROW)]
    outlines = {id(each): _outline(each.category, ink(each)) for each in clean if each.category != ARROW}
    replaced: set[int] = set()
    for each in clean:
        if each.category == ARROW:
            ends = [outlines.get(id(end), ink(end)) if end else None for end in (each.source, each.target)]
            add(_arrow(ink(each), *ends), ARROW, 2)
            replaced.update(each.strokes)
        else:
            add([outlines[id(each)]], each.category, 2)
            line = _sampled([outlines[id(each)]])
            reach = OFF_OUTLINE * min(np.ptp(line.real), np.ptp(line.imag)) / 2
            for index in each.strokes:
                if np.abs(_sampled([strokes[index]], 16)[:, None] - line).min(1).mean() < reach:
                    replaced.add(index)
    add([stroke for index, stroke in enumerate(strokes) if index not in replaced], "ink", 1.3)
    return finish_svg(page)


def _sampled(strokes: Sequence[Path], count: int = SHAFT_SAMPLES) -> Path:
    """About `count` points, evenly spaced along the strokes."""
    along = [np.append(0, np.abs(np.diff(stroke)).cumsum()) for stroke in strokes]
    step = sum(each[-1] for each in along) / count or 1
    return np.concatenate(
        [
            np.interp(np.linspace(0, lengths[-1], int(lengths[-1] / step) + 2), lengths, stroke)
            for lengths, stroke in zip(along, strokes, strict=True)
        ]
    )


def _outline(category: str, points: Path) -> Path:
    """The closed outline of a shape that lies on the points."""
    trim = (0, 100) if category == "diamond" else (3, 97)  # Sides run on past a corner, and bulge.
    (left, right), (top, bottom) = np.percentile(points.real, trim), np.percentile(points.imag, trim)
    centre, x, y = complex(left + right, top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
    turn = np.exp(2j * np.pi * (np.arange(64) + 0.5) / 64)
    square = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    offsets = points - centre
    if category == "circle":
        path = turn * (x + y) / 2
    elif category == "pill":
        path = turn * min(x, y) + max(x - y, 0) * np.sign(turn.real) + 1j * max(y - x, 0) * np.sign(turn.imag)
    elif category == "diamond":
        path = np.array([-1j * y, x, 1j * y, -x])
    elif category == "parallelogram":
        shear = np.mean(offsets.real * offsets.imag) / (np.mean(offsets.imag**2) + 1e-9)
        x = np.percentile(np.abs(offsets.real - shear * offsets.imag), 92)
        path = x * square.real + (shear + 1j) * y * square.imag
    else:
        path = x * square.real + 1j * y * square.imag
    return np.asarray(centre + np.append(path, path[0]))


def _longest_path(points: Path) -> Path:
    """Through the points' minimum spanning tree, which does not depend on how the strokes were drawn."""
    distances = np.abs(points[:, None] - points)
    root = 0
    for _ in range(2):  # The point farthest from any point is one end of the longest path.
        parent, depth = np.full(len(points), root), np.zeros(len(points))
        is_open, gap = np.arange(len(points)) != root, distances[root].copy()
        while is_open.any():
            point = np.where(is_open, gap, np.inf).argmin()
            is_open[point], depth[point] = False, depth[parent[point]] + gap[point]
            closer = is_open & (distances[point] < gap)
            parent[closer], gap[closer] = point, distances[point, closer]
        chain = [int(depth.argmax())]
        while chain[-1] != root:
            chain.append(int(parent[chain[-1]]))
        root = chain[0]
    return points[chain]


def _arrow(points: Path, source: Path | None, target: Path | None) -> list[Path]:
    """The shaft and head of a clean arrow between two outlines."""
    path = _longest_path(points[:: len(points) // (4 * SHAFT_SAMPLES) + 1])
    length = np.abs(np.diff(path)).sum()

    def misfit(tail: complex, tip: complex) -> float:
        gaps = [
            np.abs(end - outline).min()
            for end, outline in ((tail, source), (tip, target))
            if outline is not None
        ]
        return float(sum(gaps) if gaps else -np.count_nonzero(np.abs(points - tip) < 0.25 * length))

    source, target = (None if each is None else _sampled([each], 400) for each in (source, target))
    if misfit(path[-1], path[0]) < misfit(path[0], path[-1]):
        path = path[::-1]
    # The path runs on into a barb, so the tip is the point that lies farthest ahead.
    late = max(int(len(path) * (1 - min(0.6, 5 * HEAD_PX / (length + 1e-9)))), min(len(path) - 1, 1))
    heading = path[late] - path[max(2 * late - len(path), 0)]
    path = path[: late + (path[late:] * heading.conjugate()).real.argmax() + 1]
    pairs = np.column_stack([path.real, path.imag]).astype(np.float32)
    tolerance = float(np.clip(STRAIGHT * length, 0.7 * HEAD_PX, 1.2 * HEAD_PX))
    path = np.resize(shaft := cv2.approxPolyDP(pairs, tolerance, False)[:, 0] @ (1, 1j), max(len(shaft), 2))
    for _ in range(2):  # A short piece at either end is a hook, or what remains of a barb.
        path = path[:0:-1] if len(path) > 2 and abs(path[1] - path[0]) < HOOK_PX else path[::-1]
    for index in range(len(path) - 1):
        step, piece = path[index + 1] - path[index], path[index : index + 2]
        if abs(step.imag) < SQUARE * abs(step.real):
            piece.imag = piece.imag.mean()
        elif abs(step.real) < SQUARE * abs(step.imag):
            piece.real = piece.real.mean()
    for end, inner, outline in ((0, 1, source), (-1, -2, target)):
        way = np.exp(1j * np.angle(path[end] - path[inner]))
        if outline is not None:
            ahead = (outline - path[end]) / way
            hit = ahead[(np.abs(ahead.imag) + 0.1 * np.abs(ahead.real)).argmin()]
            path[end] += way * hit.real * (abs(hit) < SNAP_PX)
    return [path, path[-1] - HEAD_PX * way * np.array([1 + 0.5j, 0, 1 - 0.5j])]
