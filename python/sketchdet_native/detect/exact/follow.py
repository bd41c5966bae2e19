"""Follows starts to matches: fits them, drops repeats, and judges each at the level that it reached."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints
from ...backends.structs import EdgeFits
from ..cancellation import checkpoint
from .fitter import Fitter
from .likeness import correlate
from .model import LARGEST_JUDGED_PX, ExactModel
from .poses import mapped, scales_of
from .settings import FIT
from .twins import best_twins
from .verdict import Verdicts, judge

SURE = 0.5
WEAK_FITS = 8  # Of those that hold in no level, so many are judged when a low `min_score` asks for them.
SHORT_SHARE = 0.8  # What is left of a weak fit's score for each level that it fell short of.
SURE_CORRELATION = 0.8  # From about this on, likeness alone can make a fit sure.
WEAK_SHARE = 0.05  # Of the score of a fit that gave out on the way.
JUDGED_AT_ONCE = 128  # Their tables then stay in the cache, and a timeout is seen in time.
SAME_POSE_PX = 2.0


class Matches(NamedTuple):
    """Fits of one model that were judged by the same resolution of it."""

    resolution: int
    poses: Floats
    verdicts: Verdicts

    def take(self, which: Ints | Flags) -> "Matches":
        return Matches(
            self.resolution, self.poses[which], Verdicts(*(column[which] for column in self.verdicts))
        )


def follow(fitter: Fitter, starts: Floats) -> list[Matches]:
    """Refines the starts down the pyramid, and judges those that hold."""
    checkpoint()
    if not len(starts):
        return []
    model, fits = fitter.model, fitter.fit(starts)
    held = fits.support >= np.float32(FIT.least_support)
    kept = np.flatnonzero(held)
    if fitter.weak:
        others = np.flatnonzero(~held)
        kept = np.r_[kept, others[np.argsort(-fits.support[others], kind="stable")[:WEAK_FITS]]]
    if not len(kept):
        return []
    fits, held = EdgeFits._make(column[kept] for column in fits), held[kept]
    correlations = correlate(fitter, fits)
    poses, scales = fits.poses, scales_of(fits.poses)
    finest = fitter.nearest_levels(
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
        if key[2] or fitter.weak:
            groups.setdefault(key, []).append(k)
    found = []
    for level, index, own in _batches(model, groups, poses):
        checkpoint()
        best, allowed = best_twins(fitter, poses[own], level, index)
        if allowed.any():
            best, own = best[allowed], own[allowed]
            verdicts = judge(
                model,
                index,
                fitter.pyramid,
                level,
                best,
                correlations[own],
                fitter.ink,
                fitter.weak,
                fitter.threads,
            )
            verdicts.scores[:] *= shares[own]
            if model.hues and fitter.photo.pixels.ndim == 3:
                places = mapped(best, model.hues.places - model.middle)
                verdicts.scores[:] *= model.hues.shares(fitter.photo.pixels, places, verdicts.coverage)
            found.append(Matches(index, best, verdicts))
    return found


def _batches(
    model: ExactModel, groups: Mapping[tuple[int, int, bool], list[int]], poses: Floats
) -> Iterator[tuple[int, int, Ints]]:
    """The level, the resolution and the distinct fits of each group, a few at a time."""
    for (level, index, _), members in groups.items():
        distinct = np.array(members)[_distinct(model, poses[members], level)]
        for first in range(0, len(distinct), JUDGED_AT_ONCE):
            yield level, index, distinct[first : first + JUDGED_AT_ONCE]


def _distinct(model: ExactModel, poses: Floats, level: int) -> list[int]:
    """The first of each set of poses that have settled on the same place."""
    if len(poses) == 1:
        return [0]
    steps = np.array([model.radius, model.radius, 1], np.float32) / (SAME_POSE_PX * 2**level)
    first: dict[bytes, int] = {}
    for k, key in enumerate(np.rint(poses[:, :2] * steps).astype(np.int32)):
        first.setdefault(key.tobytes(), k)
    return list(first.values())
