"""Finding the ink in pictures, and tracing it."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from sketchdet_native import InkRecognizer
from sketchdet_native.ink.scans import trace

Y, X = np.indices((700, 1000))


def on_desk(sheet):
    desk = cv2.GaussianBlur(np.random.default_rng(1).normal(90, 40, X.shape), (0, 0), 6, sigmaY=1)
    return np.where((X > 90 + Y / 20) & (X < 930 + Y / 30) & (Y > 40 + X / 50), sheet, desk)


# Each gives the grey level of the paper, and the share of it that the pen leaves.
PAPERS = {
    "squared": (np.where((X % 23 < 2) | (Y % 23 < 2), 140, 215), 0.15),
    "squared, in pencil": (np.where((X % 23 < 1) | (Y % 23 < 1), 190, 215), 0.6),
    "lined": (np.where((Y + X / 60) % 31 < 2, 160, 230), 0.2),
    "dotted": (np.where((X % 25 < 3) & (Y % 25 < 3), 140, 230), 0.2),
    "punched": (np.where(np.hypot(X - 45, Y % 175 - 88) < 14, 20, 235), 0.2),
    "in a scanner's border": (np.pad(np.full((670, 970), 250), 15), 0.1),
    "on a desk": (on_desk(220), 0.25),
    "in a shadow": (np.where(X + Y / 2 > 700, 130, 230), 0.25),
    "blackboard": (np.full(X.shape, 55), 4.0),
}


def photo(paper):
    lit = cv2.GaussianBlur(paper * np.linspace(0.75, 1, paper.shape[1]), (0, 0), 0.7)
    return np.random.default_rng(0).normal(lit, 2).clip(0, 255).astype(np.uint8)


def chart():
    """Where the pen went: a box, and an arrow from there to a circle."""
    drawn = np.zeros(X.shape, np.uint8)
    cv2.rectangle(drawn, (200, 250), (440, 380), 1, 2)
    cv2.arrowedLine(drawn, (444, 315), (646, 315), 1, 2, tipLength=0.12)
    return cv2.circle(drawn, (700, 315), 50, 1, 2)


@pytest.mark.parametrize("name", PAPERS)
def test_only_the_ink_is_traced_and_read_on_any_paper(name):
    paper, share = PAPERS[name]
    drawing = trace(photo(paper * np.where(chart(), share, 1)))
    x, y = np.concatenate(drawing.strokes).astype(int).T
    assert np.percentile(cv2.distanceTransform(1 - chart(), cv2.DIST_L2, 3)[y, x], 98) < 3
    found = {thing.category: thing for thing in InkRecognizer.builtin("whiteboard").detect(drawing)}
    if "text" in found:  # A few of the paper's dots may remain, and pass for writing.
        assert max(np.ptp(drawing.strokes[n], axis=0).max() for n in found.pop("text").strokes) < 4
    assert sorted(found) == ["arrow", "box", "circle"]
    assert (found["arrow"].source, found["arrow"].target) == (found["box"], found["circle"])


@pytest.mark.parametrize("name", PAPERS)
def test_blank_paper_gives_nothing(name):
    assert InkRecognizer.builtin("whiteboard").detect(photo(PAPERS[name][0])) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (17, 33, 3), (40, 40, 4)])
def test_an_empty_picture_of_any_shape_has_no_strokes(shape):
    assert trace(np.zeros(shape, np.uint8)).strokes == ()


def test_a_large_photo_keeps_its_own_coordinates():
    large = cv2.resize(photo(np.where(chart(), 40, 220)), None, fx=4, fy=4)
    points = np.concatenate(trace(large).strokes)
    assert [*points.min(0), *points.max(0)] == pytest.approx([800, 1000, 3000, 1520], abs=8)


def test_a_filled_shape_is_traced_by_its_outline():
    picture = cv2.rectangle(255 - 255 * chart(), (300, 480), (600, 620), 30, cv2.FILLED)
    points = np.concatenate([stroke for stroke in trace(picture).strokes if stroke[0, 1] > 450])
    assert [*points.min(0), *points.max(0)] == pytest.approx([300, 480, 600, 620], abs=5)
    assert np.abs((points - (450, 550)) / (150, 70)).max(1).min() > 0.9


def test_tracing_keeps_dots_and_parts_lines_at_a_fork():
    image = Image.new("L", (200, 200), 255)
    pen = ImageDraw.Draw(image)
    pen.line([20, 20, 180, 20], 0, 3)
    pen.line([100, 20, 100, 180], 0, 3)
    pen.ellipse([148, 98, 152, 102], 0)
    middles = sorted(((stroke[0] + stroke[-1]) / 2).tolist() for stroke in trace(image).strokes)
    assert np.allclose(middles, [(60, 20), (100, 100), (140, 20), (150, 100)], atol=2.5)


@pytest.mark.parametrize(("last_side", "count"), [([(190, 20), (108, 92)], 3), ([(190, 20), (160, 50)], 2)])
def test_tracing_cuts_a_bent_line_only_where_another_falls_just_short_of_it(last_side, count):
    image = Image.new("L", (220, 220), 255)
    pen = ImageDraw.Draw(image)
    pen.line([(20, 20), (100, 100), (100, 200)], 0, 3)
    pen.line(last_side, 0, 3)
    assert len(trace(image).strokes) == count


def test_a_screenshots_pale_fill_is_no_ink():
    image = Image.new("RGB", (600, 300), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle([40, 100, 300, 200], (200, 220, 250), "black", 2)
    pen.line([120, 150, 220, 150], "black", 2)
    extents = sorted(np.ptp(stroke, axis=0).tolist() for stroke in trace(image).strokes)
    assert np.allclose(extents, [(100, 0), (260, 100)], atol=4)
