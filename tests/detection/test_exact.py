"""The exact matcher's verdicts, counts and options, on generated scenes and on real factory images."""

import json
import pickle

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from bench.rigid import factory_jobs, tally
from tests.detection.exact_scenes import ELL, crop_of, dark_parts, exact, needs_data, page
from tests.rendering import (
    BRACKET,
    disc,
    exposed,
    paste,
    placed,
    polygon_sketch,
)


@pytest.mark.parametrize("taught", [polygon_sketch(BRACKET), crop_of()], ids=["drawn", "crop"])
def test_a_look_alike_scores_less_and_a_hidden_part_still_passes(taught):
    detector, part = exact(taught, scale=1), placed(BRACKET, 320, 240, 25)

    def top(image):
        return detector.detect(image, min_score=0)[0].score

    holed, hidden = (np.full((480, 640, 3), 200, np.float32) for _ in range(2))
    for image, cover, tone in (
        (holed, disc(12, 300, 230), 200),
        (hidden, [(200, 120), (275, 120), (300, 360), (200, 360)], 120),
    ):
        paste(image, part, 50)
        paste(image, np.array(cover, float), tone)
    perfect = top(dark_parts(part))
    assert perfect > 0.95
    assert top(dark_parts(placed(ELL, 320, 240, 25, origin=np.array([80, 60])))) < perfect - 0.1
    assert top(exposed(holed)) < perfect - 0.1
    assert top(exposed(hidden)) > 0.5


def test_coverage_and_clutter_tell_what_is_lacking_from_what_is_extra():
    detector = exact(crop_of(), scale=1)
    image = np.full((480, 640, 3), 200, np.float32)
    paste(image, placed(BRACKET, 160, 240), 50)
    paste(image, disc(15, 130, 215), 200)
    paste(image, placed(ELL, 480, 240, origin=np.array([80, 60])), 50)
    holed, short = sorted(detector.detect(exposed(image)), key=lambda d: d.pose.x)
    assert (holed.coverage, holed.clutter) == pytest.approx((1, 94 / (94 + 600)), abs=0.04)
    assert short.coverage == pytest.approx(1 - 125 / 600, abs=0.06)


def test_labels_compete_and_a_symbol_is_not_found_inside_a_larger_one():
    bow, wedge = np.array([(0, 0), (60, 36), (60, 0), (0, 36)]), np.array([(0, 0), (30, 18), (0, 36)])
    marks = {"bow": (bow, False), "filled bow": (bow, True), "wedge": (wedge, False)}
    crops = {label: page((points, 6, 6, full), shape=(48, 72)) for label, (points, full) in marks.items()}
    sheet = page(*((points, 80 + 200 * k, 130, full) for k, (points, full) in enumerate(marks.values())))
    found = exact({label: sd.Sketch.from_example(crop) for label, crop in crops.items()}, scale=1).detect(
        sheet
    )
    assert [d.label for d in sorted(found, key=lambda d: d.pose.x)] == list(marks)
    assert len(exact(sd.Sketch.from_example(crops["bow"]), scale=1).detect(sheet[:, 200:400])) == 0
    assert len(exact(crops["filled bow"], scale=1).detect(sheet[:, :200])) == 0


@pytest.mark.parametrize("effort", ["fast", "balanced", "thorough"])
def test_a_crowd_is_counted_in_full_at_every_effort(effort):
    rng = np.random.default_rng(0)
    parts = [
        placed(BRACKET, 25 + 46 * c, 25 + 46 * r, rng.uniform(0, 360), 0.21)
        for r in range(15)
        for c in range(20)
    ]
    crop = dark_parts(placed(BRACKET, 21, 17, 0, 0.21), height=34, width=42)
    assert len(exact(crop, scale=1, effort=effort).detect(dark_parts(*parts, height=700, width=930))) == 300


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rigid": True, "scale": 1, "size": 100}, "only one"),
        ({"rigid": True, "scale": 0}, "scale"),
        ({"rigid": True, "stretch": 0.5}, "stretch"),
        ({"rigid": True, "tilt": 89}, "tilt"),
        ({"tilt": 10}, "needs rigid"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(sd.OptionError, match=cause):
        sd.Detector(polygon_sketch(BRACKET), **options)


def test_a_saved_or_pickled_detector_keeps_its_example(tmp_path):
    ignore = np.zeros((160, 200), bool)
    ignore[:40, :60] = True
    detector = exact(
        sd.Sketch.from_example([crop_of(), crop_of()], ignore=ignore),
        scale=(0.8, 1.2),
        stretch=1.2,
        tilt=10,
        polarity=False,
    )
    detector.save(tmp_path / "a.sketchdet")
    image = dark_parts(placed(BRACKET, 300, 200, 50))
    (found,) = detector.detect(image)
    for twin in (sd.Detector.load(tmp_path / "a.sketchdet"), pickle.loads(pickle.dumps(detector))):
        assert (twin.sketches, twin.options) == (detector.sketches, detector.options)
        assert json.dumps(twin.detect(image)[0].to_dict()) == json.dumps(found.to_dict())
    assert pickle.loads(pickle.dumps(found)).to_dict(differences=True) == found.to_dict(differences=True)


def test_near_follows_a_part_and_a_mask_keeps_to_its_place():
    detector = exact(crop_of(), scale=1)
    earlier = detector.detect(dark_parts(placed(BRACKET, 150, 200, 50)))
    image = dark_parts(placed(BRACKET, 172, 185, 63), placed(BRACKET, 480, 300, 50))
    (found,) = detector.detect(image, near=earlier)
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((172, 185, 63), abs=0.3)
    mask = np.zeros((480, 640), bool)
    mask[298:303, 478:483] = True
    assert [round(d.pose.x) for d in detector.detect(image, mask=mask)] == [480]


def test_a_timeout_ends_the_search():
    with pytest.raises(TimeoutError):
        exact(crop_of()).detect(dark_parts(placed(BRACKET, 150, 200, 50)), timeout=0)


def test_results_do_not_depend_on_threads_or_on_min_score(lake):
    sketch = sd.Sketch.from_example(lake, box=(200, 150, 300, 230))
    one, many, low = (
        exact(sketch, threads=threads).detect(lake, min_score=least)
        for threads, least in ((1, 0.5), (5, 0.5), (1, 0))
    )
    assert len(one) > 0
    assert one.boxes.tolist() == many.boxes.tolist()
    np.testing.assert_allclose(low[low.scores >= 0.5].boxes, one.boxes, atol=1e-3)


@needs_data
@pytest.mark.parametrize("scale", [1, None])
def test_every_object_of_the_factory_jobs_is_found_and_nothing_else(scale):
    for job, image, crops in factory_jobs():
        found = exact(
            {label: sd.Sketch.from_example(crop) for label, crop in crops.items()},
            rotation=job["rotation"],
            scale=scale,
        ).detect(image)
        rows = [(d.label, (d.pose.x, d.pose.y), d.box) for d in found]
        assert tally(job, image, crops, rows) == (len(job["objects"]), 0), job["name"]


def test_an_edge_map_says_where_an_outline_is_sought():
    image = dark_parts(placed(BRACKET, 150, 200), placed(BRACKET, 450, 260))
    edges = cv2.Canny(dark_parts(placed(BRACKET, 450, 260)), 100, 200)
    (found,) = exact(polygon_sketch(BRACKET)).detect(image, edges=edges)
    assert (found.pose.x, found.pose.y) == pytest.approx((450, 260), abs=0.1)
    with pytest.raises(sd.OptionError, match="edges"):
        exact(sd.Sketch.from_example(crop_of())).detect(image, edges=edges)


def test_a_checkerboard_holds_no_part():
    board = (np.indices((480, 640)) // 16).sum(axis=0) % 2 * 200
    assert len(exact(polygon_sketch(BRACKET)).detect(board.astype(np.uint8))) == 0
