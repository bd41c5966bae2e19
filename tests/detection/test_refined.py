"""A detector learns from the boxes that a user calls right or wrong."""

import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.cli import main
from sketchdet_native.detect.alike.marks import MAX_MARKS
from sketchdet_native.io import storage
from tests.detection.crowds import GREEN, RED, box_at, grid, peas, taught_from, which
from tests.rendering import BRACKET, box_of, exposed, paste, placed, polygon_sketch

CENTRES, ELSEWHERE = grid(6, 4, 45), grid(6, 4, 45, seed=1)[::-1]
ALL = list(range(len(CENTRES)))
ODD = ALL[1::3]
USUAL = [k for k in ALL if k not in ODD]
OLIVE = (110, 140, 50)


def mixed(centres, odd_colour):
    return peas(centres, colours=[odd_colour if k in ODD else GREEN for k in ALL])


def brackets(centres):
    """Every second one is red, and the others are green."""
    image = np.full((300, 400, 3), 215, np.float32)
    for k, (x, y) in enumerate(centres):
        paste(image, placed(BRACKET, x, y, scale=0.4), (GREEN, RED)[k % 2])
    return exposed(image)


@pytest.fixture(scope="module")
def choosy():
    """It has been told that an olive pea is none."""
    photo = mixed(CENTRES, OLIVE)
    detector = taught_from(photo, box_at(CENTRES[0]))
    better = detector.refined(photo, wrong=[box_at(CENTRES[k]) for k in ODD[:2]])
    assert which(detector.detect(photo), CENTRES) == ALL
    return better


def test_wrong_marks_remove_their_like_in_other_pictures_too(choosy):
    for centres in (CENTRES, ELSEWHERE):
        assert which(choosy.detect(mixed(centres, OLIVE)), centres) == USUAL


def test_a_right_mark_adds_its_like_in_other_pictures_too(lake):
    photo = mixed(CENTRES, RED)
    detector = taught_from(photo, box_at(CENTRES[0]))
    assert which(detector.detect(photo), CENTRES) == USUAL
    better = detector.refined(photo, right=[box_at(CENTRES[1])])
    assert which(better.detect(mixed(ELSEWHERE, RED)), ELSEWHERE) == ALL
    assert not better.detect(lake)


@pytest.mark.parametrize("rigid", [False, True])
def test_a_detector_of_a_drawing_learns_a_colour(rigid):
    first, second = grid(3, 2, 100), grid(3, 2, 100, seed=5)[::-1]
    detector = sd.Detector(polygon_sketch(BRACKET), size=(70, 90), rigid=rigid)
    found = detector.detect(brackets(first))
    assert which(found, first) == list(range(6))
    green, red = (
        next(d for d in found if which(sd.Detections([d], (400, 300)), first) == [k]) for k in (0, 1)
    )
    better = detector.refined(brackets(first), right=[green], wrong=[red])
    assert which(better.detect(brackets(second)), second) == [0, 2, 4]


def test_a_drawing_learns_the_look_of_what_it_missed():
    detector = sd.Detector(polygon_sketch(BRACKET), size=(22, 40))
    assert not detector.detect(peas(CENTRES))
    better = detector.refined(peas(CENTRES), right=[box_at(CENTRES[3])])
    assert which(better.detect(peas(ELSEWHERE)), ELSEWHERE) == ALL


def test_a_later_mark_overrules_an_earlier_one(choosy):
    photo = mixed(CENTRES, OLIVE)
    undone = choosy.refined(photo, right=[box_at(CENTRES[k]) for k in ODD[:2]])
    assert which(undone.detect(photo), CENTRES) == ALL


def test_marks_of_one_label_leave_the_others_alone():
    photo = mixed(CENTRES, RED)
    sketches = {name: sd.Sketch.from_example(photo, box=box_at(CENTRES[k])) for k, name in enumerate("gr")}
    detector = sd.Detector(sketches, scale=1)
    before, after = (d.detect(photo) for d in (detector, detector.refined(photo, wrong=[box_at(CENTRES[4])])))
    np.testing.assert_array_equal(after.scores[after.labels == "g"], before.scores[before.labels == "g"])
    with pytest.raises(sd.OptionError, match="say which label"):
        detector.refined(photo, right=[(290, 205, 318, 238)])


def test_no_marks_change_nothing(choosy):
    photo = mixed(CENTRES, OLIVE)
    np.testing.assert_array_equal(choosy.refined(photo).detect(photo).scores, choosy.detect(photo).scores)


def test_marks_are_saved_pickled_and_run_on_the_numpy_backend(choosy, tmp_path):
    photo, path = mixed(ELSEWHERE, OLIVE), tmp_path / "choosy.sketchdet"
    choosy.save(path)
    expected = choosy.detect(photo, min_score=0.01).scores
    for twin in (sd.Detector.load(path), pickle.loads(pickle.dumps(choosy))):
        np.testing.assert_array_equal(twin.detect(photo, min_score=0.01).scores, expected)
    assert which(sd.Detector.load(path, backend="python").detect(photo), ELSEWHERE) == USUAL


@pytest.mark.parametrize("change", [{"score": 2}, {"label": "other"}, {"sides": [0, 5]}, {"channels": "hsv"}])
def test_a_file_with_a_damaged_mark_is_named(choosy, tmp_path, change):
    path = tmp_path / "odd.sketchdet"
    choosy.save(path)
    version, meta, arrays = storage.load(path, "detector", 3)
    meta["options"]["marks"][0] |= change
    storage.save(path, "detector", version, meta, dict(arrays))
    with pytest.raises(sd.InputError, match=r"odd\.sketchdet.*damaged"):
        sd.Detector.load(path)


def test_the_number_of_marks_is_bounded():
    centres = grid(20, 15, 24)
    photo = peas(centres, 8, shape=(384, 504))
    detector = taught_from(photo, box_at(centres[0], 8), scale=1)
    better = detector.refined(photo, right=detector.detect(photo))
    assert len(better.marks["object"]) == MAX_MARKS
    assert len(better.detect(photo)) == 300


@pytest.mark.parametrize(
    ("marks", "problem"),
    [
        ({"right": (1, 2, 30, 40)}, "expected a list of detections or of boxes"),
        ({"wrong": [(1, 2, np.nan, 4)]}, "expected a list of detections or of boxes"),
        ({"wrong": 7}, "expected a list"),
        ({"right": [(400, 0, 420, 20)]}, "outside the 320x240 image"),
        ({"right": {"bean": [(0, 0, 20, 20)]}}, "no label 'bean'"),
    ],
)
def test_bad_marks_are_refused(choosy, marks, problem):
    with pytest.raises(sd.OptionError, match=problem):
        choosy.refined(peas(CENTRES), **marks)


def test_an_exact_detector_says_when_it_cannot_learn_a_box():
    detector = sd.Detector(polygon_sketch(BRACKET), scale=0.4, rigid=True)
    with pytest.warns(UserWarning, match="nothing was learned from 1"):
        detector.refined(brackets([(60, 60)]), right=[box_of(placed(BRACKET, 300, 200, scale=0.4))])


def test_the_command_refines_from_a_coco_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(mixed(CENTRES, OLIVE)).save("first.png")
    Image.fromarray(mixed(ELSEWHERE, OLIVE)).save("second.png")
    x, y = CENTRES[0].astype(int).tolist()
    Image.open("first.png").crop((x - 11, y - 11, x + 11, y + 11)).save("pea.png")
    truth = {
        "images": [{"id": 1, "file_name": "first.png"}],
        "categories": [{"id": 1, "name": "green pea"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [*CENTRES[k] - 10, 20, 20]} for k in USUAL],
    }
    (tmp_path / "truth.json").write_text(json.dumps(truth))

    def output_of(line):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
        return result.stdout

    def count(sketch):
        return len(json.loads(output_of(f"detect {sketch} second.png --json"))["detections"])

    output_of("model pea.png --scale 0.8,1.2 --out plain.sketchdet")
    report = output_of("model plain.sketchdet --refine truth.json --out better.sketchdet")
    assert f"0 missed objects and {len(ODD)} false detections" in report
    assert (count("pea.png"), count("better.sketchdet")) == (len(ALL), len(USUAL))
