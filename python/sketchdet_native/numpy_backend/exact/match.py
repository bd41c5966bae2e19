"""A fit that has been judged, and its box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry import Array, Points, as_pairs
from .cues import Verdict
from .edge_model import Poses, Resolution
from .model import ExactModel


@dataclass(frozen=True, eq=False)
class Match:
    plan: int
    model: ExactModel
    order: int  # Whether red and blue have changed places, as in backends/structs.py.
    pose: Poses
    box: Array
    chance: float
    score: float
    verdict: Verdict

    def edges_for(self, scale: Any) -> Resolution:
        """The resolution nearest to `scale` pixels per model unit, but no finer than the one that
        judged it.
        """
        return self.model.at(max(int(self.model.resolution_for(scale)), self.verdict.resolution))


def bounds(places: Points) -> Array:
    pairs = as_pairs(places)
    return np.concatenate([pairs.min(axis=0), pairs.max(axis=0)])
