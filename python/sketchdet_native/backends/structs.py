"""What the kernels take and return: named, parallel arrays.

A sketch is given in its unit frame, where its bounding box is centred on the origin and has a diagonal of 1.
Poses and maps are 2x3 matrices.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bytes, Flags, Floats, Ints

MAX_PARTS = 16
MAX_LIMBS = 8
MAX_LIMB_SHIFT = 8  # Positions of the scan, which are two cells apart.
MAX_EDGELET_OFFSET = 30  # Cells from a template's centre.


def _rows(columns: Sequence[Any], which: Ints | Flags | slice) -> list[Any]:
    if isinstance(which, slice):
        return [column[which] for column in columns]
    rows = np.asarray(which)
    if rows.dtype == bool:
        rows = rows.nonzero()[0]
    return [column.take(rows, 0) for column in columns]  # A third of the time of indexing.


class LayerRecipe(NamedTuple):
    """What a layer's tables are made from, and the width of their cells in working pixels."""

    scan_level: Any
    scan_cell_px: float
    trace_level: Any
    trace_cell_px: float
    picture: Bytes = np.zeros((0, 0, 4), np.uint8)  # Gives the colours of figure and ground, unless empty.
    pixel_px: float = 1.0


class TemplateTable(NamedTuple):
    """A whole sketch; or its root, with a table for each limb that hangs from it."""

    edgelets: Ints  # (size, sector, variant, group, 4, [orientation, dx, dy]), in cells.
    weights: Bytes  # Per group; over the whole tree they sum to at most 256.
    to_cells: Floats  # (size, sector, variant, 2, 3), from the unit frame.
    origin: Floats  # The point that a mask restricts.
    costs: Floats = np.zeros(0)  # Per variant, as a share of a perfect score. Those past the end are free.
    limbs: tuple["TemplateTable", ...] = ()
    # For a limb: by how many positions each variant of its parent moves their joint, and its parts.
    shifts: Ints = np.zeros(0, int)  # (size, sector, parent's variant, [dx, dy])
    parts: Ints = np.zeros(0, int)


class PartTable(NamedTuple):
    parents: Ints  # Each comes before its children; the root's is -1.
    joints: Floats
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
    previous: Ints  # Along the contour; a point's own index at an open end.
    next: Ints
    far_previous: Ints  # Three points away.
    far_next: Ints
    facing: Ints  # The nearest point across the shape or a gap, along the normal.
    part: Ints
    direction: Ints  # Which eighth of a turn the tangent points into.
    weight: Floats  # How distinctive each point is; they sum to 1.
    inward: Floats  # 1 where the normal points into the body, -1 out of it, 0 for an inner or open stroke.
    smooth: Floats  # 1 on a straight stretch, less at a corner, -1 at a contour's start.
    turning: Floats  # Radians, between the chords to the far neighbours.
    width: Floats  # To the facing point, along the normal.
    inner_room: Floats  # How far inwards a colour may be read before it belongs to the other side.
    outer_room: Floats
    inside_probes: Probes  # Spread over the figure...
    near_probes: Probes  # ...over a narrow ring around it...
    far_probes: Probes  # ...and over a wide ring around that.
    border: Probes  # One closed path around all of the figure, and the other way around its holes.
    basis: Floats  # (point, x or y, mode): how far one standard deviation of each mode moves it.
    spacing: float


# In the order of cpp/verify/cues.h, which explains them. The last of each come from the picture.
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
    """The last row of each layer is its bias."""

    ranges: Floats  # The least and greatest value of each of the points' cues, and then of the whole's.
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
    scores: Floats  # Of the dense scan.
    bends: Floats  # (start, MAX_PARTS, 2, 3): each part's map within the unit frame.

    def take(self, which: Ints | Flags | slice) -> "Starts":
        return Starts._make(_rows(self, which))


class Scoring(NamedTuple):
    """Turns the verifier's log odds into a fit's own, and rules out a fit of another size or angle."""

    least_size: float  # Of the diagonal, in working pixels.
    greatest_size: float
    # For each sketch: where its y axis points at the middle angle, and the least cosine with that direction.
    angles: Sequence[tuple[float, float, float]]
    offsets: Sequence[float]  # Each sketch's is taken off...
    proposal_weight: float  # ...and this multiple of the dense scan's score is added.


class Fits(NamedTuple):
    """Traced and verified outlines. Rows are as long as the largest sketch needs; the rest is filler."""

    sketch: Ints
    proposal_scores: Floats
    log_odds: Floats  # Minus infinity for a fit that is ruled out.
    boxes: Floats
    poses: Floats  # The nearest similarity, from the unit frame.
    part_maps: Floats  # (fit, part, 2, 3), from the unit frame.
    traced: Floats  # (fit, point, 2)
    seen: Flags
    point_cues: Floats  # (fit, cue, point); these two hold no cue unless training asks for them.
    whole_cues: Floats

    def take(self, which: Ints | Flags | slice) -> "Fits":
        return Fits._make(_rows(self, which))


# In the order of cpp/verify/crop.h, which explains them.
_SURROUNDINGS = ("brightness", "red_blue", "green", "boundary", "likeness")
CROP_CHANNELS = (
    *_SURROUNDINGS, *(f"wide_{name}" for name in _SURROUNDINGS),
    "upright", "slanted", "figure", "outline", "drawn", "off_frame",
)  # fmt: skip
CROP_SIDE = 32
# The figure network's outputs: the log odds of a right fit, those of a whole thing of any class (which only
# help it to learn), and how far the object's box reaches beyond each side of the fit's, in crops.
RIGHT, WHOLE, SIDES = 0, 1, slice(2, 6)


class ReviewTerms(NamedTuple):
    least_log_odds: Sequence[float]  # For each sketch. A fit that cannot reach them is ruled out unseen.
    loose: Sequence[bool]  # Only such a sketch's boxes grow.
    prior: float  # Added to the log odds, for a search that chance has fewer or more ways to satisfy.


class Reviews(NamedTuple):
    log_odds: Floats
    boxes: Floats
    outputs: Floats  # Of the figure network.
    crops: NDArray[np.int8]  # (fit, y, x, channel); none unless training asks for them.


class PatchFit(NamedTuple):
    """A fit in the cells of a small patch of the photo. All but `bodies` have a row for each point."""

    bodies: Floats  # (object, point, 2): a closed path around it, and then around each of its neighbours.
    drawn: Floats  # In the unit frame.
    traced: Floats
    next: Ints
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
    """Costs are whole numbers, of at most 16,000."""

    height: int
    width: int
    orientations: int
    step_cost: int  # Of one pixel along x or y.
    turn_cost: int  # Of one orientation bin.
    max_cost: int  # Distances are cut off here.


class Peaks(NamedTuple):
    """Of the exact matcher's scan, best first."""

    cells: Floats  # (n, 2), x and y, between cells too.
    variants: Ints
    scores: Floats


class EdgeFits(NamedTuple):
    poses: Floats  # (n, 3, 3): an affine map, above the slant and spread of `edge_model.h`.
    support: Floats
    levels: Ints
    complete: Flags


class Profiles(NamedTuple):
    """Each is (pose, point). `cpp/exact/profile.h` explains them."""

    offset: Floats
    slope: Floats
    skew: Floats
    softness: Floats
    behind: Floats
    ahead: Floats


class Clutter(NamedTuple):
    unexplained: Floats  # (pose, cell)
    explained: Floats
    surrounding: Floats


class ScoreWeights(NamedTuple):
    """Of `cpp/exact/score.h`."""

    hidden: Floats  # (unit, cue)
    hidden_biases: Floats
    output: Floats
    bias: float


SAME_ORDER, SWAPPED_ORDER, UNKNOWN_ORDER = range(3)  # Of red and blue, between an example and a photo.


class ExactRequest(NamedTuple):
    """What one exact search is asked for, as in `cpp/exact/request.h`."""

    orders: ArrayLike  # For each plan.
    min_visible: float = 0
    effort: float = 1
    mask: Bytes = np.zeros((0, 0), np.uint8)  # Empty for anywhere.
    near_plans: ArrayLike = np.zeros(0, np.int32)
    near_poses: Floats = np.zeros((0, 3, 3), np.float32)
    keep_losers: bool = False
