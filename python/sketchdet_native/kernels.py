"""The building blocks of the detector, for use on their own. docs/kernels.md has examples.

Coordinates are in pixels, with x to the right and y down from the corner of the top-left pixel. The kernels
compute in single precision. A wrong shape, a NaN or a number beyond a million raises `InputError`, which is a
`ValueError`.

Each takes `backend="python"` to run in NumPy instead of C++. Where there is a `threads` argument, its default
is one thread for each core, up to 8.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints
from .backends import load_backend, thread_count
from .backends.constants import MAX_TENSOR_COST
from .backends.structs import TensorOptions
from .detect.effort import EFFORTS
from .errors import InputError, OptionError
from .io.photo import PhotoSource, read_photo

__all__ = ["DistanceTensor", "RangeTree", "best_path", "contours", "fit_lines"]

_FINEST_UNITS_PER_PX = 256  # The tensor holds whole numbers, of at most so many to a pixel.


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        problem = str(error).splitlines()[0]
        raise InputError("expected arrays of numbers" if "incompatible" in problem else problem) from None


def _rows(values: ArrayLike, columns: int) -> Floats:
    array = np.asarray(values, np.float32)
    return array.reshape(0, columns) if array.size == 0 else array


def contours(image: PhotoSource, *, threads: int | None = None, backend: str = "native") -> list[Floats]:
    """Finds the boundaries that the flexible detector sees in a photo.

    image: a path, an array, or anything else that `Detector.detect` takes as a photo.

    Returns an (n, 3) array for each contour. Its rows are points in order along it: x and y in the
    photo's pixels, and the boundary's strength from 0 to 1. The photo is first resized to a diagonal of
    800 pixels, or enlarged three times if that is less, and points lie about two of those pixels apart.
    """
    from .detect.stages.tiles import whole_scale
    from .detect.stages.view import EDGE_PX, View

    pixels, count = read_photo(image), thread_count(threads)
    scale = whole_scale(pixels.shape[0], pixels.shape[1], EFFORTS["balanced"])
    level = View(pixels, None, (0, 0), scale, load_backend(backend), count).level(0, count)
    rows = level.edgels[:, [0, 1, 4]] * (EDGE_PX / scale, EDGE_PX / scale, 1)
    return np.split(rows, level.starts[1:])[:-1]


def fit_lines(points: ArrayLike, tolerance: float = 1.0, *, backend: str = "native") -> Floats:
    """Approximates a chain of points by connected straight lines.

    points: (n, 2) x and y, in order along the chain.
    tolerance: the farthest that a point may lie from its line, in the points' units.

    Returns an (m, 4) array of x0, y0, x1, y1. Each line starts where the last one ended, at one of the
    points. Fewer than two points give no line.

    >>> fit_lines([(0, 0), (5, 0.2), (10, 0), (10, 8)]).tolist()
    [[0.0, 0.0, 10.0, 0.0], [10.0, 0.0, 10.0, 8.0]]
    """
    with _as_input_error():
        if not tolerance >= 0:
            raise OptionError(f"tolerance: expected a distance of at least 0, got {tolerance}")
        chain = _rows(points, 2)
        corners = chain[load_backend(backend).fit_lines(chain, tolerance)]
    return np.hstack([corners[:-1], corners[1:]])


class DistanceTensor:
    """For each pixel and orientation, the distance to the nearest line of about that orientation.

    This is the tensor of fast directional chamfer matching (Liu et al., CVPR 2010). Build it once from
    a picture's edges, and then ask `line_costs` how well any other lines lie on them.

    A distance is the least |dx| + |dy| + turn_cost * |dθ| to a pixel of a line, in pixels.

    lines: (n, 4) x0, y0, x1, y1. Whatever lies outside the picture is left out.
    shape: the picture's (height, width), at most 32,768 each. The tensor may have about 2²⁸ cells.
    orientations: the number of bins in half a turn, at most 360. Bin k lies k / orientations of half a
        turn from the x axis towards y.
    turn_cost: the pixels of distance that a turn by one radian counts as. The attribute
        `cost_per_orientation` gives the cost of a turn by one bin, as the tensor has rounded it.
    max_distance: distances are cut off at so many pixels, and in any case at 16,000.

    >>> tensor = DistanceTensor([(0.5, 2.5, 9.5, 2.5)], shape=(10, 10))
    >>> tensor.line_costs([(1.5, 2.5, 8.5, 2.5), (1.5, 5.5, 8.5, 5.5)]).tolist()
    [0.0, 3.0]
    """

    def __init__(
        self,
        lines: ArrayLike,
        shape: tuple[int, int],
        *,
        orientations: int = 30,
        turn_cost: float = 5.0,
        max_distance: float | None = None,
        threads: int | None = None,
        backend: str = "native",
    ) -> None:
        with _as_input_error():
            height, width = shape
            if min(height, width, orientations) < 1 or not 0 <= turn_cost < math.inf:
                raise OptionError("shape, orientations and turn_cost must be positive")
            if max_distance is not None and not max_distance > 0:
                raise OptionError(f"max_distance: expected a distance above 0, got {max_distance}")
            farthest = min(
                max_distance or math.inf, height + width + turn_cost * math.pi / 2, MAX_TENSOR_COST
            )
            self._units = min(int(MAX_TENSOR_COST / farthest), _FINEST_UNITS_PER_PX)
            turn = min(round(turn_cost * math.pi / orientations * self._units), MAX_TENSOR_COST)
            options = TensorOptions(
                height, width, orientations, self._units, turn, max(round(farthest * self._units), 1)
            )
            rows = _rows(lines, 4)
            costs = np.zeros(len(rows), np.int32)
            self._tensor = load_backend(backend).DistanceTensor(rows, costs, options, thread_count(threads))
        self.cost_per_orientation = turn / self._units  # As rounded to the tensor's whole numbers.

    def distances(self) -> Floats:
        """All the distances, in pixels, as an array of shape (orientations, height, width)."""
        distances: Floats = self._tensor.distances() / np.float32(self._units)
        return distances

    def line_costs(self, lines: ArrayLike) -> Floats:
        """The mean distance along each of (n, 4) lines x0, y0, x1, y1, in pixels. Lower is a better match.

        The time does not depend on a line's length. A line is first turned about its middle to the nearest
        orientation bin. One that leaves the picture gets the distance at which the tensor is cut off.
        """
        with _as_input_error():
            costs: Floats = self._tensor.line_costs(_rows(lines, 4)) / np.float32(self._units)
        return costs


class RangeTree:
    """Indexes points, so that those in any upright box are found quickly.

    points: (n, 2) x and y. They are copied, and cannot be changed later.

    A query takes O(log² n) time, plus that for listing the answers.

    >>> RangeTree([(1, 1), (4, 2), (9, 9), (5, 5)]).query((2, 0, 5, 5)).tolist()
    [1, 3]
    """

    def __init__(self, points: ArrayLike, *, backend: str = "native") -> None:
        with _as_input_error():
            self._tree = load_backend(backend).RangeTree(_rows(points, 2))

    def query(self, box: ArrayLike) -> Ints:
        """The sorted indices of the points inside the box (x0, y0, x1, y1), or on its border."""
        with _as_input_error():
            found: Ints = self._tree.query(np.asarray(box, np.float32))
        return found


def best_path(rewards: ArrayLike, bend: ArrayLike = 0.1, *, backend: str = "native") -> Ints:
    """Finds the best smooth path down a table of rewards, as the detector does to trace a contour.

    The path takes one column in each row, and moves at most 3 columns from one row to the next. It
    maximises the sum of the rewards that it meets, less `bend` times the square of each move.

    rewards: (rows, columns).
    bend: one number, or one for each row, which prices the move into that row. Where it is negative, a
        new path starts in that row, at any column and at no cost.

    Returns the path's column in each row.

    >>> best_path([[0, 1, 0], [0, 0, 1], [0, 1, 0]], bend=0.1).tolist()
    [1, 2, 1]
    """
    with _as_input_error():
        table = np.asarray(rewards, np.float32)
        costs = np.broadcast_to(np.asarray(bend, np.float32), table.shape[:1])
        path: Ints = load_backend(backend).best_path(table, costs)
    return path
