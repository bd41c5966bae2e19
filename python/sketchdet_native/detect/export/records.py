"""Results as plain dicts and lists: the lines that `--json` prints."""

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from ...arrays import Floats
    from ..results import DetectedPart, Detection, Detections

Record: TypeAlias = dict[str, Any]

# Decimals. Boxes and poses keep all that the subpixel fit can give; a scale may be of any magnitude.
PLACE_DECIMALS = 3
CONTOUR_DECIMALS = 2
SCORE_DECIMALS = 6


def rounded_contours(contours: Iterable["Floats"]) -> list[list[list[float]]]:
    return [np.round(points.astype(float), CONTOUR_DECIMALS).tolist() for points in contours]


def detection_record(detection: "Detection", *, parts: bool = False) -> Record:
    """A detection's label, score, box, pose and contours, and on request its parts."""
    pose = detection.pose
    record = {
        "label": detection.label,
        "score": round(detection.score, SCORE_DECIMALS),
        "box": [round(float(side), PLACE_DECIMALS) for side in detection.box],
        "pose": {
            "x": round(pose.x, PLACE_DECIMALS),
            "y": round(pose.y, PLACE_DECIMALS),
            "angle": round(pose.angle, PLACE_DECIMALS),
            "scale": pose.scale,
            "mirrored": pose.mirrored,
            "matrix": pose.matrix.tolist(),
        },
        "contours": rounded_contours(detection.contours),
    }
    return {**record, "parts": list(map(_part_record, detection.parts))} if parts else record


def _part_record(part: "DetectedPart") -> Record:
    return {
        "parent": part.parent,
        "seen": round(part.seen, PLACE_DECIMALS),
        "angle": round(part.angle, PLACE_DECIMALS),
        "offset": None if math.isnan(part.offset) else round(part.offset, PLACE_DECIMALS),
        "matrix": part.matrix.tolist(),
        "contours": rounded_contours(part.contours),
    }


def image_record(image: str, found: "Detections", *, parts: bool = False) -> Record:
    width, height = found.image_size
    detections = [detection_record(detection, parts=parts) for detection in found]
    return {"image": image, "width": width, "height": height, "detections": detections}


def error_record(image: str, error: Exception) -> Record:
    return {"image": image, "error": str(error)}


def json_line(record: Record) -> str:
    """Strict JSON in ASCII, without the line's end."""
    return json.dumps(record, allow_nan=False)
