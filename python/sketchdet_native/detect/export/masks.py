"""The pixels that a detected object covers."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Bytes, Floats
from ...sketch.decomposition.body import DIAGONAL, MARGIN, fill_body
from ...sketch.polyline import bounds
from ..results import Detection, Detections

FRACTION_BITS = 4


def _polygons(detection: Detection) -> list[Floats]:
    """What the whole outline encloses, as even-odd polygons, by the rule that gives a sketch its body."""
    outline = [points.astype(float) for points in detection.outline]
    low, high = bounds(outline)
    scale = DIAGONAL / max(float(np.hypot(*(high - low))), 1)
    body = fill_body([(points - low) * scale + MARGIN for points in outline])
    return [(polygon - MARGIN) / scale + low for polygon in body.polygons]


def _paint(canvas: Bytes | NDArray[np.uint16], detection: Detection, value: int) -> None:
    def fixed(lines: list[Floats]) -> list[NDArray[np.int32]]:
        return [np.round((points - 0.5) * 2**FRACTION_BITS).astype(np.int32) for points in lines]

    if polygons := _polygons(detection):
        cv2.fillPoly(canvas, fixed(polygons), (value,), shift=FRACTION_BITS)
    else:
        cv2.polylines(canvas, fixed(detection.outline), False, (value,), shift=FRACTION_BITS)


def object_masks(found: Detections) -> NDArray[np.bool_]:
    """(n, height, width): each object in full, hidden parts included. One that encloses nothing is a line."""
    masks = np.zeros((len(found), *found.image_size[::-1]), np.uint8)
    for mask, detection in zip(masks, found, strict=True):
        _paint(mask, detection, 1)
    return masks.view(np.bool_)


def numbered_mask(found: Detections) -> Bytes | NDArray[np.uint16]:
    """(height, width): 0 on the background and k on the kth detection. The better of two is on top."""
    shape = found.image_size[::-1]
    canvas = np.zeros(shape, np.uint8) if len(found) < 256 else np.zeros(shape, np.uint16)
    for number in range(min(len(found), np.iinfo(canvas.dtype).max), 0, -1):
        _paint(canvas, found[number - 1], number)
    return canvas
