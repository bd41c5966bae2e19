"""Coarse matching inside proposed windows, in cells. All windows of a batch are matched together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..backends.constants import (
    MAX_PARTS,
    WINDOW_CELLS,
    WINDOW_CELLS_PER_UNIT,
    WINDOW_MAX_COST,
    WINDOW_ORIENTATIONS,
    WINDOW_STEP_COST,
    WINDOW_TURN_COST,
)
from ..backends.structs import PartTable, Starts, TensorOptions
from ..backends.tuning import MatchOptions
from .checks import ANY, checked, require
from .geometry import (
    IDENTITY,
    Array,
    Maps,
    Points,
    affine,
    apply,
    as_pairs,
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
from .joint import voted_maps
from .layers import Layer, batches, checked_starts
from .part_tree import checked_parts, choose_placements
from .segment import Chains, checked_knots, match_segment
from .segment_pair import consistent_pairs, joined_chains, match_halves
from .subsegment import LineMatches, match_subsegments
from .tensor import Lines, Tensors

WINDOW = TensorOptions(
    WINDOW_CELLS, WINDOW_CELLS, WINDOW_ORIENTATIONS, WINDOW_STEP_COST, WINDOW_TURN_COST, WINDOW_MAX_COST
)
UNIT_TO_CELLS = affine(WINDOW_CELLS_PER_UNIT, WINDOW_CELLS_PER_UNIT * 1j, WINDOW_CELLS / 2 * (1 + 1j))
BATCH = 16  # Windows that are matched together.


def _window_tensors(tables: Sequence[Floats], to_cells: Sequence[Maps], options: MatchOptions) -> Tensors:
    """A distance tensor for each window, of the lines that its map in `to_cells` puts there."""
    lines = []
    for window, (rows, to_window) in enumerate(zip(tables, to_cells, strict=True)):
        start, end = apply(to_window, as_points(rows[:, :4].reshape(-1, 2, 2))).T
        lines.append(
            (np.full(len(start), window), start, end, whole((1 - rows[:, 4].clip(0, 1)) * options.faint_cost))
        )
    return Tensors(Lines(*map(np.concatenate, zip(*lines, strict=True))), len(tables), WINDOW)


def _placement_costs(
    tensors: Tensors, start: Points, end: Points, maps: Maps, options: MatchOptions
) -> Array:
    """The chamfer cost of all of a part's subsegments, by length, plus a price for its distortion."""
    maps = maps[:, :, None]
    turned = rotor(maps)
    distortion = options.turn_price * norm2(unit(turned) - 1) + options.stretch_price * (
        (norm(turned) - 1) ** 2 + norm2(skew(maps))
    )
    chamfer = tensors.line_costs(np.arange(len(maps))[:, None, None], apply(maps, start), apply(maps, end))
    return total(norm(end - start) * (chamfer / WINDOW.max_cost + distortion))


class PartModel:
    def __init__(self, table: PartTable, /) -> None:
        parents, joints, knots, owners, pairs = table
        self.parents, unit_joints = checked_parts(parents, joints)
        self._joints = apply(UNIT_TO_CELLS, unit_joints)
        self._knots = [apply(UNIT_TO_CELLS, checked_knots(segment)) for segment in knots]
        self._owners = checked(owners, (len(knots),), "owners", np.int32)
        self._pairs = checked(pairs, (ANY, 2), "pairs", np.int32)
        require(np.isin(self._owners, range(len(self.parents))).all(), "owners: out of range")
        require(np.isin(self._pairs, range(len(knots))).all(), "pairs: out of range")
        # The subsegments of all segments, end to end.
        self._lengths = whole([len(segment) - 1 for segment in self._knots])
        self._start = np.array([knot for segment in self._knots for knot in segment[:-1]], np.complex64)
        self._end = np.array([knot for segment in self._knots for knot in segment[1:]], np.complex64)
        self._part = self._owners.repeat(self._lengths)

    def _chains(self, tensors: Tensors, options: MatchOptions) -> list[Chains]:
        """Matches and chains each segment's subsegments.

        A subsegment of a limb is looked for in a wider area the farther it lies from the limb's joint.
        """
        limbs: list[int] = []
        for part, parent in enumerate(self.parents):
            limbs.append(limbs[parent] if parent > 0 else part)
        limb = whole(limbs)[self._part]
        arm = norm(midpoint(self._start, self._end) - self._joints[limb]) * (limb > 0)
        reach, turns = (
            whole(options.root_reach_cells + options.reach_per_arm * arm),
            np.where(limb > 0, options.limb_turns, options.root_turns),
        )
        matches = match_subsegments(tensors, self._start, self._end, reach, turns, options)
        return [
            match_segment(
                knots, LineMatches(*(values[:, end - len(knots) + 1 : end] for values in matches)), options
            )
            for knots, end in zip(self._knots, self._lengths.cumsum(), strict=True)
        ]

    def _votes(
        self, part: int, chains: Sequence[Chains], windows: int, options: MatchOptions
    ) -> tuple[Maps, Array]:
        models, matches = [], []
        for a, b in self._pairs[self._owners[self._pairs[:, 0]] == part]:
            models.append((self._knots[a][0], self._knots[a][-1], self._knots[b][-1]))
            matches.append(joined_chains(chains[a], chains[b], options))
        for alone in np.setdiff1d(np.flatnonzero(self._owners == part), self._pairs):
            knots = self._knots[alone]
            models.append(
                (knots[0], midpoint(knots[(len(knots) - 1) // 2], knots[len(knots) // 2]), knots[-1])
            )
            matches.append(match_halves(chains[alone], options))
        if not models:
            return np.zeros((windows, 0, 2, 3), np.float32), np.zeros((windows, 0), bool)
        points, costs = (np.stack(values, axis=1) for values in zip(*matches, strict=True))
        return voted_maps(
            consistent_pairs(np.array(models, np.complex64), points, costs, options),
            self._joints[part],
            options,
        )

    def place(self, tensors: Tensors, options: MatchOptions) -> Maps:
        chains, windows = self._chains(tensors, options), tensors.distances.shape[-1]
        # A hidden part gets no votes. It may stay as proposed, or move with its parent.
        as_proposed = np.tile(IDENTITY, (windows, 1, 1, 1)), np.ones((windows, 1), bool)
        maps: list[Maps] = []
        costs: list[Array] = []
        for part, parent in enumerate(self.parents):
            inherited = as_proposed if parent < 0 else (maps[parent], costs[parent] < np.inf)
            voted = self._votes(part, chains, windows, options)
            part_maps, exists = (np.concatenate(both, axis=1) for both in zip(voted, inherited, strict=True))
            in_part = self._part == part
            maps.append(part_maps)
            costs.append(
                np.where(
                    exists,
                    _placement_costs(tensors, self._start[in_part], self._end[in_part], part_maps, options),
                    np.inf,
                )
            )
        chosen = choose_placements(self.parents, self._joints, maps, costs, options.joint_price)
        return np.stack(
            [choices[np.arange(windows), k] for choices, k in zip(maps, chosen, strict=True)], axis=1
        )


def match_parts(
    sketches: tuple[PartModel, ...],
    layers: tuple[Layer, ...],
    starts: Starts,
    options: MatchOptions,
    threads: int,
    /,
) -> Floats:
    starts = checked_starts(starts, len(sketches), len(layers))
    bends = np.tile(IDENTITY, (len(starts.poses), MAX_PARTS, 1, 1))
    for sketch, rows in batches(starts, BATCH):
        levels = [layers[k].grid.level for k in starts.layer[rows]]
        windows = compose(UNIT_TO_CELLS, inverse(starts.poses[rows]))
        to_cells = [
            compose(window, IDENTITY * level.edge_px) for window, level in zip(windows, levels, strict=True)
        ]
        maps = sketches[sketch].place(
            _window_tensors([level.lines for level in levels], to_cells, options), options
        )
        bends[rows, : maps.shape[1]] = compose(compose(inverse(UNIT_TO_CELLS), maps), UNIT_TO_CELLS)
    return bends


def match_subsegment(
    lines: ArrayLike, expected: ArrayLike, reach: int, turns: int, options: MatchOptions, /
) -> Floats:
    tensors = _window_tensors([checked(lines, (ANY, 5), "lines")], [IDENTITY], options)
    ends = as_points(checked(expected, (4,), "expected").reshape(2, 1, 2))
    start, end, cost = (
        values[0, 0]
        for values in match_subsegments(tensors, ends[0], ends[1], whole([reach]), whole([turns]), options)
    )
    return np.asarray(np.column_stack([as_pairs(start), as_pairs(end), cost])[cost < np.inf])
