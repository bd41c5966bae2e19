"""The dense scan that proposes poses: limbs at every position, joined over the tree."""

from itertools import product
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints
from ..backends.constants import (
    EDGELET_MAX_OFFSET,
    EDGELET_NEUTRAL,
    EDGELET_ORIENTATIONS,
    MAX_LIMB_SHIFT,
    MAX_PARTS,
    SCAN_FULL_SCORE,
    VARIANT_BITS,
)
from ..backends.structs import Region, Scans, Starts, TemplateTable
from ..backends.tuning import ScanOptions
from .checks import ANY, checked, checked_indices, require
from .deadline import checkpoint
from .edgelet_maps import EdgeletMaps, best_shift
from .geometry import (
    IDENTITY,
    Array,
    Maps,
    affine,
    apply,
    as_points,
    column,
    compose,
    determinant,
    inverse,
    nearest_pixels,
    norm2,
    point,
    single,
    whole,
)
from .layers import Layer

EMPTY_SUM = 4 * EDGELET_NEUTRAL * 256  # The weighted sum of evidence in an empty area.
VARIANTS = VARIANT_BITS + 1  # A best sum is a multiple of this, plus the number of its variant.


class Evidence(Protocol):
    """What the scan reads: `EdgeletMaps`, or the stored maps of an index."""

    evidence: Bytes
    rows: int
    columns: int
    stride: int

    def offset(self, orientation: Array, dx: Array, dy: Array) -> Array: ...


class Templates:
    """A root or a limb, with the limbs that hang from it."""

    def __init__(self, table: TemplateTable, /) -> None:
        self.edgelets = checked(table.edgelets, (ANY, ANY, ANY, ANY, 4, 3), "edgelets", np.int8).astype(int)
        shape = self.edgelets.shape
        self.to_cells = checked(table.to_cells, (*shape[:3], 2, 3), "to_cells")
        self.weights = checked(table.weights, shape[3:4], "weights", np.uint8).astype(np.uint16)
        self.origin = as_points(checked(table.origin, (2,), "origin"))
        self.costs = whole(
            np.append(checked(table.costs, (ANY,), "costs"), single([0] * shape[2])) * SCAN_FULL_SCORE
        )
        self.limbs, self.parts = [Templates(limb) for limb in table.limbs], whole(table.parts)
        self.shifts = [
            checked(limb.shifts, (*shape[:3], 2), "shifts", np.int8).astype(int) for limb in table.limbs
        ]
        self.weight: int = int(self.weights.sum()) + sum(limb.weight for limb in self.limbs)
        require(
            self.edgelets.size and shape[2] <= VARIANTS and self.weight <= 256,
            "too many variants or limbs, or too much weight",
        )
        require(all(np.abs(shifts).max() <= MAX_LIMB_SHIFT for shifts in self.shifts), "shifts: out of range")
        known = np.isin(self.edgelets[..., 0], range(EDGELET_ORIENTATIONS)).all()
        require(known and np.abs(self.edgelets).max() <= EDGELET_MAX_OFFSET, "edgelets: out of range")

    def tree(self) -> list["Templates"]:
        return [self, *(member for limb in self.limbs for member in limb.tree())]


def best_sums(
    maps: Evidence, edgelets: Array, weights: Array, options: ScanOptions, extras: Array | None = None
) -> Array:
    """At each position, the weighted evidence for the best variant, plus that variant's row of `extras`.

    `edgelets` is (variant, group, 4, 3).
    """
    stride, count = maps.stride, maps.rows * maps.stride
    stretches = sliding_window_view(maps.evidence, count + 2 * stride + 2)
    best = np.zeros(count, np.int32)
    for variant, offsets in enumerate(maps.offset(*np.moveaxis(edgelets, -1, 0)) - stride - 1):
        sums = stretches[offsets].sum(axis=1, dtype=np.uint8)
        for step in (1, stride):
            sums = best_shift(
                sums[:, : -2 * step], sums[:, step:-step], sums[:, 2 * step :], options.group_shift_cost
            )
        weighted = (sums * weights[:, None]).sum(axis=0, dtype=np.uint16)
        if extras is not None:
            weighted = np.maximum(weighted + extras[variant], 0)
        np.maximum(best, weighted // VARIANTS * VARIANTS + variant, out=best)
    return best.reshape(maps.rows, stride)[:, : maps.columns]


class _Subtree:
    """The best sums of a limb with all that hangs from it, or of the whole tree, at every position."""

    def __init__(
        self, maps: EdgeletMaps, templates: Templates, which: tuple[int, int], options: ScanOptions
    ) -> None:
        self.templates, self.which, self.stride = templates, which, maps.stride
        self.limbs = [_Subtree(maps, limb, which, options) for limb in templates.limbs]
        count, variants = maps.rows * maps.stride, templates.edgelets.shape[2]
        self.margin = (MAX_LIMB_SHIFT + 3) * maps.stride
        extras = -templates.costs[:variants, None]
        for limb, shifts in zip(self.limbs, templates.shifts, strict=True):
            extras = (
                extras
                + sliding_window_view(limb.message(), count)[self.margin + shifts[which] @ (1, maps.stride)]
            )
        self.best = best_sums(maps, templates.edgelets[which], templates.weights, options, extras)
        self.flat = np.pad(np.pad(self.best, ((0, 0), (0, maps.stride - maps.columns))).ravel(), self.margin)
        share = np.float32(templates.weight / 256)
        self.hidden = 4 * EDGELET_NEUTRAL * templates.weight + int(
            np.float32(options.hidden_score) * share * SCAN_FULL_SCORE
        )
        self.slip_cost = int(np.float32(options.joint_shift_cost) * share * SCAN_FULL_SCORE)

    def message(self) -> Array:
        """The best sum for each position of the limb's joint, which may slip by one along each axis."""
        sums = self.flat
        for step in (1, self.stride):
            slipped = np.maximum(np.roll(sums, step), np.roll(sums, -step)) - self.slip_cost
            sums = np.pad(
                (np.maximum(sums, slipped) // VARIANTS * VARIANTS)[self.margin : -self.margin], self.margin
            )
        return np.asarray(np.maximum(sums, self.hidden))

    def bend_limbs(self, position: int, variant: int, moved: Array, from_cells: Maps, bends: Maps) -> None:
        """Reads back where each limb lies, and writes its map to its parts and to all that hang from it."""
        slips = np.array([(dx, dy) for dy, dx in product((-1, 0, 1), repeat=2)])
        for limb, shifts in zip(self.limbs, self.templates.shifts, strict=True):
            steps = shifts[self.which][variant] + slips
            places = position + steps @ (1, self.stride)
            coded = limb.flat[self.margin + places]
            sums = coded // VARIANTS * VARIANTS - limb.slip_cost * (slips**2).sum(axis=1)
            if sums[k := sums.argmax()] > limb.hidden:
                limb_variant, shift = coded[k] % VARIANTS, moved + steps[k]
                placed = compose(
                    affine(1, 1j, 2 * as_points(shift)), limb.templates.to_cells[self.which][limb_variant]
                )
                bends[np.concatenate([member.parts for member in limb.templates.tree()])] = compose(
                    from_cells, placed
                )
                limb.bend_limbs(places[k], limb_variant, shift, from_cells, bends)

    def bends(self, position: int) -> Maps:
        variant, bends = self.flat[self.margin + position] % VARIANTS, np.tile(IDENTITY, (MAX_PARTS, 1, 1))
        self.bend_limbs(
            position, variant, np.zeros(2, int), inverse(self.templates.to_cells[self.which][variant]), bends
        )
        return bends


def _peaks(maps: EdgeletMaps, best: Array, to_cells: Maps, options: ScanOptions) -> tuple[Maps, Array, Array]:
    """The poses, scores and positions of the local maxima. Of equal neighbours, the first counts."""
    padded = np.pad(best, 1)
    around = [padded[y : y + maps.rows, x : x + maps.columns] for y, x in product(range(3), repeat=2)]
    before, after = np.max(around[:4], axis=0), np.max(around[5:], axis=0)
    least = int(EMPTY_SUM + np.float32(options.least_score) * SCAN_FULL_SCORE)
    y, x = np.nonzero((best > before) & (best > least) & (best >= after))
    sums, cell = whole(best[y, x]), maps.cell_px
    places = affine(cell, 1j * cell, point(2 * x + 0.5, 2 * y + 0.5) * cell)
    variant = sums % VARIANTS
    return (
        compose(places, to_cells[variant]),
        single(sums - variant - EMPTY_SUM) / SCAN_FULL_SCORE,
        y * maps.stride + x,
    )


def _distinct(poses: Maps, sectors: Array, count: int, options: ScanOptions) -> list[int]:
    """The first `count` poses that are not near an earlier one of their sector."""
    centres, areas = column(poses, 2), np.abs(determinant(poses))
    standing = np.ones(len(poses), bool)
    kept: list[int] = []
    while len(kept) < count and standing.any():
        k = int(standing.argmax())
        kept.append(k)
        near = norm2(centres - centres[k]) < np.float32(options.same_place_distance) ** 2 * areas[k]
        alike = np.maximum(areas, areas[k]) < np.float32(options.same_size_ratio) ** 2 * np.minimum(
            areas, areas[k]
        )
        standing &= ~(near & alike & (sectors == sectors[k]))
        standing[k] = False
    return kept


def _allowed(region: Region, origins: Array) -> Array:
    if not region.cells.size:
        return np.ones(len(origins), bool)
    return np.asarray(nearest_pixels(region.cells, origins * (1 / np.float32(region.cell_px))) != 0)


def _checked_scans(scans: Scans, sketches: int, layers: int) -> Scans:
    bonus = checked(scans.bonus, (ANY,), "bonus")
    return scans._replace(
        sketch=checked_indices(scans.sketch, len(bonus), sketches, "sketch"),
        layer=checked_indices(scans.layer, len(bonus), layers, "layer"),
        bonus=bonus,
    )


def scores_as_drawn(
    sketches: tuple[Templates, ...],
    layers: tuple[Layer, ...],
    scans: Scans,
    options: ScanOptions,
    threads: int,
    /,
) -> Floats:
    scans, sums = _checked_scans(scans, len(sketches), len(layers)), []
    for sketch, layer, size, sector, _ in zip(*scans, strict=True):
        checkpoint()
        limbs = sketches[sketch].tree()
        edgelets = np.concatenate([limb.edgelets[size, sector, :1] for limb in limbs], axis=1)
        weights = np.concatenate([limb.weights for limb in limbs])
        sums.append(best_sums(layers[layer].edgelets, edgelets, weights, options).max())
    return np.asarray(single(whole(sums) - EMPTY_SUM) / SCAN_FULL_SCORE + scans.bonus)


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
    sketch, layer, _, _, bonus = _checked_scans(scans, len(sketches), len(layers))
    nothing = (np.zeros((0, 2, 3), np.float32), single([]), whole([]), whole([]))
    chosen, bends = [nothing[:3]], []
    for k in np.flatnonzero(checked(counts, (len(sketches),), "counts", np.int32)):
        templates, found, trees = sketches[k], [nothing], {}
        for scan in np.flatnonzero(sketch == k):
            checkpoint()
            maps, which = layers[layer[scan]].edgelets, (scans.size[scan], scans.sector[scan])
            trees[scan] = _Subtree(maps, templates, which, options)
            poses, scores, positions = _peaks(maps, trees[scan].best, templates.to_cells[which], options)
            found.append((poses, scores + bonus[scan], np.full(len(scores), scan), positions))
        poses, scores, source, positions = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((poses[:, 0, 2], poses[:, 1, 2], source, -scores))
        order = order[_allowed(region, apply(poses[order], templates.origin))]
        order = order[: counts[k] * options.peaks_per_proposal]
        kept = order[_distinct(poses[order], scans.sector[source[order]], counts[k], options)]
        chosen.append((poses[kept], scores[kept], source[kept]))
        bends += [trees[source[peak]].bends(positions[peak]) for peak in kept]
    poses, scores, source = map(np.concatenate, zip(*chosen, strict=True))
    return Starts(sketch[source], layer[source], poses, scores, single(bends).reshape(-1, MAX_PARTS, 2, 3))
