"""Names for the array types that pass between the stages, and a product that wakes no thread."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[Any]  # Single precision from the kernels, and double elsewhere.
Ints: TypeAlias = NDArray[np.integer[Any]]

# OpenBLAS gives a product of more multiply-adds than this to its pool of threads. They then spin for a tenth
# of a second, which costs many times the CPU time of a whole detection.
LARGEST_SERIAL_PRODUCT = 2**18


def product(a: Floats, b: Floats) -> Floats:
    """`a @ b` for matrices that may be large, in pieces that stay on the calling thread."""
    (rows, inner), columns = a.shape, b.shape[1]
    if rows * inner * columns < LARGEST_SERIAL_PRODUCT:
        return np.asarray(a @ b)
    cells = max((LARGEST_SERIAL_PRODUCT - 1) // inner, 1)
    wide = min(columns, max(math.isqrt(cells), cells // rows))
    tall, out = cells // wide, np.empty((rows, columns), np.result_type(a, b))
    for top in range(0, rows, tall):
        for left in range(0, columns, wide):
            np.matmul(
                a[top : top + tall], b[:, left : left + wide], out=out[top : top + tall, left : left + wide]
            )
    return out
