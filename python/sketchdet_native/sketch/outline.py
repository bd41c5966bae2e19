"""The subpixel edges of filled regions."""

import cv2
import numpy as np

from .polyline import Points, Raster, looped, smooth, without_repeats

HALF = 127.5


def outlines(coverage: Raster, shortest_px: float) -> list[Points]:
    """Closed paths on the half-coverage level. The map's rim must be empty."""
    borders, _ = cv2.findContours((coverage > HALF).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    edges = [_edge(coverage, border[:, 0]) for border in borders if len(border) >= max(shortest_px, 2)]
    return [looped(smooth(without_repeats(edge), 1.0, closed=True)) for edge in edges]


# The eight steps of a chain code, clockwise on screen from east, and the code of step (dx, dy).
STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
CODES = np.array([[5, 6, 7], [4, 0, 0], [3, 2, 1]])


def _edge(coverage: Raster, border: Raster) -> Points:
    """One point on each pixel side that a chain of border pixels turns to the outside."""
    step = np.roll(border, -1, 0) - border
    leaving = CODES[step[:, 1] + 1, step[:, 0] + 1]
    back = (np.roll(leaving, 1) + 4) % 8
    # The outside is swept anticlockwise, from the pixel we came from to the one we go to.
    turns = np.arange(1, 8)
    sides = (back[:, None] - turns) % 8
    pixel, turn = np.nonzero((sides % 2 == 0) & (turns <= ((back - leaving - 1) % 8)[:, None]))
    inside, outward = border[pixel], STEPS[sides[pixel, turn]]
    outside = inside + outward
    high = coverage[inside[:, 1], inside[:, 0]].astype(np.float64)
    low = coverage[outside[:, 1], outside[:, 0]]
    edge: Points = inside + 0.5 + outward * ((high - HALF) / (high - low))[:, None]
    return edge
