"""One sketch's results on a suite, and the figures over sketches and categories."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .outlines import outline_match
from .ranking import FALSE_POSITIVE, IGNORED, Curve, box_iou, match_boxes
from .suite import SuitePhoto, TrueObject

FPPI = (0.1, 0.4, 1.0)  # The false positives per image at which the detection rate is given by default.
WORKING_FPPI = 0.4  # Outlines are scored, and misses listed, at the threshold that gives this FPPI.


class Found(NamedTuple):
    """Any detector's result on one photo: (n, 4) boxes, n scores and, if it traces, n outlines."""

    boxes: NDArray[Any]
    scores: NDArray[Any]
    contours: Sequence[Sequence[ArrayLike]] = ()


class Mistake(NamedTuple):
    """A detection (an index into the photo's `Found`) and a true object, of which either may be absent."""

    photo: SuitePhoto
    detection: int | None
    truth: TrueObject | None


@dataclass(frozen=True, eq=False)
class Trial:
    """What one sketch found in each photo that counts for its category, empty results included."""

    category: str
    sketch: str
    found: Mapping[SuitePhoto, Found]

    @cached_property
    def curve(self) -> Curve:
        scores = np.concatenate([found.scores for found in self.found.values()])
        matches = np.concatenate(list(self._matches.values()))
        objects = sum(not truth.is_crowd for photo in self.found for truth in photo.objects_of(self.category))
        counted = matches != IGNORED
        return Curve.rank(scores[counted], matches[counted] >= 0, objects=objects, images=len(self.found))

    def outline_scores(self, fppi: float = WORKING_FPPI) -> tuple[float, float] | None:
        """Mean coverage and precision of the hits within `fppi`. None if none of them has both outlines."""
        pairs = [
            outline_match(self.found[photo].contours[detection], truth.outline, truth.box)
            for photo, detection, truth in self._objects(fppi)
            if detection is not None and truth.outline and self.found[photo].contours
        ]
        return (fmean(pair[0] for pair in pairs), fmean(pair[1] for pair in pairs)) if pairs else None

    def misses(self, fppi: float = WORKING_FPPI) -> list[Mistake]:
        """The objects not hit within `fppi`. Each has its weak hit, or else the box that overlaps it most."""
        missed = []
        for photo, detection, truth in self._objects(fppi):
            if detection is None:
                overlaps = box_iou(self.found[photo].boxes, truth.box)[:, 0]
                overlaps += self._matches[photo] == photo.objects_of(self.category).index(truth)
                missed.append(Mistake(photo, int(overlaps.argmax()) if overlaps.any() else None, truth))
        return missed

    def false_positives(self) -> list[Mistake]:
        """All false positives, from the best score down."""
        ranked = [
            (self.found[photo].scores[index], Mistake(photo, int(index), None))
            for photo, matches in self._matches.items()
            for index in np.flatnonzero(matches == FALSE_POSITIVE)
        ]
        return [mistake for _, mistake in sorted(ranked, key=lambda pair: -pair[0])]

    @cached_property
    def _matches(self) -> dict[SuitePhoto, NDArray[np.intp]]:
        matches = {}
        for photo, found in self.found.items():
            truths = photo.objects_of(self.category)
            is_crowd = np.array([truth.is_crowd for truth in truths], bool)
            matches[photo] = match_boxes(found.boxes, found.scores, [truth.box for truth in truths], is_crowd)
        return matches

    def _objects(self, fppi: float) -> Iterator[tuple[SuitePhoto, int | None, TrueObject]]:
        """Each object, with the detection that hits it within `fppi`, if one does."""
        threshold = self.curve.threshold(fppi)
        for photo, matches in self._matches.items():
            kept = np.flatnonzero(np.asarray(self.found[photo].scores, np.float64) >= threshold)
            hit_by = {int(matches[detection]): int(detection) for detection in kept}
            for index, truth in enumerate(photo.objects_of(self.category)):
                if not truth.is_crowd:
                    yield photo, hit_by.get(index), truth


def by_category(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.category, []).append(trial)
    return groups


def report(
    trials: Iterable[Trial], *, fppi: Sequence[float] = FPPI, min_score: float = 0.5
) -> dict[str, Any]:
    """The figures of each sketch, their mean for each category, and the mean of those, ready for JSON."""
    categories: dict[str, Any] = {}
    means, trials = [], list(trials)
    for category, group in by_category(trials).items():
        sketches = {trial.sketch: _figures(trial, fppi, min_score) for trial in group}
        means.append(_mean(list(sketches.values())))
        counts = {"images": group[0].curve.images, "objects": group[0].curve.objects}
        categories[category] = counts | means[-1] | {"sketches": sketches}
    return {
        "min_score": min_score,
        "mean": _mean(means),
        "overall": overall(trials, min_score),
        "categories": categories,
    }


def overall(trials: Iterable[Trial], min_score: float = 0.5) -> dict[str, float]:
    """Precision, recall and F1 at `min_score`, pooled over the objects of all categories."""
    hits = false = objects = 0.0
    for group in by_category(trials).values():
        curve = group[0].curve
        rate, fppi = np.mean([trial.curve.at_score(min_score) for trial in group], axis=0).tolist()
        hits, false, objects = (
            hits + rate * curve.objects,
            false + fppi * curve.images,
            objects + curve.objects,
        )
    return {
        "precision": hits / (hits + false or 1),
        "recall": hits / objects,
        "f1": 2 * hits / (hits + false + objects),
    }


def _figures(trial: Trial, fppi: Sequence[float], min_score: float) -> dict[str, Any]:
    coverage, precision = trial.outline_scores() or (None, None)
    detection_rate, false_positives = trial.curve.at_score(min_score)
    return {
        "detection_rate": {str(float(limit)): trial.curve.detection_rate(limit) for limit in fppi},
        "average_precision": trial.curve.average_precision(),
        "outline_coverage": coverage,
        "outline_precision": precision,
        "at_min_score": {"detection_rate": detection_rate, "fppi": false_positives},
    }


def _mean(values: list[Any]) -> Any:
    """The mean of numbers, or of dicts of one layout, key by key. None is left out."""
    known = [value for value in values if value is not None]
    if known and isinstance(known[0], dict):
        return {key: _mean([value[key] for value in known]) for key in known[0]}
    return fmean(known) if known else None
