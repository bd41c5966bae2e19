"""The kernels' interface, which `numpy_backend` has too. The headers in cpp/ say what each one computes.

Pictures are (h, w, 4) bytes. Poses and maps are 2x3 matrices. Arrays are converted to the type needed.
"""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ..arrays import Bytes, Flags, Floats, Ints
from .structs import (
    AreaPeaks,
    Border,
    Clutter,
    EdgeFits,
    ExactRequest,
    Fits,
    LayerRecipe,
    OutlineTable,
    PartTable,
    PatchFit,
    Peaks,
    Probe,
    Profiles,
    Region,
    Reviews,
    ReviewTerms,
    Scans,
    ScoreWeights,
    Scoring,
    Starts,
    TemplateTable,
    TensorOptions,
    VerifierTable,
)
from .tuning import (
    ContourOptions,
    CueOptions,
    EdgeletOptions,
    MatchOptions,
    ReviewOptions,
    ScanOptions,
    SegmentationOptions,
    SuppressOptions,
    TraceOptions,
)

def instruction_set() -> str: ...
def set_time_limit(seconds: float | None, /) -> None:
    """After so long from now, the calling thread's kernels raise `TimeoutError`. None lifts the limit."""

def prepare(photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Bytes: ...
def halve(picture: Bytes, threads: int, /) -> Bytes: ...
def describe_picture(photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Floats:
    """The appearance of the photo, resized as by `prepare`: (11, ceil(height / 4), ceil(width / 4)).

    The channels are lightness, magenta over green and red over blue, in grey levels, and then the square
    root of the gradient in eight directions, from x towards y. A step of 100 levels gives about 1.3.
    """

class AppearanceMaps:
    """The photo as `describe_picture` gives it, for each (scale, height, width)."""

    def __init__(
        self, photo: Bytes, resolutions: Sequence[tuple[float, int, int]], threads: int, /
    ) -> None: ...
    @property
    def moments(self) -> Floats:
        """(resolution, 2, 11): each channel's mean and variance."""

def read_appearance(maps: AppearanceMaps, places: Floats, rows: int, columns: int, /) -> Floats:
    """(place, row, column, 11). A place leads from cells, counted from a window's middle, to the photo."""

def compare_appearance(maps: AppearanceMaps, probe: Probe, places: Floats, threads: int, /) -> Floats:
    """The likeness of the window at each place to each filter."""

def scan_appearance(
    maps: AppearanceMaps, probe: Probe, frames: Floats, areas: Floats, least: float, threads: int, /
) -> Floats:
    """The peaks of likeness on each frame's grid, within its box: rows of the frame's index, x, y, likeness."""

def keep_apart(ellipses: Floats, most_size_ratio: float, /) -> Ints: ...

class Network:
    def __init__(self, weights: Sequence[Ints], affines: Sequence[Ints], layout: Ints, /) -> None: ...
    def run(self, picture: Bytes, threads: int, /) -> Bytes: ...

class Level:
    @property
    def edgels(self) -> Floats:
        """Rows of x, y, the normal, strength and angle, contour by contour."""
    @property
    def starts(self) -> Ints: ...
    @property
    def lines(self) -> Floats:
        """Rows of x0, y0, x1, y1 and strength."""

def find_level(
    fine: Bytes, coarse: Bytes, edge_px: float, options: ContourOptions, threads: int, /
) -> Level: ...
def level_from_lines(lines: Floats, height: int, width: int, edge_px: float, /) -> Level: ...

class Layer: ...

def make_layers(recipes: Sequence[LayerRecipe], options: EdgeletOptions, threads: int, /) -> list[Layer]: ...

class Templates:
    def __init__(self, table: TemplateTable, /) -> None: ...

class PartModel:
    def __init__(self, table: PartTable, /) -> None: ...

class Outline:
    def __init__(self, table: OutlineTable, /) -> None: ...

class Verifier:
    def __init__(self, table: VerifierTable, /) -> None: ...

class FigureNetwork:
    def __init__(self, weights: Sequence[Floats], biases: Sequence[Floats], strides: Ints, /) -> None: ...

def propose(
    sketches: tuple[Templates, ...],
    layers: tuple[Layer, ...],
    scans: Scans,
    counts: Ints,
    region: Region,
    options: ScanOptions,
    threads: int,
    /,
) -> Starts:
    """For each sketch k in turn, its best `counts[k]` poses, best first."""

def scores_as_drawn(
    sketches: tuple[Templates, ...],
    layers: tuple[Layer, ...],
    scans: Scans,
    options: ScanOptions,
    threads: int,
    /,
) -> Floats:
    """For each scan, the best score of its first variant alone, with no limb moved."""

def edgelet_evidence(layer: Layer, /) -> Bytes:
    """What `propose` reads at every other cell, as (orientation, row, column). An index stores it."""

def scan_stored(
    templates: Templates, packed: Sequence[Bytes], areas: Ints, options: ScanOptions, /
) -> AreaPeaks:
    """The scan of `propose`, over many photos' stored maps. `areas` is (photo, area, [top, left, h, w])."""

def match_parts(
    sketches: tuple[PartModel, ...],
    layers: tuple[Layer, ...],
    starts: Starts,
    options: MatchOptions,
    threads: int,
    /,
) -> Floats:
    """New bends for the starts, found from the sketch as drawn."""

def fit(
    sketches: tuple[Outline, ...],
    layers: tuple[Layer, ...],
    starts: Starts,
    verifier: Verifier,
    tracing: TraceOptions,
    describing: CueOptions,
    scoring: Scoring,
    keep_cues: bool,
    threads: int,
    /,
) -> Fits: ...
def review(
    sketches: tuple[Outline, ...],
    layers: tuple[Layer, ...],
    fits: Fits,
    layer: Ints,
    all_fits: Fits,
    network: FigureNetwork,
    terms: ReviewTerms,
    options: ReviewOptions,
    keep_crops: bool,
    threads: int,
    /,
) -> Reviews:
    """Of `fits`, each in the layer that `layer` gives. `all_fits` are those that may agree with them."""

def suppress(fits: Fits, groups: Ints, options: SuppressOptions, /) -> Ints:
    """The fits that no better one of their group explains away, by group and then best first."""

def relight(picture: Bytes, gains: Floats, offset: float, expected: Bytes, /) -> Bytes:
    """The picture, (h, w, 1) or (h, w, 3), slightly smoothed, times a coarse picture of gains, less `offset`.

    Where it is clipped to white, it comes out no darker than `expected`.
    """

def compare_pixels(
    picture: Bytes, low: Bytes, high: Bytes, counts: Bytes, slack_px: float, edge_share: float, /
) -> tuple[Bytes, Bytes]:
    """How far each byte lies outside the ranges of good levels near it; and the most in each 4x4 pixels."""

def compare_regions(cells: Floats, examples: Floats, give_cells: int, /) -> Floats:
    """What the examples leave unexplained of the cells, (c, h, w), and what these lack of them: (2, c, h, w)."""

def segment_object(colours: Bytes, fit: PatchFit, options: SegmentationOptions, /) -> list[Border]:
    """The object's borders in a patch, longest first; or none, where the traced outline should stand."""

def fit_lines(points: ArrayLike, tolerance: float, /) -> Ints: ...
def best_path(rewards: ArrayLike, bend: ArrayLike, /) -> Ints: ...
def match_subsegment(
    lines: ArrayLike, expected: ArrayLike, reach: int, turns: int, options: MatchOptions, /
) -> Floats:
    """Among lines with their strengths, in a window's cells. Gives matches, cheapest first."""

def match_pair(first: ArrayLike, second: ArrayLike, options: MatchOptions, /) -> Floats:
    """Joins the chains of two segments. Gives rows of the three control points and the cost."""

def vote(models: ArrayLike, matches: ArrayLike, joint: ArrayLike, options: MatchOptions, /) -> Floats:
    """A part's maps, from each pair's control points in the sketch and its rows from `match_pair`."""

def stitch_segment(knots: ArrayLike, matches: Sequence[ArrayLike], options: MatchOptions, /) -> Floats:
    """Matches are rows of x0, y0, x1, y1 and cost. Chains are rows of start, middle, end and cost."""

def place_parts(
    parents: ArrayLike, joints: ArrayLike, placements: Sequence[ArrayLike], joint_cost: float, /
) -> Ints:
    """Placements are rows of a flattened map and its cost."""

class DistanceTensor:
    def __init__(
        self, lines: ArrayLike, costs: ArrayLike, options: TensorOptions, threads: int, /
    ) -> None: ...
    def distances(self) -> Ints: ...
    def line_costs(self, lines: ArrayLike, /) -> Floats: ...

class RangeTree:
    def __init__(self, points: ArrayLike, /) -> None: ...
    def query(self, box: ArrayLike, /) -> Ints: ...

# The exact matcher. Its tables and options are those of detect/exact/tables.py and settings.py.
class Pyramid: ...
class Responses: ...

class EdgeModel:
    def __init__(self, resolutions: Sequence[Any], diagonal: float, /) -> None: ...

def make_pyramid(photo: Bytes, colour: bool, threads: int, /) -> Pyramid: ...
def make_responses(
    pyramid: Pyramid, level: int, cell_px: int, polar: bool, margin: int, options: Any, threads: int, /
) -> Responses: ...
def scan_responses(
    responses: Responses,
    features: Floats,
    variants: Floats,
    family_ends: ArrayLike,
    least_score: float,
    most: int,
    options: Any,
    threads: int,
    /,
) -> Peaks: ...
def fit_edges(
    model: EdgeModel, pyramid: Pyramid, poses: Floats, freedom: Any, options: Any, threads: int, /
) -> EdgeFits: ...
def measure_edges(
    model: EdgeModel,
    resolution: int,
    pyramid: Pyramid,
    level: int,
    poses: Floats,
    nearness: float,
    threads: int,
    /,
) -> Profiles: ...
def find_clutter(
    model: EdgeModel,
    resolution: int,
    pyramid: Pyramid,
    level: int,
    poses: Floats,
    faintest: Floats,
    threads: int,
    /,
) -> Clutter: ...

class ExactModel:
    def __init__(self, model: Any, /) -> None:
        """From the tables of `ExactModel` in detect/exact/model.py."""

class ExactPlan:
    def __init__(self, model: ExactModel, plan: Any, /) -> None:
        """From those of `Plan` in detect/exact/pose_grid.py."""

class ExactMethod:
    def __init__(self, settings: Any, weights: ScoreWeights, /) -> None: ...

def search_exact(
    photo: Bytes,
    plans: tuple[ExactPlan, ...],
    request: ExactRequest,
    method: ExactMethod,
    checkpoint: Callable[[], None],
    threads: int,
    /,
) -> tuple[Ints, Floats, Floats, Flags, Floats]:
    """The fields of `Matches` in detect/exact/search.py. `checkpoint` may end it by raising."""
