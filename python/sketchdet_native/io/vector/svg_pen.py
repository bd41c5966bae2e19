"""Pen strokes that whiteboard programs, such as Excalidraw, export as filled outlines."""

import re

import numpy as np

from ..pen_drawing import Stroke

# One chain of quadratic curves, which runs down one side of the stroke and back up the other.
PEN_PATH = re.compile(r"\s*+M[^a-zA-Z]++Q[^a-df-zA-PRSU-Z]{150,}+(?:L[^a-zA-Z]++)?(?:[zZ]\s*+)?")
WIDEST = 0.15  # Of a stroke's length. A wider one is a blob, and keeps its outline.
UNEVEN = 3.0  # A stroke is nowhere wider than so many times its median width.
MOST_STEPS = 4000


def pen_line(data: str, ring: Stroke) -> Stroke | None:
    """The line between the two sides of `ring`, if it and the path that it comes from are a pen stroke."""
    if not PEN_PATH.fullmatch(data):
        return None
    points = np.vstack((ring, ring[:1])) @ (1, 1j)
    along = np.r_[0, np.cumsum(np.abs(np.diff(points)))]
    rim = np.interp(np.linspace(0, along[-1], min(max(len(ring), 200), MOST_STEPS)), along, points).tolist()
    # A rung slides along the ribbon. Whichever end keeps it shorter moves next.
    left, right, rungs = 0, len(rim) - 1, []
    while left < right:
        if abs(rim[left + 1] - rim[right]) <= abs(rim[left] - rim[right - 1]):
            left += 1
        else:
            right -= 1
        rungs.append((rim[left], rim[right]))
    ends = np.array(rungs)
    widths = np.abs(ends[:, 0] - ends[:, 1])
    usual = np.median(widths)
    if not usual < WIDEST * along[-1] / 2 or widths.max() > UNEVEN * usual + along[-1] / len(rim):
        return None
    middles = ends.mean(1)
    for _ in range(2):  # The rung swings about in a round cap, so all of that becomes one point.
        cap = int((np.abs(middles - middles[0]) > 1.2 * usual).argmax())
        if not cap:
            return None
        middles = np.r_[middles[:cap].mean(), middles[cap:]][::-1]
    return np.column_stack([middles.real, middles.imag])
