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

MAX_VALUES_PER_POINT = 6  # x, y, time, pressure and two tilts.
PREVIEW_PX = 400  # The longer side of the picture that a notebook shows.
PREVIEW_MARGIN_PX = 6


class DrawnObject(NamedTuple):
    """One labelled object of a scene: its category, and the indices of its strokes."""

    category: str
    strokes: tuple[int, ...]


@dataclass(frozen=True, init=False, eq=False, repr=False, slots=True)
class Drawing:
    """A pen drawing: strokes of points, with optional labels. It is immutable. x runs right and y down.

    Make one as `Drawing([[(0, 0), (40, 0), (20, 30)], ...])`, or read some with `read_drawings(path)`.

    strokes: each is given as rows of (x, y), or as Quick, Draw!'s [xs, ys], and kept as a read-only (n, 2)
        array with n >= 1. A closed stroke repeats its first point at its end. There may be no strokes.
    parts: the name of the part that each stroke draws, such as "roof".
    category: what the whole drawing shows, such as "house".
    objects: the objects of a scene, each given as `{"category": ..., "strokes": [indices]}`.
    name: text that identifies the drawing.
    extras: the other keys of the Quick, Draw! record that the drawing came from.

    A point may have up to four more values after x and y, such as time and pressure. They are kept in
    `channels`, as one (n, k) array for each stroke. Raises `InputError` for anything that is not a drawing.
    """

    strokes: tuple[Stroke, ...]
    parts: tuple[str, ...] | None
    category: str | None
    objects: tuple[DrawnObject, ...]
    name: str | None
    channels: tuple[Stroke, ...] | None
    extras: dict[str, Any]

    def __init__(
        self,
        strokes: Iterable[ArrayLike],
        *,
        parts: Iterable[str] | None = None,
        category: str | None = None,
        objects: Iterable[DrawnObject | Mapping[str, Any]] = (),
        name: str | None = None,
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        for field, text in (("category", category), ("name", name)):
            if text is not None and not isinstance(text, str):
                raise InputError(f"{field}: must be text, not {type(text).__name__}")
            object.__setattr__(self, field, text)
        points, channels = _checked_strokes(strokes)
        object.__setattr__(self, "strokes", points)
        object.__setattr__(self, "channels", channels)
        object.__setattr__(self, "extras", dict(extras or {}))
        object.__setattr__(self, "parts", None if parts is None else _checked_parts(parts, len(self.strokes)))
        object.__setattr__(self, "objects", _checked_objects(objects, len(self.strokes)))

    @classmethod
    def from_quickdraw(cls, record: Mapping[str, Any]) -> Self:
        """Make a drawing from one Quick, Draw! record, which is a parsed line of an .ndjson file.

        Its "drawing" lists each stroke as [xs, ys] or [xs, ys, times]. "word" becomes `category` and "key_id"
        becomes `name`. "parts" and "objects" are read too, if present.
        """
        if not isinstance(record, Mapping) or not isinstance(record.get("drawing"), list):
            raise InputError('not a Quick, Draw! record, which is an object with a "drawing" list')
        limits.STROKES.check(len(record["drawing"]), "strokes")
        key = record.get("key_id")
        return cls(
            _Rows(_quickdraw_rows(stroke, index) for index, stroke in enumerate(record["drawing"])),
            parts=record.get("parts"),
            category=record.get("word"),
            objects=record.get("objects") or (),
            name=None if key is None else str(key),
            extras={key: value for key, value in record.items() if key not in ("drawing", "parts")},
        )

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

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        points = np.concatenate(self.strokes or [np.zeros((1, 2))])
        corner, extent = points.min(0), np.ptp(points, axis=0)
        scale = PREVIEW_PX / (extent.max() or 1)
        width, height = extent * scale + 2 * PREVIEW_MARGIN_PX
        placed = ((stroke - corner) * scale + PREVIEW_MARGIN_PX for stroke in self.strokes)
        path = "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line.tolist()) + "h0" for line in placed)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'style="background:white"><path d="{path}" fill="none" stroke="black" stroke-width="1.5" '
            'stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )


class _Rows(tuple[NDArray[Any], ...]):
    """Marks strokes that are known to have one row for each point, so that their layout is not guessed."""


def _quickdraw_rows(stroke: Any, index: int) -> NDArray[Any]:
    if isinstance(stroke, list) and len(stroke) in (2, 3) and all(isinstance(row, list) for row in stroke):
        limits.POINTS.check(len(stroke[0]), "strokes")
        # Malformed times are dropped and not refused, since the stroke's shape does not depend on them.
        for rows in (stroke, stroke[:2]):
            if all(len(row) == len(rows[0]) and {*map(type, row)} <= {int, float} for row in rows):
                return np.array(rows).T
    raise InputError(f"stroke {index}: must be [xs, ys] or [xs, ys, times], lists of numbers of one length")


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: its rows differ in length") from error
    if array.dtype.kind not in "uif":
        raise InputError(f"{name}: must hold only numbers")
    return array


def check_coordinates(values: NDArray[Any], name: str) -> None:
    """Raise `InputError` if a coordinate is NaN, infinite or past `limits.COORDINATE`."""
    reach = float(np.abs(values).max(initial=0))
    if not reach < np.inf:
        raise InputError(f"{name}: holds NaN or infinite coordinates")
    limits.COORDINATE.check(reach, name)


def _checked_strokes(strokes: Iterable[ArrayLike]) -> tuple[tuple[Stroke, ...], tuple[Stroke, ...] | None]:
    """The strokes' (x, y) points, and their further values per point, or None if no stroke has any."""
    if not isinstance(strokes, Iterable) or isinstance(strokes, str | bytes | Mapping):
        raise InputError(f"strokes: must be a list of (n, 2) arrays, not {type(strokes).__name__}")
    arrays = []
    values = 0
    for index, stroke in enumerate(strokes):
        array = _numbers(stroke, f"stroke {index}")
        if array.ndim != 2 or min(array.shape) == 0 or max(array.shape) < 2:
            raise _not_points(index, array)
        values += array.size
        limits.STROKES.check(index + 1, "strokes")
        limits.POINTS.check(values / MAX_VALUES_PER_POINT, "strokes")
        arrays.append(array)
    if not isinstance(strokes, _Rows) and _are_columns(arrays):
        arrays = [array.T for array in arrays]
    limits.POINTS.check(sum(map(len, arrays)), "strokes")
    for index, array in enumerate(arrays):
        if not 2 <= array.shape[1] <= MAX_VALUES_PER_POINT:
            raise _not_points(index, array)
        check_coordinates(array[:, :2], f"stroke {index}")
    has_channels = any(array.shape[1] > 2 for array in arrays)
    channels = tuple(_frozen(array[:, 2:]) for array in arrays) if has_channels else None
    return tuple(_frozen(array[:, :2]) for array in arrays), channels


def _are_columns(arrays: list[NDArray[Any]]) -> bool:
    """Whether the strokes are Quick, Draw!'s [xs, ys] or [xs, ys, times], with a column for each point."""
    heights, widths = {len(array) for array in arrays}, {array.shape[1] for array in arrays}
    if widths <= {2} or heights not in ({2}, {3}):
        return False
    if len(widths) == 1 and 2 < max(widths) <= MAX_VALUES_PER_POINT:
        raise InputError(
            f"strokes: all have the shape {arrays[0].shape}, which could be rows of x, y and time, or "
            "Quick, Draw! lists; give rows of (x, y) alone, or use Drawing.from_quickdraw({'drawing': ...})"
        )
    return True


def _not_points(index: int, array: NDArray[Any]) -> InputError:
    return InputError(f"stroke {index}: must be one or more (x, y) rows, but has the shape {array.shape}")


def _frozen(array: NDArray[Any]) -> Stroke:
    copy = np.array(array, np.float64, order="C")
    copy.flags.writeable = False
    return copy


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
            (item["category"], item["strokes"]) if isinstance(item, Mapping) else item for item in objects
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
