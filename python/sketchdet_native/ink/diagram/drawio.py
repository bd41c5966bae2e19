"""Write a recognised diagram as a draw.io file: an uncompressed mxGraph model."""

from base64 import b64encode
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ...io.output import MARK, starting_with
from ...io.pen_drawing import Drawing
from ..export import SVG_NAMESPACE
from ..results import FRAME, InkObject
from .geometry import Path, bounds, halfway, within_box
from .layout import Edge, Node, lay_out
from .tidy import INK_PX, add_lines

STYLES = {
    "box": "rounded=0;",
    "diamond": "rhombus;",
    "parallelogram": "shape=parallelogram;perimeter=parallelogramPerimeter;fixedSize=1;",
    "pill": "rounded=1;arcSize=50;",
    "circle": "ellipse;",
    FRAME: "fillColor=none;pointerEvents=0;",
}
UNDRAWN = "fillColor=none;strokeColor=none;"
LAYER = "1"
INK_MARGIN_PX = 2
# draw.io adds attributes to these tags when it saves, so a file that has been edited is never written over.
START = f'<mxfile agent="{MARK}"><diagram id="page" name="Page-1"><mxGraphModel>'
DRAWIO = starting_with("a draw.io file that sketchdet wrote", START.encode())


def to_drawio(drawing: Drawing, objects: Sequence[InkObject]) -> str:
    """The text of a .drawio file, in which arrows are bound to their shapes.

    `objects` are the result of `recognizer.detect(drawing)`. For a photo, get the drawing from
    `ink.scans.trace(photo)`. Handwriting becomes a vector picture that moves with its shape or arrow.
    """
    _, nodes, edges, loose = lay_out(drawing, objects)
    root = Element("root")
    SubElement(root, "mxCell", id="0")
    SubElement(root, "mxCell", {"id": LAYER, "parent": "0"})
    for node in nodes:
        low, high = bounds([node.outline])
        _add_vertex(root, node.name, LAYER, _node_style(node), low, high - low)
        if node.ink:
            _add_ink(root, f"{node.name}-ink", node.name, node.ink, low)
    for edge in edges:
        _add_edge(root, edge)
        if edge.ink:
            # The child of an edge is placed by its offset from the edge's middle.
            geometry = _add_ink(root, f"{edge.name}-ink", edge.name, edge.ink, halfway(edge.shaft))
            SubElement(
                geometry, "mxPoint", {axis: geometry.attrib.pop(axis) for axis in "xy"} | {"as": "offset"}
            )
            geometry.set("relative", "1")
    for number, strokes in enumerate(loose, 1):
        _add_ink(root, f"ink{number}", LAYER, strokes, 0)
    return START + tostring(root, encoding="unicode") + "</mxGraphModel></diagram></mxfile>\n"


def _node_style(node: Node) -> str:
    style = STYLES[node.category] if node.is_drawn else UNDRAWN
    if node.category == "parallelogram":
        slant = (node.outline[0] - node.outline[3]).real  # From the bottom left corner to the top left one.
        style += f"size={abs(slant):.0f};flipH={int(slant < 0)};"
    return f"{style}dashed={int(node.is_dashed)};whiteSpace=wrap;"


def _add_vertex(root: Element, name: str, parent: str, style: str, corner: complex, size: complex) -> Element:
    """Add a vertex cell to `root`, and return its <mxGeometry>."""
    cell = SubElement(root, "mxCell", {"id": name, "parent": parent}, value="", style=style, vertex="1")
    extent = {"width": f"{size.real:.1f}", "height": f"{size.imag:.1f}"}
    return SubElement(cell, "mxGeometry", _place(corner) | extent | {"as": "geometry"})


def _add_edge(root: Element, edge: Edge) -> None:
    style = f"edgeStyle=none;rounded=0;endArrow=classic;dashed={int(edge.is_dashed)};"
    cell = SubElement(root, "mxCell", {"id": edge.name, "parent": LAYER}, value="", edge="1")
    geometry = SubElement(cell, "mxGeometry", {"relative": "1", "as": "geometry"})
    for end, port, node, point in (
        ("source", "exit", edge.source, edge.shaft[0]),
        ("target", "entry", edge.target, edge.shaft[-1]),
    ):
        SubElement(geometry, "mxPoint", _place(point) | {"as": f"{end}Point"})
        if node:
            x, y = within_box(point, node.outline)
            is_flipped = "flipH=1" in _node_style(node)  # draw.io mirrors a flipped shape's ports too.
            style += f"{port}X={1 - x if is_flipped else x:.3f};{port}Y={y:.3f};{port}Perimeter=0;"
            cell.set(end, node.name)
    if len(edge.shaft) > 2:
        bends = SubElement(geometry, "Array", {"as": "points"})
        bends.extend(Element("mxPoint", _place(point)) for point in edge.shaft[1:-1])
    cell.set("style", style)


def _add_ink(root: Element, name: str, parent: str, strokes: list[Path], origin: complex) -> Element:
    low, high = np.add(bounds(strokes), np.array([-1 - 1j, 1 + 1j]) * INK_MARGIN_PX)
    size = high - low
    svg = Element("svg", xmlns=SVG_NAMESPACE, width=f"{size.real:.1f}", height=f"{size.imag:.1f}")
    svg.attrib |= {"viewBox": f"0 0 {size.real:.1f} {size.imag:.1f}", "fill": "none", "stroke": "black"}
    svg.attrib |= {"stroke-linecap": "round", "stroke-linejoin": "round"}
    add_lines(svg, [stroke - low for stroke in strokes], "ink", INK_PX)
    # A semicolon would end the style's value, so draw.io leaves out ";base64", and puts it back to draw.
    style = f"shape=image;connectable=0;image=data:image/svg+xml,{b64encode(tostring(svg)).decode()};"
    return _add_vertex(root, name, parent, style, low - origin, size)


def _place(point: complex) -> dict[str, str]:
    return {"x": f"{point.real:.1f}", "y": f"{point.imag:.1f}"}
