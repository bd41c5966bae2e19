"""Whole pages: diagrams, writing and doodles, as strokes and as pictures."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from sketchdet_native import Drawing, InkModel, InkRecognizer, InputError, OptionError, read_drawings
from sketchdet_native.cli import main
from sketchdet_native.ink.diagram import to_tidy_svg
from sketchdet_native.ink.export import to_record
from sketchdet_native.ink.settings import EFFORTS
from sketchdet_native.io import storage

TURN = np.linspace(0, 2 * np.pi, 40)
CIRCLE = np.column_stack([np.cos(TURN), np.sin(TURN)])
CAP = np.column_stack([40 + 25 * np.sin(TURN[:20]), -25 * np.cos(TURN[:20])])
HELLO = [
    *([[0, 0], [0, 20]], [[12, 0], [12, 20]], [[0, 10], [12, 10]]),
    *([[29, 0], [18, 0], [18, 20], [29, 20]], [[18, 10], [27, 10]]),
    *([[35, 0], [35, 20], [45, 20]], [[51, 0], [51, 20], [61, 20]]),
    CIRCLE * (7, 10) + (73, 10),
]
PAGE = {
    "pill": [np.r_[CAP, -CAP, CAP[:1]]],
    "box": [[[-70, 90], [-70, 150], [70, 150]], [[-70, 90], [70, 90], [70, 150]]],
    "text": [np.add(stroke, (-40, 110)) for stroke in HELLO],
    "diamond": [[[0, 215], [65, 255], [0, 295], [-65, 255], [0, 215]]],
    "parallelogram": [[[175, 230], [305, 230], [280, 280], [150, 280], [175, 230]]],
    "circle": [22 * CIRCLE + (0, 385)],
    "pill box": [[[0, 27], [0, 88]], [[-8, 76], [0, 88], [8, 76]]],
    "box diamond": [[[0, 152], [0, 213], [-8, 201], [0, 213], [8, 201]]],
    "diamond parallelogram": [[[67, 255], [159, 255]], [[147, 247], [159, 255]], [[147, 263], [159, 255]]],
    "diamond circle": [[[0, 297], [0, 361]], [[-8, 349], [0, 361], [8, 349]]],
    # It runs into the first arrow, and so leads to the box.
    "parallelogram box": [[[235, 228], [235, 52]], [[235, 52], [3, 52]], [[15, 44], [3, 52], [15, 60]]],
}
RENAMED = {"box": "step", "parallelogram": "step", "circle": "end", "pill": "end", "diamond": "choice"}


def draw_page(seed=0, names=None):
    """A shaky flowchart whose objects are called as in PAGE, or as `names` says."""
    rng, strokes, objects = np.random.default_rng(seed), [], []
    for name, lines in PAGE.items():
        category = "arrow" if " " in name else name
        objects.append(
            ((names or {}).get(category, category), range(len(strokes), len(strokes) + len(lines)))
        )
        strokes += [rng.normal(stroke, 0.5 if len(stroke) < 9 else 0.1) for stroke in lines]
    return Drawing(strokes, objects=objects)


def graph(objects):
    return sorted(
        f"{thing.source.category} {thing.target.category}" if thing.category == "arrow" else thing.category
        for thing in objects
    )


def picture(drawing, scale=2):
    image = Image.new("L", (500 * scale, 520 * scale), 235)
    for stroke in drawing.strokes:
        ImageDraw.Draw(image).line((scale * (stroke + 100)).ravel().tolist(), 50, 3, "curve")
    return image


def ink(*arguments, status=0):
    result = CliRunner().invoke(main, ["ink", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if not status else result.output


@pytest.mark.parametrize("name", ["diagram", "whiteboard"])
def test_a_flowchart_is_read_with_each_arrows_ends(name):
    page = draw_page()
    found = InkRecognizer.builtin(name).detect(page)
    assert sorted((thing.category, thing.strokes) for thing in found) == sorted(page.objects)
    assert graph(found) == sorted(PAGE)
    assert all(any(thing.target is other for other in found) for thing in found if thing.target)


def test_order_direction_position_and_scale_change_nothing():
    page, rng, recognizer = draw_page(), np.random.default_rng(1), InkRecognizer.builtin("diagram")
    order = rng.permutation(len(page.strokes))
    changed = Drawing([page.strokes[index][:: rng.choice([-1, 1])] * 1e-3 + 7 for index in order])
    before = {frozenset(thing.strokes): thing.score for thing in recognizer.detect(page)}
    after = {frozenset(order[list(thing.strokes)]): thing.score for thing in recognizer.detect(changed)}
    assert after == pytest.approx(before, abs=1e-3)


def test_a_wall_of_flowcharts_is_read_as_each_is_alone():
    strokes = [stroke + np.multiply(divmod(n, 4), 520) for n in range(16) for stroke in draw_page(n).strokes]
    assert graph(InkRecognizer.builtin("diagram").detect(Drawing(strokes))) == sorted([*PAGE] * 16)


@pytest.mark.parametrize("strokes", [[], [[[3, 4]]], [[[3, 4]] * 5] * 40, [[[0, 0], [9, 0]]] * 300])
def test_degenerate_pages_give_disjoint_objects(strokes):
    page = Drawing(strokes)
    found = InkRecognizer.builtin("whiteboard").detect(page, min_score=0)
    taken = [index for thing in found for index in thing.strokes]
    assert len(taken) == len(set(taken))
    assert all(0 <= thing.score <= 1 for thing in found)
    assert "nan" not in to_tidy_svg(page, found).decode()


def test_models_compete_for_strokes_and_leave_writing_alone(figures, cart_model, cart):
    drawings = [
        figures["face"].strokes,
        figures["house"].strokes,
        cart(np.random.default_rng(5)).strokes,
        HELLO,
    ]
    page = Drawing([np.add(stroke, (220 * n, 0)) for n, strokes in enumerate(drawings) for stroke in strokes])
    recognizer = InkRecognizer([*map(InkModel.builtin, ["face", "spg/face", "house", "spg/pig"]), cart_model])
    found = sorted(recognizer.detect(page), key=lambda thing: thing.strokes)
    assert [(thing.category, len(thing.strokes)) for thing in found] == [
        *(("face", 7), ("house", 7), ("cart", 4), ("text", 8))
    ]
    assert tuple(span.name for span in found[1].parts) == figures["house"].parts


def test_no_doodle_model_finds_anything_in_a_flowchart():
    assert [
        thing for name in InkModel.builtin_names() for thing in InkModel.builtin(name).detect(draw_page())
    ] == []


def test_a_picture_is_read_like_its_strokes(tmp_path):
    page, recognizer = draw_page(), InkRecognizer.builtin("diagram")
    picture(page).save(tmp_path / "page.jpg")
    for source in (picture(page), tmp_path / "page.jpg", *read_drawings(tmp_path / "page.jpg")):
        found = recognizer.detect(source)
        assert graph(found) == sorted(PAGE)
        (box,) = (thing.box for thing in found if thing.category == "box")
        assert box == pytest.approx((60, 380, 340, 500), abs=6)
    assert recognizer.detect(np.full((40, 40), 255, np.uint8)) == []


def test_pages_teach_new_categories_and_the_result_is_saved_whole(tmp_path, monkeypatch):
    monkeypatch.setitem(EFFORTS, "fast", EFFORTS["fast"]._replace(page_steps=120))
    path = tmp_path / "pages.ndjson"
    path.write_text("".join(json.dumps(to_record(draw_page(seed, RENAMED))) + "\n" for seed in range(3)))
    assert "arrow; choice; end; step; text" in ink("train", path, "-o", tmp_path / "flow")
    page, recognizer = draw_page(9, RENAMED), InkRecognizer.load(tmp_path / "flow")
    found = recognizer.detect(page)
    assert sorted((thing.category, thing.strokes) for thing in found) == sorted(page.objects)
    assert graph(found) == sorted(" ".join(RENAMED.get(word, word) for word in name.split()) for name in PAGE)
    recognizer.save(tmp_path / "again")
    assert InkRecognizer.load(tmp_path / "again").detect(page) == found
    assert len(json.loads(ink("read", tmp_path / "flow", path).splitlines()[0])["objects"]) == len(PAGE)


def test_a_shape_without_parts_is_learned_from_pages(capsys):
    model = InkModel.train([draw_page(seed) for seed in range(4)], category="diamond", progress=True)
    assert "100%" in capsys.readouterr().err
    (found,) = model.detect(draw_page(9))
    assert [(span.stroke, span.name) for span in found.parts] == [(11, "diamond")]


def test_wrong_calls_and_damaged_files_are_named(tmp_path):
    with pytest.raises(InputError, match="none has labels"):
        InkRecognizer.train([Drawing(HELLO)])
    with pytest.raises(InputError, match="name one as the `category`"):
        InkModel.train([draw_page()] * 3)
    with pytest.raises(OptionError, match="there are diagram, doodles"):
        InkRecognizer.builtin("flowchart")
    InkRecognizer.builtin("diagram").save(path := tmp_path / "saved")
    version, meta, arrays = storage.load(path, "ink recognizer", 9)
    storage.save(path, "ink recognizer", version, meta, arrays | {"0.link": arrays["0.link"][:, 1:]})
    with pytest.raises(InputError, match="saved: not a saved ink recognizer"):
        InkRecognizer.load(path)


def test_read_writes_json_a_graph_and_pictures_and_replaces_no_other_file(tmp_path):
    path = tmp_path / "page.ndjson"
    path.write_text(json.dumps(to_record(draw_page())))
    files = {
        "--tidy": "tidy.svg",
        "--mermaid": "page.mmd",
        "--drawio": "a.drawio",
        "--excalidraw": "a.excalidraw",
    }
    outputs = ["--svg", tmp_path / "out", *(f"{option}={tmp_path / name}" for option, name in files.items())]
    objects = json.loads(ink("read", "diagram", path, *outputs))["objects"]
    ends = [
        " ".join(objects[record[end]]["category"] for end in ("source", "target"))
        for record in objects
        if "source" in record
    ]
    assert sorted(ends) == sorted(name for name in PAGE if " " in name)
    assert {*re.findall(r'data-name="(\w+)"', (tmp_path / "out/page.0.svg").read_text())} == {
        record["category"] for record in objects
    }

    mermaid = ink("read", path, "--mermaid")
    assert mermaid == (tmp_path / "page.mmd").read_text()
    names = dict(re.findall(r'(n\d)\W+"(\w+)', mermaid))
    assert sorted(f"{names[a]} {names[b]}" for a, b in re.findall(r"(n\d) --> (n\d)", mermaid)) == sorted(
        ends
    )

    (tidy,) = read_drawings(tmp_path / "tidy.svg")
    box = tidy.strokes[tidy.parts.index("box")]
    assert (len(box), len({*box[:, 0]}), len({*box[:, 1]})) == (5, 2, 2)
    assert graph(InkRecognizer.builtin("diagram").detect(tidy)) == sorted(PAGE)

    assert len(ElementTree.parse(tmp_path / "a.drawio").findall(".//mxCell[@source][@target]")) == len(ends)
    elements = json.loads((tmp_path / "a.excalidraw").read_text())["elements"]
    assert sum(bool(element.get("endBinding")) for element in elements) == len(ends)

    ink("read", path, *outputs)
    for option, name in files.items():
        (tmp_path / name).write_text("mine")
        assert "so it is kept" in ink("read", path, option, tmp_path / name, status=2)
        assert (tmp_path / name).read_text() == "mine"


def test_real_flowcharts_are_read(shared_data):
    from bench.ink_pages import halves, score

    figures = score(InkRecognizer.builtin("diagram"), halves(shared_data / "ink")[1][::3])
    assert figures["shape"] > 0.92
    assert figures["arrow"] > 0.9
    assert figures["ends"] > 0.9
    pictures = score(InkRecognizer.builtin("diagram"), halves(shared_data / "ink")[1][::6], as_pictures=True)
    assert pictures["arrow"] > 0.88


def test_a_recogniser_of_format_1_still_opens():
    """The sample was written by version 0.2.0, and must never be written again."""
    found = InkRecognizer.load(Path(__file__).with_name("flow.v1.inkrecognizer")).detect(draw_page(9))
    assert graph(found) == sorted(" ".join(RENAMED.get(word, word) for word in name.split()) for name in PAGE)
