"""Finds things of a kind: drawings by their shape, and photos by their look and by any clear shape."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress

import cv2
import numpy as np

from ...arrays import Flags, Floats, Ints
from ...backends import Kernels
from ...backends.structs import Probe
from ...boxes import box_overlap
from ...sketch import Sketch
from ..effort import Effort
from ..options import DEFAULT_MIN_SCORE, Poses
from ..results import Detection
from ..shape_fit import Fit
from ..stages.find import find as find_shapes
from ..stages.mask import on_mask
from ..stages.views import Views
from ..template import Model
from .fit import detections_at
from .look import Look, has_clear_shape, looks_of
from .scores import log_odds_of, scores_of
from .search import Matches, Search
from .settings import SETTINGS
from .sweeps import Sweeps, areas_around, sweeps_of
from .window import colour_signs

NEAR_SIZE_RATIO = 1.4  # With `near`, an object may have grown or shrunk by this ratio.
NEAR_DEGREES = 35  # With `near`, it may have turned so far.
ONE_OBJECT_SIZE_RATIO = 1.6  # Detections of two looks are of one object only if their sizes are this near.
SAME_BOX = 0.5  # The overlap from which a shape and a look have found one object.


class FlexibleFinder:
    """What a detector's flexible searches have in common. `poses` has a row for each of `sketches`."""

    def __init__(
        self,
        sketches: Mapping[str, Sequence[Sketch]],
        poses: Mapping[str, Sequence[Poses]],
        effort: Effort,
        channels: str | None,
        kernels: Kernels,
    ) -> None:
        self.sketches, self.poses, self.effort = sketches, poses, effort
        self.channels, self.kernels = channels, kernels
        self._model = lru_cache(None)(self._made_model)
        self._sweeps = lru_cache(64)(sweeps_of)
        self.looks = [
            (label, look, poses[label][taught.index(look.sketch)])
            for label, taught in sketches.items()
            for look in looks_of(taught, kernels)
        ]
        self.shapes = {
            label: models
            for label, taught in sketches.items()
            if (
                models := [
                    self._model(label, k) for k, sketch in enumerate(taught) if has_clear_shape(sketch)
                ]
            )
        }

    def _made_model(self, label: str, number: int) -> Model:
        taught = self.sketches[label]
        diagonal = max(sketch.diagonal for sketch in [*filter(has_clear_shape, taught)] or taught)
        poses = self.poses[label][number].sized(diagonal)
        return Model(taught[number], poses, self.effort, self.kernels)

    @property
    def models(self) -> dict[str, list[Model]]:
        """The contours of every sketch, for where only edges are known."""
        return {
            label: [self._model(label, k) for k in range(len(taught))]
            for label, taught in self.sketches.items()
        }

    def find(
        self,
        views: Views,
        min_scores: Mapping[str, float],
        mask: Flags | None,
        near: Sequence[Detection] | None,
        threads: int,
    ) -> list[Detection]:
        """Best first. With `near`, each label is searched for only around its own earlier detections."""
        if views.edges is not None or not self.looks:
            return find_shapes(views, self.models, min_scores, mask, self.effort, self.kernels, threads, near)
        shapes: list[Detection] = []
        if self.shapes:
            # Weak fits of an example's outline are kept, since their appearance may yet raise their score.
            least = {**min_scores, **{label: 0 for label, _, _ in self.looks}}
            shapes = find_shapes(views, self.shapes, least, mask, self.effort, self.kernels, threads, near)
        alike: list[Detection] = []
        for label, look, poses in self.looks:
            earlier = None if near is None else [detection for detection in near if detection.label == label]
            sweeps = self._sweeps(look, poses, math.hypot(views.height, views.width))
            if sweeps is None or not len((scans := _scans(look, sweeps, views, earlier))[0]):
                continue
            search = Search(look, sweeps, *scans, views.pixels, self.kernels, threads)
            signs = colour_signs(look.example.channels, views.channels, self.channels)
            matches, probe = search.run(signs)
            scores = scores_of(matches.log_odds())
            # Sure ones are kept at any `min_score`, since their neighbours' outlines depend on them.
            count = int(np.count_nonzero(scores >= min(min_scores[label], DEFAULT_MIN_SCORE)))
            rows = _new_among(matches, [other for other in alike if other.label == label], views, count)
            places = search.fitted(matches.places[rows], matches.sweep[rows], probe)
            alike += detections_at(places, scores[rows], label, look.figure, views.pixels, mask, self.kernels)
            shapes = [self._with_look(shape, label, search, probe) for shape in shapes]
        if len(self.looks) > 1:
            alike = self._competed(alike)
        found = sorted(_united(shapes, alike), key=lambda detection: -detection.score)
        return [detection for detection in found if detection.score >= min_scores[detection.label]]

    def _with_look(self, shape: Detection, label: str, search: Search, probe: Probe) -> Detection:
        """A fit of an example's outline gains or loses by how it looks inside."""
        sketches, fit, look = self.sketches[label], shape._fit, search.look
        assert isinstance(fit, Fit)
        for sample in filter(lambda sample: has_clear_shape(sample.sketch), look.samples):
            if self._model(label, sketches.index(sample.sketch)).layout is fit.layout:
                to_sketch = np.vstack(
                    [np.c_[np.eye(2) * sample.size / look.cells, sample.frame[:, 2]], (0, 0, 1)]
                )
                likeness = self.kernels.compare_appearance(search.maps, probe, [fit.matrix @ to_sketch], 1)[0]
                gain = SETTINGS.shape_log_odds_per_likeness * (likeness - SETTINGS.neutral_likeness)
                return replace(shape, score=float(scores_of(log_odds_of(np.array([shape.score])) + gain)[0]))
        return shape

    def _competed(self, found: list[Detection]) -> list[Detection]:
        """An object counts once, for the look that it has most of."""
        found.sort(key=lambda detection: -detection.score)
        boxes = np.array([detection.box for detection in found]).reshape(-1, 4)
        ellipses = np.zeros((len(found), 2, 3))
        ellipses[:, (0, 1), (0, 1)] = (
            SETTINGS.one_object_distance / 1.25 * np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
        )
        ellipses[:, :, 2] = (boxes[:, 2:] + boxes[:, :2]) / 2
        return [found[k] for k in self.kernels.keep_apart(ellipses, ONE_OBJECT_SIZE_RATIO).tolist()]


def _new_among(matches: Matches, earlier: Sequence[Detection], views: Views, count: int) -> Ints:
    """Of the best `count` matches, those that a label's earlier looks have not found.

    An odd example, such as a speck next to an object, would otherwise find a speck next to every object.
    """
    boxes = np.array([detection.box for detection in earlier if detection.score >= DEFAULT_MIN_SCORE])
    if not len(boxes) or not count:
        return np.arange(count)
    cell_px = max(float((boxes[:, 2:] - boxes[:, :2]).min()) / 4, 2)
    taken = np.zeros((math.ceil(views.height / cell_px), math.ceil(views.width / cell_px)), np.uint8)
    for x0, y0, x1, y1 in (boxes / cell_px).tolist():
        sides = 2 * SETTINGS.clearance * (x1 - x0), 2 * SETTINGS.clearance * (y1 - y0)
        cv2.ellipse(taken, (((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2), sides, 0), 1, cv2.FILLED)
    is_repeated, sure = on_mask(taken.view(bool), matches.places[:, :, 2] / cell_px), matches.sure
    if is_repeated[sure].sum() > SETTINGS.max_repeated_share * len(sure):
        return np.arange(0)
    return np.flatnonzero(~is_repeated[:count])


def _united(shapes: list[Detection], alike: list[Detection]) -> list[Detection]:
    """An object that both have found gets the higher score, and the shape's outline unless that is poor."""
    if not shapes or not alike:
        return shapes + alike
    boxes = np.array([detection.box for detection in alike])
    labels = np.array([detection.label for detection in alike])
    scores = np.array([detection.score for detection in alike])
    is_left, united = np.ones(len(alike), bool), []
    for shape in sorted(shapes, key=lambda detection: -detection.score):
        same = is_left & (labels == shape.label) & (box_overlap(boxes, np.array(shape.box)) > SAME_BOX)
        score = float(scores[same].max(initial=shape.score))
        if score == shape.score or shape.score >= SETTINGS.min_outline_score:
            is_left &= ~same
            united.append(replace(shape, score=score))
    return [*united, *compress(alike, is_left)]


def _scans(look: Look, sweeps: Sweeps, views: Views, near: Sequence[Detection] | None) -> tuple[Ints, Floats]:
    """The sweeps to make, and the box of each."""
    areas = areas_around(near, views.width, views.height)
    if near is None:
        return np.arange(len(sweeps.frames)), areas.repeat(len(sweeps.frames), axis=0)
    boxes = np.array([detection.box for detection in near]).reshape(-1, 4)
    diagonals = np.maximum(np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T), 1)[:, None]
    log_sizes = np.log(diagonals / math.hypot(*look.sides)).clip(*np.log(sweeps.size_range))
    turns = (
        np.array([detection.pose.angle for detection in near])[:, None] - sweeps.degrees + 180
    ) % 360 - 180
    rows, scans = np.nonzero(
        (abs(log_sizes - sweeps.log_sizes) <= math.log(NEAR_SIZE_RATIO)) & (abs(turns) <= NEAR_DEGREES)
    )
    return scans, areas[rows]
