import dataclasses
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchdet_native.errors import InputError, OptionError
from sketchdet_native.io.vector import read_drawings
from sketchdet_native.sketch import Contour, Sketch, as_sketch
from tests.sketch.figures import ANIMAL, BRACKET, MUG, arc, loop, misfit

SQUARE = loop((0, 0), (100, 0), (100, 100), (0, 100))


def test_clean_strokes_are_kept_exactly():
    body, handle = Sketch.from_strokes(MUG).contours
    assert body == Contour(MUG[0][:-1], True)
    assert handle == Contour(MUG[1], False)


def test_a_thin_wall_keeps_both_sides():
    assert len(Sketch.from_strokes([arc(0, 0, 100), arc(0, 0, 98)]).contours) == 2


@given(st.permutations(range(len(ANIMAL) - 1)), st.lists(st.booleans(), min_size=16, max_size=16))
def test_separate_edges_join_in_any_order_and_direction(order, flips):
    edges = [ANIMAL[k : k + 2][:: -1 if flip else 1] for k, flip in zip(order, flips, strict=True)]
    (contour,) = Sketch.from_strokes(edges).contours
    assert contour.closed
    assert sorted(contour.points.tolist()) == sorted(ANIMAL[:-1].tolist())


@pytest.mark.parametrize(
    "strokes",
    [
        [[(2, 0), (98, 0)], [(100, 2), (100, 45)], [(100, 55), (100, 100), (0, 100), (0, 2)]],
        [[(-7, 0), (107, 0)], [(100, -7), (100, 107)], [(107, 100), (-7, 100)], [(0, 107), (0, -7)]],
        [[(-6, 0), (100, 0), (100, 100), (0, 100), (0, -7)]],
        [SQUARE, [(10, 1), (50, -1), (90, 1)]],
        [[(20, 0), (100, 0), (100, 100), (0, 100), (0, 0), (20, 1), (70, 1.5)]],
        [SQUARE, SQUARE[::-1]],
        [SQUARE, [(50, 50)], [(300, 300), (301, 300)]],
    ],
    ids=["gaps", "overshoots", "own overshoot", "doubled", "past its start", "duplicate", "specks"],
)
def test_a_careless_square_becomes_one_loop(strokes):
    sketch = Sketch.from_strokes(strokes)
    assert [contour.closed for contour in sketch.contours] == [True]
    assert misfit(sketch, [SQUARE]).max() < 2


def test_an_open_shape_stays_open():
    assert Sketch.from_strokes([SQUARE[:4]]).contours == (Contour(SQUARE[:4], False),)


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [([], "blank"), ([[(1, 1), (1, 1)]], "blank"), ([[(0, 0), (np.nan, 1)]], "NaN"), (SQUARE, "shape")],
)
def test_bad_strokes_are_refused(strokes, cause):
    with pytest.raises(InputError, match=cause):
        Sketch.from_strokes(strokes)


def test_a_sketch_is_a_frozen_value():
    sketch = Sketch.from_strokes([BRACKET])
    assert (sketch.box, sketch.origin) == ((40, 50, 250, 240), (145, 145))
    assert sketch.diagonal == pytest.approx(np.hypot(210, 190))
    picked = pickle.loads(pickle.dumps(sketch.with_origin(1, 2)))
    assert picked.origin == (1, 2)
    assert {picked.with_origin(145, 145)} == {sketch}
    assert not picked.contours[0].points.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        sketch.origin = (0, 0)
    with pytest.raises(OptionError, match="origin"):
        sketch.with_origin(np.nan, 0)


def test_a_vector_file_must_hold_one_drawing(tmp_path):
    path, line = tmp_path / "square.ndjson", json.dumps({"drawing": [SQUARE.T.tolist()]}) + "\n"
    path.write_text(line)
    assert as_sketch(path) == Sketch.from_strokes([SQUARE])
    path.write_text(2 * line)
    with pytest.raises(InputError, match=r"square\.ndjson: holds several drawings"):
        as_sketch(path)
    assert Sketch.typical(path) == Sketch.from_strokes([SQUARE])


def test_the_order_of_a_doodles_strokes_changes_nothing(shared_data):
    paths = list(shared_data.glob("photos/ethz/freehand/*/*"))
    assert len(paths) == 15
    for path in paths:
        strokes = read_drawings(path)[0].strokes
        backwards = Sketch.from_strokes(strokes[::-1])
        assert misfit(as_sketch(path), [contour.path for contour in backwards.contours]).max() < 0.1
