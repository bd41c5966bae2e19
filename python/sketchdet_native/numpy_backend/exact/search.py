"""The exact matcher: scan -> queue -> fit -> judge -> score -> compete, for all labels at once."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...arrays import Bytes, Flags, Floats, Ints
from ...backends.structs import ExactRequest, ScoreWeights
from ..geometry import nearest_pixels, norm, single
from .compete import compete
from .cues import judge
from .edge_model import Poses, shapes_apart
from .fit import Fit, Fitter
from .match import Match, bounds
from .model import ExactPlan
from .peaks import find_peaks
from .photo import Photo
from .queue import Candidate, Queue
from .request import Request
from .score import chance_of_object, score_of
from .twins import best_twin


class ExactMethod:
    def __init__(self, settings: Any, weights: ScoreWeights, /) -> None:
        self.settings, self.weights = settings, weights


class SettledPoses:
    """The poses that one plan's fits have settled on, so that each is judged once."""

    def __init__(self, radius: Any, same_pose_px: float) -> None:
        self.same_pose_px = same_pose_px
        self.radius, self.poses = radius, Poses(np.zeros((0, 3, 3), np.float32))
        self.levels, self.supports = np.zeros((2, 0))

    def add(self, fit: Fit) -> bool:
        """Adds the fit, unless an earlier one has much the same pose and is as good. Says whether it did."""
        turned = shapes_apart(self.poses.affine, fit.pose.affine)[:, 0] * self.radius
        is_near = norm(self.poses.middle - fit.pose.middle) + turned < self.same_pose_px * 2**fit.level
        if (is_near & (self.levels <= fit.level) & (self.supports > fit.support - 0.05)).any():
            return False
        self.poses = Poses(np.vstack([self.poses.matrices, fit.pose.matrices[None]]))
        self.levels, self.supports = np.append(self.levels, fit.level), np.append(self.supports, fit.support)
        return True


def _fitted(wave: list[Candidate], fitters: list[Fitter]) -> Iterator[tuple[Candidate, Fit]]:
    """In the wave's order. The candidates of a plan are fitted together."""
    fits = {}
    for plan in {candidate.plan for candidate in wave}:
        members = [candidate for candidate in wave if candidate.plan == plan]
        starts = Poses(np.array([member.pose.matrices for member in members]))
        fits[plan] = iter(fitters[plan].fit(starts, single([member.first_diagonal_px for member in members])))
    return ((candidate, next(fits[candidate.plan])) for candidate in wave)


def _judged(photo: Photo, request: Request, method: ExactMethod, number: int, fit: Fit) -> Match | None:
    plan, order, options = request.plans[number], request.orders[number], method.settings.score
    if request.mask is not None and not nearest_pixels(request.mask, fit.pose.to_photo(plan.model.origin)):
        return None
    verdict = judge(photo, plan, fit, order, method.settings)
    chance = chance_of_object(verdict.cues, method.weights, options)
    score = score_of(chance, verdict, request.min_visible, options)
    box = bounds(fit.pose.to_photo(plan.model.hull))
    return Match(number, plan.model, order, fit.pose, box, chance, score, verdict)


def _matches(
    photo: Photo, request: Request, method: ExactMethod, checkpoint: Callable[[], None]
) -> Iterator[Match]:
    plans, settings, peaks = request.plans, method.settings, []
    for found in find_peaks(photo, request, settings):
        checkpoint()
        peaks.append(found)
    queue = Queue(photo, request, peaks, settings)
    fitters = [Fitter(plan.model, photo.pyramid(plan.model), plan.freedom, settings.fit) for plan in plans]
    settled = [SettledPoses(plan.model.radius, settings.fit.same_pose_px) for plan in plans]
    for wave in queue.waves():
        for candidate, fit in _fitted(wave, fitters):
            checkpoint()
            if fit.support < np.float32(settings.fit.least_support) or not settled[candidate.plan].add(fit):
                continue
            twin = best_twin(fitters[candidate.plan], plans[candidate.plan], fit)
            if twin and (match := _judged(photo, request, method, candidate.plan, twin)):
                queue.report(candidate, match)
                yield match


def search_exact(
    photo: Bytes,
    plans: tuple[ExactPlan, ...],
    request: ExactRequest,
    method: ExactMethod,
    checkpoint: Callable[[], None],
    threads: int,
    /,
) -> tuple[Ints, Floats, Floats, Flags, Floats]:
    searched = Photo(photo, (plan.model for plan in plans))
    asked = Request(plans, request, (searched.height, searched.width))
    matches = list(_matches(searched, asked, method, checkpoint))
    winners = compete(searched, matches, method.settings.compete)
    matches = [match for match in matches if asked.keep_losers or match in winners]
    matches.sort(key=lambda match: -match.score)

    count, most_points = len(matches), max((len(match.verdict.seen) for match in matches), default=0)
    owners, seen = np.empty((count, 3), np.int32), np.zeros((count, most_points), bool)
    poses, figures, cues = (
        np.empty((count, *shape), np.float32) for shape in ((3, 3), (9,), method.weights.hidden.shape[1:])
    )
    for k, match in enumerate(matches):
        verdict = match.verdict
        owners[k], poses[k] = (match.plan, verdict.resolution, match in winners), match.pose.matrices
        figures[k] = (
            *match.box,
            match.score,
            verdict.coverage,
            verdict.clutter,
            verdict.residual_px,
            verdict.contrast,
        )
        seen[k, : len(verdict.seen)], cues[k] = verdict.seen, list(verdict.cues.values())
    return owners, poses, figures, seen, cues
