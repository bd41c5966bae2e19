import json
import pickle

import numpy as np
import pytest

from sketchdet_native import InputError, LimitError
from sketchdet_native.io import limits
from sketchdet_native.io.pen_drawing import Drawing
from sketchdet_native.io.vector import is_vector_file, iter_drawings, read_drawings

STROKES = [[[1, 2], [4, 6], [5, 5]], [[9, 9]]]
STROKE3 = np.array([[1, 2, 0], [3, 4, 0], [1, -1, 1], [4, 4, 1]], np.int16)
RECORD = {"word": "Schwän", "key_id": "7", "drawing": [[[1, 4, 5], [2, 6, 5], [0, 10, 20]], [[9], [9]]]}
LINE = json.dumps(RECORD, ensure_ascii=False)


def points(drawing):
    return [stroke.tolist() for stroke in drawing.strokes]


def test_a_drawing_keeps_its_own_unchangeable_copy():
    stroke = np.zeros((2, 2))
    drawing = Drawing([stroke], parts=["eye"])
    stroke += 1
    assert not drawing.strokes[0].any()
    with pytest.raises(ValueError, match="read-only"):
        drawing.strokes[0][0] = 1
    with pytest.raises(AttributeError):
        drawing.parts = None
    assert pickle.loads(pickle.dumps(drawing)).parts == ("eye",)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"strokes": "a.svg"}, "list of"),
        ({"strokes": [[[1, 2, 3], [4, 5, 6]]]}, "rows of x, y and time, or Quick, Draw!"),
        ({"strokes": [[[1, 2]], []]}, "stroke 1: "),
        ({"strokes": [[[1, 2], [3]]]}, "differ in length"),
        ({"strokes": [[[1, np.nan]]]}, "NaN"),
        ({"strokes": [[[1, "2"]]]}, "only numbers"),
        ({"strokes": [[[1, 1e300]]]}, "limit"),
        ({"strokes": [np.broadcast_to(0.0, (10**10, 2))]}, "2,000,000 points"),
        ({"strokes": STROKES, "parts": ["eye"]}, "1 names for 2 strokes"),
        ({"strokes": STROKES, "parts": "ab"}, "list of names"),
        ({"strokes": STROKES, "objects": [{"category": "cat", "strokes": [2]}]}, "not among the 2"),
        ({"strokes": STROKES, "objects": [{"strokes": [0]}]}, "category"),
    ],
)
def test_bad_drawings_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Drawing(**arguments)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [LINE, f"\n{LINE}\r\n\r\n", f"[{LINE}]", f"[{LINE}\n]", json.dumps(RECORD, indent=2)]
)
def test_quick_draw_in_every_layout(read_text, text, encoding):
    drawing = read_text(text, ".json", encoding)
    assert (points(drawing), drawing.category, drawing.name) == (STROKES, "Schwän", "7")


def test_labels_are_read(read_text):
    labels = {"parts": ["neck", "eye"], "objects": [{"category": "swan", "strokes": [1, 0]}]}
    drawing = read_text(json.dumps(RECORD | labels), ".ndjson")
    assert (drawing.parts, drawing.objects) == (("neck", "eye"), (("swan", (1, 0)),))


def test_lines_stream_and_a_bad_one_is_named(tmp_path):
    (tmp_path / "a.ndjson").write_text(f"{LINE}\n{LINE}\n{LINE[:30]}", "utf-8")
    drawings = iter_drawings(tmp_path / "a.ndjson")
    assert points(next(drawings)) == points(next(drawings)) == STROKES
    with pytest.raises(InputError, match=r"a\.ndjson, line 3: .*cut off"):
        next(drawings)


def test_only_reading_at_once_is_limited_in_total(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "COLLECTED_STROKES", limits.COLLECTED_STROKES._replace(most=5))
    (tmp_path / "a.ndjson").write_text(f"{LINE}\n" * 3, "utf-8")
    assert len(list(iter_drawings(tmp_path / "a.ndjson"))) == 3
    with pytest.raises(LimitError, match="iter_drawings"):
        read_drawings(tmp_path / "a.ndjson")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("[]", "no lines"),
        ('{"drawing": []}', "no lines"),
        ('{"images": []}', "not a Quick, Draw! record"),
        ('{"drawing": [[[1, 2], [3]]]}', "one length"),
        ('{"drawing": [[[1], [null]]]}', "lists of numbers"),
        ('{"drawing": [[[1], [NaN]]]}', "NaN"),
        pytest.param("[" * 100_000, "damaged", id="nested"),
    ],
)
def test_bad_quick_draw_files_are_refused_with_the_cause(read_text, text, cause):
    with pytest.raises(InputError, match=rf"drawing\.ndjson.*{cause}"):
        read_text(text, ".ndjson")


def test_stroke3_arrays_alone_stacked_padded_and_zipped(tmp_path):
    padded = np.pad(STROKE3, ((0, 3), (0, 0)))
    np.save(tmp_path / "a.npy", np.asfortranarray(STROKE3, ">f4"))
    np.savez_compressed(tmp_path / "a.npz", one=STROKE3, stack=[padded, padded])
    drawings = read_drawings(tmp_path / "a.npy") + read_drawings(tmp_path / "a.npz")
    assert [points(drawing) for drawing in drawings] == [STROKES] * 4
    assert points(Drawing.from_stroke3(STROKE3[:2])) == [STROKES[0][:2]]


def test_pickled_cut_off_and_other_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", train=np.array([STROKE3, STROKE3[:2]], object))
    np.save(tmp_path / "times.npy", STROKE3 + 5)
    np.save(tmp_path / "flat.npy", np.zeros(784))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "times.npy").read_bytes()[:-6])
    causes = {
        "pickled.npz": "pickled",
        "times.npy": "third column",
        "flat.npy": "shape",
        "cut.npy": "cut off",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.*: .*{cause}"):
            read_drawings(tmp_path / name)


def test_a_picture_is_no_vector_file():
    assert is_vector_file("A.SVG")
    with pytest.raises(InputError, match=r"a\.png: not a vector drawing"):
        read_drawings("a.png")


def test_every_real_file_gives_lines_but_the_one_that_has_none(shared_data):
    paths = sorted((shared_data / "formats").glob("*/*"))
    (text_only,) = (path for path in paths if path.name == "vpype_text_element.svg")
    with pytest.raises(InputError, match="only text"):
        read_drawings(text_only)
    assert all(drawing.strokes for path in paths if path != text_only for drawing in read_drawings(path))
