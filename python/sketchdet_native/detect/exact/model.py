"""One appearance of a sketch, as the tables of `cpp/exact/model.h`.

Model coordinates are the pixels of its finest picture, counted from the middle of its edges.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from ...arrays import Floats
from ...backends import Kernels
from ...backends.constants import FEATURE_GROUP, FEATURE_GROUPS
from ...backends.handles import Pyramid
from ..options import Poses
from .looks import Appearance, Look
from .patch import make_patch, probe_places, swatches
from .restarts import periods
from .settings import SETTINGS
from .symmetry import find_symmetry, key_points
from .tables import Resolution, bare_points, even_sample, ground_sides, hull_of, point_count, with_map

WIDE_MAP_PX = 200  # From this diagonal on, an edge is expected within two pixels of its place, not one.
SYMMETRY_PX = 400  # The diagonal at which symmetry is sought.
DRAWN_PICTURE_PX = 300  # The diagonal at which a drawing's appearance is taken.
# The choices for the scan's cells along the diagonal, cheapest first.
CELLS_ACROSS = (16, 23, 32, 45, 64, 90)
# A slender model gets more cells along the diagonal, to have so many across its width.
CELLS_ACROSS_WIDTH = 4.5
MOST_CELLS_FOR_WIDTH = 32  # The most cells along the diagonal that it gets for that reason.
CLEAR_RESPONSE = 0.62  # Cells are fine enough once the scan scores this on the model's own picture.
SOLID_RESPONSE = 0.85  # The score that is assumed there, for a solid whose picture lacks some of its edges.
# A model determines its scale if growing moves its edges by this mean square, beyond what a shift explains.
# For a disc that figure is 1.
LEAST_GROWTH = 0.04
# A drawn edge that shows at a distance in this range from its place has merged with a neighbouring edge.
# Its point is moved to where it shows.
LEAST_MERGED_PX = 0.3
MOST_MERGED_PX = 1.3


class NoEdgesError(Exception):
    pass


def upright_at(centre: Floats) -> Floats:
    """The pose of a model in its own picture, as a list of one."""
    return np.array([[[1, 0, centre[0]], [0, 1, centre[1]], [0, 0, 0]]], np.float32)


class ExactModel:
    """`origin` is the sketch's origin. `core` is the kernels' copy of the model, made from these
    attributes.
    """

    def __init__(
        self, appearance: Appearance, origin: tuple[float, float], poses: Poses, kernels: Kernels
    ) -> None:
        if not appearance.looks:
            raise NoEdgesError
        self.kernels, self.kind, self.example_scale = kernels, appearance.kind, appearance.example_scale
        self.colour_gradients, self.has_tones = appearance.colour_gradients, appearance.has_tones
        self.has_colours, self.has_ground = appearance.has_colours, appearance.has_ground
        finest = appearance.looks[0]
        middle = np.average(finest.edges.places, axis=0, weights=finest.edges.weights).round(3)
        # A model unit in the sketch's units, and the model's origin in the sketch's coordinates.
        self.unit, self.centre = finest.unit, finest.corner + middle * finest.unit
        self.origin = (origin - self.centre) / self.unit
        self.hull = hull_of((finest.expected if self.kind == "solid" else finest.edges).places - middle)
        self.diagonal = max(float(np.hypot(*np.ptp(self.hull, axis=0))), 4)
        self.radius = max(float(np.hypot(*self.hull.T).max()), 2)

        pictures = {id(look.picture): look.picture for look in appearance.looks}
        pyramids = {
            key: kernels.make_pyramid(pixels, self.colour_gradients, 1) for key, pixels in pictures.items()
        }
        taught = [
            (look, pyramids[id(look.picture)], resolution)
            for look in appearance.looks
            if (resolution := self._resolution(look, pyramids[id(look.picture)]))
        ]
        if not taught:
            raise NoEdgesError
        self.resolutions = [resolution for _, _, resolution in taught]
        self.pixels = np.array([resolution.pixel for resolution in self.resolutions])
        self.polar = bool(np.mean(self.resolutions[0].polar) > 0.95)
        self.cell, self.example_response = self._cell(taught, appearance.is_pictured)
        self._teach_appearance(
            taught[0 if self.kind == "shown" else self.resolution_for(DRAWN_PICTURE_PX / self.diagonal)][0]
        )
        symmetric = self.resolutions[self.resolution_for(SYMMETRY_PX / self.diagonal)]
        self.symmetry = find_symmetry(symmetric, poses.mirror, poses.stretch > 1)
        self.periods = periods(symmetric)
        keys = key_points(symmetric, self.symmetry)
        self.twins, self.keys = self.symmetry.affine_maps(), [symmetric.take(keys)] if len(keys) else []
        self.core = kernels.ExactModel(self)

    def resolution_for(self, scale: float) -> int:
        """The index of the resolution that is nearest to `scale` pixels per model unit."""
        return min(int(self.pixels.searchsorted(math.sqrt(0.5) / scale)), len(self.pixels) - 1)

    @property
    def tells_scale(self) -> bool:
        """Whether growing moves the edges in a way that no shift does. It hardly moves a needle's."""
        points = self.resolutions[0]
        growth = (points.places * points.normals).sum(axis=1) / self.radius
        left = growth - points.normals @ np.linalg.lstsq(points.normals, growth, rcond=None)[0]
        return bool(np.mean(left**2) > LEAST_GROWTH)

    def features(self, index: int, left_out: Floats | None = None) -> Floats:
        """The points that the scan looks for, at one resolution: rows of x, y and the normal.

        With `left_out`, which is a band at one side of the model, the points in that band are skipped.
        """
        points = self.resolutions[index]
        rows = np.c_[points.places, points.normals]
        if left_out is not None and (is_kept := points.places @ left_out[:2] < left_out[2]).any():
            rows = rows[is_kept]
        return np.resize(rows, (FEATURE_GROUP * FEATURE_GROUPS, 4))

    def _teach_appearance(self, look: Look) -> None:
        zoom, centre = self.unit / look.unit, (self.centre - look.corner) / look.unit
        self.picture, self.to_picture = look.picture, np.c_[zoom * np.eye(2), centre]
        self.patch = make_patch(look, self.hull, self.to_picture, self.has_ground, self.kind == "solid")
        self.probe_places, self.probe_pixel = probe_places(self.patch), self.diagonal / CELLS_ACROSS[1]
        places, self.swatch_colours = swatches(look)
        self.swatch_places = (places - centre) / zoom

    def _resolution(self, look: Look, pyramid: Pyramid) -> Resolution | None:
        """The look's edge points and map; or None if the kernels see none of its edges clearly.

        Each point is moved to where the kernels find it in the model's own picture. Any bias of theirs is
        then the same in the model as in a photo, and cancels.
        """
        centre, edges, fit = (self.centre - look.corner) / look.unit, look.edges, SETTINGS.fit
        bare = self.kernels.EdgeModel([bare_points(edges, look.level, centre)], 1)
        found = self.kernels.measure_edges(bare, 0, pyramid, look.level, upright_at(centre), 1.0, 1)
        offset, slope, skew, softness = (table[0, : len(edges.places)] for table in found[:4])
        clear = (slope > fit.faintest_slope) & (skew < 0.75 * fit.most_skew)
        if self.kind == "solid":
            offset = np.where(
                clear & (np.abs(offset) > LEAST_MERGED_PX) & (np.abs(offset) < MOST_MERGED_PX), offset, 0
            )
            clear, slope = clear | (slope == 0), np.ones_like(slope)  # An open stroke is not in the picture.
        else:
            clear &= np.abs(offset) < 1
        if not clear.any():
            return None
        edges = edges._replace(
            places=edges.places + edges.normals * (offset * 2.0**edges.levels)[:, None]
        ).take(clear)
        chosen, ratio = even_sample(edges, look.level, point_count(edges)), look.unit / self.unit
        points = replace(
            bare_points(edges.take(chosen), look.level, centre),
            contrast=slope[clear][chosen],
            ground_side=ground_sides(edges.take(chosen), look.ground, look.level),
            length=look.length_px * 2**look.level,
            softness=float(softness[clear][chosen].mean()),
        )
        diagonal_px = self.diagonal / ratio / 2**look.level
        if diagonal_px <= 1.5 * SETTINGS.cues.fine_diagonal_px:
            points = with_map(
                points, look.expected, look.zone, look.level, centre, 1 + (diagonal_px > WIDE_MAP_PX)
            )
        return points.scaled(ratio)

    def _cell(self, taught: list[tuple[Look, Pyramid, Resolution]], is_pictured: bool) -> tuple[float, float]:
        """The largest cell in which the scan sees the model, in model units; and its score on its own
        picture.
        """
        width = max(min(cv2.minAreaRect(self.hull)[1]), 1e-3)
        least = min(CELLS_ACROSS_WIDTH * self.diagonal / width, MOST_CELLS_FOR_WIDTH)
        if not is_pictured:
            return self.diagonal / next(count for count in CELLS_ACROSS if count >= least), SOLID_RESPONSE
        tried = []
        for cells in (count for count in CELLS_ACROSS if count >= least):
            index = self.resolution_for(cells * 2.5 / self.diagonal)
            look, pyramid, points = taught[index]
            cell_px = 3 if self.diagonal / points.pixel >= 3 * cells else 2
            margin = math.ceil(self.radius / points.pixel / cell_px) + 2
            responses = self.kernels.make_responses(
                pyramid, look.level, cell_px, self.polar, margin, SETTINGS.responses, 1
            )
            to_cells = np.eye(2, 3)[None] / (points.pixel * cell_px)
            peaks = self.kernels.scan_responses(
                responses, self.features(index), to_cells, [1], 0.1, 1, SETTINGS.scan, 1
            )
            tried.append((self.diagonal / cells, float(peaks.scores.max(initial=0.1))))
            if tried[-1][1] >= CLEAR_RESPONSE or index == 0:
                break
        # Finer cells are slower, so they must score clearly better.
        return max(tried, key=lambda trial: trial[1] * trial[0] ** 0.1)
