import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.detect.export.masks import numbered_mask
from tests.pipeline.planted import (
    COMMAND,
    HEIGHT,
    WIDTH,
    box,
    coverage,
    detect,
    is_at,
    is_refusal,
    photo,
    records,
    save,
)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def overlap(mask, number):
    true = coverage(number) > 0.5
    return (mask & true).sum() / (mask | true).sum()


def write_truth(numbers):
    """With ids that follow neither the files' names nor their order."""
    images = [
        {"id": 70 - k, "file_name": f"photos\\{k}.jpg", "width": WIDTH, "height": HEIGHT} for k in numbers
    ]
    objects = [
        {"id": k + 1, "image_id": 70 - k, "category_id": 9, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        | {"area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
        for k, (x0, y0, x1, y1) in zip(numbers, map(box, numbers), strict=True)
    ]
    categories = [{"id": 1, "name": "cat"}, {"id": 9, "name": "animal"}]
    coco = {"info": {}, "images": images, "annotations": objects, "categories": categories}
    Path("truth.json").write_text(json.dumps(coco))


def test_pycocotools_scores_the_results_against_the_planted_boxes():
    coco = pytest.importorskip("pycocotools.coco", reason="needs the test extra")
    from pycocotools.cocoeval import COCOeval

    write_truth(range(6))
    assert detect("animal.png", "photos", "--coco", "found.json", "--truth", "truth.json").exit_code == 0
    truth = coco.COCO("truth.json")
    scoring = COCOeval(truth, truth.loadRes("found.json"), "bbox")
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[2] == pytest.approx(1)  # Average precision at an IoU of 0.75.


def test_what_the_annotations_do_not_name_is_not_given_an_id():
    write_truth([0, 1])
    options = ["--coco", "found.json", "--truth", "truth.json", "--json"]
    assert is_refusal(
        detect("bracket.png", "photos", *options), 2, "no category 'bracket'", "'cat', 'animal'"
    )
    shutil.copytree("photos", "copy/photos")
    result = detect("animal.png", "photos/1.jpg", "photos/2.jpg", "copy/photos/1.jpg", *options)
    _, unknown, second = records(result.stdout)
    assert "not among the images" in unknown["error"]
    assert "an earlier input is image 69" in second["error"]
    assert [entry["image_id"] for entry in json.loads(Path("found.json").read_text())] == [69]


def test_an_accent_in_a_file_name_may_be_coded_either_way():
    write_truth([0])
    Path("truth.json").write_text(Path("truth.json").read_text().replace("0.jpg", "e\\u0301.jpg"))
    Path("photos/0.jpg").rename("photos/é.jpg")
    detect("animal.png", "photos/é.jpg", "--coco", "found.json", "--truth", "truth.json")
    assert [entry["image_id"] for entry in json.loads(Path("found.json").read_text())] == [70]


def test_without_annotations_coco_is_a_data_set_of_its_own():
    coco = pytest.importorskip("pycocotools.coco", reason="needs the test extra")
    for _ in range(2):
        detect("animal.png", "blank.png", "missing.jpg", "photos/3.jpg", "--coco", "found.json")
    found = coco.COCO("found.json")
    assert [image["file_name"] for image in found.imgs.values()] == ["blank.png", "photos/3.jpg"]
    (only,) = found.anns.values()
    x, y, width, height = only["bbox"]
    assert (only["image_id"], found.cats[only["category_id"]]["name"]) == (2, "animal")
    assert is_at([x, y, x + width, y + height], 3)


def test_csv_has_every_image_and_keeps_names_as_text():
    Path("photos/2.jpg").rename('=1+2,"é".jpg')
    detect("@cmd=animal.png", '=1+2,"é".jpg', "blank.png", "missing.jpg", "--csv", "new/found.csv")
    with Path("new/found.csv").open(encoding="utf-8", newline="") as file:
        found, nothing, failed = csv.DictReader(file)
    assert (found["image"], found["label"]) == ('\'=1+2,"é".jpg', "'@cmd")
    assert is_at([float(found[side]) for side in ("x0", "y0", "x1", "y1")], 2)
    assert {name for name, value in nothing.items() if value} == {"image"}
    assert "No such file" in failed["error"]


def test_yolo_text_masks_and_pictures_show_the_planted_object():
    save(Path("set/deep/a.png"), photo(5))
    folders = ["--yolo", "labels", "--yolo-boxes", "--masks", "masks", "--draw", "out"]
    detect("bracket.png", "set", "blank.png", "--also", "animal.png", *folders)
    kind, x, y, width, height = np.loadtxt("labels/deep/a.txt") * (1, WIDTH, HEIGHT, WIDTH, HEIGHT)
    assert json.loads(Path("labels/sketchdet-classes.yaml").read_text())["names"][int(kind)] == "animal"
    assert is_at([x - width / 2, y - height / 2, x + width / 2, y + height / 2], 5)
    assert Path("labels/blank.txt").read_text() == ""
    assert overlap(np.array(Image.open("masks/deep/a.png")) == 1, 5) > 0.8
    assert not np.array(Image.open("masks/blank.png")).any()
    rows, columns = (np.array(Image.open("out/deep/a.png")) != photo(5)).any(axis=2).nonzero()
    assert np.allclose([columns.min(), columns.max(), rows.max()], np.take(box(5), [0, 2, 3]), atol=10)


def test_a_mask_numbers_more_objects_than_a_byte_holds(detector):
    left, right = (detector.detect(photo(number))[0] for number in (0, 3))
    mask = numbered_mask([left.outline] * 299 + [right.outline], (WIDTH, HEIGHT))
    assert np.unique(mask).tolist() == [0, 1, 300]


def test_supervision_gets_boxes_masks_and_classes_that_hold_across_images():
    supervision = pytest.importorskip("supervision", reason="needs the test-full extra")
    detector = sd.Detector({"bracket": "bracket.png", "animal": "animal.png"})
    found = detector.detect("photos/2.jpg")[:1]
    converted = found.to_supervision()
    assert is_at(converted.xyxy[0], 2)
    assert overlap(converted.mask[0], 2) > 0.8
    assert (converted.class_id.tolist(), converted["class_name"].tolist()) == ([1], ["animal"])
    assert converted.confidence == pytest.approx(found.scores)
    assert (supervision.MaskAnnotator().annotate(photo(2), converted) != photo(2)).any()
    assert found.to_supervision(masks=False).mask is None
    assert len(detector.detect("blank.png").to_supervision()) == 0


def test_inputs_with_one_name_get_files_of_their_own_and_the_same_ones_again():
    names = ["a/x.jpg", "b/x.jpg", "a/x.png", "c/X.JPG"]
    for number, name in enumerate(names):
        save(Path(name), photo(number))
    call = ["animal.png", *names, "--json", "--draw", "out", "--masks", "masks", "--yolo", "labels"]
    lines = records(detect(*call).stdout)
    assert len({path.lower() for line in lines for path in line["files"].values()}) == 12
    for number, line in enumerate(lines):
        assert overlap(np.array(Image.open(line["files"]["masks"])) == 1, number) > 0.8
    before = contents()
    detect(*call)
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["photos", "--draw", "photos"],
        ["photos/0.jpg", "--masks", "link"],
        ["--out", "photos/0.jpg", "photos/1.jpg"],
        ["photos", "--csv", "animal.sketchdet"],
        ["photos", "--coco", "truth.json"],
        ["photos", "--coco", "found.json", "--truth", "truth.json", "--out", "truth.json"],
        ["photos", "--yolo", "labels"],
    ],
)
def test_an_output_that_would_land_on_an_input_is_refused(detector, arguments):
    detector.save("animal.sketchdet")
    write_truth([0])
    Path("link").symlink_to("photos")
    Path("labels").mkdir()
    Path("labels/0.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    before = contents()
    assert is_refusal(detect("animal.sketchdet", *arguments), 2)
    assert contents() == before


def test_pictures_that_it_did_not_write_are_never_replaced():
    save(Path("out/0.jpg"), photo(4))
    Path("out/1.jpg").symlink_to("../photos/1.jpg")
    before = contents()
    detect("animal.png", "photos/0.jpg", "photos/1.jpg", "--draw", "out")
    assert before.items() < contents().items()
    assert len(contents("out")) == 4


def test_its_own_picture_is_kept_once_it_is_an_input():
    detect("animal.png", "photos/0.jpg", "--masks", "masks")
    before = contents()
    assert detect("masks/0.png", "photos/0.jpg", "--masks", "masks").exit_code == 0
    assert before.items() < contents().items()


def test_listed_inputs_and_the_list_itself_are_kept():
    Path("list.txt").write_text("photos/0.jpg\n")
    before = contents()
    for output, status in ((["--draw", "photos"], 0), (["--out", "list.txt"], 2)):
        with Path("list.txt").open() as listed:
            assert subprocess.run([*COMMAND, "animal.png", "-", *output], stdin=listed).returncode == status
    assert before.items() < contents().items()


def test_an_output_folder_inside_the_input_folder_is_not_searched():
    for _ in range(2):
        assert len(records(detect("animal.png", "photos", "--draw", "photos/z", "--json").stdout)) == 6
    assert len(contents("photos/z")) == 6


def test_the_users_own_photos_in_an_output_folder_are_searched():
    save(Path("photos/sub/0.jpg"), photo(7))
    for _ in range(2):
        lines = records(detect("animal.png", "photos", "--draw", "photos/sub", "--json").stdout)
        assert [line["image"] for line in lines[5:]] == ["photos/5.jpg", "photos/sub/0.jpg"]
        assert is_at(lines[6]["detections"][0]["box"], 7)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
@pytest.mark.parametrize("option", ["--csv", "--coco"])
def test_a_full_disk_is_reported_with_the_files_name(option):
    Path("found.txt").symlink_to("/dev/full")
    result = detect("animal.png", "photos", "--out", "r.jsonl", option, "found.txt")
    assert is_refusal(result, 1, "found.txt: cannot be written (No space left")
