"""Lets a detector learn from its mistakes on annotated photos."""

from collections.abc import Sequence

import numpy as np

from ..boxes import box_overlap
from ..detect.detector import Detector
from ..detect.results import Detection
from ..detect.scene import Scene
from ..errors import InputError
from .suite import Suite, TrueObject

LEAST_OVERLAP = 0.3  # The IoU of a hit. It is below a benchmark's, as a poor box is still the right object.


def _mistakes(
    found: Sequence[Detection], objects: Sequence[TrueObject]
) -> tuple[list[Sequence[float]], list[Detection]]:
    """The boxes of the missed objects, and the false detections. What lies in a crowd's box is neither."""
    boxes = np.array([true.box for true in objects if not true.is_crowd]).reshape(-1, 4)
    crowds = np.array([true.box for true in objects if true.is_crowd]).reshape(-1, 4)
    is_missed, false = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) > 0, []
    for detection in found:
        box = np.array(detection.box)
        overlaps, middle = box_overlap(boxes, box) * is_missed, (box[:2] + box[2:]) / 2
        if overlaps.max(initial=0) >= LEAST_OVERLAP:
            is_missed[overlaps.argmax()] = False
        elif not ((crowds[:, :2] <= middle) & (middle <= crowds[:, 2:])).all(axis=1).any():
            false.append(detection)
    return boxes[is_missed].tolist(), false


def refined_on(detector: Detector, suite: Suite) -> tuple[Detector, int, int]:
    """The new detector, and how many missed objects and false detections it has learned from.

    Each label goes with the category of its name. A lone label goes with a lone category of any name.
    """
    categories = {label: label for label in detector.labels if label in suite.categories}
    if len(detector.labels) == len(suite.categories) == 1:
        categories = {detector.labels[0]: suite.categories[0]}
    if not categories:
        raise InputError(
            f"no category ({', '.join(suite.categories):.200}) "
            f"is named like a label ({', '.join(detector.labels):.200})"
        )
    missed_count = false_count = 0
    for photo in suite.photos:
        scene = Scene(photo.path)
        photo.check_size(scene.width, scene.height)
        found, missed, false = detector.detect(scene), {}, []
        for label, category in categories.items():
            if photo.counts_for(category):
                missed[label], wrong = _mistakes(found[found.labels == label], photo.objects_of(category))
                false += wrong
        if false or any(missed.values()):
            detector = detector.refined(scene, right=missed, wrong=false)
        missed_count, false_count = missed_count + sum(map(len, missed.values())), false_count + len(false)
    return detector, missed_count, false_count
