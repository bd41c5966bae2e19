"""Detections for the `supervision` package's annotators, trackers and zones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Flags, Floats


def to_supervision(
    boxes: Floats, scores: Floats, labels: NDArray[np.str_], classes: Sequence[str], masks: Flags | None
) -> Any:
    import supervision

    return supervision.Detections(
        xyxy=boxes.astype(np.float32),
        mask=masks,
        confidence=scores.astype(np.float32),
        class_id=np.array([classes.index(label) for label in labels], int),
        data={"class_name": labels},
    )
