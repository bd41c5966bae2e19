"""What the exact matcher learns from a crop, a mask or a drawing."""

from contextlib import suppress

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from tests.detection.exact_scenes import DARK, LIGHT, crop_of, dark_parts, exact, page
from tests.rendering import (
    BRACKET,
    disc,
    exposed,
    paste,
    photo_of,
    placed,
    polygon_sketch,
    reshot,
    through,
)


def test_a_crop_is_found_at_any_angle_and_its_border_is_no_edge():
    sketch = sd.Sketch.from_example(crop_of())
    assert sketch.box == pytest.approx((20, 20, 180, 140), abs=1)
    (found,) = exact(sketch, scale=1).detect(dark_parts(placed(BRACKET, 300.3, 220.6, 117)))
    corners = through(found.pose.homography, placed(BRACKET, 100, 80))
    np.testing.assert_allclose(corners, placed(BRACKET, 300.3, 220.6, 117), atol=0.1)
    assert found.pose.scale == pytest.approx(1, abs=1e-6)
    assert found.score > 0.95
    assert (found.coverage, found.clutter, found.residual) == pytest.approx((1, 0, 0.1), abs=0.1)


def test_a_region_with_no_object_is_found_in_a_turned_and_relit_shot(lake):
    box = (200, 150, 400, 300)
    shot, homography = reshot(lake, np.random.default_rng(0), 70)
    found = exact(sd.Sketch.from_example(lake, box=box), scale=1).detect(shot)[0]
    corners = np.reshape(box, (2, 2))
    np.testing.assert_allclose(
        through(found.pose.homography, corners), through(homography, corners), atol=0.25
    )


def test_an_examples_own_size_is_among_the_default_sizes():
    small = BRACKET * 0.2
    image = dark_parts(placed(small, 700, 500, 40), height=1200, width=1600)
    (found,) = exact(dark_parts(placed(small, 24, 20), height=40, width=48)).detect(image)
    assert (found.pose.x, found.pose.y, found.pose.scale) == pytest.approx((700, 500, 1), abs=0.2)


def test_an_svg_keeps_its_fills(tmp_path):
    bow = np.array([(0, 0), (120, 72), (120, 0), (0, 72)])
    for name, fill in (("hollow", "none"), ("filled", "black")):
        shape = f'<polygon points="0,0 120,72 120,0 0,72" fill="{fill}" stroke="black" stroke-width="2"/>'
        (tmp_path / f"{name}.svg").write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-9 -9 140 90">{shape}</svg>'
        )
    sheet = page((bow, 60, 100, False), (bow, 300, 100, True), (bow, 500, 100, False))
    found = exact({path.stem: path for path in tmp_path.iterdir()}, scale=1).detect(sheet)
    assert [(d.label, round(d.pose.x)) for d in sorted(found, key=lambda d: d.pose.x)] == [
        ("hollow", 120),
        ("filled", 360),
        ("hollow", 560),
    ]


@pytest.mark.parametrize("inverted", [False, True])
def test_a_drawing_is_found_as_lines_of_either_tone(inverted):
    sheet = page((BRACKET, 60, 90, False), (BRACKET * 1.2, 400, 70, False))
    found = exact(polygon_sketch(BRACKET), size=(150, 300)).detect(~sheet if inverted else sheet)
    poses = sorted((d.pose.x, d.pose.y, d.pose.scale * 100) for d in found)
    np.testing.assert_allclose(poses, [(140, 150, 100), (496, 142, 120)], atol=0.3)


def test_a_picture_of_an_outline_still_finds_a_solid_part():
    (found,) = exact(page((BRACKET, 20, 20, False), shape=(160, 200))).detect(
        photo_of(placed(BRACKET, 300, 200, 50))
    )
    assert (found.pose.x, found.pose.y, found.pose.angle) == pytest.approx((300, 200, 50), abs=0.5)


def test_a_crop_with_pieces_of_its_neighbours_finds_the_parts_that_have_fewer():
    image = np.full((260, 340, 3), 220, np.float32)
    centres = [(50 + 46 * c + 23 * (r % 2), 50 + 40 * r) for r in range(5) for c in range(5)]
    for x, y in centres:
        for radius, tone in ((23, 40), (19, 140), (15, 40), (6, 220)):
            paste(image, disc(radius, x, y), tone)
    image = exposed(image)[..., 0]
    found = exact(sd.Sketch.from_example(image[98:162, 110:174]), scale=1).detect(image)
    assert sorted((round(d.pose.x), round(d.pose.y)) for d in found) == sorted(centres)


def test_a_crop_out_of_dense_print_finds_itself():
    sheet = np.full((300, 600), 255, np.uint8)
    for row, text in enumerate(("WHOLE BAND", "MAKES A FIG", "OR THE QUAY")):
        cv2.putText(sheet, text, (60, 80 + 22 * row), 0, 0.9, 0, 1, cv2.LINE_AA)
    for x in range(70, 170, 9):
        found = exact(sd.Sketch.from_example(sheet[70:92, x : x + 24]), scale=1).detect(sheet)
        assert any(np.allclose(d.pose.matrix[:, 2], (x, 70), atol=0.3) for d in found)


def test_mottled_parts_are_found_by_their_contrast_with_the_ground():
    rng, image = np.random.default_rng(0), np.full((160, 640, 3), 50, np.float32)
    for x in range(80, 640, 160):
        grain = cv2.GaussianBlur(rng.standard_normal(image.shape[:2]), (0, 0), 1.5)[..., None]
        paste(image, disc(45, x, 80), 150 + 120 * grain)
    image = exposed(image)
    found = exact(sd.Sketch.from_example(image[20:140, 20:140]), scale=1).detect(image)
    assert sorted(round(d.pose.x, -1) for d in found) == [80, 240, 400, 560]


def test_a_masked_object_is_found_on_another_background():
    mask = dark_parts(placed(BRACKET, 100, 80), height=160, width=200) < 125
    example = photo_of(placed(BRACKET, 100, 80), height=160, width=200, colour=(120,) * 3, ground=LIGHT)
    image = photo_of(placed(BRACKET, 300, 200, 50), colour=(120,) * 3, ground=DARK)
    (found,) = exact(sd.Sketch.from_example(example, mask=mask)).detect(image)
    assert found.score > 0.9


def test_what_is_ignored_counts_neither_way():
    def printed(text):
        return cv2.putText(crop_of(), text, (30, 85), 0, 1.2, 200, 3, cv2.LINE_AA)

    ignore = np.zeros((160, 200), bool)
    ignore[50:95, 26:115] = True
    image = np.pad(printed("V7A"), 60, "edge")
    assert exact(sd.Sketch.from_example(printed("108")), scale=1).detect(image).scores.max(initial=0) < 0.8
    (found,) = exact(sd.Sketch.from_example(printed("108"), ignore=ignore), scale=1).detect(image)
    assert found.score > 0.95
    assert found.differences == []


@pytest.mark.parametrize(
    ("crop", "cause"),
    [
        (np.full((50, 60), 90, np.uint8), "no edges"),
        (np.tile(np.repeat(np.uint8([40, 200]), 30), (50, 1)), "run one way"),
        (np.zeros((2, 3), np.uint8), "too small"),
    ],
)
def test_an_example_that_cannot_be_found_is_refused(crop, cause):
    with pytest.raises(sd.InputError, match=cause):
        exact(sd.Sketch.from_example(crop))


def test_the_origin_is_the_middle_of_a_crop_or_of_a_lone_object(lake):
    assert sd.Sketch.from_example(lake[150:300, 200:400]).origin == (100, 75)
    lone = dark_parts(placed(BRACKET, 100, 80), height=220, width=300)
    assert sd.Sketch.from_example(lone).origin == pytest.approx((100, 80), abs=0.5)


def test_a_cut_out_is_matched_without_its_transparent_area(lake):
    alpha = cv2.circle(np.zeros((160, 160), np.uint8), (80, 80), 70, 255, cv2.FILLED)
    found = exact(np.dstack([lake[260:420, 120:280] * (alpha[..., None] > 0), alpha]), scale=1).detect(lake)[
        0
    ]
    assert (found.pose.x, found.pose.y, found.score) == pytest.approx((200, 340, 1), abs=0.1)


def test_a_large_example_is_taught_smaller_and_keeps_its_coordinates(lake):
    large = cv2.resize(lake[..., 1], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    (found,) = exact(sd.Sketch.from_example(large), rotation=0).detect(
        np.pad(large, ((30, 0), (51, 0)), "edge")
    )
    np.testing.assert_allclose(found.pose.matrix, [[1, 0, 51], [0, 1, 30]], atol=0.3)
    assert found.differences == []


def test_the_grain_of_a_nearly_blank_crop_is_not_taught():
    image = np.full((300, 400, 3), 90, np.float32)
    paste(image, placed(BRACKET, 370, 150, 0, 0.3), 70)
    sketch = sd.Sketch.from_example(exposed(image, noise=4)[..., 0])
    assert sketch.box == pytest.approx((346, 132, 394, 168), abs=3)


def test_a_small_crop_of_a_busy_drawing_finds_its_own_pixels():
    rng, sheet = np.random.default_rng(0), np.full((200, 200), 255, np.uint8)
    for corners in rng.integers(0, 200, (24, 2, 2)):
        cv2.rectangle(sheet, *corners.tolist(), 0, 2)
    missed = []
    for x, y in rng.integers(20, 160, (30, 2)).tolist():
        with suppress(sd.InputError):  # It is blank, or all its edges run one way.
            found = exact(sd.Sketch.from_example(sheet[y : y + 22, x : x + 22]), scale=1).detect(sheet)
            missed.append(not any(np.allclose(d.pose.matrix[:, 2], (x, y), atol=1) for d in found))
    assert len(missed) > 15
    assert not any(missed)
