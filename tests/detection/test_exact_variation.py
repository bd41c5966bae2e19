"""The exact matcher on parts that differ from their example: hidden, shiny, dimmed, resized or redrawn."""

import pickle

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from tests.detection.exact_scenes import ELL, crop_of, dark_parts, exact
from tests.rendering import BRACKET, disc, exposed, paste, placed, polygon_sketch


def places(found):
    return sorted((round(d.pose.x), round(d.pose.y)) for d in found)


def test_min_visible_counts_what_the_frame_cuts_off():
    image = dark_parts(placed(BRACKET, 150, 200), placed(BRACKET, 615, 200))  # A fifth is outside.
    assert places(exact(crop_of(), scale=1).detect(image)) == [(150, 200), (615, 200)]
    assert places(exact(crop_of(), scale=1, min_visible=0.95).detect(image)) == [(150, 200)]


def test_min_visible_counts_what_is_hidden():
    image = np.full((480, 640, 3), 200, np.float32)
    for x in (150, 450):
        paste(image, placed(BRACKET, x, 200), 50)
    paste(image, np.array([(300, 100), (400, 100), (400, 300), (300, 300)], float), 120)
    assert places(exact(crop_of(), scale=1).detect(exposed(image))) == [(150, 200), (450, 200)]
    assert places(exact(crop_of(), scale=1, min_visible=0.95).detect(exposed(image))) == [(150, 200)]


def test_contrast_tells_a_dimmed_part_from_a_live_one():
    image = np.full((240, 640, 3), 200, np.float32)
    paste(image, placed(BRACKET, 150, 120), 50)
    paste(image, placed(BRACKET, 450, 120), 155)
    live, dimmed = sorted(exact(crop_of(), scale=1).detect(exposed(image)), key=lambda d: d.pose.x)
    assert (live.contrast, dimmed.contrast) == pytest.approx((1, 45 / 150), abs=0.05)


def test_an_empty_result_names_the_candidate_that_came_nearest():
    image = dark_parts(placed(ELL, 300, 200, origin=np.array([80, 60])))
    detector = exact(crop_of(), scale=1)
    nothing, best = detector.detect(image, min_score=0.99), detector.detect(image, min_score=0)[0]
    assert len(nothing) == 0
    assert (nothing.nearest.score, nothing.nearest.box) == (best.score, best.box)
    assert detector.detect(dark_parts(placed(BRACKET, 300, 200))).nearest is None


@pytest.mark.parametrize("scale", [0.5, 2])
def test_an_example_is_sought_from_half_to_twice_its_size(scale):
    crop = dark_parts(placed(BRACKET, 24, 20, 0, 0.2), height=40, width=48)
    image = dark_parts(placed(BRACKET, 700, 500, 0, 0.2 * scale), height=1200, width=1600)
    (found,) = exact(crop, rotation=15).detect(image)
    assert (found.pose.x, found.pose.y, 10 * found.pose.scale) == pytest.approx(
        (700, 500, 10 * scale), abs=0.5
    )


def test_a_crop_of_eight_pixels_is_found():
    screen = np.full((200, 300), 240, np.uint8)
    cv2.putText(screen, "Name of the file", (10, 30), 0, 0.5, 60, 1, cv2.LINE_AA)
    screen[100:105, 50:52] = screen[103:105, 50:54] = 40
    (found,) = exact(screen[98:106, 48:56].copy(), rotation=0).detect(screen)
    np.testing.assert_allclose(found.pose.matrix @ (4, 4, 1), (52, 102), atol=0.5)


def tile(digit):
    pixels = np.full((120, 120), 230, np.uint8)
    cv2.rectangle(pixels, (10, 10), (109, 109), 60, 3)
    cv2.circle(pixels, (75, 75), 20, 60, 3, cv2.LINE_AA)
    return cv2.putText(pixels, digit, (22, 40), 0, 0.5, 60, 1, cv2.LINE_AA)


def test_labels_that_differ_in_one_small_digit_are_told_apart():
    digits = "03568"
    row = exposed(np.float32(np.hstack([tile(digit) for digit in digits])))
    found = exact({digit: exposed(np.float32(tile(digit)), 1) for digit in digits}, rotation=0).detect(row)
    assert "".join(d.label for d in sorted(found, key=lambda d: d.pose.x)) == digits


def domed_pad(seed):
    """A dark, shiny disc in a clearance. The ring of light that it mirrors is never in the same place."""
    y, x = np.indices((120, 120)) - 59.5
    dx, dy = np.random.default_rng(seed).uniform(-7, 7, 2)
    image = np.full((120, 120, 3), 85, np.float32)
    paste(image, disc(40, 60, 60), 55)
    ring = 25 + 225 * np.exp(-(((np.hypot(x - dx, y - dy) - 9) / 4) ** 2))
    paste(image, disc(20, 60, 60), np.repeat(ring[..., None], 3, axis=2))
    return exposed(image, seed)[..., 0]


def test_a_glint_does_not_pull_the_pose():
    detector = exact(sd.Sketch.from_example(domed_pad(99)).with_origin(60, 60), scale=1, rotation=15)
    for seed in range(4):
        assert places(detector.detect(np.pad(domed_pad(seed), 100, "edge"))) == [(160, 160)]


def scribbled_part(seed):
    """A bracket that is covered in strokes of its own."""
    rng, pixels = np.random.default_rng(seed), crop_of()
    for start, end in rng.integers((26, 26), (124, 96), (5, 2, 2)).tolist():
        cv2.line(pixels, start, end, 130, 2, cv2.LINE_AA)
    return pixels


def test_more_examples_teach_which_edges_repeat():
    image = np.pad(scribbled_part(50), 80, "edge")
    one, five = (
        exact(sd.Sketch.from_example([scribbled_part(seed) for seed in range(count)]), scale=1)
        for count in (1, 5)
    )
    (found,) = five.detect(image)
    assert found.coverage > 0.9
    assert found.score > one.detect(image, min_score=0)[0].score + 0.1
    np.testing.assert_allclose(found.pose.matrix, [[1, 0, 80], [0, 1, 80]], atol=0.2)


def loose_part(seed):
    """A bracket whose corners stray by some pixels."""
    return crop_of(BRACKET + np.random.default_rng(seed).uniform(-5, 5, BRACKET.shape))


def test_parts_that_vary_as_their_examples_do_score_well_above_the_default():
    detector = exact(sd.Sketch.from_example([loose_part(seed) for seed in range(5)]), scale=1, rotation=15)
    scores = [
        detector.detect(np.pad(loose_part(seed), 40, "edge"), min_score=0)[0].score for seed in range(5, 13)
    ]
    assert np.median(scores) > 0.77
    assert not detector.detect(np.pad(crop_of(disc(50)), 40, "edge"))


def test_an_example_of_something_else_is_named():
    with pytest.raises(sd.InputError, match="example 3"):
        exact(sd.Sketch.from_example([crop_of(), crop_of(), crop_of(disc(50))]))


def test_a_box_teaches_what_a_crop_of_its_pixels_does(lake):
    boxed, cropped = (
        exact(sketch, scale=1).detect(lake[::-1, ::-1])[0]
        for sketch in (
            sd.Sketch.from_example(lake, box=(200, 150, 300, 230)),
            sd.Sketch.from_example(lake[150:230, 200:300]),
        )
    )
    assert boxed.score == pytest.approx(cropped.score, abs=0.01)
    assert (boxed.pose.x, boxed.pose.y) == pytest.approx((cropped.pose.x, cropped.pose.y), abs=0.05)


@pytest.mark.parametrize("sketch", [crop_of(), polygon_sketch(BRACKET)], ids=["crop", "drawn"])
def test_a_pickled_result_keeps_its_figures_and_outline(sketch):
    found = exact(sketch, scale=1).detect(dark_parts(placed(BRACKET, 300, 200, 50)))
    assert pickle.loads(pickle.dumps(found))[0].to_dict() == found[0].to_dict()


@pytest.mark.parametrize("scale", [1e-300, (1e-300, 1e300), 1e300])
def test_an_absurd_scale_finds_nothing_wrong(scale):
    found = exact(crop_of(), scale=scale).detect(dark_parts(placed(BRACKET, 300, 200, 50)))
    assert places(found) in ([], [(300, 200)])
