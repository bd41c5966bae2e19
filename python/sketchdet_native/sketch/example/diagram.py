"""Draws the edges that an example teaches, brighter for more weight, and the area that it ignores."""

import cv2
import numpy as np

from ..raster import SUBCELL_BITS, Raster
from .edges import finest_edges
from .example import Example

SIDE_PX = 900  # A smaller example is enlarged to about this.
FIXED_POLARITY_COLOUR = (0, 255, 70)
ANY_POLARITY_COLOUR = (255, 200, 0)
IGNORED_COLOUR = (200, 0, 90)


def draw_edges(example: Example) -> Raster:
    """An RGB picture. A green edge must have the same light side in a photo; a yellow one may have either."""
    example = example.manageable()
    zoom = max(SIDE_PX // max(example.pixels.shape[:2]), 1)
    canvas = np.broadcast_to(np.atleast_3d(example.pixels), (*example.pixels.shape[:2], 3)) * 0.6
    if example.mask is not None:
        canvas[~example.mask] *= 0.4
    if example.ignore is not None:
        canvas[example.ignore] = (canvas[example.ignore] + IGNORED_COLOUR) / 2
    picture: Raster = canvas.astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    edges = finest_edges(example)
    half = edges.normals[:, ::-1] * (-0.6, 0.6) * 2.0 ** edges.levels[:, None]
    dashes = (
        (np.stack([edges.places - half, edges.places + half], axis=1) * zoom - 0.5) * 2**SUBCELL_BITS
    ).astype(np.int32)
    grades = np.ceil(np.minimum(edges.weights / 2.0**edges.levels, 1) * 3)
    for grade in (1, 2, 3):
        for polar, colour in ((True, FIXED_POLARITY_COLOUR), (False, ANY_POLARITY_COLOUR)):
            chosen = list(dashes[(grades == grade) & (edges.polar == polar)])
            ink = [value * (grade + 1) / 4 for value in colour]
            cv2.polylines(picture, chosen, False, ink, 1 + (zoom > 2), cv2.LINE_AA, SUBCELL_BITS)
    return picture
