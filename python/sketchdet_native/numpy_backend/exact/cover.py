"""Infers which part of an object is hidden: straight bands across it, in which few of its edges are seen."""

from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import (
    COVER_BAND_DIRECTIONS,
    COVER_MOST_BANDS,
    COVER_RIM_SHARE,
    COVER_ROUNDING,
    COVER_SLICES,
)
from ..geometry import PI, Array, Points, as_points, dot, point, single, whole


class Cover(NamedTuple):
    bands: Array  # Rows of a direction, and where the band starts and ends along it.

    def shows(self, places: Points) -> Array:
        """0 for each place that is hidden, and else 1."""
        along = dot(as_points(self.bands), places[:, None])
        return single(~((along >= self.bands[:, 2]) & (along < self.bands[:, 3])).any(axis=1))

    def with_rim(self, diagonal: Any) -> "Cover":
        """Widens each band by a rim that may or may not be hidden. A negative `diagonal` narrows it."""
        return Cover(self.bands + single([0, 0, -COVER_RIM_SHARE, COVER_RIM_SHARE]) * diagonal)


NO_COVER = Cover(np.zeros((0, 4), np.float32))


def _best_band(places: Points, gains: Array) -> tuple[float, Array]:
    """The run of slices, across any direction, that has the greatest sum of gains; and that sum."""
    angles = PI * single(np.arange(COVER_BAND_DIRECTIONS)) / COVER_BAND_DIRECTIONS
    directions = point(np.cos(angles), np.sin(angles))
    along = dot(directions[:, None], places)
    low, high = along.min(axis=1, initial=0), along.max(axis=1, initial=0)
    thickness = (high - low) / COVER_SLICES + 1e-3
    slices = np.minimum(whole((along - low[:, None]) / thickness[:, None]), COVER_SLICES - 1)
    before = (slices[:, None] < np.arange(COVER_SLICES + 1)[:, None]) @ gains.astype(float)
    sums = np.tril(before[:, :, None] - before[:, None])  # By direction, end and start.
    k = (sums.max(axis=(1, 2)) >= sums.max() - COVER_ROUNDING).argmax()
    end, start = np.unravel_index(sums[k].argmax(), sums[k].shape)
    borders = np.r_[-np.inf, low[k] + single(np.arange(1, COVER_SLICES)) * thickness[k], np.inf]
    return sums.max(), single([directions[k].real, directions[k].imag, borders[start], borders[end]])


def find_cover(places: Points, gains: Array, least_gain: float) -> Cover:
    """`gains` says for each place how much likelier it is hidden than in view."""
    cover = NO_COVER
    for _ in range(COVER_MOST_BANDS):
        gain, band = _best_band(places, gains * cover.shows(places))
        if gain <= least_gain + COVER_ROUNDING:
            break
        cover = Cover(np.vstack([cover.bands, band]))
    return cover
