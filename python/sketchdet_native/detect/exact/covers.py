"""What may hide some of a model: a cover over a region of it or, in line art, ink beside its lines."""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints, product
from .symmetry import turns
from .tables import Resolution

CLUTTER_CELLS = 8  # Across a model's map, as in `clutter.h`.
HIDDEN_SHARES = (0.15, 0.25, 0.32, 0.38, 0.44, 0.5)
SIDES, BAR_PLACES, DISCS = 16, (0.35, 0.5, 0.65), 16
GROUP, FEWEST_GROUPS = 4, 96
NARROW_GAP = 0.04  # Of the diagonal. A thicker pen may fill a gap like this.


class Covers(NamedTuple):
    """A column for each cover, of what stays in view. The first hides nothing."""

    groups: Ints  # (member, group): neighbouring points, which are hidden together.
    points: Floats  # (group, cover): weights that add up to 1 over all members.
    cells: Floats  # (clutter cell, cover): 1 / `shares` for those in view, or 0.
    shares: Floats  # Of the points.

    def mean_in_view(self, values: Floats) -> Floats:
        """From (fit, point) to (fit, cover)."""
        return product(values[:, self.groups].sum(axis=1), self.points)


def _groups(places: Floats) -> Ints:
    """By halving the points along their longer side, again and again."""
    size = GROUP if len(places) >= GROUP * FEWEST_GROUPS else 1

    def ordered(own: Ints) -> list[Ints]:
        own = own[places[own, np.ptp(places[own], axis=0).argmax()].argsort(kind="stable")]
        half = len(own) // (2 * GROUP) * GROUP
        return ordered(own[:half]) + ordered(own[half:]) if half > GROUP else [own]

    everything = np.arange(len(places))
    return (np.concatenate(ordered(everything)) if size > 1 else everything).reshape(-1, size).T


def _depths(places: Floats, model: Resolution) -> Floats:
    """Columns of distances. The places with the least values in one make a half-plane, a bar or a disc; or
    the rim of a crop, where other neighbours may lie.
    """
    sides, across = (
        turns(np.arange(count) * (span / count))[:, 0].T for count, span in ((SIDES, 360), (4, 180))
    )
    middles = np.quantile(model.places @ across, BAR_PLACES, axis=0)
    bars = np.abs((places @ across)[:, None] - middles).reshape(len(places), -1)
    discs = np.linalg.norm(places[:, None] - model.places[:DISCS], axis=2)
    columns = [places @ sides, bars, discs]
    if model.is_cut:
        half = model.extent / 2
        columns.append(
            -np.linalg.norm((places - model.corner - half) / half, axis=1, keepdims=True) * half.mean()
        )
    return np.concatenate(columns, axis=1)


def make_covers(model: Resolution) -> Covers:
    extent = model.extent
    middles = (np.arange(CLUTTER_CELLS) + 0.5) / CLUTTER_CELLS
    grid = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
    groups = _groups(model.places)
    points, cells = (
        _depths(model.places[groups].mean(axis=0), model),
        _depths(model.corner + grid * extent, model),
    )
    cuts = np.sort(points, axis=0)[(np.array(HIDDEN_SHARES) * len(points)).astype(int)]
    # The edge of a cover is clutter, so the cells that it crosses are left out too.
    margin = extent.mean() / CLUTTER_CELLS / 2
    in_view = np.c_[np.ones(len(points)), (points[:, None] > cuts).reshape(len(points), -1)].astype(
        np.float32
    )
    clear = np.c_[np.ones(len(cells)), (cells[:, None] > cuts + margin).reshape(len(cells), -1)].astype(
        np.float32
    )
    counts = np.maximum(in_view.sum(axis=0), 1)
    shares = counts / len(points)
    return Covers(groups, in_view / (counts * len(groups)), clear / shares, shares)


def may_touch(model: Resolution, ink: int) -> Flags:
    """Which points face open paper, or a narrow gap, rather than a hollow of the model."""
    diagonal = math.hypot(*model.expected.shape) * model.pixel
    step = max(2 * model.pixel, diagonal / 400)
    distances = np.arange(model.pixel, diagonal, step)
    facing = model.explains(model.places + distances[:, None, None] * ink * model.normals, -model.normals)
    touching: Flags = ~facing.any(axis=0) | (distances[facing.argmax(axis=0)] < NARROW_GAP * diagonal)
    return touching
