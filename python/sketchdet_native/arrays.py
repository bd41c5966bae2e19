"""Type names for NumPy arrays, and a matrix product that runs on the calling thread only."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[Any]  # Single precision from the kernels, and double elsewhere.
Ints: TypeAlias = NDArray[np.integer[Any]]

# OpenBLAS hands a matrix product of this many multiply-adds or more to its thread pool. The threads then
# busy-wait for a tenth of a second, which costs many times the CPU time of a whole detection.
LARGEST_SERIAL_PRODUCT = 2**18


def product(a: Floats, b: Floats) -> Floats:
    """`a @ b`, computed in tiles that are small enough for OpenBLAS to keep on the calling thread."""
    (rows, inner), columns = a.shape, b.shape[1]
    if rows * inner * columns < LARGEST_SERIAL_PRODUCT:
        return np.asarray(a @ b)
    tile_cells = max((LARGEST_SERIAL_PRODUCT - 1) // inner, 1)
    tile_width = min(columns, max(math.isqrt(tile_cells), tile_cells // rows))
    tile_height, out = tile_cells // tile_width, np.empty((rows, columns), np.result_type(a, b))
    for top in range(0, rows, tile_height):
        for left in range(0, columns, tile_width):
            np.matmul(
                a[top : top + tile_height],
                b[:, left : left + tile_width],
                out=out[top : top + tile_height, left : left + tile_width],
            )
    return out
