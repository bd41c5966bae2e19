"""The boundary network. Its sums are whole numbers of 16 bits, so single-precision products are exact."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Ints
from ..backends.constants import COARSEST_PX, GAIN_BITS, GREATEST_ACTIVATION, MIDDLE_ACTIVATION
from .checks import ANY, checked, checked_picture, require
from .geometry import Array

GAIN_ONE = 1 << GAIN_BITS
BAND_PIXELS = 2048  # Output pixels that are computed together. Their inputs fit the cache.


def _blocks(pixels: Bytes) -> Bytes:
    """Per 2x2 block: four greys, the mean red and the mean blue, in 7 bits."""
    corners = [pixels[y::2, x::2].astype(np.uint16) for y in (0, 1) for x in (0, 1)]
    greys = [corner[..., 0] + 2 * corner[..., 1] + corner[..., 2] for corner in corners]
    colours = [sum(corner[..., channel] for corner in corners) for channel in (0, 2)]
    return np.asarray(np.dstack([*greys, *colours]) >> 3, np.uint8)


def _convolve(source: Bytes, weights: Array, affine: Array, stride: int, absolute: int) -> Bytes:
    outputs, side, _, inputs = weights.shape
    if side == 3:
        source = np.pad(source, ((1, 1), (1, 1), (0, 0)))
    patches = sliding_window_view(source.astype(np.float32), (side, side, inputs))[::stride, ::stride]
    matrix = weights.reshape(outputs, -1).T.astype(np.float32)
    bias, gain = affine.astype(np.float32)
    result = np.empty((*patches.shape[:2], outputs), np.uint8)
    rows = max(BAND_PIXELS // result.shape[1], 1)
    for top in range(0, len(result), rows):
        band = result[top : top + rows].reshape(-1, outputs)
        sums = patches[top : top + rows].reshape(len(band), -1) @ matrix + bias
        sums[:, :absolute] = np.abs(sums[:, :absolute])
        band[:] = (sums * (gain / GAIN_ONE) + 0.5).clip(0, GREATEST_ACTIVATION)
    return result


def _doubled_rows(rows: Bytes) -> Bytes:
    """Odd rows lie halfway between two of the given ones."""
    doubled = rows.repeat(2, axis=0)
    doubled[1:-1:2] = (rows[:-1] + rows[1:] + 1) >> 1
    return doubled


class Network:
    def __init__(self, weights: Sequence[Ints], affines: Sequence[Ints], layout: Ints, /) -> None:
        self._layout = checked(layout, (len(weights), 3), "layout", np.int32).tolist()
        require(len(affines) == len(weights) > 0, "each layer needs weights and an affine")
        self._weights = [checked(kernel, (ANY,) * 4, "weights", np.int8) for kernel in weights]
        self._affines = [
            checked(affine, (2, len(kernel)), "affine", np.int32)
            for affine, kernel in zip(affines, weights, strict=True)
        ]
        for kernel, (bias, gain) in zip(self._weights, self._affines, strict=True):
            ends = [
                bias + GREATEST_ACTIVATION * part.sum(axis=(1, 2, 3))
                for part in (kernel.clip(0), kernel.clip(max=0))
            ]
            fits = (np.abs(ends) < 2**15).all() and ((gain > 0) & (gain < GAIN_ONE)).all()
            require(fits, "a layer's sums or gains are out of range")

    def run(self, picture: Bytes, threads: int, /) -> Bytes:
        pixels = checked_picture(picture, "picture")
        height, width = pixels.shape[:2]
        padding = ((1, 1 + -height % COARSEST_PX), (1, 1 + -width % COARSEST_PX), (0, 0))
        values = _blocks(np.pad(pixels, padding, mode="edge"))
        results: list[Bytes] = []
        for weights, affine, links in zip(self._weights, self._affines, self._layout, strict=True):
            stride, skip, absolute = links
            values = _convolve(values, weights, affine, stride, absolute)
            if skip >= 0:
                doubled = _doubled_rows(_doubled_rows(values).swapaxes(0, 1)).swapaxes(0, 1)
                sums = results[skip] + doubled
                values = np.minimum(
                    np.maximum(sums, MIDDLE_ACTIVATION) - MIDDLE_ACTIVATION, GREATEST_ACTIVATION
                )
            results.append(values)
        head = values[: (height + 1) // 2, : (width + 1) // 2, :4]
        return np.pad(head, ((0, 0), (0, 0), (0, 4 - head.shape[2])))
