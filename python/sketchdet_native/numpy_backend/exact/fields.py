"""Reads the fields of options and tables, with the messages of cpp/bindings/structs.h."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...backends.constants import MAX_COORDINATE
from ..checks import ANY, checked, require
from ..geometry import Array, Points, as_points


def field(owner: Any, name: str) -> Any:
    value = getattr(owner, name, None)
    if value is None:
        raise TypeError(f"{name}: the field is missing")
    return value


def real_field(owner: Any, name: str, least: Any = 0, most: float = MAX_COORDINATE) -> np.float32:
    value = np.float32(field(owner, name))
    require(np.float32(least) <= value <= most, f"{name}: out of range")
    return value


def precise_share_field(owner: Any, name: str) -> float:
    """From 0 to 1, in double precision."""
    value = float(field(owner, name))
    require(0 <= value <= 1, f"{name}: out of range")
    return value


def whole_field(owner: Any, name: str, least: int, most: int) -> int:
    value = operator.index(field(owner, name))
    require(least <= value <= most, f"{name}: out of range")
    return value


def array_field(owner: Any, name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    return checked(field(owner, name), shape, name, dtype)


def bounded_field(
    owner: Any, name: str, shape: tuple[int, ...], least: float, most: float = MAX_COORDINATE
) -> Array:
    values = array_field(owner, name, shape)
    require(((values >= least) & (values <= most)).all(), f"{name}: out of range")
    return values


def points_field(owner: Any, name: str, count: int = ANY) -> Points:
    return as_points(array_field(owner, name, (count, 2)))
