"""The subpixel centre lines of drawn strokes."""

import cv2
import numpy as np

from ..contour import is_loop
from ..polyline import Points, looped, normals, resample, smooth
from ..raster import Raster, borders, profiles, shrunk, square
from .coverage import HALF
from .fairing import fair
from .joining import join_meeting
from .skeleton import branches, thin
from .strokes import DOUBLED_DISTANCE, longest_first

THINNED_WIDTH_PX = 4.0  # Wider strokes are shrunk to about this width before they are thinned.
WIDEST_SOLID_PX = 31  # A wider patch of ink is hollowed out first, which bounds the rounds of thinning.
LONGEST_SPUR_WIDTHS = 1.8  # In stroke widths. A shorter dead end is an artefact of thinning, and is dropped.

# A hole in the ink is filled only if it is a slit or a pinhole.
LEAST_SLIT_RATIO = 40  # A slit's squared perimeter over its area. A circle has 12.6.
LONGEST_PINHOLE_PX = 20  # A pinhole's perimeter.


def centre_lines(coverage: Raster, width_px: float, diagonal_px: float) -> list[Points]:
    """Paths along the middle of strokes about `width_px` wide."""
    coverage = _without_slivers(coverage, max(DOUBLED_DISTANCE * diagonal_px - width_px, 1))
    shrink = max(1, int(width_px / THINNED_WIDTH_PX))
    ink = np.pad(shrunk(coverage, shrink) > HALF, 1).view(np.uint8)
    ink[cv2.erode(ink, square(WIDEST_SOLID_PX)) > 0] = 0
    paths = [(path - 1) * shrink for path in branches(thin(ink), LONGEST_SPUR_WIDTHS * width_px / shrink + 1)]
    paths = longest_first(join_meeting(paths, diagonal_px))
    return [_centred(path, coverage, width_px, shrink) for path in paths]


def _without_slivers(coverage: Raster, widest_px: float) -> Raster:
    """Fills the slits that a line drawn twice encloses, and pinholes in the ink."""
    slivers = []
    for border in borders(coverage > HALF, cv2.RETR_LIST):
        enclosed = cv2.contourArea(border, oriented=True)  # positive for a hole
        perimeter = cv2.arcLength(border, True)
        slit_or_pinhole = perimeter**2 > LEAST_SLIT_RATIO * enclosed or perimeter < LONGEST_PINHOLE_PX
        if slit_or_pinhole and 0 < 2 * enclosed < (widest_px + 1) * perimeter:
            slivers.append(border)
    return cv2.fillPoly(coverage.copy(), slivers, 255) if slivers else coverage


def _centred(path: Points, coverage: Raster, width_px: float, spacing_px: float) -> Points:
    """Moves each point across the stroke to the ink's centre of mass."""
    closed = is_loop(path)
    points = resample(path, spacing_px)
    if len(points) < 5:
        return path
    points = smooth(points[:-1] if closed else points, 1.0, closed)
    across = normals(points, 2, closed)
    offsets = np.linspace(-1, 1, 17) * (0.75 * width_px + 1.5)
    ink = profiles(coverage, points, across, offsets)
    # Beside a fork or another stroke, the profile does not end on paper. Such a point is not moved.
    is_isolated = np.maximum(ink[:, 0], ink[:, -1]) < HALF / 2
    shift = np.where(is_isolated, ink @ offsets / np.maximum(ink.sum(1), 1), 0)
    corner_points = 2 + round(width_px / spacing_px / 2)
    points = fair(
        points + across * shift[:, None],
        closed,
        min(2.0, len(points) / 40),
        corner_points,
        0.7 + width_px / 4,
    )
    return looped(points) if closed else points
