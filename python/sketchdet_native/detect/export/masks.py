"""The pixels that a detected object covers."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...arrays import Bytes, Floats
from ...sketch.contour import is_loop
from ...sketch.decomposition.body import DIAGONAL, MARGIN, fill_body
from ...sketch.polyline import bounds, resample
from ...sketch.raster import SUBCELL_BITS, cells_at, fixed_point, square

Outline: TypeAlias = Sequence[Floats]  # The contours of one object, as in `Detection.outline`.

LEAST_ENCLOSED = 0.85  # If less of the outline's length lies on the area it encloses, the hull is used.


def body_polygons(outline: Outline) -> list[Floats]:
    """The area that an outline encloses, as even-odd polygons. Gaps are closed as they are for a sketch.

    The scattered edges of a crop may enclose almost nothing. Their convex hull is returned then.
    """
    outline = [points.astype(float) for points in outline]
    low, high = bounds(outline)
    scale = DIAGONAL / max(float(np.hypot(*(high - low))), 1)
    paths = [(points - low) * scale + MARGIN for points in outline]
    body = fill_body(paths)
    polygons = body.polygons
    if len(paths) > 1 and not all(map(is_loop, paths)):
        samples = np.concatenate([resample(path, 2.0) for path in paths])
        enclosed = cv2.dilate(cv2.morphologyEx(body.shape, cv2.MORPH_OPEN, square(7)), square(7))
        if cells_at(enclosed, samples).mean() < LEAST_ENCLOSED:
            polygons = [cv2.convexHull(samples.astype(np.float32)).reshape(-1, 2).astype(float)]
    return [(polygon - MARGIN) / scale + low for polygon in polygons]


def _paint(canvas: Bytes | NDArray[np.uint16], outline: Outline, value: int) -> None:
    polygons = body_polygons(outline)
    if not (polygons and _fill(canvas, polygons, value)):
        lines = fixed_point([points - 0.5 for points in outline])
        cv2.polylines(canvas, lines, False, (value,), shift=SUBCELL_BITS)


def _fill(canvas: Bytes | NDArray[np.uint16], polygons: Sequence[Floats], value: int) -> bool:
    """Paints the pixels whose centres are inside, and says whether there is one.

    OpenCV's filling also takes every pixel that an edge touches, which adds half a pixel all round.
    """
    starts = np.concatenate(polygons) - 0.5  # Pixel centres then lie at whole numbers.
    ends = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons]) - 0.5
    (left, top), (right, bottom) = (
        np.ceil([starts.min(0), starts.max(0)]).clip(0, canvas.shape[::-1]).astype(int)
    )
    first, last = np.sort(np.ceil([starts[:, 1], ends[:, 1]]), axis=0).clip(top, bottom).astype(int)
    # Where each edge crosses each row. A pixel is inside if an odd number of crossings lie to its left.
    counts = last - first
    edges = np.repeat(np.arange(len(starts)), counts)
    rows = first[edges] + np.arange(len(edges)) - (np.cumsum(counts) - counts)[edges]
    (x, y), (dx, dy) = starts[edges].T, (ends - starts)[edges].T
    columns = np.ceil(x + (rows - y) * dx / dy).clip(left, right).astype(int)
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    np.bitwise_xor.at(crossings, (rows - top, columns - left), 1)
    inside = np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].view(np.bool_)
    canvas[top:bottom, left:right][inside] = value
    return bool(inside.any())


def object_masks(outlines: Sequence[Outline], image_size: tuple[int, int]) -> NDArray[np.bool_]:
    """An (n, height, width) mask of each whole object. One that encloses no pixel is drawn as a line."""
    masks = np.zeros((len(outlines), *image_size[::-1]), np.uint8)
    for mask, outline in zip(masks, outlines, strict=True):
        _paint(mask, outline, 1)
    return masks.view(np.bool_)


def numbered_mask(outlines: Sequence[Outline], image_size: tuple[int, int]) -> Bytes | NDArray[np.uint16]:
    """A (height, width) map: 0 on the background, and k on the kth detection. The better of two is on top."""
    shape = image_size[::-1]
    canvas = np.zeros(shape, np.uint8) if len(outlines) < 256 else np.zeros(shape, np.uint16)
    for number in range(min(len(outlines), np.iinfo(canvas.dtype).max), 0, -1):
        _paint(canvas, outlines[number - 1], number)
    return canvas
