"""Plans the views in which a range of sizes is searched for.

Large objects are searched in the whole photo. Smaller ones need more resolution than the whole can
have in bounded memory, so they are searched in overlapping tiles, two octaves of size at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from ...arrays import Floats
from ..effort import Effort
from ..options import SMALLEST_SIZE_PX
from ..template.templates import SIZE_STEP
from .view import smallest_size_px

SMALLEST_SHARE = 0.1  # By default, the least diagonal of an object is this share of the photo's.
LONGEST_ASPECT = 2.0  # For that default, a panorama counts as only so many times as long as it is wide.
LARGEST_SHARE = 2.0  # The greatest diagonal, against the photo's. Too little of a larger object would show.
MOST_ENLARGEMENT = 3.0  # The greatest factor by which a photo is enlarged.
UNSCALED = 0.05  # A scale this near to 1 is taken as 1, which spares the resampling.
BAND_RATIO = 4.0  # The ratio of the greatest to the least size that one set of tiles serves.
# Large tiles waste less on their overlap, and small ones take less memory. These are in working pixels.
LEAST_CORE_PX = 700  # Tiles are not made much smaller than this along a side, not counting their overlap.
LONGEST_TILE_PX = 8000  # The longest side of a tile.
MOST_TILE_PIXELS = 5_000_000  # The most pixels in a tile, where that can be met.
PIXELS_PER_BUDGET = 750_000  # A tile gets an effort's number of fits for each so many pixels.
# These two are shares of the largest size that a tile serves.
MARGIN = 0.7  # A tile's margin: the farthest that a fit reaches from its centre, with some surroundings.
SEAM = 0.1  # An object this near the seam between two tiles is searched for in both, and kept once.
# These are for a search near an earlier pose.
NEAR_SHIFT = 0.2  # How far the object may have moved, as a share of its size.
NEAR_GROWTH = 1.15  # The ratio by which it may have grown or shrunk.
NEAR_SIZE = 1.45  # Its tile is scaled so that it has this multiple of the smallest template's size.

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Tile:
    """A part of the photo that is searched at one scale. Its lengths are in the photo's pixels.

    It reports the objects whose centre lies in `core`, or all of them if that is None.
    """

    window: tuple[int, int, int, int]
    scale: float
    sizes: tuple[float, float]
    core: Box | None
    budgets: float = 1  # How many times an effort's number of fits it gets.


class _Cut(NamedTuple):
    """A way to divide one axis among tiles. All but `cores` are in working pixels."""

    cores: list[tuple[float, float]]
    step: float
    longest: float  # The longest of the tiles, with their margins.
    total: float  # Their lengths together.


def _working_scale(wanted: float) -> float:
    return 1.0 if abs(wanted - 1) < UNSCALED else min(wanted, MOST_ENLARGEMENT)


def size_range(height: int, width: int, asked: tuple[float, float] | None) -> tuple[float, float]:
    """The diagonals to search for. The least is above the greatest if none of those asked for fits."""
    diagonal, (short, long) = math.hypot(height, width), sorted((height, width))
    usual = SMALLEST_SHARE * math.hypot(short, min(long, LONGEST_ASPECT * short))
    least, greatest = asked or (max(usual, SMALLEST_SIZE_PX), diagonal)
    return least, min(greatest, LARGEST_SHARE * diagonal)


def whole_scale(height: int, width: int, effort: Effort) -> float:
    return _working_scale(effort.diagonal_px / math.hypot(height, width))


def plan(
    height: int, width: int, sizes: tuple[float, float], centres: Box | None, effort: Effort
) -> Iterator[Tile]:
    """Tiles that cover all `sizes`, for objects whose centre lies within `centres`."""
    least, greatest = sizes
    smallest_template = smallest_size_px(effort)
    scale = whole_scale(height, width, effort)
    # The whole photo serves sizes down to a step below its smallest template.
    served = smallest_template / scale / SIZE_STEP if scale < MOST_ENLARGEMENT else 0
    while least < served:
        top = min(least * BAND_RATIO, served, greatest)
        fine = _working_scale(smallest_template / least)
        yield from _cover(height, width, (least, top), centres or (0, 0, width, height), fine)
        if top == greatest:
            return
        least = top
    if centres is None:
        yield Tile((0, 0, width, height), scale, (least, greatest), None)
    else:
        yield Tile(_window(height, width, centres, MARGIN * greatest), scale, (least, greatest), None)


def tile_near(
    height: int, width: int, box: Box, pose: Floats, sizes: tuple[float, float], effort: Effort
) -> Tile | None:
    """The tile around an object's earlier box and pose. None if its size or place is outside the search."""
    (_, across, x), (_, down, y) = pose.tolist()
    size = math.hypot(across, down)
    least, greatest = max(size / NEAR_GROWTH, sizes[0]), min(size * NEAR_GROWTH, sizes[1])
    if least > greatest * NEAR_GROWTH or box[0] >= width or box[1] >= height:
        return None
    reach, scale = NEAR_SHIFT * size, min(NEAR_SIZE * smallest_size_px(effort) / size, MOST_ENLARGEMENT)
    core = (x - reach, y - reach, x + reach, y + reach)
    return Tile(_window(height, width, box, reach), scale, (min(least, greatest), max(least, greatest)), core)


def _window(height: int, width: int, core: Box, margin: float) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = core
    low = (min(max(math.floor(x0 - margin), 0), width - 1), min(max(math.floor(y0 - margin), 0), height - 1))
    return (*low, min(math.ceil(x1 + margin), width), min(math.ceil(y1 + margin), height))


def _cover(height: int, width: int, sizes: tuple[float, float], area: Box, scale: float) -> Iterator[Tile]:
    """The grid of tiles that has the fewest pixels in all, among those whose tiles are small enough."""
    seam, margin = SEAM * sizes[1], MARGIN * sizes[1]

    def cuts(start: float, end: float, side: int) -> Iterator[_Cut]:
        start, end = max(start, 0), min(end, side)
        for count in range(1, math.ceil((end - start) * scale / LEAST_CORE_PX) + 2):
            step = (end - start) / count
            cores = [(start + k * step - seam, start + (k + 1) * step + seam) for k in range(count)]
            windows = [(min(high + margin, side) - max(low - margin, 0)) * scale for low, high in cores]
            if max(windows) <= LONGEST_TILE_PX:
                yield _Cut(cores, step * scale, max(windows), sum(windows))

    grids = product(cuts(area[1], area[3], height), cuts(area[0], area[2], width))
    down, across = min(
        grids, key=lambda g: (max(g[0].longest * g[1].longest, MOST_TILE_PIXELS), g[0].total * g[1].total)
    )
    budgets = max(down.step * across.step / PIXELS_PER_BUDGET, 1)
    for (y0, y1), (x0, x1) in product(down.cores, across.cores):
        core = (x0, y0, x1, y1)
        yield Tile(_window(height, width, core, margin), scale, sizes, core, budgets)
