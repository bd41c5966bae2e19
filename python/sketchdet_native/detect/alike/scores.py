"""Between scores and log odds."""

import numpy as np

from ...arrays import Floats

MIN_SCORE = 1e-12


def scores_of(log_odds: Floats) -> Floats:
    scores: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return scores


def log_odds_of(scores: Floats) -> Floats:
    log_odds: Floats = np.log(np.maximum(scores, MIN_SCORE) / np.maximum(1 - scores, MIN_SCORE))
    return log_odds
