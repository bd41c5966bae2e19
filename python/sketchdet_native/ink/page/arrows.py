"""Find the objects that each arrow leads from and to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..competition import Claim
from ..results import ARROW, TEXT, InkObject
from .network import SOURCE, TARGET

LOOSE_END = 0.2  # The chance that an end joins nothing. An object must be likelier than that.
TEXT_WEIGHT = 0.3  # Writing beside an arrow's end is more often its label than what it points at.
LEAST_LOOP = 0.4  # The shorter side of a loop's box is at least this share of its node's.


def join_arrows(claims: Sequence[Claim], objects: list[InkObject]) -> list[InkObject]:
    """The claims' objects, with the arrows' ends. An arrow that runs into another shares that one's end."""
    arrows = [number for number, claim in enumerate(claims) if claim.category == ARROW]
    if not arrows:
        return objects
    owners = np.full(len(claims[0].reading.lengths), -1)
    for number, claim in enumerate(claims):
        owners[claim.strokes] = number

    def met(arrow: int, end: int) -> dict[int, float]:
        """The objects beside this end of the arrow, each with the chance that the end meets it."""
        reading, strokes = claims[arrow].reading, claims[arrow].strokes
        others, chances = owners[reading.neighbours[strokes]], reading.links[strokes, end]
        is_likely = (chances > LOOSE_END) & (others != arrow) & (others >= 0)
        best: dict[int, float] = defaultdict(float)
        for other, chance in zip(others[is_likely].tolist(), chances[is_likely].tolist(), strict=True):
            best[other] = max(best[other], chance * (TEXT_WEIGHT if claims[other].category == TEXT else 1))
        return best

    beside = {(arrow, end): met(arrow, end) for arrow in arrows for end in (SOURCE, TARGET)}

    def nodes(arrow: int, end: int) -> list[tuple[float, InkObject | None]]:
        """What the end may lead to, directly or along other arrows, and how likely that is."""
        reached, waiting = {arrow: 1.0}, [arrow]
        while waiting:
            number = waiting.pop()
            for other, chance in beside.get((number, end), {}).items():
                if reached[number] * chance > reached.get(other, LOOSE_END):
                    reached[other] = reached[number] * chance
                    waiting.append(other)
        ends = [(chance, objects[n]) for n, chance in reached.items() if claims[n].category != ARROW]
        return [*ends, (LOOSE_END, None)]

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
    """A scrap of an arrow beside a node seems to have both its ends there, but it is too small for a loop."""
    arrow_size, node_size = (np.subtract(found.box[2:], found.box[:2]) for found in (arrow, node))
    return bool(arrow_size.min() > LEAST_LOOP * node_size.min())
