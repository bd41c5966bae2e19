"""The contours of an object in one photo: its outline, and the inner edges that are likely to recur."""

import math

import cv2
import numpy as np

from ...errors import InputError
from ..contour import Contour, is_loop
from ..polyline import (
    Flags,
    Points,
    area,
    diagonal_of,
    length,
    looped,
    resample,
    runs,
    smooth,
    turning,
)
from ..raster import SUBCELL_BITS, Raster, cells_at, fixed_point, shrunk, square, surroundings
from ..reading.coverage import HALF
from ..reading.joining import join_gaps, join_meeting
from ..reading.outline import outlines
from ..reading.skeleton import branches, thin
from ..reading.strokes import longest_first, without_doubling
from .fitting import WEAKEST_EDGE, snapped, tightened

SMALLEST_OBJECT_PX = 8
WORKING_DIAGONAL_PX = 300  # A larger object is shrunk to this while its edges are sought.
SNAP_PX = 1.5  # How far a mask's edge may move to reach the photo's edge, at the working size.
# Fractions of the object's diagonal.
LOOSENESS = (0.08, 0.05)  # How far a loose mask may be pulled inwards, in the first and the second round.
CLEARANCE = 0.025  # The least distance from the outline to an inner edge.
SHORTEST_INNER = 0.16  # The shortest inner edge that is kept.

INNER_SHARE = 1.0  # The most that the inner edges add up to, as a share of the outline's length.
MOST_INNER = 12  # The number of inner edges.
WEAKEST_SHARE = 0.2  # The weakest inner edge, as a share of the outline's gradient.
MOST_MEAN_TURN = np.radians(25)  # Over four pixels either way. A chain that turns more is texture.

# The share of its slope that an inner edge keeps when the blur is doubled. A step keeps about 0.6.
LEAST_PERSISTENCE = 0.3  # A thin line keeps less.
MOST_PERSISTENCE = 0.88  # Soft shading keeps more.

# A tightened mask is used only if it keeps this share of the given mask's area.
LEAST_TIGHTENED_SHARE = 0.3


def example_contours(photo: Raster, mask: Flags, name: str) -> list[Contour]:
    rectangle = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    if max(rectangle[2:]) < SMALLEST_OBJECT_PX:
        raise InputError(f"{name}: is blank, or marks less than {SMALLEST_OBJECT_PX} pixels across")
    if mask.all():
        raise InputError(f"{name}: marks the whole photo; it should be white on the object alone")
    shrink = math.ceil(math.hypot(*rectangle[2:]) / WORKING_DIAGONAL_PX)
    rows, columns = surroundings(rectangle, 8 * shrink)
    crop, inside = np.ascontiguousarray(photo[rows, columns]), mask[rows, columns] * np.uint8(255)
    small, small_inside = shrunk(crop, shrink), shrunk(inside, shrink)
    tight = _tightened_mask(small_inside, _blurred(small))
    if tight is None:
        edges = _mask_edges(inside)
    else:
        small_inside = tight
        edges = [edge * shrink for edge in _mask_edges(tight)]
    if not edges:
        raise InputError(f"{name}: is blank but for specks")
    blurred, reach = _blurred(crop), SNAP_PX * shrink
    paths = [snapped(edge, blurred, reach) for edge in edges]
    inner = _inner_edges(small, small_inside, [path / shrink for path in paths])
    paths += [snapped(path * shrink, blurred, reach) for path in inner]
    return [Contour.from_path(path + np.array([columns.start, rows.start])) for path in paths]


def _blurred(picture: Raster, sigma: float = 0.7) -> Raster:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)


def _mask_edges(inside: Raster) -> list[Points]:
    diagonal = math.hypot(*cv2.boundingRect(inside)[2:])
    return [path - 2 for path in outlines(np.pad(inside, 2), diagonal)]


def _tightened_mask(inside: Raster, picture: Raster) -> Raster | None:
    """A mask drawn loosely round the object, pulled in to it. None if it fits already."""
    diagonal = math.hypot(*cv2.boundingRect(inside)[2:])
    tight = None
    for reach in LOOSENESS:
        current = ((inside if tight is None else tight) > HALF).view(np.uint8)
        islands = [edge[::-1] for edge in _mask_edges(current * np.uint8(255)) if area(edge) < 0]
        pulled = [tightened(current, island, picture, max(3, reach * diagonal)) for island in islands]
        if all(polygon is None for polygon in pulled):
            break
        canvas = np.zeros_like(inside)
        for island, polygon in zip(islands, pulled, strict=True):
            corners = fixed_point([(island if polygon is None else polygon) - 0.5])
            cv2.fillPoly(canvas, corners, 255, shift=SUBCELL_BITS)
        tight = cv2.min(cv2.GaussianBlur(canvas, (0, 0), 1.0), cv2.dilate(current * np.uint8(255), square(3)))
    return (
        tight
        if tight is not None and (tight > HALF).sum() > LEAST_TIGHTENED_SHARE * (inside > HALF).sum()
        else None
    )


def _gradient(picture: Raster, sigma: float) -> tuple[Raster, Raster]:
    """The x and y gradient in grey levels per pixel, from the channel that changes most."""
    blurred = _blurred(picture, sigma)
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
    weakest = max(WEAKEST_EDGE, WEAKEST_SHARE * outline_strength)
    dx, dy = ((16 * component).astype(np.int16) for component in fine)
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
        if mean > weakest and LEAST_PERSISTENCE < np.median(along(persistence, path)) < MOST_PERSISTENCE:
            ranked.append(path)
    kept: list[Points] = []
    room = INNER_SHARE * length(edges[0])
    single = without_doubling(longest_first(ranked), diagonal)
    joined = [path for path in join_gaps(single, diagonal / 2) if length(path) > SHORTEST_INNER * diagonal]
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
    if turn.mean() < MOST_MEAN_TURN / 2 or (closed and turn.mean() < MOST_MEAN_TURN):
        return [looped(points) if closed else points]
    calm = turn < 1.5 * MOST_MEAN_TURN
    return [points[start:stop] for start, stop in runs(calm) if calm[start] and stop - start >= 8]
