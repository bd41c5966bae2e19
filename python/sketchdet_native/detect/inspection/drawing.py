"""Compares a part with a drawing, which is rendered in the part's pose so that the photo stays sharp."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...sketch import Contour
from ...sketch.raster import SUBCELL_BITS, fixed_point, shrunk
from ..exact.looks import LENS_PX, filled
from ..exact.tables import hull_of
from ..results import through
from .departure import Departure, UncheckedError, moved, with_reach
from .light import MAX_FREE_OFFSET, fit_light, unchanged
from .pixels import Range, slack_for
from .silhouette import MAX_LIMIT, MIN_LIMIT, compare_shape, unlikeness
from .views import MIXES, mixed

MARGIN_SHARE = 0.1  # The ground is compared up to this share of the part's diagonal around it.
MIN_MARGIN_PX = 8
MAX_SUPERSAMPLING = 4  # The drawing is rendered up to this many times as fine as the photo.
MAX_FINE_PIXELS = 16e6  # Limits the size of that rendering.
STROKE_PX = 7  # A band of this width along an open stroke is not compared.
COLOUR_SAMPLES = 4000  # Pixels whose median is taken for the part's colour.


class Placed(NamedTuple):
    """A drawing's paths in a window of a photo."""

    photo: Bytes
    to_photo: Floats
    closed: list[Floats]
    open: list[Floats]
    slack_px: float
    fineness: int

    @property
    def fine_shape(self) -> tuple[int, int]:
        return self.photo.shape[0] * self.fineness, self.photo.shape[1] * self.fineness

    def through_lens(self, fine: Bytes, kernels: Kernels) -> Bytes:
        soft: Bytes = np.atleast_3d(cv2.GaussianBlur(shrunk(fine, self.fineness), (0, 0), LENS_PX))
        smoothed: Bytes = kernels.relight(soft, unchanged(soft).gains, 0, np.zeros_like(soft))
        return smoothed


def place(contours: Sequence[Contour], homography: Floats, photo: Bytes, residual_px: float) -> Placed:
    paths = [through(homography, contour.path) for contour in contours]
    points = np.concatenate(paths)
    low, high = points.min(axis=0), points.max(axis=0)
    diagonal = math.hypot(*(high - low))
    margin = max(MARGIN_SHARE * diagonal, MIN_MARGIN_PX)
    x0, y0, x1, y1 = np.r_[low - margin, high + margin].clip(0, photo.shape[1::-1] * 2).astype(int).tolist()
    if min(x1 - x0, y1 - y0) < MIN_MARGIN_PX:
        raise UncheckedError("too little of the part is in the frame")
    window = np.atleast_3d(photo[y0:y1, x0:x1])
    fineness = max(min(MAX_SUPERSAMPLING, int(math.sqrt(MAX_FINE_PIXELS / (x1 - x0) / (y1 - y0)))), 1)
    closed, others = (
        [
            path - (x0, y0)
            for path, contour in zip(paths, contours, strict=True)
            if contour.closed == is_closed
        ]
        for is_closed in (True, False)
    )
    # A filled polygon comes out up to half a fine pixel too large.
    return Placed(
        window, moved(x0, y0), closed, others, slack_for(residual_px, diagonal) + 0.5 / fineness, fineness
    )


def compare_solid(placed: Placed, kernels: Kernels) -> Departure:
    """The closed contours bound a part of one colour."""
    photo, fine_paths = placed.photo, [path * placed.fineness for path in placed.closed]
    drawn = placed.through_lens(filled(placed.fine_shape, fine_paths), kernels) if fine_paths else 0 * photo
    if not drawn.any():
        raise UncheckedError("the drawing has no closed outline, so it does not say where the part is solid")
    # An open stroke is an edge between tones that the drawing does not give.
    beside = np.zeros(photo.shape[:2], np.uint8)
    cv2.polylines(beside, fixed_point(placed.open), False, 1, STROKE_PX, shift=SUBCELL_BITS)
    counts, full = beside == 0, int(drawn.max())
    core = drawn[..., 0] >= 0.95 * full
    inner = photo[core]
    colour = np.median(inner[:: len(inner) // COLOUR_SAMPLES + 1], axis=0).astype(np.uint8)
    colours = np.tile(np.tile(colour, (photo.shape[1], 1)), (len(photo), 1, 1))
    light = fit_light(colours, photo, core, max_offset=0)
    seen = unlikeness(kernels.relight(photo, light.gains, 0, colours), colours, drawn[..., 0] == 0)
    low, high = (
        np.asarray(cv2.convertScaleAbs(full - drawn, alpha=255 / full * ratio), np.uint8)[..., None]
        for ratio in (1, seen.overshoot)
    )
    body: Flags = drawn[..., 0] > full // 2
    return compare_shape(
        seen.levels, Range(low, high), counts, body, placed.slack_px, placed.to_photo, kernels
    )


def compare_lines(placed: Placed, pen_px: float, kernels: Kernels) -> Departure:
    """The contours are lines of ink, of any colour."""
    fine, paths = np.zeros(placed.fine_shape, np.uint8), placed.closed + placed.open
    lines = fixed_point([path * placed.fineness - 0.5 for path in paths])
    cv2.polylines(fine, lines, False, 255, max(round(pen_px * placed.fineness), 1), shift=SUBCELL_BITS)
    drawn, photo = placed.through_lens(fine, kernels), mixed(placed.photo, MIXES[0])
    counts = np.ones(drawn.shape[:2], bool)
    light = fit_light(drawn, photo, counts, MAX_FREE_OFFSET)
    seen = kernels.relight(photo, light.gains, light.offset, np.zeros_like(drawn))
    excess = Range(drawn, drawn).excess(seen, counts, placed.slack_px, kernels)
    limit = max(excess.noise_limit, MIN_LIMIT * int(drawn.max()) / 255, 1)
    if limit > MAX_LIMIT * int(drawn.max()) / 255:
        raise UncheckedError("the lines are too faint to tell from the paper")
    limits = np.full(excess.peaks.shape, limit, np.float32)
    part = with_reach(filled(drawn.shape, [hull_of(np.concatenate(paths))]), placed.slack_px)
    return Departure(
        seen, drawn, excess.levels, excess.peaks, limits, part, False, np.zeros(1), placed.to_photo
    )
