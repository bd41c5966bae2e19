"""The score of the exact matcher. cpp/exact/score.h explains it."""

from typing import Any

import numpy as np

from ...backends.constants import SURE_SCORE
from ...backends.structs import ScoreWeights
from .cues import Verdict


def chance_of_object(cues: dict[str, float], weights: ScoreWeights, options: Any) -> float:
    sums = (weights.hidden * np.array(list(cues.values()))).sum(axis=1) + weights.hidden_biases
    log_odds = (weights.output * sums / (1 + np.abs(sums))).sum() + weights.bias
    colour_allows = np.clip(2.5 - 2 * cues["hue_mismatch"] / options.other_colour_mismatch, 0.05, 1)
    return float(colour_allows / (1 + np.exp(-log_odds)))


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
