"""The straight line that best turns a model's tones into a photo's, by weighted least squares."""

from typing import NamedTuple

import numpy as np

from ...backends.constants import BYTE_ROUNDING_VARIANCE
from ..geometry import Array


class Regression(NamedTuple):
    tones: Array  # The model's tones, after the line's gain and offset.
    correlation: Array
    error: Array  # The root mean square of the residuals.


def weighted_mean(values: Array, weights: Array) -> Array:
    """Along the last axis. It is 0 if nothing has weight."""
    return np.asarray((values * weights).sum(axis=-1) / (weights.sum(axis=-1) + 1e-6))


def regress(x: Array, y: Array, weights: Array) -> Regression:
    """Fits y = gain * x + offset along the last axis. A flat picture gets a correlation of 0."""
    mean_y = weighted_mean(y, weights)[..., None]
    x, y = x - weighted_mean(x, weights)[..., None], y - mean_y
    xx, yy = (
        weighted_mean(x * x, weights) + BYTE_ROUNDING_VARIANCE,
        weighted_mean(y * y, weights) + BYTE_ROUNDING_VARIANCE,
    )
    xy = weighted_mean(x * y, weights)
    error = np.sqrt(np.maximum(yy - xy * xy / xx, 0))
    return Regression(mean_y + x * (xy / xx)[..., None], xy / np.sqrt(xx * yy), error)
