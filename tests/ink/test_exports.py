"""Diagrams for other programs. The objects are given, so nothing here depends on a network."""

import json
import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest

from sketchdet_native import Drawing
from sketchdet_native.ink import InkObject, Span
from sketchdet_native.ink.diagram import to_drawio, to_excalidraw, to_mermaid, to_tidy_svg
from sketchdet_native.ink.export import objects_to_svg

MARGIN = 40


def rectangle(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def zigzag(x, y):
    return [[x, y], [x + 10, y + 20], [x + 20, y], [x + 30, y + 20]]


# The page is 900 long, so the exports only move it by their margin.
THINGS = {
    "frame": ("frame", [rectangle(0, 0, 700, 400), [[0, 330], [700, 330]]]),
    "box": ("box", [rectangle(50, 50, 250, 150)]),
    "diamond": (
        "diamond",
        [[[500, 40], [580, 100], [500, 160], [420, 100], [500, 40]], [[490, 100], [510, 100]]],
    ),
    "slanted": ("parallelogram", [[[760, 220], [900, 220], [870, 300], [730, 300], [760, 220]]]),
    "in box": ("text", [zigzag(100, 90), [[140, 100]]]),
    "on arrow": ("text", [zigzag(320, 70)]),
    "title": ("text", [zigzag(840, 0)]),
    "solid": ("arrow", [[[252, 100], [418, 100]], [[408, 94], [418, 100], [408, 106]]], "box", "diamond"),
    "dashed": (
        "arrow",
        [[[500, y], [500, y + 10]] for y in range(162, 260, 22)]
        + [[[x, 260], [x + 12, 260]] for x in range(510, 740, 22)],
        "diamond",
        "slanted",
    ),
}


@pytest.fixture(scope="module")
def page():
    strokes, objects = [], {}
    for name, (category, lines, *ends) in THINGS.items():
        points = np.concatenate(lines).astype(float)
        spans = tuple(Span(len(strokes) + n, 0, len(line), category) for n, line in enumerate(lines))
        box = (*points.min(0), *points.max(0))
        objects[name] = InkObject(category, 1, box, spans, *(objects[end] for end in ends))
        strokes += lines
    return Drawing(strokes), list(objects.values())


def numbers(element, *names):
    return np.array([float(element.get(name, 0)) for name in names])


def drawio_cells(page):
    root = ElementTree.fromstring(to_drawio(*page)).find("diagram/mxGraphModel/root")
    cells = {cell.get("id"): cell for cell in root}
    assert len(cells) == len(root)
    assert [cell.get("parent") for cell in root[:2]] == [None, root[0].get("id")]
    return cells


def style(cell):
    return dict(entry.partition("=")[::2] for entry in cell.get("style").split(";"))


def test_drawio_has_the_shapes_in_place_and_the_arrows_bound_to_them(page):
    cells = drawio_cells(page)
    solid, dashed = cells["e1"], cells["e2"]
    box, diamond, slanted = (
        cells[name] for name in (solid.get("source"), solid.get("target"), dashed.get("target"))
    )
    assert dashed.get("source") == diamond.get("id")
    assert numbers(box[0], "x", "y", "width", "height") == pytest.approx((90, 90, 200, 100), abs=1)
    assert "rhombus" in style(diamond)
    assert (style(slanted)["shape"], style(slanted)["flipH"]) == ("parallelogram", "0")
    assert float(style(slanted)["size"]) == pytest.approx(30, abs=4)
    assert numbers(style(solid), "exitX", "exitY", "entryX", "entryY") == pytest.approx(
        (1, 0.5, 0, 0.5), abs=0.03
    )
    assert [style(cell)["dashed"] for cell in (solid, dashed, box)] == ["0", "1", "0"]
    (bend,) = dashed.findall("mxGeometry/Array[@as='points']/mxPoint")
    assert numbers(bend, "x", "y") - MARGIN == pytest.approx((500, 260), abs=6)


def test_drawio_keeps_writing_where_it_was_as_a_child_of_its_shape_or_arrow(page):
    cells = drawio_cells(page)
    children = {cell.get("parent"): cell for cell in cells.values() if "shape=image" in cell.get("style", "")}

    def first_point(cell):
        kind, encoded = style(cell)["image"].split(",")
        assert kind == "data:image/svg+xml"
        line = ElementTree.fromstring(b64decode(encoded)).find(".//{*}polyline")
        return np.array(line.get("points").split()[0].split(","), float) - MARGIN

    box = cells[cells["e1"].get("source")]
    inside, label, title = children[box.get("id")], children["e1"], children["1"]
    corner = numbers(box[0], "x", "y") + numbers(inside[0], "x", "y")
    assert corner + first_point(inside) == pytest.approx((100, 90), abs=0.3)
    assert (label[0].get("relative"), label[0].get("x")) == ("1", None)
    corner = np.add((335, 100), MARGIN) + numbers(label[0].find("mxPoint[@as='offset']"), "x", "y")
    assert corner + first_point(label) == pytest.approx((320, 70), abs=2)
    assert numbers(title[0], "x", "y") + first_point(title) == pytest.approx((840, 0), abs=0.3)


def test_an_arrow_that_stops_far_short_is_led_on_to_the_port_that_it_is_bound_to():
    """An editor would move its end there anyway, and its writing would move too."""
    drawing = Drawing([rectangle(700, 0, 900, 100), [[0, 300], [400, 300]]])
    box = InkObject("box", 1, (700, 0, 900, 100), (Span(0, 0, 5, "box"),))
    arrow = InkObject("arrow", 1, (0, 300, 400, 300), (Span(1, 0, 2, "arrow"),), None, box)
    tip = drawio_cells((drawing, [box, arrow]))["e1"].find(".//mxPoint[@as='targetPoint']")
    assert numbers(tip, "x", "y") - MARGIN == pytest.approx((700, 100), abs=3)


def test_excalidraw_binds_arrows_from_both_sides_and_groups_writing(page):
    scene = json.loads(to_excalidraw(*page))
    elements = {element["id"]: element for element in scene["elements"]}
    assert (scene["type"], scene["version"], len(elements)) == ("excalidraw", 2, len(scene["elements"]))
    ends = {}
    for arrow in (elements["e1"], elements["e2"]):
        for binding, point in ((arrow["startBinding"], 0), (arrow["endBinding"], -1)):
            ends[arrow["id"], point] = shape = elements[binding["elementId"]]
            assert {"id": arrow["id"], "type": "arrow"} in shape["boundElements"]
            port = numbers(shape, "x", "y") + numbers(shape, "width", "height") * binding["fixedPoint"]
            assert port == pytest.approx(numbers(arrow, "x", "y") + arrow["points"][point], abs=2)
    assert [shape["type"] for shape in ends.values()] == ["rectangle", "diamond", "diamond", "rectangle"]
    assert [elements[name]["strokeStyle"] for name in ("e1", "e2")] == ["solid", "dashed"]

    def companions(element):
        group = (other for other in elements.values() if other["groupIds"] == element["groupIds"])
        return [(other["x"] - MARGIN, other["y"] - MARGIN) for other in group if other is not element]

    assert companions(ends["e1", 0]) == [(100, 90), (140, 100)]
    assert companions(ends["e1", -1]) == [(490, 100)]
    assert companions(elements["e1"]) == [(320, 70)]
    assert companions(elements["n1"]) == [(0, 330)]  # The frame's lane.
    lines = [element["points"] for element in elements.values() if "points" in element]
    assert all(points[0] == [0, 0] and np.ptp(points, axis=0).max() > 0.1 for points in lines)


def test_mermaid_names_nodes_by_number_and_place_and_the_picture_shows_the_numbers(page):
    assert [line.strip() for line in to_mermaid(page[1]).splitlines()[2:]] == [
        'n4[/"parallelogram 4, right"/]',
        'subgraph n1["frame 1"]',
        'n2{"diamond 2, top"}',
        'n3["box 3, top left"]',
        "end",
        "n2 --> n4",
        "n3 --> n2",
    ]
    picture = objects_to_svg(*page, ["box"]).decode()
    places = {number: float(x) for x, number in re.findall(r'<text x="([\d.]+)"[^>]*>(\d)<', picture)}
    assert sorted(places, key=places.get) == ["1", "3", "2", "4"]


def test_a_category_stays_text():
    node = InkObject('a"]\nclick <b>', 1, (0, 0, 1, 1), (Span(0, 0, 1, "a"),))
    assert to_mermaid([node]).splitlines()[2:] == ['    n1("a#34;#93;#10;click #60;b#62; 1, middle")']
    dot = Drawing([[[0, 0]]])
    assert "click" not in to_tidy_svg(dot, [node]).decode() + to_drawio(dot, [node]) + to_excalidraw(
        dot, [node]
    )


def test_an_empty_page_gives_empty_files():
    assert len(drawio_cells((Drawing([]), []))) == 2
    assert json.loads(to_excalidraw(Drawing([]), []))["elements"] == []
