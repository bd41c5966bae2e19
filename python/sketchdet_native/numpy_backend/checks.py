"""Converts and checks arguments, with the messages of cpp/bindings."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..arrays import Bytes
from ..backends.constants import MAX_COORDINATE
from ..backends.constants import MAX_SIDE_PX as MAX_SIDE_PX
from .geometry import Array, Points, as_points, norm, rotor, scale_of, skew

ANY = -1  # In a shape: an axis of any length.


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def checked(values: ArrayLike, shape: tuple[int, ...], name: str, dtype: DTypeLike = np.float32) -> Array:
    """A copy in the type needed. Raises unless it has the given shape, and holds no NaN or huge number."""
    array = np.array(values, dtype, order="C")
    fits = array.ndim == len(shape) and all(a in (ANY, b) for a, b in zip(shape, array.shape, strict=True))
    require(fits, f"{name}: has the wrong shape")
    if array.dtype.kind == "f":
        require((np.abs(array) <= MAX_COORDINATE).all(), f"{name}: holds NaN or a number beyond a million")
    return array


def checked_indices(values: ArrayLike, count: int, end: int, name: str) -> Array:
    indices = checked(values, (count,), name, np.int32)
    require(((indices >= 0) & (indices < end)).all(), f"{name}: out of range")
    return indices


def checked_points(values: ArrayLike, name: str, count: int = ANY) -> Points:
    return as_points(checked(values, (count, 2), name))


def checked_picture(values: ArrayLike, name: str) -> Bytes:
    picture = checked(values, (ANY, ANY, 4), name, np.uint8)
    require(picture.size and max(picture.shape) <= MAX_SIDE_PX, "a picture is empty or too large")
    return picture


def checked_photo(values: ArrayLike) -> Bytes:
    """A view with three channels."""
    photo = np.asarray(values, np.uint8)
    fits = photo.size and photo.ndim >= 2 and photo.shape[2:] in ((), (3,))
    require(fits, "photo: must have the shape (h, w) or (h, w, 3)")
    return np.broadcast_to(np.atleast_3d(photo), (*photo.shape[:2], 3))


def checked_poses(values: ArrayLike) -> Array:
    poses = checked(values, (ANY, 2, 3), "poses")
    least = np.maximum(0.01 * (norm(rotor(poses)) + norm(skew(poses))), 0.1)
    require((scale_of(poses) > least).all(), "poses: one is singular")
    return poses
