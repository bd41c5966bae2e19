"""The boundary network. Its sums are whole numbers below 2^24, so single-precision products are exact."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints
from .checks import ANY, checked, checked_picture, require
from .geometry import Array

COARSEST = 16  # Sizes are padded to a multiple of this.
CEILING = 127
BAND_PIXELS = 2048  # Their patches stay in the cache.
BORDER = ((1, 1), (1, 1), (0, 0))


def _convolve(bordered: Bytes, weights: Array, affine: Array, stride: int) -> Bytes:
    outputs, side, _, inputs = weights.shape
    source = bordered if side > 1 else bordered[1:-1, 1:-1]
    patches = sliding_window_view(source[..., :inputs].astype(np.float32), (side, side, inputs))
    patches = patches[::stride, ::stride]
    matrix = weights.reshape(outputs, -1).T.astype(np.float32)
    result = np.empty((*patches.shape[:2], outputs), np.uint8)
    rows = max(BAND_PIXELS // result.shape[1], 1)
    for top in range(0, len(result), rows):
        band = result[top : top + rows].reshape(-1, outputs)
        sums = patches[top : top + rows].reshape(len(band), -1) @ matrix
        band[:] = (sums * affine[0] + affine[1]).clip(0, CEILING)
    return result


class Network:
    def __init__(self, weights: Sequence[Ints], affines: Sequence[Floats], layout: Ints, /) -> None:
        self._layout = checked(layout, (len(weights), 2), "layout", np.int32).tolist()
        require(len(affines) == len(weights) > 0, "each layer needs weights and an affine")
        self._weights = [checked(own, (ANY,) * 4, "weights", np.int8) for own in weights]
        self._affines = [checked(a, (2, len(w)), "affine") for a, w in zip(affines, weights, strict=True)]

    def run(self, picture: Bytes, threads: int, /) -> Bytes:
        pixels = checked_picture(picture, "picture")
        height, width = pixels.shape[:2]
        padding = ((1, 1 + -height % COARSEST), (1, 1 + -width % COARSEST), (0, 0))
        bordered = np.pad(pixels, padding, mode="edge")
        results: list[Bytes] = []
        for weights, affine, (stride, skip) in zip(self._weights, self._affines, self._layout, strict=True):
            result = _convolve(bordered, weights, affine, stride)
            if skip >= 0:
                doubled = result.repeat(2, axis=0).repeat(2, axis=1)
                result = results[skip] = np.minimum(results[skip] + doubled, CEILING)
            results.append(result)
            bordered = np.pad(result, BORDER)
        head = results[-1][: (height + 1) // 2, : (width + 1) // 2, :4]
        return np.pad(head, ((0, 0), (0, 0), (0, 4 - head.shape[2])))
