"""Layouts, which are trees of parts with Gaussian relations, and their best matches in a drawing.

This is the pictorial structure of Sadovnik and Chen (2011), section 3.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..groups import Groups
from ..loops.min_sum import RELATIONS, MinSum, relate
from ..loops.nearby import Nearby
from ..loops.shape import APPEARANCE, Measures
from ..settings import InkSettings
from ..strokes import Indices, Singles, offsets

NEVER = 1e4  # The cost of what must not happen: using a hidden stroke, or leaving out a required part.
MAX_NEIGHBOURS = 52  # With `flexible`, a part is sought among this many strokes near its parent.
MAX_REMOTENESS = 1.6  # Those strokes are no farther than this. See `Nearby`.
MAX_PAPER_NEIGHBOURS = 128  # The paper tries every pair of strokes. Without `flexible`, we try this many.


class Layouts(NamedTuple):
    """A forest, one tree per layout, as arrays over its nodes. Costs are negative log-likelihood ratios."""

    part: Indices
    parent: Indices  # -1 at a root. A tree's nodes are consecutive, parents first.
    mean: Singles  # The mean of the node's relations to its parent.
    weight: Singles  # One over twice the variance of those relations.
    missing: Singles  # The cost of leaving the node out.
    unary: Singles  # Coefficients whose product with a stroke's `appearance_terms` is its cost as the node.

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], part_count: int) -> Self:
        """Layouts from stored arrays, which are checked here because the compiled loops check nothing."""
        part, parent = (np.array(arrays[key], np.intp) for key in cls._fields[:2])
        numbers = [np.array(arrays[key], np.float32, order="C") for key in cls._fields[2:]]
        layouts, count = cls(part, parent, *numbers), len(part)
        nodes = np.arange(count)
        pairs = (count, RELATIONS)
        if [array.shape for array in layouts] != [(count,), (count,), pairs, pairs, (count,), (count, TERMS)]:
            raise ValueError("the layouts' arrays differ in shape")
        roots = np.maximum.accumulate(np.where(parent == -1, nodes, 0))
        is_forest = parent[0] == -1 and ((parent == -1) | ((roots <= parent) & (parent < nodes))).all()
        is_finite = all((np.abs(array) <= NEVER).all() for array in numbers)
        if not (is_forest and is_finite and part.min() >= 0 and part.max() < part_count):
            raise ValueError("the layouts are not trees of parts")
        return layouts


TERMS = 2 * APPEARANCE + 1


def appearance_terms(strokes: Measures) -> Singles:
    """Each stroke's shape features, their squares, and 1. A Gaussian's log-likelihood is linear in these."""
    appearance = np.asarray(strokes.appearance)
    return np.concatenate([appearance, appearance * appearance, np.ones_like(appearance[:, :1])], axis=1)


class Matches(NamedTuple):
    """Assignments of strokes to parts, cheapest first. `parts` runs parallel to `groups.members`."""

    groups: Groups
    parts: Indices
    costs: Singles


class Matcher:
    """Matches layouts to one drawing. Strokes may be marked in `hidden` between calls of `best`."""

    def __init__(self, layouts: Layouts, settings: InkSettings, strokes: Measures, nearby: Nearby) -> None:
        count = len(strokes.x)
        most, reach = (MAX_NEIGHBOURS, MAX_REMOTENESS) if settings.flexible else (MAX_PAPER_NEIGHBOURS, 1e3)
        self.layouts, self.distinct = layouts, settings.flexible
        self.hidden = np.asarray(nearby.hidden).view(np.bool_)
        self.neighbours = np.empty((count, min(most, count)), np.intp)
        nearby.list_neighbours(reach, self.neighbours)
        self.crowding = np.count_nonzero(self.neighbours != np.arange(count)[:, None]) / count
        self.relations = np.zeros((count, RELATIONS, self.neighbours.shape[1]), np.float32)
        relate(strokes, np.arange(count), self.neighbours, self.relations)
        self.unary = layouts.unary @ appearance_terms(strokes).T

    def best(self, most: int) -> Matches:
        """The cheapest match from each of up to `most` root strokes that are not hidden."""
        layouts = self.layouts
        cost = self.unary + np.float32(100 * NEVER) * self.hidden
        trees = MinSum(
            layouts.parent,
            layouts.mean,
            layouts.weight,
            layouts.missing,
            self.neighbours,
            self.relations,
            cost,
        )
        root_nodes = np.flatnonzero(layouts.parent < 0)
        by_layout = cost[root_nodes]
        least = by_layout.min(0)
        free = np.flatnonzero(~self.hidden)
        roots = free[np.argsort(least[free], kind="stable")[:most]]
        nodes = root_nodes[by_layout[:, roots].argmin(0)]
        widest = np.diff(root_nodes, append=len(layouts.parent)).max()
        assigned = np.full((len(roots), widest), -1, np.intp)
        trees.trace(nodes, roots, self.distinct, assigned)
        match, node = np.nonzero(assigned >= 0)
        groups = Groups(offsets((assigned >= 0).sum(1)), assigned[match, node])
        return Matches(groups, layouts.part[nodes[match] + node], least[roots])
