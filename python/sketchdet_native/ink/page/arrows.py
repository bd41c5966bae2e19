"""Find the objects that each arrow leads from and to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..competition import Claim
from ..results import ARROW, InkObject
from .network import SOURCE, TARGET

LEAST_END = 0.05  # An arrow joins nothing at an end where no link is this probable.


def join_arrows(claims: Sequence[Claim], objects: list[InkObject]) -> list[InkObject]:
    """The claims' objects, with the arrows' ends. An arrow that runs into another shares that one's end."""
    arrows = [number for number, claim in enumerate(claims) if claim.category == ARROW]
    if not arrows:
        return objects
    owner = np.full(len(claims[0].reading.lengths), -1)
    for number, claim in enumerate(claims):
        owner[claim.strokes] = number

    def candidates(arrow: int, end: int) -> list[int]:
        """The objects that the arrow may meet at this end, the likeliest first."""
        reading, strokes = claims[arrow].reading, claims[arrow].strokes
        others, chances = owner[reading.neighbours[strokes]], reading.links[strokes, end]
        is_likely = (chances > LEAST_END) & (others != arrow) & (others >= 0)
        met, which = np.unique(others[is_likely], return_inverse=True)
        best = np.zeros(len(met))
        np.maximum.at(best, which, chances[is_likely])
        return list(met[np.argsort(-best, kind="stable")].tolist())

    ranked = {(arrow, end): candidates(arrow, end) for arrow in arrows for end in (SOURCE, TARGET)}

    def node(arrow: int, end: int) -> InkObject | None:
        waiting, seen = [arrow], set()
        while waiting:
            if claims[number := waiting.pop()].category != ARROW:
                return objects[number]
            if number not in seen:
                seen.add(number)
                waiting += ranked[number, end][::-1]
        return None

    for arrow in arrows:
        objects[arrow] = replace(objects[arrow], source=node(arrow, SOURCE), target=node(arrow, TARGET))
    return objects
