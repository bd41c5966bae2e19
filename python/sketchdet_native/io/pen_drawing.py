"""A pen drawing: strokes of points, with the labels that its file gave."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from . import limits

Stroke: TypeAlias = NDArray[np.float64]


class DrawnObject(NamedTuple):
    """One labelled object of a scene: its category, and the indices of its strokes."""

    category: str
    strokes: tuple[int, ...]


@dataclass(frozen=True, init=False, eq=False, repr=False, slots=True)
class Drawing:
    """An immutable drawing. x runs right and y down.

    `strokes` are read-only (n, 2) arrays, n >= 1; a closed one repeats its first point at its end.
    There may be none. `parts` names each stroke's part, `category` says what the whole shows, `objects`
    lists a scene's objects (given as `{"category": ..., "strokes": [...]}`), and `name` identifies it.
    """

    strokes: tuple[Stroke, ...]
    parts: tuple[str, ...] | None
    category: str | None
    objects: tuple[DrawnObject, ...]
    name: str | None

    def __init__(
        self,
        strokes: Iterable[ArrayLike],
        *,
        parts: Iterable[str] | None = None,
        category: str | None = None,
        objects: Iterable[DrawnObject | Mapping[str, Any]] = (),
        name: str | None = None,
    ) -> None:
        for field, text in (("category", category), ("name", name)):
            if text is not None and not isinstance(text, str):
                raise InputError(f"{field}: must be text, not {type(text).__name__}")
            object.__setattr__(self, field, text)
        object.__setattr__(self, "strokes", _checked_strokes(strokes))
        object.__setattr__(self, "parts", None if parts is None else _checked_parts(parts, len(self.strokes)))
        object.__setattr__(self, "objects", _checked_objects(objects, len(self.strokes)))

    @classmethod
    def from_stroke3(cls, array: ArrayLike, *, category: str | None = None, name: str | None = None) -> Self:
        """Read Sketch-RNN's rows of (dx, dy, 1 if the pen lifts after this point, else 0)."""
        rows = _numbers(array, "stroke-3 array")
        if rows.ndim != 2 or rows.shape[1] != 3:
            raise InputError(f"stroke-3 array: the shape must be (n, 3), not {rows.shape}")
        limits.POINTS.check(len(rows), "stroke-3 array")
        if not np.isin(rows[:, 2], (0, 1)).all():
            raise InputError("stroke-3 array: the third column must be 1 where the pen lifts, and else 0")
        check_coordinates(rows, "stroke-3 array")
        ends = np.flatnonzero(rows[:, 2]) + 1
        limits.STROKES.check(len(ends), "stroke-3 array")
        *strokes, rest = np.split(np.cumsum(rows[:, :2], axis=0, dtype=np.float64), ends)
        is_padding = not rows[len(rows) - len(rest) :].any()
        return cls(strokes if is_padding else [*strokes, rest], category=category, name=name)

    def __repr__(self) -> str:
        return f"Drawing({len(self.strokes)} strokes, category={self.category!r}, name={self.name!r})"


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: its rows differ in length") from error
    if array.dtype.kind not in "uif":
        raise InputError(f"{name}: must hold only numbers")
    return array


def check_coordinates(values: NDArray[Any], name: str) -> None:
    reach = float(np.abs(values).max(initial=0))
    if not reach < np.inf:
        raise InputError(f"{name}: holds NaN or infinite coordinates")
    limits.COORDINATE.check(reach, name)


def _checked_strokes(strokes: Iterable[ArrayLike]) -> tuple[Stroke, ...]:
    if not isinstance(strokes, Iterable) or isinstance(strokes, str | bytes | Mapping):
        raise InputError(f"strokes: must be a list of (n, 2) arrays, not {type(strokes).__name__}")
    checked = []
    points = 0
    for index, stroke in enumerate(strokes):
        name = f"stroke {index}"
        array = _numbers(stroke, name)
        if array.ndim != 2 or array.shape[1] != 2 or not len(array):
            raise InputError(f"{name}: must be one or more (x, y) rows, but has the shape {array.shape}")
        points += len(array)
        limits.STROKES.check(index + 1, "strokes")
        limits.POINTS.check(points, "strokes")
        check_coordinates(array, name)
        copy = np.array(array, np.float64, order="C")
        copy.flags.writeable = False
        checked.append(copy)
    return tuple(checked)


def _checked_parts(parts: Iterable[str], stroke_count: int) -> tuple[str, ...]:
    names = tuple(parts) if isinstance(parts, Iterable) and not isinstance(parts, str | Mapping) else None
    if names is None or not all(isinstance(name, str) for name in names):
        raise InputError("parts: must be a list of names, one for each stroke")
    if len(names) != stroke_count:
        raise InputError(f"parts: there are {len(names)} names for {stroke_count} strokes")
    return names


def _checked_objects(objects: Iterable[Any], stroke_count: int) -> tuple[DrawnObject, ...]:
    try:
        pairs = [
            (each["category"], each["strokes"]) if isinstance(each, Mapping) else each for each in objects
        ]
        checked = tuple(DrawnObject(label, tuple(map(operator.index, indices))) for label, indices in pairs)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            'objects: each must have a "category", and "strokes" as a list of indices'
        ) from error
    for category, indices in checked:
        if not isinstance(category, str):
            raise InputError(f"objects: a category must be text, not {type(category).__name__}")
        if not all(0 <= index < stroke_count for index in indices):
            raise InputError(f"objects: {category!r} names a stroke that is not among the {stroke_count}")
    return checked
