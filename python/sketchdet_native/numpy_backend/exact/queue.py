"""The queue of candidates to fit. It hands out the peaks of all labels in waves, the most promising first."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import FEATURE_GROUP, SURE_SCORE
from ...backends.structs import OBJECT
from ...boxes import common_area
from ..geometry import Array, as_points, compose, single
from .edge_model import Poses, Resolution
from .likeness import compare_colours, correlate_probes
from .match import Match, bounds
from .peaks import GridPeaks
from .photo import Photo
from .request import Request


@dataclass
class GridQueue:
    """The peaks of one grid, and how many of them may be tried."""

    found: GridPeaks
    allowance: float
    tried: float = 0
    screened: int = 0
    waiting: list["Candidate"] = field(default_factory=list)  # The best is last.


class Candidate(NamedTuple):
    plan: int
    source: GridQueue | None  # None for an earlier pose or a restart.
    pose: Poses
    priority: float
    first_diagonal_px: np.float32
    to_beat: float = 0  # For a restart, the coverage of the match that it came from.


class Flawless(NamedTuple):
    match: Match
    priority: float
    edges: Resolution  # A coarse resolution, since a peak's place is known only to a cell.


def _moved(pose: Poses, moves: Array) -> Poses:
    """The poses that first apply each of `moves` to the model."""
    depth = single([*pose.matrices[2, :2], 1]) @ moves
    slant, maps = depth[:, :2] / depth[:, 2:], moves[:, :2] / depth[:, 2:, None]
    maps[..., :2] -= maps[..., 2:] * slant[:, None]
    return Poses.of(compose(pose.affine, maps), as_points(slant))


class Queue:
    def __init__(self, photo: Photo, request: Request, found: list[GridPeaks], settings: Any) -> None:
        self.photo, self.request, self.options, self.colours = (
            photo,
            request,
            settings.queue,
            settings.colours,
        )
        self.grids = [GridQueue(peaks, self._first_allowance(peaks)) for peaks in found]
        self.flawless: list[Flawless] = []
        self.flawless_boxes = np.zeros((0, 4), np.float32)
        self.imperfect: list[tuple[float, Candidate]] = []  # Each with the chance of its match.

    def waves(self) -> Iterator[list[Candidate]]:
        """Each wave depends on what was reported of those before it."""
        request, options = self.request, self.options
        yield [
            Candidate(plan, None, request.near.take(k), 1, request.plans[plan].grids[0].first_diagonal_px)
            for k, plan in enumerate(request.near_plans.tolist())
            if request.plans[plan].grids
        ]
        floor, step = np.float32(1), np.float32(options.wave_step)
        while floor > -step:
            while wave := [candidate for source in self.grids for candidate in self._take(source, floor)]:
                yield sorted(wave, key=lambda candidate: -candidate.priority)
            floor = floor - step if floor > options.least_priority or floor <= 0 else np.float32(0)
        while wave := list(self._restarts()):
            yield sorted(wave, key=lambda candidate: -candidate.priority)

    def report(self, candidate: Candidate, match: Match) -> None:
        """Tells the queue which match a candidate led to."""
        options, coverage = self.options, match.verdict.coverage
        if match.score >= SURE_SCORE and candidate.source:
            candidate.source.allowance += options.tries_per_find
        if (
            max(options.restart_coverage, candidate.to_beat + options.least_coverage_gain)
            < coverage
            < 1 - 2 * options.least_coverage_gain
        ):
            self.imperfect.append(
                (match.chance, candidate._replace(source=None, pose=match.pose, to_beat=coverage))
            )
        if match.score >= options.flawless_score:
            edges = match.edges_for(candidate.first_diagonal_px / match.model.diagonal)
            self.flawless.append(Flawless(match, candidate.priority, edges))
            self.flawless_boxes = np.vstack([self.flawless_boxes, match.box])

    def _first_allowance(self, peaks: GridPeaks) -> float:
        options, rooms = self.options, self.photo.height * self.photo.width / peaks.grid.least_px**2
        factor = 1 if self.request.plans[peaks.plan].model.has_ground else options.outline_factor
        return float(self.request.effort * (options.tries + options.tries_per_room * rooms) * factor)

    def _screen(self, source: GridQueue) -> None:
        """Gives a priority to more of a grid's peaks, by their scan score and appearance."""
        options, (plan, grid, poses, scores) = self.options, source.found
        first, end = source.screened, min(int(source.allowance * options.screened_per_try), len(scores))
        if end <= first:
            return
        model, poses, source.screened = self.request.plans[plan].model, poses.take(slice(first, end)), end
        looks = correlate_probes(self.photo, model, poses, grid.left_out)
        if not model.has_ground:
            order = self.request.orders[plan]
            alike = compare_colours(self.photo, model, poses, order, grid.left_out, self.colours).alike
            looks = np.sqrt(alike * looks) if model.kind == "solid" else alike
        responses = scores[first:end] / grid.example_response
        priorities = responses + options.appearance_weight * (looks - responses)
        priorities -= options.wave_step if len(grid.left_out.bands) else 0
        source.waiting += [
            Candidate(plan, source, poses.take(k), priority, grid.first_diagonal_px)
            for k, priority in enumerate(priorities.tolist())
            if priority >= options.least_priority or first + k == 0
        ]
        source.waiting.sort(key=lambda candidate: candidate.priority)

    def _is_explained(self, candidate: Candidate, features: Array) -> bool:
        """Whether most of it lies on flawless matches with a higher priority, so that it need not be
        fitted.
        """
        places = candidate.pose.to_photo(as_points(features[:FEATURE_GROUP]))
        diagonal_px = self.request.plans[candidate.plan].model.diagonal * candidate.pose.scale
        on_other_plans = np.zeros(FEATURE_GROUP, bool)
        for k in np.flatnonzero(common_area(bounds(places), self.flawless_boxes)):
            match, priority, edges = self.flawless[k]
            is_other_plan = match.plan != candidate.plan
            is_worse = priority > candidate.priority + is_other_plan * self.options.wave_step
            if not is_worse or match.verdict.clutter * match.verdict.length_px > diagonal_px / 2:
                continue
            expected, zones = edges.look_up(match.pose.to_model(places))
            on_match = (expected != 0) | (zones == OBJECT)
            # Matches of other plans count together. cpp/exact/queue.cpp says why those of its own plan do
            # not.
            if is_other_plan:
                on_match = on_other_plans = on_other_plans | on_match
            if on_match.mean() >= 0.75:
                return True
        return False

    def _take(self, source: GridQueue, floor: Any) -> Iterator[Candidate]:
        self._screen(source)
        while source.waiting and source.tried < source.allowance and source.waiting[-1].priority >= floor:
            candidate = source.waiting.pop()
            if self._is_explained(candidate, source.found.grid.features):
                source.tried += 1 / self.options.screened_per_try
            else:
                source.tried += 1
                yield candidate

    def _restarts(self) -> Iterator[Candidate]:
        """The best imperfect matches of each plan, slid along the moves that their edges hardly resist."""
        imperfect, self.imperfect = sorted(self.imperfect, key=lambda entry: -entry[0]), []
        restarted: Counter[int] = Counter()
        for _, candidate in imperfect:
            restarted[candidate.plan] += 1
            if restarted[candidate.plan] <= self.options.most_restarted:
                poses = _moved(candidate.pose, self.request.plans[candidate.plan].restarts)
                yield from (candidate._replace(pose=poses.take(k)) for k in range(len(poses)))
