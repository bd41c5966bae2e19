"""The turns and flips that leave a model nearly as it is.

The scan covers only one pose of each such set. A fit then picks among them by the few edges that tell them
apart, such as a keyway, which no coarse scan could see.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from .tables import POINT_BLOCK, Resolution

ALIKE = 0.93  # The share of the edges that a map must keep.
TELLING = 0.004  # If it loses less than this, the poses are equivalent.
MOST_ORDER = 40
ROUND_ORDER = 72  # Stands for every angle.
MOST_KEYS = 64
FLIPS = np.array([[[-1.0, 0], [0, 1]], [[1, 0], [0, -1]]])


@dataclass(frozen=True, eq=False)
class Symmetry:
    order: int  # Of the turns.
    flips: bool  # Whether the mirror image is among the maps.
    maps: Floats  # (n, 2, 2), about the model's origin. The first is the identity.


def turns(degrees: Floats) -> Floats:
    """Counter-clockwise on screen, as (n, 2, 2)."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(-1, 2, 2)


def _lost(model: Resolution, maps: Floats) -> Floats:
    """For each map and point, whether the point lands where the model has no such edge."""
    return ~model.explains(model.places @ maps.swapaxes(1, 2), model.normals @ maps.swapaxes(1, 2))


def find_symmetry(model: Resolution, mirror: bool, stretched: bool) -> Symmetry:
    """A stretch keeps only the half turn and the flips."""
    orders = np.array([2] if stretched else range(2, MOST_ORDER + 1))
    likely = orders[_lost(model, turns(360 / orders)).mean(axis=1) <= 1 - ALIKE].tolist()
    order = 1
    for count in sorted([*likely, ROUND_ORDER] if len(likely) > MOST_ORDER // 2 else likely, reverse=True):
        if _lost(model, turns(np.arange(count) * 360 / count)).mean(axis=1).max() <= 1 - ALIKE:
            order = count
            break
    maps = turns(np.arange(order) * 360 / order)
    flips = FLIPS[_lost(model, FLIPS).mean(axis=1) <= 1 - ALIKE] if mirror else FLIPS[:0]
    return Symmetry(order, len(flips) > 0, np.concatenate([maps, *(maps @ flip for flip in flips[:1])]))


def key_points(model: Resolution, symmetry: Symmetry) -> Ints:
    """Those of the model's points that tell its poses apart, in whole blocks.

    None if the poses are equivalent.
    """
    lost = _lost(model, symmetry.maps)
    if lost.mean(axis=1).max() < TELLING:
        return np.zeros(0, int)
    keys = np.argsort(-lost.sum(axis=0), kind="stable")[: min(np.count_nonzero(lost.any(axis=0)), MOST_KEYS)]
    return np.resize(keys, math.ceil(len(keys) / POINT_BLOCK) * POINT_BLOCK)
