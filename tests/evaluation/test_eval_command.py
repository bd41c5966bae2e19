import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sketchdet_native.cli import main

SHAPES = {
    "arrow": np.array([(0, 30), (70, 30), (70, 0), (130, 45), (70, 90), (70, 60), (0, 60)]),
    "boot": np.array([(0, 0), (40, 0), (40, 80), (100, 90), (100, 120), (0, 120)]),
}


def painted(outline, background, colour):
    return cv2.fillPoly(np.full((200, 260, 3), background, np.uint8), [outline], (colour,) * 3, cv2.LINE_AA)


@pytest.fixture
def suite(tmp_path):
    """Each shape is plain to see in one photo. A third photo is blank, but is said to hold an arrow."""
    truth = {"images": [], "annotations": [], "categories": [{"id": name, "name": name} for name in SHAPES]}
    for folder in ("images", "examples", *(f"sketches/{name}" for name in SHAPES)):
        (tmp_path / folder).mkdir(parents=True)
    for index, (name, colour) in enumerate([("arrow", 40), ("boot", 40), ("arrow", 200)]):
        outline = SHAPES[name] + (60, 40)
        cv2.imwrite(str(tmp_path / "images" / f"{index}.png"), painted(outline, 200, colour))
        cv2.imwrite(str(tmp_path / "examples" / f"{name}.png"), painted(outline, 90, 220))
        cv2.imwrite(str(tmp_path / "sketches" / name / "a.png"), painted(outline, 0, 255))
        truth["images"].append({"id": index, "file_name": f"{index}.png", "width": 260, "height": 200})
        shape = {"bbox": cv2.boundingRect(np.int32(outline)), "segmentation": [outline.ravel().tolist()]}
        truth["annotations"].append({"image_id": index, "category_id": name} | shape)
    truth["images"][2]["only_category"] = "arrow"
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, ["eval", *map(str, arguments), "--threads", "1"])


@pytest.mark.parametrize("arguments", [(), ("--examples", "examples")])
def test_figures_follow_the_protocol(suite, arguments):
    figures = json.loads(run(suite, "--json", "--fppi", 1, *arguments).stdout)
    found = {
        name: (scores["images"], scores["objects"], scores["detection_rate"])
        for name, scores in figures["categories"].items()
    }
    assert found == {"arrow": (3, 2, {"1.0": 0.5}), "boot": (2, 1, {"1.0": 1})}
    assert figures["mean"]["detection_rate"] == {"1.0": 0.75}
    assert min(figures["mean"]["outline_coverage"], figures["mean"]["outline_precision"]) > 0.9


def test_table_plot_and_sheets(suite):
    result = run(suite, "--category", "arrow", "--plot", suite / "curves.png", "--sheets", suite / "sheets")
    assert result.stdout.splitlines()[1].split()[:6] == ["arrow", "3", "2", "1", "50.0%", "50.0%"]
    assert np.ptp(cv2.imread(str(suite / "curves.png"))) == 255
    with Image.open(suite / "sheets" / "arrow-a.png-misses.png") as sheet:
        red, green, _ = np.asarray(sheet, int).T
    assert (green - red > 100).sum() > 500, "the missed object's box is drawn in green"
    assert (suite / "sheets" / "arrow-a.png-false-positives.png").exists()


def test_a_category_without_sketches_is_named_and_left_out(suite):
    (suite / "doodles").mkdir()
    (suite / "sketches" / "boot").rename(suite / "doodles" / "boot")
    result = run(suite, "--sketches", "doodles", "--json")
    assert list(json.loads(result.stdout)["categories"]) == ["boot"]
    assert "arrow" in result.stderr


def test_a_missing_or_resized_photo_stops_the_run(suite):
    Image.new("L", (200, 260)).save(suite / "images" / "0.png")
    assert "0.png: is 200x260 pixels" in run(suite).stderr
    (suite / "images" / "2.png").unlink()
    result = run(suite)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "2.png: No such file" in result.stderr


@pytest.mark.parametrize(
    "arguments", [("--plot", "a.txt"), ("--fppi", "nan"), ("--category", "swan"), ("--size", "90,10")]
)
def test_a_wrong_call_is_one_line_that_names_the_option(suite, arguments):
    result = run(suite, *arguments)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2
    assert arguments[0].lstrip("-") in line
