"""Merges a sketch's parts into limbs that are long enough for the dense scan to place on their own."""

from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import MAX_LIMBS
from .outline import Outline

SHORTEST_LIMB = 0.4  # The least length of a limb's outline, in the sketch's diagonals.


@dataclass
class Limb:
    """The root or a limb. `parts` are the sketch's parts that move with it, and `children` hang from it."""

    parts: list[int]
    joint: Floats
    children: list["Limb"] = field(default_factory=list)


def limb_tree(outline: Outline, parents: Ints, joints: Floats) -> Limb:
    """Works from the leaves up. A part joins its parent if it is too short, or if there are too many
    limbs.
    """
    lengths = np.bincount(outline.part, minlength=len(parents)) * outline.spacing
    limbs = [Limb([part], joint) for part, joint in enumerate(joints)]
    count, rest = 0, lengths.sum()
    for part in range(len(parents) - 1, 0, -1):
        limb, parent = limbs[part], limbs[parents[part]]
        length = lengths[limb.parts].sum()
        if min(length, rest - length) >= SHORTEST_LIMB and count < MAX_LIMBS:
            parent.children.append(limb)
            count, rest = count + 1, rest - length
        else:
            parent.parts += limb.parts
            parent.children += limb.children
    return limbs[0]
