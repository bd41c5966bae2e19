"""Fit clean outlines and shafts to drawn shapes and arrows. Points are complex, in the layout's pixels."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..strokes import Floats, Indices

Path: TypeAlias = NDArray[np.complex128]

HEAD_PX = 12
SHAFT_SAMPLES = 120
STRAIGHT = 0.05  # A shaft is straightened to within this share of its length.
SQUARE = 0.25  # A piece whose slope is within this of level or upright becomes so.
HOOK_PX = 24
SNAP_PX = 45  # An arrow's end that is this near to its shape moves onto it.
REACHED_PX = 8  # An end that is this near to its shape has reached it.
INK_TOLERANCE_PX = 0.3  # Simplified ink stays this near to what was drawn.
GAP_SHARES = (0.003, 0.05)  # Of the page's length. Smaller gaps are flaws, and larger ones part two lines.
MOST_COMPARED = 1000  # Strokes whose ends are compared each with each.
LEAST_GAPS = 3  # A dashed line has so many gaps...
LEAST_GAP_SHARE = 0.15  # ...which make up this share of its length.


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
    along = np.append(0, np.abs(np.diff(path)).cumsum())
    return complex(np.interp(along[-1] / 2, along, path))


def simplified(stroke: Floats) -> Path:
    # By halves, since OpenCV takes a stroke that ends where it starts for a polygon, and moves its start.
    halves = np.array_split(stroke.astype(np.float32), min(2, len(stroke)))
    kept = [cv2.approxPolyDP(half, INK_TOLERANCE_PX, False)[:, 0] for half in halves]
    return np.asarray(np.concatenate(kept) @ (1, 1j), np.complex128)


def without_gaps(strokes: list[Path], page_px: float) -> list[Path]:
    """Strokes whose ends nearly meet, as traced ones do at a fork, drawn on to their common point."""
    if not 1 < len(strokes) <= MOST_COMPARED:
        return strokes
    ends = np.concatenate([stroke[[0, -1]] for stroke in strokes])
    is_near = np.abs(ends[:, None] - ends) < GAP_SHARES[0] * page_px
    forks = (is_near @ ends / is_near.sum(1)).reshape(-1, 2, 1)
    # Only at a fork do three ends meet.
    is_fork = (is_near.sum(1) > 2).reshape(-1, 2).tolist()
    return [
        np.concatenate([first[: int(starts)], stroke, last[: int(stops)]])
        for stroke, (first, last), (starts, stops) in zip(strokes, forks, is_fork, strict=True)
    ]


def is_dashed(strokes: Sequence[Path], page_px: float) -> bool:
    """Whether gaps make up much of the shortest tree that joins the strokes by their ends."""
    if not LEAST_GAPS < len(strokes) <= MOST_COMPARED:
        return False
    ends = np.array([stroke[[0, -1]] for stroke in strokes])
    distances = np.abs(ends[:, None, :, None] - ends[None, :, None]).min((2, 3))
    gaps = distances[np.arange(len(ends)), _spanning_tree(distances, 0)[0]]
    gaps = gaps[(gaps > GAP_SHARES[0] * page_px) & (gaps < GAP_SHARES[1] * page_px)]
    drawn = sum(np.abs(np.diff(stroke)).sum() for stroke in strokes)
    return len(gaps) >= LEAST_GAPS and bool(gaps.sum() > LEAST_GAP_SHARE * (drawn + gaps.sum()))


def sampled(strokes: Sequence[Path], count: int = SHAFT_SAMPLES) -> Path:
    """About `count` points, evenly spaced along the strokes."""
    along = [np.append(0, np.abs(np.diff(stroke)).cumsum()) for stroke in strokes]
    step = sum(lengths[-1] for lengths in along) / count or 1
    return np.concatenate(
        [
            np.interp(np.linspace(0, lengths[-1], int(lengths[-1] / step) + 2), lengths, stroke)
            for lengths, stroke in zip(along, strokes, strict=True)
        ]
    )


def clean_outline(category: str, points: Path) -> Path:
    """The closed outline of a shape that lies on the points."""
    trim = (
        (0, 100) if category in ("diamond", "circle") else (3, 97)
    )  # Sides run on past a corner, and bulge.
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
    """Through the points' minimum spanning tree, which does not depend on how the strokes were drawn."""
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
    """The corners of a clean arrow between two outlines, from its tail to its tip."""
    path = _longest_path(points[:: len(points) // (4 * SHAFT_SAMPLES) + 1])
    length = np.abs(np.diff(path)).sum()

    def misfit(tail: complex, tip: complex) -> float:
        gaps = [
            np.abs(end - outline).min()
            for end, outline in ((tail, source), (tip, target))
            if outline is not None
        ]
        return float(sum(gaps) if gaps else -np.count_nonzero(np.abs(points - tip) < 0.25 * length))

    source, target = (None if outline is None else sampled([outline], 400) for outline in (source, target))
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
            nearest = outline[np.abs(outline - path[end]).argmin()]
            # It passes by or stops short, so it gets a last turn. Deep within a frame, it ends at a lane.
            gap, is_within = abs(nearest - path[end]), all(0 < x < 1 for x in within_box(path[end], outline))
            if gap > REACHED_PX and (gap < SNAP_PX or not is_within):
                path = np.append(path, nearest) if end else np.append(nearest, path)
    return path


def arrow_head(shaft: Path) -> Path:
    way = np.exp(1j * np.angle(shaft[-1] - shaft[-2]))
    return np.asarray(shaft[-1] - HEAD_PX * way * np.array([1 + 0.5j, 0, 1 - 0.5j]))
