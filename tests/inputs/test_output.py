"""No command and no save() replaces a file of another kind, or a picture that it did not make."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.cli import main
from sketchdet_native.io import output

EXAMPLES = Path(__file__).parents[2] / "examples"
SWAN, LAKE = EXAMPLES / "swan.svg", EXAMPLES / "lake.jpg"
DRAWING = {"word": "face", "drawing": [[[0, 90, 90, 0], [0, 0, 90, 90]], [[20, 30], [20, 20]]]}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Files of a user's own."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(LAKE, "photo.jpg")
    Path("a.ndjson").write_text(json.dumps(DRAWING) + "\n")
    Path("b.ndjson").write_text(json.dumps(DRAWING | {"parts": ["head", "eye"]}) + "\n")
    Path("budget.csv").write_text("item,price\nlens,120\n")
    Path("list.json").write_text("[1, 2, 3]\n")
    shutil.copy(SWAN, "b.0.svg")
    sd.InkModel.builtin("face").save("face.inkmodel")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        ("model", SWAN, "--out", "photo.jpg"),
        ("model", SWAN, "--out", "face.inkmodel"),
        ("parts", SWAN, "--out", "photo.jpg"),
        ("ink", "train", "-o", "a.ndjson", "b.ndjson"),
        ("ink", "label", "face", "-o", "a.ndjson", "b.ndjson"),
        ("ink", "label", "face", "b.ndjson", "--svg", "."),
        ("ink", "detect", "face", "b.ndjson", "--extract", "photo.jpg"),
        ("detect", SWAN, LAKE, "--csv", "budget.csv"),
        ("detect", SWAN, LAKE, "--out", "a.ndjson"),
        ("detect", SWAN, LAKE, "--coco", "list.json"),
    ],
    ids=lambda arguments: " ".join(argument for argument in arguments if isinstance(argument, str)),
)
def test_a_command_keeps_a_file_of_another_kind(folder, arguments):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert (result.exit_code, "so it is kept" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_save_replaces_only_its_own_kind_or_an_empty_file(folder):
    detector = sd.Detector(SWAN)
    with pytest.raises(sd.InputError, match=r"photo\.jpg: exists and is not a saved detector"):
        detector.save("photo.jpg")
    Path("made.sketchdet").touch()
    detector.save("made.sketchdet")
    sd.Detector({"bird": SWAN}).save("made.sketchdet")
    assert list(sd.Detector.load("made.sketchdet").labels) == ["bird"]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".bmp"])
def test_a_picture_is_replaced_only_if_it_was_made_here(tmp_path, suffix):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8))
    output.save_picture(noise, tmp_path / f"ours{suffix}")
    output.save_picture(noise.crop((0, 0, 20, 10)), tmp_path / f"ours{suffix}")
    with Image.open(tmp_path / f"ours{suffix}") as picture:
        assert np.asarray(picture).shape == (10, 20, 3)
    noise.save(tmp_path / f"theirs{suffix}")
    with pytest.raises(sd.InputError, match="not a picture that sketchdet made"):
        output.save_picture(noise, tmp_path / f"theirs{suffix}")


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_chart_is_replaced_only_if_it_was_made_here(tmp_path, suffix):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    output.save_figure(figure, tmp_path / f"ours{suffix}")
    figure.savefig(tmp_path / f"theirs{suffix}")
    assert output.is_replaceable(tmp_path / f"ours{suffix}", output.OWN_PICTURE)
    assert not output.is_replaceable(tmp_path / f"theirs{suffix}", output.OWN_PICTURE)
