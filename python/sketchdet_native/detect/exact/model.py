"""One appearance of a sketch, ready for the exact matcher's kernels.

Model coordinates are the pixels of its finest picture, counted from the middle of its edges.
"""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np

from ...arrays import Flags, Floats
from ...backends import Kernels
from ...backends.structs import Profiles
from ...sketch.example.edges import Edges
from ...sketch.raster import square
from ..options import Poses
from .appearance import Appearance, Look
from .covers import make_covers, may_touch
from .restarts import long_axis, loose_moves, slides
from .settings import FIT, RESPONSES, SCAN
from .symmetry import find_symmetry, key_points
from .tables import (
    GOLDEN,
    OBJECT,
    UNKNOWN,
    Resolution,
    bare_points,
    even_sample,
    hull_of,
    point_count,
    with_map,
)
from .tones import Tones

LARGEST_JUDGED_PX = 1100  # The diagonal beyond which a verdict is made at a coarser level.
WIDE_MAP_PX = 200  # From this diagonal on, an edge is expected within two pixels of its place, not one.
SYMMETRY_PX = 400  # The diagonal at which symmetry is sought.
CELLS_ACROSS = (
    16,
    23,
    32,
    45,
    64,
    90,
)  # The least that the scan may have along the diagonal, in order of cost.
CELLS_ACROSS_WIDTH, MOST_FOR_WIDTH = 4.5, 32  # A slender model needs more, to keep some across its width.
CLEAR_RESPONSE = 0.62  # The scan's score on the model's own picture, for cells to be fine enough.
FEATURES = 64
SIDES, COVERED_SHARE = 4, 0.45
TELLING_GROWTH = 0.04  # A disc has 1.
MERGED_PX = (0.3, 1.3)  # A drawn edge that shows this far from its place has merged with another.
TONE_DIAGONAL_PX, TONE_POINTS = 45, 320
AMPLE_TONES = 200  # Pixels of a region.
OUTER_TONES_PX = 7  # How far the ground is taken in, at that diagonal.


class NoEdgesError(Exception):
    pass


def upright_at(centre: Floats) -> Floats:
    """The one pose of a model in its own picture."""
    return np.array([[[1, 0, centre[0]], [0, 1, centre[1]], [0, 0, 0]]], np.float32)


class ExactModel:
    def __init__(self, appearance: Appearance, poses: Poses, kernels: Kernels) -> None:
        self.kernels, self.poses, self.colour, self.kind = kernels, poses, appearance.colour, appearance.kind
        if not appearance.looks:
            raise NoEdgesError
        finest, self.own_scale = appearance.looks[0], appearance.own_scale
        middle = np.average(finest.edges.places, axis=0, weights=finest.edges.weights).round(3)
        # A model unit in the sketch's units, and the model's origin in its coordinates.
        self.unit, self.centre = finest.unit, finest.corner + middle * finest.unit
        self.hues, self.middle = appearance.hues, middle  # That origin in the finest picture.
        self.hull = hull_of((finest.expected if self.kind == "solid" else finest.edges).places - middle)
        self.diagonal = max(float(np.hypot(*np.ptp(self.hull, axis=0))), 4)
        self.radius = max(float(np.hypot(*self.hull.T).max()), 2)

        shown = kernels.make_pyramid(finest.picture, self.colour, 1)
        pyramids = [
            shown if look.picture is finest.picture else kernels.make_pyramid(look.picture, self.colour, 1)
            for look in appearance.looks
        ]
        taught = [
            (look, pyramid, own)
            for look, pyramid in zip(appearance.looks, pyramids, strict=True)
            if (own := self._resolution(look, pyramid))
        ]
        if not taught:
            raise NoEdgesError
        self.resolutions = [own for _, _, own in taught]
        self.pixels = np.array([own.pixel for own in self.resolutions])
        # Of the edges, in model units.
        self.lengths = [float(look.edges.weights.sum()) * own.pixel for look, _, own in taught]
        self.edges = kernels.EdgeModel(self.resolutions, self.diagonal)
        self.polar = bool(np.mean(self.resolutions[0].polar) > 0.95)
        self.features = cache(self._features)
        self.cell, self.own_response = self._cell(taught)
        look, pyramid, _ = taught[self.resolution_for(TONE_DIAGONAL_PX / self.diagonal)]
        inside, known = look.zone == OBJECT, look.zone != UNKNOWN
        self.tones = self.outer_tones = None
        if appearance.toned or self.kind == "solid":
            # Where the edges enclose little, as along one strip, the plain area around them has tones too.
            self.tones = self._tones(look, pyramid, inside, known)
        if appearance.toned and (known & ~inside).any():
            # What tells a mottled part may be only its contrast with the ground.
            around = known & (cv2.dilate(inside.view(np.uint8), square(2 * OUTER_TONES_PX + 1)) > 0)
            around[:, [0, -1]] = False
            self.outer_tones = self._tones(look, pyramid, around)

        self.symmetry_index = self.resolution_for(SYMMETRY_PX / self.diagonal)
        self.symmetry = find_symmetry(self.resolutions[self.symmetry_index], poses.mirror, poses.stretch > 1)
        # Tables that only some resolutions need, made on first use.
        self.axis = long_axis(self.resolutions[0])
        self.slides = slides(self.axis, self.radius)
        self.loose_moves = (
            loose_moves(self.resolutions[0], self.radius) if poses.tilt else np.zeros((0, 3, 3))
        )
        self.keys = cache(self._keys)
        self.covers = cache(lambda index: make_covers(self.resolutions[index]))
        self.may_touch = cache(lambda index, ink: may_touch(self.resolutions[index], ink))

    def resolution_for(self, scale: float) -> int:
        """The one whose pixels are nearest to those of a level in which a model unit spans `scale`."""
        return min(int(self.pixels.searchsorted(math.sqrt(0.5) / scale)), len(self.pixels) - 1)

    @property
    def tells_scale(self) -> bool:
        """Whether growing moves the edges in a way that no shift does. It hardly moves a needle's."""
        own = self.resolutions[0]
        growth = (own.places * own.normals).sum(axis=1) / self.radius
        left = growth - own.normals @ np.linalg.lstsq(own.normals, growth, rcond=None)[0]
        return bool(np.mean(left**2) > TELLING_GROWTH)

    def _features(self, index: int, covered: int | None = None) -> Floats:
        """What the scan looks for: of the whole model, or with one of its `SIDES` left out."""
        own = self.resolutions[index]
        rows = np.c_[own.places, own.normals]
        if covered is not None:
            axes = np.linalg.eigh(np.cov(own.places.T))[1]
            along = own.places @ axes[:, covered // 2] * (-1) ** covered
            rows = rows[along <= np.quantile(along, 1 - COVERED_SHARE)]
        return np.resize(rows, (FEATURES, 4))

    def _keys(self, index: int) -> Any:
        """The points that tell symmetric poses apart, or None if they are equivalent."""
        own = self.resolutions[index]
        keys = key_points(own, self.symmetry)
        return self.kernels.EdgeModel([own.take(keys)], self.diagonal) if len(keys) else None

    def _measured(self, edges: Edges, look: Look, pyramid: Any) -> tuple[Resolution, Profiles]:
        centre = (self.centre - look.corner) / look.unit
        points = bare_points(edges, look.level, centre)
        model = self.kernels.EdgeModel([points], 1)
        return points, self.kernels.measure_edges(model, 0, pyramid, look.level, upright_at(centre), 1.0, 1)

    def _resolution(self, look: Look, pyramid: Any) -> Resolution | None:
        """Each point is put where the kernels find it in its own picture, so that their bias cancels."""
        centre, edges = (self.centre - look.corner) / look.unit, look.edges
        _, found = self._measured(edges, look, pyramid)
        offset, slope, skew = (
            each[0, : len(edges.places)] for each in (found.offset, found.slope, found.skew)
        )
        clear = (slope > FIT.faintest_slope) & (skew < 0.75 * FIT.most_skew)
        if self.kind == "solid":
            offset = np.where(
                clear & (np.abs(offset) > MERGED_PX[0]) & (np.abs(offset) < MERGED_PX[1]), offset, 0
            )
            clear, slope = clear | (slope == 0), 0 * slope  # An open stroke is not in the picture.
        else:
            clear &= np.abs(offset) < 1
        if not clear.any():
            return None
        edges = edges._replace(
            places=edges.places + edges.normals * (offset * 2.0**edges.levels)[:, None]
        ).take(clear)
        chosen = even_sample(edges, look.level, point_count(edges))
        points = replace(bare_points(edges.take(chosen), look.level, centre), contrast=slope[clear][chosen])
        ratio = look.unit / self.unit
        diagonal_px = self.diagonal / ratio / 2**look.level
        if diagonal_px <= LARGEST_JUDGED_PX * 1.5:
            points = with_map(
                points, look.expected, look.zone, look.level, centre, 1 + (diagonal_px > WIDE_MAP_PX)
            )
        return points.scaled(ratio)

    def _tones(self, look: Look, pyramid: Any, *regions: Flags) -> Tones | None:
        """Over the first of the regions that is large enough."""
        for region in regions:
            rows, columns = np.nonzero(region)
            if len(rows) >= AMPLE_TONES:
                break
        if len(rows) < FEATURES:
            return None
        chosen = (np.arange(TONE_POINTS) * GOLDEN % 1 * len(rows)).astype(int)
        places, ones = (np.c_[columns, rows][chosen] + 0.5) * 2**look.level, np.ones(TONE_POINTS)
        grid = Edges(
            places, np.c_[ones, 0 * ones], ones, np.full(TONE_POINTS, look.level), ones < 0, ones < 0
        )
        centre = (self.centre - look.corner) / look.unit
        points, pose = bare_points(grid, look.level, centre), upright_at(centre)
        ratio = look.unit / self.unit
        pose[:, :2, :2] /= ratio
        return Tones(points.scaled(ratio), self.radius, pyramid, look.level, pose, self.kernels)

    def _cell(self, taught: list[tuple[Look, Any, Resolution]]) -> tuple[float, float]:
        """The largest cell, in model units, in which the scan sees the model in its own picture; and its
        score.
        """
        width = max(min(cv2.minAreaRect(self.hull)[1]), 1e-3)
        least = min(CELLS_ACROSS_WIDTH * self.diagonal / width, MOST_FOR_WIDTH)
        tried = []
        for cells in (count for count in CELLS_ACROSS if count >= least):
            index = self.resolution_for(cells * 2.5 / self.diagonal)
            look, pyramid, own = taught[index]
            cell_px = 3 if self.diagonal / own.pixel >= 3 * cells else 2
            margin = math.ceil(self.radius / own.pixel / cell_px) + 2
            responses = self.kernels.make_responses(
                pyramid, look.level, cell_px, self.polar, margin, RESPONSES, 1
            )
            to_cells = np.eye(2, 3)[None] / (own.pixel * cell_px)
            peaks = self.kernels.scan_responses(
                responses, self.features(index), to_cells, [1], 0.1, 1, SCAN, 1
            )
            tried.append((self.diagonal / cells, float(peaks.scores.max(initial=0))))
            if tried[-1][1] >= CLEAR_RESPONSE or index == 0:
                break
        return max(tried, key=lambda each: each[1] * each[0] ** 0.1)  # Finer cells must earn their cost.
