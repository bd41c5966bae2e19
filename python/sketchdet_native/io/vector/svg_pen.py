"""Pen strokes that whiteboard programs, such as Excalidraw, export as filled outlines."""

import re

import numpy as np

from ..pen_drawing import Stroke

# One chain of quadratic curves, which runs down one side of the stroke and back up the other.
PEN_PATH = re.compile(r"\s*+M[^a-zA-Z]++Q[^a-df-zA-PRSU-Z]{150,}+(?:L[^a-zA-Z]++)?(?:[zZ]\s*+)?")
MAX_WIDTH_OVER_LENGTH = 0.15  # A wider shape is a blob, and keeps its outline.
MAX_WIDTH_OVER_MEDIAN = 3.0  # A pen stroke is nowhere wider than this multiple of its median width.
MIN_RIM_POINTS = 200
MAX_RIM_POINTS = 4000
CAP_LENGTH_OVER_WIDTH = 1.2  # How far a stroke's round cap reaches along its centre line.


def pen_line(data: str, ring: Stroke) -> Stroke | None:
    """The centre line of a filled outline, or None if the outline is not a pen stroke.

    `data` is the path's `d` attribute, and `ring` is that path as a polyline.
    """
    if not PEN_PATH.fullmatch(data):
        return None
    points = np.vstack((ring, ring[:1])) @ (1, 1j)
    along = np.r_[0, np.cumsum(np.abs(np.diff(points)))]
    rim = np.interp(
        np.linspace(0, along[-1], min(max(len(ring), MIN_RIM_POINTS), MAX_RIM_POINTS)), along, points
    ).tolist()
    # Pair the points of the two sides, like the rungs of a ladder. At each step, advance on the side that
    # gives the shorter rung.
    left, right, rungs = 0, len(rim) - 1, []
    while left < right:
        if abs(rim[left + 1] - rim[right]) <= abs(rim[left] - rim[right - 1]):
            left += 1
        else:
            right -= 1
        rungs.append((rim[left], rim[right]))
    ends = np.array(rungs)
    widths = np.abs(ends[:, 0] - ends[:, 1])
    median_width = np.median(widths)
    if not median_width < MAX_WIDTH_OVER_LENGTH * along[
        -1
    ] / 2 or widths.max() > MAX_WIDTH_OVER_MEDIAN * median_width + along[-1] / len(rim):
        return None
    middles = ends.mean(1)
    for _ in range(2):  # In a round cap the rungs' middles wander, so at each end merge them into one point.
        cap = int((np.abs(middles - middles[0]) > CAP_LENGTH_OVER_WIDTH * median_width).argmax())
        if not cap:
            return None
        middles = np.r_[middles[:cap].mean(), middles[cap:]][::-1]
    return np.column_stack([middles.real, middles.imag])
