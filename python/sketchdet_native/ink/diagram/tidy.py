"""Write a recognised diagram as a picture with clean shapes."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...io.pen_drawing import Drawing
from ..export import finish_svg
from ..results import ARROW, InkObject
from .geometry import Path, arrow_head
from .layout import lay_out

LINE_PX = 2
INK_PX = 1.3


def to_tidy_svg(drawing: Drawing, objects: Sequence[InkObject]) -> bytes:
    """The bytes of an SVG picture with clean shapes and arrows in place of the drawn ones.

    `objects` are the result of `recognizer.detect(drawing)`. For a photo, get the drawing from
    `ink.scans.trace(photo)`. All other strokes stay as they were drawn.
    """
    size, nodes, edges, loose = lay_out(drawing, objects)
    page = Element("svg", viewBox=f"0 0 {size.real:.0f} {size.imag:.0f}", fill="none", stroke="black")
    for node in (node for node in nodes if node.is_drawn):
        add_lines(page, [node.outline], node.category, LINE_PX, node.is_dashed)
    for edge in edges:
        add_lines(page, [edge.shaft, arrow_head(edge.shaft)], ARROW, LINE_PX, edge.is_dashed)
    pieces = [*(node.ink for node in nodes), *(edge.ink for edge in edges), *loose]
    add_lines(page, [stroke for piece in pieces for stroke in piece], "ink", INK_PX)
    return finish_svg(page)


def add_lines(
    page: Element, paths: Sequence[Path], name: str, width_px: float, is_dashed: bool = False
) -> None:
    """Add the paths to `page` as one group. Only the first is dashed, so that an arrowhead stays whole."""
    group = SubElement(page, "g", {"data-name": name, "stroke-width": str(width_px)})
    for path in paths:
        listed = np.resize(path, max(len(path), 2)).tolist()
        SubElement(group, "polyline", points=" ".join(f"{z.real:.1f},{z.imag:.1f}" for z in listed))
    if is_dashed:
        group[0].set("stroke-dasharray", "8 6")
