"""Checks a detector's options, and resolves those that may differ by label."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..errors import OptionError
from ..sketch import Sketch

Value = TypeVar("Value")
ByLabel: TypeAlias = Value | Mapping[str, Value]
Range: TypeAlias = float | Sequence[float]

DEFAULT_ROTATION = 15.0
DEFAULT_MIN_SCORE = 0.5
DEFAULT_MIN_VISIBLE = 0.6
DEFAULT_TOLERANCE = 1.0
SMALLEST_SIZE_PX = 20.0  # For a flexible search by shape.
SMALLEST_PHOTO_SIZE_PX = 8.0  # For a search by appearance, or an exact one.
SIZE_SLACK = 1.15  # A fit may end this far outside the sizes or stretches asked for.
ANGLE_SLACK = 8.0  # It may end this many degrees outside the angles.
MOST_STRETCH = 4.0
MOST_TILT_DEGREES = 60.0
POSE_DEFAULTS: dict[str, Any] = {
    "size": None,
    "rotation": DEFAULT_ROTATION,
    "mirror": False,
    "scale": None,
    "stretch": 1.0,
    "tilt": 0.0,
    "polarity": None,
}


@dataclass(frozen=True)
class Poses:
    """The poses in which one label is searched for. `size` is in pixels, and `rotation` in degrees."""

    size: tuple[float, float] | None
    rotation: tuple[float, float]
    mirror: bool
    scale: tuple[float, float] | None = None
    stretch: float = 1
    tilt: float = 0
    polarity: bool | None = None

    def sized(self, diagonal: float) -> "Poses":
        """These poses with `scale` converted to a `size`, for a sketch of this diagonal in its own units."""
        sizes = self.size if self.scale is None else [scale * diagonal for scale in self.scale]
        if sizes is None:
            return self
        least, greatest = (max(size, SMALLEST_SIZE_PX) for size in sizes)
        return replace(self, size=(least, greatest))


def by_label(name: str, option: ByLabel[Value], labels: Collection[str], default: Value) -> dict[str, Value]:
    """An option's value for every label. A dict that leaves a label out gives it `default`."""
    if not isinstance(option, Mapping):
        return dict.fromkeys(labels, option)
    for label in option:
        if label not in labels:
            raise OptionError(f"{name}: there is no label {label!r}; the labels are {list(labels)}")
    return {label: option.get(label, default) for label in labels}


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def _ordered_pair(name: str, value: object) -> tuple[float, float]:
    ends = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(ends, Sequence) or len(ends) != 2 or not all(map(_is_number, ends)):
        raise OptionError(f"{name}: expected a number or a pair of numbers, got {value!r}")
    if ends[0] > ends[1]:
        raise OptionError(f"{name}: the range {ends[0]:g} to {ends[1]:g} is reversed")
    return float(ends[0]), float(ends[1])


def check_size(size: Range | None, smallest_px: float = SMALLEST_SIZE_PX) -> tuple[float, float] | None:
    if size is None:
        return None
    least, greatest = _ordered_pair("size", (size, size) if _is_number(size) else size)
    if not smallest_px <= least < math.inf:
        raise OptionError(f"size: is a diagonal in pixels, of at least {smallest_px:g}; got {least:g}")
    return least, min(greatest, max(least, 1e9))


def check_rotation(rotation: Range) -> tuple[float, float]:
    if isinstance(rotation, Real) and _is_number(rotation):
        if not 0 <= float(rotation) <= 360:
            raise OptionError(f"rotation: expected 0 to 180 degrees either way, or a pair; got {rotation}")
        rotation = (-float(rotation), float(rotation))
    start, end = _ordered_pair("rotation", rotation)
    if max(abs(start), abs(end)) > 720:
        raise OptionError(f"rotation: expected degrees within two turns, got {rotation}")
    return (-180.0, 180.0) if end - start >= 360 else (start, end)


def _check_scale(scale: Range | None) -> tuple[float, float] | None:
    if scale is None:
        return None
    least, greatest = _ordered_pair("scale", (scale, scale) if _is_number(scale) else scale)
    if not 0 < least < math.inf:
        raise OptionError(f"scale: is in pixels per unit of the sketch, above 0; got {least:g}")
    return least, min(greatest, least * 1e9)


def _check_within(name: str, value: float, least: float, most: float) -> float:
    if not _is_number(value) or not least <= value <= most:
        raise OptionError(f"{name}: expected a number from {least:g} to {most:g}, got {value!r}")
    return float(value)


def poses_by_label(
    options: Mapping[str, Mapping[str, Any]], sketches: Mapping[str, Sequence[Sketch]], rigid: bool
) -> dict[str, Poses]:
    """Checks the pose options, which are given by name and then by label, and groups them by label."""
    return {
        label: checked_poses(
            {name: options[name][label] for name in POSE_DEFAULTS},
            rigid,
            any(sketch.is_photo for sketch in alternatives),
        )
        for label, alternatives in sketches.items()
    }


def pose_options(poses: Mapping[str, Poses]) -> dict[str, dict[str, Any]]:
    """The inverse of `poses_by_label`: keyword arguments of `Detector`, each a dict by label."""
    return {name: {label: getattr(poses[label], name) for label in poses} for name in POSE_DEFAULTS}


def checked_poses(given: Mapping[str, Any], rigid: bool, has_photo: bool = False) -> Poses:
    """Checks one label's pose options. `given` has a value for each name in `POSE_DEFAULTS`."""
    poses = Poses(
        check_size(given["size"], SMALLEST_PHOTO_SIZE_PX if has_photo or rigid else SMALLEST_SIZE_PX),
        check_rotation(given["rotation"]),
        check_flag("mirror", given["mirror"]),
        _check_scale(given["scale"]),
        _check_within("stretch", given["stretch"], 1, MOST_STRETCH),
        _check_within("tilt", given["tilt"], 0, MOST_TILT_DEGREES),
        None if given["polarity"] is None else check_flag("polarity", given["polarity"]),
    )
    if poses.size and poses.scale:
        raise OptionError("scale: stands in place of size, so give only one of them")
    for name in () if rigid else ("stretch", "tilt", "polarity"):
        if getattr(poses, name) != POSE_DEFAULTS[name]:
            raise OptionError(f"{name}: needs rigid=True (--rigid)")
    return poses


def check_timeout(seconds: float | None) -> float | None:
    if seconds is not None and (not _is_number(seconds) or seconds < 0):
        raise OptionError(f"timeout: expected None or seconds from 0 up, got {seconds!r}")
    return seconds


def check_flag(name: str, flag: object) -> bool:
    if not isinstance(flag, bool | np.bool_):
        raise OptionError(f"{name}: expected True or False, got {flag!r}")
    return bool(flag)


def check_min_score(score: float) -> float:
    return _check_within("min_score", score, 0, 1)


def check_min_visible(share: float, rigid: bool) -> float:
    if not rigid and share != DEFAULT_MIN_VISIBLE:
        raise OptionError("min_visible: needs rigid=True (--rigid)")
    return _check_within("min_visible", share, 0, 1)


def check_tolerance(multiple: float, rigid: bool) -> float:
    if not _is_number(multiple) or not 0 < multiple < math.inf:
        raise OptionError(f"tolerance: expected a finite number above 0, got {multiple!r}")
    if not rigid and multiple != DEFAULT_TOLERANCE:
        raise OptionError("tolerance: needs rigid=True (--rigid)")
    return float(multiple)


def check_channels(order: object) -> str | None:
    if order is not None and (not isinstance(order, str) or order.lower() not in ("rgb", "bgr")):
        raise OptionError(f"channels: expected 'rgb', 'bgr' or None, got {order!r}")
    return order and order.lower()


def check_max_detections(count: int | None) -> int | None:
    if count is not None and (
        isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 0
    ):
        raise OptionError(f"max_detections: expected None or a whole number of at least 0, got {count!r}")
    return count
