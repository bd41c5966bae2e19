"""The kernels' interface, which `numpy_backend` has too. The headers in cpp/ say what each one computes.

Pictures are (h, w, 4) bytes. Poses and maps are 2x3 matrices. Arrays are converted to the type needed.
"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ..arrays import Bytes, Flags, Floats, Ints

def instruction_set() -> str: ...
def prepare(photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Bytes: ...
def halve(picture: Bytes, threads: int, /) -> Bytes: ...

class Network:
    def __init__(self, weights: Sequence[Ints], affines: Sequence[Floats], layout: Ints, /) -> None: ...
    def run(self, picture: Bytes, threads: int, /) -> Bytes: ...

class Level:
    def __init__(self, fine: Bytes, coarse: Bytes, edge_px: float, threads: int, /) -> None: ...
    @property
    def edgels(self) -> Floats:
        """Rows of x, y, the normal, strength and angle, contour by contour."""
    @property
    def starts(self) -> Ints: ...
    @property
    def strokes(self) -> Floats:
        """Rows of x0, y0, x1, y1 and strength."""

class Layer: ...

def make_layers(recipes: Sequence[tuple[Level, float, Level, float]], threads: int, /) -> list[Layer]:
    """Each recipe is the level and cell size for proposing, then those for tracing."""

class Templates:
    def __init__(self, runs: Ints, weights: Bytes, to_cells: Floats, /) -> None: ...
    def propose(
        self,
        layers: tuple[Layer, ...],
        layer: Ints,
        size: Ints,
        bonus: Floats,
        allowed: Bytes,
        allowed_cell_px: float,
        origin: ArrayLike,
        count: int,
        threads: int,
        /,
    ) -> tuple[Ints, Floats, Floats]:
        """Scans each `layer[k]` at `size[k]`. Gives the proposals' layers, poses and scores."""

class PartModel:
    def __init__(
        self, parents: Ints, joints: Floats, knots: Sequence[Floats], owners: Ints, pairs: Ints, /
    ) -> None: ...
    def match(self, layers: tuple[Layer, ...], layer: Ints, poses: Floats, threads: int, /) -> Floats:
        """Per pose and part, a map within the unit frame."""

class Verifier:
    def __init__(self, point_layer: Floats, whole_layer: Floats, output: Floats, /) -> None: ...

class Outline:
    def __init__(
        self, points: Floats, links: Ints, traits: Floats, basis: Floats, spacing: float, /
    ) -> None: ...
    def trace(
        self,
        layers: tuple[Layer, ...],
        layer: Ints,
        poses: Floats,
        proposal_scores: Floats,
        part_maps: Floats | None,
        reaches: ArrayLike,
        verifier: Verifier | None,
        threads: int,
        /,
    ) -> tuple[Floats, Floats, Floats, Floats, Floats, Flags]:
        """The columns of `Candidates`. Without a verifier, each fit's cues stand in for its log odds."""

def suppress(
    traced: Sequence[Floats], seen: Sequence[Flags], boxes: Floats, reaches: Floats, order: Ints, /
) -> Ints: ...
def refine_poses(photo: Bytes, samples: Floats, poses: Floats, threads: int, /) -> Floats: ...
def fit_lines(points: ArrayLike, tolerance: float, /) -> Ints: ...
def best_path(rewards: ArrayLike, bend: ArrayLike, /) -> Ints: ...
def stitch_segment(knots: ArrayLike, matches: Sequence[ArrayLike], /) -> Floats:
    """Matches are rows of x0, y0, x1, y1 and cost. Chains are rows of start, middle, end and cost."""

def place_parts(
    parents: ArrayLike, joints: ArrayLike, placements: Sequence[ArrayLike], joint_cost: float, /
) -> Ints:
    """Placements are rows of a flattened map and its cost."""

class DistanceTensor:
    def __init__(self, lines: ArrayLike, costs: ArrayLike, options: Sequence[int], threads: int, /) -> None:
        """`options` is height, width, orientations, step cost, turn cost and greatest cost."""
    def distances(self) -> Ints: ...
    def line_costs(self, lines: ArrayLike, /) -> Floats: ...

class RangeTree:
    def __init__(self, points: ArrayLike, /) -> None: ...
    def query(self, box: ArrayLike, /) -> Ints: ...
