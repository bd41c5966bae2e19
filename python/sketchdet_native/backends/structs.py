"""What the kernels take and return: named, parallel arrays.

A sketch is given in its unit frame, where its bounding box is centred on the origin and has a diagonal of 1.
Poses and maps are 2x3 matrices.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bytes, Flags, Floats, Ints
from .handles import Level


def _rows(columns: Sequence[Any], which: Ints | Flags | slice) -> list[Any]:
    if isinstance(which, slice):
        return [column[which] for column in columns]
    rows = np.asarray(which)
    if rows.dtype == bool:
        rows = rows.nonzero()[0]
    return [column.take(rows, 0) for column in columns]  # `take` needs a third of the time of indexing.


class LayerRecipe(NamedTuple):
    """What a layer's tables are made from, and the width of their cells in working pixels."""

    scan_level: Level  # The contours that the dense scan reads.
    scan_cell_px: float
    trace_level: Level  # The contours that the tracer reads.
    trace_cell_px: float
    picture: Bytes = np.zeros((0, 0, 4), np.uint8)  # Gives the colours of figure and ground, unless empty.
    pixel_px: float = 1.0  # Working pixels per pixel of `picture`.


class TemplateTable(NamedTuple):
    """The dense scan's templates for a sketch's root or for one limb, with those of the limbs that hang from
    it.
    """

    edgelets: Ints  # (size, sector, variant, group, 4, [orientation, dx, dy]), in cells.
    weights: Bytes  # The weight of each group of four edgelets. Over the whole tree they sum to at most 256.
    to_cells: Floats  # (size, sector, variant, 2, 3), from the unit frame.
    origin: Floats  # The sketch's origin in the unit frame, which is the point that a mask restricts.
    # The cost of each variant, as a share of a perfect score. Variants past the end are free.
    costs: Floats = np.zeros(0)
    limbs: tuple["TemplateTable", ...] = ()
    # Only a limb has the next two. `shifts` is the number of positions by which each variant of its parent
    # moves their joint. `parts` lists the parts of the sketch that move with it.
    shifts: Ints = np.zeros(0, int)  # (size, sector, parent's variant, [dx, dy])
    parts: Ints = np.zeros(0, int)


class PartTable(NamedTuple):
    """A sketch's tree of parts, and the segments of its contours."""

    parents: Ints  # The parent of each part, or -1 for the root. A parent comes before its children.
    joints: Floats  # Where each part hangs from its parent.
    knots: Sequence[Floats]  # For each segment, the ends of its subsegments.
    owners: Ints  # The part of each segment.
    pairs: Ints  # Segments of one part; the first ends where the second starts.


class Probes(NamedTuple):
    """Places around a sketch, each of which moves with the outline's point that is nearest to it."""

    anchors: Ints
    offsets: Floats


class OutlineTable(NamedTuple):
    """A row for each of a sketch's evenly spaced points. A normal is the tangent turned from x towards y."""

    points: Floats
    previous: Ints  # The point before it on its contour. At an open end, the point's own index.
    next: Ints
    far_previous: Ints  # The point that is three points before it.
    far_next: Ints
    facing: Ints  # The nearest point across the shape or a gap, along the normal.
    part: Ints
    direction: Ints  # Which eighth of a turn the tangent points into.
    weight: Floats  # How distinctive each point is; they sum to 1.
    inward: Floats  # 1 where the normal points into the body, -1 out of it, 0 for an inner or open stroke.
    smooth: Floats  # 1 on a straight stretch, less at a corner, -1 at a contour's start.
    turning: Floats  # Radians, between the chords to the far neighbours.
    width: Floats  # The distance to the facing point, along the normal.
    inner_room: Floats  # How far inwards a colour may be read before it belongs to the other side.
    outer_room: Floats  # The same outwards.
    inside_probes: Probes  # Spread over the figure, which is the area that the sketch encloses.
    near_probes: Probes  # Spread over a narrow ring around the figure.
    far_probes: Probes  # Spread over a wide ring around the narrow one.
    border: Probes  # One closed path around all of the figure, and the other way around its holes.
    basis: Floats  # (point, x or y, mode): how far one standard deviation of each mode moves it.
    spacing: float  # The distance between neighbouring points.


# The names of the verifier's cues, in the order of cpp/verify/cues.h, which explains them. The colour cues
# come last in each list. They are read from the picture, and the others from its boundaries.
COLOUR_POINT_CUES = (
    "colour_step", "step_agreement", "ridge", "outside_change", "inside_figure", "outside_figure",
    "beyond_figure", "outside_ground",
)  # fmt: skip
POINT_CUES = (
    "evidence", "strength", "seen", "misalignment", "offset", "contour_length", "contour_share",
    "near_evidence", "wide_evidence", "facing_evidence", "part_evidence", "direction_evidence",
    "mean_evidence", "surroundings", "inside_clutter", "outside_clutter", "inside_crossing",
    "outside_crossing", "crossing", "off_frame", "turning_error", "tangent_error", "edge_angle_error",
    "stretch", "width_error", "warp", "part_error", "convexity", "curvature", "distinctiveness", "outer",
    "width", "limb", *COLOUR_POINT_CUES,
)  # fmt: skip
COLOUR_WHOLE_CUES = (
    "has_picture", "inside_near_likeness", "inside_far_likeness", "near_far_likeness", "inside_uniformity",
    "near_uniformity", "inside_texture", "near_texture", "far_texture",
)  # fmt: skip
WHOLE_CUES = (
    "anisotropy", "log_length", "log_turning", "proposal_score", "unoccluded_evidence",
    "inside_edges", "near_edges", "far_edges", *COLOUR_WHOLE_CUES,
)  # fmt: skip


class VerifierTable(NamedTuple):
    """The verifier's weights. The last row of each layer is its bias."""

    ranges: Floats  # The least and greatest value of each cue: first of `POINT_CUES`, then of `WHOLE_CUES`.
    point_layer: Floats
    whole_layer: Floats
    output: Floats


class Scans(NamedTuple):
    """Each row slides one sketch's templates, of one size and sector, over one layer."""

    sketch: Ints
    layer: Ints
    size: Ints
    sector: Ints
    bonus: Floats  # Added to each score.

    def take(self, which: Flags) -> "Scans":
        return Scans._make(_rows(self, which))


class Region(NamedTuple):
    """Where a sketch's origin may lie, in cells of `cell_px` working pixels. No cells means anywhere."""

    cells: Bytes
    cell_px: float


ANYWHERE = Region(np.zeros((0, 0), np.uint8), 1.0)


class AreaPeaks(NamedTuple):
    """The best position in each area of stored maps, as (photo, size, area), from the area's corner."""

    scores: Floats
    x: Ints
    y: Ints


class Starts(NamedTuple):
    """Poses from which a stage starts. `sketch` and `layer` index the tuples that the stage is given."""

    sketch: Ints
    layer: Ints
    poses: Floats  # From the unit frame to working pixels.
    scores: Floats  # The dense scan's score.
    bends: Floats  # (start, MAX_PARTS, 2, 3): each part's map within the unit frame.

    def take(self, which: Ints | Flags | slice) -> "Starts":
        return Starts._make(_rows(self, which))


class Scoring(NamedTuple):
    """Which sizes and angles a fit may have, and how its log odds follow from the verifier's."""

    least_size: float  # The least diagonal, in working pixels.
    greatest_size: float
    # For each sketch: the x and y of its y axis at the middle of its range of angles, and the least cosine
    # between that direction and a fit's y axis.
    angles: Sequence[tuple[float, float, float]]
    offsets: Sequence[float]  # For each sketch, what is taken off the verifier's log odds.


class Fits(NamedTuple):
    """Traced and verified outlines, a row for each. A row has room for the largest sketch; a smaller one is
    padded.
    """

    sketch: Ints
    proposal_scores: Floats
    log_odds: Floats  # Minus infinity for a fit that is ruled out.
    boxes: Floats
    poses: Floats  # The nearest similarity, from the unit frame.
    part_maps: Floats  # (fit, part, 2, 3), from the unit frame.
    traced: Floats  # (fit, point, 2)
    seen: Flags  # (fit, point): whether the point was traced along a boundary.
    point_cues: Floats  # (fit, cue, point). This and `whole_cues` are empty unless training asks for them.
    whole_cues: Floats

    def take(self, which: Ints | Flags | slice) -> "Fits":
        return Fits._make(_rows(self, which))


# In the order of cpp/verify/crop.h, which explains them.
_SURROUNDINGS = ("brightness", "red_blue", "green", "boundary", "likeness")
CROP_CHANNELS = (
    *_SURROUNDINGS, *(f"wide_{name}" for name in _SURROUNDINGS),
    "upright", "slanted", "figure", "outline", "drawn", "off_frame",
)  # fmt: skip
# The figure network's outputs.
RIGHT = 0  # The log odds that the fit is right.
WHOLE = 1  # The log odds that it encloses a whole thing of any class. Only training uses this.
SIDES = slice(2, 6)  # How far the object's box reaches beyond each side of the fit's, as a share of the crop.


class ReviewTerms(NamedTuple):
    """What a review needs to know of the search that made its fits."""

    # For each sketch. The network is not run on a fit that cannot reach them.
    least_log_odds: Sequence[float]
    loose: Sequence[bool]  # For each sketch, whether it stands for a class. Only then may its boxes grow.
    prior: float  # Added to all log odds. It is higher for a search with fewer chances of a false fit.


class Reviews(NamedTuple):
    log_odds: Floats
    boxes: Floats
    outputs: Floats  # The figure network's outputs.
    crops: NDArray[np.int8]  # (fit, y, x, channel); none unless training asks for them.


class PatchFit(NamedTuple):
    """A fit in the cells of a small patch of the photo. All but `bodies` have a row for each point."""

    bodies: Floats  # (object, point, 2): a closed path around this object, then around each neighbour.
    drawn: Floats  # The sketch's points, in the unit frame.
    traced: Floats
    next: Ints  # The index of the next point on the same contour.
    seen: Flags
    outer: Flags  # Whether the point bounds the sketch's body.


class Border(NamedTuple):
    """A closed path around an object, or around a hole in it."""

    points: Floats
    seen: Flags


class Probe(NamedTuple):
    """What windows of appearance cells are compared with. A cell counts as (cell - mean) * gain."""

    filters: Floats  # (filter, row, column, channel)
    weights: Floats  # (row, column), of each cell in a window's energy. They add up to 1.
    mean: Floats
    gain: Floats
    centring: Floats  # So much of the square of each channel's mean is taken off a window's energy...
    least_energy: float  # ...and this is added, so that a faint window is like nothing.


class TensorOptions(NamedTuple):
    """The size and the costs of a distance tensor. Costs are whole numbers, of at most 16,000."""

    height: int
    width: int
    orientations: int
    step_cost: int  # The cost of a distance of one pixel along x or y.
    turn_cost: int  # The cost of a turn by one orientation bin.
    max_cost: int  # Distances are cut off here.


class Peaks(NamedTuple):
    """The local maxima of the exact matcher's scan, best first."""

    cells: Floats  # (n, 2): x and y in cells, to a fraction of a cell.
    variants: Ints  # The index of the map that scored best there.
    scores: Floats


class EdgeFits(NamedTuple):
    """The exact matcher's refined poses. `Fit` in cpp/exact/fit.h explains the fields."""

    poses: Floats  # (n, 3, 3), as in detect/exact/poses.py.
    support: Floats
    levels: Ints
    complete: Flags


class Profiles(NamedTuple):
    """The photo's edge at each model point, as (pose, point). cpp/exact/profile.h explains the fields."""

    offset: Floats
    slope: Floats
    skew: Floats
    softness: Floats
    behind: Floats
    ahead: Floats


class Clutter(NamedTuple):
    """Lengths of the photo's edges on and around an object. cpp/exact/clutter.h explains the fields."""

    unexplained: Floats  # (pose, cell)
    explained: Floats
    surrounding: Floats


class ScoreWeights(NamedTuple):
    """The network of cpp/exact/score.h, which turns an exact fit's cues into its log odds."""

    hidden: Floats  # (unit, cue)
    hidden_biases: Floats
    output: Floats
    bias: float


# Whether red and blue have changed places between an example and a photo.
SAME_ORDER, SWAPPED_ORDER, UNKNOWN_ORDER = range(3)
# What a pixel of an exact model's map shows, as `Zone` in cpp/exact/edge_model.h.
UNKNOWN, OBJECT, SURROUNDINGS = range(3)


class ExactRequest(NamedTuple):
    """What one exact search is asked for, as in `cpp/exact/request.h`."""

    orders: ArrayLike  # For each plan: `SAME_ORDER`, `SWAPPED_ORDER` or `UNKNOWN_ORDER`.
    min_visible: float = 0
    effort: float = 1
    mask: Bytes = np.zeros((0, 0), np.uint8)  # Not 0 where an origin may lie. Empty means anywhere.
    near_plans: ArrayLike = np.zeros(0, np.int32)  # The plan of each earlier detection to search around.
    near_poses: Floats = np.zeros((0, 3, 3), np.float32)
    keep_losers: bool = False  # Whether to give every fit that was judged, for training.
