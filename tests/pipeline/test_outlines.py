"""COCO and YOLO outlines, as the libraries that people use read them."""

import json
from pathlib import Path

import numpy as np
import pytest

from sketchdet_native.detect.export.masks import object_masks
from sketchdet_native.detect.export.polygons import covered_area, joined, object_polygons
from sketchdet_native.pipeline.coco_file import segmentation
from tests.pipeline.planted import HEIGHT, WIDTH, coverage, detect

coco = pytest.importorskip("pycocotools.coco", reason="needs the test extra")
coco_mask = pytest.importorskip("pycocotools.mask")


def overlap(mask, true):
    return (mask & true).sum() / (mask | true).sum()


def circle(x, y, radius):
    turn = np.linspace(0, 2 * np.pi, 90)
    points = np.c_[x + radius * np.cos(turn), y + radius * np.sin(turn)]
    return np.vstack([points[:-1], points[:1]])


def disc(x, y, radius):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    return np.hypot(columns - x, rows - y) < radius


def decoded(polygons):
    return coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(polygons, HEIGHT, WIDTH))) > 0


@pytest.mark.parametrize("added_on_resume", [False, True])
def test_pycocotools_reads_the_planted_shapes(added_on_resume):
    if added_on_resume:
        detect("animal.png", "photos", "-o", "r.jsonl")
    detect("animal.png", "photos", "-o", "r.jsonl", "--resume", "--coco", "found.json")
    found = coco.COCO("found.json")
    assert len(found.anns) == 6
    for number, annotation in enumerate(found.anns.values()):
        mask = found.annToMask(annotation) > 0
        assert overlap(mask, coverage(number) > 0.5) > 0.8
        assert annotation["area"] == pytest.approx(mask.sum(), rel=0.03)


@pytest.mark.filterwarnings("ignore")
def test_supervision_reads_both_as_masks():
    supervision = pytest.importorskip("supervision", reason="needs the test-full extra")
    detect("animal.png", "photos", "--coco", "found.json", "--yolo", "labels")
    for data_set in (
        supervision.DetectionDataset.from_coco(".", "found.json"),
        supervision.DetectionDataset.from_yolo("photos", "labels", "labels/sketchdet-classes.yaml"),
    ):
        assert len(data_set) == 6
        for path, _, found in data_set:
            assert overlap(np.asarray(found.mask[0]), coverage(int(Path(path).stem)) > 0.5) > 0.8


def test_holes_pieces_and_the_frame_are_kept():
    outline = [circle(20, 100, 70), circle(40, 80, 20), circle(40, 135, 12), circle(200, 100, 40)]
    true = disc(20, 100, 70) & ~disc(40, 80, 20) & ~disc(40, 135, 12) | disc(200, 100, 40)
    polygons = object_polygons(outline, (WIDTH, HEIGHT))
    assert (len(polygons), np.concatenate(polygons).min()) == (2, 0)
    assert covered_area(polygons) == pytest.approx(true.sum(), rel=0.03)
    assert overlap(decoded(segmentation(outline, (WIDTH, HEIGHT))), true) > 0.96
    assert overlap(decoded([joined(polygons).ravel().tolist()]), true) > 0.96


@pytest.mark.parametrize("radius", [6, 12, 25, 60])
@pytest.mark.parametrize("x", [100.3, 3.6], ids=["inside", "cut by the frame"])
def test_a_mask_has_the_pixels_of_its_object_and_of_its_polygon(radius, x):
    outline = [circle(x, 90.4, radius), circle(x + 1, 90.2, radius / 3)]
    true = disc(x, 90.4, radius) & ~disc(x + 1, 90.2, radius / 3)
    (mask,) = object_masks([outline], (WIDTH, HEIGHT))
    polygons = segmentation(outline, (WIDTH, HEIGHT))
    assert mask.sum() == pytest.approx(true.sum(), rel=0.02, abs=2)
    assert mask.sum() == pytest.approx(decoded(polygons).sum(), rel=0.02, abs=3)
    assert min(overlap(mask, true), overlap(mask, decoded(polygons))) > 0.93


def test_an_object_that_encloses_nothing_is_a_line():
    line = np.linspace((20, 50.5), (220, 50.5), 30)
    rows, columns = decoded(segmentation([line], (WIDTH, HEIGHT))).nonzero()
    assert (set(rows), columns.min(), columns.max()) == ({50}, 20, 219)


def test_results_for_scoring_have_outlines_too():
    images = [{"id": 7, "file_name": "2.jpg", "width": WIDTH, "height": HEIGHT}]
    truth = {"info": {}, "images": images, "annotations": [], "categories": [{"id": 1, "name": "animal"}]}
    Path("truth.json").write_text(json.dumps(truth))
    detect("animal.png", "photos/2.jpg", "--coco", "found.json", "--truth", "truth.json")
    found = coco.COCO("truth.json").loadRes("found.json")
    assert overlap(found.annToMask(found.anns[1]) > 0, coverage(2) > 0.5) > 0.8
