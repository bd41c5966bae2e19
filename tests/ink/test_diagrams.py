"""What real diagrams hold besides plain shapes and arrows."""

import json

import numpy as np
import pytest

from sketchdet_native import Drawing, InkRecognizer
from sketchdet_native.evaluation import box_iou
from sketchdet_native.ink.results import DIAGRAM_CATEGORIES


def line(*corners):
    """With a point every 2 units, and a slight waver."""
    corners = np.array(corners, float) @ (1, 1j)
    along = np.append(0, np.abs(np.diff(corners)).cumsum())
    steps = np.linspace(0, along[-1], int(along[-1] / 2) + 2)
    points = np.interp(steps, along, corners) + 0.7 * np.sin(steps / 23) + 0.7j * np.sin(steps / 31)
    return np.column_stack([points.real, points.imag])


def box(left, top, right, bottom):
    return line((left, top), (right, top), (right, bottom), (left, bottom), (left, top))


def circle(x, y, radius):
    turn = np.linspace(0, 2 * np.pi, 50)
    return np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])


def dashes(stroke):
    return [stroke[start : start + 8] for start in range(0, len(stroke) - 4, 13)]


def head(x, y, way):
    return line(*((z.real, z.imag) for z in x + 1j * y - way * np.array([13 + 8j, 0, 13 - 8j])))


def read(strokes, name="diagram"):
    return InkRecognizer.builtin(name).detect(Drawing(strokes))


def categories(found):
    return sorted(thing.category for thing in found)


def connections(found):
    """The top left corners of each arrow's source and target, to the nearest ten."""
    arrows = (thing for thing in found if thing.category == "arrow")
    return sorted(
        [round(x, -1) for end in (arrow.source, arrow.target) for x in end.box[:2]] for arrow in arrows
    )


@pytest.mark.parametrize("size", [(400, 30), (300, 16), (25, 300)])
def test_a_thin_box_is_a_box(size):
    assert categories(read([box(0, 0, *size)])) == ["box"]


def test_a_dashed_box_and_a_dashed_arrow_are_each_one_object():
    arrow = [*dashes(line((164, 50), (336, 50))), head(336, 50, 1)]
    found = read([*dashes(box(0, 0, 160, 100)), *arrow, box(340, 0, 500, 100)])
    assert categories(found) == ["arrow", "box", "box"]
    assert connections(found) == [[0, 0, 340, 0]]


def test_crossing_arrows_keep_their_ends():
    nodes = [box(0, 150, 100, 210), box(400, 150, 500, 210), box(200, 0, 300, 60), box(200, 300, 300, 360)]
    arrows = [
        line((103, 180), (397, 180)),
        head(397, 180, 1),
        line((250, 63), (250, 297)),
        head(250, 297, 1j),
    ]
    assert connections(read(nodes + arrows)) == [[0, 150, 400, 150], [200, 0, 200, 300]]


def test_an_arrow_may_return_to_its_source():
    turn = np.linspace(0, np.pi, 30)
    loop = np.column_stack([80 - 30 * np.cos(turn), -2 - 60 * np.sin(turn)])
    onward = [line((163, 40), (257, 40)), head(257, 40, 1), box(260, 0, 420, 80)]
    found = read([box(0, 0, 160, 80), loop, head(110, -2, 1j), *onward])
    assert connections(found) == [[0, 0, 0, 0], [0, 0, 260, 0]]


def test_marks_belong_to_their_shapes_and_a_frame_holds_its_lane():
    clock = [circle(80, 100, 24), circle(80, 100, 18), line((80, 88), (80, 100), (90, 100))]
    gate = [line((200, 70), (230, 100), (200, 130), (170, 100), (200, 70))]
    gate += [line((191, 91), (209, 109)), line((209, 91), (191, 109))]
    arrows = [
        line((106, 100), (167, 100)),
        head(167, 100, 1),
        line((200, 133), (200, 257)),
        head(200, 257, 1j),
    ]
    frame = [box(0, 0, 520, 400), line((0, 200), (520, 200))]
    found = read([*clock, *gate, *frame, box(130, 260, 270, 330), *arrows], "whiteboard")
    assert categories(found) == ["arrow", "arrow", "box", "circle", "diamond", "frame"]
    strokes = {thing.category: thing.strokes for thing in found}
    assert [strokes[name] for name in ("circle", "diamond", "frame")] == [(0, 1, 2), (3, 4, 5), (6, 7)]


def test_real_photos_are_read_and_hold_no_doodles(shared_data):
    folder, recognizer = shared_data / "real/diagrams", InkRecognizer.builtin("whiteboard")
    pages = [
        row for row in json.loads((folder / "truth.json").read_text())["images"] if row["split"] == "val"
    ]
    is_found, doodles = [], []
    for page in pages[::6]:
        found = recognizer.detect(folder / page["file"])
        doodles += [thing.category for thing in found if thing.category not in DIAGRAM_CATEGORIES]
        for kind, true in (shape for shape in page["shapes"] if shape[0] != "other"):
            boxes = [thing.box for thing in found if thing.category.replace("pill", "box") == kind]
            is_found.append(bool(boxes) and box_iou(boxes, [true]).max() > 0.5)
    assert np.mean(is_found) > 0.88
    assert doodles == []
