"""The learned score: a layer over each point's cues, their mean, and a layer over that and the whole."""

import numpy as np

from ..arrays import Floats
from .checks import checked
from .cues import POINT_CUES, WHOLE_CUE_COUNT
from .geometry import Array

WIDTH = 32


def _dense(inputs: Array, layer: Array) -> Array:
    """The last row of a layer is its bias."""
    return np.asarray(inputs @ layer[:-1] + layer[-1])


class Verifier:
    def __init__(self, point_layer: Floats, whole_layer: Floats, output: Floats, /) -> None:
        self._point_layer = checked(point_layer, (len(POINT_CUES) + 1, WIDTH), "point_layer")
        self._whole_layer = checked(whole_layer, (WIDTH + WHOLE_CUE_COUNT + 1, WIDTH), "whole_layer")
        self._output = checked(output, (WIDTH + 1,), "output")

    def log_odds(self, of_points: Array, of_whole: Array) -> Array:
        pooled = np.maximum(_dense(of_points.swapaxes(1, 2), self._point_layer), 0).mean(axis=1)
        hidden = np.maximum(_dense(np.hstack([pooled, of_whole])[:, None], self._whole_layer), 0)
        return _dense(hidden, self._output)[:, 0]
