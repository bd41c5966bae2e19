"""Saves and loads a detector. The file holds what the user gave, so it outlives changes to the matcher.

An option that is left out has its default. Format 2 has no marks, and keeps neither an example's box and
surroundings nor the order of its colours. Format 1 has no examples.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, get_args

import numpy as np

from ..errors import InputError
from ..io import storage
from ..io.files import FilePath
from ..io.orientation import Channels
from ..sketch import Contour, Sketch
from ..sketch.example.example import KINDS, Example
from ..world import Plane
from .alike.marks import MAX_MARKS, Mark
from .effort import EFFORTS
from .options import (
    DEFAULT_MIN_VISIBLE,
    DEFAULT_TOLERANCE,
    POSE_DEFAULTS,
    check_channels,
    check_flag,
    check_min_visible,
    check_tolerance,
    pose_options,
    poses_by_label,
)

KIND = "detector"
VERSION = 3
SUFFIX = ".sketchdet"
MOST_CLOSE_UP_BYTES = 1_000_000  # A file with a larger picture of a mark or its surroundings is damaged.


def save_detector(
    path: FilePath, sketches: Mapping[str, Sequence[Sketch]], options: Mapping[str, Any]
) -> None:
    listed = [(label, sketch) for label, alternatives in sketches.items() for sketch in alternatives]
    arrays = {"points": np.concatenate([c.points for _, sketch in listed for c in sketch.contours])}
    entries: list[dict[str, Any]] = []
    for number, (label, sketch) in enumerate(listed):
        entries.append(
            {
                "label": label,
                "origin": sketch.origin,
                "contours": [[len(c.points), c.closed] for c in sketch.contours],
            }
        )
        if sketch.millimetres:
            entries[-1]["millimetres"] = sketch.millimetres
        if example := sketch.example:
            entries[-1]["example"] = {
                "corner": example.corner,
                "unit": example.unit,
                "kind": example.kind,
                "channels": example.channels,
                "others": len(example.others),
                "box": example.box,
            }
            pictures = {
                "pixels": example.pixels,
                "mask": example.mask,
                "ignore": example.ignore,
                "surroundings": example.surroundings,
            }
            pictures |= {f"other{k}": pixels for k, pixels in enumerate(example.others)}
            arrays |= {f"{name}_{number}": array for name, array in pictures.items() if array is not None}
    if "marks" in options:
        marks = [(label, mark) for label, of_label in options["marks"].items() for mark in of_label]
        arrays |= {f"mark_{number}": mark.picture for number, (_, mark) in enumerate(marks)}
        records = [
            {
                "label": label,
                "channels": mark.channels,
                "score": mark.score,
                "right": mark.is_right,
                "sides": mark.sides,
            }
            for label, mark in marks
        ]
        options = {**options, "marks": records}
    if "plane" in options:
        options = {**options, "plane": options["plane"].to_dict()}
    storage.save(path, KIND, VERSION, {"sketches": entries, "options": options}, arrays)


def _is_picture(array: Any) -> bool:
    return bool(array.dtype == np.uint8 and array.size and array.ndim >= 2 and array.shape[2:] in ((), (3,)))


def _is_close_up(array: Any) -> bool:
    return _is_picture(array) and array.size <= MOST_CLOSE_UP_BYTES


def _sides(stored: Any) -> tuple[float, float] | None:
    if stored is None:
        return None
    width, height = map(float, stored)
    if not (1 <= width <= 1e6 and 1 <= height <= 1e6):
        raise ValueError("a mark is malformed")
    return width, height


def _marks(
    records: Sequence[Any], arrays: Mapping[str, Any], labels: Collection[str]
) -> dict[str, list[Mark]]:
    marks: dict[str, list[Mark]] = {}
    for number, record in enumerate(records):
        mark = Mark(
            arrays[f"mark_{number}"],
            record["channels"],
            float(record["score"]),
            check_flag("right", record["right"]),
            _sides(record["sides"]),
        )
        if not (_is_close_up(mark.picture) and mark.channels in get_args(Channels) and 0 <= mark.score <= 1):
            raise ValueError("a mark is malformed")
        marks.setdefault(record["label"], []).append(mark)
    if any(label not in labels or len(of_label) > MAX_MARKS for label, of_label in marks.items()):
        raise ValueError("its marks do not add up")
    return marks


def _example(entry: Mapping[str, Any], arrays: Mapping[str, Any], number: int) -> Example:
    pixels, mask, ignore = (
        arrays[f"pixels_{number}"],
        arrays.get(f"mask_{number}"),
        arrays.get(f"ignore_{number}"),
    )
    others = tuple(arrays[f"other{k}_{number}"] for k in range(entry["others"]))
    channels = entry.get("channels", "unknown")
    surroundings, box = arrays.get(f"surroundings_{number}"), entry.get("box")
    if box is not None:
        x0, y0, x1, y1 = map(float, box)
        box = x0, y0, x1, y1
    x, y, unit = map(float, (*entry["corner"], entry["unit"]))
    if (
        not all(map(_is_picture, (pixels, *others)))
        or (surroundings is not None and not _is_close_up(surroundings))
        or (
            box is not None
            and not (math.isfinite(sum(box)) and min(box[2] - box[0], box[3] - box[1]) >= unit)
        )
        or any(a is not None and (a.dtype != bool or a.shape != pixels.shape[:2]) for a in (mask, ignore))
        or not (math.isfinite(x + y) and 1e-18 < unit < 1e18 and entry["kind"] in KINDS)
        or channels not in get_args(Channels)
    ):
        raise ValueError("an example is malformed")
    return Example(pixels, (x, y), unit, mask, ignore, entry["kind"], others, channels, box, surroundings)


def load_detector(path: FilePath) -> tuple[dict[str, list[Sketch]], dict[str, Any]]:
    """The sketches by label, and the keyword arguments of `Detector`. Every stored value is checked."""
    _, meta, arrays = storage.load(path, KIND, VERSION)
    try:
        sketches: dict[str, list[Sketch]] = {}
        points, stored = arrays["points"], dict(meta["options"])
        for number, entry in enumerate(meta["sketches"]):
            contours = []
            for count, closed in entry["contours"]:
                if not 0 < count <= len(points):
                    raise ValueError("points are missing")
                contours.append(Contour(points[:count], check_flag("closed", closed)))
                points = points[count:]
            example = _example(entry["example"], arrays, number) if "example" in entry else None
            sketches.setdefault(str(entry["label"]), []).append(
                Sketch(contours, entry["origin"], example, entry.get("millimetres"))
            )
        if not sketches or len(points) or stored["effort"] not in EFFORTS:
            raise ValueError("its contents do not add up")
        stored = {name: dict.fromkeys(sketches, default) for name, default in POSE_DEFAULTS.items()} | stored
        rigid = check_flag("rigid", stored["rigid"])
        by_label = pose_options(poses_by_label(stored, sketches, rigid))
        plane = Plane.from_dict(stored["plane"]) if "plane" in stored else None
        return sketches, by_label | {
            "rigid": rigid,
            "min_visible": check_min_visible(stored.get("min_visible", DEFAULT_MIN_VISIBLE), rigid),
            "tolerance": check_tolerance(stored.get("tolerance", DEFAULT_TOLERANCE), rigid),
            "channels": check_channels(stored.get("channels")),
            "marks": _marks(stored.get("marks", ()), arrays, sketches),
            "effort": stored["effort"],
            "plane": plane,
        }
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is a damaged detector file ({error!s:.80})") from error
