"""A flexible detector that is taught from a photo finds things by their look."""

import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.evaluation import box_iou
from tests.detection.crowds import GREEN, RED, box_at, fishes, grid, peas, taught_from, which
from tests.rendering import angle_error

CENTRES = grid(6, 4, 45)
ALL = list(range(len(CENTRES)))
PEAS = peas(CENTRES)
FISH_BOX = (40, 49, 80, 71)


@pytest.fixture(scope="module")
def detector():
    return taught_from(PEAS, box_at(CENTRES[0]))


def test_one_box_finds_all_of_its_kind_and_no_other():
    is_red = np.arange(len(CENTRES)) % 3 == 1
    photo = peas(CENTRES, colours=np.where(is_red[:, None], RED, GREEN))
    found = taught_from(photo, box_at(CENTRES[0])).detect(photo)
    assert which(found, CENTRES) == np.flatnonzero(~is_red).tolist()


def test_touching_objects_stay_apart_each_with_its_outline(detector):
    centres = np.array([(40 + 20 * x + 10 * (y % 2), 40 + 17.4 * y) for y in range(5) for x in range(7)])
    photo = peas(centres)
    found = taught_from(photo, box_at(centres[17])).detect(photo)
    assert which(found, centres) == list(range(35))
    for detection in found:
        (outline,) = detection.outline
        assert cv2.contourArea(outline.astype(np.float32)) == pytest.approx(np.pi * 100, rel=0.35)


def test_boxes_and_outlines_fit_each_size(detector):
    radii = np.linspace(7.5, 14, len(CENTRES))
    found = detector.detect(peas(CENTRES, radii))
    overlaps = box_iou([box_at(*pea) for pea in zip(CENTRES, radii, strict=True)], found.boxes)
    assert len(found) == len(CENTRES)
    assert overlaps.max(axis=1).min() > 0.7
    for centre, radius, row in zip(CENTRES, radii, overlaps.argmax(axis=1), strict=True):
        assert np.abs(np.hypot(*(found[row].outline[0] - centre).T) - radius).mean() < 1.2


def test_objects_of_eight_pixels_are_counted():
    centres = grid(12, 9, 14)
    photo = peas(centres, 4, shape=(140, 182))
    detector = taught_from(photo, box_at(np.round(centres[30]), 4), scale=None, size=(9, 14))
    assert which(detector.detect(photo), centres, 2) == list(range(108))


def test_a_picture_without_the_object_gives_nothing(detector, lake):
    noise = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    others = (
        lake,
        peas([]),
        noise,
        fishes(*CENTRES),
        np.zeros((1, 1), np.uint8),
        np.zeros((70, 3, 3), np.uint8),
    )
    assert [len(detector.detect(photo)) for photo in others] == [0] * 6


def test_a_lone_object_is_found_and_raising_the_score_only_removes(detector):
    assert which(detector.detect(peas(CENTRES[7:8])), CENTRES) == [7]
    photo = peas(CENTRES, np.linspace(5, 19, len(CENTRES)))
    every = detector.detect(photo, min_score=0)
    for least in (0.2, 0.5, 0.99):
        np.testing.assert_array_equal(
            detector.detect(photo, min_score=least).boxes, every.boxes[every.scores >= least]
        )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scale": 1}, [0]),
        ({"scale": (1.8, 2.2)}, [1]),
        ({"scale": None, "size": (40, 100)}, [0, 1]),
        ({"scale": 1, "rotation": (60, 120)}, [2]),
        ({"scale": 1, "mirror": True}, [0, 3]),
    ],
)
def test_the_options_of_pose_choose_what_is_found(options, expected):
    poses = [(60, 60, 0, 1, False), (220, 60, 0, 2, False), (60, 170, 90, 1, False), (220, 170, 0, 1, True)]
    found = taught_from(fishes(poses[0]), FISH_BOX, **options).detect(fishes(*poses))
    best = found[: len(expected)]
    assert which(best, [pose[:2] for pose in poses], 6) == expected
    for detection in best:
        _, _, angle, scale, mirrored = min(
            poses, key=lambda pose: np.hypot(pose[0] - detection.pose.x, pose[1] - detection.pose.y)
        )
        assert angle_error(detection.pose.angle, angle) < 8
        assert (detection.pose.scale, detection.pose.mirrored) == (pytest.approx(scale, rel=0.1), mirrored)


def test_any_angle_is_found_and_measured():
    poses = [(x, y, 47 * k) for k, (x, y) in enumerate(grid(4, 3, 60))]
    found = taught_from(fishes((60, 60)), FISH_BOX, rotation=180).detect(fishes(*poses))
    assert which(found, [pose[:2] for pose in poses], 6) == list(range(12))
    for x, y, angle in poses:
        nearest = min(found, key=lambda detection: np.hypot(detection.pose.x - x, detection.pose.y - y))
        assert angle_error(nearest.pose.angle, angle) < 12


def test_mask_and_near_say_where_to_look(detector):
    left = np.zeros(PEAS.shape[:2], bool)
    left[:, :112] = True
    found = detector.detect(PEAS, mask=left)
    assert which(found, CENTRES) == np.flatnonzero(CENTRES[:, 0] < 112).tolist()
    moved = CENTRES + np.array([5, -4])
    assert which(detector.detect(peas(moved), near=found[:3]), moved) == which(found[:3], CENTRES)
    assert not detector.detect(PEAS, near=[])


def test_each_example_adds_its_look_and_labels_compete():
    is_red = np.arange(len(CENTRES)) % 2 == 1
    photo = peas(CENTRES, colours=np.where(is_red[:, None], RED, GREEN))
    green, red = (sd.Sketch.from_example(photo, box=box_at(centre)) for centre in CENTRES[:2])
    assert which(sd.Detector([green, red], scale=1).detect(photo), CENTRES) == ALL
    found = sd.Detector({"green": green, "red": red}, scale=1).detect(photo)
    assert which(found[found.labels == "red"], CENTRES) == ALL[1::2]
    assert which(found[found.labels == "green"], CENTRES) == ALL[::2]


def test_a_photo_in_place_of_a_sketch_is_an_example(lake, tmp_path):
    x, y = CENTRES[0].astype(int)
    Image.fromarray(PEAS[y - 12 : y + 12, x - 12 : x + 12]).save(tmp_path / "pea.png")
    found = sd.Detector(tmp_path / "pea.png").detect(PEAS)
    assert (which(found, CENTRES), set(found.labels)) == (ALL, {"pea"})
    box = (60, 220, 340, 460)
    assert box_iou([box], sd.Detector(lake[220:460, 60:340]).detect(lake).boxes[:1]) > 0.8


def test_channels_says_whether_red_and_blue_may_swap(tmp_path):
    red = peas(CENTRES, colours=RED)
    Image.fromarray(red).save(tmp_path / "red.png")

    def count(photo, **options):
        return len(taught_from(tmp_path / "red.png", box_at(CENTRES[0]), **options).detect(photo))

    assert count(red) == count(red[..., ::-1]) == count(red[..., ::-1], channels="bgr") == len(CENTRES)
    assert count(red[..., ::-1], channels="rgb") == 0


def test_a_grey_picture_is_searched_with_a_colour_example(detector):
    assert which(detector.detect(cv2.cvtColor(PEAS, cv2.COLOR_RGB2GRAY)), CENTRES) == ALL


def test_results_survive_threads_saving_pickling_and_the_numpy_backend(detector, tmp_path):
    found = detector.with_threads(1).detect(PEAS)
    detector.save(tmp_path / "pea.sketchdet")
    for twin in (
        detector.with_threads(3),
        sd.Detector.load(tmp_path / "pea.sketchdet"),
        pickle.loads(pickle.dumps(detector)),
    ):
        np.testing.assert_array_equal(twin.detect(PEAS).boxes, found.boxes)
    plain = sd.Detector.load(tmp_path / "pea.sketchdet", backend="python").detect(PEAS)
    assert box_iou(found.boxes, plain.boxes).max(axis=1).min() > 0.99
    np.testing.assert_allclose(plain.scores, found.scores, atol=1e-3)
    record = pickle.loads(pickle.dumps(found[0])).to_dict(parts=True)
    assert json.loads(json.dumps(record, allow_nan=False)) == found[0].to_dict(parts=True)


def test_outlines_do_not_depend_on_a_reused_buffer(detector):
    frame = PEAS.copy()
    found = detector.detect(frame)
    frame[:] = 0
    np.testing.assert_array_equal(found[0].outline[0], detector.detect(PEAS)[0].outline[0])


def test_a_blank_box_and_a_picture_too_large_are_refused():
    with pytest.raises(sd.InputError, match="no edges"):
        sd.Sketch.from_example(np.full((50, 50), 99, np.uint8), box=(10, 10, 30, 30))
    with pytest.raises(sd.LimitError, match="too large for such small objects"):
        taught_from(PEAS, box_at(CENTRES[0]), scale=0.5).detect(np.broadcast_to(np.uint8(0), (32000, 60)))


@pytest.mark.parametrize(("suite", "least"), [("repeats", 83), ("nuclei", 80)])
def test_real_crowds_are_counted(shared_data, suite, least):
    folder, scores = shared_data / "real" / suite, []
    for row in json.loads((folder / "truth.json").read_text())["images"]:
        found = taught_from(folder / row["file"], row["boxes"][0]).detect(folder / row["file"])
        hits = set(which(found, row["points"], row["tolerance"])) - {-1}
        scores.append(200 * len(hits) / (len(found) + len(row["points"])))
    assert np.mean(scores) >= least


def test_the_blotches_of_a_mottled_ground_are_not_counted():
    plain = cv2.cvtColor(peas(CENTRES, shape=(480, 640)), cv2.COLOR_RGB2GRAY)
    blotches = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(plain.shape), (0, 0), 4)
    photo = np.uint8((plain - 40 + 22 * blotches / blotches.std()).clip(0, 255))
    assert which(taught_from(photo, box_at(CENTRES[0])).detect(photo), CENTRES) == ALL


@pytest.mark.parametrize(("colour", "count"), [((80, 160, 60), 24), ((110, 140, 50), 0), ((60, 130, 110), 0)])
def test_a_crowd_of_a_neighbouring_hue_is_another_kind(detector, colour, count):
    assert len(detector.detect(peas(CENTRES, colours=colour))) == count


def test_a_crowd_that_only_just_resembles_the_example_scores_by_its_own_matches(detector):
    shades = [(red, 150, 50) for red in range(70, 140, 2)]
    best = [detector.detect(peas(CENTRES, colours=shade), min_score=0).scores.max() for shade in shades]
    assert min(best) < 0.5
    assert min(score for score in best if score >= 0.5) > 0.95


def test_a_box_that_lies_mostly_outside_its_photo_gives_a_warning():
    with pytest.warns(UserWarning, match=r"only 25% of \(260, 180, 380, 300\) lies inside the 320x240 photo"):
        sd.Sketch.from_example(PEAS, box=(260, 180, 380, 300))
