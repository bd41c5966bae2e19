"""The turns and flips that leave a model nearly as it is.

The scan covers only one pose of each such set. A fit then picks among them by the few edges that tell them
apart, such as a keyway, which no coarse scan could see.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Flags, Floats, Ints
from ...backends.constants import POINT_BLOCK
from ..angles import rotations
from .tables import Resolution

LEAST_KEPT_SHARE = 0.93  # A turn or flip is a symmetry if it lays this share of the edges on other edges.
LEAST_KEY_SHARE = 0.004  # If no symmetry loses this share of the edges, nothing tells the poses apart.
MOST_ORDER = 40  # The highest order of rotational symmetry that is tested, unless the model is round.
ROUND_STEP_PX = 3.5  # A round model's symmetries are turns that move its rim this far.
MOST_KEYS = 64  # The most points that are kept to tell the poses apart.
FLIPS = np.array([[[-1.0, 0], [0, 1]], [[1, 0], [0, -1]]])


@dataclass(frozen=True, eq=False)
class Symmetry:
    order: int  # How many turns, with the identity, leave the model as it is.
    flips: bool  # Whether the mirror image is among the maps.
    maps: Floats  # (n, 2, 2), about the pivot. The first is the identity.
    pivot: Floats

    def affine_maps(self) -> Floats:
        """As (n, 2, 3)."""
        return np.dstack([self.maps, self.pivot - self.maps @ self.pivot])


def _lost(model: Resolution, maps: Floats, pivot: Floats) -> Flags:
    """For each map and point, whether the point lands where the model has no such edge."""
    transposed = maps.swapaxes(1, 2)
    return ~model.explains((model.places - pivot) @ transposed + pivot, model.normals @ transposed)


def _pivots(model: Resolution) -> list[Floats]:
    """Three guesses at the centre of symmetry.

    They are the middle of the edges, the centre of the enclosing circle, and the point that most normals pass
    through. A feature such as a keyway pulls the first aside, but not the others.
    """
    sides, weights = model.normals[:, ::-1] * (1, -1), np.ones(len(model.x))
    aside = (sides * model.places).sum(axis=1)
    for _ in range(8):  # The point that most normals pass through.
        meeting = np.linalg.lstsq(sides * weights[:, None], aside * weights, rcond=1e-3)[0]
        weights = 1 / (1 + ((sides @ meeting - aside) / (3 * model.pixel)) ** 2)
    return [np.zeros(2), np.array(cv2.minEnclosingCircle(model.places)[0]), meeting]


def _symmetry_about(model: Resolution, pivot: Floats, mirror: bool, stretched: bool) -> Symmetry:
    def kept(maps: Floats) -> Flags:
        return np.asarray(_lost(model, maps, pivot).mean(axis=1) <= 1 - LEAST_KEPT_SHARE)

    orders = np.array([2] if stretched else range(2, MOST_ORDER + 1))
    likely = orders[kept(rotations(360 / orders))].tolist()
    if len(likely) > MOST_ORDER // 2:
        rim_px = 2 * np.pi * np.hypot(model.x, model.y).max() / model.pixel
        likely.append(max(round(rim_px / ROUND_STEP_PX), MOST_ORDER + 1))
    order = next(
        (count for count in likely[::-1] if kept(rotations(np.arange(count) * 360 / count)).all()), 1
    )
    maps = rotations(np.arange(order) * 360 / order)
    flips = FLIPS[kept(FLIPS)] if mirror else FLIPS[:0]
    return Symmetry(
        order, len(flips) > 0, np.concatenate([maps, *(maps @ flip for flip in flips[:1])]), pivot
    )


def find_symmetry(model: Resolution, mirror: bool, stretched: bool) -> Symmetry:
    """The richest symmetry about any of the likely centres.

    If the object may be `stretched`, only the half turn and the flips count.
    """
    found = [_symmetry_about(model, pivot, mirror, stretched) for pivot in _pivots(model)]
    return max(
        found, key=lambda symmetry: (len(symmetry.maps), -_lost(model, symmetry.maps, symmetry.pivot).mean())
    )


def key_points(model: Resolution, symmetry: Symmetry) -> Ints:
    """Those of the model's points that tell its poses apart, in whole blocks.

    There are none if the poses are equivalent.
    """
    lost = _lost(model, symmetry.maps, symmetry.pivot)
    if lost.mean(axis=1).max() < LEAST_KEY_SHARE:
        return np.zeros(0, int)
    keys = np.argsort(-lost.sum(axis=0), kind="stable")[: min(np.count_nonzero(lost.any(axis=0)), MOST_KEYS)]
    return np.resize(keys, math.ceil(len(keys) / POINT_BLOCK) * POINT_BLOCK)
