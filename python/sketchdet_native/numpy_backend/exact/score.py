"""The score of the exact matcher. cpp/exact/score.h explains it."""

from typing import Any

import numpy as np

from ...backends.constants import SURE_SCORE
from ...backends.structs import ScoreWeights
from .cues import Verdict


def chance_of_copy(cues: dict[str, float], options: Any) -> float:
    agreement = cues["has_ground"] * cues["whole_correlation"] * cues["colours_alike"] * cues["visible"]
    agreement *= cues["seen_fine"] * (1 - cues["clutter_fine"])
    return float(min(1 - (1 - agreement) / (2 * (1 - options.min_copy_agreement)), 1))


def chance_of_object(cues: dict[str, float], weights: ScoreWeights, options: Any) -> float:
    sums = (weights.hidden * np.array(list(cues.values()))).sum(axis=1) + weights.hidden_biases
    log_odds = (weights.output * sums / (1 + np.abs(sums))).sum() + weights.bias
    colour_allows = np.clip(2.5 - 2 * cues["hue_mismatch"] / options.other_colour_mismatch, 0.05, 1)
    return float(colour_allows * max(1 / (1 + np.exp(-log_odds)), chance_of_copy(cues, options)))


def score_of(chance: float, verdict: Verdict, min_visible: Any, options: Any) -> float:
    """Up to `SURE_SCORE` it is the chance. Above that it also falls with the edges that are missing
    or extra.
    """
    if verdict.visible < min_visible:
        return chance * 0.499
    whole = (verdict.coverage * (1 - verdict.clutter)) ** 4
    return float(
        min(
            chance,
            SURE_SCORE + (chance - SURE_SCORE) * (options.varied_share + (1 - options.varied_share) * whole),
        )
    )
