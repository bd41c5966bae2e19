"""Links an example's edge pixels into contours."""

from itertools import product

import numpy as np

from ..contour import Contour
from ..polyline import Points, dot, norms, smooth
from ..raster import Raster
from .edges import Edges

REACH_PX = 2  # The furthest step to the next pixel of a chain, so that one pixel may be missing.
# A chain makes a contour only if it reaches both lengths.
SHORTEST_CHAIN_PX = 3
SHORTEST_CHAIN_SHARE = 0.004  # As a share of the diagonal.
LEAST_AHEAD_COSINE = 0.4  # Between the step to the next pixel and the edge's direction.


def _nearest_ahead(cells: Raster, places: Points, normals: Points, side: int) -> Raster:
    """For each edge pixel, the one that best continues it towards one side, or -1."""
    index = np.full(cells.max(axis=0) + 2 * REACH_PX + 1, -1)
    index[tuple((cells + REACH_PX).T)] = np.arange(len(cells))
    tangents = normals[:, ::-1] * (-side, side)
    best, least = np.full(len(cells), -1), np.full(len(cells), np.inf)
    for shift in product(range(2 * REACH_PX + 1), repeat=2):
        found = index[tuple((cells + shift).T)]
        current = np.flatnonzero(found >= 0)
        other = found[current]
        step, agreement = places[other] - places[current], dot(normals[current], normals[other])
        ahead = dot(step, tangents[current] + tangents[other]) / 2
        cost = 2 * norms(step) - ahead - agreement
        better = (ahead > LEAST_AHEAD_COSINE * norms(step)) & (agreement > 0) & (cost < least[current])
        best[current[better]], least[current[better]] = other[better], cost[better]
    return best


def _chains(places: Points, normals: Points) -> list[tuple[Points, bool]]:
    cells, first = np.unique(places.clip(0).astype(int), axis=0, return_index=True)
    places, normals = places[first], normals[first]
    ahead, behind = (_nearest_ahead(cells, places, normals, side) for side in (1, -1))
    ahead[behind[ahead] != np.arange(len(ahead))] = -1
    following, unused = ahead.tolist(), [True] * len(ahead)
    chains, shortest = (
        [],
        max(SHORTEST_CHAIN_PX, SHORTEST_CHAIN_SHARE * float(np.hypot(*np.ptp(places, axis=0)))),
    )
    # Open chains go first, from their starts. What is left then are loops.
    for start in (*np.setdiff1d(np.arange(len(ahead)), ahead).tolist(), *range(len(ahead))):
        members, at = [], start
        while at >= 0 and unused[at]:
            members.append(at)
            unused[at], at = False, following[at]
        if len(members) >= shortest:
            chains.append((smooth(places[members], 0.7, at == start), at == start))
    return chains


def edge_contours(edges: Edges) -> list[Contour]:
    """Links edge pixels into contours, longest first, in the example's pixels."""
    chains: list[tuple[Points, bool]] = []
    for level in np.unique(edges.levels).tolist():
        at_level = edges.take(edges.levels == level)
        chains += [
            (path * 2**level, closed)
            for path, closed in _chains(at_level.places / 2**level, at_level.normals)
        ]
    return sorted((Contour(path, closed) for path, closed in chains), key=lambda contour: -contour.length)
