"""Reads the contours of a picture: edges where it is filled, centre lines where it is drawn."""

import math
from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np

from ...errors import InputError
from ..contour import Contour
from ..polyline import Flags, Points, norms, resample, runs
from ..raster import Raster, borders, cells_at, shrunk, square
from .centre_line import centre_lines
from .coverage import HALF, SMALLEST_DRAWING_PX, find_ink
from .outline import outlines
from .strokes import tidy

# Fractions of the drawing's diagonal.
THIN_STROKE = 0.025  # Ink up to this width is always a stroke.
THICK_STROKE = 0.085  # Ink up to this width is a stroke if its width is even...
THICK_STROKE_LENGTH = 1.5  # ...and it is at least this long.

LARGEST_SPECK = 0.05  # A mark under this share of the largest mark's diagonal is dirt.
# A larger dot is dirt too if it lies alone, outside the drawing.
LARGEST_LONE_DOT = 0.15  # The dot's diagonal, as a share of the largest mark's.
LONE_DOT_INK = 0.1  # The most that all such dots together may hold, as a share of the ink.
LONE_DOT_GAP = 2.5  # The least distance to the drawing and to other dots, in diagonals of the dot.
MAX_MARKS = 5000  # A picture with more marks, most of them specks, is refused as noise.
BLOB_WIDTHS = 3.0  # A patch this many strokes wide is filled, and gets an outline.
MOST_BLOB_SHARE = 0.6  # A picture with more of its ink in such patches is a silhouette.

# The most that a marker's width varies, as the ratio of its wide stretches to its narrow ones.
LOOP_WIDTH_RATIO = 1.6  # If it encloses an area.
OPEN_WIDTH_RATIO = 1.15  # If it encloses none.


def picture_contours(pixels: Raster, name: str, filled: bool | None) -> list[Contour]:
    ink = find_ink(pixels, name, certain=filled is not None)
    coverage, diagonal = _without_specks(ink.coverage, name)
    paths = None if filled else _drawn_lines(coverage, diagonal, certain=filled is not None)
    paths = paths or outlines(coverage, diagonal)
    if not paths:
        raise InputError(f"{name}: is blank but for specks")
    return [Contour.from_path(ink.in_picture(path)) for path in paths]


def _without_specks(coverage: Raster, name: str) -> tuple[Raster, float]:
    """The coverage with small marks wiped, and the diagonal of what remains."""
    marks = borders(coverage > HALF, cv2.RETR_LIST)
    boxes = np.array([cv2.boundingRect(mark) for mark in marks]).reshape(-1, 4)
    extents = np.hypot(boxes[:, 2], boxes[:, 3])
    if extents.max(initial=0) < SMALLEST_DRAWING_PX:
        raise InputError(f"{name}: is blank but for specks")
    small = extents < LARGEST_SPECK * extents.max()
    if len(marks) > MAX_MARKS and extents[small].sum() > 100 * extents.max():
        raise InputError(f"{name}: looks like noise or a texture, with {len(marks):,} separate marks")
    small |= _lone_dots(marks, boxes, small, cv2.countNonZero((coverage > HALF).view(np.uint8)))
    specks = [marks[k] for k in np.flatnonzero(small) if cv2.contourArea(marks[k], oriented=True) <= 0]
    if specks:
        coverage = cv2.fillPoly(coverage.copy(), specks, 0)
    kept = boxes[~small]
    return coverage, math.hypot(*((kept[:, :2] + kept[:, 2:]).max(0) - kept[:, :2].min(0)))


def _lone_dots(marks: Sequence[Raster], boxes: Raster, small: Flags, ink_area: int) -> Flags:
    """Which marks are isolated dots, well outside the convex hull of the large marks."""
    extents, centres = np.hypot(boxes[:, 2], boxes[:, 3]), boxes[:, :2] + boxes[:, 2:] / 2
    is_large = extents >= LARGEST_LONE_DOT * extents.max()
    lone = np.zeros(len(marks), bool)
    hull = cv2.convexHull(np.concatenate([*compress(marks, is_large)]))
    for k in np.flatnonzero(~small & ~is_large):
        reach = LONE_DOT_GAP * extents[k]
        if -cv2.pointPolygonTest(hull, centres[k].tolist(), True) > reach:
            lone[k] = np.count_nonzero(norms(centres[~small] - centres[k]) < reach) == 1
    lone &= sum(cv2.contourArea(mark) for mark in compress(marks, lone)) < LONE_DOT_INK * ink_area
    return lone


def _drawn_lines(coverage: Raster, diagonal: float, certain: bool) -> list[Points] | None:
    """The strokes of a line drawing, with any filled patches outlined. None for a silhouette."""
    if not certain and _is_solid(coverage, diagonal):
        return None
    ink = (coverage > HALF).view(np.uint8)
    area = cv2.countNonZero(ink)
    edges = borders(ink, cv2.RETR_LIST)
    stroke_length = sum(cv2.arcLength(border, True) for border in edges) / 2.1
    width = area / max(stroke_length, 1)
    if width > THICK_STROKE * diagonal and not certain:
        return None
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, 3)
    ridge = 2 * depth[(depth >= cv2.dilate(depth, square(3))) & (depth > 0)] - 0.5
    usual = min(width, float(np.median(ridge)))
    radius = BLOB_WIDTHS * usual / 2 + 1
    blobs = _grown(depth > radius, radius + 1) & ink if depth.max() > radius else None
    if not certain:
        # A thick curve that encloses nothing is usually a silhouette, such as a hook or a snake. So its
        # width must be more even before it is taken for a pen's stroke.
        encloses = any(cv2.contourArea(border, oriented=True) > 4 * width**2 for border in edges)
        narrow, wide = np.percentile(ridge, (15, 95))
        even = wide < (LOOP_WIDTH_RATIO if encloses else OPEN_WIDTH_RATIO) * narrow + 1.5
        marker = even and stroke_length > THICK_STROKE_LENGTH * diagonal
        mostly_filled = blobs is not None and (
            cv2.countNonZero(blobs) > MOST_BLOB_SHARE * area or usual > THIN_STROKE * diagonal
        )
        if mostly_filled or not (width < THIN_STROKE * diagonal or marker or usual < 3):
            return None
    paths = centre_lines(coverage, usual, diagonal)
    if blobs is not None:
        paths = _outside(paths, blobs) + outlines(coverage * blobs, diagonal)
    return tidy(paths) if paths else None


def _is_solid(coverage: Raster, diagonal: float) -> bool:
    """Whether much of the ink is thicker than any stroke, once small holes and cracks are blurred away."""
    shrink = math.ceil(diagonal / 100)
    ink = (shrunk(coverage, shrink) > HALF).view(np.uint8)
    side = math.ceil(THICK_STROKE * diagonal / shrink) | 1
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, square(side + 2), borderValue=0)
    return cv2.countNonZero(solid) > 0.5 * cv2.countNonZero(ink)


def _grown(flags: Raster, radius_px: float) -> Raster:
    grown: Raster = cv2.distanceTransform((~flags).view(np.uint8), cv2.DIST_L2, 3) <= radius_px
    return grown.view(np.uint8)


def _outside(paths: list[Points], blobs: Raster) -> list[Points]:
    """The pieces of the paths that lie outside the filled patches."""
    pieces = []
    for path in paths:
        points = resample(path, 1.0)
        hidden = cells_at(blobs, np.clip(points - 0.5, 0, np.array(blobs.shape[::-1]) - 1))
        visible = [
            points[start:stop] for start, stop in runs(hidden) if not hidden[start] and stop - start > 1
        ]
        pieces += visible if hidden.any() else [path]
    return pieces
