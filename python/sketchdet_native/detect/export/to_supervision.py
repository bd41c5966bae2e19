"""Detections for the `supervision` package's annotators, trackers and zones."""

from typing import Any

import numpy as np

from ..results import Detections
from .masks import object_masks


def to_supervision(found: Detections, masks: bool) -> Any:
    import supervision

    labels = list(found.known_labels)
    return supervision.Detections(
        xyxy=found.boxes.astype(np.float32),
        mask=object_masks(found) if masks else None,
        confidence=found.scores.astype(np.float32),
        class_id=np.array([labels.index(detection.label) for detection in found], int),
        data={"class_name": found.labels},
    )
