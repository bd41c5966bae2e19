"""The dense scan's templates: edgelets along the outline, for each size, angle, aspect and mirror image."""

import math

import numpy as np

from ...arrays import Floats
from ...backends.structs import TemplateTable
from ...sketch.polyline import distances
from ..options import Poses
from .outline import Outline, Path

SIZES_PER_LAYER = 3
SMALLER_SIZES = 2  # The finest layer also serves these, which spares a layer with twice its cells.
SIZE_STEP = 2 ** (1 / 6)
ORIENTATIONS = 12
EDGELETS_PER_GROUP = 4
EDGELET_SPACING = 0.07
EDGELET_REACH = 0.04  # Half of the chord that gives an edgelet its direction.
USUAL_GROUPS = 20  # A longer outline gets sparser edgelets.
MOST_GROUPS = 40
SECTOR_DEGREES = 45.0  # Angles this near compete for a position.


def _edgelets(paths: list[Path]) -> tuple[Floats, Floats]:
    """The centre and direction of each edgelet."""
    group_length = max(
        EDGELET_SPACING * EDGELETS_PER_GROUP, sum(path.length for path in paths) / USUAL_GROUPS
    )
    centres: list[Floats] = []
    directions = []
    for path in paths:
        if centres and path.length < group_length / 3:
            break
        where = path.spread(max(round(path.length / group_length), 1) * EDGELETS_PER_GROUP)
        before, middle, after = (path.at(where + shift) for shift in (-EDGELET_REACH, 0, EDGELET_REACH))
        centres.append((before + 2 * middle + after) / 4)
        directions.append(after - before)
    most = MOST_GROUPS * EDGELETS_PER_GROUP
    return np.concatenate(centres)[:most], np.concatenate(directions)[:most]


def _angles(start: float, end: float, per_sector: int) -> Floats:
    """Radians, as (sector, angle). A narrow range keeps its middle."""
    if end - start <= SECTOR_DEGREES / per_sector:
        per_sector = 1
    count = per_sector * max(math.ceil((end - start) / SECTOR_DEGREES), 1)
    first = start if end - start == 360 else start + (end - start) / count / 2
    return np.radians(first + np.arange(count) * ((end - start) / count)).reshape(-1, per_sector)


def _variants(poses: Poses, aspects: tuple[float, ...], per_sector: int) -> Floats:
    """Linear maps as (sector, variant, 2, 2)."""
    angles = _angles(*poses.rotation, per_sector)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, sin, -sin, cos], axis=-1).reshape(-1, angles.shape[1], 1, 2, 2)
    stretches = np.array([np.diag([aspect**0.5, aspect**-0.5]) for aspect in aspects])
    maps: Floats = (turns @ stretches).reshape(len(angles), -1, 2, 2)
    return np.concatenate([maps, maps * (-1, 1)]) if poses.mirror else maps


def make_templates(
    paths: list[Path],
    outline: Outline,
    poses: Poses,
    aspects: tuple[float, ...],
    angles: int,
    cells: float,
    origin: Floats,
) -> TemplateTable:
    centres, directions = _edgelets(paths)
    weights = (
        outline.weight[distances(centres, outline.points).argmin(axis=1)]
        .reshape(-1, EDGELETS_PER_GROUP)
        .sum(axis=1)
    )
    variants = _variants(poses, aspects, angles)
    # Every variant keeps the diagonal, whatever its aspect.
    variants = variants / np.linalg.norm(variants @ np.ptp(outline.points, axis=0), axis=-1)[..., None, None]
    variants *= np.linalg.norm(np.ptp(outline.points, axis=0))
    maps = np.multiply.outer(cells * SIZE_STEP ** np.arange(-SMALLER_SIZES, SIZES_PER_LAYER), variants)
    turned = variants @ directions.T
    edgelets = np.empty((*maps.shape[:3], len(centres), 3), np.int8)
    edgelets[..., 0] = (
        np.round(np.arctan2(turned[..., 1, :], turned[..., 0, :]) * (ORIENTATIONS / np.pi)) % ORIENTATIONS
    )
    edgelets[..., 1:] = np.round(maps @ centres.T).swapaxes(-1, -2)
    shares = np.diff(np.round(np.cumsum(weights) * (255 / weights.sum())), prepend=0).astype(np.uint8)
    to_cells = np.concatenate([maps, np.zeros((*maps.shape[:-1], 1))], axis=-1)
    return TemplateTable(
        edgelets.reshape(*maps.shape[:3], -1, EDGELETS_PER_GROUP, 3), shares, to_cells, origin
    )
