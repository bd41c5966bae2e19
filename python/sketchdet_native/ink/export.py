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

PAGE_PX, MARGIN_PX, LEGEND_PX, LINE_PX = 480, 12, 240, 22
SVG_NAMESPACE = "http://www.w3.org/2000/svg"
BACKGROUND_COLOUR = "#c8c8c8"
COLOURS = ("#1f5fd6", "#8e35c9", "#8a5a2b", "#1a9641", "#111111", "#f28e00", "#d7191c", "#00a5b5", "#e061a8")
LABELLED_LINES = FileKind(
    "a file of labelled Quick, Draw! lines",
    lambda file: {"drawing", "parts"} <= json.loads(file.readline(limits.DOCUMENT_BYTES.most)).keys(),
)


def to_record(drawing: Drawing) -> dict[str, Any]:
    """The drawing as one line of a Quick, Draw! file would hold it, with its "parts", times and extras."""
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
        "objects": [each._asdict() for each in drawing.objects] or None,
    }
    return {key: value for key, value in record.items() if value is not None} | drawing.extras


def to_json(objects: Sequence[InkObject]) -> list[dict[str, Any]]:
    """The objects of one page. An arrow's "source" and "target" are indices into the list, or None."""
    places = {id(each): index for index, each in enumerate(objects)}
    records = [each.to_json() for each in objects]
    for record, each in zip(records, objects, strict=True):
        if each.category == ARROW:
            record |= {"source": places.get(id(each.source)), "target": places.get(id(each.target))}
    return records


def to_svg(
    named: Sequence[tuple[Stroke, str]],
    legend: Sequence[str],
    background: Sequence[Stroke] = (),
    width_px: float = 2.5,
    numbered: Sequence[tuple[float, float]] = (),
) -> bytes:
    """Named strokes in one group and colour per name, over grey ones. `legend` fixes each name's colour.

    The `numbered` points get the numbers from 1.
    """
    points = np.concatenate([*(stroke for stroke, _ in named), *background] or [np.zeros((1, 2))])
    corner = points.min(0)
    side = np.ptp(points, axis=0).max() or 1.0
    shown = [name for name in legend if any(name == own for _, own in named)]
    width, height = PAGE_PX + LEGEND_PX, max(PAGE_PX, LINE_PX * len(shown)) + 2 * MARGIN_PX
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
        add([stroke for stroke, own in named if own == name], text, colour)
        place = {"x": str(PAGE_PX + 3 * MARGIN_PX), "y": str(MARGIN_PX + LINE_PX * (row + 1))}
        font = {"font-family": "sans-serif", "font-size": "15"}
        SubElement(page, "text", place | font, fill=colour).text = f"\N{BLACK SQUARE} {text}"
    for number, point in enumerate(numbered, 1):
        x, y = (point - corner) / side * PAGE_PX + MARGIN_PX
        SubElement(page, "text", {"x": f"{x:.1f}", "y": f"{y - 1:.1f}", "font-size": "9"}).text = str(number)
    return finish_svg(page)


def objects_to_svg(drawing: Drawing, objects: Sequence[InkObject], categories: Sequence[str]) -> bytes:
    """A page coloured by category, with the numbers that the nodes have in a Mermaid graph."""
    names = {index: each.category for each in objects for index in each.strokes}
    others = [stroke for index, stroke in enumerate(drawing.strokes) if index not in names]
    named = [(drawing.strokes[index], name) for index, name in names.items()]
    return to_svg(named, categories, others, 1.5, [node.box[:2] for node in numbered_nodes(objects)])


def finish_svg(page: Element) -> bytes:
    """The file for an <svg> element, marked as one that may be written over."""
    page.attrib |= {"xmlns": SVG_NAMESPACE, "style": "background:white"}
    page.attrib |= {"stroke-linecap": "round", "stroke-linejoin": "round"}
    page.insert(0, Comment(MARK))
    svg: bytes = tostring(page, encoding="utf-8")
    return svg


def _colour(index: int) -> str:
    if index < len(COLOURS):
        return COLOURS[index]
    return "#" + bytes(round(255 * level) for level in colorsys.hsv_to_rgb(0.382 * index % 1, 0.8, 0.7)).hex()
