"""A fit that has been judged, and its box."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry import Array, Points, as_pairs
from .cues import Verdict
from .edge_model import Poses, Resolution
from .model import ExactModel

SURE = 0.5  # From this score on, a match is likelier right than wrong.


@dataclass(frozen=True, eq=False)
class Match:
    plan: int
    model: ExactModel
    order: int  # Of red and blue.
    pose: Poses
    box: Array
    chance: float
    score: float
    verdict: Verdict

    def edges_for(self, scale: Any) -> Resolution:
        """For a level in which a model unit spans `scale` pixels, but no finer than it was judged."""
        return self.model.at(max(int(self.model.resolution_for(scale)), self.verdict.resolution))


def bounds(places: Points) -> Array:
    pairs = as_pairs(places)
    return np.concatenate([pairs.min(axis=0), pairs.max(axis=0)])


def common_area(box: Array, others: Array) -> Array:
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return np.asarray(np.maximum(sides, 0).prod(axis=1))
