"""Hits and false positives from boxes, and the curve that ranking them by score gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..boxes import common_area

HIT_IOU = 0.5  # A detection hits an object if their intersection over union exceeds this.
# What `match_boxes` gives in place of an object's index.
FALSE_POSITIVE = -1
IGNORED = -2


def box_iou(boxes: ArrayLike, others: ArrayLike, is_crowd: ArrayLike = False) -> NDArray[np.float64]:
    """IoU of every pair of (x0, y0, x1, y1) boxes. Against a crowd, the share of the box inside it."""
    a = np.asarray(boxes, np.float64).reshape(-1, 1, 4)
    b = np.asarray(others, np.float64).reshape(1, -1, 4)
    shared = common_area(a, b)
    area, other_area = ((box[..., 2:] - box[..., :2]).prod(axis=2) for box in (a, b))
    union = np.where(is_crowd, area, area + other_area - shared)
    return np.asarray(np.divide(shared, union, out=np.zeros_like(shared), where=union > 0))


def match_boxes(
    boxes: ArrayLike, scores: ArrayLike, true_boxes: ArrayLike, is_crowd: ArrayLike = False
) -> NDArray[np.intp]:
    """For each detection in one photo, the index of the object that it hits, or else `FALSE_POSITIVE`.

    From the best score down, each takes the free object that it overlaps most, if the IoU is above 0.5.
    As in COCO, one that hits nothing and lies mostly in a crowd region is `IGNORED`.
    """
    overlaps = box_iou(boxes, true_boxes, is_crowd)
    crowds = np.broadcast_to(np.asarray(is_crowd, bool), overlaps.shape[1])
    matches = np.where((overlaps[:, crowds] > HIT_IOU).any(axis=1), IGNORED, FALSE_POSITIVE)
    overlaps[:, crowds] = 0
    for index in np.argsort(-np.asarray(scores, np.float64), kind="stable"):
        if overlaps[index].max(initial=0) > HIT_IOU:
            matches[index] = overlaps[index].argmax()
            overlaps[:, matches[index]] = 0
    return matches


@dataclass(frozen=True, eq=False)
class Curve:
    """The hits and false positives at each score threshold, from infinity down.

    Detections of equal score enter together, so no order among them can flatter a figure.
    """

    thresholds: NDArray[np.float64]
    hits: NDArray[np.intp]
    false_positives: NDArray[np.intp]
    objects: int
    images: int

    @classmethod
    def rank(cls, scores: ArrayLike, is_hit: ArrayLike, *, objects: int, images: int) -> Self:
        """Rank one sketch's detections over `images` photos that hold `objects` objects, both above 0."""
        negated, level = np.unique(-np.asarray(scores, np.float64), return_inverse=True)
        hit = np.asarray(is_hit, bool)
        hits, false_positives = (
            np.cumsum(np.bincount(level[chosen] + 1, minlength=len(negated) + 1)) for chosen in (hit, ~hit)
        )
        return cls(np.r_[np.inf, -negated], hits, false_positives, objects, images)

    @property
    def detection_rates(self) -> NDArray[np.float64]:
        return self.hits / self.objects

    @property
    def fppi(self) -> NDArray[np.float64]:
        return self.false_positives / self.images

    def detection_rate(self, fppi: float) -> float:
        """The share of objects hit while there are at most `fppi` false positives per image."""
        return float(self.detection_rates[self.fppi <= fppi][-1])

    def threshold(self, fppi: float) -> float:
        """The lowest score that keeps within `fppi`. It is infinite if even the best score exceeds that."""
        return float(self.thresholds[self.fppi <= fppi][-1])

    def at_score(self, min_score: float) -> tuple[float, float]:
        """The detection rate and the false positives per image among detections of at least this score."""
        kept = self.thresholds >= min_score
        return float(self.detection_rates[kept][-1]), float(self.fppi[kept][-1])

    def average_precision(self) -> float:
        """COCO's AP at IoU 0.5: the mean, over 101 recalls, of the best precision at that recall or more."""
        precision = self.hits[1:] / (self.hits + self.false_positives)[1:]
        best = np.maximum.accumulate(np.r_[precision, 0][::-1])[::-1]
        return float(best[np.searchsorted(self.detection_rates[1:], np.linspace(0, 1, 101))].mean())
