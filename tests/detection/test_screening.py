"""A detector of many sketches gives a full search only to those that pass quick tests."""

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.screening import MOST_UNSCREENED
from tests.rendering import photo_of, placed, polygon_sketch


def star(seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(10) + rng.uniform(-0.3, 0.3, 10)) * (2 * np.pi / 10)
    return np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(18, 55, (10, 1))


STARS = {f"star {k}": star(k) for k in range(MOST_UNSCREENED)}


@pytest.fixture(scope="module")
def many(examples):
    sketches = {label: polygon_sketch(points) for label, points in STARS.items()}
    return sd.Detector({**sketches, "swan": examples / "swan.svg"})


def figures(found, label):
    return [(detection.score, detection.box) for detection in found if detection.label == label]


def test_a_sketch_that_passes_finds_what_it_finds_alone(many, swans, lake):
    assert figures(many.detect(lake), "swan") == figures(swans.detect(lake), "swan") != []


def test_most_absent_sketches_are_spared_a_full_search(many, lake, monkeypatch):
    searched, run = set(), Chain.run

    def recorded(chain, region):
        searched.update(chain.scans.sketch.tolist())
        return run(chain, region)

    monkeypatch.setattr(Chain, "run", recorded)
    many.detect(lake)
    assert 0 < len(searched) < len(many.labels) / 2


def test_a_low_min_score_gets_its_label_a_full_search(many, lake):
    alone = sd.Detector({"star 3": many.sketches["star 3"]}).detect(lake, min_score=0)
    assert figures(many.detect(lake, min_score={"star 3": 0}), "star 3") == figures(alone, "star 3") != []


def test_every_sketch_may_be_present_at_once(many):
    centres = {label: (64 + k % 5 * 128, 60 + k // 5 * 120) for k, label in enumerate(STARS)}
    found = many.detect(photo_of(*(placed(STARS[label], *centre) for label, centre in centres.items())))
    in_place = {
        detection.label
        for detection in found
        if np.allclose((detection.pose.x, detection.pose.y), centres.get(detection.label, np.inf), atol=5)
    }
    assert in_place == set(STARS)


def test_a_blank_photo_passes_none(many):
    assert not len(many.detect(np.zeros((120, 160), np.uint8)))
