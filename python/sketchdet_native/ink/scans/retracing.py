"""Draw pen strokes as a picture and trace that, so that training sees them as a scan gives them."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...sketch.raster import Raster
from ..strokes import Floats, Indices
from .centre_lines import centre_lines


def _render(strokes: Sequence[Floats], side_px: int, width_px: int) -> tuple[Raster, list[Floats]]:
    """A grey picture of strokes whose longer side spans `side_px`, and the strokes in its pixels."""
    points, margin = np.concatenate(strokes), width_px + 8
    corner, extent = points.min(0), np.ptp(points, axis=0)
    scale = side_px / (extent.max() or 1)
    placed = [(stroke - corner) * scale + margin for stroke in strokes]
    picture = np.full((extent[::-1] * scale).astype(int) + 2 * margin, 255, np.uint8)
    sixteenths = [np.rint(16 * (np.r_[stroke[:1], stroke] - 0.5)).astype(np.int32) for stroke in placed]
    cv2.polylines(picture, sixteenths, False, (0,), width_px, cv2.LINE_AA, 4)
    return picture, placed


def scan_size(stroke_count: int, rng: np.random.Generator) -> tuple[int, int]:
    """A random, plausible longer side and line width in pixels, for a picture of this many strokes."""
    return int(min(rng.uniform(45, 125) * max(stroke_count, 5) ** 0.5, 1200)), int(rng.integers(1, 5))


def retrace(strokes: Sequence[Floats], side_px: int, width_px: int) -> tuple[list[Floats], Indices]:
    """The strokes as a scan would give them, and for each the index of the original that it follows."""
    picture, placed = _render(strokes, side_px, width_px)
    drawn = np.zeros(picture.shape, np.uint16)
    for width in (width_px + 6, width_px):
        for number, stroke in enumerate(placed):
            cv2.polylines(drawn, [np.r_[stroke[:1], stroke].astype(np.int32)], False, (number,), width)
    traced = centre_lines((picture < 128).view(np.uint8), "drawing")
    followed = [np.bincount(drawn[tuple(path.astype(int).T[::-1])]).argmax() for path in traced]
    return traced, np.array(followed, np.intp)
