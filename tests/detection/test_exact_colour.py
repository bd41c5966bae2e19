"""The exact matcher tells light from dark, and one colour from another."""

import cv2
import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from tests.detection.exact_scenes import LIGHT, crop_of, dark_parts, exact
from tests.rendering import (
    BRACKET,
    exposed,
    paste,
    photo_of,
    placed,
    through,
)


@pytest.mark.parametrize(("polarity", "count"), [(None, 0), (True, 0), (False, 1)])
def test_polarity(polarity, count):
    detector = exact(sd.Sketch.from_example(crop_of()), scale=1, polarity=polarity)
    assert len(detector.detect(~dark_parts(placed(BRACKET, 300, 200, 50)))) == count


def test_colours_of_equal_brightness_make_an_edge():
    tones = {"colour": (200, 90, 50), "ground": (50, 90, 200)}
    sketch = sd.Sketch.from_example(photo_of(placed(BRACKET, 100, 80), height=160, width=200, **tones))
    image = photo_of(placed(BRACKET, 300, 200, 50), **tones)
    (found,) = exact(sketch, scale=1).detect(image)
    np.testing.assert_allclose(through(found.pose.homography, [(100, 80)]), [(300, 200)], atol=0.05)


RED, GREEN, BLUE = (190, 50, 40), (40, 190, 50), (40, 50, 190)


def coloured_parts(*colours, ground=LIGHT, lamp=1.0):
    image = np.full((200, 200 * len(colours), 3), ground, np.float32)
    for k, colour in enumerate(colours):
        paste(image, placed(BRACKET, 100 + 200 * k, 100, 0, 0.8), colour)
    return exposed(image * np.float32(lamp))


@pytest.mark.parametrize("how", ["crop", "box", "mask"])
@pytest.mark.parametrize("other", [GREEN, BLUE, (93, 93, 93), (130, 130, 20)])
def test_a_part_of_another_colour_is_not_the_part(how, other):
    example = coloured_parts(RED)
    where = {"crop": {}, "box": {"box": (25, 40, 175, 160)}, "mask": {"mask": example[..., 1] < 125}}[how]
    detector = exact(sd.Sketch.from_example(example, **where), scale=1)
    assert [round(d.pose.x, -2) for d in detector.detect(coloured_parts(other, RED, other))] == [300]
    assert len(detector.detect(coloured_parts(other))) == 0


@pytest.mark.parametrize(
    "image",
    [
        coloured_parts(RED, lamp=0.3),
        coloured_parts(RED, lamp=(0.6, 1, 1.2)),
        coloured_parts(RED, ground=(120, 240, 160)),
        coloured_parts(RED).mean(axis=2).astype(np.uint8),
    ],
    ids=["dim", "other lamp", "other ground", "grey camera"],
)
def test_a_coloured_part_keeps_its_score_in_other_light(image):
    (found,) = exact(sd.Sketch.from_example(coloured_parts(RED)), scale=1).detect(image)
    assert found.score > 0.95


def test_small_icons_on_a_grey_screen_are_told_by_their_colour():
    screen = np.full((1080, 1920, 3), 235, np.uint8)
    for x, colour in ((300, RED), (600, GREEN), (900, RED)):
        cv2.circle(screen, (x, 85), 11, colour, cv2.FILLED, cv2.LINE_AA)
    found = exact(screen[69:102, 284:317], scale=1).detect(screen)
    assert sorted(round(d.pose.x, -1) for d in found) == [300, 900]


def test_labels_that_differ_only_in_colour_are_told_apart():
    colours = {"red": RED, "green": GREEN, "blue": BLUE}
    detector = exact({label: coloured_parts(colour) for label, colour in colours.items()}, scale=1)
    found = detector.detect(coloured_parts(*colours.values()))
    assert [d.label for d in sorted(found, key=lambda d: d.pose.x)] == list(colours)


@pytest.mark.parametrize(("channels", "places"), [("rgb", [100]), ("bgr", [300]), (None, [100, 300])])
def test_between_a_file_and_an_array_red_and_blue_may_swap_unless_channels_says(tmp_path, channels, places):
    Image.fromarray(coloured_parts(RED)).save(tmp_path / "red.png")
    found = exact(tmp_path / "red.png", scale=1, channels=channels).detect(coloured_parts(RED, BLUE, GREEN))
    assert sorted(round(d.pose.x, -2) for d in found) == places


def test_between_two_files_red_is_never_blue(tmp_path):
    Image.fromarray(coloured_parts(RED)).save(tmp_path / "red.png")
    Image.fromarray(coloured_parts(BLUE, RED)).save(tmp_path / "scene.png")
    found = exact(tmp_path / "red.png", scale=1, channels="bgr").detect(tmp_path / "scene.png")
    assert [round(d.pose.x, -2) for d in found] == [300]


def test_colour_counts_in_a_part_that_the_frame_cuts():
    detector = exact(coloured_parts(RED), scale=1)
    assert [len(detector.detect(coloured_parts(colour)[:, :125])) for colour in (RED, BLUE)] == [1, 0]


def test_a_part_nearly_as_bright_as_its_ground_is_found_on_a_darker_ground():
    detector = exact(coloured_parts((200, 130, 110), ground=(170, 170, 170)), scale=1)
    assert len(detector.detect(coloured_parts((200, 130, 110), ground=(110, 110, 110)))) == 1


def test_a_coloured_icon_does_not_stand_for_any_solid_of_its_shape():
    icon = np.full((160, 200, 3), 255, np.uint8)
    cv2.fillPoly(icon, [np.int32(placed(BRACKET, 100, 80))], RED, cv2.LINE_AA)
    assert len(exact(icon, scale=0.8).detect(coloured_parts(GREEN))) == 0


def test_labels_that_differ_in_a_blue_dot_are_told_apart_in_either_channel_order(tmp_path):
    def tile(x):
        return cv2.circle(coloured_parts(RED), (x, 80), 3, BLUE, cv2.FILLED, cv2.LINE_AA)

    for label, x in (("left", 60), ("right", 100)):
        Image.fromarray(tile(x)).save(tmp_path / f"{label}.png")
    detector, row = exact({path.stem: path for path in tmp_path.iterdir()}), np.hstack([tile(60), tile(100)])
    for pixels in (row, row[..., ::-1]):
        assert [d.label for d in sorted(detector.detect(pixels), key=lambda d: d.pose.x)] == ["left", "right"]
