"""The subpixel edges of filled regions."""

import math

import cv2
import numpy as np

from ..polyline import Points, looped
from ..raster import Raster, borders
from .coverage import HALF
from .fairing import fair

SMALLEST_REGION = 0.018  # The diameter of the smallest hole or island kept, as a share of the diagonal.
MOST_REGIONS = 300
SOFT_SIGMA = 1.2  # In points: the smoothing of an anti-aliased edge.
HARD_SIGMA = 2.5  # In points: the smoothing of a black-and-white edge, whose stair steps are longer.

# The eight steps of a chain code, clockwise on screen from east, and the code of step (dx, dy).
STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
CODES = np.array([[5, 6, 7], [4, 0, 0], [3, 2, 1]])
# The outside is swept anticlockwise, from the pixel that a chain came from to the one it goes to.
# Row 8 * back + leaving lists the sides that this passes, padded with -1.
SIDES = np.array(
    [
        (
            [side % 8 for side in range(back - 1, back - 1 - (back - leaving - 1) % 8, -1) if side % 2 == 0]
            + [-1] * 4
        )[:4]
        for back in range(8)
        for leaving in range(8)
    ]
)


def outlines(coverage: Raster, diagonal_px: float) -> list[Points]:
    """Closed paths on the half-coverage level, largest first. The map needs an empty rim of two pixels."""
    chains = [
        chain for chain in borders(coverage > HALF, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE) if len(chain) > 3
    ]
    # A chain runs through ink pixels, half a pixel from the true edge. Half its length corrects its area.
    areas = np.abs([cv2.contourArea(chain, oriented=True) - len(chain) / 2 for chain in chains])
    smallest = min(max(math.pi / 4 * (SMALLEST_REGION * diagonal_px) ** 2, 3), areas.max(initial=0))
    largest = np.argsort(-areas, kind="stable")[:MOST_REGIONS]
    return [looped(_edge(coverage, chains[k])) for k in largest if areas[k] >= smallest]


def _edge(coverage: Raster, chain: Raster) -> Points:
    """The subpixel edge along a chain of border pixels, with one point for each side that faces outwards."""
    step = np.concatenate([chain[1:], chain[:1]]) - chain
    leaving = CODES[step[:, 1] + 1, step[:, 0] + 1]
    sides = SIDES[8 * ((np.roll(leaving, 1) + 4) % 8) + leaving]
    pixel, turn = np.nonzero(sides >= 0)
    inside, outward = chain[pixel], STEPS[sides[pixel, turn]]
    row = (1, coverage.shape[1])
    across = coverage.take(inside @ row + np.arange(-1, 3)[:, None] * (outward @ row)).astype(np.float64)
    # Where the edge is crisp, the sum of the coverage across it gives its position exactly.
    crisp = (across[0] > 245) & (across[3] < 10)
    reach = np.where(crisp, across.sum(0) / 255 - 1.5, (across[1] - HALF) / (across[1] - across[2]))
    hard = (across[1] - across[2] == 255).mean() > 0.95
    sigma = min(HARD_SIGMA if hard else SOFT_SIGMA, len(inside) / 40)
    return fair(inside + 0.5 + outward * reach[:, None], True, sigma, corner_points=1, corner_depth_px=0.7)
