"""Read a page once with the page network, and sort its strokes into groups that may be objects."""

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

LEAST_AFFINITY = 0.4  # Two groups join if their links lie within one object with this mean probability.


class Reading:
    """The work on a page that all categories share. Strokes are in canonical order.

    The network runs only once something asks for its outputs.
    """

    def __init__(self, strokes: Sequence[Floats], network: PageNetwork) -> None:
        self.network, self.form = network, canonical(strokes)
        self.measures = self.form.strokes.measure()
        self.lengths = np.asarray(self.measures.length) + 1e-12

    @cached_property
    def nearby(self) -> Nearby:
        """With no stroke hidden. A search, which hides some, makes its own."""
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
        """Probabilities per stroke."""
        return self._outputs[1]

    @property
    def links(self) -> Singles:
        """Probabilities per stroke, link output and neighbour."""
        return self._outputs[2]

    @cached_property
    def groups(self) -> Groups:
        """A link counts as far as its two strokes agree on their category (Bhattacharyya's coefficient)."""
        roots = np.sqrt(self.categories)
        agreement = (roots[self.neighbours] @ roots[:, :, None])[..., 0]
        return cluster(self.neighbours, self.links[:, SAME_OBJECT] * agreement, LEAST_AFFINITY)

    @cached_property
    def group_categories(self) -> Singles:
        """Probabilities per group, from the mean of its strokes' logits: one unsure stroke costs little."""
        return softmax(self.mean(np.log(self.categories), self.groups).astype(np.float32))

    @cached_property
    def outward_shares(self) -> Floats:
        """The share of each group's links that lead to other groups."""
        owners = np.empty(len(self.lengths), np.intp)
        owners[self.groups.members] = self.groups.owners
        leaves = owners[self.neighbours] != owners[:, None]
        return self.mean(leaves.mean(1, keepdims=True, dtype=np.float32), self.groups)[:, 0]

    def mean(self, values: Singles, groups: Groups) -> Floats:
        """Each group's mean of per-stroke rows. A long stroke counts more than a short one."""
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
    affinity: NDArray[Any] = affinities.ravel()  # Summed over each pair of groups, like the count of links.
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
        own, chosen = np.arange(count), strong[best]
        parent = np.where(best < 0, own, first[chosen] + second[chosen] - own)
        parent = np.where(parent[parent] == own, np.minimum(parent, own), parent)
        while (parent != (above := parent[parent])).any():
            parent = above
        labels, first, second = parent[labels], parent[first], parent[second]
    labels = np.unique(labels, return_inverse=True)[1]
    return Groups(offsets(np.bincount(labels)), labels.argsort(kind="stable"))
