"""What examples teach of a good part's variation, and what is measured against it."""

import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from tests.rendering import BRACKET, disc, exposed, paste, placed

WINDOW = np.s_[30:210, 40:280]


def part(seed, *, lead=True, varied=True, stain=0.0, scratch=0, wire=(200, 40, 40)):
    """A plate with a wire's end and a glinting lead, which is bent differently on each."""
    rng = np.random.default_rng(seed)
    image = np.full((240, 320, 3), 40, np.float32)
    paste(image, placed(BRACKET, 150, 120), 170)
    paste(image, disc(9, 100, 90), wire)
    if lead:
        bend, tone = (rng.uniform(-4, 4), rng.uniform(110, 230)) if varied else (0, 170)
        paste(image, np.array([(180, 150), (250, 150 + bend), (250, 158 + bend), (180, 158)]), tone)
        for x in rng.uniform(190, 245, 4 * varied):
            paste(image, disc(2, x, 154 + bend * (x - 180) / 70), 255)
    y, x = np.indices((240, 320))
    image *= 1 - stain * np.exp(-((x - 145) ** 2 + (y - 100) ** 2) / 300)[..., None]
    if scratch:
        image -= scratch * cv2.line(np.zeros((240, 320), np.float32), (85, 115), (150, 128), 1)[..., None]
    return exposed(image, seed)


def exact(sketch, **options):
    return sd.Detector(sketch, rigid=True, scale=1, threads=1, **options)


@pytest.fixture(scope="module")
def varied():
    return exact(sd.Sketch.from_example([part(seed)[WINDOW] for seed in range(8)]))


@pytest.fixture(scope="module")
def lone():
    return exact(sd.Sketch.from_example(part(0, varied=False)[WINDOW]))


def test_what_varies_among_the_examples_passes_and_only_that(varied, lone):
    assert sum(not varied.detect(part(seed))[0].differences for seed in range(20, 40)) >= 18
    assert lone.detect(part(20))[0].differences
    assert varied.detect(part(20, scratch=60))[0].differences


def test_a_lost_lead_fails_though_each_of_its_pixels_varies(varied):
    x0, y0, x1, y1 = varied.detect(part(20, lead=False))[0].differences[0].box
    assert 175 < (x0 + x1) / 2 < 255
    assert y0 < 154 < y1


def test_a_wide_faint_stain_shows_in_the_regions(varied):
    (difference,) = varied.detect(part(21, stain=0.12))[0].differences
    assert np.reshape(difference.box, (2, 2)).mean(axis=0) == pytest.approx((145, 100), abs=12)


def test_one_example_finds_a_fine_scratch_and_a_wrong_colour(lone):
    assert lone.detect(part(1, varied=False))[0].differences == []
    (scratch,) = lone.detect(part(1, varied=False, scratch=60))[0].differences
    assert scratch.box == pytest.approx((85, 115, 151, 129), abs=3)
    (wire,) = lone.detect(part(1, varied=False, wire=(40, 140, 100)))[0].differences
    assert (wire.kind, wire.area) == ("changed", pytest.approx(np.pi * 81, rel=0.3))


def test_the_tolerance_moves_the_limit_on_the_anomaly(lone):
    faint, deep = (part(1, varied=False, scratch=depth) for depth in (50, 100))
    found = lone.detect(faint)[0]
    assert 1 < found.anomaly < lone.detect(deep)[0].anomaly
    assert found.anomaly == max(difference.strength for difference in found.differences)
    for factor, fails in ((0.99, True), (1.01, False)):
        again = exact(lone.sketches, tolerance=factor * found.anomaly).detect(faint)[0]
        assert (bool(again.differences), again.anomaly) == (fails, found.anomaly)


def test_examples_come_from_a_folder_of_frames_and_one_box(tmp_path):
    with pytest.raises(sd.InputError, match="no photo"):
        sd.Sketch.from_example(tmp_path)
    for seed in range(6):
        Image.fromarray(np.roll(part(seed), 5 * seed, axis=1)).save(tmp_path / f"{seed}.png")
    exact(sd.Sketch.from_example(tmp_path, box=(55, 45, 262, 195))).save(tmp_path / "part.sketchdet")
    detector = sd.Detector.load(tmp_path / "part.sketchdet")
    assert [bool(detector.detect(part(20, lead=lead))[0].differences) for lead in (True, False)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("channels", [None, "bgr"])
def test_a_file_and_an_array_agree_on_their_colours(tmp_path, channels):
    Image.fromarray(part(0, varied=False)[WINDOW]).save(tmp_path / "good.png")
    detector = exact(sd.Sketch.from_example(tmp_path / "good.png"), channels=channels)
    assert detector.detect(part(1, varied=False)[..., ::-1])[0].differences == []


def test_a_part_that_shows_smaller_than_its_example_is_compared_at_its_size():
    large = cv2.resize(part(0, varied=False)[WINDOW], None, fx=3, fy=3)
    cv2.circle(large, (300, 200), 1, (0, 0, 0), cv2.FILLED)
    detector = sd.Detector(sd.Sketch.from_example(large), rigid=True, scale=1 / 3)
    image = np.pad(
        cv2.resize(large, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA),
        [(30, 30), (40, 40), (0, 0)],
        "edge",
    )
    assert detector.detect(image)[0].differences == []
    (hole,) = detector.detect(cv2.circle(image, (150, 125), 3, (40, 40, 40), cv2.FILLED))[0].differences
    assert hole.box == pytest.approx((147, 122, 154, 129), abs=2.5)


def test_the_heat_map_tints_the_flaw_and_nothing_else(lone):
    image = part(1, varied=False, stain=0.4)
    found = lone.detect(image)
    for copy in (found, pickle.loads(pickle.dumps(found))):
        red, green, blue = sd.draw(image, copy, differences=True)[100, 145].astype(int)
        assert red - 100 > max(green, blue)
    assert (sd.draw(image, found, differences=True)[165, 160] == image[165, 160]).all()
    assert (sd.draw(image, found)[100, 145] == image[100, 145]).all()


def test_the_backends_agree(varied):
    image = part(20, scratch=60, stain=0.2)
    ours, theirs = (
        detector.detect(image)[0] for detector in (varied, exact(varied.sketches, backend="python"))
    )
    assert theirs.anomaly == pytest.approx(ours.anomaly, rel=0.15)
    assert len(theirs.differences) == len(ours.differences) > 0
