"""Small operations on pictures and maps."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .polyline import Points

Raster = NDArray[Any]
SUBCELL_BITS = 4


def square(side: int) -> Raster:
    """A kernel for erosion and dilation."""
    return np.ones((side, side), np.uint8)


def rim_of(picture: Raster) -> Raster:
    """The outermost pixels."""
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def padded(picture: Raster, margin: int, border: int = cv2.BORDER_CONSTANT) -> Raster:
    return cv2.copyMakeBorder(picture, margin, margin, margin, margin, border)


def shrunk(picture: Raster, factor: int) -> Raster:
    """Shrinks a picture by averaging whole blocks of pixels, so coordinates scale by exactly `factor`."""
    if factor == 1:
        return picture
    height, width = (max(1, side // factor) for side in picture.shape[:2])
    return cv2.resize(
        picture[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA
    )


def borders(
    flags: Raster, mode: int = cv2.RETR_EXTERNAL, method: int = cv2.CHAIN_APPROX_SIMPLE
) -> list[Raster]:
    """The border pixels of each region of a map of booleans or bytes, as (n, 2) arrays."""
    return [border[:, 0] for border in cv2.findContours(flags.view(np.uint8), mode, method)[0]]


def fixed_point(paths: list[Points]) -> list[Raster]:
    """Paths for OpenCV's drawing functions, with `shift=SUBCELL_BITS`."""
    return [np.round(path * (1 << SUBCELL_BITS)).astype(np.int32) for path in paths]


def cells_at(raster: Raster, points: Points) -> Raster:
    """The values nearest to the points, with cell centres at whole numbers."""
    values: Raster = raster[(points[..., 1] + 0.5).astype(np.intp), (points[..., 0] + 0.5).astype(np.intp)]
    return values


def profiles(picture: Raster, points: Points, normals: Points, offsets: Points) -> Raster:
    """The picture's values along each point's normal, a row per point. Pixel centres are at +0.5."""
    x, y = ((points[:, k, None] - 0.5 + normals[:, k, None] * offsets).astype(np.float32) for k in (0, 1))
    rows = 30_000  # cv2.remap counts rows in 16 bits
    pieces = [
        cv2.remap(
            picture, x[k : k + rows], y[k : k + rows], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        for k in range(0, len(points), rows)
    ]
    return np.concatenate(pieces).astype(np.float64)


def surroundings(rectangle: Sequence[int], margin: int) -> tuple[slice, slice]:
    """The rows and columns of an (x, y, width, height) rectangle with a margin."""
    x, y, width, height = rectangle
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)
