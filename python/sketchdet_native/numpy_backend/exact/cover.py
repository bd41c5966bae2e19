"""Infers which part of an object is hidden: straight bands across it, in which few of its edges are seen."""

from typing import Any, NamedTuple

import numpy as np

from ..geometry import PI, Array, Points, as_points, dot, point, single, whole

BAND_DIRECTIONS, SLICES, MOST_BANDS = 8, 16, 2
RIM_SHARE = 0.05  # Of the diagonal: how far outside its band a cover may end.
ROUNDING = 1e-3  # Bands that hide the same points differ by less, and the first is kept.


class Cover(NamedTuple):
    bands: Array  # Rows of a direction, and where the band starts and ends along it.

    def shows(self, places: Points) -> Array:
        """0 for each place that is hidden, and else 1."""
        along = dot(as_points(self.bands), places[:, None])
        return single(~((along >= self.bands[:, 2]) & (along < self.bands[:, 3])).any(axis=1))

    def with_rim(self, diagonal: Any) -> "Cover":
        """Adds the rim that is in doubt or, given minus the model's diagonal, takes it off."""
        return Cover(self.bands + single([0, 0, -RIM_SHARE, RIM_SHARE]) * diagonal)


NO_COVER = Cover(np.zeros((0, 4), np.float32))


def _best_band(places: Points, gains: Array) -> tuple[float, Array]:
    """The run of slices, across any direction, that has the greatest sum of gains; and that sum."""
    angles = PI * single(np.arange(BAND_DIRECTIONS)) / BAND_DIRECTIONS
    directions = point(np.cos(angles), np.sin(angles))
    along = dot(directions[:, None], places)
    low, high = along.min(axis=1, initial=0), along.max(axis=1, initial=0)
    thickness = (high - low) / SLICES + 1e-3
    slices = np.minimum(whole((along - low[:, None]) / thickness[:, None]), SLICES - 1)
    before = (slices[:, None] < np.arange(SLICES + 1)[:, None]) @ gains.astype(float)
    sums = np.tril(before[:, :, None] - before[:, None])  # By direction, end and start.
    k = (sums.max(axis=(1, 2)) >= sums.max() - ROUNDING).argmax()
    end, start = np.unravel_index(sums[k].argmax(), sums[k].shape)
    borders = np.r_[-np.inf, low[k] + single(np.arange(1, SLICES)) * thickness[k], np.inf]
    return sums.max(), single([directions[k].real, directions[k].imag, borders[start], borders[end]])


def find_cover(places: Points, gains: Array, least_gain: float) -> Cover:
    """`gains` says for each place how much likelier it is hidden than in view."""
    cover = NO_COVER
    for _ in range(MOST_BANDS):
        gain, band = _best_band(places, gains * cover.shows(places))
        if gain <= least_gain + ROUNDING:
            break
        cover = Cover(np.vstack([cover.bands, band]))
    return cover
