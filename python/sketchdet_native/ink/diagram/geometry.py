"""Fits clean outlines to drawn shapes, and clean shafts to drawn arrows.

Points are complex numbers, x + iy, in the pixels of the exported page.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..strokes import Floats, Indices, arc_lengths

Path: TypeAlias = NDArray[np.complex128]

HEAD_PX = 12  # The length of a clean arrowhead.
SHAFT_SAMPLES = 120
OUTLINE_SAMPLES = 400
MAX_STRAIGHTENING_SHARE = 0.05  # A shaft is straightened to within this share of its length.
MAX_AXIS_SNAP_SLOPE = 0.25  # A piece of a shaft that slants less is made horizontal or vertical.
MAX_HOOK_PX = 24  # A shorter piece at either end of a shaft is dropped.
MAX_SNAP_PX = 45  # An arrow's end that is this near to its shape moves onto it.
MAX_END_GAP_PX = 8  # An end that is this near to its shape needs no further piece to reach it.
MAX_SIMPLIFYING_ERROR_PX = 0.3  # Simplified strokes stay this near to what was drawn.
# The gaps of a dashed line, as shares of the page's longer side. A smaller one is a flaw of tracing, and a
# larger one separates two lines.
MIN_DASH_GAP_PAGE_SHARE = 0.003
MAX_DASH_GAP_PAGE_SHARE = 0.05
MIN_DASH_GAPS = 3  # A dashed line has at least this many gaps.
MIN_DASH_GAP_LENGTH_SHARE = 0.25  # Together, its gaps make up more than this share of its length.
MAX_PAIRED_STROKES = 1000  # With more strokes, comparing every end with every other would take too long.


def bounds(paths: Sequence[Path]) -> tuple[complex, complex]:
    """The top left and the bottom right corner."""
    points = np.concatenate(paths)
    return complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())


def within_box(point: complex, outline: Path) -> tuple[float, float]:
    """Where a point lies in an outline's box, from 0 to 1 along each side."""
    low, high = bounds([outline])
    offset, size = point - low, high - low + 1e-9 * (1 + 1j)
    return float(np.clip(offset.real / size.real, 0, 1)), float(np.clip(offset.imag / size.imag, 0, 1))


def halfway(path: Path) -> complex:
    along = arc_lengths(path)
    return complex(np.interp(along[-1] / 2, along, path))


def simplify_line(stroke: NDArray[Any], tolerance: float) -> NDArray[Any]:
    """The (n, 2) float32 or int32 points, without those that a line within `tolerance` does not need."""
    # Simplify each half alone: OpenCV treats a stroke that ends where it starts as a polygon, and moves its
    # start.
    halves = np.array_split(stroke, min(2, len(stroke)))
    return np.concatenate([cv2.approxPolyDP(half, tolerance, False)[:, 0] for half in halves])


def simplified(stroke: Floats) -> Path:
    kept = simplify_line(stroke.astype(np.float32), MAX_SIMPLIFYING_ERROR_PX)
    return np.asarray(kept @ (1, 1j), np.complex128)


def without_gaps(strokes: list[Path], page_px: float) -> list[Path]:
    """The strokes, extended to meet wherever three or more ends nearly do. Tracing leaves gaps at forks."""
    if not 1 < len(strokes) <= MAX_PAIRED_STROKES:
        return strokes
    ends = np.concatenate([stroke[[0, -1]] for stroke in strokes])
    is_near = np.abs(ends[:, None] - ends) < MIN_DASH_GAP_PAGE_SHARE * page_px
    forks = (is_near @ ends / is_near.sum(1)).reshape(-1, 2, 1)
    # Only at a fork do three ends meet.
    is_fork = (is_near.sum(1) > 2).reshape(-1, 2).tolist()
    return [
        np.concatenate([first[: int(starts)], stroke, last[: int(stops)]])
        for stroke, (first, last), (starts, stops) in zip(strokes, forks, is_fork, strict=True)
    ]


def is_dashed(strokes: Sequence[Path], page_px: float) -> bool:
    """Whether gaps make up much of the shortest tree that joins the strokes by their ends."""
    if not MIN_DASH_GAPS < len(strokes) <= MAX_PAIRED_STROKES:
        return False
    ends = np.array([stroke[[0, -1]] for stroke in strokes])
    distances = np.abs(ends[:, None, :, None] - ends[None, :, None]).min((2, 3))
    gaps = distances[np.arange(len(ends)), _spanning_tree(distances, 0)[0]]
    gaps = gaps[(gaps > MIN_DASH_GAP_PAGE_SHARE * page_px) & (gaps < MAX_DASH_GAP_PAGE_SHARE * page_px)]
    drawn = sum(np.abs(np.diff(stroke)).sum() for stroke in strokes)
    return len(gaps) >= MIN_DASH_GAPS and bool(gaps.sum() > MIN_DASH_GAP_LENGTH_SHARE * (drawn + gaps.sum()))


def sampled(strokes: Sequence[Path], count: int = SHAFT_SAMPLES) -> Path:
    """About `count` points, evenly spaced along the strokes."""
    along = [arc_lengths(stroke) for stroke in strokes]
    step = sum(lengths[-1] for lengths in along) / count or 1
    return np.concatenate(
        [
            np.interp(np.linspace(0, lengths[-1], int(lengths[-1] / step) + 2), lengths, stroke)
            for lengths, stroke in zip(along, strokes, strict=True)
        ]
    )


def clean_outline(category: str, points: Path) -> Path:
    """The closed outline of the ideal shape of this category that fits the points."""
    # Drawn sides overshoot their corners and bulge, so the outermost points are ignored. A diamond or a
    # circle touches its box only at those points, so it keeps them.
    trim = (0, 100) if category in ("diamond", "circle") else (3, 97)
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


def _spanning_tree(distances: Floats, root: int) -> tuple[Indices, Floats]:
    """Each point's parent in the minimum spanning tree, and its distance from the root along the tree."""
    parent, depth = np.full(len(distances), root), np.zeros(len(distances))
    is_open, gap = np.arange(len(distances)) != root, distances[root].copy()
    while is_open.any():
        point = np.where(is_open, gap, np.inf).argmin()
        is_open[point], depth[point] = False, depth[parent[point]] + gap[point]
        closer = is_open & (distances[point] < gap)
        parent[closer], gap[closer] = point, distances[point, closer]
    return parent, depth


def _longest_path(points: Path) -> Path:
    """The longest path in the points' minimum spanning tree. It does not depend on the strokes' order."""
    distances = np.abs(points[:, None] - points)
    root = 0
    for _ in range(2):  # The point farthest from any point is one end of the longest path.
        parent, depth = _spanning_tree(distances, root)
        chain = [int(depth.argmax())]
        while chain[-1] != root:
            chain.append(int(parent[chain[-1]]))
        root = chain[0]
    return points[chain]


def clean_shaft(points: Path, source: Path | None, target: Path | None) -> Path:
    """The vertices of a clean arrow along `points`, from its tail to its tip.

    `source` and `target` are the outlines that it joins, or None for a loose end.
    """
    path = _longest_path(points[:: len(points) // (4 * SHAFT_SAMPLES) + 1])
    length = np.abs(np.diff(path)).sum()

    def misfit(tail: complex, tip: complex) -> float:
        """The gaps from the ends to their outlines. With no outline, the tip is the end with more ink."""
        gaps = [
            np.abs(end - outline).min()
            for end, outline in ((tail, source), (tip, target))
            if outline is not None
        ]
        return float(sum(gaps) if gaps else -np.count_nonzero(np.abs(points - tip) < 0.25 * length))

    source, target = (
        None if outline is None else sampled([outline], OUTLINE_SAMPLES) for outline in (source, target)
    )
    if misfit(path[-1], path[0]) < misfit(path[0], path[-1]):
        path = path[::-1]
    # The longest path continues into one barb of the head. The tip is its point that lies farthest ahead.
    late = max(int(len(path) * (1 - min(0.6, 5 * HEAD_PX / (length + 1e-9)))), min(len(path) - 1, 1))
    heading = path[late] - path[max(2 * late - len(path), 0)]
    path = path[: late + (path[late:] * heading.conjugate()).real.argmax() + 1]
    pairs = np.column_stack([path.real, path.imag]).astype(np.float32)
    tolerance = float(np.clip(MAX_STRAIGHTENING_SHARE * length, 0.7 * HEAD_PX, 1.2 * HEAD_PX))
    path = np.resize(shaft := cv2.approxPolyDP(pairs, tolerance, False)[:, 0] @ (1, 1j), max(len(shaft), 2))
    # Drop a short piece at either end: it is a hook, or the rest of a barb. Each pass reverses the path.
    for _ in range(2):
        path = path[:0:-1] if len(path) > 2 and abs(path[1] - path[0]) < MAX_HOOK_PX else path[::-1]
    for index in range(len(path) - 1):
        step, piece = path[index + 1] - path[index], path[index : index + 2]
        if abs(step.imag) < MAX_AXIS_SNAP_SLOPE * abs(step.real):
            piece.imag = piece.imag.mean()
        elif abs(step.real) < MAX_AXIS_SNAP_SLOPE * abs(step.imag):
            piece.real = piece.real.mean()
    # Extend or shorten each end along its direction, until it meets its outline.
    for end, inner, outline in ((0, 1, source), (-1, -2, target)):
        way = np.exp(1j * np.angle(path[end] - path[inner]))
        if outline is not None:
            ahead = (outline - path[end]) / way
            hit = ahead[(np.abs(ahead.imag) + 0.1 * np.abs(ahead.real)).argmin()]
            path[end] += way * hit.real * (abs(hit) < MAX_SNAP_PX)
            nearest = outline[np.abs(outline - path[end]).argmin()]
            # If the end still misses the outline, add a piece that reaches it. An end deep inside an outline
            # stays, since it ends at a lane of a frame.
            gap, is_within = abs(nearest - path[end]), all(0 < x < 1 for x in within_box(path[end], outline))
            if gap > MAX_END_GAP_PX and (gap < MAX_SNAP_PX or not is_within):
                path = np.append(path, nearest) if end else np.append(nearest, path)
    return path


def arrow_head(shaft: Path) -> Path:
    way = np.exp(1j * np.angle(shaft[-1] - shaft[-2]))
    return np.asarray(shaft[-1] - HEAD_PX * way * np.array([1 + 0.5j, 0, 1 - 0.5j]))
