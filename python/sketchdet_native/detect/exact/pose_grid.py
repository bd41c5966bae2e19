"""The angles, scales, stretches and tilts at which the scan tries a model."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import MOST_VARIANTS
from ..angles import rotations
from ..options import ANGLE_SLACK, SIZE_SLACK, SMALLEST_SIZE_PX, Poses
from ..stages.tiles import LARGEST_SHARE, SMALLEST_SHARE
from .model import CELLS_ACROSS, ExactModel
from .restarts import loose_moves, slides
from .settings import SETTINGS

STEP_CELLS = 1.8  # How far the model's rim moves from one scanned pose to the next, in cells.
FAMILY_DEGREES = 45.0  # The range of angles in a family of poses, which gives at most one peak at a place.
MOST_MARGIN_CELLS = 1000  # The widest margin around a response map. The kernels allow a little more.
TINY_CELL_PX = 0.9  # An object whose cells would be smaller than this gets cells of one pixel, not of two.
FINENESSES = (2.0, 1.45)  # Where it is cheap, the scan has so many times the cells across that a model needs.
SIDE_SHARE = 0.4  # The share of a model's edges that lies in a side that is left out.
# The scans with a side left out are added only if the budget is this many times the plain one.
SIDE_COST = 20
# The scan's work is counted in placings: one placing scores one template at one cell.
CHEAP_PLACINGS = 1.0  # The budget for finer cells, for each pixel of the photo.
CHEAP_OUTLINE_PLACINGS = 20.0  # The same for an outline against an unknown ground, which needs them more.
MOST_PLACINGS = 1e8  # The budget for a whole photo, whose pixels are counted as its diagonal squared.
OFF_CENTRE = 0.2  # An object on a tilted plane may differ in scale by this share, times the tilt's sine.
MOST_SCALE = 1e5  # The most pixels per model unit. No photo has room for more.
EXAMPLE_SIZE_RATIO = 2.0  # By default, an example is also sought this much smaller and larger than itself.
SMALLEST_SHRUNK_PX = 10  # That default does not go below this diagonal.


@dataclass(frozen=True, eq=False)
class PoseGrid:
    """The poses that are scanned in one size of cell, as in `cpp/exact/model.h`."""

    level: int
    cell_px: int
    features: Floats
    # The side that gives no features, as rows of a direction and of where a band starts and ends along it.
    left_out: Floats
    variants: Floats
    family_ends: Ints
    margin: int
    example_response: float
    least_px: float
    most_px: float
    first_diagonal_px: float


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
    """The stretches and tilts to scan, as (n, 2, 2) maps that keep the area.

    A tilt squeezes an object along any direction, so tilts are spread over rings of directions.
    """
    wider = np.exp(_spaced(-math.log(stretch), math.log(stretch), 2 * step) / 2)
    stretches = np.array([np.diag([k, 1 / k]) for k in wider])
    squeezes = [np.eye(2)]
    most = -math.log(math.cos(math.radians(tilt)))
    rings = math.ceil(most / (1.5 * step) - 0.4)
    for ring in range(1, rings + 1):
        amount = most * ring / (rings + 0.4) / 2
        for turn in rotations(np.arange(5 * ring) * 36 / ring):
            squeezes.append(turn @ np.diag(np.exp([amount, -amount])) @ turn.T)
    shapes: Floats = np.array(squeezes)[:, None] @ stretches
    return shapes.reshape(-1, 2, 2)


def _angles(model: ExactModel, poses: Poses, step: float) -> list[Floats]:
    """The rotations and mirror images to scan, by family. Those that the model's symmetry makes alike are
    left out.
    """
    start, end = poses.rotation
    period, whole = 360 / model.symmetry.order, end - start >= 360
    if end - start >= period:
        middle = (start + end) / 2
        angles = _spaced(middle, middle + period, step)
        angles += middle - angles[0]  # Make the first angle the middle of the range, where objects often lie.
    else:
        angles = _spaced(start, end, (end - start) / (math.ceil((end - start) / step) | 1) or step)
    families = np.array_split(
        angles, min(math.ceil(min(end - start, period) / FAMILY_DEGREES) or 1, len(angles))
    )
    mirrored = poses.mirror and not (model.symmetry.flips and whole)
    return [rotations(family) * (side, 1) for side in ((1, -1) if mirrored else (1,)) for family in families]


def _cell_sizes(most_px: float) -> tuple[int, int]:
    """The level, and the cell's side in that level's pixels, for the largest cell within `most_px`."""
    level = max(math.floor(math.log2(most_px / 2)), 0)
    return level, 3 if most_px >= 3 * 2**level else 2


def _scales(
    model: ExactModel, cell: float, least: float, greatest: float
) -> list[tuple[float, tuple[int, int]]]:
    """Scales from `least` to `greatest` pixels per model unit, each with its level and its cell's side."""

    def sizes(scale: float) -> tuple[int, int]:
        return (
            (0, 1) if model.diagonal * scale < TINY_CELL_PX * CELLS_ACROSS[0] else _cell_sizes(cell * scale)
        )

    scales, scale = [], least
    while scale <= greatest:
        level, cell_px = sizes(scale)
        step = STEP_CELLS * (cell_px << level) / (model.radius * scale)
        middle = _spaced(math.log(scale), math.log(greatest), step)[0]
        scales.append(math.exp(middle))
        scale *= math.exp(2 * (middle - math.log(scale))) * (1 + 1e-6)
    # An example is often seen at its own size.
    if model.kind == "shown" and least < model.example_scale < greatest:
        scales[int(np.abs(np.log(np.divide(scales, model.example_scale))).argmin())] = model.example_scale
    return [(scale, sizes(scale)) for scale in scales]


def _grids(
    model: ExactModel,
    poses: Poses,
    cell: float,
    least: float,
    greatest: float,
    left_out: Floats | None = None,
) -> list[PoseGrid]:
    """The pose grids for scales from `least` to `greatest`, with cells of up to `cell` model units."""
    grids = []
    first_diagonal_px = SETTINGS.fit.first_diagonal_px * model.diagonal / cell / CELLS_ACROSS[0]
    for (level, cell_px), members in groupby(_scales(model, cell, least, greatest), lambda member: member[1]):
        scales = np.array([scale for scale, _ in members]) / (cell_px << level)  # In cells per model unit.
        step = STEP_CELLS / (model.radius * scales.mean())
        shapes = (scales[:, None, None, None] * _shapes(poses.stretch, poses.tilt, step)).reshape(-1, 2, 2)
        families = []
        for angles in _angles(model, poses, math.degrees(step)):
            maps = (angles[:, None] @ shapes).reshape(-1, 2, 2)
            families += np.array_split(maps, math.ceil(len(maps) / MOST_VARIANTS))
        linear = np.concatenate(families)
        diagonals_px = scales[[0, -1]] * model.diagonal * (cell_px << level) * np.exp([-step / 2, step / 2])
        least_px, greatest_px = diagonals_px.clip(SMALLEST_SIZE_PX)
        grids.append(
            PoseGrid(
                level,
                cell_px,
                model.features(model.resolution_for(float(np.median(scales)) * cell_px), left_out),
                np.reshape([] if left_out is None else left_out, (-1, 4)),
                np.pad(linear, ((0, 0), (0, 0), (0, 1))),
                np.cumsum([len(family) for family in families]),
                min(math.ceil(model.radius * np.linalg.norm(linear, axis=2).max()) + 3, MOST_MARGIN_CELLS),
                model.example_response,
                least_px,
                greatest_px,
                first_diagonal_px,
            )
        )
    return grids


def _asked_scales(model: ExactModel, poses: Poses, photo_diagonal: float) -> tuple[float, float, float]:
    """The least and greatest pixels per model unit, and the factor by which a fit may end outside them."""
    if poses.scale:
        least, greatest = (scale * model.unit for scale in poses.scale)
        return least, greatest, SIZE_SLACK if least < greatest or poses.tilt else 1
    if poses.size:
        least, greatest = (size / model.diagonal for size in poses.size)
        return least, greatest, SIZE_SLACK if least < greatest or poses.tilt or model.tells_scale else 1
    least = max(SMALLEST_SHARE * photo_diagonal, SMALLEST_SIZE_PX) / model.diagonal
    greatest = photo_diagonal / model.diagonal
    if model.kind == "shown":
        shrunk = max(model.example_scale / EXAMPLE_SIZE_RATIO, SMALLEST_SHRUNK_PX / model.diagonal)
        least, greatest = (
            min(least, shrunk, model.example_scale),
            max(greatest, model.example_scale * EXAMPLE_SIZE_RATIO),
        )
    return least, greatest, SIZE_SLACK


def _sides(model: ExactModel) -> list[Floats]:
    """Four bands, each of which holds one side of the model: both ends along its length, and both
    across it.
    """
    places = model.resolutions[0].places
    axes = np.linalg.eigh(np.cov(places.T))[1].T
    return [
        np.r_[axis, np.quantile(places @ axis, 1 - SIDE_SHARE), 2 * model.radius] for axis in (*axes, *-axes)
    ]


def _affordable_grids(
    model: ExactModel, poses: Poses, least: float, greatest: float, photo_diagonal: float
) -> list[PoseGrid]:
    """The pose grids to scan, with finer cells than the model needs if those are cheap enough.

    Finer cells tell an object from clutter better, and start its fit nearer to it. A partly hidden outline
    scores no more than clutter does, so an outline is also scanned with each of its sides left out.
    """
    cell, grids = model.cell, _grids(model, poses, model.cell, least, greatest)
    placings = sum(len(grid.variants) / (grid.cell_px << grid.level) ** 2 for grid in grids)
    cheap = min(
        CHEAP_PLACINGS if model.has_ground else CHEAP_OUTLINE_PLACINGS, MOST_PLACINGS / photo_diagonal**2
    )
    sides = [] if model.has_ground or placings * SIDE_COST > cheap else _sides(model)
    for fineness in FINENESSES:
        # Finer cells multiply the work along x, along y, over the angles and, if there are several, over the
        # scales.
        if placings * fineness ** (3 + (least < greatest)) <= cheap:
            cell /= fineness
            grids = _grids(model, poses, cell, least, greatest)
            break
    return grids + [grid for side in sides for grid in _grids(model, poses, cell, least, greatest, side)]


class Plan:
    """How a model is searched for in photos of one diagonal. `core` is the kernels' copy of the plan."""

    def __init__(self, model: ExactModel, poses: Poses, photo_diagonal: float) -> None:
        least, greatest, slack = _asked_scales(model, poses, photo_diagonal)
        # A tilt shrinks an object's area by this squared, and changes its aspect by the same factor.
        squeeze = math.sqrt(math.cos(math.radians(poses.tilt)))
        stretch = poses.stretch * (SIZE_SLACK if poses.stretch > 1 or poses.tilt else 1) / squeeze**2
        off_centre = 1 + OFF_CENTRE * math.sin(math.radians(poses.tilt))
        least = min(max(least * squeeze / off_centre, 2 / model.diagonal), MOST_SCALE)
        greatest = min(greatest * off_centre, LARGEST_SHARE * photo_diagonal / model.diagonal)
        self.model = model
        self.freedom = Freedom(least / slack, max(greatest, least) * slack, stretch, poses.tilt > 0)
        # The farthest that an edge may lie from the sketch's origin.
        self.reach_px = (
            (1.2 * model.radius + math.hypot(*model.origin)) * self.freedom.greatest_scale * stretch
        )
        start, end = poses.rotation
        self.middle_angle = math.radians((start + end) / 2)
        self.most_turn = math.radians((end - start) / 2 + ANGLE_SLACK)

        self.grids = _affordable_grids(model, poses, least, greatest, photo_diagonal)
        sliding = (loose_moves if poses.tilt else slides)(model.resolutions[0], model.radius)
        self.restarts = np.r_[sliding, model.periods]
        self.core = model.kernels.ExactPlan(model.core, self)
