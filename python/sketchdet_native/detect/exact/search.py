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
    """Best first."""

    owners: Ints  # For each, its plan, the resolution that judged it, and whether it won its edges.
    poses: Floats
    figures: Floats  # The box, score, coverage, clutter, residual and contrast.
    seen: Flags  # For each of that resolution's points.
    cues: Floats

    @property
    def scores(self) -> Floats:
        return self.figures[:, 4]


def search(pixels: Bytes, plans: Sequence[Plan], kernels: Kernels, threads: int = 1, **asked: Any) -> Matches:
    """`asked` holds the fields of `ExactRequest` that differ from their defaults."""
    request = ExactRequest(**{"orders": np.zeros(len(plans), np.int32), **asked})
    cores = tuple(plan.core for plan in plans)
    return Matches(*kernels.search_exact(pixels, cores, request, method(kernels), checkpoint, threads))
