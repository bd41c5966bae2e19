"""Proposals, and traced and verified fits of one sketch, as parallel arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints
from ...backends import Kernels

SAME_BOUNDARY = 0.022  # Outlines this near, as a share of the diagonal, claim the same boundary.


class Proposals(NamedTuple):
    layer: Ints  # Among the layers that were searched.
    poses: Floats  # Affine maps from the unit frame, (n, 2, 3).
    scores: Floats

    def take(self, which: Ints | slice) -> "Proposals":
        return Proposals(self.layer[which], self.poses[which], self.scores[which])


class Candidates(NamedTuple):
    log_odds: Floats  # Minus infinity for a fit that is ruled out.
    boxes: Floats
    poses: Floats  # Similarities from the unit frame, (n, 2, 3).
    part_maps: Floats  # Affine maps from the unit frame, (n, part, 2, 3).
    traced: Floats  # (n, point, 2)
    seen: Flags
    proposal_scores: Floats

    def take(self, which: Ints | Flags | slice) -> "Candidates":
        return Candidates(*(column[which] for column in self))

    def moved(self, scale: float, corner: tuple[int, int]) -> "Candidates":
        """From the working pixels of a view to the pixels of its photo."""
        shift = np.array([[0.0, 0.0, corner[0]], [0.0, 0.0, corner[1]]])
        return self._replace(
            boxes=self.boxes / scale + (corner * 2),
            poses=self.poses / scale + shift,
            part_maps=self.part_maps / scale + shift,
            traced=self.traced / scale + shift[:, 2],
        )

    @property
    def scores(self) -> Floats:
        scores: Floats = 0.5 + 0.5 * np.tanh(self.log_odds.astype(float) / 2)
        return scores

    @property
    def sizes(self) -> Floats:
        sizes: Floats = np.hypot(self.poses[:, 0, 1], self.poses[:, 1, 1])
        return sizes


def joined(arrays: Sequence[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def concatenate(groups: Sequence[Candidates]) -> Candidates:
    return Candidates(*map(joined, zip(*groups, strict=True)))


def suppress(groups: Sequence[Candidates], kernels: Kernels) -> Ints:
    """Those that no better one explains away, best first, as indices through all the groups."""
    log_odds = joined([group.log_odds for group in groups])
    order = (-log_odds).argsort(kind="stable")[: np.count_nonzero(log_odds > -np.inf)]
    kept: Ints = kernels.suppress(
        [group.traced for group in groups],
        [group.seen for group in groups],
        joined([group.boxes for group in groups]),
        joined([group.sizes for group in groups]) * SAME_BOUNDARY,
        order,
    )
    return kept
