"""A sketch as the tracer sees it: evenly spaced points in the unit frame. See cpp/trace/outline.h."""

import numpy as np

from ..backends.constants import MAX_OUTLINE_POINTS, MAX_PARTS, MODES
from ..backends.structs import OutlineTable, Probes
from .checks import checked, checked_indices, checked_points, require
from .geometry import Maps, Points, apply


class Outline:
    def __init__(self, table: OutlineTable, /) -> None:
        self.points = checked_points(table.points, "points")
        count = self.count = len(self.points)
        require(4 <= count <= MAX_OUTLINE_POINTS, "points: too few or too many")
        self.previous, self.next, self.far_previous, self.far_next, self.facing = (
            checked_indices(getattr(table, name), count, count, name)
            for name in ("previous", "next", "far_previous", "far_next", "facing")
        )
        self.part, self.direction = (
            checked_indices(getattr(table, name), count, MAX_PARTS, name) for name in ("part", "direction")
        )
        self.weight, self.inward, self.smooth, self.turning, self.width = (
            checked(getattr(table, name), (count,), name)
            for name in ("weight", "inward", "smooth", "turning", "width")
        )
        self.inner_room, self.outer_room = (
            checked(getattr(table, name), (count,), name) for name in ("inner_room", "outer_room")
        )
        self.probes = [
            self._checked(probes) for probes in (table.inside_probes, table.near_probes, table.far_probes)
        ]
        self.border = self._checked(table.border)
        self.basis = checked(table.basis, (count, 2, MODES), "basis")
        require(1e-4 <= table.spacing <= 1, "spacing: out of range")
        self.spacing = np.float32(table.spacing)
        self.parts = int(self.part.max()) + 1

    def _checked(self, probes: Probes) -> Probes:
        offsets = checked_points(probes.offsets, "offsets")
        require(0 < len(offsets) <= MAX_OUTLINE_POINTS, "probes: too few or too many")
        return Probes(checked_indices(probes.anchors, len(offsets), self.count, "anchors"), offsets)

    def tangents(self, shape: Points) -> Points:
        return shape[..., self.next] - shape[..., self.previous]

    def articulated(self, part_maps: Maps) -> Points:
        """With each part under its own map, and the steps at the joints smoothed out."""
        moves = apply(part_maps[:, self.part], self.points) - self.points
        before, after = self.previous, self.next
        near = (before[before], before, np.arange(self.count), after, after[after])
        return np.asarray(self.points + np.sum([moves[:, index] for index in near], axis=0) * 0.2)
