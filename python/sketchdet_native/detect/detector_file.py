"""A detector's file. It holds the sketches and options alone, so it outlives changes to the matcher."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..io import storage
from ..io.files import FilePath
from ..sketch import Contour, Sketch
from .effort import EFFORTS
from .options import check_flag, check_rotation, check_size

KIND, VERSION = "detector", 1
SUFFIX = ".sketchdet"


def save_detector(
    path: FilePath, sketches: Mapping[str, Sequence[Sketch]], options: Mapping[str, Any]
) -> None:
    entries = [
        {
            "label": label,
            "origin": sketch.origin,
            "contours": [[len(c.points), c.closed] for c in sketch.contours],
        }
        for label, own in sketches.items()
        for sketch in own
    ]
    points = np.concatenate(
        [c.points for own in sketches.values() for sketch in own for c in sketch.contours]
    )
    storage.save(path, KIND, VERSION, {"sketches": entries, "options": options}, {"points": points})


def load_detector(path: FilePath) -> tuple[dict[str, list[Sketch]], dict[str, Any]]:
    _, meta, arrays = storage.load(path, KIND, VERSION)
    try:
        sketches: dict[str, list[Sketch]] = {}
        points, stored = arrays["points"], meta["options"]
        for entry in meta["sketches"]:
            contours = []
            for count, closed in entry["contours"]:
                if not 0 < count <= len(points):
                    raise ValueError("points are missing")
                contours.append(Contour(points[:count], check_flag("closed", closed)))
                points = points[count:]
            sketches.setdefault(str(entry["label"]), []).append(Sketch(contours, entry["origin"]))
        if not sketches or len(points) or stored["effort"] not in EFFORTS:
            raise ValueError("its contents do not add up")
        return sketches, {
            "size": {label: check_size(stored["size"][label]) for label in sketches},
            "rotation": {label: check_rotation(stored["rotation"][label]) for label in sketches},
            "mirror": {label: check_flag("mirror", stored["mirror"][label]) for label in sketches},
            "rigid": check_flag("rigid", stored["rigid"]),
            "effort": stored["effort"],
        }
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is a damaged detector file ({error!s:.80})") from error
