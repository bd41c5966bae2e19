"""Searches one photo for one model: scans it, and decides which peaks to follow."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from ...arrays import Flags, Floats
from ..cancellation import checkpoint
from .fitter import Fitter
from .follow import SURE, Matches, follow
from .model import SIDES
from .pose_grid import PoseGrid, grid_near
from .poses import moved, scales_of
from .settings import SCAN

LEAST_RESPONSE = 0.5  # Of the model's score on its own picture, for a peak...
INK_RESPONSE = 0.63  # ...and in line art, where nothing is hidden.
# Peaks are followed in order: so many, so many for each size of cell and each object that the photo has room
# for...
BASE_PEAKS, PEAKS_PER_SIZE, PEAKS_PER_ROOM = 8, 16, 0.15
PEAKS_PER_FIND = 2  # ...and so many for each one that is found, so that no crowd is cut short.
MOST_BUDGETS = 200  # Only this many times as many are kept in memory.
EFFORT_FACTORS = {"fast": 0.5, "balanced": 1, "thorough": 8}
FEW = 4  # So many are no crowd.
LIKE_SIZE = 0.12  # Then peaks go first whose size is within this share of one that was found.
# With a side left out, so many times as many are followed; and for a drawn solid that has not been found,
# whose edges may have either polarity and so peak more often by chance.
SIDE_FACTOR, SOLID_SIDE_FACTOR = 2, 6
WHOLE, CLAIMED_RADII = 0.85, 0.4
# So many tilted fits start again, so many times, if they score less than this and gain this much support.
RESTARTED, RESTART_ROUNDS, PERFECT, LEAST_GAIN = 4, 3, 0.99, 0.005
SLID = 12  # So many of a slender model's peaks with a side left out also start from along its length.
NEAR_PEAKS, NEAR_LOSS = 3, 0.08


def _like_those_found(starts: Floats, found: list[Matches]) -> Floats:
    """The starts again, with those first whose size is that of a sure match."""
    sure = np.concatenate([scales_of(each.poses)[each.verdicts.scores >= SURE] for each in found])
    alike = (
        np.abs(np.log(scales_of(starts)[:, None] / np.quantile(sure, (0.1, 0.5, 0.9)))).min(axis=1)
        < LIKE_SIZE
    )
    return starts[np.argsort(~alike, kind="stable")]


class Search(Fitter):
    def everywhere(self, effort: str, allowed: Callable[[Floats], Flags] | None = None) -> list[Matches]:
        """`allowed` says which of some poses to follow, if not all."""
        height, width = self.photo.pixels.shape[:2]
        rooms = [height * width / max(grid.least_px, self.reach.least_px) ** 2 for grid in self.reach.grids]
        budgets = [PEAKS_PER_SIZE + PEAKS_PER_ROOM * room for room in rooms]
        budget = math.ceil(EFFORT_FACTORS[effort] * (BASE_PEAKS + sum(budgets)))
        found: list[Matches] = []

        def follow_all(starts: Floats) -> int:
            found.extend(new := follow(self, starts))
            return sum(int((matches.verdicts.scores >= SURE).sum()) for matches in new)

        def peaks(covered: int | None = None) -> Floats:
            starts = self._peaks(self.reach.grids, budgets, covered)
            return starts if allowed is None else starts[allowed(starts)]

        starts = peaks()
        done, wanted, sure = 0, budget, 0
        while done < min(wanted, len(starts)):
            sure += follow_all(starts[done:wanted])
            if sure and done == 0 and len(self.reach.grids) > 1:
                starts[wanted:] = _like_those_found(starts[wanted:], found)
            done, wanted = wanted, budget + PEAKS_PER_FIND * (sure - FEW)
        # A hidden part peaks low among the clutter, but high once its hidden side is left out.
        if (self.model.kind == "solid" and not (sure and self.ink)) or (
            not self.ink and (effort == "thorough" or not sure)
        ):
            factor = SOLID_SIDE_FACTOR if self.model.kind == "solid" and not sure else SIDE_FACTOR
            for side in range(SIDES):
                starts = self._unclaimed(peaks(side)[: factor * budget], found)
                # Without one end, a slender part peaks anywhere along its length.
                follow_all(np.r_[starts, moved(starts[:SLID], self.model.slides)])
        for _ in range(RESTART_ROUNDS * (len(self.model.loose_moves) > 0)):
            if not follow_all(self._restarts(found)):
                break
        return found

    def _restarts(self, found: list[Matches]) -> Floats:
        """For the best matches that are not perfect, a pose along the loose moves that has more support."""
        fits = [fit for each in found for fit in zip(each.verdicts.scores, each.poses, strict=True)]
        better = [np.zeros((0, 3, 3), np.float32)]
        for score, pose in sorted(fits, key=lambda fit: -fit[0])[:RESTARTED]:
            if not SURE <= score < PERFECT:
                break
            checkpoint()
            tried = self.fit(np.r_[pose[None], moved(pose[None], self.model.loose_moves)])
            support = tried.support * tried.complete
            if support.max() > support[0] + LEAST_GAIN:
                better.append(tried.poses[[support.argmax()]])
        return np.concatenate(better)

    def _unclaimed(self, starts: Floats, found: list[Matches]) -> Floats:
        """Those that do not lie on a match which is plainly whole."""
        whole = [each.poses[each.verdicts.scores >= WHOLE] for each in found]
        for pose in np.concatenate([starts[:0], *whole]):
            apart = np.linalg.norm(starts[:, :2, 2] - pose[:2, 2], axis=1)
            starts = starts[apart > CLAIMED_RADII * self.model.radius * scales_of(pose[None])]
        return starts

    def near(self, pose: Floats, score: float) -> list[Matches]:
        """From the pose itself if that about keeps its `score`, and else from the best peaks at about its
        angle.
        """
        found = follow(self, pose[None])
        if found and found[0].verdicts.scores[0] >= max(score - NEAR_LOSS, SURE):
            return found
        starts = self._peaks([grid_near(self.model, self.reach.cell, pose)], [NEAR_PEAKS])[:NEAR_PEAKS]
        starts[:, 2] = pose[2]
        return found + follow(self, starts)

    def _peaks(
        self, grids: Iterable[PoseGrid], budgets: Iterable[float], covered: int | None = None
    ) -> Floats:
        """The poses at which the scan peaks, best first. Each grid has its share of any number of them."""
        model, poses, turns = self.model, [np.zeros((0, 3, 3), np.float32)], [np.zeros(0)]
        for grid, budget in zip(grids, budgets, strict=True):
            checkpoint()
            if grid.level > self.photo.coarsest:
                continue
            responses, least = (
                self.photo.responses(self.pyramid, grid, model.polar),
                (INK_RESPONSE if self.ink and model.kind != "solid" else LEAST_RESPONSE) * model.own_response,
            )
            peaks = self.kernels.scan_responses(
                responses,
                model.features(grid.resolution, covered),
                grid.variants,
                grid.family_ends,
                least,
                round(MOST_BUDGETS * budget),
                SCAN,
                self.threads,
            )
            own = np.zeros((len(peaks.scores), 3, 3), np.float32)
            own[:, :2] = grid.variants[peaks.variants]
            own[:, :2, 2] = peaks.cells + 0.5
            poses.append(own * (grid.cell_px << grid.level))
            turns.append(np.arange(len(own)) / budget)
        if len(poses) <= 2:
            return poses[-1]
        ordered: Floats = np.concatenate(poses)[np.argsort(np.concatenate(turns), kind="stable")]
        return ordered
