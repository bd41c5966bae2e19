"""Links an example's edge pixels into contours."""

from itertools import product

import numpy as np

from ..contour import Contour
from ..polyline import Points, dot, norms, smooth
from ..raster import Raster
from .edges import Edges

REACH = 2  # Pixels to the next of a chain, so that one may be missing.
SHORTEST, SHORTEST_SHARE = 3, 0.004  # Pixels, and of the diagonal. A shorter chain makes no contour.


def _nearest_ahead(cells: Raster, places: Points, normals: Points, side: int) -> Raster:
    """For each edge pixel, the one that best continues it towards one side, or -1."""
    index = np.full(cells.max(axis=0) + 2 * REACH + 1, -1)
    index[tuple((cells + REACH).T)] = np.arange(len(cells))
    tangents = normals[:, ::-1] * (-side, side)
    best, least = np.full(len(cells), -1), np.full(len(cells), np.inf)
    for shift in product(range(2 * REACH + 1), repeat=2):
        found = index[tuple((cells + shift).T)]
        own = np.flatnonzero(found >= 0)
        other = found[own]
        step, agreement = places[other] - places[own], dot(normals[own], normals[other])
        ahead = dot(step, tangents[own] + tangents[other]) / 2
        cost = 2 * norms(step) - ahead - agreement
        better = (ahead > 0.4 * norms(step)) & (agreement > 0) & (cost < least[own])
        best[own[better]], least[own[better]] = other[better], cost[better]
    return best


def _chains(places: Points, normals: Points) -> list[tuple[Points, bool]]:
    cells, first = np.unique(places.clip(0).astype(int), axis=0, return_index=True)
    places, normals = places[first], normals[first]
    ahead, behind = (_nearest_ahead(cells, places, normals, side) for side in (1, -1))
    ahead[behind[ahead] != np.arange(len(ahead))] = -1
    following, unused = ahead.tolist(), [True] * len(ahead)
    chains, shortest = [], max(SHORTEST, SHORTEST_SHARE * float(np.hypot(*np.ptp(places, axis=0))))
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
    """In the example's pixels, longest first."""
    chains: list[tuple[Points, bool]] = []
    for level in np.unique(edges.levels).tolist():
        own = edges.take(edges.levels == level)
        chains += [(path * 2**level, closed) for path, closed in _chains(own.places / 2**level, own.normals)]
    return sorted((Contour(path, closed) for path, closed in chains), key=lambda contour: -contour.length)
