"""What a backend offers. The C++ module `_core` and the package `numpy_backend` both have these functions.

The headers in cpp/ say in full what each one computes. A photo is (h, w) or (h, w, 3) bytes, and a picture is
(h, w, 4) bytes as `prepare` gives it. Poses and maps are 2x3 matrices, except in the exact matcher. Arrays
are converted to the type needed. `threads` never changes a result.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike

from ..arrays import Bytes, Flags, Floats, Ints
from . import handles, structs, tuning


class Kernels(Protocol):
    """A backend's module. The members with capitalised names are its classes."""

    __name__: str

    def __hash__(self) -> int:
        """What is made from a backend, such as its networks, is cached by that backend."""

    def instruction_set(self) -> str:
        """The vector instructions in use, such as "avx2"; or "numpy"."""

    def set_time_limit(self, seconds: float | None, /) -> None:
        """After so long from now, the calling thread's kernels raise `TimeoutError`. None lifts the limit."""

    # From a photo to its contours: cpp/pixels, cpp/boundaries and cpp/contours.

    def prepare(self, photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Bytes:
        """The photo as a picture: resized by `scale` to this size, and with its contrast stretched."""

    def halve(self, picture: Bytes, threads: int, /) -> Bytes:
        """The means of 2x2 blocks of pixels."""

    def Network(self, weights: Sequence[Ints], affines: Sequence[Ints], layout: Ints, /) -> handles.Network:
        """For each layer: its weights, its biases and gains, and a row of stride, skip and absolute."""

    def find_level(
        self, fine: Bytes, coarse: Bytes, edge_px: float, options: tuning.ContourOptions, threads: int, /
    ) -> handles.Level:
        """Contours from the boundary maps of a picture and of its half.

        A pixel of `fine` spans `edge_px` working pixels.
        """

    def level_from_lines(self, lines: Floats, height: int, width: int, edge_px: float, /) -> handles.Level:
        """Contours from stored lines, which are rows of x0, y0, x1, y1 and strength."""

    # The stages of the flexible search: cpp/search.

    def make_layers(
        self, recipes: Sequence[structs.LayerRecipe], options: tuning.EdgeletOptions, threads: int, /
    ) -> list[handles.Layer]: ...

    def Templates(self, table: structs.TemplateTable, /) -> handles.Templates: ...

    def PartModel(self, table: structs.PartTable, /) -> handles.PartModel: ...

    def Outline(self, table: structs.OutlineTable, /) -> handles.Outline: ...

    def Verifier(self, table: structs.VerifierTable, /) -> handles.Verifier: ...

    def FigureNetwork(
        self, weights: Sequence[Floats], biases: Sequence[Floats], strides: Ints, /
    ) -> handles.FigureNetwork: ...

    def propose(
        self,
        sketches: tuple[handles.Templates, ...],
        layers: tuple[handles.Layer, ...],
        scans: structs.Scans,
        counts: Ints,
        region: structs.Region,
        options: tuning.ScanOptions,
        threads: int,
        /,
    ) -> structs.Starts:
        """The dense scan. For each sketch k in turn, its best `counts[k]` poses, best first."""

    def scores_as_drawn(
        self,
        sketches: tuple[handles.Templates, ...],
        layers: tuple[handles.Layer, ...],
        scans: structs.Scans,
        options: tuning.ScanOptions,
        threads: int,
        /,
    ) -> Floats:
        """For each scan, the best score of the sketch as it was drawn, with no limb moved."""

    def edgelet_evidence(self, layer: handles.Layer, /) -> Bytes:
        """What `propose` reads at every other cell, as (orientation, row, column). An index stores it."""

    def scan_stored(
        self,
        templates: handles.Templates,
        packed: Sequence[Bytes],
        areas: Ints,
        options: tuning.ScanOptions,
        /,
    ) -> structs.AreaPeaks:
        """The scan of `propose`, over many photos' stored maps.

        `areas` is (photo, area, [top, left, height, width]).
        """

    def match_parts(
        self,
        sketches: tuple[handles.PartModel, ...],
        layers: tuple[handles.Layer, ...],
        starts: structs.Starts,
        options: tuning.MatchOptions,
        threads: int,
        /,
    ) -> Floats:
        """New `bends` for the starts. The search begins at the sketch as drawn, not at their old bends."""

    def fit(
        self,
        sketches: tuple[handles.Outline, ...],
        layers: tuple[handles.Layer, ...],
        starts: structs.Starts,
        verifier: handles.Verifier,
        tracing: tuning.TraceOptions,
        describing: tuning.CueOptions,
        scoring: structs.Scoring,
        keep_cues: bool,
        threads: int,
        /,
    ) -> structs.Fits:
        """Traces an outline from each start, measures its cues, and scores them with the verifier."""

    def review(
        self,
        sketches: tuple[handles.Outline, ...],
        layers: tuple[handles.Layer, ...],
        fits: structs.Fits,
        layer: Ints,
        all_fits: structs.Fits,
        network: handles.FigureNetwork,
        terms: structs.ReviewTerms,
        options: tuning.ReviewOptions,
        keep_crops: bool,
        threads: int,
        /,
    ) -> structs.Reviews:
        """The final scores and boxes of `fits`. Fit k is read in `layers[layer[k]]`.

        Each of `all_fits` that has much the same box as a fit adds to its score.
        """

    def suppress(self, fits: structs.Fits, groups: Ints, options: tuning.SuppressOptions, /) -> Ints:
        """The fits that no better one of their group explains away, by group and then best first."""

    def segment_object(
        self, colours: Bytes, fit: structs.PatchFit, options: tuning.SegmentationOptions, /
    ) -> list[structs.Border]:
        """The object's borders in a patch, longest first; or none, where the traced outline should stand."""

    # The steps of `match_parts` one by one, for tests: cpp/match. Lengths are in the cells of a window.

    def match_subsegment(
        self, lines: ArrayLike, expected: ArrayLike, reach: int, turns: int, options: tuning.MatchOptions, /
    ) -> Floats:
        """Where the `expected` line matches among `lines`, which have strengths. Cheapest first."""

    def stitch_segment(
        self, knots: ArrayLike, matches: Sequence[ArrayLike], options: tuning.MatchOptions, /
    ) -> Floats:
        """Chains the matches of a segment's subsegments, which are rows of x0, y0, x1, y1 and cost.

        A chain is a row of its start, middle, end and cost.
        """

    def match_pair(self, first: ArrayLike, second: ArrayLike, options: tuning.MatchOptions, /) -> Floats:
        """Joins the chains of two segments. Gives rows of the three control points and the cost."""

    def vote(
        self, models: ArrayLike, matches: ArrayLike, joint: ArrayLike, options: tuning.MatchOptions, /
    ) -> Floats:
        """A part's maps, from each pair's control points in the sketch and its rows from `match_pair`."""

    def place_parts(
        self, parents: ArrayLike, joints: ArrayLike, placements: Sequence[ArrayLike], joint_cost: float, /
    ) -> Ints:
        """The index of the best placement of each part. A placement is a flattened map and its cost."""

    # The building blocks that `sketchdet_native.kernels` offers to users, and explains.

    def fit_lines(self, points: ArrayLike, tolerance: float, /) -> Ints:
        """The indices of the points that are corners of the lines."""

    def best_path(self, rewards: ArrayLike, bend: ArrayLike, /) -> Ints: ...

    def DistanceTensor(
        self, lines: ArrayLike, costs: ArrayLike, options: structs.TensorOptions, threads: int, /
    ) -> handles.DistanceTensor: ...

    def RangeTree(self, points: ArrayLike, /) -> handles.RangeTree: ...

    # The search by appearance: cpp/appearance and cpp/alike.

    def describe_picture(
        self, photo: Bytes, scale: float, height: int, width: int, threads: int, /
    ) -> Floats:
        """The appearance of the photo, resized as by `prepare`: (11, ceil(height / 4), ceil(width / 4)).

        The channels are lightness, magenta over green and red over blue, in grey levels, and then the square
        root of the gradient in eight directions, from x towards y. A step of 100 levels gives about 1.3.
        """

    def AppearanceMaps(
        self, photo: Bytes, resolutions: Sequence[tuple[float, int, int]], threads: int, /
    ) -> handles.AppearanceMaps:
        """Each resolution is the scale, height and width that `describe_picture` takes."""

    def read_appearance(
        self, maps: handles.AppearanceMaps, places: Floats, rows: int, columns: int, /
    ) -> Floats:
        """A window of cells at each place, as (place, row, column, 11).

        A place is a map from cells, counted from the window's middle, to the photo.
        """

    def compare_appearance(
        self, maps: handles.AppearanceMaps, probe: structs.Probe, places: ArrayLike, threads: int, /
    ) -> Floats:
        """The likeness of the window at each place to each of the probe's filters."""

    def scan_appearance(
        self,
        maps: handles.AppearanceMaps,
        probe: structs.Probe,
        frames: Floats,
        areas: Floats,
        least: float,
        threads: int,
        /,
    ) -> Floats:
        """The peaks of likeness on each frame's grid, within its box in `areas`.

        Gives rows of the frame's index, x, y and likeness.
        """

    def keep_apart(self, ellipses: Floats, most_size_ratio: float, /) -> Ints:
        """Keeps one candidate for each object, and gives their indices. They come best first, as ellipses."""

    # Inspection: cpp/inspect.

    def relight(self, picture: Bytes, gains: Floats, offset: float, expected: Bytes, /) -> Bytes:
        """The picture, slightly smoothed, times a coarse picture of gains, less `offset`.

        It is (h, w, 1) or (h, w, 3). Where it is clipped to white, it comes out no darker than `expected`.
        """

    def compare_pixels(
        self, picture: Bytes, low: Bytes, high: Bytes, counts: Bytes, slack_px: float, edge_share: float, /
    ) -> tuple[Bytes, Bytes]:
        """How far each byte lies outside the ranges of good levels near it; and the most per 4x4 pixels."""

    def compare_regions(self, cells: Floats, examples: Floats, give_cells: int, /) -> Floats:
        """What the examples leave unexplained of the cells, and what the cells lack of the examples.

        The cells are (c, h, w), and the result is (2, c, h, w).
        """

    # The exact matcher: cpp/exact. Poses are (n, 3, 3), as in detect/exact/poses.py. The arguments of type
    # `Any` are the tables and options of detect/exact, which lies above this package.

    def ExactModel(self, model: Any, /) -> handles.ExactModel:
        """From the attributes of an `ExactModel` of detect/exact/model.py."""

    def ExactPlan(self, model: handles.ExactModel, plan: Any, /) -> handles.ExactPlan:
        """From the attributes of a `Plan` of detect/exact/pose_grid.py."""

    def ExactMethod(self, settings: Any, weights: structs.ScoreWeights, /) -> handles.ExactMethod:
        """From the `Settings` of detect/exact/settings.py."""

    def search_exact(
        self,
        photo: Bytes,
        plans: tuple[handles.ExactPlan, ...],
        request: structs.ExactRequest,
        method: handles.ExactMethod,
        checkpoint: Callable[[], None],
        threads: int,
        /,
    ) -> tuple[Ints, Floats, Floats, Flags, Floats]:
        """A whole search. Gives the fields of `Matches` in detect/exact/search.py.

        It calls `checkpoint` now and then, which may end the search by raising.
        """

    # The stages of `search_exact` one by one, for teaching and for tests.

    def make_pyramid(self, photo: Bytes, colour: bool, threads: int, /) -> handles.Pyramid: ...

    def make_responses(
        self,
        pyramid: handles.Pyramid,
        level: int,
        cell_px: int,
        polar: bool,
        margin: int,
        options: Any,
        threads: int,
        /,
    ) -> handles.Responses: ...

    def scan_responses(
        self,
        responses: handles.Responses,
        features: Floats,
        variants: Floats,
        family_ends: ArrayLike,
        least_score: float,
        most: int,
        options: Any,
        threads: int,
        /,
    ) -> structs.Peaks:
        """Slides the features over the responses under each map in `variants`. Gives up to `most` peaks."""

    def EdgeModel(self, resolutions: Sequence[Any], diagonal: float, /) -> handles.EdgeModel:
        """Each resolution is a `Resolution` of detect/exact/tables.py."""

    def fit_edges(
        self,
        model: handles.EdgeModel,
        pyramid: handles.Pyramid,
        poses: Floats,
        freedom: Any,
        options: Any,
        threads: int,
        /,
    ) -> structs.EdgeFits:
        """Refines each pose by least squares, from a coarse level of the pyramid to the finest useful one."""

    def measure_edges(
        self,
        model: handles.EdgeModel,
        resolution: int,
        pyramid: handles.Pyramid,
        level: int,
        poses: Floats,
        nearness: float,
        threads: int,
        /,
    ) -> structs.Profiles:
        """Looks along each model point's normal for the photo's edge, at each pose."""

    def find_clutter(
        self,
        model: handles.EdgeModel,
        resolution: int,
        pyramid: handles.Pyramid,
        level: int,
        poses: Floats,
        faintest: Floats,
        threads: int,
        /,
    ) -> structs.Clutter:
        """Measures the photo's edges that the model does not explain, at each pose."""
