"""Pages whose strokes are labelled with their objects, as the page network learns from them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Flags
from ..loops.nearby import Nearby
from ..page.features import Graph, link_strokes
from ..scans.retracing import retrace
from ..strokes import Floats, Indices, Strokes, canonical_form

CATEGORY, OBJECT, SOURCE_OBJECT, TARGET_OBJECT = range(4)  # The columns of a page's labels.
UNKNOWN = -2  # A label that is not given.
NOTHING = -1  # The source or target of an arrow that joins no object.


class Page(NamedTuple):
    """Strokes with a row of `labels` for each. Objects are numbered from 0, below the number of strokes."""

    strokes: Strokes
    labels: Indices

    @classmethod
    def join(cls, pages: Sequence[Self]) -> Self:
        counts = np.array([len(page.labels) for page in pages])
        labels = np.concatenate([page.labels for page in pages])
        objects = labels[:, OBJECT:]
        objects += (objects >= 0) * (counts.cumsum() - counts).repeat(counts)[:, None]
        return cls(Strokes.join([page.strokes for page in pages]), labels)

    def distorted(self, amount: float, rng: np.random.Generator) -> "Page":
        """Stretched, sheared and bent as a whole by about the share `amount`, and each stroke by less."""
        count, (points, starts, ends) = len(self.labels), self.strokes
        pivots = points[rng.integers(starts, ends)][:, :, None]
        per_stroke = rng.normal(0, amount * rng.random() / 2, (count, 2, 2))
        matrices = np.concatenate([np.eye(2) + per_stroke, -per_stroke @ pivots], axis=2)
        strokes = self.strokes.moved(np.arange(count), matrices)
        x, y = fitted(strokes.points).T
        terms = np.column_stack([x, y, x * x, x * y, y * y])
        warp = np.eye(5, 2) + amount * rng.normal(
            0, [[1.4, 0.6], [0.6, 1.4], [1.0, 1.0], [1.0, 1.0], [1.0, 1.0]]
        ).clip(-3, 3)
        return Page(strokes._replace(points=fitted(terms @ warp)), self.labels)

    def scanned(self, side_px: int, width_px: int) -> "Page":
        """Drawn as a picture, and traced."""
        strokes = [self.strokes.stroke(index) for index in range(len(self.labels))]
        traced, followed = retrace(strokes, side_px, width_px)
        if not traced:
            return self
        labels = self.labels[followed]
        objects = labels[:, OBJECT:]
        kept = np.unique(objects[objects[:, 0] >= 0, 0])
        objects[:] = np.where(
            np.isin(objects, kept), kept.searchsorted(objects), np.minimum(objects, NOTHING)
        )
        return Page(Strokes.pack([path[np.r_[: len(path) - 1 : 2, -1]] for path in traced]), labels)


class Sample(NamedTuple):
    """A page's graph with the outputs that it should give. Only `links` marked in `known` have labels."""

    graph: Graph
    categories: Indices
    links: Flags
    known: Flags


def fitted(points: Floats) -> Floats:
    """Centred on the origin, with a longer side of 1."""
    columns = points.T.copy()
    low, high = columns.min(1), columns.max(1)
    placed: Floats = (points - (low + high) / 2) / ((high - low).max() or 1)
    return placed


def to_sample(page: Page) -> Sample:
    form = canonical_form(page.strokes._replace(points=page.strokes.points.copy()))
    measures, labels = form.strokes.measure(), page.labels[form.order]
    graph = link_strokes(form.strokes, measures, Nearby(measures))
    wanted, theirs = labels[:, OBJECT:, None], labels[graph.neighbours, OBJECT][:, None]
    is_other = (graph.neighbours != np.arange(len(labels))[:, None])[:, None]
    return Sample(graph, labels[:, CATEGORY], wanted == theirs, (wanted != UNKNOWN) & is_other)
