"""The built-in models, on drawings made here and on real ones."""

import json
from hashlib import sha256

import numpy as np
import pytest

from sketchdet_native.evaluation.ink import evaluate_detection, evaluate_labelling, overlay
from sketchdet_native.ink import InkModel
from sketchdet_native.ink.model import BUILTIN
from sketchdet_native.ink.page.analysis import PageAnalysis
from sketchdet_native.ink.page.network import pretrained
from sketchdet_native.io.pen_drawing import Drawing
from sketchdet_native.io.vector import read_drawings
from sketchdet_native.sketch.reading.pen_marks import WEIGHTS

PAPER = ["body", "face", "flower", "house"]


@pytest.mark.parametrize("name", PAPER)
def test_the_papers_categories_have_and_name_its_seven_parts(figures, name):
    model = InkModel.builtin(name)
    assert sorted(model.parts) == sorted(figures[name].parts)
    assert model.label(figures[name]) == list(figures[name].parts)


@pytest.mark.parametrize("name", PAPER)
def test_each_model_picks_its_own_object_out_of_all_four(figures, name):
    strokes = [
        stroke + np.array([130 * n, 0])
        for n, category in enumerate(PAPER)
        for stroke in figures[category].strokes
    ]
    (found,) = InkModel.builtin(name).detect(Drawing(strokes))
    assert found.strokes == tuple(range(7 * PAPER.index(name), 7 * PAPER.index(name) + 7))


def test_a_flower_without_a_pot_is_a_flower(figures):
    (found,) = InkModel.builtin("flower").detect(Drawing(figures["flower"].strokes[:3]))
    assert [span.name for span in found.parts] == ["petals", "stigma", "stem"]


def test_a_house_in_one_stroke_is_cut_into_building_and_roof():
    stroke = [[0, 0], [0, 80], [100, 80], [100, 0], [0, 0], [50, -55], [100, 0]]
    (found,) = InkModel.builtin("house").detect(Drawing([stroke]))
    assert [span.name for span in found.parts] == ["building", "roof"]


def test_the_spg_models_spell_their_parts_right():
    assert len([name for name in InkModel.builtin_names() if name.startswith("spg/")]) == 20
    assert InkModel.builtin("spg/calculator").parts == ("body", "keyboard", "screen")


@pytest.mark.parametrize("category", ["ant", "pig"])
@pytest.mark.usefixtures("brief_training")
def test_real_drawings_are_labelled(shared_data, category):
    train, valid = (
        read_drawings(shared_data / f"ink/parts/{category}.{split}.ndjson") for split in ("train", "valid")
    )
    assert evaluate_labelling(InkModel.builtin(f"spg/{category}"), valid).by_stroke > 0.91
    assert evaluate_labelling(InkModel.train(train[:60]), valid).by_stroke > 0.86


def test_people_are_found_in_real_scenes(shared_data):
    scenes = read_drawings(shared_data / "ink/scenes.ndjson")[1::2]
    assert evaluate_detection(InkModel.builtin("body"), scenes, "yoga").curve.detection_rate(0.3) > 0.78


def test_every_house_in_a_street_of_unlike_ones_is_found(figures):
    house, strokes = figures["house"].strokes, []
    for number in range(12):
        strokes += [
            stroke + 170 * np.array(divmod(number, 4)) * (1, 1.4) for stroke in house[: 2 + number % 6]
        ]
    assert len(InkModel.builtin("house").detect(Drawing(strokes))) == 12


@pytest.mark.parametrize("points", [30, 100, 500, 5000])
def test_a_house_is_one_house_however_densely_a_shaky_pen_samples_it(figures, points):
    rng = np.random.default_rng(points)
    building, roof, _, _, door, *_ = figures["house"].strokes
    lines = [
        np.concatenate(np.linspace(line[:-1], line[1:], points, axis=1)) for line in (building, roof, door)
    ]
    shaky = Drawing([np.rint(3 * rng.normal(line, 0.3)) for line in lines])
    (found,) = InkModel.builtin("house").detect(shaky)
    assert [(span.end, span.name) for span in found.parts] == [
        (4 * points, "building"),
        (2 * points, "roof"),
        (3 * points, "door"),
    ]


@pytest.mark.parametrize(
    "folder", [BUILTIN, BUILTIN / "spg", WEIGHTS.parent], ids=["builtin", "spg", "marks"]
)
def test_the_manifest_lists_every_shipped_file_with_its_hash(folder):
    entries = json.loads((folder / "manifest.json").read_text())
    files = [path for path in folder.glob("*.*") if path.name != "manifest.json"]
    hashes = {path.name: sha256(path.read_bytes()).hexdigest() for path in files}
    assert {name: entry["sha256"] for name, entry in entries.items()} == hashes


def test_the_search_of_a_heap_leaves_out_most_strays_and_few_strokes_of_the_object(shared_data):
    drawings = [
        drawing
        for path in sorted(shared_data.glob("ink/parts/*.valid.ndjson"))
        for drawing in read_drawings(path)
    ]
    model, of_pig, others = InkModel.builtin("spg/pig"), [], []
    for page in overlay(drawings, "pig", 100, sizes=(0.3, 1)):
        analysis = PageAnalysis(page.strokes, pretrained())
        searched = analysis.form.order[model.evidence(analysis).candidates]
        pig = [stroke for drawn in page.objects if drawn.category == "pig" for stroke in drawn.strokes]
        for stroke in range(len(page.strokes)):
            (of_pig if stroke in pig else others).append(stroke in searched)
    assert np.mean(of_pig) > 0.9
    assert np.mean(others) < 0.6
