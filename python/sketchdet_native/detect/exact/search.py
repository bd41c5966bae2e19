"""Searches one photo for one model: scan, fit, pick among symmetric poses, judge."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints
from ...backends.structs import EdgeFits
from ..cancellation import checkpoint
from .model import LARGEST_JUDGED_PX, SIDES, ExactModel
from .pose_grid import PoseGrid, Reach, grid_near
from .poses import angles_of, mapped, moved, scales_of
from .pyramids import Pyramids
from .settings import FIT, SCAN
from .verdict import Verdicts, judge

SURE = 0.5
ANGLE_SLACK = 8.0  # A fit may end this many degrees outside the angles asked for.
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
WEAK_FITS = 8  # Of those that hold in no level, so many are judged when a low `min_score` asks for them.
SHORT_SHARE = 0.8  # What is left of a weak fit's score for each level that it fell short of.
SURE_CORRELATION = 0.8  # From about this on, likeness alone can make a fit sure.
# Tones move a fit from this correlation on, below this support, if they then reach this. A hidden part never
# does.
LOOSE_CORRELATION, LOOSE_SUPPORT, ALIGNED_CORRELATION = 0.75, 0.62, 0.93
OUTER_DISCOUNT = 0.02  # Of a correlation that takes in the ground, in which any blob of the size does well.
WEAK_SHARE = 0.05  # Of the score of a fit that gave out on the way.
JUDGED_AT_ONCE = 128  # Their tables then stay in the cache, and a timeout is seen in time.
SAME_POSE_PX = 2.0
KEY_PX = 1.8  # A key point is seen this near its place.
KEY_GRADES = 10  # Twins whose key points show alike, to one part in this many, are equivalent.


class Matches(NamedTuple):
    """Fits of one model that were judged by the same resolution of it."""

    resolution: int
    poses: Floats
    verdicts: Verdicts

    def take(self, which: Ints | Flags) -> "Matches":
        return Matches(
            self.resolution, self.poses[which], Verdicts(*(column[which] for column in self.verdicts))
        )


def _like_those_found(starts: Floats, found: list[Matches]) -> Floats:
    """The starts again, with those first whose size is that of a sure match."""
    sure = np.concatenate([scales_of(each.poses)[each.verdicts.scores >= SURE] for each in found])
    alike = (
        np.abs(np.log(scales_of(starts)[:, None] / np.quantile(sure, (0.1, 0.5, 0.9)))).min(axis=1)
        < LIKE_SIZE
    )
    return starts[np.argsort(~alike, kind="stable")]


class Search:
    """`ink` is what `line_art.ink_of` says of the photo; `weak` asks also for fits that cannot be sure."""

    def __init__(self, model: ExactModel, reach: Reach, photo: Pyramids, ink: int, weak: bool) -> None:
        self.model, self.reach, self.photo, self.weak = model, reach, photo, weak
        self.kernels, self.threads = photo.kernels, photo.threads
        inverted = model.kind == "lines" and ink < 0
        self.pyramid, self.ink = photo.pyramid(model.colour, inverted), -ink if inverted else ink

    def everywhere(self, effort: str, allowed: Callable[[Floats], Flags] | None = None) -> list[Matches]:
        """`allowed` says which of some poses to follow, if not all."""
        height, width = self.photo.pixels.shape[:2]
        rooms = [height * width / max(grid.least_px, self.reach.least_px) ** 2 for grid in self.reach.grids]
        budgets = [PEAKS_PER_SIZE + PEAKS_PER_ROOM * room for room in rooms]
        budget = math.ceil(EFFORT_FACTORS[effort] * (BASE_PEAKS + sum(budgets)))
        found: list[Matches] = []

        def follow(starts: Floats) -> int:
            found.extend(new := self.follow(starts))
            return sum(int((matches.verdicts.scores >= SURE).sum()) for matches in new)

        def peaks(covered: int | None = None) -> Floats:
            starts = self._peaks(self.reach.grids, budgets, covered)
            return starts if allowed is None else starts[allowed(starts)]

        starts = peaks()
        done, wanted, sure = 0, budget, 0
        while done < min(wanted, len(starts)):
            sure += follow(starts[done:wanted])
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
                follow(np.r_[starts, moved(starts[:SLID], self.model.slides)])
        for _ in range(RESTART_ROUNDS * (len(self.model.loose_moves) > 0)):
            if not follow(self._restarts(found)):
                break
        return found

    def _restarts(self, found: list[Matches]) -> Floats:
        """For the best matches that are not perfect, a pose along the loose moves that has more support."""
        fits = [fit for each in found for fit in zip(each.verdicts.scores, each.poses, strict=True)]
        better = [np.zeros((0, 3, 3), np.float32)]
        for score, pose in sorted(fits, key=lambda fit: -fit[0])[:RESTARTED]:
            if score >= PERFECT:
                break
            checkpoint()
            tried = self._fit(np.r_[pose[None], moved(pose[None], self.model.loose_moves)])
            support = tried.support * tried.complete
            if support.max() > support[0] + LEAST_GAIN:
                better.append(tried.poses[[support.argmax()]])
        return np.concatenate(better)

    def _fit(self, starts: Floats) -> EdgeFits:
        fits: EdgeFits = self.kernels.fit_edges(
            self.model.edges, self.pyramid, starts, self.reach.freedom, self.reach.fit_options, self.threads
        )
        return fits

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
        found = self.follow(pose[None])
        if found and found[0].verdicts.scores[0] >= max(score - NEAR_LOSS, SURE):
            return found
        starts = self._peaks([grid_near(self.model, self.reach.cell, pose)], [NEAR_PEAKS])[:NEAR_PEAKS]
        starts[:, 2] = pose[2]
        return found + self.follow(starts)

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

    def follow(self, starts: Floats) -> list[Matches]:
        """Refines the starts down the pyramid, and judges those that hold."""
        checkpoint()
        if not len(starts):
            return []
        model, fits = self.model, self._fit(starts)
        held = fits.support >= np.float32(FIT.least_support)
        kept = np.flatnonzero(held)
        if self.weak:
            others = np.flatnonzero(~held)
            kept = np.r_[kept, others[np.argsort(-fits.support[others], kind="stable")[:WEAK_FITS]]]
        if not len(kept):
            return []
        fits, held = EdgeFits._make(column[kept] for column in fits), held[kept]
        correlations = self._correlate(fits)
        poses, scales = fits.poses, scales_of(fits.poses)
        finest = self._level(
            np.ceil(np.log2(scales * max(model.diagonal / LARGEST_JUDGED_PX, model.pixels[0] / 2)))
        )
        # A fit that has the example's tones is judged in full, even if its edges gave out on the way.
        alike = held & (correlations >= SURE_CORRELATION)
        levels = np.where(alike & ~fits.complete, finest, np.maximum(fits.levels, finest))
        short_by = (levels - finest) * ~fits.complete
        may_be_sure = held & (short_by == 0)
        shares = np.where(may_be_sure, 1, WEAK_SHARE * SHORT_SHARE ** np.maximum(short_by, 1))
        resolutions = np.minimum(
            model.pixels.searchsorted(math.sqrt(0.5) * 2.0**levels / scales), len(model.pixels) - 1
        )

        groups: dict[tuple[int, int, bool], list[int]] = {}
        keys = list(zip(levels.tolist(), resolutions.tolist(), may_be_sure.tolist(), strict=True))
        for k in np.argsort(-fits.support, kind="stable").tolist():  # Of repeated poses, the first is kept.
            key = keys[k]
            if key[2] or self.weak:
                groups.setdefault(key, []).append(k)
        found = []
        for level, index, own in self._batches(groups, poses):
            checkpoint()
            best, allowed = self._best_twins(poses[own], level, index)
            if allowed.any():
                best, own = best[allowed], own[allowed]
                verdicts = judge(
                    model,
                    index,
                    self.pyramid,
                    level,
                    best,
                    correlations[own],
                    self.ink,
                    self.weak,
                    self.threads,
                )
                verdicts.scores[:] *= shares[own]
                if model.hues and self.photo.has_colour:
                    places = mapped(best, model.hues.places - model.middle)
                    verdicts.scores[:] *= model.hues.shares(self.photo.pixels, places, verdicts.coverage)
                found.append(Matches(index, best, verdicts))
        return found

    def _batches(
        self, groups: Mapping[tuple[int, int, bool], list[int]], poses: Floats
    ) -> Iterator[tuple[int, int, Ints]]:
        """The level, the resolution and the distinct fits of each group, a few at a time."""
        for (level, index, _), members in groups.items():
            distinct = np.array(members)[self._distinct(poses[members], level)]
            for first in range(0, len(distinct), JUDGED_AT_ONCE):
                yield level, index, distinct[first : first + JUDGED_AT_ONCE]

    def _level(self, whole_numbers: Floats) -> Ints:
        levels: Ints = np.minimum(np.maximum(whole_numbers, 0), self.photo.coarsest).astype(int)
        return levels

    def _correlate(self, fits: EdgeFits) -> Floats:
        """How alike their tones are to the example's.

        A fit that is alike, but has few edges in place, is moved to where its tones fit best.
        """
        tones, freedom = self.model.tones, self.reach.freedom
        correlations = np.zeros(len(fits.poses), np.float32)
        if not tones or self.model.kind != "shown" or self.ink:
            return correlations
        levels = self._level(np.rint(np.log2(scales_of(fits.poses) * tones.pixel)))
        for level in set(levels.tolist()):
            own = levels == level
            correlations[own] = tones.correlations(self.pyramid, level, fits.poses[own], self.threads)
            loose = np.flatnonzero(
                own & (correlations > LOOSE_CORRELATION) & ((fits.support < LOOSE_SUPPORT) | ~fits.complete)
            )
            if len(loose):
                poses = tones.aligned(
                    self.pyramid,
                    level,
                    fits.poses[loose],
                    freedom.least_scale < freedom.greatest_scale,
                    self.threads,
                )
                better, scales = (
                    tones.correlations(self.pyramid, level, poses, self.threads),
                    scales_of(poses),
                )
                taken = (
                    (better > np.maximum(correlations[loose], ALIGNED_CORRELATION))
                    & (scales > 0.98 * freedom.least_scale)
                    & (scales < 1.02 * freedom.greatest_scale)
                )
                fits.poses[loose[taken]], correlations[loose[taken]] = poses[taken], better[taken]
            doubtful = np.flatnonzero(own & (correlations < ALIGNED_CORRELATION - OUTER_DISCOUNT))
            if len(doubtful) and (outer := self.model.outer_tones):
                with_ground = outer.correlations(self.pyramid, level, fits.poses[doubtful], self.threads)
                correlations[doubtful] = np.maximum(correlations[doubtful], with_ground - OUTER_DISCOUNT)
        return correlations

    def _distinct(self, poses: Floats, level: int) -> list[int]:
        """The first of each set of poses that have settled on the same place."""
        if len(poses) == 1:
            return [0]
        steps = np.array([self.model.radius, self.model.radius, 1], np.float32) / (SAME_POSE_PX * 2**level)
        first: dict[bytes, int] = {}
        for k, key in enumerate(np.rint(poses[:, :2] * steps).astype(np.int32)):
            first.setdefault(key.tobytes(), k)
        return list(first.values())

    def _off_range(self, linear: Floats) -> tuple[Floats, Flags]:
        """Degrees from the middle of the angles asked for, a mirror image being farther; and whether that is
        allowed.
        """
        start, end = self.model.poses.rotation
        angles, mirrored = angles_of(linear)
        away = np.abs((angles - (start + end) / 2 + 180) % 360 - 180)
        return away + 360 * mirrored, away <= (end - start) / 2 + ANGLE_SLACK

    def _best_twins(self, poses: Floats, level: int, index: int) -> tuple[Floats, Flags]:
        """Of the poses that the model's symmetry makes alike, the one that fits best; and whether its angle
        is allowed.
        """
        model, maps = self.model, self.model.symmetry.maps
        if len(maps) == 1:
            start, end = model.poses.rotation
            return poses, np.ones(len(poses), bool) if end - start >= 360 else self._off_range(
                poses[:, :2, :2]
            )[1]
        twins = np.repeat(poses[:, None], len(maps), axis=1)
        for row in range(3):
            twins[:, :, row, :2] = (poses[:, row, :2] @ maps).swapaxes(0, 1)
        twins[:, :, :2, 2] += (poses[:, None, :2, :2] - twins[:, :, :2, :2]) @ model.symmetry.pivot
        away, allowed = self._off_range(twins[:, :, :2, :2])
        merit = -1e-5 * away - 10 * ~allowed
        coarser = min(max(model.symmetry_index - index, 0), self.photo.coarsest - level)
        if keys := model.keys(index + coarser):
            found = self.kernels.measure_edges(
                keys, 0, self.pyramid, level + coarser, twins.reshape(-1, 3, 3), KEY_PX, self.threads
            )
            slopes = (
                (found.slope * ((np.abs(found.offset) < KEY_PX) & (found.skew < FIT.most_skew)))
                .mean(axis=1)
                .reshape(merit.shape)
            )
            merit += (
                np.round(KEY_GRADES * slopes / (slopes.max(axis=1, keepdims=True) + FIT.faintest_slope))
                / KEY_GRADES
            )
        choice, rows = merit.argmax(axis=1), np.arange(len(poses))
        best, turned = twins[rows, choice], np.flatnonzero(choice)
        if len(turned):
            # The axis of symmetry is not exact, so they settle again, from this level.
            options = replace(
                self.reach.fit_options, first_diagonal_px=0.7 * model.diagonal / model.pixels[index]
            )
            best[turned] = self.kernels.fit_edges(
                model.edges, self.pyramid, best[turned], self.reach.freedom, options, self.threads
            ).poses
        return best, allowed[rows, choice]
