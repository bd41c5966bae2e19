"""The angles, scales, stretches and tilts at which the scan tries a model."""

import math
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ...arrays import Floats, Ints
from ..options import SMALLEST_SIZE_PX
from .model import CELLS_ACROSS, ExactModel
from .poses import scales_of
from .settings import FIT
from .symmetry import turns

STEP_CELLS = 1.8  # How far the model's rim moves from one pose to the next.
FAMILY_DEGREES = 45.0  # Angles this near compete for a place.
FAMILY_SIZE = 256
MOST_MARGIN = 1000
# Finer cells tell an object from clutter better, and start its fit nearer. They are used while the scan stays
# within so many placings of a template for each pixel of the photo. Line art has no need of them.
FINENESSES = (2.0, 1.45)
WORK = {"shown": 1.0, "solid": 20.0, "lines": 2.0}
MOST_WORK = 1e8  # Nor beyond this in all, by the square of the diagonal.
OFF_CENTRE = 0.2  # The ends of a tilted plane differ in scale from its middle by up to this times the sine.
INK_FINER = 1.5  # A fit starts at a finer level in line art, where a coarse one merges a line with the next.
NEAR_DEGREES = 25.0
SMALLEST_SHARE = 0.1  # Of the photo's diagonal, by default.
LARGEST_SHARE = 2.0  # Too little of anything larger is in the frame.
OWN_SIZE_SLACK = 1.1  # By default, an example is also sought down to this much smaller than itself.
SIZE_SLACK = 1.15  # A fit may end this far outside the sizes or stretches asked for.


@dataclass(frozen=True, eq=False)
class PoseGrid:
    """The poses that are scanned in one size of cell."""

    level: int
    cell_px: int  # In the level's pixels.
    resolution: int  # Of the model, whose features are scanned.
    variants: Floats  # (n, 2, 3), from the model to cells.
    family_ends: Ints
    margin: int  # The farthest that a feature lies from the centre, in cells.
    least_px: float  # The smallest diagonal that such cells serve.


@dataclass(frozen=True)
class Freedom:
    """How a fit may change a pose, as in `fit.h`."""

    least_scale: float
    greatest_scale: float
    stretch: float
    tilt: bool


def _spaced(start: float, end: float, step: float) -> Floats:
    """The middles of the fewest equal pieces that are no longer than `step`."""
    count = max(math.ceil((end - start) / step - 1e-6), 1)
    return start + (np.arange(count) + 0.5) * ((end - start) / count)


def _shapes(stretch: float, tilt: float, step: float) -> Floats:
    """Maps that keep the area, as (n, 2, 2). Tilt squeezes an object along any direction."""
    wider = np.exp(_spaced(-math.log(stretch), math.log(stretch), 2 * step) / 2)
    stretches = np.array([np.diag([k, 1 / k]) for k in wider])
    squeezes = [np.eye(2)]
    most = -math.log(math.cos(math.radians(tilt)))
    rings = math.ceil(most / (1.5 * step) - 0.4)
    for ring in range(1, rings + 1):
        amount = most * ring / (rings + 0.4) / 2
        for turn in turns(np.arange(5 * ring) * 36 / ring):
            squeezes.append(turn @ np.diag(np.exp([amount, -amount])) @ turn.T)
    shapes: Floats = np.array(squeezes)[:, None] @ stretches
    return shapes.reshape(-1, 2, 2)


def _angles(model: ExactModel, step: float) -> list[Floats]:
    """The turns and mirror images that the model's symmetry leaves distinct, by family."""
    start, end = model.poses.rotation
    period, whole = 360 / model.symmetry.order, end - start >= 360
    if end - start >= period:
        middle = (start + end) / 2
        angles = _spaced(middle, middle + period, step)
        angles += middle - angles[0]  # Objects often lie at the middle of their range.
    else:
        angles = _spaced(start, end, (end - start) / (math.ceil((end - start) / step) | 1) or step)
    families = np.array_split(
        angles, min(math.ceil(min(end - start, period) / FAMILY_DEGREES) or 1, len(angles))
    )
    mirrored = model.poses.mirror and not (model.symmetry.flips and whole)
    return [turns(own) * (side, 1) for side in ((1, -1) if mirrored else (1,)) for own in families]


def cell_sizes(most_px: float) -> tuple[int, int]:
    """The level, and the cell's side in that level's pixels, for the largest cell within `most_px`."""
    level = max(math.floor(math.log2(most_px / 2)), 0)
    return level, 3 if most_px >= 3 * 2**level else 2


def _grid(model: ExactModel, cell: float, level: int, cell_px: int, families: list[Floats]) -> PoseGrid:
    """From families of linear maps to the photo's pixels."""
    linear = np.concatenate(families) / (cell_px * 2**level)
    variants = np.zeros((len(linear), 2, 3), np.float32)
    variants[:, :, :2] = linear
    scale = math.sqrt(abs(np.linalg.det(linear[len(families[0]) // 2])))
    index = model.resolution_for(scale * cell_px)
    margin = min(math.ceil(model.radius * np.linalg.norm(linear, axis=2).max()) + 3, MOST_MARGIN)
    ends, least_px = np.cumsum([len(each) for each in families]), (cell_px << level) * model.diagonal / cell
    return PoseGrid(level, cell_px, index, variants, ends, margin, least_px)


def _grids(model: ExactModel, cell: float, least: float, greatest: float) -> list[PoseGrid]:
    """With cells of up to `cell` model units, for scales from `least` to `greatest` pixels per model unit."""
    scales: list[float] = []
    scale = least
    while scale <= greatest:
        level, cell_px = cell_sizes(cell * scale)
        step = STEP_CELLS * cell_px * 2**level / (model.radius * scale)
        middle = _spaced(math.log(scale), math.log(greatest), step)[0]
        scales.append(math.exp(middle))
        scale *= math.exp(2 * (middle - math.log(scale))) * (1 + 1e-6)
    if (
        model.kind == "shown" and least < model.own_scale < greatest
    ):  # An example is most often seen at its own size.
        scales[int(np.abs(np.log(np.divide(scales, model.own_scale))).argmin())] = model.own_scale
    grids = []
    for (level, cell_px), members in groupby(scales, lambda scale: cell_sizes(cell * scale)):
        own = np.array(list(members))
        step = STEP_CELLS * cell_px * 2**level / (model.radius * own.mean())
        shapes = (own[:, None, None, None] * _shapes(model.poses.stretch, model.poses.tilt, step)).reshape(
            -1, 2, 2
        )
        families = []
        for angles in _angles(model, math.degrees(step)):
            maps = (angles[:, None] @ shapes).reshape(-1, 2, 2)
            families += np.array_split(maps, math.ceil(len(maps) / FAMILY_SIZE))
        grids.append(_grid(model, cell, level, cell_px, families))
    return grids


def grid_near(model: ExactModel, cell: float, pose: Floats) -> PoseGrid:
    """The pose, turned a little either way."""
    scale = float(scales_of(pose[None])[0])
    level, cell_px = cell_sizes(cell * scale)
    step = math.degrees(STEP_CELLS * cell_px * 2**level / (model.radius * scale))
    return _grid(
        model, cell, level, cell_px, [turns(_spaced(-NEAR_DEGREES, NEAR_DEGREES, step)) @ pose[:2, :2]]
    )


class Reach:
    """The scales of a model, in pixels per model unit, that are searched in photos of one diagonal."""

    def __init__(self, model: ExactModel, photo_diagonal: float, ink: bool = False) -> None:
        poses, slack = model.poses, SIZE_SLACK
        if poses.scale:
            least, greatest = (scale * model.unit for scale in poses.scale)
            slack = slack if least < greatest or poses.tilt else 1
        elif poses.size:
            least, greatest = (size / model.diagonal for size in poses.size)
            slack = slack if least < greatest or poses.tilt or model.tells_scale else 1
        else:
            least = max(SMALLEST_SHARE * photo_diagonal, SMALLEST_SIZE_PX) / model.diagonal
            greatest = photo_diagonal / model.diagonal
            if model.kind == "shown":
                least, greatest = min(least, model.own_scale / OWN_SIZE_SLACK), max(greatest, model.own_scale)
        # Tilt shrinks an object's area by this squared, and its width against its height by as much.
        squeeze = math.sqrt(math.cos(math.radians(poses.tilt)))
        stretch = poses.stretch * (SIZE_SLACK if poses.stretch > 1 or poses.tilt else 1) / squeeze**2
        off_centre = 1 + OFF_CENTRE * math.sin(math.radians(poses.tilt))
        self.least, greatest = least * squeeze / off_centre, greatest * off_centre
        self.greatest = min(greatest, LARGEST_SHARE * photo_diagonal / model.diagonal)
        self.least_px = max(self.least * model.diagonal, SMALLEST_SIZE_PX)
        self.freedom = Freedom(
            self.least / slack, max(self.greatest, self.least) * slack, stretch, poses.tilt > 0
        )
        self.cell, self.grids = model.cell, _grids(model, model.cell, self.least, self.greatest)
        work = sum(len(grid.variants) / (grid.cell_px << grid.level) ** 2 for grid in self.grids)
        for fineness in () if ink and model.kind != "solid" else FINENESSES:
            # The places, the angles and any scales each grow in number.
            if work * fineness ** (3 + (self.least < self.greatest)) <= min(
                WORK[model.kind], MOST_WORK / photo_diagonal**2
            ):
                self.cell /= fineness
                self.grids = _grids(model, self.cell, self.least, self.greatest)
                break
        finer = model.diagonal / self.cell / CELLS_ACROSS[0]
        finer *= INK_FINER if ink else 1
        self.fit_options = replace(FIT, first_diagonal_px=FIT.first_diagonal_px * finer)
