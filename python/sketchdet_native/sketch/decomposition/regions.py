"""Divides the body's canvas among parts, and links them into a tree (§3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..polyline import Points, bounds, distances, looped, norms, resample
from ..raster import SUBCELL_BITS, Raster, borders, cells_at, fixed_point, square
from .body import DIAGONAL, Body
from .cuts import cut_outline

MOST_PARTS = 12
MOST_ISLANDS = 6  # Detached shapes that get parts of their own. Further ones join the nearest part.
SMALLEST_ISLAND = 0.12 * DIAGONAL  # So does a detached shape with a shorter outline than this.


@dataclass(frozen=True)
class Regions:
    """Region 0 is the root, and parents come before their children."""

    parents: list[int]
    joints: list[Points]
    labels: Raster  # the region of each cell


def divide(body: Body, convexity: float) -> Regions:
    depth = cv2.distanceTransform(cv2.dilate(body.shape, square(3)), cv2.DIST_L2, 3)
    islands = sorted(borders(body.shape), key=cv2.contourArea, reverse=True)
    large = [
        b for k, b in enumerate(islands[:MOST_ISLANDS]) if k == 0 or cv2.arcLength(b, True) > SMALLEST_ISLAND
    ]
    polygons: list[Points] = []
    links: list[tuple[int, int, Points]] = []
    for k, border in enumerate(large):
        room = MOST_PARTS - len(polygons) - (len(large) - 1 - k)
        pieces = cut_outline(border.astype(np.float64), depth, convexity, room)
        start = len(polygons)
        links += [(start + a, start + b, ends) for a, b, ends in pieces.cuts]
        if k == 0:
            root = _root(pieces.polygons, depth)
        else:
            a, b, joint = _nearest(polygons, pieces.polygons)
            links.append((a, start + b, joint[None]))
        polygons += pieces.polygons

    order, parents, hinges = [root], [-1], [_centroid(polygons[root])[1][None]]
    for place, piece in enumerate(order):
        for a, b, ends in links:
            if piece in (a, b) and (child := a + b - piece) not in order:
                order.append(child)
                parents.append(place)
                hinges.append(ends)
    labels = _paint([polygons[piece] for piece in order], parents, hinges, body.shape)
    return Regions(parents, [ends.mean(0) for ends in hinges], labels)


def _centroid(polygon: Points) -> tuple[float, Points]:
    """The polygon's area and its centroid."""
    moments = cv2.moments(polygon.astype(np.float32))
    if moments["m00"] < 1:
        return 1.0, polygon.mean(0)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return moments["m00"], np.clip(centre, *bounds([polygon]))  # a polygon may cross itself


def _root(polygons: list[Points], depth: Raster) -> int:
    """The large, thick piece nearest to the centre of the whole."""
    areas, centres = map(np.array, zip(*map(_centroid, polygons), strict=True))
    off_centre = norms(centres - areas @ centres / areas.sum())
    return int(np.argmax(areas * (cells_at(depth, centres) + 2) / (off_centre + 0.2 * DIAGONAL)))


def _nearest(placed: list[Points], island: list[Points]) -> tuple[int, int, Points]:
    """The piece of each list where the two come closest, and the point halfway between."""
    sides = [[resample(looped(polygon), 4.0) for polygon in side] for side in (placed, island)]
    owners = [np.repeat(np.arange(len(side)), list(map(len, side))) for side in sides]
    here, there = (np.concatenate(side) for side in sides)
    a, b = divmod(int(distances(here, there).argmin()), len(there))
    return int(owners[0][a]), int(owners[1][b]), (here[a] + there[b]) / 2


def _paint(polygons: list[Points], parents: list[int], hinges: list[Points], shape: Raster) -> Raster:
    """A map of the region that each cell belongs to."""
    labels = np.zeros_like(shape)
    if len(polygons) == 1:
        return labels
    for region, polygon in enumerate(fixed_point(polygons)):
        cv2.fillPoly(labels, [polygon], region + 1, shift=SUBCELL_BITS)
    # A stroke that runs along a cut, like a mug's side under its handle, is the parent's.
    for parent, ends in zip(parents, fixed_point(hinges), strict=True):
        if len(ends) == 2:
            cv2.polylines(labels, [ends], False, parent + 1, 3, shift=SUBCELL_BITS)
    labels = np.where(labels, labels, cv2.dilate(labels, square(7)))
    if cv2.countNonZero(shape & (labels == 0)):
        _, nearest = cv2.distanceTransformWithLabels(
            (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        labels = labels[labels > 0][nearest - 1]
    return np.maximum(labels, 1) - 1
