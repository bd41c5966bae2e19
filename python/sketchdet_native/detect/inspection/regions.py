"""How the look of each region varies among good parts. It finds bent, missing and stained things.

A picture is cut into cells, which hold colour and pooled gradients. Each cell is matched to the most similar
nearby cell of any example. The residual of that match is measured as a Mahalanobis distance, under the
covariance of the residuals that the examples leave among themselves at that place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels

SIDE_PX = 128  # A part is shrunk to the area of a square of this side before it is described.
CELL_PX = 4  # The side of a cell, as in the kernels.
SEAM_PX = 17  # Pixels that are not compared are filled in the mean tint of a square of this side.
MAX_KEPT = 24  # A photo is matched with at most so many examples. Further ones only teach the variation.
GAMMA = 0.4  # It lifts the shadows, since a mark on a dark part counts as much as one on a bright part.
BLACK_LEVEL = 5  # Grey levels that are added before the gamma, so that the noise in black is not enlarged.
# The channels are lightness, two colours and eight directions of gradient.
CHANNEL_WEIGHTS = np.array([0.02, 0.05, 0.05, *[1] * 8], np.float32)[:, None, None]
CAMERA_NOISE = np.array([0.06, 0.1, 0.1, *[0.02] * 8])  # The least standard deviation of a weighted channel.

# A few examples cannot fix a covariance for each cell, so it is regularised in four ways.
POSE_VARIANCE = 0.1  # In cells squared. It adds the changes that small shifts of the part would cause.
POOLED_CELLS = 2.0  # The sigma of the neighbourhood that shares a covariance.
WHOLE_SHARE = 0.07  # This share of the whole part's covariance is added to each cell's.
ROUND_SHARE = 0.1  # This share of a cell's mean variance is added in every direction.

RESIDUAL_BLUR_CELLS = 0.6  # The sigma of the blur of whitened residuals, in which opposite signs cancel.
DISTANCE_BLUR_CELLS = 0.7  # The sigma of the blur of their squares.
UNSEEN_WEIGHT = 1.4  # A feature that the photo lacks counts so many times as much as an extra one.
MIN_MEDIAN_DISTANCE = 1.5  # See `Leniency`. A lower median does not make the test any stricter.
LIMIT_OVER_EXAMPLES = 1.62  # The limit, as a multiple of an example's mean worst distance from the others.
LIMIT_OVER_PAIR = 2.0  # The same for two examples, where each teaches the difference that tests the other.


class Leniency(NamedTuple):
    """A good part that differs a little all over also differs more in its worst place.

    So the cells' distances are divided by a power of their median.
    """

    give_cells: int  # How far a region may have moved.
    median_power: float
    max_median: float  # A greater median earns no more leniency.
    min_limit: float  # On a cell's distance, however alike the examples are.


# One example says nothing of how parts vary, so more is taken from the photo itself.
OF_ONE, OF_SEVERAL = Leniency(3, 0.6, 9, 6.3), Leniency(2, 0.3, 4, 4.0)

_curve = ((np.arange(256) + BLACK_LEVEL) / 255) ** GAMMA
TONE_CURVE = np.rint(255 * (_curve - _curve[0]) / np.ptp(_curve)).astype(np.uint8)


class Miniature(NamedTuple):
    """A part at the size of `SIDE_PX`, in the examples' light, and which of its pixels the photo shows."""

    picture: Bytes
    shown: Flags


def _blur_matrix(size: int, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.eye(size, dtype=np.float32), (0, 1), sigma)).T


class _Blur:
    """A Gaussian over the last two axes of an array."""

    def __init__(self, shape: tuple[int, ...], sigma: float) -> None:
        self._down, self._across = _blur_matrix(shape[0], sigma), _blur_matrix(shape[1], sigma).T

    def __call__(self, planes: Floats) -> Floats:
        blurred: Floats = self._down @ planes @ self._across
        return blurred


def _outer(vectors: Floats) -> Floats:
    """(..., channels, rows, columns) to (..., channels, channels, rows, columns)."""
    products: Floats = vectors[..., None, :, :] * vectors[..., None, :, :, :]
    return products


def _sum_of_outers(vectors: Floats) -> Floats:
    """The outer products of the channels, summed over the first axis."""
    return np.asarray(np.einsum("k...ayx,k...byx->...abyx", vectors, vectors))


def _completed(picture: Bytes, shown: Bytes, usual: Bytes) -> Bytes:
    """With the usual picture where it is not shown, in the nearby tint so that the seam is no edge."""
    side = (SEAM_PX, SEAM_PX)
    tint = cv2.subtract(picture, usual, np.zeros(usual.shape, np.int16), shown, cv2.CV_16S)
    number = np.maximum(cv2.boxFilter(shown, cv2.CV_32F, side, normalize=False), 1)
    tint = cv2.divide(
        cv2.boxFilter(tint, cv2.CV_32F, side, normalize=False), cv2.merge([number] * usual.shape[2])
    )
    return np.asarray(cv2.copyTo(picture, shown, cv2.add(usual, tint, dtype=cv2.CV_8U)))


class Regions:
    """`counts` marks the pixels of a miniature that are compared. Elsewhere, `usual` stands for the photo."""

    def __init__(self, examples: Sequence[Miniature], usual: Bytes, counts: Flags, kernels: Kernels) -> None:
        self._usual, self._counts, self._kernels = usual, counts, kernels
        self._give_cells, self._median_power, self._max_median, self._limit = (
            OF_ONE if len(examples) == 1 else OF_SEVERAL
        )
        cells, shown = map(np.array, zip(*map(self._described, examples), strict=True))
        kept = np.unique(np.linspace(0, len(cells) - 1, MAX_KEPT).round().astype(int))
        self._cells, self._counted = cells[kept], shown[0]
        self._pooled, self._residual_blur, self._distance_blur = (
            _Blur(shown.shape[1:], sigma)
            for sigma in (POOLED_CELLS, RESIDUAL_BLUR_CELLS, DISTANCE_BLUR_CELLS)
        )
        slopes = (
            np.gradient(np.pad(self._cells, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge"), axis=k) for k in (2, 3)
        )
        shifts = _sum_of_outers(np.concatenate(list(slopes))[..., 1:-1, 1:-1]) / (2 * len(kept))
        self._pose = POSE_VARIANCE * self._pooled(shifts)
        if len(cells) == 1:
            self._whitening = self._whitening_of(np.zeros((2, *shifts.shape), np.float32), shown[0])
            return
        residuals = [
            kernels.compare_regions(cells[k], self._cells[kept != k], self._give_cells) * shown[k]
            for k in range(len(cells))
        ]
        squares, number = _sum_of_outers(np.array(residuals)), shown.sum(axis=0)
        self._whitening = self._whitening_of(squares, number)
        worst = [
            self._distances(
                residuals[k], self._whitening_of(squares - _outer(residuals[k]), number - shown[k])
            )[0].max()
            for k in kept
        ]
        margin = LIMIT_OVER_PAIR if len(cells) == 2 else LIMIT_OVER_EXAMPLES
        self._limit = max(margin * float(np.mean(worst)), self._limit)

    def _described(self, miniature: Miniature) -> tuple[Floats, Floats]:
        """The cells, and 1 for those that are compared."""
        shown = (miniature.shown & self._counts).view(np.uint8)
        picture = np.asarray(cv2.LUT(_completed(miniature.picture, shown, self._usual), TONE_CURVE), np.uint8)
        height, width = shown.shape
        cells = self._kernels.describe_picture(picture, 1, height, width, 1) * CHANNEL_WEIGHTS
        share = cv2.resize(shown.astype(np.float32), cells.shape[:0:-1], interpolation=cv2.INTER_AREA)
        return cells, np.asarray(share > 0.25, np.float32)

    def _whitening_of(self, squares: Floats, number: Floats) -> Floats:
        """For each cell, the matrices that whiten its residuals: photo to examples, and examples to photo."""
        local = self._pooled(squares) / (self._pooled(number) + 1e-3) + self._pose
        covariances = np.moveaxis(local, (1, 2), (3, 4)).astype(float)
        whole = np.average(
            covariances,
            axis=(1, 2),
            weights=np.broadcast_to(self._counted[..., None, None] + 1e-6, covariances.shape),
        )
        variances = ROUND_SHARE * covariances.diagonal(0, 3, 4).mean(axis=3)
        covariances += WHOLE_SHARE * whole[:, None, None] + (
            variances[..., None, None] + CAMERA_NOISE**2
        ) * np.eye(len(CHANNEL_WEIGHTS))
        whitening = np.linalg.inv(np.linalg.cholesky(covariances))
        return np.ascontiguousarray(np.moveaxis(whitening, (3, 4), (1, 2)), np.float32)

    def _distances(self, residuals: Floats, whitening: Floats) -> tuple[Floats, float]:
        white = self._residual_blur(np.einsum("dabyx,dbyx->dayx", whitening, residuals))
        unexplained, unseen = self._distance_blur((white**2).sum(axis=1))
        distances = np.sqrt(np.maximum(unexplained, UNSEEN_WEIGHT * unseen))
        median = float(np.median(distances[self._counted > 0])) if self._counted.any() else 0
        return distances / min(
            max(median, MIN_MEDIAN_DISTANCE), self._max_median
        ) ** self._median_power, median

    def strengths(self, miniature: Miniature) -> tuple[Floats, float]:
        """Each cell's distance from the examples, over the limit; and the median of the distances."""
        cells, shown = self._described(miniature)
        residuals = self._kernels.compare_regions(cells, self._cells, self._give_cells) * shown
        distances, median = self._distances(residuals, self._whitening)
        return distances / self._limit, median
