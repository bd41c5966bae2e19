"""The dense scan that proposes windows, over position, size, aspect and rotation."""

from itertools import product
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Ints
from ..backends.structs import Region, Scans, Starts, TemplateTable
from ..backends.tuning import ScanOptions
from .checks import ANY, checked, checked_indices, require
from .deadline import checkpoint
from .edgelet_maps import MAX_OFFSET, NEUTRAL, ORIENTATIONS, EdgeletMaps, best_shift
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
from .layers import Layer

FULL_SCORE = 4 * 50 * 256
EMPTY_SUM = 4 * NEUTRAL * 256
VARIANTS = 32  # The low five bits of a best sum name its variant.


class Evidence(Protocol):
    """What the scan reads: `EdgeletMaps`, or the stored maps of an index."""

    evidence: Bytes
    rows: int
    columns: int
    stride: int

    def offset(self, orientation: Array, dx: Array, dy: Array) -> Array: ...


def best_sums(maps: Evidence, edgelets: Array, weights: Array, options: ScanOptions) -> Array:
    """At each position, the weighted evidence for the best variant. `edgelets` is (variant, group, 4, 3)."""
    stride, count = maps.stride, maps.rows * maps.stride
    stretches = sliding_window_view(maps.evidence, count + 2 * stride + 2)
    best = np.zeros(count, np.uint16)
    for variant, offsets in enumerate(maps.offset(*np.moveaxis(edgelets, -1, 0)) - stride - 1):
        sums = stretches[offsets].sum(axis=1, dtype=np.uint8)
        for step in (1, stride):
            sums = best_shift(
                sums[:, : -2 * step], sums[:, step:-step], sums[:, 2 * step :], options.group_shift_cost
            )
        weighted = (sums * weights[:, None]).sum(axis=0, dtype=np.uint16)
        np.maximum(best, weighted // VARIANTS * VARIANTS + variant, out=best)
    return best.reshape(maps.rows, stride)[:, : maps.columns]


def _peaks(maps: EdgeletMaps, best: Array, to_cells: Maps, options: ScanOptions) -> tuple[Maps, Array]:
    """The poses and scores of the local maxima. Of equal neighbours, the first in raster order counts."""
    padded = np.pad(best, 1)
    around = [padded[y : y + maps.rows, x : x + maps.columns] for y, x in product(range(3), repeat=2)]
    before, after = np.max(around[:4], axis=0), np.max(around[5:], axis=0)
    y, x = np.nonzero(
        (best > before)
        & (best > int(EMPTY_SUM + np.float32(options.least_score) * FULL_SCORE))
        & (best >= after)
    )
    sums, cell = whole(best[y, x]), maps.cell_px
    places = affine(cell, 1j * cell, point(2 * x + 0.5, 2 * y + 0.5) * cell)
    variant = sums % VARIANTS
    return compose(places, to_cells[variant]), single(sums - variant - EMPTY_SUM) / FULL_SCORE


def _distinct(poses: Maps, sectors: Array, count: int, options: ScanOptions) -> list[int]:
    """The first `count` poses that are not near an earlier one of their sector."""
    centres, areas = column(poses, 2), np.abs(determinant(poses))
    standing = np.ones(len(poses), bool)
    kept: list[int] = []
    while len(kept) < count and standing.any():
        k = int(standing.argmax())
        kept.append(k)
        near = norm2(centres - centres[k]) < np.float32(options.apart) ** 2 * areas[k]
        alike = np.maximum(areas, areas[k]) < np.float32(options.size_apart) ** 2 * np.minimum(
            areas, areas[k]
        )
        standing &= ~(near & alike & (sectors == sectors[k]))
        standing[k] = False
    return kept


class Templates:
    def __init__(self, table: TemplateTable, /) -> None:
        self.edgelets = checked(table.edgelets, (ANY, ANY, ANY, ANY, 4, 3), "edgelets", np.int8).astype(int)
        self.to_cells = checked(table.to_cells, (*self.edgelets.shape[:3], 2, 3), "to_cells")
        self.weights = checked(table.weights, self.edgelets.shape[3:4], "weights", np.uint8).astype(np.uint16)
        self.origin = as_points(checked(table.origin, (2,), "origin"))
        fits = self.edgelets.size and self.edgelets.shape[2] <= VARIANTS and self.weights.sum() <= 256
        require(fits, "too many variants, or too much weight")
        known = np.isin(self.edgelets[..., 0], range(ORIENTATIONS)).all()
        require(known and np.abs(self.edgelets).max() <= MAX_OFFSET, "edgelets: out of range")


def _allowed(region: Region, origins: Array) -> Array:
    if not region.cells.size:
        return np.ones(len(origins), bool)
    at, (height, width) = origins * (1 / np.float32(region.cell_px)), region.cells.shape
    return np.asarray(
        region.cells[whole(at.imag.clip(0, height - 1)), whole(at.real.clip(0, width - 1))] != 0
    )


def propose(
    sketches: tuple[Templates, ...],
    layers: tuple[Layer, ...],
    scans: Scans,
    counts: Ints,
    region: Region,
    options: ScanOptions,
    threads: int,
    /,
) -> Starts:
    bonus = checked(scans.bonus, (ANY,), "bonus")
    sketch = checked_indices(scans.sketch, len(bonus), len(sketches), "sketch")
    layer = checked_indices(scans.layer, len(bonus), len(layers), "layer")
    nothing = (np.zeros((0, 2, 3), np.float32), single([]), whole([]))
    chosen = [nothing]
    for k in np.flatnonzero(checked(counts, (len(sketches),), "counts", np.int32)):
        own, found = sketches[k], [nothing]
        for scan in np.flatnonzero(sketch == k):
            checkpoint()
            maps, which = layers[layer[scan]].edgelets, (scans.size[scan], scans.sector[scan])
            best = best_sums(maps, own.edgelets[which], own.weights, options)
            poses, scores = _peaks(maps, best, own.to_cells[which], options)
            found.append((poses, scores + bonus[scan], np.full(len(scores), scan)))
        poses, scores, source = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((poses[:, 0, 2], poses[:, 1, 2], source, -scores))
        order = order[_allowed(region, apply(poses[order], own.origin))][
            : counts[k] * options.peaks_per_proposal
        ]
        kept = order[_distinct(poses[order], scans.sector[source[order]], counts[k], options)]
        chosen.append((poses[kept], scores[kept], source[kept]))
    poses, scores, source = map(np.concatenate, zip(*chosen, strict=True))
    return Starts(sketch[source], layer[source], poses, scores)
