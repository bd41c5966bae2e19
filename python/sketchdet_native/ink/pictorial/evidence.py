"""Weighs what the page network says for or against one model's category.

A stroke's support is the network's probability that it is of that category, or of one that looks like it. A
seed is one of the network's groups that has enough support for the model's verifier to score it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dense import sigmoid
from ..groups import Groups
from ..page.analysis import PageAnalysis
from ..page.network import OTHER, STRAY
from ..strokes import Indices, Singles

# A category of the network supports a model in full if it took this share of the model's training drawings.
FULL_SUPPORT_SHARE = 0.1
MIN_OTHER_WEIGHT = 0.05  # The least weight of the category OTHER in the support of a user's model.
MIN_SEED_SUPPORT = 0.03
MIN_SUPPORT_TO_SEARCH = 0.01  # A page on which no stroke has this support is not searched.
MIN_CLUTTERED_STRAY_SHARE = 0.3  # A page with a larger share of strays counts as cluttered.
# On such a page, a built-in model skips a stroke whose support is below this share of its stray probability.
MIN_SUPPORT_OVER_STRAY = 1e-3
# In clutter the network takes many of an object's strokes for strays, but still ranks the right category
# above the others. So the support is normalised as if this share of the stray probability were not there.
STRAY_DISCOUNT_SHARE = 0.9
# The network does not know a user's category, only lookalikes of it, so that support is multiplied by this.
LOOKALIKE_SUPPORT_FACTOR = 0.3
# A score's log odds are a weighted sum of the verifier's and the support's, plus an offset. These were tuned
# on the even-numbered FrISS scenes, half of the flowcharts, and heaps of drawings (see docs/ink-model.md).
VERIFIER_WEIGHT = 0.68
SUPPORT_WEIGHT = 0.42
LOG_ODDS_OFFSET = 0.2
# Verifiers fail on the many short strokes of a scan. So a built-in model's seed gets a second score, from its
# support alone, and the higher one counts. The next four numbers give its log odds.
SUPPORT_ALONE_WEIGHT = 0.6
SUPPORT_ALONE_OFFSET = 0.6
OUTWARD_LINK_COST = 6.0  # Multiplied by the share of the group's links that lead out of it.
FEW_STROKES_COST = 6.0  # Divided by the group's number of strokes, since on few the verifier is reliable.


class Evidence:
    """The page network's evidence for one model on one page.

    `resemblance` is the mean probability that the network gave each of its categories on the model's training
    drawings. `is_known` says that the network was trained on the model's category, as for a built-in model.
    """

    def __init__(self, analysis: PageAnalysis, resemblance: Mapping[str, float], is_known: bool) -> None:
        names = analysis.network.categories
        weights = np.minimum([resemblance.get(name, 0) / FULL_SUPPORT_SHARE for name in names], 1)
        weights[names.index(OTHER)] = 0 if is_known else max(weights[names.index(OTHER)], MIN_OTHER_WEIGHT)
        self.analysis, self.is_known = analysis, is_known
        self.support: Singles = analysis.categories @ weights.astype(np.float32)
        self.is_worth_searching = bool(self.support.max() >= MIN_SUPPORT_TO_SEARCH)
        self._support_and_stray = np.column_stack([self.support, analysis.categories[:, names.index(STRAY)]])
        self._group_support = (analysis.group_categories @ weights).clip(0, 1)
        self._seeds = np.flatnonzero(self._group_support >= MIN_SEED_SUPPORT)

    @property
    def candidates(self) -> Indices:
        """The strokes that may be part of an object. Without the others, fewer objects arise by chance."""
        stray = self._support_and_stray[:, 1]
        is_thinned = self.is_known and stray.mean() > MIN_CLUTTERED_STRAY_SHARE
        return np.flatnonzero(self.support >= is_thinned * MIN_SUPPORT_OVER_STRAY * stray)

    @property
    def seeds(self) -> Groups | None:
        return self.analysis.groups.take(self._seeds) if len(self._seeds) else None

    def rescore(self, groups: Groups, scores: Singles, are_seeds: bool) -> Singles:
        """Combine the verifier's scores for the groups with their support."""
        support, stray = self.analysis.mean(self._support_and_stray, groups).T
        trust = 1 if self.is_known else LOOKALIKE_SUPPORT_FACTOR
        support = trust * (support / (1 - STRAY_DISCOUNT_SHARE * stray)).clip(0, 1)
        odds = (
            VERIFIER_WEIGHT * _log_odds(scores, 1e-3)
            + SUPPORT_WEIGHT * _log_odds(support, 1e-4)
            + LOG_ODDS_OFFSET
        )
        if are_seeds and self.is_known:
            alone = (
                SUPPORT_ALONE_WEIGHT * _log_odds(self._group_support[self._seeds], 1e-4)
                + SUPPORT_ALONE_OFFSET
            )
            alone -= (
                OUTWARD_LINK_COST * self.analysis.outward_shares[self._seeds]
                + FEW_STROKES_COST / groups.counts
            )
            odds = np.maximum(odds, alone)
        return sigmoid(odds)


def _log_odds(probabilities: NDArray[Any], floor: float) -> NDArray[Any]:
    """Log odds, limited so that no probability counts as nearer than `floor` to 0 or 1."""
    return np.asarray(np.log((probabilities + floor) / (1 - probabilities + floor)))
