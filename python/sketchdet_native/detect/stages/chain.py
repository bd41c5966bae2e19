"""Searches one view for several sketches: propose, fit, match the parts, and fit again."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...backends.structs import ANYWHERE, MAX_PARTS, Fits, Region, Reviews, Starts
from ...backends.tuning import ALIKE, CUES, MATCH, REVIEW, SCAN, TRACE
from ..cancellation import checkpoint
from ..effort import Effort
from ..template import Model
from ..template.templates import SECTOR_DEGREES
from .fits import concatenate, degrees_from, ranks, sizes_of, standing
from .ladder import Ladder
from .perturbations import MOVES, RESIZINGS, perturbed
from .view import View, smallest_size_px
from .weights import figure_network, verifier

RIGID_REACH = 0.5  # A rigid part lies nearer to its proposal, and narrow boxes keep out an occluder's edges.
SIZE_SLACK = 1.15  # A fit may end this far outside the sizes asked for...
ANGLE_SLACK = 8.0  # ...and this many degrees outside the angles.
# A view with this many objects is a crowd. Its search goes on until more proposals add no object.
CROWD = 2
MOST_TRACED = 5000
DOUBTFUL = (-2.9, 3.5)  # Only a fit with such log odds is restarted. Others are hopeless, or right already.
# The scan's score tells more in photos than in generated scenes, so it adds to the verifier's log odds.
PROPOSAL_WEIGHT, USUAL_PROPOSAL = 4.0, 0.37
UNBENT = np.tile(np.eye(2, 3, dtype=np.float32), (MAX_PARTS, 1, 1))


class Chain:
    """`sizes` is the least and greatest diagonal, in the photo's pixels.

    Each stage is one call for all the models, which are all rigid or all flexible.
    """

    keep_cues = False

    def __init__(
        self, models: Sequence[Model], view: View, sizes: tuple[float, float], effort: Effort, threads: int
    ) -> None:
        self.models, self.view, self.effort, self.threads = models, view, effort, threads
        self.kernels, self.rigid = view.kernels, models[0].rigid
        self.sizes = (sizes[0] * view.scale, sizes[1] * view.scale)
        self.ladder = Ladder(self.sizes, effort)
        self.layers = view.layers(self.ladder.layers, effort.scan_coarseness, threads)
        self.scans = self.ladder.scans(tuple(len(model.sectors) for model in models))
        self.made: list[Fits] = []  # All that `fit` has given...
        self.views_searched = 1  # ...here, and in other views of the same tile.
        self._offsets = np.array([model.score_offset for model in models], np.float32)
        start, end = np.array([model.poses.rotation for model in models]).T
        self._middle_angles, self._most_turns = (start + end) / 2, (end - start) / 2 + ANGLE_SLACK

    def run(self, region: Region = ANYWHERE) -> Fits:
        """The fits that are worth a review, in working pixels; or if they are rigid, those that stand."""
        starts, fits, kept = self._first_fits(region)
        promising = (ranks(fits.sketch[kept]) < self.effort.matched) & (
            fits.log_odds[kept] >= self.effort.least_matched
        )
        best = kept[promising | (fits.log_odds[kept] >= 0)]
        if self.rigid:
            moved = perturbed(starts._replace(poses=fits.poses).take(best), MOVES)
            return self._inspected(self._merged(fits.take(kept), self.fit(moved)))
        fits = self._merged(fits.take(kept), self.articulated(starts.take(best)))
        again = (ranks(fits.sketch) < self.effort.restarted) & (
            fits.log_odds.clip(*DOUBTFUL) == fits.log_odds
        )
        if again.any():
            starts = self._restart(fits.take(again), 1.0)
            self.articulated(perturbed(starts, RESIZINGS))
        return self.rivals(self._all_made())

    def near(self, pose: Floats, degrees: float, count: int) -> Fits:
        """From `count` proposals for each model, within `degrees` of `pose` and mirrored as it is."""
        angle = float(np.degrees(np.arctan2(pose[0, 1], pose[1, 1])))
        sectors = np.concatenate([model.sectors for model in self.models])
        alike = (np.linalg.det(sectors[:, :, :2]) * np.linalg.det(pose[:, :2]) > 0) & (
            degrees_from(angle, sectors) <= degrees + SECTOR_DEGREES / 2
        )
        firsts = np.cumsum([0, *(len(model.sectors) for model in self.models)])
        self.scans = self.scans.take(alike[firsts[self.scans.sketch] + self.scans.sector])
        starts = self.propose(np.full(len(self.models), count))
        fits = self.fit(starts)
        kept = standing(fits, self.kernels)
        if self.rigid:
            return self._inspected(fits.take(kept))
        self.articulated(starts.take(kept[ranks(fits.sketch[kept]) == 0]))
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

    def fit(self, starts: Starts, flexible: bool = False) -> Fits:
        """Traces and verifies each start. A fit outside the sizes or angles asked for is ruled out."""
        checkpoint()
        stiff = self.rigid and not flexible
        outlines = tuple(model.tracer if stiff else model.flexible for model in self.models)
        options = TRACE._replace(
            reaches=tuple(reach * (RIGID_REACH if stiff else 1) for reach in self.effort.reaches)
        )
        weights = verifier(self.kernels, self.rigid)
        fits: Fits = self.kernels.fit(
            outlines, self.layers, starts, weights, options, CUES, self.keep_cues, self.threads
        )
        sizes, own = sizes_of(fits.poses), fits.sketch
        allowed = (sizes >= self.sizes[0] / SIZE_SLACK) & (sizes <= self.sizes[1] * SIZE_SLACK)
        allowed &= degrees_from(self._middle_angles[own], fits.poses) <= self._most_turns[own]
        bonus = 0 if self.rigid else PROPOSAL_WEIGHT * (fits.proposal_scores - USUAL_PROPOSAL)
        fits.log_odds[:] = np.where(allowed, fits.log_odds + bonus - self._offsets[own], -np.inf)
        self.made.append(fits)
        return fits

    def rivals(self, fits: Fits) -> Fits:
        """The best fit for each box. Some may claim one boundary, as a piece and its whole do."""
        return fits.take(self.kernels.suppress(fits, fits.sketch, ALIKE))

    def review(self, fits: Fits) -> Reviews:
        checkpoint()
        reviews: Reviews = self.kernels.review(
            tuple(model.flexible for model in self.models),
            self.layers,
            fits,
            self.ladder.layer_for(sizes_of(fits.poses)),
            self._all_made(),
            figure_network(self.kernels),
            REVIEW,
            self.keep_cues,
            self.threads,
        )
        return reviews._replace(agreement=np.maximum(reviews.agreement, 1) / self.views_searched)

    def match_parts(self, starts: Starts) -> Floats:
        checkpoint()
        parts = tuple(model.parts for model in self.models)
        bends: Floats = self.kernels.match_parts(parts, self.layers, starts, MATCH, self.threads)
        return bends

    def articulated(self, starts: Starts) -> Fits:
        """Fits from where the coarse matcher puts each part."""
        return self.fit(starts._replace(bends=self.match_parts(starts)), flexible=True)

    def second_opinion(self, fits: Fits, scale: float) -> Floats:
        """The log odds in this view of fits from another, whose working pixels span `scale` of these.

        A fit that is too small to be judged here gets minus infinity.
        """
        starts = self._restart(fits, scale)
        if not self.rigid:
            starts = starts._replace(bends=starts.bends.copy())
            from_pose = fits.part_maps - fits.poses[:, None] * (0, 0, 1)
            starts.bends[:, : from_pose.shape[1]] = np.linalg.inv(fits.poses[:, None, :, :2]) @ from_pose
        too_small = sizes_of(starts.poses) < smallest_size_px(self.effort)
        return np.where(too_small, -np.inf, self.fit(starts).log_odds)

    def _first_fits(self, region: Region) -> tuple[Starts, Fits, Ints]:
        """The proposals, their fits, and which of those stand."""
        counts = self.first_counts()
        starts = batch = self.propose(counts, region)
        fits, known = self.fit(starts), np.full(len(counts), CROWD - 1)
        while True:
            kept = standing(fits, self.kernels)
            sure = np.bincount(fits.sketch[kept[fits.log_odds[kept] >= 0]], minlength=len(counts))
            growing = (sure > known) & (counts < MOST_TRACED)
            if growing.any():
                growing &= np.bincount(starts.sketch, minlength=len(counts)) >= counts
            if not growing.any():
                return starts, fits, kept
            known, done, counts = (
                np.maximum(sure, known),
                counts,
                np.where(growing, np.minimum(2 * counts, MOST_TRACED), counts),
            )
            batch = self.propose(counts * growing, region)
            batch = batch.take(ranks(batch.sketch) >= done[batch.sketch])
            starts = Starts(*map(np.concatenate, zip(starts, batch, strict=True)))
            fits = concatenate([fits, self.fit(batch)])

    def _all_made(self) -> Fits:
        self.made = [concatenate(self.made)]
        return self.made[0]

    def _merged(self, *groups: Fits) -> Fits:
        fits = concatenate(groups)
        return fits.take(standing(fits, self.kernels))

    def _inspected(self, fits: Fits) -> Fits:
        """Lets the parts of sure rigid fits move, which shows a bent one. The pose and score stay rigid."""
        sure = np.flatnonzero(fits.log_odds >= 0)
        bent = self.articulated(self._restart(fits.take(sure), 1.0))
        fits.part_maps[sure], fits.traced[sure], fits.seen[sure] = bent.part_maps, bent.traced, bent.seen
        return fits

    def _restart(self, fits: Fits, scale: float) -> Starts:
        poses = fits.poses * scale
        return Starts(
            fits.sketch,
            self.ladder.layer_for(sizes_of(poses)),
            poses,
            fits.proposal_scores,
            np.broadcast_to(UNBENT, (len(poses), *UNBENT.shape)),
        )
