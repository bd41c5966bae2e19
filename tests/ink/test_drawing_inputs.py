"""The forms in which apps hand over strokes."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

from sketchdet_native import Drawing

POINTS = [[[0, 1], [2, 3], [4, 9], [5, 5]], [[7, 7]], [[1, 0], [3, 0]]]


@pytest.mark.parametrize("extra", [[], [1_700_000_000_000_000_000], [12, 0.5]])
def test_points_may_carry_time_and_pressure(extra):
    drawing = Drawing([[point + extra for point in stroke] for stroke in POINTS])
    assert [stroke.tolist() for stroke in drawing.strokes] == POINTS
    assert (drawing.channels[1][0].tolist() if drawing.channels else []) == extra
    assert pickle.loads(pickle.dumps(drawing)).strokes[1].tolist() == POINTS[1]


@pytest.mark.parametrize("times", [[], [40]])
def test_quickdraw_stroke_lists_are_read(times):
    lists = [np.transpose([point + times for point in stroke]).tolist() for stroke in POINTS]
    assert [stroke.tolist() for stroke in Drawing(lists).strokes] == POINTS


def test_two_point_lines_stay_rows_unless_a_record_says_otherwise():
    assert Drawing([[[0, 1], [2, 3]]]).strokes[0].tolist() == [[0, 1], [2, 3]]
    assert Drawing.from_quickdraw({"drawing": [[[0, 1], [2, 3]]]}).strokes[0].tolist() == [[0, 2], [1, 3]]


@pytest.mark.parametrize("strokes", [POINTS, []])
def test_a_notebook_shows_every_stroke(strokes):
    (path,) = ElementTree.fromstring(Drawing(strokes)._repr_svg_())
    assert path.get("d").count("M") == len(strokes)
