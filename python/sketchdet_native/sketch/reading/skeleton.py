"""Thins ink to lines one pixel wide, and reads those as paths between ends and forks."""

from functools import cache
from itertools import compress, pairwise

import cv2
import numpy as np

from ..polyline import Flags, Points, arc_lengths, looped
from ..raster import Raster, borders

# A pixel's neighbours as (dx, dy), clockwise from north.
RING = np.array([(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
BITS = (1 << np.arange(8)).astype(np.uint8)


@cache
def _removable() -> tuple[Flags, Flags]:
    """Guo and Hall's two passes (CACM 32, 1989), as tables over the 256 neighbourhoods."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> np.arange(8)[:, None]) & 1
    pieces = (1 - n & (ne | e)) + (1 - e & (se | s)) + (1 - s & (sw | w)) + (1 - w & (nw | n))
    filled = np.minimum((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
    simple = (pieces == 1) & (filled >= 2) & (filled <= 3)
    return simple & ((s | sw | 1 - nw) & w == 0), simple & ((n | ne | 1 - se) & e == 0)


def thin(ink: Raster) -> Raster:
    """The skeleton of a map of zeros and ones whose rim is empty."""
    skeleton = np.array(ink, dtype=np.uint8, order="C")
    flat = skeleton.reshape(-1)
    ring = (RING @ (1, ink.shape[1]))[:, None]
    pixels = np.flatnonzero(flat.view(np.bool_))
    while True:
        before = len(pixels)
        for table in _removable():
            gone = table[(flat[pixels + ring] * BITS[:, None]).sum(0, dtype=np.uint8)]
            flat[pixels[gone]] = 0
            pixels = pixels[~gone]
        if len(pixels) == before:
            return skeleton


def branches(skeleton: Raster, spur_px: float) -> list[Points]:
    """Paths through pixel centres. Those that meet at a fork share a point; short dead ends are dropped."""
    neighbourhood_counts = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False)
    forks = skeleton & (neighbourhood_counts > 3)
    rings, chains = _rings_and_chains(skeleton - forks)
    if not chains:
        return rings
    centres, at_ends = _forks_at_ends(forks, chains)
    paths = [
        np.concatenate([centres[first : first + (first > 0)], chain, centres[last : last + (last > 0)]]) + 0.5
        for chain, (first, last) in zip(chains, at_ends.tolist(), strict=True)
    ]
    stops = np.cumsum([len(path) for path in paths])
    along = arc_lengths(np.concatenate(paths))
    is_long = along[stops - 1] - along[np.append(0, stops[:-1])] > spur_px + 1e-6
    has_long = np.bincount(at_ends[is_long].ravel(), minlength=len(centres)) > 0
    low, high = at_ends.min(1), at_ends.max(1)
    is_spur = ~is_long & (high > 0) & ((low == 0) | (low == high)) & has_long[high]
    return rings + [path for path in compress(paths, ~is_spur) if len(path) > 1]


def _rings_and_chains(lines: Raster) -> tuple[list[Points], list[Raster]]:
    """Splits a skeleton without forks into closed paths, and open chains of pixels from end to end."""
    outlines = borders(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return [], []
    pixels, edges = np.concatenate(outlines), np.cumsum([0, *map(len, outlines)])
    before, after = np.arange(len(pixels)) - 1, np.arange(len(pixels)) + 1
    before[edges[:-1]], after[edges[1:] - 1] = edges[1:] - 1, edges[:-1]
    # An outline runs out along a line and back, and turns at the line's tips.
    tips = np.flatnonzero((pixels[before] == pixels[after]).all(1))
    rings, chains = [], []
    for outline, (first, stop) in zip(outlines, pairwise(tips.searchsorted(edges).tolist()), strict=True):
        if first < stop:
            chains.append(pixels[tips[first] : tips[min(first + 1, stop - 1)] + 1])
        elif cv2.contourArea(outline, oriented=True) < 0:  # a ring is traced from both sides
            rings.append(looped(outline + 0.5))
    return rings, chains


def _forks_at_ends(forks: Raster, chains: list[Raster]) -> tuple[Points, Raster]:
    """The forks' centres, numbered from 1, and the number of the fork at each end of each chain, or 0."""
    clusters = [np.zeros((1, 2), np.int32), *borders(forks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)]
    pixels, counts = np.concatenate(clusters), np.array([len(cluster) for cluster in clusters])
    numbers = np.zeros(forks.shape, np.int32)
    numbers[pixels[:, 1], pixels[:, 0]] = np.arange(len(clusters)).repeat(counts)
    # A chain of one pixel may lie between two forks, so its two ends look around in opposite directions.
    around = np.array([(chain[0], chain[-1]) for chain in chains])[:, :, None] + [RING, RING[::-1]]
    beside = numbers[around[..., 1], around[..., 0]]
    centres = np.add.reduceat(pixels, counts.cumsum() - counts) / counts[:, None]
    return centres, np.take_along_axis(beside, (beside > 0).argmax(2)[..., None], 2)[..., 0]
