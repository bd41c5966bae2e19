"""A small, upright picture of an object with its surroundings."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ...arrays import Floats
from ..raster import Raster, shrunk

Box = tuple[float, float, float, float]
SPAN = 2  # A close-up covers this multiple of the width and height of its object's box.
MOST_SIDE_PX = 160  # The largest close-up, as the square root of its area.
OVAL_POINTS = 24


def clipped_box(box: Sequence[float], shape: tuple[int, ...]) -> Box:
    x0, y0, x1, y1 = np.clip(np.array(box, float), 0, (shape[1], shape[0]) * 2).tolist()
    return x0, y0, x1, y1


def frame_of(box: Sequence[float]) -> Floats:
    """The 2x3 affine map from the unit square centred on the origin onto a box (x0, y0, x1, y1)."""
    x0, y0, x1, y1 = box
    return np.array([[x1 - x0, 0, (x0 + x1) / 2], [0, y1 - y0, (y0 + y1) / 2]], float)


def close_up(photo: Raster, frame: Floats, most_side_px: float = MOST_SIDE_PX) -> Raster:
    """Cuts out an object and its surroundings, upright. Beyond the photo, the border pixels are repeated.

    `frame` is the object's box as `frame_of` gives it, and may be rotated.
    """
    sides = SPAN * np.hypot(*frame[:, :2])
    zoom = min(most_side_px / math.sqrt(sides.prod()), 1)
    size = np.maximum(np.rint(sides * zoom), 1).astype(int)
    # Only the part that is needed is read, and it is averaged down first, since a warp skips pixels.
    shrink = int(1 / zoom + 0.3)
    reach = SPAN / 2 * np.abs(frame[:, :2]).sum(axis=1) + 2 * shrink
    x0, y0 = np.clip(frame[:, 2] - reach, 0, np.subtract(photo.shape[1::-1], 1)).astype(int)
    x1, y1 = np.maximum(frame[:, 2] + reach, (x0 + 1, y0 + 1)).astype(int)
    part = np.ascontiguousarray(photo[y0:y1, x0:x1])
    shrink = min(shrink, *part.shape[:2])
    linear = frame[:, :2] * (SPAN / size) / shrink
    shift = (frame[:, 2] - (x0, y0)) / shrink - 0.5 + linear @ (0.5 - size / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        shrunk(part, shrink),
        np.c_[linear, shift],
        size.tolist(),
        flags=flags,
        borderMode=cv2.BORDER_REPLICATE,
    )


def oval_in(box: Sequence[float]) -> Floats:
    """Points on the ellipse that is inscribed in a box."""
    angles = np.arange(OVAL_POINTS) * (2 * np.pi / OVAL_POINTS)
    points: Floats = np.c_[np.cos(angles) / 2, np.sin(angles) / 2, np.ones(OVAL_POINTS)] @ frame_of(box).T
    return points
