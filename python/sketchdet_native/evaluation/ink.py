"""Measures ink models: the naming of parts, and detection in labelled scenes and in generated overlays."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..ink import InkModel
from ..ink.strokes import Floats
from ..io.pen_drawing import Drawing, DrawnObject
from .ranking import Curve, match_boxes

BACKGROUND = "(background)"
OVERLAY_STROKES = (20, 100)  # The least and the greatest number of strokes in an overlay.


class Labelling(NamedTuple):
    """Means over drawings of the share of length (P) and of strokes (C) with the right name."""

    by_length: float
    by_stroke: float
    confusion: Counter[tuple[str, str]]  # Strokes by (true name, given name).


def evaluate_labelling(model: InkModel, drawings: Iterable[Drawing]) -> Labelling:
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


class Finding(NamedTuple):
    """One category's detections over all scenes."""

    curve: Curve
    confusion: Counter[tuple[str, str]]  # Strokes by (true name, given name), at the equal error point.

    @property
    def equal_error_recall(self) -> float:
        """The recall at which it equals precision, which is where there are as many detections as objects."""
        curve = self.curve
        return float(curve.detection_rates[curve.hits + curve.false_positives <= curve.objects][-1])


def evaluate_detection(model: InkModel, scenes: Sequence[Drawing], category: str) -> Finding:
    """Search all scenes for the objects that their `objects` call `category`."""
    scores: list[float] = []
    is_hit: list[bool] = []
    named: list[list[tuple[str, str]]] = []
    truth: Counter[tuple[str, str]] = Counter()
    objects = 0
    for scene in scenes:
        true_strokes = [
            drawn.strokes for drawn in scene.objects if drawn.category == category and drawn.strokes
        ]
        names = {i: scene.parts[i] for strokes in true_strokes for i in strokes} if scene.parts else {}
        truth.update((name, BACKGROUND) for name in names.values())
        objects += len(true_strokes)
        found = model.detect(scene, min_score=0)
        true_boxes = [_box([scene.strokes[i] for i in strokes]) for strokes in true_strokes]
        matches = match_boxes(
            [detection.box for detection in found], [detection.score for detection in found], true_boxes
        )
        is_hit += (matches >= 0).tolist()
        for detection in found:
            spans = sorted(detection.parts, key=lambda span: span.end - span.start) if scene.parts else []
            given = {span.stroke: span.name for span in spans}
            scores.append(detection.score)
            named.append([(names.get(i, BACKGROUND), name) for i, name in given.items()])
    if not objects:
        raise InputError(f"scenes: none holds an object of the category {category!r}")
    pairs = [pair for index in np.argsort(scores)[::-1][:objects] for pair in named[index]]
    confusion = truth - Counter((true, BACKGROUND) for true, _ in pairs) + Counter(pairs)
    return Finding(Curve.rank(scores, is_hit, objects=objects, images=len(scenes)), confusion)


def overlay(
    drawings: Sequence[Drawing], category: str, count: int, *, sizes: tuple[float, float], seed: int = 0
) -> list[Drawing]:
    """Cluttered scenes as in Sadovnik and Chen (2011, section 5.1), on a page of side 1.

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
