"""What the chain of stages promises: each stage's share, batches, limits of time and memory, and `near`."""

import hashlib
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.structs import Region
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.detect.export.masks import object_masks
from sketchdet_native.detect.stages import find as finding
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.scales import search_together
from sketchdet_native.detect.stages.view import View
from sketchdet_native.detect.stages.views import MOST_KEPT, Views
from sketchdet_native.detect.stages.weights import DATA
from tests.rendering import BRACKET, angle_error, box_of, coverage, photo_of, placed, polygon_sketch

BODY = np.array([(0, 14), (-20, 60), (-130, 60), (-150, 0), (-130, -60), (-20, -60), (0, -14)], float)
ARM = np.array([(8, -12), (130, -12), (130, 12), (8, 12)], float)


def paddle(degrees):
    """A body with a long arm, which turns counter-clockwise about the origin."""
    return np.r_[BODY, placed(ARM, 0, 0, degrees, origin=(0, 0))]


def chain_for(polygon, photo, backend="native"):
    detector = sd.Detector(polygon_sketch(polygon), backend=backend)
    view = View(photo, None, (0, 0), 1.0, detector.kernels, 1)
    return Chain(detector.models["object"], view, (100, 500), EFFORTS["balanced"], 1)


def test_the_best_proposal_is_the_object():
    polygon = placed(BRACKET, 400, 200, 10, 1.1)
    clutter = [placed(BRACKET, 120, 330, 90), placed(BRACKET, 120, 110, 180, 0.8)]
    (pose,) = chain_for(BRACKET, photo_of(polygon, *clutter)).propose(np.array([1])).poses
    assert pose[:, 2] == pytest.approx((400, 200), abs=12)
    assert np.sqrt(np.linalg.det(pose[:, :2])) == pytest.approx(220, rel=0.15)


@pytest.mark.parametrize("backend", MODULES)
@pytest.mark.parametrize("degrees", [-30, 30])
def test_the_part_matcher_turns_a_limb_that_the_start_has_straight(backend, degrees):
    chain = chain_for(paddle(0), photo_of(paddle(degrees) + np.array([330, 240])), backend)
    size = np.hypot(280, 120)
    start = chain.propose(np.array([1]))._replace(poses=np.array([[[size, 0, 320], [0, size, 240]]]))
    body, arm, *_ = (np.degrees(np.arctan2(-m[1, 0], m[0, 0])) for m in chain.match_parts(start)[0])
    assert (body, arm) == pytest.approx((0, degrees), abs=8)


@pytest.mark.parametrize("degrees", [-40, 40])
def test_a_detection_follows_a_limb_in_another_pose(degrees):
    polygon = paddle(degrees) + np.array([330, 240])
    best = sd.Detector(polygon_sketch(paddle(0))).detect(photo_of(polygon), min_score=0)[0]
    assert best.box == pytest.approx(box_of(polygon), abs=8)
    assert best.parts[-1].seen > 0.7


def test_tracing_moves_a_start_onto_the_boundary():
    polygon = placed(BRACKET * (1.1, 0.95), 320, 240)
    chain = chain_for(BRACKET, photo_of(polygon))
    start = chain.propose(np.array([1]))._replace(poses=np.array([[[200, 0, 328], [0, 200, 233]]]))
    fits = chain.fit(start)
    assert fits.boxes[0] == pytest.approx(box_of(polygon), abs=3)
    assert fits.seen.mean() > 0.9


def test_verification_tells_the_object_from_another_shape():
    disc = 90 * np.exp(2j * np.pi * np.arange(60) / 60)[:, None].view(float) + (470, 240)
    chain = chain_for(BRACKET, photo_of(placed(BRACKET, 170, 240), disc))
    poses = np.array([[[200, 0, x], [0, 200, 240]] for x in (170, 470)])
    right, wrong = chain.fit(
        chain.propose(np.array([1])).take(np.array([0, 0]))._replace(poses=poses)
    ).log_odds
    assert right > 2 > -1 > wrong


@pytest.mark.parametrize("backend", MODULES)
@pytest.mark.parametrize("degrees", [-36, 18])
def test_the_scan_places_a_limb_at_its_own_turn(backend, degrees):
    chain = chain_for(paddle(0), photo_of(paddle(degrees) + np.array([330, 240])), backend)
    start = chain.propose(np.array([1]))
    tip = np.append(start.bends[0, 1] @ (140 / np.hypot(280, 120), 0, 1), 1)
    assert start.poses[0] @ tip == pytest.approx(
        paddle(degrees)[8:10].mean(axis=0) + np.array([330, 240]), abs=22
    )


def test_a_hidden_limb_follows_its_parent():
    start = chain_for(paddle(0), photo_of(BODY + np.array([330, 240]))).propose(np.array([1]))
    assert start.poses[0] @ (-65 / np.hypot(280, 120), 0, 1) == pytest.approx((255, 240), abs=20)
    np.testing.assert_array_equal(start.bends[0, 1], np.eye(2, 3))


def test_the_same_lines_score_more_around_a_figure_than_across_one():
    polygon = placed(BRACKET * (1.15, 0.9), 320, 240)
    edges = np.zeros((480, 640), np.uint8)
    cv2.polylines(edges, [np.int32(polygon[:9])], False, 255, 2)
    slab = np.array([(150, 120), (490, 120), (490, 360), (150, 360)], float)
    detector = sd.Detector(polygon_sketch(BRACKET))
    figure, piece = (
        detector.detect(photo_of(shown), edges=edges, min_score=0).scores[0] for shown in (polygon, slab)
    )
    assert figure / (1 - figure) > 3 * piece / (1 - piece)


def test_an_outline_follows_a_limb_that_the_sketch_lacks():
    body, spur = (
        placed(BRACKET, 320, 240, 0, 1.3),
        np.array([(230, 170), (250, 170), (240, 128), (225, 128)], float),
    )
    bent = body + np.c_[np.zeros(12), 9 * np.sin(body[:, 0] / 25)]
    found = sd.Detector(polygon_sketch(BRACKET)).detect(photo_of(bent, spur), min_score=0.1)[:1]
    truth = np.maximum(coverage(bent, 480, 640), coverage(spur, 480, 640)) > 0.5
    (mask,) = object_masks([found[0].outline], found.image_size)
    assert mask[135, 233]
    assert (mask & truth).sum() / (mask | truth).sum() > 0.95
    np.testing.assert_allclose(found.resized((320, 240))[0].outline[0], found[0].outline[0] / 2, atol=0.01)


def test_thin_open_symbols_are_found_among_thick_lines():
    arc = np.linspace(0, np.pi / 2, 30)
    door, plan = np.r_[[(0, 0)], 70 * np.c_[np.sin(arc), -np.cos(arc)]], np.full((480, 640), 255, np.uint8)
    cv2.rectangle(plan, (40, 120), (600, 400), 0, 6)
    hinges = [(150, 120, 0), (450, 400, 180), (600, 300, 90)]
    for x, y, angle in hinges:
        points = np.int32(placed(door, x, y, angle, origin=(0, 0)) * 16)
        cv2.line(plan, points[0] // 16, points[-1] // 16, 255, 9)
        cv2.polylines(plan, [points], False, 0, 1, cv2.LINE_AA, 4)
    found = sd.Detector(
        sd.Sketch.from_strokes([door]).with_origin(0, 0), rotation=180, size=(80, 120)
    ).detect(plan, min_score=0.25)  # So plain a shape, at any angle, is often there by chance and scores low.
    np.testing.assert_allclose(sorted((d.pose.x, d.pose.y) for d in found), np.array(hinges)[:, :2], atol=8)


def test_more_effort_finds_no_fewer_small_objects():
    crowd = photo_of(
        *(placed(BRACKET, 50 + 77 * (k % 8), 60 + 90 * (k // 8), k % 7, 0.33) for k in range(40))
    )
    detectors = (sd.Detector(polygon_sketch(BRACKET), size=(55, 80), effort=effort) for effort in EFFORTS)
    fast, balanced, thorough = (len(detector.detect(crowd)) for detector in detectors)
    assert 38 <= fast <= balanced == thorough == 40


def test_the_weights_are_those_of_the_manifest_and_were_trained_on_each_other():
    manifest = json.loads((DATA / "manifest.json").read_text())
    assert manifest.keys() == {path.name for path in DATA.glob("*.npz")}
    for name, entry in manifest.items():
        for other, digest in {name: entry["sha256"], **entry["reads"]}.items():
            assert hashlib.sha256((DATA / other).read_bytes()).hexdigest() == digest, f"retrain {name}"


def test_a_label_is_found_the_same_alone_and_in_any_batch(monkeypatch):
    sketches = {
        "paddle": polygon_sketch(paddle(0)),
        "bracket": polygon_sketch(BRACKET),
        "body": polygon_sketch(BODY),
    }
    photo = photo_of(placed(BRACKET, 150, 120), paddle(10) + np.array([400, 350]))

    def rows(detector):
        return sorted(
            (d.label, d.score, d.box, d.outline[0].tolist()) for d in detector.detect(photo, min_score=0)
        )

    together = rows(sd.Detector(sketches))
    assert together == sorted(
        row for label in sketches for row in rows(sd.Detector({label: sketches[label]}))
    )
    monkeypatch.setattr(finding, "BATCH_SECTORS", 2)
    assert together == rows(sd.Detector(sketches))


@pytest.mark.parametrize("backend", MODULES)
def test_a_view_made_of_lines_is_searched_like_a_photo(backend):
    polygon, kernels = placed(BRACKET, 150, 110, 0, 0.6), load_backend(backend)
    view = View.from_lines(np.c_[polygon, np.roll(polygon, -1, 0), np.full(12, 0.9)], 240, 320, kernels)
    models = sd.Detector(polygon_sketch(BRACKET), backend=backend).models["object"]
    fits = Chain(models, view, (100, 400), EFFORTS["balanced"], 1).run()
    assert fits.log_odds[0] > 0
    assert fits.boxes[0] == pytest.approx(2 * box_of(polygon), abs=4)


def test_all_objects_are_found_in_a_panorama():
    places = 320 + 640 * np.arange(8)
    found = sd.Detector(polygon_sketch(BRACKET)).detect(
        photo_of(*(placed(BRACKET, x, 240) for x in places), width=5120)
    )
    assert sorted(d.pose.x for d in found) == pytest.approx(places, abs=5)


def test_a_scene_keeps_only_its_last_views():
    scene, sketch = sd.Scene(photo_of(height=150, width=200)), polygon_sketch(BRACKET)
    detector = sd.Detector(sketch)
    for diagonal in range(200, 200 + 20 * (MOST_KEPT + 3), 20):
        effort = replace(EFFORTS["balanced"], diagonal_px=diagonal)
        finding.find(scene.views, detector.models, {"object": 0.5}, None, effort, detector.kernels, 1)
    assert len(scene.views) == MOST_KEPT


@pytest.mark.parametrize("backend", MODULES)
def test_a_search_past_its_time_limit_raises_and_the_next_one_works(backend):
    detector, photo = (
        sd.Detector(polygon_sketch(BRACKET), backend=backend),
        photo_of(placed(BRACKET, 320, 240)),
    )
    with pytest.raises(TimeoutError):
        detector.detect(photo, timeout=0)
    assert len(detector.detect(photo, timeout=600)) == 1


def test_a_search_near_an_earlier_pose_follows_that_object_alone():
    detector = sd.Detector(polygon_sketch(BRACKET), rotation=180, mirror=True)
    earlier = detector.detect(photo_of(placed(BRACKET, 200, 200, 100, mirrored=True)))
    views = Views(photo_of(placed(BRACKET, 222, 185, 108, 1.06, mirrored=True), placed(BRACKET, 500, 350)))
    how = detector.models, {"object": 0.5}, None, EFFORTS["balanced"], detector.kernels, 1
    (found,) = finding.find(views, *how, near=earlier)
    assert (found.pose.x, found.pose.y, found.pose.mirrored) == pytest.approx((222, 185, True), abs=3)
    assert angle_error(found.pose.angle, 108) < 2
    assert finding.find(views, *how, near=[]) == []


def test_a_search_near_real_objects_keeps_them_and_finds_nothing_once_they_are_gone(shared_data):
    folder, followed, left = shared_data / "photos/ethz", [], 0
    elsewhere = cv2.imread(str(min((shared_data / "photos/kitchen/images").iterdir())))
    for sketch in sorted(folder.glob("sketches/*/*")):
        detector = sd.Detector(sketch)
        for path in sorted(folder.glob(f"images/{sketch.parent.name}_*"))[:10]:
            photo = cv2.imread(str(path))
            if earlier := detector.detect(photo, max_detections=1):
                followed.append(len(detector.detect(np.roll(photo, (3, 5), (0, 1)), near=earlier)) > 0)
                left += len(detector.detect(cv2.resize(elsewhere, photo.shape[1::-1]), near=earlier))
    assert len(followed) >= 25
    assert np.mean(followed) >= 0.85
    assert left == 0


def test_each_working_size_of_a_thorough_search_keeps_to_the_mask_and_adds_its_fits():
    photo = photo_of(placed(BRACKET, 150, 130), placed(BRACKET, 480, 350))
    detector, cells = sd.Detector(polygon_sketch(BRACKET)), np.zeros((12, 16), np.uint8)
    cells[8:10, 11:13] = 1
    chain, *others = (
        Chain(detector.models["object"], view, (100, 400), EFFORTS["thorough"], 1)
        for view in (View(photo, None, (0, 0), scale, detector.kernels, 1) for scale in (1, 0.75, 1.3))
    )
    fits = search_together(chain, others, Region(cells, 40.0))
    assert fits.boxes[0] == pytest.approx(box_of(placed(BRACKET, 480, 350)), abs=4)
    assert (fits.poses[:, 0, 2] > 320).all()
    assert len(chain.made) > 2
    for made in chain.made[-2:]:
        assert made.boxes[made.log_odds.argmax()] == pytest.approx(fits.boxes[0], abs=4)
