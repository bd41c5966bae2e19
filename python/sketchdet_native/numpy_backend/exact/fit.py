"""Follows candidates down the pyramid, by least squares at every level."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...backends.constants import POINT_BLOCK
from ...backends.structs import EdgeFits, Profiles
from ..geometry import Array, single, whole
from .edge_model import EdgeModel, EdgePoints, Poses, checked_poses
from .fields import precise_share_field, real_field, whole_field
from .least_squares import Freedom, Parameter, derivatives, inner_product, solve, stepped, weights
from .profile import measure
from .pyramid import Pyramid


class Stage(NamedTuple):
    """How the fit runs in its first level, in each later level, or when it polishes the final pose."""

    points: int
    rounds: int
    settled_px: float
    cutoff_steps: float
    first_round_damping: float
    tilt_damping: float


class Options:
    """The checked `FitOptions` of detect/exact/settings.py."""

    def __init__(self, given: Any) -> None:
        def number(name: str) -> np.float32:
            return real_field(given, name, 1e-4)

        self.first_diagonal_px = number("first_diagonal_px")
        stages = ("first", "middle", "last")
        counts = [whole_field(given, f"{stage}_points", POINT_BLOCK, 1 << 20) for stage in stages]
        points = [count - count % POINT_BLOCK for count in counts]
        rounds = [whole_field(given, f"{stage}_rounds", 1, 100) for stage in stages]
        self.damping, first_damping, last_tilt_damping, self.spread_prior = (
            precise_share_field(given, name)
            for name in ("damping", "first_damping", "last_tilt_damping", "spread_prior")
        )
        first_cutoff, later_cutoff = (
            float(real_field(given, name, 1, 100)) for name in ("first_cutoff_steps", "later_cutoff_steps")
        )
        settled, finally_settled = float(number("settled_px")), float(number("finally_settled_px"))
        self.first = Stage(points[0], rounds[0], settled, first_cutoff, first_damping, self.damping)
        self.middle = Stage(points[1], rounds[1], settled, later_cutoff, 0, self.damping)
        self.last = Stage(points[2], rounds[2], finally_settled, later_cutoff, 0, last_tilt_damping)
        self.least_cutoff_steps = real_field(given, "least_cutoff_steps", 1e-4, 1)
        self.on_edge_steps, self.loose_residual_steps = (
            number("on_edge_steps"),
            number("loose_residual_steps"),
        )
        self.noisy_share, self.settled_share = number("noisy_share"), number("settled_share")
        self.most_change = real_field(given, "most_change", 1e-4, 0.5)
        self.key_reach_px, self.key_grades = real_field(given, "key_reach_px", 0.01), number("key_grades")
        self.faintest_slope, self.most_skew = number("faintest_slope"), number("most_skew")
        self.least_support, self.most_softness = number("least_support"), number("most_softness")
        self.most_spread_px, self.sharp_diagonal_px = number("most_spread_px"), number("sharp_diagonal_px")
        self.spread_share = number("spread_share")


class Agreement(NamedTuple):
    """How well each pose lies on the photo's edges. See cpp/exact/fit.cpp."""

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
        """Each fit starts in the coarsest level in which its object's diagonal has `first_diagonal_px`."""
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
        """The first and last level of each fit. Levels much finer than what was taught are skipped."""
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
        stage = options.first if is_first else options.middle
        starts = Poses(fits.poses[rows]).at_level(level)
        poses, (support, softness, residual, _, _) = self._settle(
            starts, level, points, stage, single(stage.cutoff_steps)
        )
        holds = ~(support < options.least_support)
        too_soft = is_large & (softness > options.most_softness)
        complete = holds & (is_last | (poses.spread[:, 0] > options.most_spread_px) | too_soft)
        due = complete & ((residual < options.loose_residual_steps) | self.freedom.tilt)
        cutoffs = (6 * residual[due]).clip(1, options.last.cutoff_steps)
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
        """Improves poses that are in the level's pixels, until each stops moving or has too little
        support.
        """
        poses, rows = Poses(starts.matrices.copy()), np.arange(len(starts))
        points, cutoffs = points.first(stage.points), np.broadcast_to(first_cutoffs, len(rows))
        table = np.zeros((len(Agreement._fields), len(rows)), np.float32)
        damping = stage.tilt_damping if self.freedom.tilt else self.options.damping
        for number in range(stage.rounds):
            if not len(rows):
                break
            stiffness, slopes = 0 if number else stage.first_round_damping, Agreement(*table).slope[rows]
            better, agreement = self._round(
                poses.take(rows), level, points, cutoffs, slopes, damping, stiffness
            )
            poses.matrices[rows], table[:, rows] = better.matrices, agreement
            has_failed = agreement.support < self.options.least_support * (0.8 if number else 0.6)
            still = agreement.moved < np.maximum(
                stage.settled_px, self.options.settled_share * agreement.residual
            )
            going = ~(has_failed | (still & (stiffness == 0)))
            wanted = 5 * agreement.residual + 1.5 * agreement.moved
            rows, cutoffs = (
                rows[going],
                wanted.clip(np.maximum(self.options.least_cutoff_steps, 0.4 * cutoffs), cutoffs)[going],
            )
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
        weight = weights(points, found, cutoffs, slopes, options)
        distance, step = found.offset * points.step, np.zeros((len(Parameter), len(poses)), np.float32)
        spread = poses.spread[:, 0] if Parameter.GROWTH in free else None
        step[free] = solve(columns, weight, distance, damping, stiffness, spread, options.spread_prior).T
        motion = (columns * step[free, :, None]).sum(axis=0)
        agreement = self._agreement(found, np.abs(distance - motion) / points.step, motion)
        return stepped(poses, step, level, radius, self.freedom, options), agreement

    def _agreement(self, found: Profiles, residuals: Array, motion: Array) -> Agreement:
        clear = (found.slope > self.options.faintest_slope) & (found.skew < self.options.most_skew)
        supports = single((residuals < self.options.on_edge_steps) & clear)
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
