"""An object as polygons for COCO and YOLO, whose formats cannot hold holes."""

from collections.abc import Iterable

import cv2
import numpy as np

from ...arrays import Floats
from ...sketch.polyline import area, distances, looped, resample, unit
from .masks import Outline, body_polygons

TOLERANCE_PX = 0.25  # How far a simplified polygon may stray from the outline.
LINE_WIDTH_PX = 1.5  # An object that encloses nothing becomes a ribbon of this width.


def object_polygons(outline: Outline, image_size: tuple[int, int]) -> list[Floats]:
    """One polygon for each piece, within the frame. Each hole is joined to it by a slit of zero width."""
    rings = body_polygons(outline)
    if not rings:
        return [_in_frame(_ribbon(line), image_size) for line in outline]
    singles = [ring.astype(np.float32) for ring in rings]
    around = [
        [
            j
            for j, other in enumerate(singles)
            if j != k and cv2.pointPolygonTest(other, ring[0].tolist(), False) > 0
        ]
        for k, ring in enumerate(rings)
    ]
    pieces = []
    for k, outer in enumerate(around):
        if len(outer) % 2 == 0:
            holes = [
                rings[j]
                for j, enclosing in enumerate(around)
                if k in enclosing and len(enclosing) == len(outer) + 1
            ]
            turned = [_wound(rings[k], 1), *(_wound(hole, -1) for hole in holes)]
            pieces.append(joined(_in_frame(ring, image_size) for ring in turned))
    return pieces


def joined(polygons: Iterable[Floats]) -> Floats:
    """One polygon that goes out to each of the others at its nearest vertex, round it, and back."""
    whole, *others = polygons
    for other in others:
        here, there = np.unravel_index(distances(whole, other).argmin(), (len(whole), len(other)))
        whole = np.concatenate([whole[: here + 1], looped(np.roll(other, -there, axis=0)), whole[here:]])
    return whole


def covered_area(polygons: Iterable[Floats]) -> float:
    return sum(abs(cv2.contourArea(polygon.astype(np.float32))) for polygon in polygons)


def _wound(ring: Floats, sign: int) -> Floats:
    """The ring, running in the direction of `sign`. A hole runs against its piece, so filling skips it."""
    return ring if sign * area(ring) >= 0 else ring[::-1]


def _ribbon(line: Floats) -> Floats:
    aside = unit(np.gradient(line.astype(float), axis=0))[:, ::-1] * (LINE_WIDTH_PX / 2, -LINE_WIDTH_PX / 2)
    return np.concatenate([line + aside, (line - aside)[::-1]])


def _in_frame(ring: Floats, image_size: tuple[int, int]) -> Floats:
    """The ring clipped to the frame and simplified. It keeps four vertices, or pycocotools sees a box."""
    if ring.min() < 0 or (ring > image_size).any():
        ring = np.clip(resample(looped(ring), 1.0), 0, image_size)
    simple = cv2.approxPolyDP(ring.astype(np.float32), TOLERANCE_PX, True)[:, 0].astype(float)
    return np.pad(simple, ((0, max(4 - len(simple), 0)), (0, 0)), "edge")
