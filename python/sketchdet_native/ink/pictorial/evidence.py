"""What the page network's reading says for or against one model's category."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dense import sigmoid
from ..groups import Groups
from ..page.network import OTHER, STRAY
from ..page.reading import Reading
from ..strokes import Indices, Singles

FULL_SHARE = 0.1  # A category that takes this share of a model's drawings supports the model in full.
LEAST_OTHER = 0.05  # The least support that a stroke of no known category gives a trained model.
LEAST_SEED = 0.03  # The reading's groups with this much support are scored by the model's verifier.
LEAST_SUPPORT = 0.01  # A page on which no stroke has this much is not searched.
CLUTTERED_SHARE = 0.3  # On a page with this share of strays, the search for a known category leaves out...
LEAST_STRAY_SUPPORT = 1e-3  # ...a stroke whose support is below so much of its chance of being one.
# In clutter the network takes many an object's strokes for strays. That it can tell what they would be part
# of is worth more, so this share of the chance of a stray is not held against a category.
STRAY_DISCOUNT = 0.9
# The network can only say that strokes look like a trained category, so their support counts this much.
LOOKALIKE_SUPPORT = 0.3
# Weights of log odds. They were set on the even-numbered scenes, half of the flowcharts and overlays.
VERIFIER_WEIGHT = 0.68
NETWORK_WEIGHT = 0.42
OFFSET = 0.2
# Verifiers fail on the many short strokes of scans, so the network's word may be enough for its own groups,
# if it knows the category.
ALONE_WEIGHT = 0.6
ALONE_OFFSET = 0.6
CLUTTER_COST = 6.0  # Times the share of the group's links that lead out of it.
FEW_STROKES_COST = 6.0  # Over the group's number of strokes. A verifier is right about few.


class Evidence:
    """`resemblance` is what the network takes the category for: itself, if it `is_known`."""

    def __init__(self, reading: Reading, resemblance: Mapping[str, float], is_known: bool) -> None:
        names = reading.network.categories
        weights = np.minimum([resemblance.get(name, 0) / FULL_SHARE for name in names], 1)
        weights[names.index(OTHER)] = 0 if is_known else max(weights[names.index(OTHER)], LEAST_OTHER)
        self.reading, self.is_known = reading, is_known
        self.support: Singles = reading.categories @ weights.astype(np.float32)
        self.is_worth_searching = bool(self.support.max() >= LEAST_SUPPORT)
        self._chances = np.column_stack([self.support, reading.categories[:, names.index(STRAY)]])
        self._group_support = (reading.group_categories @ weights).clip(0, 1)
        self._seeds = np.flatnonzero(self._group_support >= LEAST_SEED)

    @property
    def candidates(self) -> Indices:
        """The strokes that may be part of an object. Without the others, fewer objects arise by chance."""
        stray = self._chances[:, 1]
        is_thinned = self.is_known and stray.mean() > CLUTTERED_SHARE
        return np.flatnonzero(self.support >= is_thinned * LEAST_STRAY_SUPPORT * stray)

    @property
    def seeds(self) -> Groups | None:
        return self.reading.groups.take(self._seeds) if len(self._seeds) else None

    def rescore(self, groups: Groups, scores: Singles, are_seeds: bool) -> Singles:
        """The verifier's scores for the groups, weighed with their support."""
        support, stray = self.reading.mean(self._chances, groups).T
        trust = 1 if self.is_known else LOOKALIKE_SUPPORT
        support = trust * (support / (1 - STRAY_DISCOUNT * stray)).clip(0, 1)
        odds = VERIFIER_WEIGHT * _log_odds(scores, 1e-3) + NETWORK_WEIGHT * _log_odds(support, 1e-4) + OFFSET
        if are_seeds and self.is_known:
            alone = ALONE_WEIGHT * _log_odds(self._group_support[self._seeds], 1e-4) + ALONE_OFFSET
            alone -= (
                CLUTTER_COST * self.reading.outward_shares[self._seeds] + FEW_STROKES_COST / groups.counts
            )
            odds = np.maximum(odds, alone)
        return sigmoid(odds)


def _log_odds(chances: NDArray[Any], doubt: float) -> NDArray[Any]:
    """No opinion is taken to be surer than one in `doubt`."""
    return np.asarray(np.log((chances + doubt) / (1 - chances + doubt)))
