"""Claims on a page's strokes, and their competition for them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..io.pen_drawing import Drawing
from .page.network import STRAY
from .page.reading import Reading
from .pictorial.naming import Piece, whole_pieces
from .results import DIAGRAM_CATEGORIES, InkObject, Span
from .strokes import Flags, Indices

UNASKED_WEIGHT = 0.5
LEAST_SCORE = 0.002  # A group makes no claim for a category that is less probable.
MOST_SHARED = 0.4  # A claim is dropped if better ones have taken more than this share of its ink.


class Claim(NamedTuple):
    """That some strokes, numbered as in the reading, are one object.

    `names` are the category's parts. `parts` gives each stroke's, unless `name_parts` is there to find them.
    """

    score: float
    category: str
    reading: Reading
    strokes: Indices
    parts: Indices
    names: Sequence[str]
    name_parts: Callable[[Reading, Indices], list[Piece]] | None = None

    def to_object(self, drawing: Drawing) -> InkObject:
        form, spans = self.reading.form, []
        if self.name_parts:
            pieces = self.name_parts(self.reading, self.strokes)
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


def claim_groups(reading: Reading, categories: Sequence[str]) -> list[Claim]:
    """Each of the reading's groups, as the most probable of these categories of its network.

    The score is the probability that it is any of them. Whoever asks for them expects them, so all the other
    categories count for less than they did in the network's training.
    """
    chances = reading.group_categories[:, [reading.network.categories.index(name) for name in categories]]
    total = chances.sum(1).clip(0, 1)
    scores = total / (total + (1 - total) * UNASKED_WEIGHT)
    claims = []
    for group in np.flatnonzero(scores >= LEAST_SCORE).tolist():
        best, strokes = chances[group].argmax(), reading.groups.group(group)
        score, name = float(scores[group]), categories[best]
        claims.append(Claim(score, name, reading, strokes, np.zeros_like(strokes), [name]))
    return claims


def outside_diagram(claims: Iterable[Claim], reading: Reading) -> list[Claim]:
    """Doodles' claims, each less the share of its ink that the diagram network takes for a diagram or strays.

    That network has met these doodles too, and it alone knows that a clock in a circle is no face, and a word
    that was scribbled out no campfire.
    """
    is_no_doodle = np.isin(reading.network.categories, (*DIAGRAM_CATEGORIES, STRAY))
    chances = reading.categories[:, is_no_doodle].sum(1).clip(0, 1)

    def share(strokes: Indices) -> float:
        return float(np.average(chances[strokes], weights=reading.lengths[strokes]))

    return [claim._replace(score=claim.score * max(1 - share(claim.strokes), 0)) for claim in claims]


def compete(claims: Iterable[Claim], taken: Flags | None = None) -> list[Claim]:
    """Give the claims, best first, those of their strokes that are not yet `taken`, and mark them so.

    A claim's score falls by the share of its ink that it loses.
    """
    won = []
    for claim in sorted(claims, key=lambda each: -each.score):
        taken = np.zeros(len(claim.reading.lengths), np.bool_) if taken is None else taken
        lost, lengths = taken[claim.strokes], claim.reading.lengths[claim.strokes]
        share = float(lengths @ lost / lengths.sum())
        if share <= MOST_SHARED:
            taken[claim.strokes] = True
            won.append(
                claim._replace(
                    score=claim.score * (1 - share), strokes=claim.strokes[~lost], parts=claim.parts[~lost]
                )
            )
    return sorted(won, key=lambda each: -each.score)
