"""The filled shape that a sketch's lines enclose, on a small canvas of fixed size.

Lengths here are in the canvas's cells; the sketch's diagonal is `DIAGONAL` of them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..contour import is_loop
from ..polyline import Points, bounds, distances, length, resample
from ..raster import SUBCELL_BITS, Raster, borders, cells_at, fixed_point, square

DIAGONAL = 256.0
MARGIN = 8  # Empty cells around the sketch.
WIDEST_BRIDGE = 0.3 * DIAGONAL  # The widest opening in the outline that is closed before filling.
WIDEST_MOUTH = 0.4  # The two ends of one stroke are also joined up to this share of the stroke's length.
LEAST_LOOSE_GAP = 0.03 * DIAGONAL  # An end is loose if no line is nearer than this.
SMALLEST_BODY_AREA = 25  # In cells. A smaller enclosed area is left out of the body.


@dataclass(frozen=True)
class Body:
    shape: Raster  # 1 on the lines and on all that they enclose
    rim: Raster  # 1 near the outside of `shape`
    polygons: list[Points]  # the enclosed area and its holes, even-odd


def fill_body(paths: list[Points]) -> Body:
    width, height = np.ceil(bounds(paths)[1]).astype(int) + MARGIN
    lines = np.zeros((height, width), np.uint8)
    cv2.polylines(lines, fixed_point(paths + _bridges(paths)), False, 1, shift=SUBCELL_BITS)
    shape = np.zeros_like(lines)
    cv2.drawContours(shape, borders(lines), -1, 1, cv2.FILLED)
    rim = 1 - cv2.erode(shape, square(7))
    return Body(shape, rim, _polygons(paths, shape, rim))


def _bridges(paths: list[Points]) -> list[Points]:
    """Straight lines from each loose end to a loose end nearby, or else to the nearest line."""
    open_paths = [k for k, path in enumerate(paths) if not is_loop(path)]
    if not open_paths:
        return []
    spacing = max(2.0, sum(map(length, paths)) / 4000)
    sampled = [resample(path, spacing) for path in paths]
    firsts = np.cumsum([0, *map(len, sampled)])
    samples = np.concatenate(sampled)
    owners = np.repeat(open_paths, 2)
    tips = np.array([tip for k in open_paths for tip in (firsts[k], firsts[k + 1] - 1)])
    gaps = distances(samples[tips], samples)
    for row, (tip, owner) in enumerate(zip(tips, owners, strict=True)):
        same_stroke = np.arange(firsts[owner], firsts[owner + 1])
        # An end may be bridged to its own stroke only where the stroke has curled back towards it.
        gaps[row, same_stroke[np.abs(same_stroke - tip) * spacing <= 2.5 * gaps[row, same_stroke] + 8]] = (
            np.inf
        )
    nearest, reach = gaps.argmin(1), gaps.min(1)
    loose = reach > LEAST_LOOSE_GAP
    between = np.where(loose & loose[:, None], gaps[:, tips], np.inf)
    partner = between.argmin(1)
    bridges = []
    for row, tip in enumerate(tips):
        widest = min(WIDEST_BRIDGE, 3 * reach[row])
        if partner[row] == row ^ 1:  # a stroke's own two ends, as at the mouth of a U
            widest = max(widest, WIDEST_MOUTH * spacing * len(sampled[owners[row]]))
        if partner[partner[row]] == row and between[row, partner[row]] < widest:
            bridges.append(samples[[min(tip, tips[partner[row]]), max(tip, tips[partner[row]])]])
        elif reach[row] < WIDEST_BRIDGE / 4:
            bridges.append(samples[[tip, nearest[row]]])
    return bridges


def _polygons(paths: list[Points], shape: Raster, rim: Raster) -> list[Points]:
    """The body as polygons. A single loop is used as it is; any other outline is traced from the canvas."""
    loops = [path for path in paths if is_loop(path)]
    if len(paths) == 1 and loops:
        return [loops[0][:-1]]
    holes = [loop[:-1] for loop in loops if not cells_at(rim, resample(loop, 2.0)).any()]
    enclosed = cv2.morphologyEx(shape, cv2.MORPH_OPEN, square(3))
    outsides = [border for border in borders(enclosed) if cv2.contourArea(border) > SMALLEST_BODY_AREA]
    return [cv2.approxPolyDP(border, 0.7, True)[:, 0].astype(np.float64) for border in outsides] + holes
