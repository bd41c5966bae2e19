"""Runs the page network once on a page, and sorts the strokes into groups that may be objects."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dense import sigmoid, softmax
from ..groups import Groups
from ..loops.nearby import Nearby
from ..strokes import Floats, Indices, Singles, canonical, offsets
from .features import link_strokes
from .network import SAME_OBJECT, PageNetwork

# Two groups join if the mean probability that their links lie within one object is above this.
MIN_AFFINITY = 0.4


class PageAnalysis:
    """What one page network says of a page. All models and categories share it.

    Strokes are numbered as in `form`, the canonical form. The network runs when an output is first asked for.
    """

    def __init__(self, strokes: Sequence[Floats], network: PageNetwork) -> None:
        self.network, self.form = network, canonical(strokes)
        self.measures = self.form.strokes.measure()
        self.lengths = np.asarray(self.measures.length) + 1e-12

    @cached_property
    def nearby(self) -> Nearby:
        """A shared tree in which no stroke is hidden. A search hides strokes, so it builds another."""
        return Nearby(self.measures)

    @cached_property
    def _outputs(self) -> tuple[Indices, Singles, Singles]:
        graph = link_strokes(self.form.strokes, self.measures, self.nearby)
        logits = self.network(graph)
        return graph.neighbours, softmax(logits.categories), sigmoid(logits.links)

    @property
    def neighbours(self) -> Indices:
        return self._outputs[0]

    @property
    def categories(self) -> Singles:
        """The probability of each category, with the axes (stroke, category)."""
        return self._outputs[1]

    @property
    def links(self) -> Singles:
        """The probability of each link output, with the axes (stroke, link output, neighbour)."""
        return self._outputs[2]

    @cached_property
    def groups(self) -> Groups:
        """The strokes, clustered by their links.

        A link's affinity is its SAME_OBJECT output, times the agreement of its two strokes on their category
        (Bhattacharyya's coefficient).
        """
        roots = np.sqrt(self.categories)
        agreement = (roots[self.neighbours] @ roots[:, :, None])[..., 0]
        return cluster(self.neighbours, self.links[:, SAME_OBJECT] * agreement, MIN_AFFINITY)

    @cached_property
    def group_categories(self) -> Singles:
        """Each group's category probabilities, from the mean of its strokes' log probabilities."""
        return softmax(self.mean(np.log(self.categories), self.groups).astype(np.float32))

    @cached_property
    def outward_shares(self) -> Floats:
        """The share of each group's links that lead to other groups."""
        owners = np.empty(len(self.lengths), np.intp)
        owners[self.groups.members] = self.groups.owners
        leaves = owners[self.neighbours] != owners[:, None]
        return self.mean(leaves.mean(1, keepdims=True, dtype=np.float32), self.groups)[:, 0]

    def mean(self, values: Singles, groups: Groups) -> Floats:
        """Each group's mean of `values`, which has a row per stroke. Weights are the roots of the lengths."""
        weights, starts = np.sqrt(self.lengths[groups.members, None]), groups.starts[:-1]
        sums: Floats = np.add.reduceat(values[groups.members] * weights, starts)
        return sums / np.add.reduceat(weights, starts)


def cluster(neighbours: Indices, affinities: Singles, least: float) -> Groups:
    """Average linkage, in rounds (Bateni et al., "Affinity Clustering", 2017).

    In each, every group joins the one to which its links have the highest mean affinity, if above `least`.
    """
    count = len(neighbours)
    labels = np.arange(count)
    first, second = np.arange(count).repeat(neighbours.shape[1]), neighbours.ravel()
    # Below, this is summed over each pair of groups, and `weights` counts the links in that sum.
    affinity: NDArray[Any] = affinities.ravel()
    may_join, is_strong = np.zeros(count, np.bool_), (affinity > least) & (first != second)
    may_join[first[is_strong]] = may_join[second[is_strong]] = True
    matters = may_join[first] & may_join[second]
    first, second, affinity = first[matters], second[matters], affinity[matters]
    weights: NDArray[Any] = np.ones(len(first))
    while (apart := first != second).any():
        keys = np.minimum(first, second) * count + np.maximum(first, second)
        pairs, pair = np.unique(keys[apart], return_inverse=True)
        affinity, weights = np.bincount(pair, affinity[apart]), np.bincount(pair, weights[apart])
        first, second = np.divmod(pairs, count)
        mean = affinity / weights
        strong = np.flatnonzero(mean > least)
        if not len(strong):
            break
        strong = strong[mean[strong].argsort(kind="stable")]
        best = np.full(count, -1)
        np.maximum.at(best, np.r_[first[strong], second[strong]], np.tile(np.arange(len(strong)), 2))
        itself, chosen = np.arange(count), strong[best]
        parent = np.where(best < 0, itself, first[chosen] + second[chosen] - itself)
        # Two groups that chose each other would form a cycle, so the lower number becomes the root.
        parent = np.where(parent[parent] == itself, np.minimum(parent, itself), parent)
        while (parent != (above := parent[parent])).any():
            parent = above
        labels, first, second = parent[labels], parent[first], parent[second]
    labels = np.unique(labels, return_inverse=True)[1]
    return Groups(offsets(np.bincount(labels)), labels.argsort(kind="stable"))
