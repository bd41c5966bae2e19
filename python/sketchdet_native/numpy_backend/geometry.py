"""Points as complex numbers and affine maps as 2x3 matrices, in arrays of any shape, in single precision.

Products are spelt out, since NumPy may fuse the steps of a complex product and so round differently.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]  # x + iy
Maps: TypeAlias = NDArray[Any]  # (..., 2, 3)

PI = np.float32(np.pi)
IDENTITY = np.eye(2, 3, dtype=np.float32)


def single(values: Any) -> Array:
    return np.asarray(values, np.float32)


def whole(values: Any) -> Array:
    """Rounded towards zero, as a cast in C++ is."""
    return np.asarray(values).astype(np.int32)


def total(values: Array) -> Array:
    """The sum along the last axis, added from left to right."""
    if values.shape[-1] == 0:
        return np.asarray(values.sum(axis=-1))
    return values.cumsum(axis=-1)[..., -1]


def point(x: Any, y: Any) -> Points:
    points = np.empty(np.broadcast(x, y).shape, np.complex64)
    points.real, points.imag = x, y
    return points


def as_points(pairs: Array) -> Points:
    return point(pairs[..., 0], pairs[..., 1])


def as_pairs(points: Points) -> Array:
    return np.stack([points.real, points.imag], axis=-1)


def dot(a: Points, b: Points) -> Array:
    return np.asarray(a.real * b.real + a.imag * b.imag)


def cross(a: Points, b: Points) -> Array:
    return np.asarray(a.real * b.imag - a.imag * b.real)


def norm2(a: Points) -> Array:
    return dot(a, a)


def norm(a: Points) -> Array:
    return np.sqrt(norm2(a))


def unit(a: Points) -> Points:
    return a * (1 / (norm(a) + 1e-12))


def midpoint(a: Points, b: Points) -> Points:
    return np.asarray((a + b) * 0.5)


def within(a: Points, x0: Any, y0: Any, x1: Any, y1: Any) -> Array:
    return np.asarray((a.real >= x0) & (a.real <= x1) & (a.imag >= y0) & (a.imag <= y1))


def heading(v: Points) -> Array:
    """The angle of `v`, to 0.002 rad."""
    ax, ay = np.abs(v.real), np.abs(v.imag)
    t = np.minimum(ax, ay) / (np.maximum(ax, ay) + 1e-30)
    octant = t * (PI / 4 + (1 - t) * (0.2447 + 0.0663 * t))
    quadrant = np.where(ay > ax, PI / 2 - octant, octant)
    return np.asarray(np.copysign(np.where(v.real < 0, PI - quadrant, quadrant), v.imag))


def turn(a: Points, b: Points) -> Array:
    """The signed angle from a to b."""
    return heading(point(dot(a, b), cross(a, b)))


def affine(x_axis: Any, y_axis: Any, shift: Any) -> Maps:
    """The maps that have these points as their columns."""
    columns = np.stack(np.broadcast_arrays(x_axis, y_axis, shift), axis=-1).astype(np.complex64)
    return np.stack([columns.real, columns.imag], axis=-2)


def column(maps: Maps, index: int) -> Points:
    return as_points(maps[..., index])


def linear(maps: Maps, p: Points) -> Points:
    return np.asarray(column(maps, 0) * p.real + column(maps, 1) * p.imag)


def apply(maps: Maps, p: Points) -> Points:
    return linear(maps, p) + column(maps, 2)


def compose(outer: Maps, inner: Maps) -> Maps:
    x_axis, y_axis, shift = (column(inner, index) for index in range(3))
    return affine(linear(outer, x_axis), linear(outer, y_axis), apply(outer, shift))


def determinant(maps: Maps) -> Array:
    return cross(column(maps, 0), column(maps, 1))


def scale_of(maps: Maps) -> Array:
    return np.sqrt(np.abs(determinant(maps)))


def rotor(maps: Maps) -> Points:
    """The linear part of a map is z -> rotor * z + skew * conj(z)."""
    return (column(maps, 0) - 1j * column(maps, 1)) * np.float32(0.5)


def skew(maps: Maps) -> Points:
    return (column(maps, 0) + 1j * column(maps, 1)) * np.float32(0.5)


def inverse(maps: Maps) -> Maps:
    k = 1 / determinant(maps)
    x_axis = point(maps[..., 1, 1], -maps[..., 1, 0]) * k
    y_axis = point(-maps[..., 0, 1], maps[..., 0, 0]) * k
    return affine(x_axis, y_axis, -(x_axis * maps[..., 0, 2] + y_axis * maps[..., 1, 2]))


def nearest_pixels(picture: Array, places: Points) -> Array:
    """The pixel that holds each place, or the nearest one."""
    height, width = picture.shape[:2]
    return np.asarray(picture[whole(places.imag.clip(0, height - 1)), whole(places.real.clip(0, width - 1))])
