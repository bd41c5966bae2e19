"""One line of a sketch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import InputError
from ..io import limits
from .polyline import Points, frozen, length, looped, without_repeats


@dataclass(frozen=True, eq=False)
class Contour:
    """One line of a `Sketch`: the centre line of a stroke, or the edge of a silhouette.

    Attributes:
        points: a read-only (n, 2) array of x and y, in the sketch's units. It needs two different points.
            Consecutive repeats are dropped.
        closed: whether the last point joins the first. The first point is not repeated at the end.
    """

    points: Points
    closed: bool

    def __post_init__(self) -> None:
        points = np.asarray(self.points, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != 2:
            raise InputError(f"contour: expected an (n, 2) array of points, got shape {points.shape}")
        if not np.isfinite(points).all():
            raise InputError("contour: a coordinate is NaN or infinite")
        limits.COORDINATE.check(np.abs(points).max(initial=0), "contour")
        points = without_repeats(points)
        if len(points) < 2:
            raise InputError("contour: needs at least two different points")
        if self.closed and (points[0] == points[-1]).all():
            points = points[:-1]
        object.__setattr__(self, "points", frozen(points))
        object.__setattr__(self, "closed", bool(self.closed))

    @classmethod
    def from_path(cls, path: Points) -> Self:
        """The contour along an (n, 2) array of points. It is closed if the path ends where it starts."""
        return cls(path, is_loop(path))

    @property
    def path(self) -> Points:
        """The points, with the first one repeated at the end if the contour is closed."""
        return looped(self.points) if self.closed else self.points

    @property
    def length(self) -> float:
        """The length along the line, in the sketch's units."""
        return length(self.path)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Contour):
            return NotImplemented
        return self.closed == other.closed and np.array_equal(self.points, other.points)

    def __hash__(self) -> int:
        return hash(((self.points + 0.0).tobytes(), self.closed))

    def __reduce__(self) -> tuple[type[Self], tuple[Points, bool]]:
        return type(self), (self.points, self.closed)

    def __repr__(self) -> str:
        return f"Contour({len(self.points)} points, closed={self.closed})"


def is_loop(path: Points) -> bool:
    return len(path) > 3 and bool(path[0, 0] == path[-1, 0] and path[0, 1] == path[-1, 1])
