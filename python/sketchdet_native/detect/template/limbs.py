"""Merges a sketch's parts into limbs that are long enough for the dense scan to place on their own."""

from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats, Ints
from ...backends.structs import MAX_LIMBS
from .outline import Outline

SHORTEST_LIMB = 0.4  # Of outline, in the unit frame.


@dataclass
class Limb:
    """The root is one too. `parts` are those that move with it, and `children` hang from it."""

    parts: list[int]
    joint: Floats
    children: list["Limb"] = field(default_factory=list)


def limb_tree(outline: Outline, parents: Ints, joints: Floats) -> Limb:
    """From the leaves up, a part that is too short joins its parent. So does any past the most allowed."""
    lengths = np.bincount(outline.part, minlength=len(parents)) * outline.spacing
    limbs = [Limb([part], joint) for part, joint in enumerate(joints)]
    count, rest = 0, lengths.sum()
    for part in range(len(parents) - 1, 0, -1):
        own, parent = limbs[part], limbs[parents[part]]
        length = lengths[own.parts].sum()
        if min(length, rest - length) >= SHORTEST_LIMB and count < MAX_LIMBS:
            parent.children.append(own)
            count, rest = count + 1, rest - length
        else:
            parent.parts += own.parts
            parent.children += own.children
    return limbs[0]
