"""The exact matcher's poses: stretched, tilted, symmetric, slender and blurred parts."""

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from bench.data import DATA
from bench.rigid import random_boxes, region_errors
from sketchdet_native.io.photo import read_photo
from tests.detection.exact_scenes import crop_of, dark_parts, exact, needs_data
from tests.rendering import (
    BRACKET,
    angle_error,
    disc,
    exposed,
    paste,
    placed,
    polygon_sketch,
    reshot,
    through,
)


def test_stretch():
    wide = placed(BRACKET * (1.2, 1 / 1.2), 300, 220, 30)
    image = dark_parts(wide)
    (found,) = exact(polygon_sketch(BRACKET), scale=1, stretch=1.5).detect(image)
    np.testing.assert_allclose(through(found.pose.homography, BRACKET), wide, atol=0.2)
    assert exact(polygon_sketch(BRACKET), scale=1).detect(image).scores.max(initial=0) < 0.7


def test_a_tilted_object_gets_its_homography_and_no_high_score_without(lake):
    box, corners = (150, 120, 450, 340), [(150, 120), (450, 120), (150, 340), (450, 340)]
    sketch, (shot, homography) = (
        sd.Sketch.from_example(lake, box=box),
        reshot(lake, np.random.default_rng(1), 40, 30),
    )
    found = exact(sketch, scale=1, tilt=35).detect(shot)[0]
    np.testing.assert_allclose(
        through(found.pose.homography, corners), through(homography, corners), atol=0.5
    )
    assert exact(sketch).detect(shot).scores.max(initial=0) < 0.75


@needs_data
def test_tilted_regions_of_long_tracks_do_not_slide_along_them():
    board, rng = read_photo(DATA / "factory/boards/10.jpg"), np.random.default_rng(0)
    errors = [
        row[0] for row in region_errors(board, random_boxes(board.shape, rng, 12, 400, 300), rng, 35, scale=1)
    ]
    assert max(errors) < 3  # One shows only half a hole, far from two of its corners.


@pytest.mark.parametrize("count", [6, 7, 10])
def test_a_grid_of_pins_is_found_once(count):
    pins = [disc(8, 30 * i, 30 * j) - 15 * (count - 1) for i in range(count) for j in range(count)]
    image = dark_parts(*(placed(pin, 300, 240, 10, origin=np.zeros(2)) for pin in pins))
    (found,) = exact(polygon_sketch(*pins), scale=1).detect(image)
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((300, 240, 10), abs=0.1)


@pytest.mark.parametrize("angle", [20, 150, -100])
def test_a_small_key_decides_the_angle_of_a_round_part(angle):
    keyed = np.r_[disc(70)[1:], [(69.6, -5), (62, -5), (62, 5), (69.6, 5)]]
    (found,) = exact(polygon_sketch(keyed, disc(30)), scale=1).detect(_ring(keyed, angle))
    assert angle_error(found.pose.angle, angle) < 0.5


def _ring(outline, angle):
    image = np.full((300, 400, 3), 200, np.float32)
    paste(image, placed(outline, 200, 150, angle, origin=np.zeros(2)), 50)
    paste(image, disc(30, 200, 150), 200)
    return exposed(image)


def test_a_needle_is_placed_along_its_length():
    needle = np.array([(-150, -3), (110, -3), (150, 0), (110, 3), (-150, 3)], float)
    (found,) = exact(polygon_sketch(needle), size=300).detect(dark_parts(placed(needle, 320, 240, 35)))
    assert (found.pose.x, found.pose.y) == pytest.approx((320, 240), abs=0.5)


def _hammer_over_print(angle):
    """The best match's distance from a hammer whose head is half hidden by a card."""
    hammer = np.array(
        [(0, -7), (150, -5), (150, -28), (178, -22), (178, 30), (150, 24), (150, 5), (0, 7)], float
    )
    image = np.full((400, 400, 3), 245, np.uint8)
    for row in range(22):
        cv2.putText(image, "the quick brown fox jumps over " * 2, (-7 * row, 18 * row), 0, 0.6, (20,) * 3, 2)
    image, pose = image.astype(np.float32), (200, 200, angle, 1, False, np.array([89, 1]))
    paste(image, placed(hammer, *pose), (90, 170, 230))
    paste(image, placed(np.array([(162, -50), (200, -50), (200, 50), (162, 50)]), *pose), (200, 60, 60))
    found = exact(polygon_sketch(hammer), scale=1).detect(exposed(image), min_score=0)[0]
    return np.hypot(found.pose.x - 200, found.pose.y - 200)


def test_a_slender_part_with_a_hidden_end_does_not_slide_along_its_length():
    # The card's edge is much like that of the head, so a slid pose is sometimes as good.
    assert sum(_hammer_over_print(angle) < 1 for angle in range(10, 360, 45)) >= 6


def test_a_part_far_out_of_focus_is_found():
    image = cv2.GaussianBlur(dark_parts(placed(BRACKET, 300, 250, 72)).astype(np.float32), (0, 0), 8)
    (found,) = exact(polygon_sketch(BRACKET), size=200).detect(exposed(image))
    assert (found.pose.x, found.pose.y) == pytest.approx((300, 250), abs=2)


def test_a_disc_grows_rather_than_spreads():
    (found,) = exact(dark_parts(disc(22, 30, 30), height=60, width=60)).detect(
        dark_parts(disc(20.5, 100, 90), height=180, width=200)
    )
    assert found.pose.scale == pytest.approx(20.5 / 22, abs=0.005)
    assert found.score > 0.95


def test_a_part_a_little_nearer_the_camera_is_still_found_at_a_fixed_scale():
    (found,) = exact(sd.Sketch.from_example(crop_of()), scale=1).detect(
        dark_parts(placed(BRACKET, 300, 200, 20, 1.03))
    )
    assert (found.pose.x, found.pose.y, found.pose.scale) == pytest.approx((300, 200, 1), abs=1)
    assert found.score < 0.85
