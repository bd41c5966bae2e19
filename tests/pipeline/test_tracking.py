import csv
from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from tests.pipeline.planted import is_refusal, records, save, sketchdet
from tests.sketch.figures import BRACKET, filled, painted

PART = BRACKET * 0.3


def frame(*corners):
    cover = filled([PART + corner for corner in corners], 480)[:240] if corners else np.zeros((240, 480))
    return painted(cover, 40, 210)


def ids_by_row(result):
    """The two lanes of the tests are told apart by their height."""
    return {
        int(detection.box[1] > 120): number
        for detection, number in zip(result.detections, result.ids, strict=True)
    }


@pytest.fixture(params=[True, False], ids=["rigid", "flexible"])
def follower(request):
    return sd.Detector(sd.Sketch.from_strokes([PART]), rigid=request.param, size=(70, 100), threads=1)


def test_ids_last_through_a_crossing_and_an_occlusion(follower):
    def corners(k):
        return [(8 * k, 30)] * (not 12 <= k < 26) + [(330 - 8 * k, 125)]

    lanes = [ids_by_row(r) for r in follower.detect_many((frame(*corners(k)) for k in range(32)), track=True)]
    upper, lower = lanes[0][0], lanes[0][1]
    assert {upper, lower} == {1, 2}
    assert lanes == [{1: lower} if 12 <= k < 26 else {0: upper, 1: lower} for k in range(32)]


def test_most_frames_are_searched_only_near_the_objects_and_a_newcomer_is_still_found(follower, monkeypatch):
    is_whole, detect = [], sd.Detector.detect

    def counting(self, image, **options):
        is_whole.append(options["near"] is None)
        return detect(self, image, **options)

    monkeypatch.setattr(sd.Detector, "detect", counting)
    frames = (frame((20 + 3 * k, 30), *[(300, 125)] * (k >= 4)) for k in range(15))
    lanes = [ids_by_row(result) for result in follower.detect_many(frames, track=True)]
    assert np.flatnonzero(is_whole).tolist() == [0, 1, 11, 12]
    assert lanes == [{0: 1}] * 11 + [{0: 1, 1: 2}] * 4


def test_a_fast_object_is_not_lost_and_the_next_one_gets_a_new_id(follower):
    frames = [frame((x, 30)) for x in range(0, 400, 50)] + [frame()] * 3 + [frame((350, 30))]
    assert [r.ids for r in follower.detect_many(frames, track=True)] == [(1,)] * 8 + [()] * 3 + [(2,)]


def test_the_command_puts_the_ids_in_every_output():
    for k in range(3):
        save(Path(f"belt/{k}.png"), frame((20 + 5 * k, 30)))
    call = ["detect", "bracket.png", "belt", "--size", "70,100", "--track"]
    lines = records(
        sketchdet(*call, "--json", "--csv", "a.csv", "--coco", "a.json", "--draw", "a.mp4").stdout
    )
    assert [detection["id"] for line in lines for detection in line["detections"]] == [1, 1, 1]
    assert [row["id"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())] == ["1"] * 3
    assert Path("a.json").read_text().count('"track_id": 1') == 3
    assert is_refusal(sketchdet(*call, "-o", "a.jsonl", "--resume"), 2, "tracking")


def test_parts_that_move_more_than_their_length_in_a_frame_are_counted_once(follower):
    frames = (frame(*[(x, 30) for x in (10 + 95 * k, -250 + 95 * k) if 0 < x < 400]) for k in range(7))
    ids = [sorted(result.ids) for result in follower.detect_many(frames, track=True)]
    assert ids == [[1], [1], [1], [1, 2], [1, 2], [2], [2]]
