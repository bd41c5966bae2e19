"""Finds each element's computed style by asking resvg, so that CSS need not be implemented here.

resvg gives only pictures. So it draws a copy of the tree in which every element is a small square, a swatch,
in its own cell of a grid. The swatch's colours are the element's fill and stroke, and a hidden element leaves
its cell empty.
"""

import math
import re
from xml.etree.ElementTree import Element, SubElement

from .svg_document import GRADIENTS, render, without
from .svg_geometry import SHAPES

# The properties that make resvg paint an element on a separate layer.
LAYERING = ("clip-path", "mask", "opacity", "isolation", "mix-blend-mode")
# The properties whose values are needed as text, to place a shape or to count what painting it costs.
PLACING = [*LAYERING, "transform", "transform-box", "transform-origin", "background-color", "font-size"]
PLACING += ["overflow", "stroke-dasharray", "stroke-width"]
DECLARATION = r"(?<![\w.#-])({}) ?: ?([^;{{}}!]*+)"

CELL_PX = 10
# Attributes that turn any kind of shape into a swatch. With a stroke width of 3, pixel (1, 5) has the
# stroke's colour and pixel (5, 5) the fill's.
SWATCH = {"d": "M2 2H8V8H2z", "points": "2 2 8 2 8 8 2 8 2 2", "x": 2, "y": 2, "width": 6, "height": 6}
SWATCH |= {"cx": 5, "cy": 5, "r": 3, "rx": 3, "ry": 3, "x1": 2, "x2": 2, "y1": 2, "y2": 8}
SWATCH |= {"stroke-width": 3, "shape-rendering": "crispEdges"}
INDIRECT = ("svg", "clipPath", "mask", "defs", "use")  # Made plain groups, so that what they hold is drawn.
NOT_ON_SWATCHES = r"transform[\w-]*|clip-path|mask|viewBox|stroke-width|stroke-dasharray|background-color"


def resolve_styles(tree: Element) -> dict[Element, list[str | None]]:
    """Each element's fill and stroke, as "#rrggbb" or None.

    It also changes `tree`: the PLACING properties that CSS gives an element are written into its attributes.
    """
    sheet = tree[-1].text or ""
    # To learn which CSS rule gives an element this property, replace the nth declaration of it by a stroke
    # whose colour is the number n, and read the colours back.
    for key in PLACING:
        if values := [text for _, text in re.findall(DECLARATION.format(key), sheet)]:
            twin = without(tree, rf"(?!{key} ?:)(?:stroke[\w-]*|opacity)|display|visibility|style")
            first, *rest = re.split(DECLARATION.format(key), twin[-1].text or "")[::3]
            numbered = (f"stroke:#{number:06x}{text}" for number, text in enumerate(rest))
            twin[-1].text = "".join(["*{stroke:none}", first, *numbered])
            for element, (_, number) in zip(tree.iter(), _swatches(twin, of_groups=True), strict=True):
                element.attrib |= {key: values[int(number[1:], 16)].strip()} if number else {}
    paints = dict(zip(tree.iter(), _swatches(tree, of_groups=False), strict=True))
    for element in tree.iter():
        declared = re.findall(DECLARATION.format("|".join(PLACING)), element.get("style", ""))
        element.attrib |= {key: text.strip() for key, text in declared}
    return paints


def _swatches(tree: Element, *, of_groups: bool) -> list[list[str | None]]:
    twin = without(tree, NOT_ON_SWATCHES)
    elements = list(twin.iter())
    side = math.isqrt(len(elements)) + 1
    for number, element in enumerate(elements):
        if element.tag in GRADIENTS:
            element[:] = [Element("stop", {"stop-color": "grey"})]
        elif number and (element.tag in INDIRECT or (of_groups and element.tag == "switch")):
            element.tag = "a"
        if element.tag in SHAPES or (of_groups and element.tag in ("svg", "g", "a")):
            swatch = element if element.tag in SHAPES else SubElement(element, "rect", style="stroke:inherit")
            swatch.attrib |= {key: str(value) for key, value in SWATCH.items()}
            swatch.set("transform", f"translate({number % side * CELL_PX} {number // side * CELL_PX})")
    rows = render(twin, side * CELL_PX, side * CELL_PX)[5::CELL_PX]
    cells = rows.reshape(-1, CELL_PX, 4)[: len(elements), [5, 1]].tolist()
    return [[f"#{bytes(rgb).hex()}" if alpha else None for *rgb, alpha in cell] for cell in cells]
