"""Find the objects that each arrow leads from and to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..competition import Claim
from ..results import ARROW, TEXT, InkObject
from .network import SOURCE, TARGET

LOOSE_END_PROBABILITY = 0.2  # An end joins nothing, unless some object is more probable than this.
# A link to writing has its probability multiplied by this. Writing beside an arrow's end is more often its
# label than what it points at.
TEXT_END_WEIGHT = 0.3
# An arrow may return to its source only if the shorter side of its box is over this share of the source's.
MIN_LOOP_SIZE_SHARE = 0.4


def join_arrows(claims: Sequence[Claim], objects: list[InkObject]) -> list[InkObject]:
    """Set `source` and `target` in the arrows among `objects`, which were made from `claims`.

    An arrow that runs into another arrow shares that one's end.
    """
    arrows = [number for number, claim in enumerate(claims) if claim.category == ARROW]
    if not arrows:
        return objects
    owners = np.full(len(claims[0].analysis.lengths), -1)
    for number, claim in enumerate(claims):
        owners[claim.strokes] = number

    def met(arrow: int, end: int) -> dict[int, float]:
        """The objects beside this end of the arrow, each with the probability that the end meets it."""
        analysis, strokes = claims[arrow].analysis, claims[arrow].strokes
        others, probabilities = owners[analysis.neighbours[strokes]], analysis.links[strokes, end]
        is_likely = (probabilities > LOOSE_END_PROBABILITY) & (others != arrow) & (others >= 0)
        best: dict[int, float] = defaultdict(float)
        for other, probability in zip(
            others[is_likely].tolist(), probabilities[is_likely].tolist(), strict=True
        ):
            best[other] = max(
                best[other], probability * (TEXT_END_WEIGHT if claims[other].category == TEXT else 1)
            )
        return best

    beside = {(arrow, end): met(arrow, end) for arrow in arrows for end in (SOURCE, TARGET)}

    def nodes(arrow: int, end: int) -> list[tuple[float, InkObject | None]]:
        """What the end may lead to, directly or along other arrows, and how likely that is."""
        reached, waiting = {arrow: 1.0}, [arrow]
        while waiting:
            number = waiting.pop()
            for other, probability in beside.get((number, end), {}).items():
                if reached[number] * probability > reached.get(other, LOOSE_END_PROBABILITY):
                    reached[other] = reached[number] * probability
                    waiting.append(other)
        ends = [
            (probability, objects[n]) for n, probability in reached.items() if claims[n].category != ARROW
        ]
        return [*ends, (LOOSE_END_PROBABILITY, None)]

    for arrow in arrows:
        pairs = [
            (first * second, source, target)
            for (first, source), (second, target) in product(nodes(arrow, SOURCE), nodes(arrow, TARGET))
            if source is None or source is not target or _may_loop(objects[arrow], source)
        ]
        _, source, target = max(pairs, key=lambda pair: pair[0])
        objects[arrow] = replace(objects[arrow], source=source, target=target)
    return objects


def _may_loop(arrow: InkObject, node: InkObject) -> bool:
    """Whether the arrow is large enough to be a loop. A scrap beside a node also has both ends there."""
    arrow_size, node_size = (np.subtract(found.box[2:], found.box[:2]) for found in (arrow, node))
    return bool(arrow_size.min() > MIN_LOOP_SIZE_SHARE * node_size.min())
