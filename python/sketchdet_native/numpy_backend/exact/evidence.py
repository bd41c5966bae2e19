"""What one level of the photo shows of a fitted model's edges."""

from typing import Any

import numpy as np

from ...backends.constants import BESIDE_COUNT, BESIDE_PX, CLUTTER_CELLS
from ...backends.structs import Profiles
from ..geometry import Array, as_pairs, point, single, whole, within
from .clutter import clutter_of
from .cover import Cover
from .edge_model import EdgeModel, EdgePoints, Poses
from .profile import measure
from .pyramid import Pyramid
from .regression import weighted_mean

TINY = 1e-6  # Added to a divisor that may be 0.


def ramp(value: Any, none: Any, full: Any) -> Array:
    """0 at `none`, rising in a straight line to 1 at `full`, and constant beyond both."""
    return np.asarray(np.clip((value - none) / (full - none), 0, 1))


class EdgeEvidence:
    """`seen`, `merged`, `in_frame` and `visible` have a value from 0 to 1 for each point."""

    def __init__(
        self,
        pyramid: Pyramid,
        model: EdgeModel,
        pose: Poses,
        level: int,
        most_points: int | None,
        settings: Any,
    ) -> None:
        self.level, self.pose, self.settings = pyramid.at(level), pose.at_level(level), settings
        self.resolution = int(model.resolution_for(self.pose.scale))
        self.edges = model.at(self.resolution)
        self.points = self.edges.points.first(most_points)
        self.contrast, self.length_px = self.edges.contrast[:most_points], self.edges.length * self.pose.scale
        self.profiles, in_place = self._measure(self.points)
        self.slope = float(weighted_mean(self.profiles.slope, in_place))
        self.gain = float(self.slope * in_place.sum() / ((in_place * self.contrast).sum() + TINY))
        # Count an edge as missing if it is much fainter than expected. An edge with no fixed light side may
        # be fainter than the others, since its ground may have nearly the object's tone.
        faded = settings.cues.faded_share * self.gain * self.contrast * (0.25 + 0.75 * self.points.polar)
        faded = np.maximum(faded, 0.75 * settings.fit.faintest_slope)
        self.seen = in_place * ramp(self.profiles.slope, faded, 2 * faded)
        places = self.pose.to_photo(self.points.places)
        self.visible = self.in_frame = single(within(places, 0, 0, self.level.width, self.level.height))
        self.merged = self._merged(self.edges.ground_side[:most_points])

    def _measure(self, points: EdgePoints) -> tuple[Profiles, Array]:
        """The points' profiles, and how nearly each edge is in its place and direction, from 0 to 1."""
        near, skew = self.settings.cues.in_place_px, self.settings.fit.most_skew
        _, found = measure(self.level, points, self.pose, 1.2 * near)
        return found, ramp(np.abs(found.offset), 2 * near, near) * ramp(found.skew, 1.5 * skew, 0.85 * skew)

    def _merged(self, side: Array) -> Array:
        """Marks the unseen points of the outline that have the object's tone on both sides."""
        ahead, behind = self.profiles.ahead, self.profiles.behind
        middle = weighted_mean((ahead + behind) / 2, self.seen * side**2)
        outwards = (self.seen * side * (ahead - behind)).sum()
        is_inside = np.maximum((ahead - middle) * outwards, (behind - middle) * outwards) < 0
        return np.asarray(is_inside * (1 - self.seen) * side**2 * self.in_frame)

    def hide(self, cover: Cover) -> None:
        self.visible = self.in_frame * cover.shows(self.points.places)

    def weakest_direction(self) -> float:
        """The share of the edges that is seen, for the direction in which that share is least."""
        normals = as_pairs(self.points.normals).astype(float)
        (a, b), (_, c) = normals.T * (self.seen + self.merged / 2) @ normals
        (p, q), (_, r) = normals.T @ normals
        determinant = p * r - q * q + 1e-3
        half_trace = (a * r + c * p - 2 * b * q) / (2 * determinant)
        return float(half_trace - np.sqrt(max(half_trace**2 - (a * c - b * b) / determinant, 0)))

    def chance_of_edge(self) -> float:
        """How often an edge like the model's turns up a few pixels beside its place."""
        points = self.points.first(BESIDE_COUNT)
        aside = np.resize(single([BESIDE_PX, -BESIDE_PX]), len(points.step)) * points.step * self.edges.pixel
        found, in_place = self._measure(points._replace(places=points.places + aside * points.normals))
        faded = max(self.settings.cues.faded_share * self.slope, self.settings.fit.faintest_slope)
        return float((in_place * ramp(found.slope, faded, 2 * faded)).mean())

    def clutter_shares(self, cover: Cover) -> tuple[float, float, float, float]:
        """Unexplained edges: on the object, on what is visible of it, around it, and in its worst spot.

        The worst spot is a block of four cells, and its missing edges count too.
        """
        edges, length = self.edges, self.length_px
        cells, _, around = clutter_of(
            self.level, edges, self.pose, self.settings.cues.clutter_slope * self.slope
        )
        side = single(edges.zones.shape[::-1]) * (edges.pixel / CLUTTER_CELLS)
        rows, columns = np.indices((CLUTTER_CELLS, CLUTTER_CELLS)).reshape(2, -1) + 0.5
        in_view = cells * cover.shows(edges.corner + point(columns * side[0], rows * side[1]))
        per_point = length / len(self.seen)
        missing = np.maximum(self.visible * (1 - self.seen - self.merged), 0) * per_point
        x, y = whole((as_pairs(self.points.places - edges.corner) / side).clip(0, CLUTTER_CELLS - 1)).T
        wrong = (
            in_view + np.bincount(y * CLUTTER_CELLS + x, missing, CLUTTER_CELLS * CLUTTER_CELLS)
        ).reshape(CLUTTER_CELLS, CLUTTER_CELLS)
        worst = (wrong[:-1, :-1] + wrong[:-1, 1:] + wrong[1:, :-1] + wrong[1:, 1:]).max()
        shown = self.visible.sum() * per_point + TINY
        return (
            share(cells.sum(), length),
            share(in_view.sum(), shown),
            share(around, length),
            share(worst, shown),
        )


def share(part: Any, rest: Any) -> float:
    return float(part / (part + rest))
