"""The one call into the kernels that an exact search makes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Bytes, Flags, Floats, Ints
from ...backends import Kernels
from ...backends.structs import ExactRequest
from ..cancellation import checkpoint
from .pose_grid import Plan
from .settings import method


class Matches(NamedTuple):
    """What a search found: a row for each match, best first."""

    owners: Ints  # Three columns: its plan, the resolution that judged it, and 1 if it won the competition.
    poses: Floats
    figures: Floats  # Nine columns: x0, y0, x1, y1, score, coverage, clutter, residual and contrast.
    seen: Flags  # For each point of that resolution, whether its edge was seen.
    cues: Floats  # In the order of `CUES` in settings.py.

    @property
    def scores(self) -> Floats:
        return self.figures[:, 4]

    def raised(self, odds_factors: Sequence[float]) -> "Matches":
        """With the odds of each plan's matches multiplied, and still best first."""
        if max(odds_factors, default=1) == 1:
            return self
        figures = self.figures.copy()
        figures[:, 4] = with_odds_times(self.scores, np.take(odds_factors, self.owners[:, 0]))
        order = np.argsort(-figures[:, 4], kind="stable")
        return Matches(
            self.owners[order], self.poses[order], figures[order], self.seen[order], self.cues[order]
        )


def with_odds_times(scores: Floats, factor: Floats | float) -> Floats:
    return np.asarray(scores * factor / (1 + scores * (factor - 1)))


def search(pixels: Bytes, plans: Sequence[Plan], kernels: Kernels, threads: int = 1, **asked: Any) -> Matches:
    """`asked` holds the fields of `ExactRequest` that differ from their defaults."""
    request = ExactRequest(**{"orders": np.zeros(len(plans), np.int32), **asked})
    cores = tuple(plan.core for plan in plans)
    return Matches(*kernels.search_exact(pixels, cores, request, method(kernels), checkpoint, threads))
