"""Groups of strokes that may each be one object, and the features by which a model's networks see them."""

from typing import NamedTuple, Self

import numpy as np

from ..arrays import Flags
from .loops.context import CONTEXT, Context, enclose
from .loops.nearby import Nearby
from .loops.shape import Measures
from .strokes import Floats, Indices, Singles, offsets, ranges

MAX_SURROUNDING_REMOTENESS = 1.6  # A stroke this near to a group may be among its surroundings. See `Nearby`.


class Groups(NamedTuple):
    """Group g holds the strokes `members[starts[g]:starts[g + 1]]`, and at least one."""

    starts: Indices
    members: Indices

    @classmethod
    def consecutive(cls, counts: Indices) -> Self:
        """Groups of these sizes, which take the strokes 0, 1, 2... in turn."""
        starts = offsets(counts)
        return cls(starts, np.arange(starts[-1]))

    @property
    def counts(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Indices:
        """The group of each entry of `members`."""
        return np.arange(len(self.starts) - 1).repeat(self.counts)

    def group(self, index: int) -> Indices:
        return self.members[self.starts[index] : self.starts[index + 1]]

    def entries(self, chosen: Indices) -> Indices:
        """Where in `members` the chosen groups lie."""
        return ranges(self.starts[chosen], self.counts[chosen])

    def take(self, chosen: Indices) -> "Groups":
        return Groups(offsets(self.counts[chosen]), self.members[self.entries(chosen)])

    def where(self, kept: Flags) -> "Groups":
        """Only the kept entries of `members`. Each group must keep one."""
        return Groups(offsets(np.add.reduceat(kept, self.starts[:-1], dtype=np.intp)), self.members[kept])

    def boxes(self, strokes: Measures) -> Floats:
        boxes = np.empty((len(self.starts) - 1, 4))
        enclose(strokes, self.starts, self.members, boxes)
        return boxes


class Rows(NamedTuple):
    """A network's input: one row of `features` for each entry of `groups.members`.

    `shares` are the rows' weights in their group's mean: equal for its strokes, and 0 for its surroundings.
    """

    groups: Groups
    features: Singles
    shares: Singles


def describe(strokes: Measures, groups: Groups) -> Rows:
    """The features of the strokes in each group."""
    return _describe(strokes, groups, groups.counts, groups.boxes(strokes))


def describe_with_surroundings(strokes: Measures, groups: Groups, nearby: Nearby, most: int) -> Rows:
    """The features of each group's strokes, followed by those of up to `most` strokes around the group."""
    if not most:
        return describe(strokes, groups)
    boxes = groups.boxes(strokes)
    starts = np.zeros_like(groups.starts)
    rows = np.empty(len(groups.members) + most * len(boxes), np.intp)
    nearby.surround(groups.starts, groups.members, boxes, MAX_SURROUNDING_REMOTENESS, most, starts, rows)
    return _describe(strokes, Groups(starts, rows[: starts[-1]]), groups.counts, boxes)


def _describe(strokes: Measures, rows: Groups, member_counts: Indices, boxes: Floats) -> Rows:
    features = np.empty((len(rows.members), CONTEXT), np.float32)
    Context(strokes, features).describe(rows.starts, rows.members, member_counts, boxes)
    shares = features[:, 0] * (1 / member_counts).astype(np.float32).repeat(rows.counts)
    return Rows(rows, features, shares)
