"""The shapes that a viewer shows of an SVG file, as strokes in its user units."""

import re
from collections.abc import Hashable
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..files import FilePath
from ..pen_drawing import Drawing, Stroke
from .curves import join_ends
from .svg_geometry import LENGTH, PIXELS_PER_UNIT, Viewport, fit, moved, shift, view_box
from .svg_painting import WHITE, Painting
from .svg_shapes import Shape
from .xml_tree import open_tree

LENGTH_UNITS = ("mm", "cm", "in", "pt", "pc")
# Sizes for the picture that decides which lines show. The first within the painting limit is used.
CANVAS_PX = (800, 400, 200)


def read_tree(root: Element, name: str) -> Drawing:
    """The drawing of a parsed SVG file."""
    shapes = (painting := Painting(root)).shapes
    # Lines without fills cannot hide one another, so they need no picture. A drawing too far from the origin
    # cannot be painted. In both cases every line is kept.
    if painting.is_too_far or not any(s.fill or s.stroke == WHITE or s.context.stencil for s in shapes):
        shown = [(shape, _closed(stroke, shape)) for shape in painting.content for stroke in shape.strokes]
    elif not (shown := _shown(painting)):
        raise painting.emptiness()
    return Drawing([stroke for _, stroke in shown], parts=_parts([shape for shape, _ in shown]), name=name)


def render_svg(path: FilePath, longest_side: int) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """An SVG file's content as a grey picture, dark on white, `longest_side` pixels long plus a margin.

    With it comes the 2x3 map from the strokes' coordinates to pixels, whose centres are whole numbers.
    """
    with open_tree(path) as root:
        limits.PIXELS.check(4 * longest_side**2, "its picture")
        painting = Painting(root)
        picture, matrix = painting.paint(longest_side)
    grey = np.rint(picture @ np.array([0.299, 0.587, 0.114], np.float32)).astype(np.uint8)
    return 255 - grey if np.median(grey[0]) < 128 else grey, (shift(-0.5, -0.5) @ matrix)[:2]


def millimetres_per_user_unit(path: FilePath) -> float | None:
    """The length of one user unit, or None unless `width` or `height` has a unit such as mm or in."""
    with open_tree(path) as root:
        sides = [LENGTH.fullmatch(root.get(key, "")[:100]) for key in ("width", "height")]
        width, height = (
            float(side[1]) * PIXELS_PER_UNIT[side[2].lower()]
            if side and side[2].lower() in LENGTH_UNITS
            else 0
            for side in sides
        )
        if max(width, height) <= 0:
            return None
        if (box := view_box(root)) is None:
            pixels = 1.0
        elif min(width, height) > 0:
            pixels = float(fit(root, Viewport(0, 0, width, height))[0][0, 0])
        else:
            pixels = max(width / box.width, height / box.height)
    return pixels / PIXELS_PER_UNIT["mm"] if 1e-300 < pixels < 1e300 else None


def _shown(painting: Painting) -> list[tuple[Shape, Stroke]]:
    """The pieces of outline that are visible in the painted picture, each with its shape."""
    from .svg_visible import visible  # OpenCV is slow to load.

    side = next((px for px in CANVAS_PX if painting.steps(px) <= limits.PAINTING_STEPS.most), CANVAS_PX[-1])
    full, matrix = painting.paint(side, lacking="stroke-dasharray")
    has_strokes = any(shape.stroke for shape in painting.shapes)
    fills = painting.paint(side, lacking="stroke")[0] if has_strokes else full
    # `frames` are the shapes that cover the page. They are kept, as they can form an edge with another fill,
    # unless they only put a coloured background behind other shapes.
    is_tinted = painting.content and painting.background not in ([], [WHITE])
    kept = painting.content + ([] if is_tinted else painting.frames)
    shapes = [shape for shape in kept for _ in shape.strokes]
    outlines = [_closed(stroke, shape) for shape in kept for stroke in shape.strokes]
    lines = [
        moved(outline if len(outline) > 1 else outline[[0, 0]], matrix) @ (1, 1j) for outline in outlines
    ]
    back = np.linalg.inv(matrix)
    # The pieces of one line are joined again, and so are the edges of fills of one colour and name.
    groups: dict[Hashable, tuple[Shape, list[Stroke]]] = {}
    for index, piece in sorted(visible(lines, shapes, matrix[0, 0], full, fills), key=lambda pair: pair[0]):
        shape = shapes[index]
        stroke = outlines[index] if piece is None else moved(np.c_[piece.real, piece.imag], back)
        key = index if shape.stroke or piece is None else (shape.context.label, shape.fill)
        groups.setdefault(key, (shape, []))[1].append(stroke)
    return [(shape, stroke) for shape, strokes in groups.values() for stroke in join_ends(strokes)]


def _closed(stroke: Stroke, shape: Shape) -> Stroke:
    """The stroke, closed if its shape is filled.

    A white fill on a stroked path does not close it: that is nearly always an editor's default, and unmeant.
    """
    is_area = shape.fill and not (shape.stroke and shape.fill == WHITE) and len(stroke) > 2
    return np.vstack((stroke, stroke[:1])) if is_area and (stroke[0] != stroke[-1]).any() else stroke


def _parts(shapes: list[Shape]) -> list[str] | None:
    """A part name per stroke: from labels if they tell shapes apart, or else from colours if they do."""
    labels = {shape.context.label for shape in shapes}
    colours = [shape.stroke or shape.fill or "" for shape in shapes]
    if len(labels) > 1 or (labels != {None} and len(set(colours)) == 1):
        names = [shape.context.label or colour for shape, colour in zip(shapes, colours, strict=True)]
        # Editors number a repeated name, as in "eye" and "eye_2".
        stems = [re.sub(r"[-_ ]\d+_?$", "", name) for name in names]
        return [stem if stem in labels else name for stem, name in zip(stems, names, strict=True)]
    return colours if len(set(colours)) > 1 else None
