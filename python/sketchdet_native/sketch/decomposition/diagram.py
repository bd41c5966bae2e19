"""Draws a decomposition: parts in colour, joints as rings, and a dot between segments."""

import cv2
import numpy as np

from ..polyline import Points, bounds
from ..raster import SUBCELL_BITS, Raster, fixed_point
from .part_tree import PartTree

# RGB, one per part; the root is slate.
COLOURS = (
    (52, 64, 84), (230, 57, 70), (0, 140, 220), (40, 165, 70), (245, 140, 0), (150, 70, 200),
    (0, 175, 175), (235, 90, 180), (150, 100, 40), (150, 170, 0), (60, 70, 230), (140, 20, 60),
)  # fmt: skip
BODY = (236, 238, 242)
LINK = (165, 170, 180)  # The line from a part's joint to its parent's.
PAPER = (255, 255, 255)


def draw_parts(tree: PartTree, side_px: int = 640) -> Raster:
    """A square RGB picture. Inner segments are drawn thinner than outer ones."""
    low, high = bounds([segment.points for segment in tree.segments])
    scale = 0.9 * side_px / (high - low).max()
    pen = max(2, round(side_px / 200))
    picture = np.full((side_px, side_px, 3), PAPER, np.uint8)

    def placed(lines: list[Points]) -> list[Raster]:
        return fixed_point([(line - (low + high) / 2) * scale + side_px / 2 for line in lines])

    def line(points: Points, colour: tuple[int, int, int], width: int) -> None:
        cv2.polylines(picture, placed([points]), False, colour, width, cv2.LINE_AA, SUBCELL_BITS)

    def disc(point: Points, colour: tuple[int, int, int], radius: float) -> None:
        centre, size = placed([point])[0].tolist(), round(radius * (1 << SUBCELL_BITS))
        cv2.circle(picture, centre, size, colour, cv2.FILLED, cv2.LINE_AA, SUBCELL_BITS)

    if tree.body:
        cv2.fillPoly(picture, placed(list(tree.body)), BODY, cv2.LINE_AA, SUBCELL_BITS)
    for part in tree.parts[1:]:
        line(np.array([part.joint, tree.parts[part.parent].joint]), LINK, 1)
    for segment in tree.segments:
        line(segment.points, COLOURS[segment.part], pen if segment.outer else pen // 2)
    for segment in tree.segments:
        for end in segment.points[[0, -1]]:
            disc(end, COLOURS[segment.part], 1.3 * pen)
    for index, part in enumerate(tree.parts):
        disc(part.joint, COLOURS[index], 2.4 * pen)
        disc(part.joint, PAPER, 1.2 * pen)
    return picture
