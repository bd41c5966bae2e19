"""Claims, which are candidate objects, and the competition that gives each stroke to at most one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags
from ..io.pen_drawing import Drawing
from .page.analysis import PageAnalysis
from .page.network import STRAY
from .pictorial.naming import Piece, whole_pieces
from .results import DIAGRAM_CATEGORIES, InkObject, Span
from .strokes import Indices

# The probabilities of the categories that the user did not ask for are multiplied by this.
UNREQUESTED_CATEGORY_WEIGHT = 0.5
MIN_CLAIM_SCORE = 0.002  # A group that scores less makes no claim.
MAX_LOST_LENGTH_SHARE = 0.4  # A claim is dropped if better ones have taken more of its strokes' length.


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


def claim_groups(analysis: PageAnalysis, categories: Sequence[str]) -> list[Claim]:
    """A claim for each of the page network's groups, as the most probable of `categories`.

    The score is the probability that the group is any of them. A user who asks for these categories expects
    them on the page, so the network's other categories are given less weight than they had in its training.
    """
    probabilities = analysis.group_categories[
        :, [analysis.network.categories.index(name) for name in categories]
    ]
    total = probabilities.sum(1).clip(0, 1)
    scores = total / (total + (1 - total) * UNREQUESTED_CATEGORY_WEIGHT)
    claims = []
    for group in np.flatnonzero(scores >= MIN_CLAIM_SCORE).tolist():
        best, strokes = probabilities[group].argmax(), analysis.groups.group(group)
        score, name = float(scores[group]), categories[best]
        claims.append(Claim(score, name, analysis, strokes, np.zeros_like(strokes), [name]))
    return claims


def outside_diagram(claims: Iterable[Claim], analysis: PageAnalysis) -> list[Claim]:
    """Lower each doodle's score by the share of its length that the diagram network calls diagram or stray.

    `analysis` is that network's. It was trained on the doodles too, and only it can tell a face from a clock
    symbol in a circle, or a campfire from a word that was scribbled out.
    """
    is_no_doodle = np.isin(analysis.network.categories, (*DIAGRAM_CATEGORIES, STRAY))
    probabilities = analysis.categories[:, is_no_doodle].sum(1).clip(0, 1)

    def share(strokes: Indices) -> float:
        return float(np.average(probabilities[strokes], weights=analysis.lengths[strokes]))

    return [claim._replace(score=claim.score * max(1 - share(claim.strokes), 0)) for claim in claims]


def compete(claims: Iterable[Claim], taken: Flags | None = None) -> list[Claim]:
    """Give each stroke to the best claim that wants it, and return the surviving claims, best first.

    A claim's score falls by the share of its length that it loses. `taken` marks the strokes that are already
    given away, and is updated.
    """
    won = []
    for claim in sorted(claims, key=lambda claim: -claim.score):
        taken = np.zeros(len(claim.analysis.lengths), np.bool_) if taken is None else taken
        lost, lengths = taken[claim.strokes], claim.analysis.lengths[claim.strokes]
        share = float(lengths @ lost / lengths.sum())
        if share <= MAX_LOST_LENGTH_SHARE:
            taken[claim.strokes] = True
            won.append(
                claim._replace(
                    score=claim.score * (1 - share), strokes=claim.strokes[~lost], parts=claim.parts[~lost]
                )
            )
    return sorted(won, key=lambda claim: -claim.score)
