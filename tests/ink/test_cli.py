import json
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sketchdet_native.cli import main
from sketchdet_native.ink import InkModel
from sketchdet_native.ink.export import to_record, to_svg
from sketchdet_native.io.pen_drawing import Drawing
from sketchdet_native.io.vector import read_drawings


def ink(*arguments, status=0):
    result = CliRunner().invoke(main, ["ink", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def write(path, drawings):
    path.write_text("".join(json.dumps(to_record(drawing)) + "\n" for drawing in drawings))
    return path


@pytest.mark.usefixtures("brief_training")
def test_train_then_label(carts, tmp_path):
    ink("train", write(tmp_path / "carts.ndjson", carts), "-o", tmp_path / "cart.inkmodel")
    plain = write(tmp_path / "plain.ndjson", [Drawing(carts[0].strokes)])
    output = ink(
        "label", tmp_path / "cart.inkmodel", plain, "--json", "--svg", tmp_path, "-o", tmp_path / "o.ndjson"
    )
    assert lines(output) == [{"file": str(plain), "drawing": 0, "name": None, "parts": list(carts[0].parts)}]
    assert read_drawings(tmp_path / "o.ndjson")[0].parts == carts[0].parts
    assert sorted(read_drawings(tmp_path / "plain.0.svg")[0].parts) == sorted(carts[0].parts)


@pytest.mark.parametrize("template", ['<g id="{0}" stroke="black">{1}</g>', '<g stroke="{0}">{1}</g>'])
@pytest.mark.usefixtures("brief_training")
def test_svg_groups_or_colours_are_labels(carts, tmp_path, template):
    labels = ["#ff0000", "#00ff00", "#0000ff", "#00ffff"] if "id" not in template else list("abcd")
    for number, drawing in enumerate(carts[:4]):
        paths = [
            f'<polyline points="{" ".join(map(str, (stroke + 60).ravel()))}"/>' for stroke in drawing.strokes
        ]
        groups = "".join(map(template.format, labels, paths))
        (tmp_path / f"{number}.svg").write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" fill="none">{groups}</svg>'
        )
    ink("train", tmp_path, "-o", tmp_path / "cart.inkmodel", "--category", "cart")
    assert InkModel.load(tmp_path / "cart.inkmodel").label(carts[9]) == labels


def test_detect_ranks_a_collection_and_extracts_only_the_object(figures, tmp_path):
    house = figures["house"]
    both = Drawing([*(stroke + np.array([200, 0]) for stroke in figures["body"].strokes), *house.strokes])
    path = write(tmp_path / "all.ndjson", [figures["face"], both, figures["flower"]])
    assert [len(line["objects"]) for line in lines(ink("detect", "house", path, "--json"))] == [0, 1, 0]
    output = ink("detect", "house", path, "--json", "--top", 2, "--min-score", 0)
    assert lines(output)[0]["drawing"] == 1
    assert "all.ndjson, drawing 1" in ink("detect", "house", path, "--extract", tmp_path / "houses.ndjson")
    (extracted,) = read_drawings(tmp_path / "houses.ndjson")
    assert extracted.parts == house.parts
    assert all(map(np.array_equal, extracted.strokes, house.strokes))
    ink("detect", "house", path, "--also", "body", "--svg", tmp_path / "pictures")
    assert {"house: roof", "body: head"} < set(read_drawings(tmp_path / "pictures/all.1.svg")[0].parts)


def test_a_bad_file_is_reported_and_the_others_are_done(figures, tmp_path):
    (tmp_path / "bad.ndjson").write_text('{"drawing": [[[0, NaN], [0, 1]]]}')
    good = write(tmp_path / "good.ndjson", [figures["face"]])
    bad, done = lines(ink("detect", "face", tmp_path / "bad.ndjson", good, "--json", status=1))
    assert "NaN" in bad["error"]
    assert done["objects"][0]["category"] == "face"


def test_wrong_calls_get_one_line_and_lose_no_input(figures, tmp_path):
    path = write(tmp_path / "face.ndjson", [Drawing(figures["face"].strokes)] * 3)
    before = path.read_bytes()
    assert "is one of the inputs" in ink("label", "face", path, "-o", path, status=2)
    assert "neither a file nor a built-in" in ink("label", "fase", path, status=2)
    named = write(tmp_path / "named.ndjson", [figures["face"]])
    output = ink("train", named, path, "-o", tmp_path / "m", status=1)
    assert "face.ndjson, drawing 0: has no part names" in output
    assert path.read_bytes() == before


def test_eval_scores_labels_and_overlays_and_draws_them(figures, tmp_path):
    path = write(tmp_path / "all.ndjson", figures.values())
    assert lines(ink("eval", "face", path, "--json"))[0]["mean"] == {"P": 1, "C": 1}
    output = ink("eval", "house", path, "--overlays", 12, "--sizes", 0.2, 0.4, "--plot", tmp_path, "--json")
    assert lines(output)[0]["mean"]["equal_error_recall"] > 0.5
    for name in ("curves.png", "house.confusion.png"):
        with Image.open(tmp_path / name) as picture:
            assert np.ptp(picture) > 0


def test_a_part_name_stays_text_in_svg():
    name = '</text><script>"&\x00'
    page = ElementTree.fromstring(to_svg([(np.zeros((1, 2)), name)], [name]))
    assert [element.tag.split("}")[1] for element in page.iter()] == ["svg", "g", "polyline", "text"]
    assert name[:-1] in page[-1].text


def test_label_keeps_times_and_every_other_key(tmp_path):
    strokes = [
        [[0, 9, 9, 0, 0], [0, 0, 8.5, 8, 0], [0, 10, 25, 31, 40]],
        [[0, 4, 9], [0, -5, 0], [90, 95, 99]],
    ]
    record = {"word": "hut", "key_id": 17, "countrycode": "NZ", "recognized": None, "drawing": strokes}
    (tmp_path / "raw.ndjson").write_text(json.dumps(record))
    ink("label", "house", tmp_path / "raw.ndjson", "-o", tmp_path / "named.ndjson")
    written = (tmp_path / "named.ndjson").read_text()
    assert json.loads(written) == record | {"parts": ["building", "roof"]}
    assert json.dumps(strokes) in written
