"""Restricts a search to the places where a sketch's origin may lie."""

import math

import cv2
import numpy as np

from ...arrays import Flags, Floats
from ...backends.structs import ANYWHERE, Region
from ..cancellation import checkpoint
from .tiles import Box, Tile

CELL_PX = 8  # The side of a cell of the coarse mask, in working pixels.
# An origin that lies farther than this share of the object's size from its centre may fall outside the tile.
FAR_ORIGIN = 0.2
PROPOSAL_ERROR = 0.06  # How far a proposal may lie from its fit, as a share of the object's size.


def centre_bounds(mask: Flags, origin_reach_px: float) -> Box | None:
    """The box in which an object's centre may lie, if its origin is on the mask; None for an empty mask.

    `origin_reach_px` is the farthest that an origin lies from its centre.
    """
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return None
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    reach = origin_reach_px
    return (
        float(columns[0] - reach),
        float(rows[0] - reach),
        float(columns[-1] + 1 + reach),
        float(rows[-1] + 1 + reach),
    )


def region_in(mask: Flags, tile: Tile, origin_reach_px: float) -> Region | None:
    """A tile's part of the mask, in coarse cells and a little wider. None if the tile has nothing to
    search.
    """
    x0, y0, x1, y1 = tile.window
    if origin_reach_px > FAR_ORIGIN * tile.sizes[1]:
        return ANYWHERE
    part = mask[y0:y1, x0:x1]
    if not part.any():
        return None
    step = max(round(CELL_PX / tile.scale), 1)
    bands = []
    for top in range(0, y1 - y0, step):
        checkpoint()
        bands.append(part[top : top + step].any(axis=0))
    cells = np.logical_or.reduceat(bands, range(0, x1 - x0, step), 1)
    side = 2 * min(math.ceil(PROPOSAL_ERROR * tile.sizes[1] / step), max(cells.shape)) + 1
    return Region(
        np.asarray(cv2.dilate(cells.view(np.uint8), np.ones((side, side), np.uint8)), np.uint8),
        step * tile.scale,
    )


def on_mask(mask: Flags, points: Floats) -> Flags:
    """Whether each point is on the mask. For a point outside the frame, the nearest pixel decides."""
    x, y = np.floor(points).astype(int).T
    inside: Flags = mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)]
    return inside
