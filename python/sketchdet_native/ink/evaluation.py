"""Measure ink models: part labelling, and detection in labelled scenes and in the paper's overlays."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import InputError
from ..io.pen_drawing import Drawing, DrawnObject
from .groups import box_overlap
from .strokes import Flags, Floats

if TYPE_CHECKING:
    from .model import InkModel

BACKGROUND = "(background)"
LEAST_OVERLAP = 0.5  # A detection hits an object not yet taken if their boxes' IoU is above this.
OVERLAY_STROKES = (20, 100)


class Labelling(NamedTuple):
    """Means over drawings of the share of length (P) and of strokes (C) with the right name."""

    by_length: float
    by_stroke: float
    confusion: Counter[tuple[str, str]]  # Strokes by (true name, given name).


def evaluate_labelling(model: "InkModel", drawings: Iterable[Drawing]) -> Labelling:
    shares = []
    confusion: Counter[tuple[str, str]] = Counter()
    for drawing in drawings:
        if drawing.parts:
            pairs = list(
                zip(drawing.parts, [name or BACKGROUND for name in model.label(drawing)], strict=True)
            )
            right = np.array([true == given for true, given in pairs])
            lengths = np.array([np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in drawing.strokes])
            shares.append((np.average(right, weights=lengths if lengths.any() else None), right.mean()))
            confusion.update(pairs)
    if not shares:
        raise InputError('drawings: none has "parts" to compare with')
    by_length, by_stroke = np.mean(shares, axis=0).tolist()
    return Labelling(by_length, by_stroke, confusion)


class Curve(NamedTuple):
    """One category's detections over all scenes, best first."""

    scores: Floats
    hits: Flags
    objects: int
    scenes: int
    confusion: Counter[tuple[str, str]]  # Strokes by (true name, given name), at the equal error point.

    @property
    def recall(self) -> Floats:
        return np.cumsum(self.hits) / self.objects

    @property
    def precision(self) -> Floats:
        return np.cumsum(self.hits) / np.arange(1.0, len(self.hits) + 1)

    @property
    def false_per_scene(self) -> Floats:
        return np.cumsum(~self.hits) / self.scenes

    @property
    def equal_error_recall(self) -> float:
        """Recall equals precision where there are as many detections as objects."""
        return float(self.hits[: self.objects].sum() / self.objects)

    def recall_at(self, false_per_scene: float) -> float:
        return float(self.recall[self.false_per_scene <= false_per_scene].max(initial=0))


def evaluate_detection(model: "InkModel", scenes: Sequence[Drawing], category: str) -> Curve:
    """Search all scenes for the objects that their `objects` call `category`."""
    ranked = []
    truth: Counter[tuple[str, str]] = Counter()
    objects = 0
    for scene in scenes:
        own = [each.strokes for each in scene.objects if each.category == category and each.strokes]
        boxes = np.array([_box([scene.strokes[i] for i in strokes]) for strokes in own]).reshape(-1, 4)
        names = {i: scene.parts[i] for strokes in own for i in strokes} if scene.parts else {}
        truth.update((name, BACKGROUND) for name in names.values())
        objects += len(own)
        for found in model.detect(scene, min_score=0):
            overlaps = box_overlap(boxes, np.array(found.box))
            is_hit = bool(overlaps.max(initial=0) > LEAST_OVERLAP)
            boxes = np.delete(boxes, overlaps.argmax(), axis=0) if is_hit else boxes
            spans = sorted(found.parts, key=lambda span: span.end - span.start) if scene.parts else []
            given = {span.stroke: span.name for span in spans}
            ranked.append(
                (found.score, is_hit, [(names.get(i, BACKGROUND), name) for i, name in given.items()])
            )
    if not objects:
        raise InputError(f"scenes: none holds an object of the category {category!r}")
    ranked.sort(key=lambda each: (-each[0], each[1]))
    pairs = [pair for _, _, pairs in ranked[:objects] for pair in pairs]
    confusion = truth - Counter((true, BACKGROUND) for true, _ in pairs) + Counter(pairs)
    scores, hits = np.array([each[0] for each in ranked]), np.array([each[1] for each in ranked], np.bool_)
    return Curve(scores, hits, objects, len(scenes), confusion)


def overlay(
    drawings: Sequence[Drawing], category: str, count: int, *, sizes: tuple[float, float], seed: int = 0
) -> list[Drawing]:
    """The scenes of the paper's experiment (section 5.1), on a page of side 1.

    Each has one to three drawings of different categories, at random sizes and places, and stray strokes
    up to a total of 20 to 100. A stray is one stroke of any drawing that is not of the `category` to be
    sought, scaled as that drawing would be. `sizes` is the range of a drawing's longer side.
    """
    rng = np.random.default_rng(seed)
    pools: dict[str, list[Drawing]] = {}
    for drawing in drawings:
        if drawing.strokes and drawing.category:
            pools.setdefault(drawing.category, []).append(drawing)
    if len(pools) < 2:
        raise InputError("drawings: overlays need drawings of at least two categories")
    strays = [drawing for name, pool in pools.items() if name != category for drawing in pool]
    decks = {name: [pool[n] for n in rng.permutation(len(pool))] for name, pool in pools.items()}
    scenes = []
    for number in range(count):
        categories = rng.permutation(list(decks)).tolist()
        shown = rng.integers(1, min(3, len(decks)) + 1)
        strokes: list[Floats] = []
        parts: list[str] = []
        objects = []
        for name in categories[:shown]:
            drawing = decks[name].pop(0)
            decks[name].append(drawing)
            objects.append(DrawnObject(name, tuple(range(len(strokes), len(strokes) + len(drawing.strokes)))))
            strokes += _placed(drawing.strokes, _side(drawing.strokes), sizes, rng)
            parts += drawing.parts or [BACKGROUND] * len(drawing.strokes)
        for _ in range(rng.integers(*OVERLAY_STROKES, endpoint=True) - len(strokes)):
            source = strays[rng.integers(len(strays))].strokes
            strokes += _placed([source[rng.integers(len(source))]], _side(source), sizes, rng)
            parts.append(BACKGROUND)
        scenes.append(Drawing(strokes, parts=parts, objects=objects, name=f"overlay-{number}"))
    return scenes


def _box(strokes: Sequence[Floats]) -> Floats:
    points = np.concatenate(strokes)
    return np.concatenate([points.min(0), points.max(0)])


def _side(strokes: Sequence[Floats]) -> float:
    box = _box(strokes)
    return float((box[2:] - box[:2]).max()) or 1.0


def _placed(
    strokes: Sequence[Floats], side: float, sizes: tuple[float, float], rng: np.random.Generator
) -> list[Floats]:
    """The strokes at a random place within the page, with `side` scaled to a random size."""
    box, scale = _box(strokes), rng.uniform(min(sizes), max(sizes)) / side
    corner = rng.random(2) * (1 - scale * (box[2:] - box[:2]))
    return [corner + scale * (stroke - box[:2]) for stroke in strokes]
