"""Coarse matching inside proposed windows, in cells. All windows of a batch are matched together."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .checks import ANY, checked, checked_poses, require
from .contours import Level
from .geometry import (
    IDENTITY,
    Array,
    Maps,
    Points,
    affine,
    apply,
    as_points,
    compose,
    inverse,
    midpoint,
    norm,
    norm2,
    rotor,
    skew,
    total,
    unit,
    whole,
)
from .joint import vote
from .layers import Layer, layers_of
from .part_tree import checked_parts, choose_placements
from .segment import Chains, checked_knots, match_segment
from .segment_pair import consistent_pairs, match_halves, match_pair
from .subsegment import MOST_TURNS, LineMatches, match_subsegments
from .tensor import Lines, Options, Tensors

WINDOW = Options(height=64, width=64, orientations=12, step_cost=32, turn_cost=24, max_cost=128)
UNIT_TO_CELLS = affine(42, 42j, 32 + 32j)
FAINT_COST = 110
ROOT_REACH = 4  # Cells.
TURN_PRICE = 0.15
STRETCH_PRICE = 1
JOINT_PRICE = 0.7
BATCH = 16  # Windows.


def _window_tensors(levels: Sequence[Level], poses: Maps) -> Tensors:
    lines = []
    for window, (level, to_cells) in enumerate(
        zip(levels, compose(UNIT_TO_CELLS, inverse(poses)), strict=True)
    ):
        from_level = compose(to_cells, IDENTITY * level.edge_px)
        start, end = apply(from_level, as_points(level.strokes[:, :4].reshape(-1, 2, 2))).T
        lines.append((np.full(len(start), window), start, end, whole((1 - level.strokes[:, 4]) * FAINT_COST)))
    return Tensors(Lines(*map(np.concatenate, zip(*lines, strict=True))), len(poses), WINDOW)


def _placement_costs(tensors: Tensors, start: Points, end: Points, maps: Maps) -> Array:
    """The chamfer cost of all of a part's subsegments, by length, plus a price for its distortion."""
    maps = maps[:, :, None]
    turned = rotor(maps)
    distortion = TURN_PRICE * norm2(unit(turned) - 1) + STRETCH_PRICE * (
        (norm(turned) - 1) ** 2 + norm2(skew(maps))
    )
    chamfer = tensors.line_costs(np.arange(len(maps))[:, None, None], apply(maps, start), apply(maps, end))
    return total(norm(end - start) * (chamfer / WINDOW.max_cost + distortion))


class PartModel:
    def __init__(
        self, parents: Ints, joints: Floats, knots: Sequence[Floats], owners: Ints, pairs: Ints, /
    ) -> None:
        self._parents, unit_joints = checked_parts(parents, joints)
        self._joints = apply(UNIT_TO_CELLS, unit_joints)
        self._knots = [apply(UNIT_TO_CELLS, checked_knots(own)) for own in knots]
        self._owners = checked(owners, (len(knots),), "owners", np.int32)
        self._pairs = checked(pairs, (ANY, 2), "pairs", np.int32)
        require(np.isin(self._owners, range(len(self._parents))).all(), "owners: out of range")
        require(np.isin(self._pairs, range(len(knots))).all(), "pairs: out of range")
        # The subsegments of all segments, end to end.
        self._lengths = whole([len(own) - 1 for own in self._knots])
        self._start = np.array([knot for own in self._knots for knot in own[:-1]], np.complex64)
        self._end = np.array([knot for own in self._knots for knot in own[1:]], np.complex64)
        self._part = self._owners.repeat(self._lengths)

    def match(self, layers: tuple[Layer, ...], layer: Ints, poses: Floats, threads: int, /) -> Floats:
        windows = checked_poses(poses)
        levels = [source.grid.level for source in layers_of(layers, layer, len(windows))]
        maps = np.empty((len(windows), len(self._parents), 2, 3), np.float32)
        for first in range(0, len(windows), BATCH):
            batch = slice(first, first + BATCH)
            maps[batch] = self._place(_window_tensors(levels[batch], windows[batch]))
        return compose(compose(inverse(UNIT_TO_CELLS), maps), UNIT_TO_CELLS)

    def _chains(self, tensors: Tensors) -> list[Chains]:
        """Subsegments far from the root's centroid, along the chain of joints, can swing farthest."""
        limbs: list[int] = []
        for part, parent in enumerate(self._parents):
            limbs.append(limbs[parent] if parent > 0 else part)
        limb = whole(limbs)[self._part]
        arm = norm(midpoint(self._start, self._end) - self._joints[limb]) * (limb > 0)
        reach, turns = whole(ROOT_REACH + 0.6 * arm), np.where(limb > 0, MOST_TURNS, 1)
        matches = match_subsegments(tensors, self._start, self._end, reach, turns)
        return [
            match_segment(knots, LineMatches(*(values[:, end - len(knots) + 1 : end] for values in matches)))
            for knots, end in zip(self._knots, self._lengths.cumsum(), strict=True)
        ]

    def _votes(self, part: int, chains: Sequence[Chains], windows: int) -> tuple[Maps, Array]:
        models, matches = [], []
        for a, b in self._pairs[self._owners[self._pairs[:, 0]] == part]:
            models.append((self._knots[a][0], self._knots[a][-1], self._knots[b][-1]))
            matches.append(match_pair(chains[a], chains[b]))
        for alone in np.setdiff1d(np.flatnonzero(self._owners == part), self._pairs):
            own = self._knots[alone]
            models.append((own[0], midpoint(own[(len(own) - 1) // 2], own[len(own) // 2]), own[-1]))
            matches.append(match_halves(chains[alone]))
        if not models:
            return np.zeros((windows, 0, 2, 3), np.float32), np.zeros((windows, 0), bool)
        points, costs = (np.stack(values, axis=1) for values in zip(*matches, strict=True))
        return vote(consistent_pairs(np.array(models, np.complex64), points, costs), self._joints[part])

    def _place(self, tensors: Tensors) -> Maps:
        chains, windows = self._chains(tensors), tensors.distances.shape[-1]
        # A hidden part gets no votes. It may stay as proposed, or move with its parent.
        as_proposed = np.tile(IDENTITY, (windows, 1, 1, 1)), np.ones((windows, 1), bool)
        maps: list[Maps] = []
        costs: list[Array] = []
        for part, parent in enumerate(self._parents):
            inherited = as_proposed if parent < 0 else (maps[parent], costs[parent] < np.inf)
            voted = self._votes(part, chains, windows)
            own_maps, exists = (np.concatenate(both, axis=1) for both in zip(voted, inherited, strict=True))
            own = self._part == part
            maps.append(own_maps)
            costs.append(
                np.where(
                    exists, _placement_costs(tensors, self._start[own], self._end[own], own_maps), np.inf
                )
            )
        chosen = choose_placements(self._parents, self._joints, maps, costs, JOINT_PRICE)
        return np.stack([own[np.arange(windows), k] for own, k in zip(maps, chosen, strict=True)], axis=1)
