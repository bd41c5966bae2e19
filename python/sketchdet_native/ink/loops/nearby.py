"""Finds the strokes near a place, in time that hardly depends on the number of strokes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .shape import Measures

STROKES_PER_LEAF = 16


class Nearby:
    """A k-d tree over the strokes' centres. Node n has the children 2n and 2n + 1.

    A stroke's remoteness from a query is the distance between their centres over their mean size, so that it
    is under 1 where they overlap. A search considers the strokes whose remoteness is under `reach`, and keeps
    the best by remoteness plus `size_penalty`. That favours small strokes: in a heap, a large one is near by
    chance much more often. Strokes that are marked in `hidden` are skipped.
    """

    def __init__(self, strokes: Measures) -> None:
        count = len(strokes.x)
        places = np.column_stack([strokes.x, strokes.y, strokes.size])
        leaves = (
            1 << (count // (8 * STROKES_PER_LEAF)).bit_length() + 2 if count > 8 * STROKES_PER_LEAF else 1
        )
        order = np.arange(count)
        for level in range(leaves.bit_length() - 1):
            edges = -(-np.arange((1 << level) + 1) * count // (1 << level))
            node, centres = np.repeat(np.arange(1 << level), np.diff(edges)), places[order, :2]
            firsts = edges[: 1 << level]
            spread = np.maximum.reduceat(centres, firsts) - np.minimum.reduceat(centres, firsts)
            order = order[np.lexsort((centres[np.arange(count), spread.argmax(1)[node]], node))]
        self.strokes, self.order = strokes, order
        self.places = np.ascontiguousarray(places[order].T)
        self.edges = -(-np.arange(leaves + 1) * count // leaves)
        self.least, self.most = np.zeros((2, 2 * leaves, 3))
        self.hidden = np.zeros(count, np.uint8)
        self.found, self.remoteness = np.zeros(count, np.intp), np.zeros(count)
        self.count = 0
        self.reach = self.worst = 0.0
        self._bound(leaves)

    def _bound(self, leaves: int) -> None:
        """Set `least[node]` and `most[node]` to the bounds of x, y and size over each node's strokes."""
        for axis in range(3):
            for leaf in range(leaves):
                least = most = self.places[axis, self.edges[leaf]]
                for k in range(self.edges[leaf], self.edges[leaf + 1]):
                    least, most = min(least, self.places[axis, k]), max(most, self.places[axis, k])
                self.least[leaves + leaf, axis], self.most[leaves + leaf, axis] = least, most
            for node in range(leaves - 1, 0, -1):
                self.least[node, axis] = min(self.least[2 * node, axis], self.least[2 * node + 1, axis])
                self.most[node, axis] = max(self.most[2 * node, axis], self.most[2 * node + 1, axis])

    def list_neighbours(self, reach: float, out: NDArray[Any]) -> None:
        """Fill row i of `out` with the strokes least remote from stroke i, and pad it with i itself."""
        for i in range(out.shape[0]):
            self.hidden[i] += 1
            self._search(self.strokes.x[i], self.strokes.y[i], self.strokes.size[i], reach, out.shape[1])
            self.hidden[i] -= 1
            for k in range(out.shape[1]):
                out[i, k] = self.found[k] if k < self.count else i

    def surround(
        self,
        starts: NDArray[Any],
        members: NDArray[Any],
        boxes: NDArray[Any],
        reach: float,
        most: int,
        out_starts: NDArray[Any],
        out: NDArray[Any],
    ) -> None:
        """Copy each group `members[starts[g]:starts[g + 1]]` to `out`, and then up to `most` strokes near it.

        `out_starts[g + 1]` is set to where that ends in `out`.
        """
        written = 0
        for group in range(boxes.shape[0]):
            for k in range(starts[group], starts[group + 1]):
                self.hidden[members[k]] += 1
                out[written] = members[k]
                written += 1
            width, height = boxes[group, 2] - boxes[group, 0], boxes[group, 3] - boxes[group, 1]
            size = math.sqrt(width * width + height * height)
            self._search(boxes[group, 0] + width / 2, boxes[group, 1] + height / 2, size, reach, most)
            for k in range(self.count):
                out[written] = self.found[k]
                written += 1
            for k in range(starts[group], starts[group + 1]):
                self.hidden[members[k]] -= 1
            out_starts[group + 1] = written

    def _search(self, x: float, y: float, size: float, reach: float, most: int) -> None:
        self.count, self.reach, self.worst = 0, reach, reach
        self._visit(1, x, y, size + 1e-12, most)
        self._keep_nearest(most)

    def _lower_bound(self, node: int, x: float, y: float, size: float) -> float:
        dx = max(self.least[node, 0] - x, x - self.most[node, 0], 0.0)
        dy = max(self.least[node, 1] - y, y - self.most[node, 1], 0.0)
        apart = 2 * math.sqrt(dx * dx + dy * dy) / (size + self.most[node, 2])
        return float(apart + size_penalty(self.least[node, 2] / size) if apart < self.reach else self.worst)

    def _visit(self, node: int, x: float, y: float, size: float, most: int) -> None:
        leaves = self.edges.shape[0] - 1
        if node < leaves:
            left, right = self._lower_bound(2 * node, x, y, size), self._lower_bound(2 * node + 1, x, y, size)
            first = 2 * node + 1 if right < left else 2 * node
            if min(left, right) < self.worst:
                self._visit(first, x, y, size, most)
            if max(left, right) < self.worst:
                self._visit(first ^ 1, x, y, size, most)
            return
        count, per_size = self.count, 1 / size
        for k in range(self.edges[node - leaves], self.edges[node - leaves + 1]):
            dx, dy, other = self.places[0, k] - x, self.places[1, k] - y, self.places[2, k]
            apart = 2 * math.sqrt(dx * dx + dy * dy) / (size + other)
            remoteness = apart + size_penalty(other * per_size)
            self.found[count], self.remoteness[count] = self.order[k], remoteness
            count += (apart < self.reach) & (remoteness < self.worst) & (self.hidden[self.order[k]] == 0)
        self.count = count
        if count > 2 * most:
            self._keep_nearest(most)

    def _keep_nearest(self, most: int) -> None:
        """Drop all but the `most` least remote strokes found, and look no farther than those from now on."""
        if self.count <= most:
            return
        # Bisect for the threshold: counting has no branches, which makes it quicker than a partial sort.
        low, high = size_penalty(0.0), self.worst
        for _ in range(40):
            middle = (low + high) / 2
            within = 0
            for k in range(self.count):
                within += self.remoteness[k] < middle
            if within >= most:
                high = middle
            if within <= most:
                low = middle
            if within == most:
                break
        kept = 0
        for k in range(self.count):
            self.found[kept], self.remoteness[kept] = self.found[k], self.remoteness[k]
            kept += self.remoteness[k] < high
        self.count, self.worst = min(kept, most), low


def size_penalty(ratio: float) -> float:
    """What a search adds to the remoteness of a stroke whose size is `ratio` times the query's."""
    return min(0.5 * (ratio - 1), 0.15 * (ratio - 1))
