"""All that was taught of one look of a rigid object, and the poses in which a search tries it."""

from typing import Any

from ...backends.constants import POINT_BLOCK, RESPONSE_MOST_MARGIN, SAMPLE_COUNT
from .. import appearance
from ..checks import ANY, require
from ..geometry import Array, as_points, single
from .cover import Cover
from .edge_model import EdgeModel, Poses, Resolution, check_not_singular
from .fields import array_field, bounded_field, field, points_field, real_field, whole_field
from .least_squares import Freedom
from .profile import read_tones_like
from .pyramid import make_pyramid
from .scan import FEATURES, checked_families

KINDS = ("shown", "solid", "lines")


class Patch:
    """The object on a small grid of pixels, which is how its appearance is compared."""

    def __init__(self, given: Any) -> None:
        height, width = whole_field(given, "height", 8, 1024), whole_field(given, "width", 8, 1024)
        self.shape = height, width
        count, cells = height * width, height * width // appearance.CELL_PX**2
        is_whole = height % appearance.CELL_PX == width % appearance.CELL_PX == cells % POINT_BLOCK == 0
        require(is_whole, "patch: must hold a multiple of 8 whole cells")
        self.pixel, self.places = real_field(given, "pixel", 1e-3), points_field(given, "places", count)
        self.tone_weights = bounded_field(given, "tone_weights", (count,), 0)
        self.body_weights = bounded_field(given, "body_weights", (count,), 0)
        self.cell_places = points_field(given, "cell_places", cells)
        self.cell_weights = bounded_field(given, "cell_weights", (cells,), 0)


class ExactModel(EdgeModel):
    def __init__(self, model: Any, /) -> None:
        self.kind = field(model, "kind")
        require(self.kind in KINDS, "kind: must be shown, solid or lines")
        super().__init__(field(model, "resolutions"), real_field(model, "diagonal", 1))
        self.radius, self.hull = real_field(model, "radius", 1), points_field(model, "hull")
        self.origin = as_points(array_field(model, "origin", (2,)))
        self.colour_gradients, self.polar, self.has_tones, self.has_colours, self.has_ground = (
            bool(field(model, name))
            for name in ("colour_gradients", "polar", "has_tones", "has_colours", "has_ground")
        )
        self.picture = make_pyramid(field(model, "picture"), self.has_colours or self.colour_gradients, 1)
        to_picture = check_not_singular(array_field(model, "to_picture", (2, 3)))
        self.in_picture = Poses.of(to_picture)
        self.patch = patch = Patch(field(model, "patch"))
        self.probe_pixel = real_field(model, "probe_pixel", 1e-3)
        self.probe_places = points_field(model, "probe_places", SAMPLE_COUNT)
        self.swatch_places = points_field(model, "swatch_places", SAMPLE_COUNT)
        self.swatch_colours = bounded_field(model, "swatch_colours", (SAMPLE_COUNT, 3), 0, 255)
        self.twins = check_not_singular(array_field(model, "twins", (ANY, 2, 3)))
        self.keys = [Resolution(keys) for keys in field(model, "keys")]
        require(len(self.hull) and len(self.twins), "a model needs edges, a hull and a pose")
        require(min(edges.length for edges in self.resolutions) >= 1e-3, "length: out of range")

        is_grey = self.polar or not self.colour_gradients  # As a photo will be read.
        self.tones, self.probe_tones = (
            read_tones_like(self.picture, places, pixel, self.in_picture, is_grey)
            for places, pixel in ((patch.places, patch.pixel), (self.probe_places, self.probe_pixel))
        )
        self.cells = appearance.describe(self.tones.reshape(patch.shape))


class PoseGrid:
    """The poses that are scanned in one size of cell."""

    def __init__(self, given: Any) -> None:
        self.level, self.cell_px = whole_field(given, "level", 0, 24), whole_field(given, "cell_px", 1, 3)
        self.features = array_field(given, "features", (FEATURES, 4))
        self.left_out = Cover(array_field(given, "left_out", (ANY, 4)))
        self.variants = check_not_singular(array_field(given, "variants", (ANY, 2, 3)))
        self.family_ends = checked_families(field(given, "family_ends"), len(self.variants))
        self.margin = whole_field(given, "margin", 2, RESPONSE_MOST_MARGIN)
        self.example_response = real_field(given, "example_response", 0.01, 1)
        self.least_px, self.most_px = real_field(given, "least_px", 1), real_field(given, "most_px", 1, 1e12)
        self.first_diagonal_px = real_field(given, "first_diagonal_px", 1)

    def poses(self, cells: Array, variants: Array) -> Poses:
        maps = self.variants[variants]
        maps[..., 2] += cells + 0.5
        return Poses.of(maps * single(self.cell_px << self.level))


class ExactPlan:
    def __init__(self, model: ExactModel, plan: Any, /) -> None:
        require(model is not None, "model: is missing")
        self.model, self.freedom = model, Freedom.of(field(plan, "freedom"))
        self.middle_angle = real_field(plan, "middle_angle", -100, 100)
        self.most_turn = real_field(plan, "most_turn", 0, 100)
        self.restarts = array_field(plan, "restarts", (ANY, 3, 3))
        self.grids = [PoseGrid(grid) for grid in field(plan, "grids")]
