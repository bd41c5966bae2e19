import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from tests.rendering import BRACKET, angle_error, coverage, exposed, paste, photo_of, placed, polygon_sketch


@pytest.fixture(scope="module")
def detector():
    return sd.Detector(polygon_sketch(BRACKET), rigid=True, rotation=180, size=200)


@pytest.mark.parametrize("seed", range(6))
def test_pose_is_exact_at_any_angle(detector, lake, seed):
    x, y, angle = np.random.default_rng(seed).uniform((120, 120, -180), (520, 360, 180))
    image = lake.astype(np.float32)
    paste(image, placed(BRACKET, x, y, angle), (230, 60, 50))
    (found,) = detector.detect(exposed(image, seed))
    assert np.hypot(found.pose.x - x, found.pose.y - y) < 0.05
    assert angle_error(found.pose.angle, angle) < 0.03
    np.testing.assert_allclose(
        np.c_[BRACKET, np.ones(12)] @ found.pose.matrix.T, placed(BRACKET, x, y, angle), atol=0.2
    )


@pytest.mark.parametrize("as_line", [False, True])
def test_a_sketch_on_its_own_picture_gives_the_identity(as_line):
    outline = placed(BRACKET, 150, 130, 0, 1.3)
    picture = (255 - 255 * coverage(outline, 260, 300)).round().astype(np.uint8)
    if as_line:
        picture[:] = 255
        cv2.polylines(picture, [np.int32(outline * 16)], True, 0, 2, cv2.LINE_AA, 4)
    sketch = sd.Sketch.from_picture(picture)
    pose = sd.Detector(sketch, rigid=True).detect(picture)[0].pose
    assert np.hypot(pose.x - sketch.origin[0], pose.y - sketch.origin[1]) < 0.05
    assert abs(pose.angle) < 0.03
    assert pose.scale == pytest.approx(1, abs=1e-3)


def test_cropping_moves_the_pose_by_the_crop(detector):
    image = photo_of(placed(BRACKET, 333.3, 250.7, 33))
    whole, cropped = detector.detect(image)[0].pose, detector.detect(image[37:-11, 101:-50])[0].pose
    assert np.hypot(whole.x - cropped.x - 101, whole.y - cropped.y - 37) < 0.02
    assert angle_error(whole.angle, cropped.angle) < 0.02


def test_a_pick_point_lands_where_the_part_puts_it():
    tip = np.array([160.0, 42.5])
    image = photo_of(placed(BRACKET, 300, 200, -120, 1.2, mirrored=True, origin=tip))
    (found,) = sd.Detector(
        polygon_sketch(BRACKET).with_origin(*tip), rigid=True, rotation=180, mirror=True
    ).detect(image)
    assert (found.pose.x, found.pose.y, found.pose.angle, found.pose.scale) == pytest.approx(
        (300, 200, -120, 1.2), abs=0.1
    )
    assert found.pose.mirrored


def test_a_partly_hidden_part_keeps_its_pose_and_whole_box(detector):
    truth = placed(BRACKET, 320, 240)
    image = np.full((480, 640, 3), 100, np.float32)
    paste(image, truth, (220, 200, 60))
    paste(image, np.array([(180, 140), (272, 140), (272, 350), (180, 350.0)]), (30, 60, 160))
    (found,) = detector.detect(exposed(image))
    assert found.box == pytest.approx((240, 180, 400, 300), abs=0.5)


def test_parts_show_a_bent_and_a_missing_tab(detector, examples):
    tree = sd.decompose(detector.sketches["object"][0])
    tab = max(tree.segments, key=lambda segment: segment.points[:, 0].mean()).part
    found = sorted(detector.detect(examples / "tray.jpg"), key=lambda d: (d.pose.y > 240, d.pose.x))
    tabs = [d.parts[tab] for d in found]
    assert [part.seen > 0.8 and part.offset < 1.5 for part in tabs] == [True, False, True, True, False, True]
    assert tabs[1].angle == pytest.approx(22, abs=6)
    assert tabs[4].seen < 0.5


def test_a_tray_of_200_gives_200():
    rng = np.random.default_rng(5)
    places = np.array([(50 + 88 * c, 50 + 88 * r) for r in range(10) for c in range(20)], float)
    image = photo_of(
        *(placed(BRACKET, x, y, rng.uniform(0, 360), 0.4) for x, y in places), height=900, width=1780
    )
    found = sd.Detector(polygon_sketch(BRACKET), rigid=True, rotation=180, size=80).detect(image)
    poses = np.array([(d.pose.x, d.pose.y) for d in found])
    assert len(found) == 200
    assert np.linalg.norm(places[:, None] - poses, axis=2).min(axis=1).max() < 0.3
