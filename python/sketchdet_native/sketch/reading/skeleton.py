"""Thins ink to lines one pixel wide, and reads those as paths between ends and forks."""

from collections import Counter
from functools import cache

import cv2
import numpy as np

from ..polyline import Flags, Points, length, looped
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
    crowd = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False)
    forks = skeleton & (crowd > 3)
    clusters = borders(forks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    fork_at = {(x, y): k for k, cluster in enumerate(clusters) for x, y in cluster.tolist()}
    centres = [cluster.mean(0, keepdims=True) for cluster in clusters]

    def forks_beside(pixel: Raster) -> list[int]:
        return [fork_at[x, y] for x, y in (pixel + RING).tolist() if (x, y) in fork_at]

    paths, linked = [], []
    for chain in borders(skeleton - forks, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE):
        tips = np.flatnonzero((np.roll(chain, 1, 0) == np.roll(chain, -1, 0)).all(1))
        if len(tips) == 0:
            if cv2.contourArea(chain, oriented=True) < 0:  # a ring is traced from both sides
                paths.append(looped(chain + 0.5))
            continue
        chain = chain[tips[0] : tips[min(1, len(tips) - 1)] + 1]
        first, last = forks_beside(chain[0])[:1], forks_beside(chain[-1])[-1:]
        path = np.concatenate([*(centres[k] for k in first), chain, *(centres[k] for k in last)]) + 0.5
        linked.append((path, first + last))
    long_at = Counter(fork for path, ends in linked for fork in ends if length(path) > spur_px)
    for path, ends in linked:
        dead_end = len(set(ends)) == 1 and long_at[ends[0]] > 0
        if len(path) > 1 and not (dead_end and length(path) <= spur_px):
            paths.append(path)
    return paths
