"""The requests of the view that teaches a detector from boxes in pictures."""

import json
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from flask import Blueprint, Response

from ..arrays import Flags
from ..detect.batch.query import Result
from ..detect.detector import Detector
from ..detect.exact.outline import Outline
from ..detect.export.records import Record, rounded_contours
from ..errors import InputError
from ..io.files import blame
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..pipeline.coco_file import CocoFile
from ..sketch import Sketch
from .messages import as_download, field, for_the_page
from .pictures import Pictures

EXAMPLES = Limit(200, "examples")
LEAST_SCORE = 0.2  # The page's threshold goes no lower.
LONGEST_S = 120
MOST_SCALE = 100  # How many times larger or smaller than its example an object may be.
THICKEST_BRUSH_PX = 10_000
OPTIONS = ("rigid", "rotation", "scale", "mirror")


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


def _example(message: object) -> str:
    """What decides an example's sketch, as text by which the sketch is kept."""
    return json.dumps(
        [field("picture", str, message), field("box", list, message), field("ignore", list, message)]
    )


def teach_routes(pictures: Pictures, threads: int | None) -> Blueprint:
    routes = Blueprint("teach", __name__)

    @lru_cache(EXAMPLES.most)
    def sketch(example: str) -> Sketch:
        key, box, ignore = json.loads(example)
        scene = pictures.scene(key)
        return Sketch.from_example(scene.pixels, box=box, ignore=_painted(ignore, scene.height, scene.width))

    @lru_cache(2)
    def taught(lesson: str) -> Detector:
        examples, (rigid, rotation, scale, mirror) = json.loads(lesson)
        if not isinstance(scale, int | float) or not 1 <= scale <= MOST_SCALE:
            raise InputError(f"scale: must be a number from 1 to {MOST_SCALE}")
        sketches: dict[str, list[Sketch]] = {}
        for label, example in examples:
            sketches.setdefault(label, []).append(sketch(example))
        return Detector(
            sketches, rigid=rigid, rotation=rotation, scale=(1 / scale, scale), mirror=mirror, threads=threads
        )

    def detector() -> Detector:
        EXAMPLES.check(len(field("examples", list)), "The detector")
        examples = [(field("label", str, each), _example(each)) for each in field("examples")]
        return taught(json.dumps([examples, list(map(field, OPTIONS))]))

    @routes.post("/api/teach/edges")
    def edges() -> Record:
        own = sketch(_example(None))
        if not field("rigid", bool):
            return {"contours": rounded_contours(each.path for each in own.contours)}
        points, spans = Outline(own).contours
        paths = (points[[*range(first, end), *[first] * closed]] for first, end, closed in spans)
        return {"contours": rounded_contours(paths)}

    @routes.post("/api/teach/find")
    def find() -> Record:
        """A picture that cannot be searched is no failure, so that a run over the folder goes on."""
        own, picture = detector(), pictures[field("picture")]
        try:
            scene = pictures.scene(field("picture"))
            found = own.detect(scene, min_score=LEAST_SCORE, timeout=LONGEST_S)
        except InputError as error:
            return {"error": for_the_page(error)}
        except TimeoutError:
            return {"error": f"{picture.name}: takes too long to search. Narrow the angle or the size."}
        record = Result(picture.name, found).to_dict()
        for entry, each in zip(record["detections"], found, strict=True):
            entry["outline"] = rounded_contours(each.outline)
            if own.rigid and field("differences", bool):
                entry["differences"] = [difference.to_dict() for difference in each.differences]
        return {"record": record}

    @routes.post("/api/teach/detector")
    def save_detector() -> Response:
        return as_download(detector().save)

    @routes.post("/api/teach/annotations")
    def annotations() -> Response:
        labels, records = field("labels", list), field("records", list)

        def save(path: Path) -> None:
            with blame("The annotations", "cannot be written"), ExitStack() as cleanup:
                coco = CocoFile(path, labels, None, cleanup)
                for record in records:
                    coco.add(record)
                coco.finish()

        return as_download(save)

    return routes
