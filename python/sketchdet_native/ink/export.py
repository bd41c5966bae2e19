"""Write drawings: as SVG coloured by part, and as Quick, Draw! records that training reads back."""

import colorsys
import json
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Comment, Element, SubElement, tostring

import numpy as np

from ..io import limits
from ..io.output import MARK, FileKind
from ..io.pen_drawing import Drawing, Stroke
from .results import ARROW, InkObject, numbered_nodes

PAGE_PX = 480  # The drawing's longer side in an SVG picture.
MARGIN_PX = 12
LEGEND_WIDTH_PX = 240
LEGEND_ROW_PX = 22
SVG_NAMESPACE = "http://www.w3.org/2000/svg"
BACKGROUND_COLOUR = "#c8c8c8"
COLOURS = ("#1f5fd6", "#8e35c9", "#8a5a2b", "#1a9641", "#111111", "#f28e00", "#d7191c", "#00a5b5", "#e061a8")
LABELLED_LINES = FileKind(
    "a file of labelled Quick, Draw! lines",
    lambda file: {"drawing", "parts"} <= json.loads(file.readline(limits.DOCUMENT_BYTES.most)).keys(),
)


def to_record(drawing: Drawing) -> dict[str, Any]:
    """The drawing as a Quick, Draw! record, with its "parts", "objects", times and extras.

    `json.dumps` of it is one line of an .ndjson file, which `read_drawings` reads back.
    """
    strokes = drawing.strokes
    if drawing.channels:
        strokes = tuple(np.c_[xy, more[:, :1]] for xy, more in zip(strokes, drawing.channels, strict=True))
    record = {
        "word": drawing.category,
        "key_id": drawing.name,
        "drawing": [
            [[int(value) if value.is_integer() else value for value in row] for row in stroke.T.tolist()]
            for stroke in strokes
        ],
        "parts": drawing.parts and list(drawing.parts),
        "objects": [drawn._asdict() for drawn in drawing.objects] or None,
    }
    return {key: value for key, value in record.items() if value is not None} | drawing.extras


def to_json(objects: Sequence[InkObject]) -> list[dict[str, Any]]:
    """The objects of one page. An arrow's "source" and "target" are indices into the list, or None."""
    places = {id(found): index for index, found in enumerate(objects)}
    records = [found.to_json() for found in objects]
    for record, found in zip(records, objects, strict=True):
        if found.category == ARROW:
            record |= {"source": places.get(id(found.source)), "target": places.get(id(found.target))}
    return records


def to_svg(
    named: Sequence[tuple[Stroke, str]],
    legend: Sequence[str],
    background: Sequence[Stroke] = (),
    width_px: float = 2.5,
    numbered: Sequence[tuple[float, float]] = (),
) -> bytes:
    """The bytes of an SVG picture in which strokes are coloured by name, with a legend.

    named: pairs of a stroke and its name, such as `list(zip(drawing.strokes, drawing.parts))`.
    legend: all names. A name's position here sets its colour, so one legend keeps several pictures alike.
    background: strokes to draw in grey.
    width_px: the width of the lines.
    numbered: points at which to write 1, 2, 3 and so on.
    """
    points = np.concatenate([*(stroke for stroke, _ in named), *background] or [np.zeros((1, 2))])
    corner = points.min(0)
    side = np.ptp(points, axis=0).max() or 1.0
    shown = [name for name in legend if any(name == label for _, label in named)]
    width, height = PAGE_PX + LEGEND_WIDTH_PX, max(PAGE_PX, LEGEND_ROW_PX * len(shown)) + 2 * MARGIN_PX
    page = Element("svg", viewBox=f"0 0 {width} {height}")

    def add(strokes: Sequence[Stroke], name: str, colour: str) -> None:
        style = {"data-name": name, "stroke": colour, "stroke-width": str(width_px), "fill": "none"}
        group = SubElement(page, "g", style)
        for stroke in strokes:
            placed = (stroke - corner) / side * PAGE_PX + MARGIN_PX
            pairs = [f"{x:.2f},{y:.2f}" for x, y in placed.tolist()]
            SubElement(group, "polyline", points=" ".join(pairs if len(pairs) > 1 else pairs * 2))

    if background:
        add(background, "background", BACKGROUND_COLOUR)
    for row, name in enumerate(shown):
        colour = _colour(legend.index(name))
        text = "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in name)
        add([stroke for stroke, label in named if label == name], text, colour)
        place = {"x": str(PAGE_PX + 3 * MARGIN_PX), "y": str(MARGIN_PX + LEGEND_ROW_PX * (row + 1))}
        font = {"font-family": "sans-serif", "font-size": "15"}
        SubElement(page, "text", place | font, fill=colour).text = f"\N{BLACK SQUARE} {text}"
    for number, point in enumerate(numbered, 1):
        x, y = (point - corner) / side * PAGE_PX + MARGIN_PX
        SubElement(page, "text", {"x": f"{x:.1f}", "y": f"{y - 1:.1f}", "font-size": "9"}).text = str(number)
    return finish_svg(page)


def objects_to_svg(drawing: Drawing, objects: Sequence[InkObject], categories: Sequence[str]) -> bytes:
    """A page coloured by category, with the numbers that the nodes have in a Mermaid graph."""
    names = {index: found.category for found in objects for index in found.strokes}
    others = [stroke for index, stroke in enumerate(drawing.strokes) if index not in names]
    named = [(drawing.strokes[index], name) for index, name in names.items()]
    return to_svg(named, categories, others, 1.5, [node.box[:2] for node in numbered_nodes(objects)])


def finish_svg(page: Element) -> bytes:
    """The bytes of an <svg> element, with the mark that lets a later run replace the file."""
    page.attrib |= {"xmlns": SVG_NAMESPACE, "style": "background:white"}
    page.attrib |= {"stroke-linecap": "round", "stroke-linejoin": "round"}
    page.insert(0, Comment(MARK))
    svg: bytes = tostring(page, encoding="utf-8")
    return svg


def _colour(index: int) -> str:
    if index < len(COLOURS):
        return COLOURS[index]
    return "#" + bytes(round(255 * level) for level in colorsys.hsv_to_rgb(0.382 * index % 1, 0.8, 0.7)).hex()
