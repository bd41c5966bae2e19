"""Matches a tree of parts to strokes, as in Sadovnik and Chen (2011).

`relate` gives the relations between two strokes (their section 4), and `MinSum` solves their equation 5.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .shape import Measures

# The paper's five: offset in x and in y, size, rectangularity and angle. Ours is the sixth: contact.
RELATIONS = 6


def relate(strokes: Measures, parents: NDArray[Any], children: NDArray[Any], out: NDArray[Any]) -> None:
    """Set `out[i, :, k]` to the relations of the stroke `children[i, k]` to the stroke `parents[i]`."""
    last = strokes.samples.shape[2] - 1
    for i in range(children.shape[0]):
        parent = parents[i]
        for k in range(children.shape[1]):
            child = children[i, k]
            if child == parent:
                continue
            dx, dy = strokes.x[child] - strokes.x[parent], strokes.y[child] - strokes.y[parent]
            # A dot has no size to divide by, so add a small share of the pair's extent to every size.
            least = 0.02 * max(strokes.size[parent], strokes.size[child], abs(dx), abs(dy)) + 1e-30
            per_size = 1 / (strokes.size[parent] + least)
            out[i, 0, k], out[i, 1, k] = dx * per_size, dy * per_size
            out[i, 2, k] = math.log((strokes.size[child] + least) * per_size)
            out[i, 3, k] = strokes.rectangularity[child] - strokes.rectangularity[parent]
            turn = strokes.angle[child] - strokes.angle[parent]
            out[i, 4, k] = turn + 3.141592653589793 * (turn < 0)
            far = 0.1 * (strokes.size[parent] + strokes.size[child]) + least
            gap = min(strokes.gap(child, 0, parent, far), strokes.gap(child, last, parent, far))
            out[i, 5, k] = (far - gap) / (far + 2 * gap)


class MinSum:
    """Exact min-sum over a forest whose nodes come after their parents; a root's parent is -1.

    `cost[node, i]` comes in as the cost of giving stroke i to the node, and becomes the least cost of the
    node's subtree given that. A child takes one of its parent's `neighbours`, at the Gaussian cost
    `sum(weight * (relations - mean) ** 2)`, or is left out with its subtree at the cost `missing[node]`.
    """

    def __init__(
        self,
        parent: NDArray[Any],
        mean: NDArray[Any],
        weight: NDArray[Any],
        missing: NDArray[Any],
        neighbours: NDArray[Any],
        relations: NDArray[Any],
        cost: NDArray[Any],
    ) -> None:
        self.parent, self.mean, self.weight, self.missing = parent, mean, weight, missing
        self.neighbours, self.relations, self.cost = neighbours, relations, cost
        self.offers = np.zeros(neighbours.shape[1], np.float32)
        self.counts = (np.asarray(neighbours) != np.arange(len(neighbours))[:, None]).sum(1)
        self._pass_messages()

    def _pass_messages(self) -> None:
        for node in range(self.parent.shape[0] - 1, -1, -1):
            parent = self.parent[node]
            if parent < 0:
                continue
            for i in range(self.cost.shape[1]):
                self._price(node, i)
                best = self.missing[node]
                for k in range(self.counts[i]):
                    best = min(best, self.offers[k])
                self.cost[parent, i] += best

    def _price(self, node: int, i: int) -> None:
        """Set `offers[k]` to the subtree's cost if the node takes neighbour k of its parent's stroke i."""
        half_turn = 3.141592653589793
        for k in range(self.counts[i]):
            dx, dy = (
                self.relations[i, 0, k] - self.mean[node, 0],
                self.relations[i, 1, k] - self.mean[node, 1],
            )
            size, fill = (
                self.relations[i, 2, k] - self.mean[node, 2],
                self.relations[i, 3, k] - self.mean[node, 3],
            )
            turn = abs(self.relations[i, 4, k] - self.mean[node, 4])
            turn = min(turn, half_turn - turn)
            contact = self.relations[i, 5, k] - self.mean[node, 5]
            self.offers[k] = (
                self.weight[node, 0] * dx * dx
                + self.weight[node, 1] * dy * dy
                + self.weight[node, 2] * size * size
                + self.weight[node, 3] * fill * fill
                + self.weight[node, 4] * turn * turn
                + self.weight[node, 5] * contact * contact
            )
        for k in range(self.counts[i]):
            self.offers[k] += self.cost[node, self.neighbours[i, k]]

    def trace(self, roots: NDArray[Any], strokes: NDArray[Any], distinct: bool, out: NDArray[Any]) -> None:
        """Read off the best matches. Match h gives `strokes[h]` to the root `roots[h]`.

        `out[h, n]` becomes the stroke of that tree's nth node. It must be filled with -1, which stays where a
        node is left out. With `distinct`, a node whose best stroke an earlier node has taken gets its next
        best.
        """
        for h in range(roots.shape[0]):
            root = roots[h]
            out[h, 0] = strokes[h]
            node = root + 1
            while node < self.parent.shape[0] and self.parent[node] >= 0:
                i = out[h, self.parent[node] - root]
                if i >= 0:
                    self._price(node, i)
                    best = self.missing[node]
                    for k in range(self.counts[i]):
                        is_free = self.offers[k] < best
                        for earlier in range(node - root if distinct and is_free else 0):
                            is_free = is_free and out[h, earlier] != self.neighbours[i, k]
                        if is_free:
                            best, out[h, node - root] = self.offers[k], self.neighbours[i, k]
                node += 1
