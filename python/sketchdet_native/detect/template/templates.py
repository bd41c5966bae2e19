"""The dense scan's templates: short runs along the outline, for each size, angle, aspect and mirror image."""

import math

import numpy as np

from ...arrays import Bytes, Floats, Ints
from ...sketch.polyline import distances
from ..options import Poses
from .outline import Outline, Path

SIZES_PER_LAYER = 3
SMALLER_SIZES = 2  # The finest layer also serves these, which spares a layer with twice its cells.
SIZE_STEP = 2 ** (1 / 6)
ORIENTATIONS = 12
RUNS_PER_GROUP = 4
RUN_SPACING = 0.07
RUN_REACH = 0.04  # Half of the chord that gives a run its direction.
USUAL_GROUPS = 20  # A longer outline gets sparser runs.
MOST_GROUPS = 40
FAMILY_DEGREES = 45.0  # Angles this near compete for a position.


def _runs(paths: list[Path]) -> tuple[Floats, Floats]:
    """The centre and direction of each run."""
    group_length = max(RUN_SPACING * RUNS_PER_GROUP, sum(path.length for path in paths) / USUAL_GROUPS)
    centres: list[Floats] = []
    directions = []
    for path in paths:
        if centres and path.length < group_length / 3:
            break
        where = path.spread(max(round(path.length / group_length), 1) * RUNS_PER_GROUP)
        before, middle, after = (path.at(where + shift) for shift in (-RUN_REACH, 0, RUN_REACH))
        centres.append((before + 2 * middle + after) / 4)
        directions.append(after - before)
    most = MOST_GROUPS * RUNS_PER_GROUP
    return np.concatenate(centres)[:most], np.concatenate(directions)[:most]


def _angles(start: float, end: float, per_family: int) -> Floats:
    """Radians, as (family, angle). A narrow range keeps its middle."""
    if end - start <= FAMILY_DEGREES / per_family:
        per_family = 1
    count = per_family * max(math.ceil((end - start) / FAMILY_DEGREES), 1)
    first = start if end - start == 360 else start + (end - start) / count / 2
    return np.radians(first + np.arange(count) * ((end - start) / count)).reshape(-1, per_family)


def _variants(poses: Poses, aspects: tuple[float, ...], per_family: int) -> Floats:
    """Linear maps as (family, variant, 2, 2)."""
    angles = _angles(*poses.rotation, per_family)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, sin, -sin, cos], axis=-1).reshape(-1, angles.shape[1], 1, 2, 2)
    stretches = np.array([np.diag([aspect**0.5, aspect**-0.5]) for aspect in aspects])
    maps: Floats = (turns @ stretches).reshape(len(angles), -1, 2, 2)
    return np.concatenate([maps, maps * (-1, 1)]) if poses.mirror else maps


def make_templates(
    paths: list[Path], outline: Outline, poses: Poses, aspects: tuple[float, ...], angles: int, cells: float
) -> tuple[Ints, Bytes, Floats]:
    """Runs as (size, family, variant, group, run, [bin, dx, dy]), group weights, and maps to cells."""
    centres, directions = _runs(paths)
    weights = (
        outline.weight[distances(centres, outline.points).argmin(axis=1)]
        .reshape(-1, RUNS_PER_GROUP)
        .sum(axis=1)
    )
    variants = _variants(poses, aspects, angles)
    # Every variant keeps the diagonal, whatever its aspect.
    variants = variants / np.linalg.norm(variants @ np.ptp(outline.points, axis=0), axis=-1)[..., None, None]
    variants *= np.linalg.norm(np.ptp(outline.points, axis=0))
    maps = np.multiply.outer(cells * SIZE_STEP ** np.arange(-SMALLER_SIZES, SIZES_PER_LAYER), variants)
    turned = variants @ directions.T
    runs = np.empty((*maps.shape[:3], len(centres), 3), np.int8)
    runs[..., 0] = (
        np.round(np.arctan2(turned[..., 1, :], turned[..., 0, :]) * (ORIENTATIONS / np.pi)) % ORIENTATIONS
    )
    runs[..., 1:] = np.round(maps @ centres.T).swapaxes(-1, -2)
    shares = np.diff(np.round(np.cumsum(weights) * (255 / weights.sum())), prepend=0).astype(np.uint8)
    to_cells = np.concatenate([maps, np.zeros((*maps.shape[:-1], 1))], axis=-1)
    return runs.reshape(*maps.shape[:3], -1, RUNS_PER_GROUP, 3), shares, to_cells
