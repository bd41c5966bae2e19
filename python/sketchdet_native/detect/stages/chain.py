"""Searches one view for several sketches: propose, fit, match the parts, and fit again."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import MAX_PARTS
from ...backends.structs import ANYWHERE, Fits, Region, Reviews, ReviewTerms, Scoring, Starts
from ...backends.tuning import (
    CUES,
    MATCH,
    ONE_PER_BOX,
    REVIEW,
    SCAN,
    SUPPRESS,
    TRACE,
    SuppressOptions,
    TraceOptions,
)
from ..cancellation import checkpoint
from ..effort import Effort
from ..options import ANGLE_SLACK, SIZE_SLACK
from ..template.calibration import calibration
from ..template.model import Model, turn_of
from ..template.templates import SECTOR_DEGREES
from .fits import concatenate, ranks, sizes_of
from .ladder import Ladder
from .view import View, smallest_size_px
from .weights import figure_network, verifier

# A view with at least this many objects is crowded. There the number of proposals is doubled until that finds
# no further object.
CROWD_OBJECTS = 2
MOST_TRACED = 5000  # Proposals per sketch, at which the doubling stops.
# Near an earlier pose, a fit with these log odds is good enough without matching its parts.
CERTAIN_NEAR_LOG_ODDS = 1.5
UNBENT = np.tile(np.eye(2, 3, dtype=np.float32), (1, MAX_PARTS, 1, 1))


class Chain:
    """The stages of the search in one view. Each stage is one call of a kernel, for all the models.

    `sizes` is the least and greatest diagonal of an object, in the photo's pixels.
    """

    keep_cues = False

    def __init__(
        self, models: Sequence[Model], view: View, sizes: tuple[float, float], effort: Effort, threads: int
    ) -> None:
        self.models, self.view, self.effort, self.threads = models, view, effort, threads
        self.kernels = view.kernels
        self.sizes = (sizes[0] * view.scale, sizes[1] * view.scale)
        self.ladder = Ladder(self.sizes, effort)
        self.layers = view.layers(self.ladder.layers, effort.scan_coarseness, threads)
        self.scans = self.ladder.scans(tuple(len(model.sectors) for model in models))
        # Every fit so far, here and in other views of the same tile. The review counts those that agree.
        self.made: list[Fits] = []
        self.prior = 0.0  # Added to the final log odds of every fit.
        self._scoring = Scoring(
            self.sizes[0] / SIZE_SLACK,
            self.sizes[1] * SIZE_SLACK,
            [_angles(*model.poses.rotation) for model in models],
            [model.score_offset for model in models],
        )

    def run(self, region: Region = ANYWHERE) -> Fits:
        """The fits that are worth a review, in working pixels."""
        starts, promising = self._first_fits(region)
        self.articulated(starts.take(promising))
        return self.rivals(self._all_made())

    def near(self, pose: Floats, degrees: float, count: int) -> Fits:
        """Like `run`, from `count` proposals per model, within `degrees` of `pose` and mirrored as it is."""
        (angle, mirrored), self.prior = turn_of(pose), calibration().near
        sectors = (
            self.models[sketch].sectors[sector]
            for sketch, sector in zip(self.scans.sketch.tolist(), self.scans.sector.tolist(), strict=True)
        )
        is_near = [
            turn.mirrored == mirrored
            and abs(math.remainder(turn.degrees - angle, 360)) <= degrees + SECTOR_DEGREES / 2
            for turn in sectors
        ]
        if not all(is_near):
            self.scans = self.scans.take(np.array(is_near))
        starts = self.propose(np.full(len(self.models), count))
        fits = self.fit(starts)
        best = self._best(fits, 1, -math.inf, math.inf)
        if len(doubtful := best[fits.log_odds[best] < CERTAIN_NEAR_LOG_ODDS]):
            self.articulated(starts.take(doubtful))
        return self.rivals(self._all_made())

    def first_counts(self) -> Ints:
        """How many proposals are traced for each model, unless it turns out to have a crowd."""
        return np.array([round(self.effort.traced * len(model.sectors) ** 0.5) for model in self.models])

    def propose(self, counts: Ints, region: Region = ANYWHERE) -> Starts:
        """The best `counts[k]` proposals for each model k, best first."""
        checkpoint()
        templates = tuple(model.templates for model in self.models)
        return self.kernels.propose(templates, self.layers, self.scans, counts, region, SCAN, self.threads)

    def fit(self, starts: Starts) -> Fits:
        """Traces and verifies each start. A fit outside the sizes or angles asked for is ruled out."""
        checkpoint()
        outlines = tuple(model.tracer for model in self.models)
        tracing, weights = _tracing(self.effort.reaches), verifier(self.kernels)
        fits = self.kernels.fit(
            outlines, self.layers, starts, weights, tracing, CUES, self._scoring, self.keep_cues, self.threads
        )
        self.made.append(fits)
        return fits

    def rivals(self, fits: Fits) -> Fits:
        """The best fit for each box. Two of them may still share a boundary, as a piece and its whole do."""
        return fits.take(self.kernels.suppress(fits, fits.sketch, ONE_PER_BOX))

    def review(self, fits: Fits, least_log_odds: Sequence[float]) -> Reviews:
        """The final scores and boxes of those fits that can reach their model's least log odds."""
        checkpoint()
        return self.kernels.review(
            tuple(model.tracer for model in self.models),
            self.layers,
            fits,
            self.ladder.layer_for(sizes_of(fits.poses)),
            self._all_made(),
            figure_network(self.kernels),
            ReviewTerms(least_log_odds, [model.loose for model in self.models], self.prior),
            REVIEW,
            self.keep_cues,
            self.threads,
        )

    def match_parts(self, starts: Starts) -> Floats:
        checkpoint()
        parts = tuple(model.parts for model in self.models)
        return self.kernels.match_parts(parts, self.layers, starts, MATCH, self.threads)

    def articulated(self, starts: Starts) -> Fits:
        """Fits again, starting with each part where the coarse matcher puts it."""
        return self.fit(starts._replace(bends=self.match_parts(starts)))

    def second_opinion(self, fits: Fits, scale: float) -> Floats:
        """Traces another view's fits again in this view, and gives their log odds here.

        One of the other view's working pixels spans `scale` of this one's. A fit that is too small to be
        judged here gets minus infinity.
        """
        starts = self._restart(fits._replace(poses=fits.poses * scale), np.arange(len(fits.poses)))
        from_pose = fits.part_maps - fits.poses[:, None] * (0, 0, 1)
        starts.bends[:, : from_pose.shape[1]] = np.linalg.inv(fits.poses[:, None, :, :2]) @ from_pose
        too_small = sizes_of(starts.poses) < smallest_size_px(self.effort)
        return np.where(too_small, -np.inf, self.fit(starts).log_odds)

    def _first_fits(self, region: Region) -> tuple[Starts, Ints]:
        """The proposals, and the indices of those with promising fits. A crowd gets more proposals."""
        counts = self.first_counts()
        starts = self.propose(counts, region)
        fits, known = self.fit(starts), np.full(len(counts), CROWD_OBJECTS - 1)
        while True:
            promising = self._best(fits, self.effort.matched, self.effort.least_matched, 0)
            if len(sure := promising[fits.log_odds[promising] >= 0]) < CROWD_OBJECTS:
                return starts, promising
            found = np.bincount(fits.sketch[sure], minlength=len(counts))
            has_more = np.bincount(starts.sketch, minlength=len(counts)) >= counts
            growing = (found > known) & has_more & (counts < MOST_TRACED)
            if not growing.any():
                return starts, promising
            known, done = np.maximum(found, known), counts
            counts = np.where(growing, np.minimum(2 * counts, MOST_TRACED), counts)
            more = self.propose(counts * growing, region)
            more = more.take(ranks(more.sketch) >= done[more.sketch])
            starts = Starts(*map(np.concatenate, zip(starts, more, strict=True)))
            fits = concatenate([fits, self.fit(more)])

    def _best(self, fits: Fits, count: int, least: float, sure: float) -> Ints:
        """The indices of each model's best `count` fits above `least` log odds, and of all from `sure` up.

        A fit that conflicts with a better one is left out.
        """
        return self.kernels.suppress(fits, fits.sketch, _leading(count, least, sure))

    def _all_made(self) -> Fits:
        self.made = [concatenate(self.made)]
        return self.made[0]

    def _restart(self, fits: Fits, rows: Ints) -> Starts:
        poses = fits.poses.take(rows, 0)
        layers, bends = self.ladder.layer_for(sizes_of(poses)), UNBENT.repeat(len(rows), 0)
        return Starts(fits.sketch[rows], layers, poses, fits.proposal_scores[rows], bends)


def _angles(start: float, end: float) -> tuple[float, float, float]:
    """A range of degrees, widened by the slack, as an item of `Scoring.angles`."""
    middle, most_turn = math.radians(start + end) / 2, (end - start) / 2 + ANGLE_SLACK
    return math.sin(middle), math.cos(middle), math.cos(math.radians(most_turn)) if most_turn < 180 else -2


@lru_cache
def _tracing(reaches: tuple[float, ...]) -> TraceOptions:
    return TRACE._replace(reaches=reaches)


@lru_cache
def _leading(count: int, least: float, sure: float) -> SuppressOptions:
    return SUPPRESS._replace(most_kept=count, least_log_odds=least, sure_log_odds=sure)
