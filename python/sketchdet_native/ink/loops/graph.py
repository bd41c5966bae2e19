"""The page network's graph: links each stroke to its closest ones, and gives features for each link."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .nearby import Nearby

LINK_FEATURES = 48
NEAREST_FEATURES = 5  # The features that `_put_nearest` writes.
# The work allowed in finding one stroke's neighbours: 1 for a comparison of boxes, and 4 more for one of
# points. It bounds the time in a heap of strokes so dense that the tree rules nothing out.
MAX_SEARCH_WORK = 3000


class Linker:
    """Fills row i of `neighbours` with stroke i and then its closest strokes, padded with i again.

    Two strokes are as close as an end or the middle of either comes to the other, so lines that merely
    cross are not close. `out[i, k]` describes the link from stroke i to `neighbours[i, k]`.
    """

    def __init__(self, tree: Nearby, neighbours: NDArray[Any], out: NDArray[Any]) -> None:
        self.tree, self.neighbours, self.out = tree, neighbours, out
        self.strokes = self.tree.strokes
        self.distances = np.zeros((neighbours.shape[0], neighbours.shape[1]))
        self.squares = np.zeros(self.strokes.samples.shape[2], np.float32)
        self.row = self.slot = self.column = self.budget = 0
        self._link_all()

    def _link_all(self) -> None:
        for i in range(self.neighbours.shape[0]):
            self.row = i
            self.budget = MAX_SEARCH_WORK
            for k in range(self.neighbours.shape[1]):
                self.neighbours[i, k], self.distances[i, k] = i, 1e30 if k else -1.0
            self._visit(1, i)
            for k in range(self.neighbours.shape[1]):
                self.slot, self.column = k, 0
                self._put_boxes(i, self.neighbours[i, k])
                self._put_contacts(i, self.neighbours[i, k])

    def _from_centres(self, node: int, i: int) -> float:
        """The distance from stroke i's centre to the box around the centres in a node of the tree."""
        tree, x, y = self.tree, self.strokes.x[i], self.strokes.y[i]
        dx = max(tree.least[node, 0] - x, x - tree.most[node, 0], 0.0)
        dy = max(tree.least[node, 1] - y, y - tree.most[node, 1], 0.0)
        return math.sqrt(dx * dx + dy * dy)

    def _visit(self, node: int, i: int) -> None:
        tree, leaves = self.tree, self.tree.edges.shape[0] - 1
        bound = self._from_centres(node, i) - (self.strokes.size[i] + tree.most[node, 2]) / 2
        if self.budget <= 0 or bound >= self.distances[i, self.distances.shape[1] - 1]:
            return
        if node < leaves:
            first = 2 * node + (self._from_centres(2 * node + 1, i) < self._from_centres(2 * node, i))
            self._visit(first, i)
            self._visit(first ^ 1, i)
            return
        for k in range(tree.edges[node - leaves], tree.edges[node - leaves + 1]):
            if tree.order[k] != i:
                self._consider(i, tree.order[k])

    def _slot_of(self, i: int, j: int) -> int:
        """Stroke i's position among the neighbours of an earlier stroke j, or 0 if it is not there.

        The link from j to i has then been measured already, and need not be measured again from i.
        """
        slot = 0
        for k in range(self.neighbours.shape[1] if j < i else 0):
            slot = k if self.neighbours[j, k] == i else slot
        return slot

    def _consider(self, i: int, j: int) -> None:
        """Insert stroke j among the neighbours of stroke i, closest first, if it is close enough."""
        k = self.neighbours.shape[1] - 1
        self.budget -= 1
        distance = self._distance(i, j, self.distances[i, k])
        if distance >= self.distances[i, k]:
            return
        while self.distances[i, k - 1] > distance:
            self.distances[i, k], self.neighbours[i, k] = self.distances[i, k - 1], self.neighbours[i, k - 1]
            k -= 1
        self.distances[i, k], self.neighbours[i, k] = distance, j

    def _distance(self, i: int, j: int, most: float) -> float:
        """How close two strokes are, up to `most`."""
        strokes = self.strokes
        dx, dy = abs(strokes.x[j] - strokes.x[i]), abs(strokes.y[j] - strokes.y[i])
        # Among strokes that touch equally, the one whose centre is nearer comes first.
        tie_break = 0.1 * min(dx + dy, strokes.size[i], strokes.size[j])
        dx -= (strokes.width[i] + strokes.width[j]) / 2
        dy -= (strokes.height[i] + strokes.height[j]) / 2
        if max(dx, dy, 0.0) + tie_break >= most:
            return most
        self.budget -= 4
        slot = self._slot_of(i, j)
        if slot:
            return float(self.distances[j, slot])
        if j < i and self.distances[j, self.distances.shape[1] - 1] >= most:
            return most
        return min(math.sqrt(min(self._square_gap(i, j), self._square_gap(j, i))) + tie_break, most)

    def _square_gap(self, i: int, j: int) -> float:
        """The least squared distance from stroke i's ends and middle to stroke j's samples."""
        strokes, last = self.strokes, self.strokes.samples.shape[2] - 1
        x, y, least = strokes.x[i] - strokes.x[j], strokes.y[i] - strokes.y[j], 1e30
        x0, y0 = x + strokes.samples[i, 0, 0], y + strokes.samples[i, 1, 0]
        x1, y1 = x + strokes.samples[i, 0, last // 2], y + strokes.samples[i, 1, last // 2]
        x2, y2 = x + strokes.samples[i, 0, last], y + strokes.samples[i, 1, last]
        for k in range(last + 1):
            x, y = strokes.samples[j, 0, k], strokes.samples[j, 1, k]
            first = (x - x0) * (x - x0) + (y - y0) * (y - y0)
            middle = (x - x1) * (x - x1) + (y - y1) * (y - y1)
            end = (x - x2) * (x - x2) + (y - y2) * (y - y2)
            least = min(least, min(first, middle, end))
        return least

    def _put(self, value: float) -> None:
        self.out[self.row, self.slot, self.column] = value
        self.column += 1

    def _put_squashed(self, value: float, unit: float) -> None:
        """The value, squeezed into -1..1 so that `unit` gives one half."""
        self._put(value / (abs(value) + unit))

    def _put_boxes(self, i: int, j: int) -> None:
        """How the boxes compare: in size, place, the alignment of their sides, and overlap."""
        strokes = self.strokes
        dx, dy = strokes.x[j] - strokes.x[i], strokes.y[j] - strokes.y[i]
        pad = 0.02 * (strokes.size[i] + strokes.size[j] + abs(dx) + abs(dy)) + 1e-12
        mean, small = (
            (strokes.size[i] + strokes.size[j]) / 2 + pad,
            min(strokes.size[i], strokes.size[j]) + pad,
        )
        self._put(math.log((strokes.size[j] + pad) / (strokes.size[i] + pad)) / 4)
        self._put((strokes.length[j] - strokes.length[i]) / (strokes.length[j] + strokes.length[i] + pad))
        self._put_axis(dx, strokes.width[i] / 2, strokes.width[j] / 2, pad, mean, small)
        self._put_axis(dy, strokes.height[i] / 2, strokes.height[j] / 2, pad, mean, small)

    def _put_axis(
        self, offset: float, half: float, other_half: float, pad: float, mean: float, small: float
    ) -> None:
        """Six features along one axis. `half` and `other_half` are half the extents of the two boxes."""
        self._put_squashed(offset, mean)
        self._put_squashed(offset, half + pad)
        self._put_squashed(offset, other_half + pad)
        self._put_squashed(offset + half - other_half, 0.2 * mean)
        self._put_squashed(offset - half + other_half, 0.2 * mean)
        self._put_squashed(abs(offset) - half - other_half, 0.5 * small)

    def _put_contacts(self, i: int, j: int) -> None:
        """Where each stroke's ends and middle lie from the other stroke, and from its ends."""
        strokes = self.strokes
        dx, dy, last = strokes.x[j] - strokes.x[i], strokes.y[j] - strokes.y[i], strokes.samples.shape[2] - 1
        unit = 0.15 * min(strokes.size[i], strokes.size[j]) + 0.03 * max(strokes.size[i], strokes.size[j])
        unit += 0.02 * (abs(dx) + abs(dy)) + 1e-12
        slot = self._slot_of(i, j)
        for step in range(3):
            if slot:
                first = self.column
                self._put_again(j, slot, first + NEAREST_FEATURES)
                self._put_again(j, slot, first)
            else:
                self._put_nearest(i, step * last // 2, j, unit)
                self._put_nearest(j, step * last // 2, i, unit)
        for ends in range(4):
            x = dx + strokes.samples[j, 0, ends % 2 * last] - strokes.samples[i, 0, ends // 2 * last]
            y = dy + strokes.samples[j, 1, ends % 2 * last] - strokes.samples[i, 1, ends // 2 * last]
            self._put(unit / (math.sqrt(x * x + y * y) + unit))

    def _put_again(self, j: int, slot: int, first: int) -> None:
        """Copy the features that `_put_nearest` wrote for the opposite link, from the column `first` on."""
        for column in range(first, first + NEAREST_FEATURES):
            self._put(self.out[j, slot, column])

    def _put_nearest(self, i: int, sample: int, j: int, unit: float) -> None:
        """Five features of the point of stroke j that is nearest to a sample of stroke i.

        They are the offset to it in x and y, its closeness, its position along j, and the cosine of the angle
        between the two strokes there.
        """
        strokes = self.strokes
        x = strokes.samples[i, 0, sample] + (strokes.x[i] - strokes.x[j])
        y = strokes.samples[i, 1, sample] + (strokes.y[i] - strokes.y[j])
        zero, one, least, steps = 0.0, 1.0, 1e30, strokes.samples.shape[2] - 1
        for k in range(steps + 1):
            dx, dy = x - strokes.samples[j, 0, k], y - strokes.samples[j, 1, k]
            along = min(
                max(
                    (dx * strokes.samples[j, 2, k] + dy * strokes.samples[j, 3, k])
                    * strokes.samples[j, 4, k],
                    zero,
                ),
                one,
            )
            dx, dy = dx - along * strokes.samples[j, 2, k], dy - along * strokes.samples[j, 3, k]
            square = dx * dx + dy * dy
            self.squares[k], least = square, min(least, square)
        # At a joint, two segments are equally near. Take the first, whichever way the rounding fell.
        k, tied = 0, least * 1.0001
        while k < steps - 1 and self.squares[k] > tied:
            k += 1
        dx, dy = x - strokes.samples[j, 0, k], y - strokes.samples[j, 1, k]
        along = min(
            max(
                (dx * strokes.samples[j, 2, k] + dy * strokes.samples[j, 3, k]) * strokes.samples[j, 4, k],
                zero,
            ),
            one,
        )
        scale = 1 / (math.sqrt(least) + unit)
        self._put((along * strokes.samples[j, 2, k] - dx) * scale)
        self._put((along * strokes.samples[j, 3, k] - dy) * scale)
        self._put(unit * scale)
        self._put(2 * (k + along) / steps - 1)
        segment = min(sample, steps - 1)
        turn = (
            strokes.samples[i, 2, segment] * strokes.samples[j, 2, k]
            + strokes.samples[i, 3, segment] * strokes.samples[j, 3, k]
        )
        self._put(turn * math.sqrt(strokes.samples[i, 4, segment]) * math.sqrt(strokes.samples[j, 4, k]))
