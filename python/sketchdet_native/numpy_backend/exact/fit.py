"""Follows candidates down the pyramid, by least squares at every level."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...backends.structs import EdgeFits, Profiles
from ..geometry import Array, single, whole
from .edge_model import POINT_BLOCK, EdgeModel, EdgePoints, Poses, checked_poses
from .fields import real_field, whole_field
from .least_squares import Freedom, Parameter, derivatives, inner_product, solve, stepped, weights
from .profile import measure
from .pyramid import Pyramid

# Residuals beyond the cutoff are outliers. In steps: at the first level, at later ones, and at least.
FIRST_CUTOFF, LATER_CUTOFF, LEAST_CUTOFF = 4.0, 2.5, 0.5
ON_EDGE = 1  # Steps within which a point supports the fit.
SETTLED_PX, FINALLY_SETTLED_PX = 0.12, 0.003
SETTLED_SHARE = 0.15  # Of the mean residual: a smaller step than this ends the rounds.
LOOSE_RESIDUAL = 0.35  # Steps. Beyond this, an object differs from its model, and more points add nothing.
# While many points are still paired with wrong edges, a free shape would collapse onto them.
DAMPING, LAST_TILT_DAMPING, FIRST_STIFFNESS = 0.0005, 0.00002, 0.3


class Stage(NamedTuple):
    points: int
    rounds: int
    settled_px: float
    stiffness: float = 0  # In the first round.
    tilt_damping: float = DAMPING


class Options:
    def __init__(self, given: Any) -> None:
        def number(name: str) -> np.float32:
            return real_field(given, name, 1e-4)

        self.first_diagonal_px = number("first_diagonal_px")
        stages = ("first", "middle", "last")
        counts = [whole_field(given, f"{stage}_points", POINT_BLOCK, 1 << 20) for stage in stages]
        points = [count - count % POINT_BLOCK for count in counts]
        rounds = [whole_field(given, f"{stage}_rounds", 1, 100) for stage in stages]
        self.first = Stage(points[0], rounds[0], SETTLED_PX, FIRST_STIFFNESS)
        self.middle = Stage(points[1], rounds[1], SETTLED_PX)
        self.last = Stage(points[2], rounds[2], FINALLY_SETTLED_PX, 0, LAST_TILT_DAMPING)
        self.faintest_slope, self.most_skew = number("faintest_slope"), number("most_skew")
        self.least_support, self.most_softness = number("least_support"), number("most_softness")
        self.most_spread_px, self.sharp_diagonal_px = number("most_spread_px"), number("sharp_diagonal_px")
        self.spread_share = number("spread_share")


class Agreement(NamedTuple):
    """How well each pose lies."""

    support: Array
    softness: Array
    residual: Array
    slope: Array
    moved: Array  # The root mean square of how far the last step took the points along their normals.


class Fit(NamedTuple):
    pose: Poses
    support: float
    level: int
    complete: bool


class Fitter:
    def __init__(self, model: EdgeModel, pyramid: Pyramid, freedom: Freedom, options: Any) -> None:
        self.model, self.pyramid, self.freedom, self.options = model, pyramid, freedom, Options(options)

    def fit(self, starts: Poses, first_diagonal_px: Array) -> list[Fit]:
        """Each starts in the coarsest level where its object has its `first_diagonal_px`."""
        fits = self.fit_table(starts, first_diagonal_px)
        return list(map(Fit, map(Poses, fits.poses), *(values.tolist() for values in fits[1:])))

    def fit_table(self, starts: Poses, first_diagonal_px: Any) -> EdgeFits:
        count, sizes = len(starts), self.model.diagonal * starts.scale
        first, last = self._levels(starts.scale, single(first_diagonal_px))
        fits = EdgeFits(
            starts.matrices.copy(), np.zeros(count, np.float32), whole(first), np.zeros(count, bool)
        )
        going = np.ones(count, bool)
        for level in range(first.max(initial=-1), -1, -1):
            resolutions = self.model.resolution_for(Poses(fits.poses).at_level(level).scale)
            is_large = sizes / 2**level >= self.options.sharp_diagonal_px
            for is_first, due in ((True, first == level), (False, going & (first > level))):
                for resolution in np.unique(resolutions[due]).tolist():
                    rows = np.flatnonzero(due & (resolutions == resolution))
                    points = self.model.at(resolution).points
                    going[rows] = self._descend(
                        fits, rows, level, points, is_first, last[rows] == level, is_large[rows]
                    )
        return fits

    def _levels(self, scales: Array, first_diagonal_px: Array) -> tuple[Array, Array]:
        """The first and last level of each fit. A photo finer than what was taught shows nothing more."""
        shrunk = scales[:, None] / single(2.0 ** np.arange(len(self.pyramid.levels)))
        last = (self.model.resolutions[0].pixel * shrunk[:, :-1] > 2).sum(axis=1)
        large_enough = self.model.diagonal * shrunk[:, 1:] >= first_diagonal_px[..., None]
        return np.maximum(large_enough.sum(axis=1), last), last

    def _descend(
        self,
        fits: EdgeFits,
        rows: Array,
        level: int,
        points: EdgePoints,
        is_first: bool,
        is_last: Array,
        is_large: Array,
    ) -> Array:
        """Fits the poses `rows` in one level, and says which of them go on to the next."""
        options = self.options
        stage, cutoff = (options.first, FIRST_CUTOFF) if is_first else (options.middle, LATER_CUTOFF)
        starts = Poses(fits.poses[rows]).at_level(level)
        poses, (support, softness, residual, _, _) = self._settle(
            starts, level, points, stage, single(cutoff)
        )
        holds = ~(support < options.least_support)
        too_soft = is_large & (softness > options.most_softness)
        complete = holds & (is_last | (poses.spread[:, 0] > options.most_spread_px) | too_soft)
        due = complete & ((residual < LOOSE_RESIDUAL) | self.freedom.tilt)
        cutoffs = (6 * residual[due]).clip(1, LATER_CUTOFF)
        polished, agreement = self._settle(poses.take(due), level, points, options.last, cutoffs)
        poses.matrices[due] = polished.matrices
        support[due] = np.maximum(agreement.support, options.least_support)

        kept = holds | is_first
        fits.poses[rows[kept]] = poses.take(kept).at_level(-level).matrices
        fits.support[rows[kept]], fits.levels[rows[kept]], fits.complete[rows] = (
            support[kept],
            level,
            complete,
        )
        return np.asarray(holds & ~complete)

    def _settle(
        self, starts: Poses, level: int, points: EdgePoints, stage: Stage, first_cutoffs: Array
    ) -> tuple[Poses, Agreement]:
        """Improves poses that are in the level's pixels, until each is still or hopeless."""
        poses, rows = Poses(starts.matrices.copy()), np.arange(len(starts))
        points, cutoffs = points.first(stage.points), np.broadcast_to(first_cutoffs, len(rows))
        table = np.zeros((len(Agreement._fields), len(rows)), np.float32)
        damping = stage.tilt_damping if self.freedom.tilt else DAMPING
        for number in range(stage.rounds):
            if not len(rows):
                break
            stiffness, slopes = 0 if number else stage.stiffness, Agreement(*table).slope[rows]
            better, agreement = self._round(
                poses.take(rows), level, points, cutoffs, slopes, damping, stiffness
            )
            poses.matrices[rows], table[:, rows] = better.matrices, agreement
            hopeless = agreement.support < self.options.least_support * (0.8 if number else 0.6)
            still = agreement.moved < np.maximum(stage.settled_px, SETTLED_SHARE * agreement.residual)
            going = ~(hopeless | (still & (stiffness == 0)))
            wanted = 5 * agreement.residual + 1.5 * agreement.moved
            rows, cutoffs = rows[going], wanted.clip(np.maximum(LEAST_CUTOFF, 0.4 * cutoffs), cutoffs)[going]
        return poses, Agreement(*table)

    def _round(
        self,
        poses: Poses,
        level: int,
        points: EdgePoints,
        cutoffs: Array,
        slopes: Array,
        damping: float,
        stiffness: float,
    ) -> tuple[Poses, Agreement]:
        """The poses after one step, and how well they then lie. `slopes` are the last round's means."""
        options, free, radius = self.options, self.freedom.parameters, self.model.diagonal / 2
        normals, found = measure(self.pyramid.levels[level], points, poses, 0.75 * np.maximum(cutoffs, 1.5))
        columns = np.stack(derivatives(points, normals, poses, radius))[free]
        weight = weights(points, found, cutoffs, slopes, options.faintest_slope, options.most_skew)
        distance, step = found.offset * points.step, np.zeros((len(Parameter), len(poses)), np.float32)
        spread = poses.spread[:, 0] if Parameter.GROWTH in free else None
        step[free] = solve(columns, weight, distance, damping, stiffness, spread).T
        motion = (columns * step[free, :, None]).sum(axis=0)
        agreement = self._agreement(found, np.abs(distance - motion) / points.step, motion)
        return stepped(poses, step, level, radius, self.freedom, options.spread_share), agreement

    def _agreement(self, found: Profiles, residuals: Array, motion: Array) -> Agreement:
        clear = (found.slope > self.options.faintest_slope) & (found.skew < self.options.most_skew)
        supports = single((residuals < ON_EDGE) & clear)
        total, count = supports.sum(axis=1), supports.shape[1]
        per_point = 1 / np.maximum(total, 1)
        return Agreement(
            support=total / count,
            softness=inner_product(supports, found.softness) * per_point,
            residual=inner_product(supports, residuals) * per_point,
            slope=inner_product(supports, found.slope) * per_point,
            moved=np.sqrt(inner_product(motion, motion) / count),
        )


def fit_edges(
    model: EdgeModel, pyramid: Pyramid, poses: Floats, freedom: Any, options: Any, threads: int, /
) -> EdgeFits:
    starts, fitter = checked_poses(poses), Fitter(model, pyramid, Freedom.of(freedom), options)
    return fitter.fit_table(starts, fitter.options.first_diagonal_px)
