"""Searches one view for several sketches: propose, fit, match the parts, and fit again."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import MAX_PARTS
from ...backends.structs import ANYWHERE, Fits, Region, Reviews, ReviewTerms, Scoring, Starts
from ...backends.tuning import (
    ALIKE,
    CUES,
    MATCH,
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
from ..template.model import Model, turn_of
from ..template.templates import SECTOR_DEGREES
from .fits import concatenate, ranks, sizes_of
from .ladder import Ladder
from .view import View, smallest_size_px
from .weights import figure_network, verifier

# A view with this many objects is a crowd. Its search goes on until more proposals add no object.
CROWD = 2
MOST_TRACED = 5000
CERTAIN_NEAR = 1.0  # Near an earlier pose, a fit with these log odds needs no matching of its parts.
# Added to the log odds there, where chance has few places and a coarser fit has few others to agree with it.
NEAR_PRIOR = 2.0
# The scan's score tells more in photos than in generated scenes, so it adds to the verifier's log odds.
PROPOSAL_WEIGHT, USUAL_PROPOSAL = 4.0, 0.37
UNBENT = np.tile(np.eye(2, 3, dtype=np.float32), (1, MAX_PARTS, 1, 1))


class Chain:
    """`sizes` is the least and greatest diagonal, in the photo's pixels.

    Each stage is one call for all the models.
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
        self.made: list[Fits] = []  # All that `fit` has given, here and in other views of the same tile.
        self.prior = 0.0  # As in `ReviewTerms`.
        self._scoring = Scoring(
            self.sizes[0] / SIZE_SLACK,
            self.sizes[1] * SIZE_SLACK,
            [_angles(*model.poses.rotation) for model in models],
            [model.score_offset + PROPOSAL_WEIGHT * USUAL_PROPOSAL for model in models],
            PROPOSAL_WEIGHT,
        )

    def run(self, region: Region = ANYWHERE) -> Fits:
        """The fits that are worth a review, in working pixels."""
        starts, promising = self._first_fits(region)
        self.articulated(starts.take(promising))
        return self.rivals(self._all_made())

    def near(self, pose: Floats, degrees: float, count: int) -> Fits:
        """From `count` proposals for each model, within `degrees` of `pose` and mirrored as it is."""
        (angle, mirrored), self.prior = turn_of(pose), NEAR_PRIOR
        sectors = (
            self.models[sketch].sectors[sector]
            for sketch, sector in zip(self.scans.sketch.tolist(), self.scans.sector.tolist(), strict=True)
        )
        alike = [
            own.mirrored == mirrored
            and abs(math.remainder(own.degrees - angle, 360)) <= degrees + SECTOR_DEGREES / 2
            for own in sectors
        ]
        if not all(alike):
            self.scans = self.scans.take(np.array(alike))
        starts = self.propose(np.full(len(self.models), count))
        fits = self.fit(starts)
        best = self._best(fits, 1, -math.inf, math.inf)
        if len(doubtful := best[fits.log_odds[best] < CERTAIN_NEAR]):
            self.articulated(starts.take(doubtful))
        return self.rivals(self._all_made())

    def first_counts(self) -> Ints:
        """How many proposals are traced for each model, unless it turns out to have a crowd."""
        return np.array([round(self.effort.traced * len(model.sectors) ** 0.5) for model in self.models])

    def propose(self, counts: Ints, region: Region = ANYWHERE) -> Starts:
        """So many for each model, best first."""
        checkpoint()
        templates = tuple(model.templates for model in self.models)
        starts: Starts = self.kernels.propose(
            templates, self.layers, self.scans, counts, region, SCAN, self.threads
        )
        return starts

    def fit(self, starts: Starts) -> Fits:
        """Traces and verifies each start. A fit outside the sizes or angles asked for is ruled out."""
        checkpoint()
        outlines = tuple(model.tracer for model in self.models)
        tracing, weights = _tracing(self.effort.reaches), verifier(self.kernels)
        fits: Fits = self.kernels.fit(
            outlines, self.layers, starts, weights, tracing, CUES, self._scoring, self.keep_cues, self.threads
        )
        self.made.append(fits)
        return fits

    def rivals(self, fits: Fits) -> Fits:
        """The best fit for each box. Some may claim one boundary, as a piece and its whole do."""
        return fits.take(self.kernels.suppress(fits, fits.sketch, ALIKE))

    def review(self, fits: Fits, least_log_odds: Sequence[float]) -> Reviews:
        """The final scores and boxes of those fits that can reach their model's least log odds."""
        checkpoint()
        reviews: Reviews = self.kernels.review(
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
        return reviews

    def match_parts(self, starts: Starts) -> Floats:
        checkpoint()
        parts = tuple(model.parts for model in self.models)
        bends: Floats = self.kernels.match_parts(parts, self.layers, starts, MATCH, self.threads)
        return bends

    def articulated(self, starts: Starts) -> Fits:
        """Fits from where the coarse matcher puts each part."""
        return self.fit(starts._replace(bends=self.match_parts(starts)))

    def second_opinion(self, fits: Fits, scale: float) -> Floats:
        """The log odds in this view of fits from another, whose working pixels span `scale` of these.

        A fit that is too small to be judged here gets minus infinity.
        """
        starts = self._restart(fits._replace(poses=fits.poses * scale), np.arange(len(fits.poses)))
        from_pose = fits.part_maps - fits.poses[:, None] * (0, 0, 1)
        starts.bends[:, : from_pose.shape[1]] = np.linalg.inv(fits.poses[:, None, :, :2]) @ from_pose
        too_small = sizes_of(starts.poses) < smallest_size_px(self.effort)
        return np.where(too_small, -np.inf, self.fit(starts).log_odds)

    def _first_fits(self, region: Region) -> tuple[Starts, Ints]:
        """The proposals, and which of them have promising fits."""
        counts = self.first_counts()
        starts = self.propose(counts, region)
        fits, known = self.fit(starts), np.full(len(counts), CROWD - 1)
        while True:
            promising = self._best(fits, self.effort.matched, self.effort.least_matched, 0)
            if len(sure := promising[fits.log_odds[promising] >= 0]) < CROWD:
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
        """Of each model's standing fits, the best `count` above `least` log odds, and all from `sure` up."""
        best: Ints = self.kernels.suppress(fits, fits.sketch, _leading(count, least, sure))
        return best

    def _all_made(self) -> Fits:
        self.made = [concatenate(self.made)]
        return self.made[0]

    def _restart(self, fits: Fits, rows: Ints) -> Starts:
        poses = fits.poses.take(rows, 0)
        layers, bends = self.ladder.layer_for(sizes_of(poses)), UNBENT.repeat(len(rows), 0)
        return Starts(fits.sketch[rows], layers, poses, fits.proposal_scores[rows], bends)


def _angles(start: float, end: float) -> tuple[float, float, float]:
    """A range of degrees and its slack, as `Scoring` takes it."""
    middle, most_turn = math.radians(start + end) / 2, (end - start) / 2 + ANGLE_SLACK
    return math.sin(middle), math.cos(middle), math.cos(math.radians(most_turn)) if most_turn < 180 else -2


@lru_cache
def _tracing(reaches: tuple[float, ...]) -> TraceOptions:
    return TRACE._replace(reaches=reaches)


@lru_cache
def _leading(count: int, least: float, sure: float) -> SuppressOptions:
    return SUPPRESS._replace(most_kept=count, least_log_odds=least, sure_log_odds=sure)
