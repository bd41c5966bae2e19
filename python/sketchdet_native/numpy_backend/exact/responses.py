"""For each cell of a pyramid level and each direction, how clearly the cell holds such an edge."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Bytes, Flags
from ...backends.constants import (
    GRADIENT_DIRECTIONS,
    RESPONSE_BLOCK,
    RESPONSE_FULL,
    RESPONSE_MOST_MARGIN,
    SOBEL_GAIN,
)
from ..checks import require
from ..deadline import checkpoint
from ..geometry import Array, single, whole
from .fields import real_field
from .gradient import direction_of, gradients
from .pyramid import Planes, Pyramid


@dataclass(frozen=True, eq=False)
class Responses:
    maps: Bytes  # By direction, row and column, with `margin` empty cells all round.
    occupied: Flags  # By row and block: whether it holds a clear edge.
    height: int
    width: int
    margin: int


def _compressed(gradient: Any) -> Array:
    """Compresses a gradient into a byte by its square root, so that a faint line shows beside a
    strong one.
    """
    return np.asarray(np.sqrt(single(gradient) * 40)).astype(np.uint8)


def _pooled(level: Planes, cell_px: int, directions: int, noise: int) -> Array:
    """The strongest gradient of each direction and cell."""
    x, y, length = gradients(level, 0, 0, level.width, level.height)
    bins, strength = direction_of(x, y) % directions, _compressed(np.maximum(length - noise, 0))
    cells = np.zeros((directions, -(-level.height // cell_px), -(-level.width // cell_px)), np.uint8)
    for down, across in np.ndindex(cell_px, cell_px):
        checkpoint()
        pixels = np.s_[down::cell_px, across::cell_px]
        at = (bins[pixels], *np.indices(bins[pixels].shape, sparse=True))
        cells[at] = np.maximum(cells[at], strength[pixels])
    return cells


def _graded(cells: Array, scale: Array, neighbour_share: np.float32, texture_discount: np.float32) -> Array:
    """Spreads each gradient to the next directions, subtracts a share of their mean, and divides by
    `scale`.
    """
    neighbours = np.maximum(np.roll(cells, 1, axis=0), np.roll(cells, -1, axis=0)).astype(np.uint16)
    spread = np.maximum(cells, neighbours * int(neighbour_share * 256) >> 8)
    discount = (single(spread.sum(axis=0)) * (texture_discount / len(cells))).astype(np.uint16)
    # What the discount leaves of a lone edge, which fills three directions of eight. The gain makes up for
    # it.
    lone = 1 - texture_discount * (1 + 2 * neighbour_share) / 8
    gain = (RESPONSE_FULL * 256 / lone / single(scale)).astype(np.uint16)
    above = np.maximum(spread, discount) - discount
    return np.asarray(np.minimum((above * gain + 128) >> 8, RESPONSE_FULL), np.uint8)


def make_responses(
    pyramid: Pyramid, level: int, cell_px: int, polar: bool, margin: int, options: Any, threads: int, /
) -> Responses:
    planes = pyramid.at(level)
    fits = 1 <= cell_px <= 3 and 2 <= margin <= RESPONSE_MOST_MARGIN and margin * planes.width < 1 << 26
    require(fits, "cell_px or margin: is out of range")
    noise_slope = real_field(options, "noise_slope", 0, 50)
    clear_slope = real_field(options, "clear_slope", noise_slope + 1, 100)
    shares = [real_field(options, name, 0, 1) for name in ("neighbour_share", "texture_discount")]

    cells = _pooled(
        planes,
        cell_px,
        GRADIENT_DIRECTIONS if polar else GRADIENT_DIRECTIONS // 2,
        int(noise_slope * SOBEL_GAIN),
    )
    _, height, width = cells.shape
    strongest, clear = cells.max(axis=0), _compressed((clear_slope - noise_slope) * SOBEL_GAIN)
    maps = _graded(cells, np.maximum(strongest, clear), *shares)
    occupied = 2 * whole(np.maximum.reduceat(strongest, np.arange(0, width, RESPONSE_BLOCK), axis=1)) >= clear
    return Responses(np.pad(maps, ((0, 0), (margin,) * 2, (margin,) * 2)), occupied, height, width, margin)
