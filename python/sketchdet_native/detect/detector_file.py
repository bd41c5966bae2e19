"""A detector's file. It holds what the user gave, so it outlives changes to the matcher.

An option that is left out has its default. Format 2 does not say in which order an example's colours are,
and format 1 has no examples.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np

from ..errors import InputError
from ..io import storage
from ..io.files import FilePath
from ..io.orientation import Channels
from ..sketch import Contour, Sketch
from ..sketch.example.example import KINDS, Example
from ..world import Plane
from .effort import EFFORTS
from .options import (
    DEFAULT_MIN_VISIBLE,
    DEFAULT_TOLERANCE,
    POSE_DEFAULTS,
    check_channels,
    check_flag,
    check_min_visible,
    check_tolerance,
    checked_poses,
)

KIND, VERSION = "detector", 3
SUFFIX = ".sketchdet"


def save_detector(
    path: FilePath, sketches: Mapping[str, Sequence[Sketch]], options: Mapping[str, Any]
) -> None:
    listed = [(label, sketch) for label, own in sketches.items() for sketch in own]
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
            }
            pictures = {"pixels": example.pixels, "mask": example.mask, "ignore": example.ignore}
            pictures |= {f"other{k}": pixels for k, pixels in enumerate(example.others)}
            arrays |= {f"{name}_{number}": array for name, array in pictures.items() if array is not None}
    if "plane" in options:
        options = {**options, "plane": options["plane"].to_dict()}
    storage.save(path, KIND, VERSION, {"sketches": entries, "options": options}, arrays)


def _example(entry: Mapping[str, Any], arrays: Mapping[str, Any], number: int) -> Example:
    pixels, mask, ignore = (
        arrays[f"pixels_{number}"],
        arrays.get(f"mask_{number}"),
        arrays.get(f"ignore_{number}"),
    )
    others = tuple(arrays[f"other{k}_{number}"] for k in range(entry["others"]))
    channels = entry.get("channels", "unknown")
    x, y, unit = map(float, (*entry["corner"], entry["unit"]))
    if (
        any(
            a.dtype != np.uint8 or not a.size or a.ndim < 2 or a.shape[2:] not in ((), (3,))
            for a in (pixels, *others)
        )
        or any(a is not None and (a.dtype != bool or a.shape != pixels.shape[:2]) for a in (mask, ignore))
        or not (math.isfinite(x + y) and 1e-18 < unit < 1e18 and entry["kind"] in KINDS)
        or channels not in get_args(Channels)
    ):
        raise ValueError("an example is malformed")
    return Example(pixels, (x, y), unit, mask, ignore, entry["kind"], others, channels)


def load_detector(path: FilePath) -> tuple[dict[str, list[Sketch]], dict[str, Any]]:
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
        poses = {
            label: checked_poses({name: stored[name][label] for name in POSE_DEFAULTS}, rigid)
            for label in sketches
        }
        by_label = {
            name: {label: getattr(own, name) for label, own in poses.items()} for name in POSE_DEFAULTS
        }
        plane = Plane.from_dict(stored["plane"]) if "plane" in stored else None
        return sketches, by_label | {
            "rigid": rigid,
            "min_visible": check_min_visible(stored.get("min_visible", DEFAULT_MIN_VISIBLE), rigid),
            "tolerance": check_tolerance(stored.get("tolerance", DEFAULT_TOLERANCE), rigid),
            "channels": check_channels(stored.get("channels")),
            "effort": stored["effort"],
            "plane": plane,
        }
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is a damaged detector file ({error!s:.80})") from error
