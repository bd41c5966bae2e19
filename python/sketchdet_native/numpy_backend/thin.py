"""Blends the network's outputs for two sizes of a picture, and keeps the crests."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bytes
from ..backends.constants import LOGIT_GAIN, LOGIT_ZERO, NORMAL_ZERO
from ..backends.tuning import ContourOptions
from .geometry import PI, Array, Points, heading, norm, point, single, unit


class Edgels(NamedTuple):
    at: Points
    normal: Points
    strength: Array
    angle: Array  # The normal's angle, in half turns.


def _probability(coded: Bytes) -> Array:
    """The logistic function, as 1 / (1 + (1 - x / 64)^64)."""
    odds = 1 - (np.arange(256, dtype=np.float32) - LOGIT_ZERO) * (1 / (64 * LOGIT_GAIN))
    for _ in range(6):
        odds *= odds
    return np.asarray((1 / (1 + odds))[coded[..., 0]])


def _doubled_rows(values: Array, count: int) -> Array:
    rows = np.arange(count)
    far = (rows // 2 + 2 * (rows % 2) - 1).clip(0, len(values) - 1)
    return np.asarray(0.75 * values[rows // 2] + 0.25 * values[far])


def thin(fine: Bytes, coarse: Bytes, options: ContourOptions) -> tuple[Edgels, Array]:
    """Edgels in raster order, and the flat index of the pixel that each came from."""
    height, width = fine.shape[:2]
    level = _doubled_rows(_doubled_rows(_probability(coarse), height).T * options.coarse_share, width).T
    level = level + _probability(fine) * (1 - options.coarse_share)
    # The outermost pixels have no two sides, so the frame itself is never a boundary.
    here = level[1:-1, 1:-1]
    tops_row = (here > level[1:-1, :-2]) & (here >= level[1:-1, 2:])
    tops_column = (here > level[:-2, 1:-1]) & (here >= level[2:, 1:-1])
    crest = np.where(fine[1:-1, 1:-1, 1] >= NORMAL_ZERO, tops_row, tops_column) & (
        here > options.low_threshold
    )
    y, x = np.add(np.nonzero(crest), 1)

    doubled = point(single(fine[y, x, 1]) - NORMAL_ZERO, single(fine[y, x, 2]) - NORMAL_ZERO)
    sideways = doubled.real >= 0
    before, peak, after = level[y - ~sideways, x - sideways], level[y, x], level[y + ~sideways, x + sideways]
    shift = 0.5 * (after - before) / ((peak - before) + (peak - after))
    length = norm(doubled) + 1e-3
    normal = np.where(sideways, length + doubled, point(doubled.imag, length - doubled.real))
    edgels = Edgels(
        point(x + 0.5, y + 0.5) + point(shift * sideways, shift * ~sideways),
        unit(normal),
        np.minimum(peak + 0.25 * (after - before) * shift, 1),
        heading(doubled) * (np.float32(0.5) / PI) + (doubled.imag < 0),
    )
    return edgels, y * width + x
