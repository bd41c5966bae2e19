import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sketchdet_native import Detector
from sketchdet_native.cli import main
from sketchdet_native.sketch import Sketch, as_example
from sketchdet_native.sketch.decomposition.diagram import COLOURS
from tests.sketch.figures import ANIMAL, MUG, filled, painted, stroked, turned


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(painted(stroked(MUG, 3))).save("mug.png")
    Image.fromarray(painted(filled([ANIMAL]), 255, 0)).save("mask.png")
    Image.fromarray(painted(filled([ANIMAL]), (160, 90, 30), (90, 160, 200))).save("photo.png")
    Image.new("L", (30, 30)).save("blank.png")
    return tmp_path


def run(line):
    return CliRunner().invoke(main, line.split())


def test_parts_draws_each_part_in_its_colour():
    result = run("parts mug.png")
    assert len(result.stdout.splitlines()) == 4
    colours = {colour for _, colour in Image.open("mug.parts.png").getcolors(1 << 20)}
    assert colours & set(COLOURS) == set(COLOURS[:2])


def test_parts_as_json_writes_no_picture(folder):
    record = json.loads(run("parts mug.png --json").stdout)
    assert [part["parent"] for part in record["parts"]] == [-1, 0]
    assert record["parts"][1]["joint"] == pytest.approx((190, 150), abs=4)
    assert not (folder / "mug.parts.png").exists()


def test_a_model_keeps_its_sketch_and_options():
    assert run("model mug.png -o a.sketchdet --rigid --origin 190 150").exit_code == 0
    detector = Detector.load("a.sketchdet")
    assert detector.sketches == {"mug": (as_example("mug.png").with_origin(190, 150),)}
    assert detector.rigid


@pytest.mark.parametrize("where", ["--mask mask.png", "--box 15 35 272 280"])
def test_a_model_from_an_example(where):
    assert run(f"model --example photo.png {where} --label pony -o a.sketchdet").exit_code == 0
    (sketch,) = Detector.load("a.sketchdet").sketches["pony"]
    assert sketch.box == pytest.approx((*ANIMAL.min(0), *ANIMAL.max(0)), abs=1.5)


def test_a_model_from_the_typical_drawing(folder):
    shapes = [turned(ANIMAL, angle, (0, 0)) for angle in (-10, 0, 10)]
    lines = [json.dumps({"drawing": [np.transpose(shape).tolist()]}) for shape in shapes]
    (folder / "ponies.ndjson").write_text("\n".join(lines))
    assert run("model --typical ponies.ndjson -o a.sketchdet").exit_code == 0
    assert Detector.load("a.sketchdet").sketches == {"ponies": (Sketch.from_strokes([ANIMAL]),)}


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("parts blank.png", 1, "blank.png: is blank"),
        ("parts absent.png", 1, "absent.png"),
        ("parts mug.png --out mug.png", 2, "the sketch itself"),
        ("parts mug.png --out parts.txt", 2, "must end in"),
        ("parts mug.png --out absent/parts.png", 1, "cannot be written"),
        ("model -o a", 2, "either SKETCH"),
        ("model mug.png -o mug.png", 2, "one of the inputs"),
        ("model mug.png --mask mask.png -o a", 2, "go with --example"),
        ("model --example photo.png --mask mask.png --box 1 1 50 50 -o a", 2, "either --mask or --box"),
    ],
)
def test_a_wrong_call_gets_one_line(line, status, cause):
    result = run(line)
    assert result.exit_code == status
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(("points", "status"), [(100, 0), (500, 1)])
def test_a_tangle_is_used_in_part_or_refused_in_one_line(tmp_path, points, status):
    lines = np.random.default_rng(0).integers(0, 1000, (100, 2 * points))
    shapes = "".join(f'<polygon points="{" ".join(map(str, line))}"/>' for line in lines)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" fill="none" stroke="black">{shapes}</svg>'
    (tmp_path / "a.svg").write_text(svg)
    arguments = ["model", str(tmp_path / "a.svg"), "--out", str(tmp_path / "a.sketchdet")]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert (result.exit_code, "a.svg: past the limit" in result.stderr) == (status, bool(status))
