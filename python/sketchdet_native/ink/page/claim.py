"""A claim, which is a candidate object on an analysed page, and the named pieces of its strokes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...io.pen_drawing import Drawing
from ..results import InkObject, Span
from ..strokes import Indices, Strokes
from .analysis import PageAnalysis


class Piece(NamedTuple):
    """The points from `start` up to `end` of a canonical stroke."""

    stroke: int
    start: int
    end: int
    part: int


def whole_pieces(strokes: Strokes, members: Indices, parts: Indices) -> list[Piece]:
    """One piece for each of the strokes `members`, which is the whole stroke."""
    counts = strokes.ends[members] - strokes.starts[members]
    return [
        Piece(i, 0, n, part)
        for i, n, part in zip(members.tolist(), counts.tolist(), parts.tolist(), strict=True)
    ]


class Claim(NamedTuple):
    """A candidate object: a group of strokes, by their indices in `analysis`, with a category and a score.

    `names` lists the category's parts, and `parts` has an index into it for each stroke. If `name_parts` is
    given, it replaces `parts`. It is called only for the claims that win, to save time.
    """

    score: float
    category: str
    analysis: PageAnalysis
    strokes: Indices
    parts: Indices
    names: Sequence[str]
    name_parts: Callable[[PageAnalysis, Indices], list[Piece]] | None = None

    def to_object(self, drawing: Drawing) -> InkObject:
        """The claim as a result, with indices that refer to the user's `drawing`."""
        form, spans = self.analysis.form, []
        if self.name_parts:
            pieces = self.name_parts(self.analysis, self.strokes)
        else:
            pieces = whole_pieces(form.strokes, self.strokes, self.parts)
        for stroke, start, end, part in pieces:
            index = int(form.order[stroke])
            if form.flipped[stroke]:
                start, end = len(drawing.strokes[index]) - end, len(drawing.strokes[index]) - start
            spans.append(Span(index, start, end, self.names[part]))
        x, y = np.concatenate([drawing.strokes[span.stroke] for span in spans]).T
        box = (float(x.min()), float(y.min()), float(x.max()), float(y.max()))
        return InkObject(self.category, self.score, box, tuple(sorted(spans)))
