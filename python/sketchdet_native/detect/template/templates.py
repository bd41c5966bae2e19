"""The dense scan's templates: edgelets along the root and each limb, for each size, sector and variant."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import EDGELET_MAX_OFFSET, EDGELET_ORIENTATIONS, MAX_LIMB_SHIFT
from ...backends.structs import TemplateTable
from ...sketch.polyline import unit
from ..angles import rotations
from ..options import Poses
from .limbs import Limb
from .outline import Outline

SIZE_STEP = 2 ** (1 / 6)  # The ratio from one size of template to the next.
SIZES_PER_LAYER = 3  # So a layer serves half an octave.
SMALLER_SIZES = 2  # The finest layer also serves so many smaller sizes, which spares a costly finer layer.
EDGELETS_PER_GROUP = 4  # The kernels sum so many in one byte.
EDGELET_SPACING = 0.07  # The distance between edgelets, as a share of the diagonal.
USUAL_GROUPS = 16  # An outline that would have more groups gets a wider spacing.
SECTOR_DEGREES = 45.0  # The greatest range of angles in a sector, which gives at most one peak at a position.


class RootVariant(NamedTuple):
    turn: float  # From the middle of its sector, as a share of the sector's width.
    aspect: float = 1  # Its width over its height, as a multiple of the sketch's.


class LimbVariant(NamedTuple):
    degrees: float  # About its joint.
    length: float = 1
    width: float = 1


# The first variant of each list is the sketch as drawn. Every other one has an opposite, which turns and
# stretches the other way. Alternate sizes get the variants and their opposites. That halves the work, and
# loses little, since a template also fits the sizes next to its own.
ROOT = (
    RootVariant(0),
    RootVariant(1 / 3),
    RootVariant(-1 / 5, 0.78),
    RootVariant(-1 / 5, 1.28),
    RootVariant(0, 1.64),
)
LIMB = (
    LimbVariant(0),
    LimbVariant(18),
    LimbVariant(-38),
    LimbVariant(-12, 0.73, 0.88),
    LimbVariant(-12, 1.37, 1.14),
)
# What a variant costs, as a share of the perfect score of all the edgelets that it moves.
ASPECT_COST = 0.1  # Per squared logarithm of the root's aspect.
TURN_COST = 0.15  # Per squared radian of a limb's turn.
LENGTH_COST = 0.3  # Per squared logarithm of a limb's length.


class _Edgelets(NamedTuple):
    centres: Floats
    directions: Floats
    weights: Floats  # Per group.


def _edgelets(outline: Outline, parts: Sequence[int]) -> _Edgelets:
    """Edgelets spread evenly over the points of these parts, in order along their contours."""
    members = np.flatnonzero(np.isin(outline.part, parts))
    group_points = max(
        EDGELET_SPACING * EDGELETS_PER_GROUP / outline.spacing, len(outline.points) / USUAL_GROUPS
    )
    count = max(round(len(members) / group_points), 1) * EDGELETS_PER_GROUP
    chosen = members[((np.arange(count) + 0.5) * (len(members) / count)).astype(int)]
    # The chord that gives an edgelet its direction reaches a step and a half either way.
    before, after = (
        (outline.points[s[chosen]] + outline.points[s[s[chosen]]]) / 2
        for s in (outline.previous, outline.next)
    )
    weights = outline.weight[chosen].reshape(-1, EDGELETS_PER_GROUP).sum(axis=1)
    return _Edgelets(
        (before + 2 * outline.points[chosen] + after) / 4,
        after - before,
        weights * (outline.weight[members].sum() / weights.sum()),
    )


def _about(joint: Floats, linear: Floats) -> Floats:
    """The 2x3 maps that keep `joint` in place."""
    return np.concatenate([linear, (joint - linear @ joint)[..., None]], axis=-1)


def _by_size(variants: Sequence[RootVariant] | Sequence[LimbVariant]) -> Floats:
    """The variants and their opposites, as (field, size, 1, variant)."""
    listed = np.array(variants, float)
    opposite = np.c_[-listed[:, :1], 1 / listed[:, 1:]]
    sizes = [opposite if size % 2 else listed for size in range(SMALLER_SIZES + SIZES_PER_LAYER)]
    return np.moveaxis(np.array(sizes)[:, None], -1, 0)


def _root_variants(outline: Outline, variants: Floats, sector_degrees: float) -> tuple[Floats, Floats]:
    turns, aspects = variants
    stretches = np.stack([aspects**0.5, aspects**-0.5], axis=-1)
    extent = np.ptp(outline.points, axis=0)
    # Keep the length of the diagonal.
    stretches *= np.linalg.norm(extent) / np.linalg.norm(stretches * extent, axis=-1, keepdims=True)
    maps = _about(np.zeros(2), rotations(turns * sector_degrees) * stretches[..., None, :])
    return maps, ASPECT_COST * np.log(aspects[0, 0]) ** 2


def _limb_variants(limb: Limb, centres: Floats) -> tuple[Floats, Floats]:
    degrees, lengths, widths = _by_size(LIMB)
    axis = unit(centres.mean(axis=0) - limb.joint)
    along = np.outer(axis, axis)
    stretches = np.multiply.outer(lengths, along) + np.multiply.outer(widths, np.eye(2) - along)
    costs = TURN_COST * np.radians(degrees) ** 2 + LENGTH_COST * np.log(lengths) ** 2
    return _about(limb.joint, rotations(degrees) @ stretches), costs[0, 0]


class _Builder:
    """`frames` are the linear maps of the sketch as drawn to cells, as (size, sector, 1, 2, 2)."""

    def __init__(self, outline: Outline, frames: Floats, origin: Floats) -> None:
        self.outline, self.frames, self.origin = outline, frames, origin
        self._weight_given = 0.0

    def table(self, limb: Limb, edgelets: _Edgelets, maps: Floats, costs: Floats) -> TemplateTable:
        to_cells = self.frames @ maps
        turned = to_cells[..., :2] @ edgelets.directions.T
        rows = np.empty((*to_cells.shape[:3], len(edgelets.centres), 3), np.int8)
        rows[..., 0] = (
            np.round(np.arctan2(turned[..., 1, :], turned[..., 0, :]) * (EDGELET_ORIENTATIONS / np.pi))
            % EDGELET_ORIENTATIONS
        )
        offsets = np.round(to_cells[..., :2] @ edgelets.centres.T + to_cells[..., 2:])
        rows[..., 1:] = offsets.swapaxes(-1, -2).clip(-EDGELET_MAX_OFFSET, EDGELET_MAX_OFFSET)
        before, weights = self._weight_given, self._in_bytes(edgelets.weights)
        limbs = tuple(self._limb(child, to_cells) for child in limb.children)
        groups = rows.reshape(*to_cells.shape[:3], -1, EDGELETS_PER_GROUP, 3)
        return TemplateTable(
            groups, weights, to_cells, self.origin, costs * (self._weight_given - before), limbs
        )

    def _limb(self, limb: Limb, parent_to_cells: Floats) -> TemplateTable:
        edgelets = _edgelets(self.outline, limb.parts)
        moves = parent_to_cells @ np.append(limb.joint, 1) - self.frames @ limb.joint
        shifts: Ints = np.round(moves / 2).clip(-MAX_LIMB_SHIFT, MAX_LIMB_SHIFT).astype(np.int8)
        table = self.table(limb, edgelets, *_limb_variants(limb, edgelets.centres))
        return table._replace(shifts=shifts, parts=np.array(limb.parts))

    def _in_bytes(self, weights: Floats) -> Floats:
        """The weights as bytes. The running total is what is rounded, so that the whole tree's sum to 255."""
        totals = self._weight_given + np.append(0, np.cumsum(weights))
        self._weight_given = float(totals[-1])
        rounded: Floats = np.diff(np.round(totals * 255)).astype(np.uint8)
        return rounded


def make_templates(
    outline: Outline,
    root: Limb,
    poses: Poses,
    cells: float,
    origin: Floats,
) -> TemplateTable:
    """`cells` is the diagonal of a layer's first size of template, in the layer's cells."""
    start, end = poses.rotation
    count = max(math.ceil((end - start) / SECTOR_DEGREES), 1)
    width = (end - start) / count
    sectors = rotations(start + (np.arange(count) + (0 if end - start == 360 else 0.5)) * width)
    if poses.mirror:
        sectors = np.concatenate([sectors, sectors * (-1, 1)])
    sizes = cells * SIZE_STEP ** np.arange(-SMALLER_SIZES, SIZES_PER_LAYER)
    builder = _Builder(outline, np.multiply.outer(sizes, sectors)[:, :, None], origin)
    return builder.table(
        root, _edgelets(outline, root.parts), *_root_variants(outline, _by_size(ROOT), width)
    )
