"""Good and bad parts through the command, and detections in a notebook."""

import csv
import io
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sketchdet_native.detect.export.masks import object_masks
from tests.pipeline.planted import COMMAND, box, is_refusal, photo, records, save, sketchdet
from tests.sketch.figures import BRACKET, filled, loop, painted

CALL = ["detect", "bracket.png", "--rigid"]
HOLE = loop((80, 80), (92, 80), (92, 92), (80, 92))


@pytest.fixture(autouse=True)
def parts():
    save(Path("good.png"), painted(filled([BRACKET + 10])))
    save(Path("bad.png"), painted(filled([BRACKET + 10, HOLE])))


@pytest.mark.parametrize(
    ("image", "status", "words"),
    [("good.png", 0, "no differences"), ("bad.png", 3, "1 extra"), ("blank.png", 3, "-")],
)
def test_check_fails_on_a_bad_part_or_none(image, status, words):
    result = sketchdet(*CALL, image, "--check")
    assert (result.exit_code, words in result.stdout) == (status, True)
    assert ("FAIL" in result.stdout) == (image == "bad.png")
    assert sketchdet(*CALL, image, "--differences").exit_code == 0


def test_differences_are_in_every_output_and_only_on_request():
    call = [*CALL, "good.png", "bad.png", "--json", "--csv", "a.csv", "--draw", "out"]
    good, bad = records(sketchdet(*call, "--differences").stdout)
    (extra,) = bad["detections"][0]["differences"]
    assert (good["detections"][0]["differences"], extra["kind"]) == ([], "extra")
    assert extra["box"] == pytest.approx([80, 80, 92, 92], abs=3)
    assert [row["differences"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())] == [
        "0",
        "1",
    ]
    rows, columns = (np.array(Image.open("out/bad.png")) == (255, 0, 255)).all(axis=2).nonzero()
    assert (columns.mean(), rows.mean()) == pytest.approx((86, 86), abs=2)
    assert "differences" not in sketchdet(*call).stdout


def test_a_resumed_check_remembers_the_bad_part_and_a_flexible_one_is_refused():
    for _ in range(2):
        assert sketchdet(*CALL, "bad.png", "good.png", "--check", "-o", "a.jsonl", "--resume").exit_code == 3
    assert is_refusal(sketchdet("detect", "bracket.png", "good.png", "--check"), 2, "--rigid")


def test_loose_edges_are_covered_by_their_hull():
    bars = [np.linspace((x, 20), (x, 60), 9) for x in (20, 70, 120)]
    (mask,) = object_masks([bars], (150, 80))
    assert mask[21:59, 21:119].all()
    assert mask.sum() == pytest.approx(100 * 40, rel=0.06)


@pytest.mark.parametrize("is_notebook", [True, False])
def test_detections_show_as_a_picture_and_keep_no_photo_alive(detector, monkeypatch, is_notebook):
    if is_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    large = photo(2).repeat(4, axis=0).repeat(4, axis=1)
    found, alive = detector.detect(large)[:1], weakref.ref(large)
    del large
    assert alive() is None
    assert len(pickle.dumps(found)) < 700_000
    picture = np.array(Image.open(io.BytesIO(found._repr_png_())))
    rows, columns = (np.ptp(picture, axis=2) > 170).nonzero()
    assert (columns.min(), columns.max(), rows.max()) == pytest.approx(
        np.take(box(2), [0, 2, 3]) * 1.6, abs=15
    )
    assert (picture[-1, -1] == photo(2)[-1, -1]).all() == is_notebook


def two_parts(second):
    """A good part, beside another of these polygons."""
    return np.hstack([painted(filled([BRACKET + 10])), painted(filled(second))])


@pytest.mark.parametrize("options", [["--min-score", 0.97], ["--max-detections", 1], ["--max-detections", 0]])
def test_no_option_hides_a_bad_part_from_the_check(options):
    save(Path("both.png"), two_parts([BRACKET + 10, loop((70, 70), (100, 70), (100, 100), (70, 100))]))
    save(Path("sound.png"), two_parts([BRACKET + 10]))
    assert sketchdet(*CALL, "sound.png", "--check", "--expect", 2, *options).exit_code == 0
    result = sketchdet(*CALL, "both.png", "--check", *options, "--json")
    (record,) = records(result.stdout)
    assert (result.exit_code, record["verdict"]) == (3, "fail: 1 of 2 bad")
    assert record["unlisted"][-1]["differences"]


def test_tracking_does_not_hide_a_bad_part_that_comes_in():
    save(Path("one.png"), np.pad(painted(filled([BRACKET + 10])), [(0, 0), (0, len(filled([HOLE])))], "edge"))
    save(Path("both.png"), two_parts([BRACKET + 10, HOLE]))
    result = sketchdet(*CALL, *["one.png"] * 3, "both.png", "--check", "--track", "--json")
    assert [record["verdict"] for record in records(result.stdout)] == ["pass"] * 3 + ["fail: 1 of 2 bad"]


def test_expect_fails_a_frame_with_a_broken_piece_in_place_of_a_part():
    save(Path("broken.png"), two_parts([HOLE * 2 - 60]))
    assert sketchdet(*CALL, "broken.png", "--check").exit_code == 0
    result = sketchdet(*CALL, "broken.png", "--check", "--expect", 2)
    assert (result.exit_code, "1 found, 2 expected" in result.stdout) == (3, True)
    assert is_refusal(sketchdet(*CALL, "broken.png", "--expect", 2), 2, "--check")


def test_a_check_of_no_image_does_not_pass():
    Path("empty").mkdir()
    assert sketchdet(*CALL, "empty", "--check").exit_code != 0
    run = subprocess.run([*COMMAND, *CALL[1:], "-", "--check"], input="", capture_output=True, text=True)
    assert (run.returncode, "no image" in run.stderr) == (3, True)


def test_the_table_says_why_a_part_is_unchecked():
    save(Path("large.png"), painted(filled([BRACKET * 1.1])))
    result = sketchdet(*CALL, "large.png", "--check")
    assert (result.exit_code, "unchecked: its size" in result.stdout) == (3, True)


@pytest.mark.parametrize("style", [[], ["--count"]])
def test_an_image_with_no_part_says_how_near_the_best_candidate_came(style):
    save(Path("other.png"), painted(filled([BRACKET * (1, 0.9) + 10])))
    call = [*CALL, "other.png", "--scale", 1]
    best = records(sketchdet(*call, "--min-score", 0, "--json").stdout)[0]["detections"][0]
    (record,) = records(sketchdet(*call, "--min-score", 0.999, "--json").stdout)
    assert (record["detections"], record["nearest"]["score"]) == ([], best["score"])
    words = f"the best candidate was bracket with {int(100 * best['score']) / 100:.2f} at"
    assert words in sketchdet(*call, "--min-score", 0.999, *style).stdout
