import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sketchdet_native import InputError
from sketchdet_native.evaluation import (
    Curve,
    Found,
    SuitePhoto,
    Trial,
    TrueObject,
    match_boxes,
    outline_match,
    read_suite,
    report,
)
from tests.fuzz.parsers import COCO as SMALL_COCO

BOX = (0, 0, 60, 80)
ELSEWHERE = (200, 0, 260, 80)
FRAME = np.array([(0, 0), (60, 0), (60, 80), (0, 80), (0, 0)], float)


def trial(category, sketch, *detections):
    """Each argument lists the (box, score) pairs of a photo that holds one object, at BOX."""
    found = {
        SuitePhoto(Path(f"{index}.jpg"), (TrueObject(category, BOX, (FRAME,)),)): Found(
            np.array([box for box, _ in pairs]),
            np.array([score for _, score in pairs]),
            [[FRAME]] * len(pairs),
        )
        for index, pairs in enumerate(detections)
    }
    return Trial(category, sketch, found)


def test_an_object_is_taken_once_by_the_best_score():
    assert match_boxes([BOX, (0, 0, 60, 70), ELSEWHERE], [0.5, 0.9, 1], [BOX]).tolist() == [-1, 0, -1]


def test_a_detection_takes_the_free_object_that_it_overlaps_most():
    assert match_boxes([BOX, BOX], [0.9, 0.8], [(0, 0, 60, 70), BOX]).tolist() == [1, 0]


def test_an_iou_of_exactly_one_half_is_no_hit():
    assert match_boxes([(0, 0, 60, 40), (0, 0, 60, 40.1)], [1, 0], [BOX]).tolist() == [-1, 0]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30), st.sampled_from([0, 0.1, 0.4, 1]))
def test_the_detection_rate_walks_the_ranking_with_ties_against_us(detections, fppi):
    hits = false_positives = 0
    for _, is_hit in sorted(detections, key=lambda detection: (-detection[0], detection[1])):
        false_positives += not is_hit
        hits += is_hit and false_positives <= round(fppi * 10)
    curve = Curve.rank(
        [detection[0] for detection in detections],
        [detection[1] for detection in detections],
        objects=30,
        images=10,
    )
    assert curve.detection_rate(fppi) == hits / 30


def test_a_budget_that_is_a_whole_number_is_not_lost_to_rounding():
    curve = Curve.rank(range(58), [True] + [False] * 57, objects=1, images=100)
    assert 0.57 * 100 < 57
    assert (curve.detection_rate(0.57), curve.detection_rate(0.56)) == (1, 0)


def test_equal_scores_do_not_flatter_average_precision():
    assert Curve.rank([1, 1], [True, False], objects=1, images=1).average_precision() == 0.5


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_agrees_with_pycocotools(tmp_path, seed):
    rng = np.random.default_rng(seed)
    boxes = rng.uniform((0, 0, 30, 30), (90, 90, 80, 80), (40, 4))
    annotations = [
        {
            "id": i + 1,
            "image_id": i % 12,
            "category_id": 1,
            "bbox": list(box),
            "area": 1,
            "iscrowd": int(i < 4),
        }
        for i, box in enumerate(boxes)
    ]
    results = [
        {
            "image_id": int(i % 12),
            "category_id": 1,
            "bbox": list(boxes[i] + rng.normal(0, 7, 4)),
            "score": rng.random(),
        }
        for i in rng.integers(40, size=120)
    ]
    images = [{"id": i, "file_name": f"{i}.jpg"} for i in range(15)]
    truth = {
        "info": {},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 1, "name": "cup"}],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))

    found = {}
    for index, photo in enumerate(read_suite(tmp_path).photos):
        rows = np.reshape(
            [[*result["bbox"], result["score"]] for result in results if result["image_id"] == index], (-1, 5)
        )
        found[photo] = Found(np.c_[rows[:, :2], rows[:, :2] + rows[:, 2:4]], rows[:, 4])

    coco = COCO(tmp_path / "truth.json")
    oracle = COCOeval(coco, coco.loadRes(results), "bbox")
    oracle.evaluate()
    oracle.accumulate()
    oracle.summarize()
    assert 0.1 < oracle.stats[1] < 0.9
    assert Trial("cup", "", found).curve.average_precision() == pytest.approx(oracle.stats[1])


def test_outline_points_match_within_four_percent_of_the_diagonal():
    top = FRAME[:2]
    assert outline_match([FRAME], [FRAME], BOX) == (1, 1)
    assert outline_match([top - (0, 3.9)], [top], BOX) == (1, 1)
    assert outline_match([top - (0, 4.1)], [top], BOX) == (0, 0)
    assert outline_match([], [FRAME], BOX) == (0, 0)


def test_outlines_are_weighed_by_length_and_not_by_points():
    stray = np.linspace((200, 0), (220, 0), 500)
    assert outline_match([FRAME[:2], stray], [FRAME], BOX) == pytest.approx(
        ((60 + 8) / 280, 60 / 80), abs=0.003
    )


def test_sketches_are_averaged_before_categories():
    hit, nothing = [(BOX, 0.9)], []
    trials = [trial("cup", "a", hit, hit), trial("cup", "b", nothing, nothing), trial("pan", "c", hit, hit)]
    figures = json.loads(json.dumps(report(trials)))
    assert figures["categories"]["cup"]["detection_rate"]["0.4"] == 0.5
    assert figures["mean"]["detection_rate"]["0.4"] == 0.75
    assert figures["mean"]["outline_coverage"] == 1
    assert figures["mean"]["at_min_score"] == {"detection_rate": 0.75, "fppi": 0}


def test_a_hit_below_the_false_positives_is_listed_as_a_miss():
    results = trial("cup", "a", [(BOX, 0.9), (ELSEWHERE, 0.6)], [(ELSEWHERE, 0.7), (BOX, 0.5)], [])
    assert [(mistake.photo.path.stem, mistake.detection) for mistake in results.misses()] == [
        ("1", 1),
        ("2", None),
    ]
    assert [(mistake.photo.path.stem, mistake.detection) for mistake in results.false_positives()] == [
        ("1", 0),
        ("0", 1),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"annotations": []}, "no object is annotated"),
        ({"annotations": [{"image_id": 1, "category_id": 1}]}, "'bbox' is missing"),
        ({"annotations": [{"image_id": 2}]}, "image_id, 2, is not defined"),
        ({"annotations": [{"image_id": 1, "category_id": 1, "bbox": [9, 9, -1, 1]}]}, "width, height"),
        ({"images": SMALL_COCO["images"] * 2}, "two images have the same id"),
        ({"images": 3}, "not a COCO file"),
    ],
)
def test_bad_annotations_get_their_cause(tmp_path, change, cause):
    (tmp_path / "truth.json").write_text(json.dumps(SMALL_COCO | change))
    with pytest.raises(InputError, match=rf"truth\.json: .*{cause}"):
        read_suite(tmp_path)


@pytest.mark.parametrize(
    ("name", "photos", "objects"), [("ethz", 128, 150), ("kitchen", 200, 200), ("weizmann_horses", 328, 164)]
)
def test_real_suites_have_their_stated_size(shared_data, name, photos, objects):
    suite = read_suite(shared_data / "photos" / name)
    assert (len(suite.photos), sum(len(photo.objects) for photo in suite.photos)) == (photos, objects)
