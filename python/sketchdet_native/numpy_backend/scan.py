"""The dense scan that proposes windows, over position, size, aspect and rotation."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..arrays import Bytes, Floats, Ints
from .checks import ANY, checked, require
from .geometry import (
    Array,
    Maps,
    affine,
    apply,
    as_points,
    column,
    compose,
    determinant,
    norm2,
    point,
    single,
    whole,
)
from .layers import Layer, layers_of
from .run_maps import MAX_OFFSET, NEUTRAL, ORIENTATIONS, RunMaps, best_shift

GROUP_SHIFT_COST = 28
FULL_SCORE = 4 * 50 * 256
EMPTY_SUM = 4 * NEUTRAL * 256
LEAST_SUM = EMPTY_SUM + round(0.08 * FULL_SCORE)
VARIANTS = 32  # The low five bits of a best sum name its variant.
PEAKS_PER_PROPOSAL = 8
APART = np.float32(0.1)  # Proposals nearer than this share of their size...
SIZE_APART = np.float32(1.2)  # ...and this ratio of sizes are one.


def _best_sums(maps: RunMaps, runs: Array, weights: Array) -> Array:
    """At each position, the weighted evidence for the best variant. `runs` is (variant, group, run, 3)."""
    stride, count = maps.stride, maps.rows * maps.stride
    stretches = sliding_window_view(maps.evidence, count + 2 * stride + 2)
    best = np.zeros(count, np.uint16)
    for variant, offsets in enumerate(maps.offset(*np.moveaxis(runs, -1, 0)) - stride - 1):
        sums = stretches[offsets].sum(axis=1, dtype=np.uint8)
        for step in (1, stride):
            sums = best_shift(
                sums[:, : -2 * step], sums[:, step:-step], sums[:, 2 * step :], GROUP_SHIFT_COST
            )
        weighted = (sums * weights[:, None]).sum(axis=0, dtype=np.uint16)
        np.maximum(best, weighted // VARIANTS * VARIANTS + variant, out=best)
    return best.reshape(maps.rows, stride)[:, : maps.columns]


def _peaks(maps: RunMaps, best: Array, to_cells: Maps) -> tuple[Maps, Array]:
    """The poses and scores of the local maxima. Of equal neighbours, the first in raster order counts."""
    padded = np.pad(best, 1)
    around = [padded[y : y + maps.rows, x : x + maps.columns] for y, x in product(range(3), repeat=2)]
    before, after = np.max(around[:4], axis=0), np.max(around[5:], axis=0)
    y, x = np.nonzero((best > before) & (best > LEAST_SUM) & (best >= after))
    sums, cell = whole(best[y, x]), maps.cell_px
    places = affine(cell, 1j * cell, point(2 * x + 0.5, 2 * y + 0.5) * cell)
    variant = sums % VARIANTS
    return compose(places, to_cells[variant]), single(sums - variant - EMPTY_SUM) / FULL_SCORE


def _distinct(poses: Maps, kinds: Array, count: int) -> list[int]:
    """The first `count` poses that are not near an earlier one of their kind."""
    centres, areas = column(poses, 2), np.abs(determinant(poses))
    standing = np.ones(len(poses), bool)
    kept: list[int] = []
    while len(kept) < count and standing.any():
        k = int(standing.argmax())
        kept.append(k)
        near = norm2(centres - centres[k]) < APART**2 * areas[k]
        alike = np.maximum(areas, areas[k]) < SIZE_APART**2 * np.minimum(areas, areas[k])
        standing &= ~(near & alike & (kinds == kinds[k]))
        standing[k] = False
    return kept


class Templates:
    def __init__(self, runs: Ints, weights: Bytes, to_cells: Floats, /) -> None:
        self._runs = checked(runs, (ANY, ANY, ANY, ANY, 4, 3), "runs", np.int8).astype(int)
        self._to_cells = checked(to_cells, (*self._runs.shape[:3], 2, 3), "to_cells")
        self._weights = checked(weights, self._runs.shape[3:4], "weights", np.uint8).astype(np.uint16)
        fits = self._runs.size and self._runs.shape[2] <= VARIANTS and self._weights.sum() <= 256
        require(fits, "too many variants, or too much weight")
        known = np.isin(self._runs[..., 0], range(ORIENTATIONS)).all()
        require(known and np.abs(self._runs).max() <= MAX_OFFSET, "runs: out of range")

    def propose(
        self,
        layers: tuple[Layer, ...],
        layer: Ints,
        size: Ints,
        bonus: Floats,
        allowed: Bytes,
        allowed_cell_px: float,
        origin: ArrayLike,
        count: int,
        threads: int,
        /,
    ) -> tuple[Ints, Floats, Floats]:
        sources = layers_of(layers, layer, len(layer))
        sizes, bonuses = (
            checked(size, (len(layer),), "size", np.int32),
            checked(bonus, (len(layer),), "bonus"),
        )
        require(((sizes >= 0) & (sizes < len(self._runs))).all(), "size: out of range")
        found = [(np.zeros((0, 2, 3), np.float32), single([]), whole([]))]
        families = self._runs.shape[1]
        for scan, (k, family) in enumerate(product(range(len(sources)), range(families))):
            maps = sources[k].runs
            best = _best_sums(maps, self._runs[sizes[k], family], self._weights)
            poses, scores = _peaks(maps, best, self._to_cells[sizes[k], family])
            found.append((poses, scores + bonuses[k], np.full(len(scores), scan)))
        poses, scores, scans = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((poses[:, 0, 2], poses[:, 1, 2], scans, -scores))
        if allowed.size:
            at = apply(poses[order], as_points(single(origin))) * (1 / np.float32(allowed_cell_px))
            y, x = at.imag.clip(0, allowed.shape[0] - 1), at.real.clip(0, allowed.shape[1] - 1)
            order = order[allowed[whole(y), whole(x)] != 0]
        order = order[: count * PEAKS_PER_PROPOSAL]
        kept = order[_distinct(poses[order], scans[order] % families, count)]
        return whole(layer)[scans[kept] // families], poses[kept], scores[kept]
