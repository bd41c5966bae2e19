"""The contours of an object in one photo: its outline, and the inner edges that are likely to recur."""

import math

import cv2
import numpy as np

from ..errors import InputError
from .contour import Contour, is_loop
from .coverage import HALF, cropped_ink
from .fairing import fair
from .joining import join_gaps, join_meeting
from .outline import outlines
from .polyline import (
    Flags,
    Points,
    diagonal_of,
    length,
    looped,
    normals,
    norms,
    resample,
    runs,
    smooth,
    turning,
)
from .raster import Raster, cells_at, profiles, shrunk, square, surroundings
from .skeleton import branches, thin
from .strokes import longest_first

SMALLEST_OBJECT_PX = 8
EDGE_DIAGONAL_PX = 260  # the most at which inner edges are sought
SNAP_PX = 1.5  # how far a mask's edge may move to reach the photo's
# Fractions of the object's diagonal.
CLEARANCE = 0.025  # between the outline and an inner edge
SHORTEST_INNER = 0.16
INNER_SHARE = 1.0  # the inner edges' total length, as a share of the outline's
MOST_INNER = 12
# An inner edge's strength, as a share of the outline's, and in grey levels per pixel.
WEAKEST_SHARE, WEAKEST = 0.22, 2.0
WIGGLIEST = np.radians(25)  # mean turn over a reach of four pixels


def example_contours(photo: Raster, mask: Flags, name: str, slack: float = 0.0) -> list[Contour]:
    """`slack` is how far off the mask may be beyond `SNAP_PX`, as a share of the object's diagonal."""
    rectangle = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    if max(rectangle[2:]) < SMALLEST_OBJECT_PX:
        raise InputError(f"{name}: is blank, or marks less than {SMALLEST_OBJECT_PX} pixels across")
    if mask.all():
        raise InputError(f"{name}: marks the whole photo; it should be white on the object alone")
    rows, columns = surroundings(rectangle, 12)
    crop, inside = np.ascontiguousarray(photo[rows, columns]), mask[rows, columns] * np.uint8(255)
    ink = cropped_ink(inside)
    edges = [ink.in_picture(path) for path in outlines(ink.coverage, math.hypot(*ink.coverage.shape))]
    if not edges:
        raise InputError(f"{name}: is blank but for specks")
    diagonal = diagonal_of(edges)
    blurred = cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 0.7)
    paths = [_snapped(path, blurred, SNAP_PX + slack * diagonal) for path in edges]
    shrink = math.ceil(diagonal / EDGE_DIAGONAL_PX)
    inner = _inner_edges(shrunk(crop, shrink), shrunk(inside, shrink), [edge / shrink for edge in edges])
    paths += [_snapped(path * shrink, blurred, SNAP_PX * shrink) for path in inner]
    return [Contour.from_path(path + np.array([columns.start, rows.start])) for path in paths]


def _snapped(path: Points, picture: Raster, reach_px: float) -> Points:
    """Moves a path sideways to the steepest change within reach. Where there is none, it stays."""
    closed = is_loop(path)
    points = resample(path, 1.0)
    points = points[:-1] if closed else points
    if len(points) < 8:
        return path
    across = normals(points, 3, closed)
    step = 0.5
    offsets = np.arange(-math.ceil(reach_px / step) - 2, math.ceil(reach_px / step) + 3) * step
    values = np.atleast_3d(profiles(picture, points, across, offsets))
    slope = np.sqrt(((values[:, 2:] - values[:, :-2]) ** 2).mean(2))
    slope = cv2.blur(slope, (1, 5))
    best = slope[:, 1:-1].argmax(1) + 1
    before, peak, after = (slope[np.arange(len(points)), best + k] for k in (-1, 0, 1))
    is_peak = (peak >= before) & (peak >= after) & (peak > WEAKEST)
    shift = offsets[best + 1] + step * (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-9)
    # Targets are averaged along the path, each by its strength, so that a gap follows its neighbours.
    weight = np.where(is_peak, peak, 0)
    moved = points + across * np.where(is_peak, shift, 0)[:, None]
    sums = smooth(np.column_stack([weight * np.where(is_peak, shift, 0), weight]), 3.0, closed)
    eased = (
        points + across * np.clip(sums[:, 0] / np.maximum(sums[:, 1], WEAKEST), -reach_px, reach_px)[:, None]
    )
    agrees = is_peak & (norms(moved - eased) < 0.5)
    points = fair(np.where(agrees[:, None], moved, eased), closed, 2.0, blunt=2, blunt_px=1.0)
    return looped(points) if closed else points


def _gradient(picture: Raster, sigma: float) -> tuple[Raster, Raster]:
    """In grey levels per pixel, from the channel that changes most."""
    blurred = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)
    dx, dy = (np.atleast_3d(cv2.Sobel(blurred, -1, *order, scale=1 / 8)) for order in ((1, 0), (0, 1)))
    strongest = (dx * dx + dy * dy).argmax(2)[..., None]
    return np.take_along_axis(dx, strongest, 2)[..., 0], np.take_along_axis(dy, strongest, 2)[..., 0]


def _inner_edges(picture: Raster, inside: Raster, edges: list[Points]) -> list[Points]:
    """Long, smooth edges that are steps at two scales, unlike texture, glints and soft shading."""
    diagonal = diagonal_of(edges)
    fine, coarse = _gradient(picture, 1.0), _gradient(picture, 2.0)
    strength = np.hypot(*fine)

    def along(values: Raster, points: Points) -> Raster:
        return cells_at(values, np.clip(points - 0.5, 0, np.array(values.shape[::-1]) - 1))

    outline_strength = float(np.median(along(cv2.dilate(strength, square(3)), edges[0])))
    weakest = max(WEAKEST, WEAKEST_SHARE * outline_strength)
    dx, dy = ((16 * each).astype(np.int16) for each in fine)
    found = cv2.Canny(dx, dy, 8 * weakest, 16 * weakest, L2gradient=True) > 0
    found &= cv2.distanceTransform((inside > HALF).view(np.uint8), cv2.DIST_L2, 3) > max(
        3, CLEARANCE * diagonal
    )
    chains = join_meeting([path - 1 for path in branches(thin(np.pad(found, 1)), 4)], diagonal)
    pieces = [piece for chain in longest_first(chains) for piece in _smooth_pieces(chain)]
    persistence = np.hypot(*coarse) / np.maximum(strength, 1e-6)
    ranked = []
    for path in pieces:
        mean = float(along(strength, path).mean())
        # Doubling the blur keeps about 0.6 of a step's slope, less of a thin line's and all of a ramp's.
        if mean > weakest and 0.3 < np.median(along(persistence, path)) < 0.88:
            ranked.append(path)
    kept, room = [], INNER_SHARE * length(edges[0])
    joined = [path for path in join_gaps(ranked, diagonal / 2) if length(path) > SHORTEST_INNER * diagonal]
    for path in sorted(joined, key=lambda path: -float(np.sqrt(along(strength, path)).sum())):
        if length(path) <= room and len(kept) < MOST_INNER:
            kept.append(path)
            room -= length(path)
    return kept


def _smooth_pieces(chain: Points) -> list[Points]:
    """The chain if it is mostly smooth, or else its smooth stretches."""
    closed = is_loop(chain)
    points = resample(chain, 1.0)
    if len(points) < 8:
        return []
    points = smooth(points[:-1] if closed else points, 1.5, closed)
    turn = np.abs(turning(points, 4, closed))
    if turn.mean() < WIGGLIEST / 2 or (closed and turn.mean() < WIGGLIEST):
        return [looped(points) if closed else points]
    calm = turn < 1.5 * WIGGLIEST
    return [points[start:stop] for start, stop in runs(calm) if calm[start] and stop - start >= 8]
