import cv2
import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.evaluation import box_iou, outline_match
from tests.rendering import BRACKET, angle_error, box_of, exposed, paste, photo_of, placed, polygon_sketch

ARROW = np.array([(0, 40), (90, 40), (90, 0), (160, 60), (90, 120), (90, 80), (0, 80)], float)
CIRCLE = 70 * np.stack([np.cos(np.arange(90) * np.pi / 45), np.sin(np.arange(90) * np.pi / 45)], axis=1)
BOX = np.array([(0, 0), (150, 0), (150, 100), (0, 100)], float)


@pytest.fixture(scope="module")
def brackets():
    return sd.Detector(polygon_sketch(BRACKET))


def assert_finds(found, *polygons, iou=0.85):
    assert len(found) == len(polygons)
    assert (box_iou([box_of(p) for p in polygons], found.boxes).max(axis=1) > iou).all()


@pytest.mark.parametrize("effort", ["fast", "balanced", "thorough"])
@pytest.mark.parametrize("scale", [0.42, 1.0, 3.0])
def test_finds_and_outlines_the_shape_at_any_default_size(effort, scale):
    truth = placed(BRACKET, 330, 235, 8, scale)
    found = sd.Detector(polygon_sketch(BRACKET), effort=effort).detect(photo_of(truth))
    assert_finds(found, truth)
    assert min(outline_match(found[0].contours, [np.r_[truth, truth[:1]]], box_of(truth))) > 0.9
    pose = found[0].pose
    assert np.hypot(pose.x - 330, pose.y - 235) < 4 * scale + 1
    assert angle_error(pose.angle, 8) < 3
    assert pose.scale == pytest.approx(scale, rel=0.06)


def test_the_example_lake_has_three_swans(swans, examples):
    found = swans.detect(examples / "lake.jpg")
    assert found.labels.tolist() == ["swan"] * 3
    centres = sorted((d.pose.x, d.pose.y) for d in found)
    assert np.abs(np.subtract(centres, [(200, 340), (300, 175), (495, 255)])).max() < 25


def test_a_turned_limb_reports_its_angle(brackets):
    bent = BRACKET.copy()
    bent[3:5] = placed(BRACKET[3:5], 110, 42.5, 25, origin=np.array([110, 42.5]))
    (found,) = brackets.detect(photo_of(placed(bent, 320, 240, scale=1.6)))
    tree = sd.decompose(brackets.sketches["object"][0])
    tab = max(tree.segments, key=lambda segment: segment.points[:, 0].mean()).part
    assert found.parts[tab].angle + found.pose.angle == pytest.approx(25, abs=7)


def test_mirror_images_are_found_only_when_asked_for(brackets):
    image = photo_of(placed(BRACKET, 300, 200, 10, 1.3, mirrored=True))
    (found,) = sd.Detector(polygon_sketch(BRACKET), mirror=True).detect(image)
    assert found.pose.mirrored
    assert angle_error(found.pose.angle, 10) < 3
    assert not any(d.pose.mirrored for d in brackets.detect(image, min_score=0))


def test_rotation_is_counter_clockwise_and_a_pair_is_a_range():
    image = photo_of(placed(BRACKET, 300, 240, 70))
    (found,) = sd.Detector(polygon_sketch(BRACKET), rotation=(50, 100)).detect(image)
    assert angle_error(found.pose.angle, 70) < 3
    assert all(
        -110 < d.pose.angle < -40
        for d in sd.Detector(polygon_sketch(BRACKET), rotation=(-100, -50)).detect(image, min_score=0)
    )


def test_labels_have_their_own_sketches_and_options():
    bracket, arrow = placed(BRACKET, 150, 150), placed(ARROW, 450, 320, 90, 1.2)
    detector = sd.Detector(
        {
            "bracket": [polygon_sketch(BRACKET), polygon_sketch(BRACKET * (1.1, 1))],
            "arrow": polygon_sketch(ARROW),
        },
        rotation={"arrow": 180},
    )
    found = detector.detect(photo_of(bracket, arrow), min_score={"arrow": 0.95, "bracket": 0.8})
    assert_finds(found[found.labels == "bracket"], bracket)
    assert_finds(found[found.labels == "arrow"], arrow)


def test_overlapping_objects_come_out_separately(brackets):
    back, front = placed(BRACKET, 250, 200, scale=1.4), placed(BRACKET, 375, 285, scale=1.4)
    image = np.full((480, 640, 3), 110, np.float32)
    paste(image, back, (220, 60, 40))
    paste(image, front, (40, 200, 220))
    assert_finds(brackets.detect(exposed(image)), back, front)


@pytest.mark.parametrize("shape", [CIRCLE, BOX], ids=["circle", "box"])
def test_plain_shapes_find_themselves_once_and_little_else(shape, lake):
    detector, truth = sd.Detector(polygon_sketch(shape), rotation=180), placed(shape, 300, 250, 20)
    assert_finds(detector.detect(photo_of(truth)), truth)
    assert len(sd.Detector(polygon_sketch(shape)).detect(lake)) <= 1


def test_a_quarter_may_lie_outside_the_frame(brackets):
    truth = placed(BRACKET, 580, 240, scale=1.5)
    (found,) = brackets.detect(photo_of(truth))
    assert found.box[2] == 640
    assert found.pose.x == pytest.approx(580, abs=12)


def test_raising_min_score_only_removes(swans, lake):
    every = swans.detect(lake, min_score=0)
    assert len(every) > 3
    assert (np.diff(every.scores) <= 0).all()
    for least in (0.01, 0.5, 0.9):
        np.testing.assert_array_equal(
            swans.detect(lake, min_score=least).boxes, every[every.scores >= least].boxes
        )
    np.testing.assert_array_equal(swans.detect(lake, max_detections=2).boxes, every[:2].boxes)


@pytest.mark.parametrize(
    "form",
    [lambda a: a[..., ::-1], Image.fromarray, sd.Scene, np.asfortranarray],
    ids=["bgr", "pil", "scene", "fortran"],
)
def test_forms_of_one_photo_give_identical_results(swans, lake, form):
    np.testing.assert_array_equal(
        swans.detect(form(lake), min_score=0).scores, swans.detect(lake, min_score=0).scores
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a / 255,
        lambda a: a.astype(np.uint16) * 16,
        lambda a: a // 4 + 90,
        lambda a: a[..., 1],
        lambda a: cv2.GaussianBlur(a, (0, 0), 1.5),
    ],
    ids=["float", "12-bit", "faint", "grey", "blurred"],
)
def test_range_contrast_and_blur_do_not_matter(swans, lake, change):
    assert (box_iou(swans.detect(lake).boxes, swans.detect(change(lake)).boxes).max(axis=1) > 0.85).all()


def test_a_scene_does_not_follow_its_source_buffer(swans, lake):
    buffer = lake.copy()
    scene = sd.Scene(buffer)
    buffer[:] = 0
    assert len(swans.detect(scene)) == 3


def test_mask_says_where_the_origin_may_lie(brackets):
    left, right = placed(BRACKET, 150, 240), placed(BRACKET, 480, 240)
    image, mask = photo_of(left, right), np.zeros((480, 640), bool)
    assert len(brackets.detect(image, mask=mask, min_score=0)) == 0
    mask[230:250, 470:490] = True
    assert_finds(brackets.detect(image, mask=mask), right)
    assert_finds(sd.Detector(polygon_sketch(BRACKET), size=200).detect(image, mask=mask), right)
    assert_finds(brackets.detect(image, mask=~mask), left)


@pytest.mark.parametrize("shape", [(480, 640), (200, 260), (1500, 2000)])
@pytest.mark.parametrize("dark_on_light", [False, True])
def test_own_edges_replace_the_network(brackets, shape, dark_on_light):
    truth, edges = (
        placed(BRACKET, shape[1] / 2, shape[0] / 2, scale=shape[0] / 350),
        np.zeros(shape, np.uint8),
    )
    cv2.polylines(edges, [truth.astype(np.int32)], True, 255)
    assert_finds(brackets.detect(np.zeros(shape, np.uint8), edges=~edges if dark_on_light else edges), truth)


def test_small_objects_in_a_large_photo_are_neither_lost_nor_doubled_at_seams():
    # Tiles meet at the middle of this photo, in both directions.
    truths = [
        placed(BRACKET, x, y, scale=0.14) for x in (40, 270, 300, 333, 560) for y in (50, 249, 282, 450)
    ]
    found = sd.Detector(polygon_sketch(BRACKET), size=(24, 40)).detect(
        photo_of(*truths, height=500, width=600)
    )
    assert_finds(found, *truths, iou=0.7)


def test_sizes_outside_the_range_are_not_reported():
    small, large = placed(BRACKET, 100, 100, scale=0.5), placed(BRACKET, 400, 280, scale=2)
    assert_finds(sd.Detector(polygon_sketch(BRACKET), size=(60, 150)).detect(photo_of(small, large)), small)


def test_draw_marks_a_copy_near_the_detection_only(brackets):
    image = photo_of(placed(BRACKET, 400, 300))
    before = image.copy()
    changed = (sd.draw(image, brackets.detect(image)) != image).any(axis=2)
    np.testing.assert_array_equal(image, before)
    assert changed[235:365, 315:485].sum() > 1000
    assert not changed[:200].any()
