"""Turns the boxes that were dragged on the page into sketches, for counting and for inspecting."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from ..arrays import Flags
from ..detect.export.records import Record
from ..errors import InputError
from ..io.files import blame
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..sketch import Sketch
from .messages import field
from .pictures import Pictures

EXAMPLES = Limit(200, "examples")
MOST_SCALE = 100  # How many times larger or smaller than its example an object may be.
THICKEST_BRUSH_PX = 10_000


def example_in(message: object) -> str:
    """What decides an example's sketch, as text by which the sketch is kept."""
    return json.dumps(
        [field("picture", str, message), field("box", list, message), field("ignore", list, message)]
    )


def pose_options(message: object = None) -> dict[str, Any]:
    """The request's angle, size and mirror, as arguments of `Detector`."""
    scale = field("scale", int | float, message)
    if not 1 <= scale <= MOST_SCALE:
        raise InputError(f"scale: must be a number from 1 to {MOST_SCALE}")
    rotation, mirror = field("rotation", within=message), field("mirror", within=message)
    return {"rotation": rotation, "scale": (1 / scale, scale), "mirror": mirror}


class Examples:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self.sketch = lru_cache(EXAMPLES.most)(self.with_good_pictures)

    def with_good_pictures(self, example: str, *good: str) -> Sketch:
        """The `good` pictures show the same part, and teach what may vary."""
        key, box, ignore = json.loads(example)
        scene = self._pictures.scene(key)
        sketch = Sketch.from_example(
            [scene.pixels, *(self._pictures.read(other).pixels for other in good)],
            box=box,
            ignore=_painted(ignore, scene.height, scene.width),
        )
        # These arrays were read from files. The detector's `channels` stays unset, for its user's own arrays.
        assert sketch.example
        return replace(sketch, example=replace(sketch.example, channels="rgb"))


def _painted(strokes: list[Record], height: int, width: int) -> Flags | None:
    if not strokes:
        return None
    mask = np.zeros((height, width), np.uint8)
    for stroke in strokes:
        (points,) = Drawing([field("points", list, stroke)]).strokes
        with blame("ignore", "cannot be read"):
            thickness = min(max(round(field("width", int | float, stroke)), 1), THICKEST_BRUSH_PX)
        # The first point is repeated, so that a click paints a dot.
        line = np.concatenate([points[:1], points]).clip(0, (width, height)).astype(np.int32)
        cv2.polylines(mask, [line], False, 1, thickness)
    return mask.astype(bool)
