"""Walks an SVG tree, and gives the exact outline of every shape that may show, in the root's user units."""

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
# The names that editors make up, such as "g12" or "Layer 1". They say nothing of the part.
AUTOMATIC_NAME = re.compile(
    r"(?i)((g|svg|use|path|rect|circle|ellipse|line|polyline|polygon|line2d|patch|axes|figure|surface"
    r"|layer|ebene|calque|capa|livello|group|gruppe|frame|page|artboard|vector|xmlid)?[-_ \d]*)"
)


@dataclass(eq=False)
class Shape:
    """One painted element. `strokes` are its outlines; `fill` and `stroke` are colours, as "#rrggbb"."""

    element: Element
    strokes: list[Stroke]
    fill: str | None
    stroke: str | None
    width: float  # The width of its stroke.
    box: Stroke  # Two corners of its bounding box, cut down to the boxes of its clip paths and masks.
    context: "Context"


class Context(NamedTuple):
    """What an element inherits from its ancestors."""

    matrix: Affine
    viewport: Viewport
    width: float = 1  # The stroke width, in the element's units.
    dash: float = 0  # The mean length of dashes and gaps, in the same units.
    label: str | None = None
    depth: int = 0
    stencil: str | None = None  # "clipPath" or "mask" inside such an element. We call both stencils.


class Walk:
    """Visits elements in the order in which they are painted."""

    def __init__(self, tree: Element) -> None:
        self.transforms: dict[Element, Affine] = {}  # The local transform of each element that paints.
        self.layers: list[Stroke] = []  # The box of each group that is painted apart, and then blended.
        self._paints = resolve_styles(tree)
        self._stencils = {
            element.get("id"): element for element in tree.iter() if element.tag in ("clipPath", "mask")
        }
        self._outlines = cache(self._parse)
        self._path_cost, self._expansion = 0, Expansion()

    def shapes(self, element: Element, outer: Context) -> list[Shape]:
        self._expansion.add_elements(1, outer.depth)
        viewport = outer.viewport.with_font_size(element.get("font-size", ""))
        local = geometry.local_transform(element, viewport)
        width = viewport.size(element.get("stroke-width", ""), outer.width)
        dashes = [viewport.size(entry, 0) for entry in re.split("[ ,]+", element.get("stroke-dasharray", ""))]
        dash = sum(dashes) / len(dashes) or outer.dash
        label = (outer.depth and _label(element)) or outer.label
        context = Context(outer.matrix @ local, viewport, width, dash, label, outer.depth + 1, outer.stencil)
        shapes = (self._shape if element.tag in geometry.SHAPES else self._group)(element, context)
        for key in LAYERING:
            if shapes and (text := element.get(key, "1")) not in ("none", "1", "normal"):
                self.layers.append(bounds([shape.box for shape in shapes]))
                if (stencil := self._stencils.get(text.partition("#")[2].rstrip("\"') "))) is not None:
                    shapes = _within(shapes, self._stencil(stencil, context, shapes))
        self.transforms |= {element: local} if shapes else {}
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
        """The outlines of the clip path or mask `element`, placed where it cuts `shapes`."""
        matrix = user.matrix
        if "objectBoundingBox" in (element.get("clipPathUnits"), element.get("maskContentUnits")):
            cut = [np.concatenate(shape.strokes) for shape in shapes if shape.context.stencil == user.stencil]
            low, high = bounds([moved(points, np.linalg.inv(matrix)) for points in cut])
            # It applies outside the bounding box's units.
            local = geometry.local_transform(element, user.viewport)
            matrix = (
                matrix @ local @ geometry.shift(*low) @ np.diag([*(high - low), 1]) @ np.linalg.inv(local)
            )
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
        if not (
            strokes := [moved(self._expansion.add_stroke(outline), context.matrix) for outline in outlines]
        ):
            return []
        check_coordinates(box := bounds(strokes), "a shape")
        width = context.width if stroke else 0
        box += np.outer((-width / 2, width / 2), np.hypot(*context.matrix[:2, :2].T))
        # A pen stroke that was exported as a fill: keep its centre line, with a width of 0.
        if line is not None and not stroke and not context.stencil:
            strokes, fill, stroke = [moved(line, context.matrix)], None, fill
        return [Shape(element, strokes, fill, stroke, width * scale, box, context)] if scale else []


def _within(shapes: list[Shape], stencil: list[Shape]) -> list[Shape]:
    """The shapes, followed by the outlines of the stencil that cuts them.

    A cut makes a visible edge, so those outlines take the label and colour of the first shape.
    """
    if not stencil:
        return []
    for group, other in ((shapes, stencil), (stencil, shapes)):
        box = bounds([shape.box for shape in other])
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
    return None if AUTOMATIC_NAME.fullmatch(name) else name.strip()
