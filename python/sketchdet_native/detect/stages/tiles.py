"""Plans the views in which a range of sizes is searched for.

Large objects are searched in the whole photo. Smaller ones need more resolution than the whole can
have in bounded memory, so they are searched in overlapping tiles, two octaves of size at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from ..effort import Effort
from ..template.templates import SIZE_STEP
from .view import smallest_size_px

MOST_ENLARGEMENT = 3.0
TILE_CORE_PX = 1000  # Working pixels.
BAND_RATIO = 4.0
MARGIN = 0.7  # Of the largest size: the farthest that a fit reaches from its centre, with some context.
SEAM = (
    0.1  # Of the largest size: an object this near a seam is reported from both sides, and suppressed once.
)

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Tile:
    """In the photo's pixels. A tile answers for the objects whose centre is in `core`; None is everywhere."""

    window: tuple[int, int, int, int]
    scale: float
    sizes: tuple[float, float]
    core: Box | None


def whole_scale(height: int, width: int, effort: Effort) -> float:
    scale = min(effort.diagonal_px / math.hypot(height, width), MOST_ENLARGEMENT)
    return 1.0 if abs(scale - 1) < 0.05 else scale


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
        fine = min(smallest_template / least, MOST_ENLARGEMENT)
        yield from _cover(height, width, (least, top), centres or (0, 0, width, height), fine)
        if top == greatest:
            return
        least = top
    if centres is None:
        yield Tile((0, 0, width, height), scale, (least, greatest), None)
    else:
        yield Tile(_window(height, width, centres, MARGIN * greatest), scale, (least, greatest), None)


def _window(height: int, width: int, core: Box, margin: float) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = core
    low = (min(max(math.floor(x0 - margin), 0), width - 1), min(max(math.floor(y0 - margin), 0), height - 1))
    return (*low, min(math.ceil(x1 + margin), width), min(math.ceil(y1 + margin), height))


def _cover(height: int, width: int, sizes: tuple[float, float], area: Box, scale: float) -> Iterator[Tile]:
    def cuts(start: float, end: float) -> list[tuple[float, float]]:
        count = max(math.ceil((end - start) * scale / TILE_CORE_PX), 1)
        step = (end - start) / count
        return [(start + k * step, start + (k + 1) * step) for k in range(count)]

    seam = SEAM * sizes[1]
    for (y0, y1), (x0, x1) in product(
        cuts(max(area[1], 0), min(area[3], height)), cuts(max(area[0], 0), min(area[2], width))
    ):
        core = (x0 - seam, y0 - seam, x1 + seam, y1 + seam)
        yield Tile(_window(height, width, core, MARGIN * sizes[1]), scale, sizes, core)
