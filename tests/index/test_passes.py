import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sketchdet_native as sd
from sketchdet_native.backends import load_backend
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.index import edge_table, first_pass, lines, second_pass
from tests.index.collection import ANIMALS, box, picture
from tests.sketch.figures import dense

OUTLINE = ANIMALS["animal-large.jpg"]
KERNELS = load_backend("native")


@pytest.fixture(scope="module")
def found():
    return lines.unpack_lines(lines.find_lines(picture(OUTLINE), KERNELS), 320, 240)


@pytest.fixture(scope="module")
def model(animal):
    return sd.Detector(animal).models["object"][0]


def test_stored_lines_lie_on_the_outline(found):
    ends = found.ends[found.strength > 0.5].reshape(-1, 2) * 400
    distances = np.linalg.norm(ends[:, None] - dense([OUTLINE], 0.5), axis=2).min(axis=1)
    assert len(ends) > 30
    assert np.median(distances) < 1


def test_clutter_cannot_make_a_photo_take_30_kb():
    squares = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    assert 25_000 < len(lines.find_lines(squares, KERNELS)) + edge_table.TABLE_BYTES < 29_000


@given(st.integers(1, 20_000), st.integers(1, 20_000))
def test_layers_lie_apart_on_the_page(width, height):
    page = np.zeros((edge_table.ROWS, edge_table.COLUMNS), int)
    places = edge_table.places(width, height)
    for top, left, rows, columns, _ in places:
        page[top : top + rows, left : left + columns] += 1
    assert np.count_nonzero(page) == sum(place.rows * place.columns for place in places)
    assert places[0].diagonal >= 80


def test_the_batched_scan_equals_a_plain_sum(found, model):
    table = edge_table.make_table(found, 320, 240)
    grades = (np.frombuffer(table, np.uint8) >> np.array([[0], [2], [4], [6]]) & 3).reshape(8, -1)
    grades = np.pad(grades, ((0, 0), (5000, 5000)))
    expected = max(
        sum(np.roll(grades[k], -offset) for k, offset in runs).max() / (3 * size.runs) - size.handicap
        for size in first_pass.RANKING.sizes
        for runs in first_pass._templates(model, size, first_pass.RANKING)
    )
    scores = first_pass.Scanner(model, first_pass.RANKING).scores([bytes(len(table))] * 2 + [table])
    assert scores[2] == pytest.approx(expected)
    assert scores[0] < 0.1 < 0.5 < expected


def test_the_best_window_is_on_the_object_and_only_it_traces_well(found, model):
    table = edge_table.make_table(found, 320, 240)
    best = max(next(first_pass.Scanner(model, first_pass.PLACING).windows([table], [(320, 240)])))
    low, high = np.reshape(box(OUTLINE), (2, 2)) / 400
    assert np.allclose((best.x, best.y), (low + high) / 2, atol=0.06)
    assert best.size == pytest.approx(np.hypot(*high - low), rel=0.2)
    windows = [(found, best._replace(size=0.2))] * 10 + [(found, best)]
    *wrong, right = second_pass.trace_windows(model, windows, EFFORTS["balanced"], KERNELS)
    assert max(wrong) < 0 < right
