"""What was taught of a rigid object, and where such a model lies in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...backends.constants import LEAST_DEPTH, MAX_COORDINATE, MAX_SIDE_PX, POINT_BLOCK
from ..checks import ANY, checked, require
from ..geometry import (
    Array,
    Maps,
    Points,
    apply,
    as_points,
    column,
    determinant,
    dot,
    inverse,
    linear,
    norm,
    point,
    rotor,
    scale_of,
    single,
    skew,
    whole,
)
from .fields import array_field, bounded_field, real_field


class EdgePoints(NamedTuple):
    places: Points
    normals: Points
    step: Array
    polar: Array

    def first(self, count: int | None) -> "EdgePoints":
        return EdgePoints(*(values[:count] for values in self))


class Resolution:
    """The points of one resolution, and for each of its pixels what a photo may show there."""

    def __init__(self, given: Any) -> None:
        self.pixel = real_field(given, "pixel", 1e-3)
        x = array_field(given, "x", (ANY,))
        require(len(x) and len(x) % POINT_BLOCK == 0, "x: must hold a multiple of 8 points")
        self.points = EdgePoints(
            point(x, array_field(given, "y", x.shape)),
            point(*(bounded_field(given, name, x.shape, -1.01, 1.01) for name in ("normal_x", "normal_y"))),
            bounded_field(given, "step", x.shape, 1),
            bounded_field(given, "polar", x.shape, 0, 1),
        )
        self.contrast = bounded_field(given, "contrast", x.shape, 0)
        self.ground_side = bounded_field(given, "ground_side", x.shape, -1, 1)
        self.length = real_field(given, "length")
        self.softness = real_field(given, "softness", -MAX_COORDINATE)
        self.expected = array_field(given, "expected", (ANY, ANY), np.uint16)
        fits = self.expected.size and max(self.expected.shape) <= MAX_SIDE_PX
        require(fits, "expected: is empty or too large")
        self.zones = array_field(given, "zones", self.expected.shape, np.uint8)
        self.corner = as_points(array_field(given, "corner", (2,)))

    def pixels_at(self, places: Points) -> tuple[Array, Array, Array]:
        """Which places are on the map, and the rows and columns of those."""
        at, (height, width) = (places - self.corner) * (1 / self.pixel), self.zones.shape
        inside = (at.real >= 0) & (at.imag >= 0) & (at.real < width) & (at.imag < height)
        return inside, whole(at.imag[inside]), whole(at.real[inside])

    def look_up(self, places: Points) -> tuple[Array, Array]:
        """For each place, the expected directions of edge and the zone. Both are 0 off the map."""
        inside, rows, columns = self.pixels_at(places)
        expected, zones = np.zeros((2, *places.shape), np.int32)
        expected[inside], zones[inside] = self.expected[rows, columns], self.zones[rows, columns]
        return expected, zones


class EdgeModel:
    def __init__(self, resolutions: Sequence[Any], diagonal: Any, /) -> None:
        self.diagonal = np.float32(diagonal)
        require(len(resolutions) and 1 <= self.diagonal <= MAX_COORDINATE, "a model needs points and a size")
        self.resolutions = [Resolution(given) for given in resolutions]

    def at(self, resolution: int) -> Resolution:
        require(0 <= resolution < len(self.resolutions), "resolution: is not one of the model's")
        return self.resolutions[resolution]

    def resolution_for(self, scales: Any) -> Array:
        """For each scale, in pixels per model unit, the index of the resolution whose pixels are nearest in
        size.
        """
        pixels = single([resolution.pixel for resolution in self.resolutions[:-1]])
        too_fine = pixels * single(scales)[..., None] < np.sqrt(single(0.5))
        return np.asarray(too_fine.cumprod(axis=-1).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class Poses:
    """Homographies that take p to affine(p / (1 + slant . p)). They broadcast against (pose, point).

    One pose alone has no axis of poses.
    """

    matrices: Array  # (n, 3, 3) or (3, 3)

    @staticmethod
    def of(maps: Maps, slant: Any = 0, spread: Any = 0) -> "Poses":
        matrices = np.empty((*maps.shape[:-2], 3, 3), np.float32)
        matrices[..., :2, :], matrices[..., 2, 2] = maps, spread
        matrices[..., 2, 0], matrices[..., 2, 1] = np.real(slant), np.imag(slant)
        return Poses(matrices)

    def __len__(self) -> int:
        return len(self.matrices)

    def take(self, which: Any) -> "Poses":
        return Poses(self.matrices[which])

    @property
    def affine(self) -> Maps:
        return self.matrices[..., None, :2, :]

    @property
    def slant(self) -> Points:
        return as_points(self.matrices[..., None, 2, :])

    @property
    def spread(self) -> Array:
        return self.matrices[..., None, 2, 2]

    @property
    def scale(self) -> Array:
        """One number for each pose."""
        return scale_of(self.matrices)

    @property
    def middle(self) -> Points:
        return column(self.matrices, 2)

    def at_level(self, level: int) -> "Poses":
        """The same poses in the pixels of a pyramid level."""
        k = 2.0**-level
        return Poses(self.matrices * single([[k, k, k], [k, k, k], [1, 1, k]]))

    def to_photo(self, places: Points) -> Points:
        return apply(self.affine, places * (1 / np.maximum(1 + dot(self.slant, places), LEAST_DEPTH)))

    def to_model(self, places: Points) -> Points:
        flat = linear(inverse(self.affine), places - column(self.affine, 2))
        return np.asarray(flat * (1 / np.maximum(1 - dot(self.slant, flat), LEAST_DEPTH)))

    def normals_to_model(self, normals: Points) -> Points:
        """Normals go back by the transpose of the affine map. The slant turns them too little to matter."""
        return point(dot(column(self.affine, 0), normals), dot(column(self.affine, 1), normals))


def check_not_singular(maps: Maps) -> Maps:
    least = np.maximum(0.01 * (norm(rotor(maps)) + norm(skew(maps))), 1e-4)
    require((scale_of(maps) > least).all(), "poses: one is singular")
    return maps


def checked_poses(values: ArrayLike) -> Poses:
    return Poses(check_not_singular(checked(values, (ANY, 3, 3), "poses")))


def shapes_apart(a: Maps, b: Maps) -> Array:
    """The farthest that the linear parts of two maps take a point of the unit circle from each other."""
    return np.asarray(norm(rotor(a) - rotor(b)) + norm(skew(a) - skew(b)))


def perpendicular(vectors: Points) -> Points:
    return point(-vectors.imag, vectors.real)


def normal_of(maps: Maps, tangents: Points) -> Points:
    """The normals, not of unit length, of edges with these tangents once they are mapped."""
    return perpendicular(linear(maps, tangents)) * single(np.where(determinant(maps) < 0, 1, -1))
