"""The learned score: a layer over each point's cues, their mean, and a layer over that and the whole."""

import numpy as np

from ..backends.constants import VERIFIER_WIDTH
from ..backends.structs import POINT_CUES, WHOLE_CUES, VerifierTable
from .checks import checked
from .geometry import Array


def _dense(inputs: Array, layer: Array) -> Array:
    """The last row of a layer is its bias."""
    return np.asarray(inputs @ layer[:-1] + layer[-1])


class Verifier:
    def __init__(self, table: VerifierTable, /) -> None:
        self._ranges = checked(table.ranges, (len(POINT_CUES) + len(WHOLE_CUES), 2), "ranges").T
        self._point_layer = checked(table.point_layer, (len(POINT_CUES) + 1, VERIFIER_WIDTH), "point_layer")
        self._whole_layer = checked(
            table.whole_layer, (VERIFIER_WIDTH + len(WHOLE_CUES) + 1, VERIFIER_WIDTH), "whole_layer"
        )
        self._output = checked(table.output, (VERIFIER_WIDTH + 1,), "output")

    def log_odds(self, of_points: Array, of_whole: Array) -> Array:
        of_points = of_points.clip(*self._ranges[:, : len(POINT_CUES), None])
        of_whole = of_whole.clip(*self._ranges[:, len(POINT_CUES) :])
        pooled = np.maximum(_dense(of_points.swapaxes(1, 2), self._point_layer), 0).mean(axis=1)
        hidden = np.maximum(_dense(np.hstack([pooled, of_whole])[:, None], self._whole_layer), 0)
        return _dense(hidden, self._output)[:, 0]
