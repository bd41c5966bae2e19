"""Moves a rough path onto the edges of a photo."""

import math

import cv2
import numpy as np

from ..contour import is_loop
from ..polyline import Indices, Points, length, looped, normals, norms, resample, smooth
from ..raster import Raster, profiles
from ..reading.fairing import fair

WEAKEST_EDGE = 2.0  # In grey levels per pixel.
MOST_POINTS = 2000  # On one path.
# For `tightened`, where a point on a perfect edge earns a reward of 1.
BEND_COST = 0.08  # Per pixel by which two neighbouring points move differently.
DEPTH_COST = 0.3  # For moving by the full reach, so that the outer of two similar edges wins.
LEAST_REWARD = 0.15  # The mean per point. With less, the photo shows no outline, and the mask is kept.
FITTED_SHARE = 0.8  # A path with this share of its length on an edge is left alone.


def _slopes(picture: Raster, points: Points, across: Points, offsets: Points) -> Raster:
    """How fast the colour changes along each normal, at each offset."""
    values = np.atleast_3d(profiles(picture, points, across, np.concatenate([offsets - 0.5, offsets + 0.5])))
    slopes: Raster = np.sqrt(((values[:, len(offsets) :] - values[:, : len(offsets)]) ** 2).mean(2))
    return slopes


def snapped(path: Points, picture: Raster, reach_px: float) -> Points:
    """Moves a path sideways to the steepest change within reach. Where there is none, it stays."""
    closed = is_loop(path)
    points = resample(path, max(1.0, length(path) / MOST_POINTS))
    points = points[:-1] if closed else points
    if len(points) < 8:
        return path
    across, step = normals(points, 3, closed), 0.5
    steps = math.ceil(reach_px / step) + 2
    offsets = np.linspace(-steps * step, steps * step, 2 * steps + 1)
    slopes = cv2.blur(_slopes(picture, points, across, offsets), (1, 5))
    best = slopes[:, 2:-2].argmax(1) + 2
    before, peak, after = (slopes[np.arange(len(points)), best + k] for k in (-2, 0, 2))
    is_edge = (peak >= before) & (peak >= after) & (peak > WEAKEST_EDGE)
    shift = offsets[best] + step * (after - before) / np.maximum(2 * peak - before - after, 1e-9)
    shift, weight = np.where(is_edge, shift, 0), np.where(is_edge, peak, 0)
    # A point that has no edge, or disagrees with its neighbours, follows them.
    sums = smooth(np.column_stack([weight * shift, weight]), 3.0, closed)
    usual = np.clip(sums[:, 0] / np.maximum(sums[:, 1], WEAKEST_EDGE), -reach_px, reach_px)
    shift = np.where(is_edge & (np.abs(shift - usual) < 0.5), shift, usual)
    points = fair(points + across * shift[:, None], closed, 2.0, corner_points=2, corner_depth_px=1.0)
    return looped(points) if closed else points


def tightened(inside: Raster, outline: Points, picture: Raster, reach_px: float) -> Points | None:
    """The outline of the mask `inside`, pulled in to the best unbroken edge within reach.

    `outline` runs clockwise on screen. None if it lies on edges already, or there are none.
    """
    points = smooth(resample(outline, max(1.5, length(outline) / MOST_POINTS))[:-1], 1.0, closed=True)
    across = normals(points, 3, closed=True)
    offsets = -np.arange(-2.0, math.ceil(reach_px) + 1)
    slopes = _slopes(picture, points, across, offsets)
    # Past the middle of a thin part, the edges belong to its other side.
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    slopes *= np.logical_and.accumulate(
        profiles(depth, points, across, offsets) >= -0.6 * offsets - 1, axis=1
    )
    strong = max(float(np.median(slopes.max(1))), WEAKEST_EDGE)
    at_mask = slopes[:, 1:4].max(1)
    if ((at_mask > 0.2 * strong) & (at_mask >= slopes[:, [0, 4]].max(1))).mean() > FITTED_SHARE:
        return None
    # Subtracting the local mean suppresses a soft shadow, whose slope is broad, and keeps a sharp edge.
    crest = np.maximum(slopes - 0.5 * cv2.blur(slopes, (7, 1)) - WEAKEST_EDGE / 4, 0)
    reward = crest / (crest + 0.25 * strong) - DEPTH_COST * np.abs(offsets) / reach_px
    best = _best_loop(reward)
    if reward[np.arange(len(best)), best].mean() < LEAST_REWARD:
        return None
    moved = points + across * offsets[best][:, None]
    return moved[norms(moved - np.roll(moved, 1, 0)) > 0]


def _best_loop(reward: Raster) -> Indices:
    """Picks a column in each row, for the most reward less the cost of changing columns. Rows wrap round."""
    count, columns = reward.shape
    run_up = min(count, 40)
    rows = np.arange(-run_up, count + run_up) % count
    change = BEND_COST * np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    totals = np.zeros((len(rows), columns))
    for k in range(1, len(rows)):
        totals[k] = (totals[k - 1] - change).max(1) + reward[rows[k]]
    chosen = [int(totals[-1].argmax())]
    for total in totals[-2::-1]:
        chosen.append(int((total - change[chosen[-1]]).argmax()))
    return np.array(chosen[::-1][run_up : run_up + count])
