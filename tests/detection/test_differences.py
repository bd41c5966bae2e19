"""What a rigid detection reports of its object's flaws."""

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from tests.rendering import (
    BRACKET,
    FLAWS,
    disc,
    exposed,
    gear_photo,
    gear_sketch,
    paste,
    placed,
    polygon_sketch,
    reshot,
)


def holds(difference, x, y, reach=3):
    x0, y0, x1, y1 = difference.box
    return x0 - reach < x < x1 + reach and y0 - reach < y < y1 + reach


@pytest.fixture(scope="module", params=["drawing", "photo"])
def gears(request):
    sketch = (
        gear_sketch()
        if request.param == "drawing"
        else sd.Sketch.from_example(gear_photo(np.random.default_rng(9))[0])
    )
    return sd.Detector(
        sketch, rigid=True, rotation=180, scale=1, polarity=None if request.param == "drawing" else False
    )


def test_good_parts_have_no_differences(gears):
    rng = np.random.default_rng(0)
    assert [gears.detect(gear_photo(rng)[0])[0].differences for _ in range(10)] == [[]] * 10


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_of_three_pixels_is_reported_where_it_is(gears, flaw):
    image, place = gear_photo(np.random.default_rng(1), flaw)
    (difference,) = gears.detect(image)[0].differences
    assert difference.kind == FLAWS[flaw]
    assert holds(difference, *place)


def test_light_and_noise_are_no_differences_but_a_blot_is(lake):
    detector, blotted = sd.Detector(sd.Sketch.from_example(lake), rigid=True, scale=1), lake.copy()
    cv2.circle(blotted, (300, 300), 6, (0, 0, 0), cv2.FILLED)
    assert detector.detect(reshot(lake, np.random.default_rng(0), 8)[0])[0].differences == []
    shot, homography = reshot(blotted, np.random.default_rng(0), 8)
    (difference,) = detector.detect(shot)[0].differences
    assert holds(difference, *(homography @ (300, 300, 1))[:2])


def test_a_hole_shows_over_a_busy_background(lake):
    image = lake.astype(np.float32)
    paste(image, placed(BRACKET, 300, 240), (230, 60, 50))
    detector = sd.Detector(polygon_sketch(BRACKET), rigid=True, scale=1)
    assert detector.detect(exposed(image))[0].differences == []
    paste(image, disc(2.5, 270, 215), lake.astype(np.float32))
    (difference,) = detector.detect(exposed(image))[0].differences
    assert holds(difference, 270, 215)
    paste(image, disc(4, 280, 178), (230, 60, 50))
    assert any(holds(burr, 280, 176) for burr in detector.detect(exposed(image))[0].differences)


def label(text, flawed=False):
    image = np.full((200, 260, 3), 200, np.float32)
    paste(image, placed(BRACKET, 130, 100), 50)
    if flawed:
        paste(image, disc(3, 70, 135), 200)
    return cv2.putText(exposed(image), text, (62, 90), 0, 1.0, (200, 200, 200), 2, cv2.LINE_AA)


def test_several_examples_teach_what_varies():
    photos = [label(text) for text in ("1170", "8423", "5668")]
    several = sd.Sketch.from_example(photos)
    assert (
        sd.Detector(sd.Sketch.from_example(photos[0]), rigid=True, scale=1)
        .detect(label("9305"))[0]
        .differences
    )
    detector = sd.Detector(several, rigid=True, scale=1)
    assert detector.detect(label("9305"))[0].differences == []
    (difference,) = detector.detect(label("9305", flawed=True))[0].differences
    assert holds(difference, 70, 135)


def test_differences_outlive_the_callers_buffer():
    image, place = gear_photo(np.random.default_rng(2), "extra hole")
    (found,) = sd.Detector(gear_sketch(), rigid=True, rotation=180, scale=1).detect(image)
    image[:] = 0
    assert [holds(difference, *place) for difference in found.differences] == [True]


def test_a_flexible_detection_says_that_it_has_none(examples, lake):
    with pytest.raises(sd.OptionError, match="rigid"):
        _ = sd.Detector(examples / "swan.svg").detect(lake)[0].differences


@pytest.mark.parametrize("grey_example", [False, True])
def test_a_grey_camera_and_a_colour_one_agree(lake, grey_example):
    example, photo = (lake, cv2.cvtColor(lake, cv2.COLOR_RGB2GRAY))[:: -1 if grey_example else 1]
    found = sd.Detector(example[220:380, 300:500], rigid=True, scale=1).detect(photo)
    assert found[0].differences == []
