from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from sketchdet_native.evaluation.ink import BACKGROUND, evaluate_detection, evaluate_labelling, overlay
from sketchdet_native.ink import InkObject, Span
from sketchdet_native.io.pen_drawing import Drawing


def test_labelling_is_averaged_over_drawings_by_length_and_by_stroke():
    model = SimpleNamespace(label=lambda drawing: ["a"] * len(drawing.strokes))
    long, short = [[0, 0], [9, 0]], [[0, 0], [0, 1]]
    scores = evaluate_labelling(
        model, [Drawing([long, short], parts=["a", "b"]), Drawing([short], parts=["a"])]
    )
    assert scores == (pytest.approx(0.95), 0.75, Counter({("a", "a"): 2, ("b", "a"): 1}))


def test_an_object_is_hit_once_and_only_by_a_box_that_overlaps_enough():
    strokes = [[[0, 0], [10, 10]], [[20, 0], [30, 10]], [[50, 0], [60, 10]]]
    objects = [("cart", [0]), ("cart", [1]), ("van", [2])]
    boxes = [(0, 0, 10, 9), (0, 0, 10, 10), (20, 0, 25, 10), (50, 0, 60, 10), (20, 0, 26, 10)]
    found = [
        InkObject("cart", 1 - n / 10, box, (Span(2 * (n > 0), 0, 2, "a"),)) for n, box in enumerate(boxes)
    ]
    model = SimpleNamespace(detect=lambda scene, min_score: found)
    finding = evaluate_detection(model, [Drawing(strokes, parts=list("abc"), objects=objects)], "cart")
    curve = finding.curve
    assert np.diff(curve.hits).tolist() == [1, 0, 0, 0, 1]
    assert (finding.equal_error_recall, curve.detection_rate(2), curve.detection_rate(3)) == (0.5, 0.5, 1)
    assert finding.confusion == Counter({("a", "a"): 1, ("b", BACKGROUND): 1, (BACKGROUND, "a"): 1})


def test_overlays_follow_the_papers_recipe(figures):
    scenes = overlay(list(figures.values()), "face", 60, sizes=(0.3, 1.0))
    assert {len(scene.objects) for scene in scenes} == {1, 2, 3}
    for scene in scenes:
        assert 20 <= len(scene.strokes) <= 100
        assert len({drawn.category for drawn in scene.objects}) == len(scene.objects)
        for category, strokes in scene.objects:
            assert tuple(scene.parts[i] for i in strokes) == figures[category].parts
            assert 0.3 <= np.ptp(np.concatenate([scene.strokes[i] for i in strokes]), axis=0).max() <= 1
