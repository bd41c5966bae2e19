"""A sketch as the tracer sees it: evenly spaced points in the unit frame. See cpp/trace/outline.h."""

import numpy as np

from ..arrays import Floats, Ints
from .checks import checked, checked_points, require
from .geometry import Maps, Points, apply

MODES = 32
MAX_POINTS = 256
MAX_PARTS = 16


class SampledOutline:
    def __init__(self, points: Floats, links: Ints, traits: Floats, basis: Floats, spacing: float, /) -> None:
        self.points = checked_points(points, "points")
        self.count, self.spacing = len(self.points), np.float32(spacing)
        fits = 4 <= self.count <= MAX_POINTS and 1e-4 < spacing <= 1
        require(fits, "the outline's size or spacing is out of range")
        links = checked(links, (7, self.count), "links", np.int32)
        fits = links.min() >= 0 and links[:5].max() < self.count and links[5:].max() < MAX_PARTS
        require(fits, "links: out of range")
        self.previous, self.next, self.far_previous, self.far_next, self.facing = links[:5]
        self.part, self.direction = links[5:]
        traits = checked(traits, (5, self.count), "traits")
        self.weight, self.inward, self.smooth, self.turning, self.width = traits
        self.basis = checked(basis, (self.count, 2, MODES), "basis")
        self.parts = int(self.part.max()) + 1

    def tangents(self, shape: Points) -> Points:
        return shape[..., self.next] - shape[..., self.previous]

    def articulated(self, part_maps: Maps) -> Points:
        """With each part under its own map, and the steps at the joints smoothed out."""
        moves = apply(part_maps[:, self.part], self.points) - self.points
        before, after = self.previous, self.next
        near = (before[before], before, np.arange(self.count), after, after[after])
        return np.asarray(self.points + np.sum([moves[:, index] for index in near], axis=0) * 0.2)
