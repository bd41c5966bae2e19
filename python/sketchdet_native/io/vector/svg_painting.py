"""An SVG file's shapes, and resvg's pictures of them."""

from functools import cached_property
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from .. import limits
from ..pen_drawing import Stroke
from . import svg_geometry as geometry
from .curves import bounds
from .svg_document import render, safe_copy, without
from .svg_shapes import Context, Shape, Walk

WHITE, BLACK = "#ffffff", "#000000"
MATRIX = "matrix({0} {3} {1} {4} {2} {5})"  # From the entries of a 3x3 array, row by row.
NOT_LINES = {"text": "lines, only text; convert the text to paths"}
NOT_LINES |= {"image": "lines, only an embedded picture; pass that picture itself"}
MAX_BARE_PAGE_SHARE = 0.01  # The share of the page that a background may leave uncovered along a side.
MIN_RECTANGLE_FILL_SHARE = 0.995  # A shape that fills more of its bounding box is a rectangle.
# resvg's 32-bit floats misplace a drawing by a pixel once it lies this many times its size from the origin.
MAX_SIZES_FROM_ORIGIN = 20_000
MARGIN_PX = 8
HAIRLINE_PX = 0.5  # Thinner strokes are painted this wide.
# The cost of painting is counted in steps. One step is a pixel along a line, a dash, or this many of a fill.
FILLED_PIXELS_PER_STEP = 500
FILLED_PIXELS_PER_LAYER_PIXEL = 5  # The cost of a group that is painted separately and then blended.


class Painting:
    """The shapes of an SVG file, and the means to paint them.

    `frames` are the plain rectangles that cover the whole page, and `content` the other shapes on the page.
    `background` holds the colour of the topmost frame, if there is one.
    """

    def __init__(self, root: Element) -> None:
        self._tags = {element.tag for element in root.iter()}
        self._tree = safe_copy(root)
        self._walk = Walk(self._tree)
        stretch, self._viewport, page = geometry.page(root)
        self.shapes = shapes = self._walk.shapes(self._tree, Context(stretch, self._viewport))
        if not shapes:
            raise self.emptiness()
        self._root_matrix = stretch @ self._walk.transforms.pop(self._tree)
        page = bounds([shape.box for shape in shapes]) if page is None else page
        # Drop the shapes that lie wholly off the page, unless all of them do.
        shapes = [s for s in shapes if (s.box[0] <= page[1]).all() and (s.box[1] >= page[0]).all()] or shapes
        self.frames = [shape for shape in shapes if _covers(shape, page)]
        self.content = [shape for shape in shapes if not _covers(shape, page)]
        self.background = [shape.fill for shape in self.frames if not shape.context.stencil][-1:]
        self._box = bounds([shape.box for shape in self.content or shapes])
        self._size = np.ptp(self._box, axis=0).max() or 1
        is_all_white = all({shape.fill, shape.stroke} <= {WHITE, None} for shape in shapes)
        self._paper = BLACK if is_all_white and not self.background else WHITE
        reach = max(max(abs(s.box).max(), abs(s.context.matrix[:2, 2]).max()) for s in self.content or shapes)
        self.is_too_far = reach > MAX_SIZES_FROM_ORIGIN * self._size

    def emptiness(self) -> InputError:
        """The error for a file that has no lines, which says what it has in their place."""
        causes = (cause for tag, cause in NOT_LINES.items() if tag in self._tags)
        return InputError(f"holds no {next(causes, 'visible lines or shapes')}")

    @cached_property
    def _work(self) -> tuple[float, float, float]:
        """Line length and painted area, in units of the drawing's size, and the number of dashes."""
        length = dashes = 0
        area = FILLED_PIXELS_PER_LAYER_PIXEL * sum(
            np.ptp(box / self._size, 0).clip(0, 5).prod() for box in self._walk.layers
        )
        for shape in self.shapes:
            sides = np.concatenate([abs(np.diff(stroke @ (1, 1j))) for stroke in shape.strokes]) / self._size
            shape_length, width = sides.clip(0, 2).sum(), shape.width / self._size
            filled = np.ptp(shape.box / self._size, axis=0).prod() if shape.fill else 0
            length, area = length + shape_length, area + min(filled + (shape_length + width) * width, 1)
            if width and shape.context.dash:
                dashes += sides.sum() / width * shape.context.width / abs(shape.context.dash)
        return length, area, dashes

    def steps(self, side: float) -> float:
        """The cost of a picture `side` pixels long. resvg cannot be interrupted, so it is checked first."""
        return self._work[0] * side + self._work[1] * side**2 / FILLED_PIXELS_PER_STEP

    def paint(self, side: float, lacking: str = "") -> tuple[NDArray[np.uint8], geometry.Affine]:
        """An RGB picture of the content, `side` pixels long plus margins, and the transform to its pixels.

        `lacking` names a property, such as "stroke", to paint without.
        """
        limits.PAINTING_STEPS.check(self.steps(side) + (0 if lacking else self._work[2]), "the drawing")
        scale = side / self._size
        matrix = geometry.shift(*(MARGIN_PX - scale * self._box[0])) @ np.diag([scale, scale, 1])
        inner = without(self._tree, rf"transform[\w-]*|stroke-width|{lacking or 'filter'}")
        twins = dict(zip(self._tree.iter(), inner.iter(), strict=True))
        for element, twin in twins.items():
            if element in self._walk.transforms:
                twin.set("transform", MATRIX.format(*self._walk.transforms[element].flat))
                twin.attrib |= {"x": "0", "y": "0"} if twin.tag == "use" else {}
            # A shape whose cost was not counted is not painted: resvg has no fonts, so it skips <text>.
            elif element.tag in geometry.SHAPES:
                twin.tag = "text"
            twin.set("stroke-width", "0")
        for shape in self.shapes:
            if shape.width:
                widening = max(1, HAIRLINE_PX / (shape.width * scale))
                twins[shape.element].set("stroke-width", str(shape.context.width * widening))
            elif shape.stroke and lacking == "stroke":  # Hide a pen stroke that the file has as a fill.
                twins[shape.element].tag = "text"
        # Nest the root in an outer <svg> that frames the content. It keeps its viewport, which percentages
        # refer to.
        inner.attrib |= {key: str(size) for key, size in self._viewport._replace(x=0, y=0)._asdict().items()}
        inner.attrib |= {"viewBox": "", "style": f"overflow:visible !important;{inner.get('style', '')}"}
        outer = Element("svg", style=f"background-color:{self._tree.get('background-color')}")
        SubElement(outer, "a", transform=MATRIX.format(*(matrix @ self._root_matrix).flat)).append(inner)
        width, height = np.ceil(np.ptp(self._box, axis=0) * scale - 1e-6).astype(int) + 2 * MARGIN_PX
        return render(outer, width, height, self._paper)[..., :3], matrix


def _covers(shape: Shape, page: Stroke) -> bool:
    """Whether the shape is a plain rectangle over the whole page."""
    if not shape.fill or shape.stroke not in (None, shape.fill) or len(shape.strokes) > 1:
        return False
    (low, high), slack = bounds(shape.strokes), MAX_BARE_PAGE_SHARE * (page[1] - page[0]) + shape.width
    x, y = (shape.strokes[0] - shape.strokes[0][0]).T
    is_rectangle = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 > MIN_RECTANGLE_FILL_SHARE * (high - low).prod()
    return bool(is_rectangle and (low <= page[0] + slack).all() and (high >= page[1] - slack).all())
