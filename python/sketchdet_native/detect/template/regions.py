"""Where the verifier reads the colours of a sketch's figure, and of the ground around it."""

from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends.structs import Probes
from ...sketch.polyline import distances

# The sketch is drawn on a raster. Lengths are shares of its diagonal.
CELLS = 96  # The raster's cells along the diagonal.
EXTENT = 1.0  # How far the raster reaches from the centre.
PROBES = 64  # The probes in each of three zones: the figure, and two rings around it.
NEAR_RING = (0.025, 0.12)  # The least and greatest distance of the near ring from the figure.
FAR_RING = (0.15, 0.45)  # The same for the far ring.
BORDER_PROBES = 200  # About so many points stand for the figure's border.
MOST_LOOPS = 16  # The most closed loops in that border. The shortest are dropped.
LEAST_BODY = 0.2  # If the body fills less than this share of its convex hull, the hull is used as the figure.
ROOM_STEPS = np.arange(1, 17) * 0.01  # The distances along a normal at which the next border is looked for.


class Regions(NamedTuple):
    """The fields of `OutlineTable` that have these names."""

    inner_room: Floats
    outer_room: Floats
    inside_probes: Probes
    near_probes: Probes
    far_probes: Probes
    border: Probes


def regions(points: Floats, inward: Floats, body: list[Floats]) -> Regions:
    """`inward` is each point's unit normal, into the body where it bounds one."""
    filled, hull = _raster(body), _raster([cv2.convexHull(points.astype(np.float32))[:, 0]])
    figure = filled if filled.sum() >= LEAST_BODY * hull.sum() else hull
    drawn = figure.copy()
    drawn[_cells(points)] = 1
    outside, depth = (cv2.distanceTransform(m, cv2.DIST_L2, 3) / CELLS for m in (1 - drawn, figure))
    zones = (
        depth >= min(NEAR_RING[0], depth.max() / 2),
        *((outside >= least) & (outside < most) for least, most in (NEAR_RING, FAR_RING)),
    )
    rooms = (_room(points, side * inward, filled) for side in (1, -1))
    inside, near, far = (_probes(zone, points) for zone in zones)
    return Regions(next(rooms), next(rooms), inside, near, far, _border(figure, points))


def polygon_mask(polygons: list[Floats], side: int) -> Bytes:
    """A square mask of 1 inside the polygons, whose corners are given in cells and rounded down."""
    mask = np.zeros((side, side), np.uint8)
    cv2.fillPoly(mask, [polygon.astype(np.int32) for polygon in polygons], (1,))
    return mask


def _raster(polygons: list[Floats]) -> Bytes:
    return polygon_mask([(polygon + EXTENT) * CELLS for polygon in polygons], round(2 * EXTENT * CELLS))


def _cells(places: Floats) -> tuple[Floats, Floats]:
    cells = ((places + EXTENT) * CELLS).astype(int)
    return cells[..., 1], cells[..., 0]


def _room(points: Floats, normals: Floats, filled: Bytes) -> Floats:
    """For each point, half the distance along its normal to the next border between figure and ground."""
    along = filled[_cells(points[:, None] + normals[:, None] * ROOM_STEPS[:, None])]
    same = np.logical_and.accumulate(along[:, 1:] == along[:, 1:2], axis=1)
    room: Floats = ROOM_STEPS[same.sum(axis=1)] / 2
    return room


def _probes(zone: Flags, points: Floats) -> Probes:
    """Probes at even steps through the zone's cells in raster order, jittered so that they form no
    stripes.
    """
    cells, order = np.argwhere(zone), np.arange(PROBES)
    chosen = ((order + order * 0.618034 % 1) * (len(cells) / PROBES)).astype(int)
    return _anchored(cells[chosen, ::-1], points)


def _border(figure: Bytes, points: Floats) -> Probes:
    """The figure's loops as one closed path.

    It goes from the first loop's start to each other loop and back the same way, which encloses nothing more.
    """
    loops = sorted(cv2.findContours(figure, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], key=len)[::-1]
    loops = [loop[:, 0] for loop in loops[:MOST_LOOPS]]
    step = max(sum(map(len, loops)) // BORDER_PROBES + 1, 2)
    return _anchored(np.concatenate([np.r_[loop[::step], loop[:1], loops[0][:1]] for loop in loops]), points)


def _anchored(cells: Floats, points: Floats) -> Probes:
    places = (cells + 0.5) / CELLS - EXTENT
    anchors = distances(places, points).argmin(axis=1)
    return Probes(anchors, places - points[anchors])
