"""The shapes that a viewer shows of an SVG file, as strokes in its user units."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import InputError
from .. import limits
from ..pen_drawing import Drawing, Stroke, check_coordinates
from . import svg_geometry as geometry
from .curves import Expansion
from .svg_clip import Area, Clipper, mask_area
from .svg_geometry import Affine, Viewport
from .svg_paint import WHITE, Shape, visible
from .svg_pen import pen_line
from .svg_style import STENCILS, Style, inherit, is_see_through, is_zero, own_styles, paint

BROWSER_VIEWPORT = Viewport(0, 0, 300, 150)  # What percentages refer to in a file that gives no size.
LINK = re.compile(r"""(?i)url\(\s*["']?#([^"')\s]*)["']?\s*\)""")
EDITORS_OWN_NAME = re.compile(
    r"(?i)((g|svg|use|path|rect|circle|ellipse|line|polyline|polygon|line2d|patch|axes|figure|surface"
    r"|layer|ebene|calque|capa|livello|group|gruppe|frame|page|artboard|vector|xmlid)?[-_ \d]*)"
)


class Context(NamedTuple):
    """What an element takes from those around it."""

    matrix: Affine
    viewport: Viewport
    style: Style
    label: str | None = None
    is_see_through: bool = False
    depth: int = 0
    stencil: str | None = None  # The tag of the clip path or mask that it is in.


def read_tree(root: Element, name: str) -> Drawing:
    context, page = _root_context(root)
    shapes = visible(list(_Walk(root).shapes(root, context)), page)
    if not shapes:
        found = {element.tag for element in root.iter()}
        if "text" in found:
            raise InputError("holds no lines, only text; convert the text to paths")
        if "image" in found:
            raise InputError("holds no lines, only an embedded picture; pass that picture itself")
        raise InputError("holds no visible lines or shapes")
    return Drawing([stroke for shape in shapes for stroke in shape.strokes], parts=_parts(shapes), name=name)


def _root_context(root: Element) -> tuple[Context, Stroke | None]:
    """The outermost context, and the corners of the page if the file gives its size."""
    box = geometry.view_box(root)
    matrix = np.eye(3)
    sides = [root.get(key, "") for key in ("width", "height")]
    if all(geometry.LENGTH.fullmatch(side) and "%" not in side for side in sides):
        size = Viewport(0, 0, *(geometry.length(root, key, BROWSER_VIEWPORT) for key in ("width", "height")))
        if min(size.width, size.height) > 0:
            fitted, box = geometry.fit(root, size)
            matrix[1, 1] = fitted[1, 1] / fitted[0, 0]  # Units stay the file's; only a stretch is applied.
    if box is None:
        return Context(matrix, BROWSER_VIEWPORT, {}), None
    corners = np.array([[box.x, box.y], [box.x + box.width, box.y + box.height]]) * matrix.diagonal()[:2]
    return Context(matrix, box, {}), corners


class _Walk:
    """Visits elements in the order in which they are painted."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._styles = own_styles(root)
        self._by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
        self._outlines: dict[tuple[Element, Viewport], list[Stroke]] = {}
        self._stencils: dict[tuple[Element, Viewport, bytes], list[Area] | None] = {}
        self._pen_lines: dict[Element, Stroke | None] = {}
        self._path_cost = 0
        self._expansion = Expansion()
        self._clipper = Clipper()

    def shapes(self, element: Element, outer: Context, use: Element | None = None) -> Iterator[Shape]:
        self._expansion.add_elements(1, outer.depth)
        style = inherit(outer.style, self._styles[element])
        if style.get("display") == "none" or is_zero(style.get("opacity")):
            return
        matrix = outer.matrix
        if "transform" in style:
            matrix = matrix @ geometry.styled_transform(style, outer.viewport)
        label = None if element is self._root else _label(element, is_reused=use is not None)
        see_through = outer.is_see_through or is_see_through(style)
        context = outer._replace(
            matrix=matrix,
            style=style,
            label=label or outer.label,
            is_see_through=see_through,
            depth=outer.depth + 1,
        )
        if element.tag == "use":
            shift = geometry.shift(*(geometry.length(element, key, context.viewport) for key in "xy"))
            context = context._replace(matrix=matrix @ shift)
        yield from self._stencilled(self._content(element, context, use), context)

    def _content(self, element: Element, context: Context, use: Element | None) -> Iterator[Shape]:
        if element.tag in geometry.SHAPES:
            yield from self._shape(element, context)
        elif element.tag == "use":
            yield from self._copy(element, context)
        elif element.tag in ("svg", "g", "a", "switch") or (element.tag == "symbol" and use is not None):
            if element.tag in ("svg", "symbol") and element is not self._root:
                context = _enter_viewport(element, context, use)
            for child in self._children(element, context):
                yield from self.shapes(child, context)

    def _children(self, element: Element, context: Context) -> list[Element]:
        if element.tag != "switch":
            return list(element)
        self._expansion.add_elements(len(element), context.depth)
        drawable = (*geometry.SHAPES, "g", "svg", "a", "use", "text", "image")
        return [each for each in element if each.tag in drawable and not each.get("requiredExtensions")][:1]

    def _copy(self, use: Element, context: Context) -> Iterator[Shape]:
        reference = use.get("href", "#")[:1000].strip()
        if not reference.startswith("#"):
            raise InputError(f"<use> refers to another file, which is never opened: {reference!r:.60}")
        if (target := self._by_id.get(reference[1:])) is not None:
            yield from self.shapes(target, context, use)

    def _stencilled(self, shapes: Iterator[Shape], context: Context) -> Iterator[Shape]:
        """The shapes within the clip path and mask that the context's style names."""
        for key, tag in STENCILS.items():
            if context.style.get(key, "none") == "none" or not (listed := list(shapes)):
                continue
            link = LINK.fullmatch(context.style[key])
            element = self._by_id.get(link[1]) if link else None
            stencil = None
            if element is not None and element.tag == tag:
                stencil = self._stencil(element, context, listed)
            if stencil is None:  # What it leaves of a fill is not known, so that fill hides nothing.
                shapes = iter([shape._replace(is_opaque=False) for shape in listed])
            else:
                shapes = self._clipper.clip(listed, stencil)
        return shapes

    def _stencil(self, element: Element, user: Context, shapes: list[Shape]) -> list[Area] | None:
        style, is_clip = self._styles[element], element.tag == "clipPath"
        matrix, viewport = user.matrix, user.viewport
        if is_clip and "transform" in style:
            matrix = matrix @ geometry.styled_transform(style, viewport)
        if element.get("clipPathUnits" if is_clip else "maskContentUnits") == "objectBoundingBox":
            back = np.linalg.pinv(np.nan_to_num(user.matrix[:2, :2]))
            points = np.concatenate([stroke for shape in shapes for stroke in shape.strokes])
            own = (points - user.matrix[:2, 2]) @ back.T
            matrix = matrix @ geometry.shift(*own.min(0)) @ np.diag([*np.ptp(own, axis=0), 1])
        key = (element, viewport, matrix.tobytes())
        if key not in self._stencils:
            context = Context(matrix, viewport, style, depth=user.depth + 1, stencil=element.tag)
            self._stencils[key] = self._areas(element, context)
        return self._stencils[key]

    def _areas(self, element: Element, context: Context) -> list[Area] | None:
        """None if the stencil has text, pictures or bare lines, whose area is not known."""
        tags = [each.tag for each in element.iter()]
        self._expansion.add_elements(len(tags), context.depth)
        drawn = (shape for child in element for shape in self.shapes(child, context))
        areas = list(self._stencilled(drawn, context))
        if {"text", "image"} & set(tags) or ("use" in tags and not areas) or not all(a.fill for a in areas):
            return None
        return [mask_area(shape, by_alpha=context.style.get("mask-type") == "alpha") for shape in areas]

    def _shape(self, element: Element, context: Context) -> Iterator[Shape]:
        style = context.style
        fill, stroke = paint(style, "fill"), paint(style, "stroke")
        is_even_odd = style.get("clip-rule" if context.stencil == "clipPath" else "fill-rule") == "evenodd"
        if context.stencil == "clipPath":  # Only its geometry counts.
            fill, stroke = WHITE, None
        if style.get("visibility") in ("hidden", "collapse") or not (fill or stroke):
            return
        # On a stroked path, a white or default fill is nearly always a leftover, not a wish to close it.
        closes = not stroke or ("fill" in style and fill not in (None, WHITE))
        outlines = [self._expansion.add_stroke(each) for each in self._outline(element, context.viewport)]
        if not stroke and not context.stencil and len(outlines) == 1:
            if element not in self._pen_lines:
                self._pen_lines[element] = pen_line(element.get("d", ""), outlines[0])
            if (line := self._pen_lines[element]) is not None:
                outlines, fill, stroke, closes = [line], None, fill, False
        strokes = []
        for outline in outlines:
            if closes and len(outline) > 2 and (outline[0] != outline[-1]).any():
                outline = np.vstack((outline, outline[:1]))
            if stroke or len(outline) > 3:
                strokes.append(outline @ context.matrix[:2, :2].T + context.matrix[:2, 2])
        is_plain = re.fullmatch("#[0-9a-f]{6}", fill or "") and (not stroke or "fill" in style)
        if strokes:
            check_coordinates(np.concatenate(strokes), "a shape")
            is_opaque = bool(is_plain) and not context.is_see_through
            yield Shape(strokes, fill, stroke, closes, is_opaque, is_even_odd, context.label)

    def _outline(self, element: Element, viewport: Viewport) -> Iterator[Stroke]:
        if (element, viewport) in self._outlines:
            yield from self._outlines[element, viewport]
            return
        data = geometry.path_data(element, viewport)
        self._path_cost += max(geometry.path_cost(data), len(data) // 32)
        limits.PATH_DATA.check(self._path_cost, "the drawing")
        known = self._outlines[element, viewport] = []
        for outline in geometry.subpaths(data):
            known.append(outline)
            yield outline


def _enter_viewport(element: Element, context: Context, use: Element | None) -> Context:
    outer = context.viewport
    corner = [geometry.length(element, key, outer) for key in "xy"]
    size = [
        geometry.length(use if use is not None and key in use.attrib else element, key, outer, "100%")
        for key in ("width", "height")
    ]
    matrix, viewport = geometry.fit(element, Viewport(*corner, *size))
    return context._replace(matrix=context.matrix @ matrix, viewport=viewport)


def _label(element: Element, *, is_reused: bool) -> str | None:
    """The name that a person gave: an editor's label on anything, or the id of a group."""
    keys = ("label", "data-name", "serif:id", *(("id",) if element.tag == "g" and not is_reused else ()))
    name = next((element.attrib[key][:200] for key in keys if key in element.attrib), "")
    name = re.sub(r"_x([0-9A-F]{2,4})_", lambda code: chr(int(code[1], 16)), name).strip()  # Illustrator
    return None if EDITORS_OWN_NAME.fullmatch(name) else name


def _parts(shapes: list[Shape]) -> list[str] | None:
    """A part name per stroke: from labels if they tell shapes apart, or else from colours if they do."""
    labels = {shape.label for shape in shapes}
    colours = [shape.stroke or shape.fill or "" for shape in shapes]
    if len(labels) > 1 or (labels != {None} and len(set(colours)) == 1):
        names = [shape.label or colour for shape, colour in zip(shapes, colours, strict=True)]
        # Editors number a repeated name, as in "eye" and "eye_2".
        stems = [re.sub(r"[-_ ]\d+_?$", "", name) for name in names]
        names = [stem if stem in labels else name for stem, name in zip(stems, names, strict=True)]
    elif len(set(colours)) > 1:
        names = colours
    else:
        return None
    return [name for name, shape in zip(names, shapes, strict=True) for _ in shape.strokes]
