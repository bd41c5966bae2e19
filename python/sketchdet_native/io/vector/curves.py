"""What the vector readers share: flattening curves, joining loose pieces, and counting against limits."""

from collections import defaultdict

import numpy as np

from .. import limits
from ..pen_drawing import Stroke, check_coordinates

MAX_FLATTENING_ERROR = 1e-4  # How far a polyline may stray from its curve, as a share of the curve's size.
MAX_JOIN_GAP = 1e-6  # Ends that are nearer than about this share of the drawing's size are one point.
BINOMIALS = {2: (1, 2, 1), 3: (1, 3, 3, 1)}


def flatten(chain: list[list[complex]]) -> Stroke:
    """One polyline for a chain of lines and Bézier curves. Each is given by its control points, as x + iy."""
    controls = np.array([point for curve in chain for point in curve], np.complex128)
    check_coordinates(controls, "a path")
    # Estimate the chain's size from below. A cubic's control points span at most 4 times the curve.
    ends = np.array([chain[0][0], *(curve[-1] for curve in chain)], np.complex128)
    size = max(np.ptp(ends.real), np.ptp(ends.imag), np.ptp(controls.real) / 4, np.ptp(controls.imag) / 4)
    points = [chain[0][0]]
    for curve in chain:
        if (degree := len(curve) - 1) > 1 and size > 0:
            # Evenly spaced points, as many as Wang's bound on the second differences asks for.
            bend = max(abs(a - 2 * b + c) for a, b, c in zip(curve, curve[1:], curve[2:], strict=False))
            steps = int((degree * (degree - 1) * bend / size / (8 * MAX_FLATTENING_ERROR)) ** 0.5) + 1
            t, k = np.arange(1, steps)[:, None] / steps, np.arange(degree + 1)
            points += (t**k * (1 - t) ** k[::-1] * BINOMIALS[degree] @ curve).tolist()
        points.append(curve[-1])
        limits.POINTS.check(len(points), "a path")
    line = np.array(points, np.complex128)
    return np.asarray(np.column_stack((line.real, line.imag))[np.append(True, line[1:] != line[:-1])])


def bounds(strokes: list[Stroke]) -> Stroke:
    """The strokes' bounding box, as [[x0, y0], [x1, y1]]."""
    points = np.concatenate(strokes)
    return np.array([points.min(axis=0), points.max(axis=0)])


def join_ends(strokes: list[Stroke]) -> list[Stroke]:
    """Join strokes wherever exactly two ends meet. End 2i is the start of stroke i, and 2i + 1 its end."""
    ends = np.concatenate([stroke[[0, -1]] for stroke in strokes])
    cell = MAX_JOIN_GAP * np.ptp(np.concatenate(strokes), axis=0).max() or 1
    meeting = defaultdict(list)
    for index, (x, y) in enumerate(np.rint((ends - ends[0]) / cell).tolist()):
        meeting[x, y].append(index)
    partner = {pair[side]: pair[1 - side] for pair in meeting.values() if len(pair) == 2 for side in (0, 1)}

    joined = []
    taken = set()
    # Open chains are entered at a loose end, so that only loops are left for the second pass.
    for first in [end for end in range(len(ends)) if end not in partner] + list(range(0, len(ends), 2)):
        pieces: list[Stroke] = []
        end: int | None = first
        while end is not None and end // 2 not in taken:
            taken.add(end // 2)
            stroke = strokes[end // 2][::-1] if end % 2 else strokes[end // 2]
            pieces.append(stroke[1:] if pieces else stroke)
            end = partner.get(end ^ 1)
        if pieces:
            joined.append(np.concatenate(pieces))
            if end == first:
                joined[-1][-1] = joined[-1][0]
    return joined


class Expansion:
    """Counts elements, strokes and points against the limits, with every copy of a reused element.

    Through reuse, a small file can describe a huge drawing.
    """

    def __init__(self) -> None:
        self._elements = self._strokes = self._points = 0

    def add_elements(self, count: int, depth: int) -> None:
        self._elements += count
        limits.ELEMENTS.check(self._elements, "the drawing")
        limits.NESTING.check(depth, "the drawing nests too deeply or contains itself")

    def add_stroke(self, stroke: Stroke) -> Stroke:
        self._strokes, self._points = self._strokes + 1, self._points + len(stroke)
        limits.STROKES.check(self._strokes, "the drawing")
        limits.POINTS.check(self._points, "the drawing")
        return stroke
