"""The subpixel centre lines of drawn strokes."""

import cv2
import numpy as np

from .contour import is_loop
from .joining import join_meeting
from .outline import HALF
from .polyline import Points, Raster, looped, resample, smooth, tangents
from .skeleton import branches, thin

THINNED_WIDTH_PX = 4.0  # wider ink is shrunk to this before it is thinned
SPUR_WIDTHS = 1.8  # a dead end shorter than this many stroke widths comes from thinning


def centre_lines(coverage: Raster, width_px: float, diagonal_px: float) -> list[Points]:
    """Paths along the middle of strokes about `width_px` wide."""
    shrink = max(1, int(width_px / THINNED_WIDTH_PX))
    small = coverage
    if shrink > 1:
        small = cv2.resize(coverage, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    ink = np.pad(small > HALF, 1)
    paths = [(path - 1) * shrink for path in branches(thin(ink), SPUR_WIDTHS * width_px / shrink + 1)]
    return [_centred(path, coverage, width_px, shrink) for path in join_meeting(paths, diagonal_px)]


def _centred(path: Points, coverage: Raster, width_px: float, spacing_px: float) -> Points:
    """Moves each point across the stroke to the ink's centre of mass."""
    closed = is_loop(path)
    points = resample(path, spacing_px)
    if len(points) < 5:
        return path
    points = smooth(points[:-1] if closed else points, 1.0, closed)
    normals = tangents(points, 2, closed)[:, ::-1] * (1, -1)
    offsets = np.linspace(-1, 1, 17) * (0.75 * width_px + 1.5)
    x, y = ((points[:, k, None] - 0.5 + normals[:, k, None] * offsets).astype(np.float32) for k in (0, 1))
    profiles = cv2.remap(coverage, x, y, cv2.INTER_LINEAR).astype(np.float64)
    # Beside a fork or another stroke the profile does not fall to paper, and says nothing of the centre.
    clear = np.maximum(profiles[:, 0], profiles[:, -1]) < HALF / 2
    shift = np.where(clear, profiles @ offsets / np.maximum(profiles.sum(1), 1), 0)
    points = smooth(points + normals * shift[:, None], 1.0, closed)
    return looped(points) if closed else points
