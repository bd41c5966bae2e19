"""Pairs a frame's objects with the earlier ones, after estimating the motion that they share.

A belt or a jolt may move every object by more than its own length, so nearness alone does not tell.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints

REACH = 0.75  # How far an object may lie from where it is expected, in diagonals of its box.
REACH_PER_ABSENT_FRAME = 0.03  # Diagonals added to that for each frame in which it was not seen.
MOST_GROWTH = 1.6  # The greatest ratio of its diagonals in two sightings, either way.
# A shift is a motion that several objects share, beyond the one that was expected.
LONGEST_SHIFT = 0.5  # As a share of the frame. After a longer one, most objects would be seen only once.
CLOSE_ENOUGH = 0.4  # No shift is sought if every object lies within this share of its reach.
SHARED_REACH = 0.25  # An object follows a shift if it then lies within this share of its reach.
# The shift with the least cost is taken. An object that vanishes or appears in full view costs 1.
SHIFT_COST = 0.7  # The cost of each diagonal of a shift's length.
FIRST_SHIFT_COST = 0.15  # The same while the objects' speed is unknown.
SEPARATE_MOTION_COST = 0.05  # The extra cost of a new object that does not move with the others.
CROSSING_COST = 0.5  # The cost of an object that only the shift takes into the frame, or out of it.
PROBES = 6  # Shifts are tried that lead from one of so many earlier objects to a found one.
SHIFTS_PER_PROBE = 24  # The most shifts that are tried from each, shortest first.


class Boxes(NamedTuple):
    centres: Floats
    sizes: Floats  # Width and height.
    labels: np.ndarray

    @property
    def diagonals(self) -> Floats:
        return np.asarray(np.maximum(np.hypot(*self.sizes.T), 1))


class Association:
    """Rows are the earlier objects, at their `expected` places. Columns are the objects that were `found`.

    `absent` counts the frames since each earlier one was seen, and `is_new` says that it has no speed yet.
    `flow` is the motion that was expected of them all, in pixels.
    """

    def __init__(
        self, expected: Boxes, absent: Ints, is_new: Flags, found: Boxes, flow: Floats, frame: tuple[int, int]
    ) -> None:
        self._expected, self._absent, self._is_new = expected, absent, is_new
        self._found, self._flow, self._frame = found, flow, frame
        self._offsets = found.centres - expected.centres[:, None]
        self._reach = expected.diagonals * (REACH + REACH_PER_ABSENT_FRAME * absent)
        is_alike = np.abs(np.log(found.diagonals / expected.diagonals[:, None])) < np.log(MOST_GROWTH)
        self._is_open = is_alike & (expected.labels[:, None] == found.labels)

    def solve(self) -> tuple[dict[int, int], Floats]:
        """The row that is paired with each column, for those that have one; and the shift that most objects
        share.
        """
        present = self._absent == 0
        shared = self._best_shift(present)
        rows = self._pair(shared, np.ones_like(present))
        if shared.any():  # Objects beside the belt have not moved with it.
            rows |= self._pair(np.zeros(2), np.ones_like(present))
        # New objects may move in a way of their own, as on a second belt.
        while (shift := self._best_shift(present & self._is_new)).any():
            if not (more := self._pair(shift, present & self._is_new)):
                break
            rows |= more
        return rows, shared

    def _gaps(self, shift: Floats) -> Floats:
        """The distance from each earlier object, after the shift, to each found one, as a share of its reach.

        It is infinite where the two cannot be paired.
        """
        gaps = np.linalg.norm(self._offsets - shift, axis=2) / self._reach[:, None]
        return np.where(self._is_open, gaps, np.inf)

    def _pair(self, shift: Floats, allowed: Flags) -> dict[int, int]:
        """Pairs the `allowed` rows with columns in reach, and takes each pair out of all later pairing.

        Near pairs come first, and objects that were just seen come before absent ones.
        """
        gaps = self._gaps(shift)
        rows, columns = np.nonzero((gaps < 1) & allowed[:, None])
        order = np.argsort(gaps[rows, columns] + REACH_PER_ABSENT_FRAME * self._absent[rows], kind="stable")
        pairs = {}
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if self._is_open[row, column]:
                pairs[column] = row
                self._is_open[row] = self._is_open[:, column] = False
        return pairs

    def _best_shift(self, voters: Flags) -> Floats:
        """The shift of the `voters` that has the least cost: for the objects it leaves unpaired, and for its
        length.
        """
        rows = np.flatnonzero(voters & self._is_open.any(axis=1))
        columns, none = np.flatnonzero(self._is_open.any(axis=0)), np.zeros(2)
        if not len(rows):
            return none
        # Weigh a new object less, since it may still be paired by a motion of its own.
        alone = np.where(
            self._is_new[:, None], SEPARATE_MOTION_COST + FIRST_SHIFT_COST * REACH * self._gaps(none), 1
        )
        stakes = np.concatenate([alone.min(axis=1)[rows], alone.min(axis=0)[columns]]).clip(max=1)
        places = np.concatenate([self._expected.centres[rows], self._found.centres[columns] - self._flow])
        sizes = np.concatenate([self._expected.sizes[rows], self._found.sizes[columns]])
        ways = np.repeat([[1], [-1]], [len(rows), len(columns)], axis=0)

        def costs(shift: Floats) -> Floats:
            """The cost of each earlier object, then of each found one. One that left or entered needs no
            partner.
            """
            gaps = self._gaps(shift) / (SHARED_REACH if shift.any() else 1)
            misses = np.concatenate([gaps.min(axis=1)[rows], gaps.min(axis=0)[columns]])
            # Crossing is not free, or a long shift would explain anything by emptying the frame.
            in_view = np.maximum(
                self._in_view(places + ways * shift, sizes), CROSSING_COST * self._in_view(places, sizes)
            )
            return np.asarray(np.minimum(misses, in_view))

        if costs(none).max() < CLOSE_ENOUGH:
            return none
        shifts = [none]
        for row in rows[:: math.ceil(len(rows) / PROBES)]:
            offsets = self._offsets[row, self._is_open[row]]
            offsets = offsets[(np.abs(offsets) <= np.multiply(self._frame, LONGEST_SHIFT)).all(axis=1)]
            shifts.extend(offsets[np.argsort(np.hypot(*offsets.T))[:SHIFTS_PER_PROBE]])
        cost_per_diagonal = FIRST_SHIFT_COST if self._is_new[rows].all() else SHIFT_COST
        cost_per_px = cost_per_diagonal / float(np.median(self._expected.diagonals[rows]))
        best = min(shifts, key=lambda shift: costs(shift) @ stakes + cost_per_px * np.hypot(*shift))
        # If only one object follows the shift, and all are in reach without it, that object merely swerved.
        followers = np.count_nonzero(self._gaps(best)[rows].min(axis=1) < SHARED_REACH)
        return none if followers < 2 and costs(none).max() < 1 else best

    def _in_view(self, centres: Floats, sizes: Floats) -> Floats:
        """From 1 for a box that is wholly in the frame, to 0 for one whose centre is not."""
        margins = np.minimum(centres, self._frame - centres) / np.maximum(sizes / 2, 1)
        return np.asarray(margins.min(axis=1).clip(0, 1))
