"""Every outline of an SVG file that may show, exactly, in the user units of its root."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from .. import limits
from ..pen_drawing import Stroke, check_coordinates
from . import svg_geometry as geometry
from .curves import Expansion, bounds
from .svg_geometry import Affine, Viewport, moved
from .svg_pen import pen_line
from .svg_swatches import LAYERING, resolve_styles

DRAWN = (*geometry.SHAPES, "g", "a", "use", "svg", "switch")
EDITORS_OWN_NAME = re.compile(
    r"(?i)((g|svg|use|path|rect|circle|ellipse|line|polyline|polygon|line2d|patch|axes|figure|surface"
    r"|layer|ebene|calque|capa|livello|group|gruppe|frame|page|artboard|vector|xmlid)?[-_ \d]*)"
)


@dataclass(eq=False)
class Shape:
    element: Element
    strokes: list[Stroke]
    fill: str | None
    stroke: str | None
    width: float  # Of its stroke.
    box: Stroke  # Two corners, around what clip paths and masks may leave of it.
    context: "Context"


class Context(NamedTuple):
    """What an element takes from those around it."""

    matrix: Affine
    viewport: Viewport
    width: float = 1  # Of a stroke, in the element's own units.
    dash: float = 0  # The mean length of dashes and gaps, likewise.
    label: str | None = None
    depth: int = 0
    stencil: str | None = None  # The tag of the clip path or mask that it is in.


class Walk:
    """Visits elements in the order in which they are painted."""

    def __init__(self, tree: Element) -> None:
        self.transforms: dict[Element, Affine] = {}  # Of each element that has something to paint.
        self.layers: list[Stroke] = []  # The box of each group that is painted apart, and then blended.
        self._paints = resolve_styles(tree)
        self._stencils = {each.get("id"): each for each in tree.iter() if each.tag in ("clipPath", "mask")}
        self._outlines = cache(self._parse)
        self._path_cost, self._expansion = 0, Expansion()

    def shapes(self, element: Element, outer: Context) -> list[Shape]:
        self._expansion.add_elements(1, outer.depth)
        viewport = outer.viewport.with_font_size(element.get("font-size", ""))
        own = geometry.own_transform(element, viewport)
        width = viewport.size(element.get("stroke-width", ""), outer.width)
        dashes = [viewport.size(each, 0) for each in re.split("[ ,]+", element.get("stroke-dasharray", ""))]
        dash = sum(dashes) / len(dashes) or outer.dash
        label = (outer.depth and _label(element)) or outer.label
        context = Context(outer.matrix @ own, viewport, width, dash, label, outer.depth + 1, outer.stencil)
        shapes = (self._shape if element.tag in geometry.SHAPES else self._group)(element, context)
        for key in LAYERING:
            if shapes and (text := element.get(key, "1")) not in ("none", "1", "normal"):
                self.layers.append(bounds([shape.box for shape in shapes]))
                if (stencil := self._stencils.get(text.partition("#")[2].rstrip("\"') "))) is not None:
                    shapes = _within(shapes, self._stencil(stencil, context, shapes))
        self.transforms |= {element: own} if shapes else {}
        return shapes

    def _group(self, element: Element, context: Context) -> list[Shape]:
        inner, is_nested = context, element.tag == "svg" and context.depth > 1
        if is_nested:
            fitted, viewport = geometry.fit(element, frame := context.viewport.frame(element))
            inner = context._replace(matrix=context.matrix @ fitted, viewport=viewport)
        shapes = [shape for child in element if child.tag in DRAWN for shape in self.shapes(child, inner)]
        if shapes and is_nested and element.get("overflow") not in ("visible", "auto"):
            self.layers.append(bounds([shape.box for shape in shapes]))
            if "width" in element.attrib and "height" in element.attrib:
                edge = Element("rect", {key: str(value) for key, value in frame._asdict().items()})
                return _within(shapes, self._shape(edge, context._replace(stencil="clipPath")))
        return shapes

    def _stencil(self, element: Element, user: Context, shapes: list[Shape]) -> list[Shape]:
        matrix = user.matrix
        if "objectBoundingBox" in (element.get("clipPathUnits"), element.get("maskContentUnits")):
            cut = [np.concatenate(each.strokes) for each in shapes if each.context.stencil == user.stencil]
            low, high = bounds([moved(each, np.linalg.inv(matrix)) for each in cut])
            own = geometry.own_transform(element, user.viewport)  # It applies outside of the box's units.
            matrix = matrix @ own @ geometry.shift(*low) @ np.diag([*(high - low), 1]) @ np.linalg.inv(own)
        return self.shapes(element, user._replace(matrix=matrix, width=1, stencil=element.tag))

    def _parse(self, data: str) -> tuple[list[Stroke], Stroke | None]:
        self._path_cost += geometry.path_cost(data)
        limits.PATH_DATA.check(self._path_cost, "the drawing")
        outlines = list(map(Expansion().add_stroke, geometry.subpaths(data)))
        return outlines, pen_line(data, outlines[0]) if len(outlines) == 1 else None

    def _shape(self, element: Element, context: Context) -> list[Shape]:
        fill, stroke = ("#000000", None) if context.stencil == "clipPath" else self._paints[element]
        scale = math.sqrt(abs(np.linalg.det(context.matrix)))
        stroke = stroke if context.width > 0 else None
        data = geometry.path_data(element, context.viewport) if fill or stroke else ""
        outlines, line = self._outlines(data)
        if not (strokes := [moved(self._expansion.add_stroke(each), context.matrix) for each in outlines]):
            return []
        check_coordinates(box := bounds(strokes), "a shape")
        width = context.width if stroke else 0
        box += np.outer((-width / 2, width / 2), np.hypot(*context.matrix[:2, :2].T))
        if line is not None and not stroke and not context.stencil:  # A stroke of no width.
            strokes, fill, stroke = [moved(line, context.matrix)], None, fill
        return [Shape(element, strokes, fill, stroke, width * scale, box, context)] if scale else []


def _within(shapes: list[Shape], stencil: list[Shape]) -> list[Shape]:
    """The shapes, and then the outlines of what cuts them, which take the name and colour of the first."""
    if not stencil:
        return []
    for group, other in ((shapes, stencil), (stencil, shapes)):
        box = bounds([each.box for each in other])
        for shape in group:
            shape.box = shape.box.clip(*box)
    colour = shapes[0].fill or shapes[0].stroke
    for shape in stencil:
        shape.context = shape.context._replace(label=shapes[0].context.label)
        shape.fill, shape.stroke = shape.fill and colour, shape.stroke and colour
    return shapes + stencil


def _label(element: Element) -> str | None:
    """The name that a person gave. Illustrator writes a space in it as _x20_."""
    name = re.sub(r"_x([0-9A-F]{2,4})_", lambda code: chr(int(code[1], 16)), element.get("data-name", ""))
    return None if EDITORS_OWN_NAME.fullmatch(name) else name.strip()
