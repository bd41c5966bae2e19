"""The building blocks of the detector, for use on their own. Each takes `backend="python"` too."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints
from .backends import load_backend, thread_count
from .backends.structs import TensorOptions
from .detect.effort import EFFORTS
from .errors import InputError, OptionError
from .io.photo import PhotoSource, read_photo

__all__ = ["DistanceTensor", "RangeTree", "best_path", "contours", "fit_lines"]

_GREATEST_COST = 16000  # The tensor holds whole numbers up to this.
_FINEST_UNITS_PER_PX = 256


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
    """The boundaries that the detector sees in a photo. Each is rows of x, y and strength (0 to 1)."""
    from .detect.stages.tiles import whole_scale
    from .detect.stages.view import EDGE_PX, View

    pixels, count = read_photo(image), thread_count(threads)
    scale = whole_scale(pixels.shape[0], pixels.shape[1], EFFORTS["balanced"])
    level = View(pixels, None, (0, 0), scale, load_backend(backend), count).level(0, count)
    rows = level.edgels[:, [0, 1, 4]] * (EDGE_PX / scale, EDGE_PX / scale, 1)
    return np.split(rows, level.starts[1:])[:-1]


def fit_lines(points: ArrayLike, tolerance: float = 1.0, *, backend: str = "native") -> Floats:
    """Lines, as rows of x0, y0, x1, y1, that follow a chain of (n, 2) points to within `tolerance`."""
    with _as_input_error():
        if not tolerance >= 0:
            raise OptionError(f"tolerance: expected a distance of at least 0, got {tolerance}")
        chain = _rows(points, 2)
        corners = chain[load_backend(backend).fit_lines(chain, tolerance)]
    return np.hstack([corners[:-1], corners[1:]])


class DistanceTensor:
    """The directional distance transform of lines, with its integral along each orientation.

    A cell's distance is the least |dx| + |dy| + `turn_cost` * |dθ| to a pixel of a line, in pixels, with
    θ in radians. It is cut off at `max_distance`. Orientation k is
    k / `orientations` of half a turn from the x axis towards y. Lines are rows of x0, y0, x1, y1;
    what lies outside `shape`, which is (height, width), is left out.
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
            farthest = min(max_distance or math.inf, height + width + turn_cost * math.pi / 2, _GREATEST_COST)
            self._units = min(int(_GREATEST_COST / farthest), _FINEST_UNITS_PER_PX)
            turn = min(round(turn_cost * math.pi / orientations * self._units), _GREATEST_COST)
            options = TensorOptions(
                height, width, orientations, self._units, turn, max(round(farthest * self._units), 1)
            )
            rows = _rows(lines, 4)
            costs = np.zeros(len(rows), np.int32)
            self._tensor = load_backend(backend).DistanceTensor(rows, costs, options, thread_count(threads))
        self.cost_per_orientation = turn / self._units  # As rounded to the tensor's whole numbers.

    def distances(self) -> Floats:
        """An array of shape (orientations, height, width)."""
        distances: Floats = self._tensor.distances() / np.float32(self._units)
        return distances

    def line_costs(self, lines: ArrayLike) -> Floats:
        """The mean distance along each line, from two reads. A line that leaves the tensor costs the most."""
        with _as_input_error():
            costs: Floats = self._tensor.line_costs(_rows(lines, 4)) / np.float32(self._units)
        return costs


class RangeTree:
    """Finds which of (n, 2) points lie in a box, in O(log² n) plus the answers."""

    def __init__(self, points: ArrayLike, *, backend: str = "native") -> None:
        with _as_input_error():
            self._tree = load_backend(backend).RangeTree(_rows(points, 2))

    def query(self, box: ArrayLike) -> Ints:
        """The indices, in order, of the points within (x0, y0, x1, y1) or on its border."""
        with _as_input_error():
            found: Ints = self._tree.query(np.asarray(box, np.float32))
        return found


def best_path(rewards: ArrayLike, bend: ArrayLike = 0.1, *, backend: str = "native") -> Ints:
    """The tracing DP: one column per row of `rewards`, moving at most 3 columns from row to row.

    It maximises the rewards met, less `bend` times the square of each move. `bend` is one number or
    one per row, for the move into that row; a negative one starts a new, unconnected path there.
    """
    with _as_input_error():
        table = np.asarray(rewards, np.float32)
        costs = np.broadcast_to(np.asarray(bend, np.float32), table.shape[:1])
        path: Ints = load_backend(backend).best_path(table, costs)
    return path
