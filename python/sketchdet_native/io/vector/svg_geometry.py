"""SVG lengths, transforms, viewports and shapes, in the units of the element that holds them."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache, partial, partialmethod
from itertools import islice
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

import numpy as np
import svgelements
from numpy.typing import NDArray

from ...errors import InputError
from .. import limits
from ..files import blame
from ..pen_drawing import Stroke
from .curves import flatten

Affine: TypeAlias = NDArray[np.float64]  # 3x3

SHAPES = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")
SIDES = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
NUMBER = r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?"
NUMBERS_PER_ARC = 36  # An arc is counted as the six cubic curves that half a turn becomes.
PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
PATH_TOKEN = re.compile(rf"{NUMBER}|[^\s,]")
LENGTH = re.compile(rf"\s*+({NUMBER})\.?\s*+(|%|px|pt|pc|mm|cm|in|em|ex)\s*+", re.IGNORECASE)


class Viewport(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    font_size: float = 16

    def size(self, text: str, default: float, whole: float | None = None) -> float:
        """A length in user units. A percentage is of `whole`, or else of the viewport's mean side."""
        whole = math.hypot(self.width, self.height) / math.sqrt(2) if whole is None else whole
        units = PIXELS_PER_UNIT | {"%": whole / 100, "em": self.font_size, "ex": self.font_size / 2}
        match = LENGTH.fullmatch(text[:100])
        return float(match[1]) * units[match[2].lower()] if match else default

    def length(self, element: Element, key: str, default: str = "0") -> float:
        """An attribute in user units. A percentage is of the viewport's side along the same axis."""
        text = default if element.get(key, "").strip() in ("", "auto") else element.attrib[key]
        side = self.height if "y" in key or key == "height" else self.width
        if math.isnan(length := self.size(text, math.nan, None if key == "r" else side)):
            raise InputError(f"<{element.tag}> has {key}={text!r:.40}, which is no length")
        return length

    def with_font_size(self, text: str) -> "Viewport":
        return self._replace(font_size=self.size(text, self.font_size, whole=self.font_size))

    def frame(self, element: Element) -> "Viewport":
        """The rectangle that a nested <svg> takes up."""
        width, height = (self.length(element, key, "100%") for key in ("width", "height"))
        return Viewport(self.length(element, "x"), self.length(element, "y"), width, height, self.font_size)


def page(root: Element) -> tuple[Affine, Viewport, Stroke | None]:
    """The root's transform, its viewport, and two corners of the page, or None if the file gives no size."""
    box, matrix, browser = view_box(root), np.eye(3), Viewport(0, 0, 300, 150)
    width, height = (browser.size(root.get(key, ""), 0, whole=0) for key in ("width", "height"))
    if min(width, height) > 0:
        fitted, box = fit(root, Viewport(0, 0, width, height))
        matrix[1, 1] = fitted[1, 1] / fitted[0, 0]  # Units stay the file's; only a stretch is applied.
    return matrix, box or browser, box and moved(np.cumsum([box[:2], box[2:4]], axis=0), matrix)


def moved(points: Stroke, matrix: NDArray[np.floating]) -> Stroke:
    """The points under an affine transform."""
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


@lru_cache(maxsize=256)
def transform(text: str) -> Affine:
    with blame(f"the transform {text!r:.60}", "it is invalid"):
        if "%" in text:
            raise ValueError("percentages are not supported")
        matrix = svgelements.Matrix(text, ppi=96)
        return np.array([[matrix.a, matrix.c, matrix.e], [matrix.b, matrix.d, matrix.f], [0, 0, 1]], float)


def shift(x: float, y: float) -> Affine:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def local_transform(element: Element, viewport: Viewport) -> Affine:
    """An element's transform, without its ancestors'.

    It is the `transform` attribute about `transform-origin`, applied after the x and y of an expanded <use>.
    """
    offset = shift(*viewport.frame(element)[:2]) if element.tag in ("a", "use") else np.eye(3)
    if "transform" not in element.attrib:
        return offset
    matrix = transform(element.attrib["transform"])
    if element.get("transform-box", "view-box") != "view-box" and (matrix[:2, :2] != np.eye(2)).any():
        raise InputError("transform-box is not supported; save the file as plain SVG")
    words = [*element.get("transform-origin", "0 0").split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    x, y = (viewport.size(SIDES.get(words[k], words[k]), 0, whole=viewport[2 + k]) for k in (0, 1))
    return shift(x, y) @ matrix @ shift(-x, -y) @ offset


def view_box(element: Element) -> Viewport | None:
    numbers = [float(number) for number in re.findall(NUMBER, element.get("viewBox", "")[:200])]
    return Viewport(*numbers) if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def fit(element: Element, frame: Viewport) -> tuple[Affine, Viewport]:
    """The transform that fits an <svg> or <symbol> into `frame`, and the viewport inside it."""
    if (inner := view_box(element)) is None:
        return shift(frame.x, frame.y), frame._replace(x=0, y=0)
    aspect = " ".join(element.get("preserveAspectRatio", "")[:100].split()) or None
    fitting = svgelements.Viewbox.viewbox_transform(*frame[:4], *inner[:4], aspect)
    return transform(fitting), inner._replace(font_size=frame.font_size)


def path_data(element: Element, viewport: Viewport) -> str:
    """Any shape as the path that the SVG specification gives as its equivalent."""
    read = partial(viewport.length, element)
    if element.tag == "path":
        return element.get("d", "")
    if element.tag == "line":
        return "M{} {} {} {}".format(*map(read, ("x1", "y1", "x2", "y2")))
    if element.tag in ("polyline", "polygon"):
        points = element.get("points", "").strip()
        return points and f"M{points}{'Z' if element.tag == 'polygon' else ''}"
    radii = [key for key in ("rx", "ry") if element.get(key, "auto").strip() != "auto"] or ["rx"]
    rx, ry = map(read, "rr" if element.tag == "circle" else (radii[0], radii[-1]))
    if element.tag == "rect":
        x, y, width, height = map(read, ("x", "y", "width", "height"))
    else:  # An ellipse is a fully rounded rectangle.
        x, y, width, height = read("cx") - rx, read("cy") - ry, 2 * rx, 2 * ry
    right, bottom = x + width, y + height
    if min(width, height) <= 0:
        return ""
    rx, ry = (min(rx, width / 2), min(ry, height / 2)) if min(rx, ry) > 0 else (0, 0)
    arc = f"A{rx} {ry} 0 0 1" if rx else "L"
    return (
        f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
        f"H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}Z"
    )


def path_cost(data: str) -> int:
    """What parsing the path costs, in numbers and commands.

    A Z that is not followed by an M costs extra, because svgelements then scans the whole path again.
    """
    tokens = sum(1 for _ in islice(PATH_TOKEN.finditer(data), limits.PATH_DATA.most + 1))
    return max(tokens, len(data) // 32) + tokens * re.subn(r"[zZ](?=[\s,]*+[^mM])", "", data)[1] // 100


class _Path(svgelements.Path):  # type: ignore[misc]
    """Corrects svgelements for the commands S and T.

    They must reflect the last control point only after a curve of their own kind; svgelements always does.
    """

    def _smooth(self, kind: type, *points: object, **_: bool) -> None:
        control = self.smooth_point if isinstance(self[-1], kind) else self.current_point
        self.append(kind(self.current_point, control, *points))

    smooth_cubic = partialmethod(_smooth, svgelements.CubicBezier)
    smooth_quad = partialmethod(_smooth, svgelements.QuadraticBezier)


def subpaths(data: str) -> Iterator[Stroke]:
    """Each subpath as a polyline."""
    if data.strip() in ("", "none"):
        return
    data = re.sub(r"(?<=\d)\.(?!\d)", "", data)  # SVG 1.1 allows "1.", which the parser does not.
    path, parser = _Path(), svgelements.SVGLexicalParser()
    with blame(f"the path {' '.join(data[:40].split())!r}", "it is invalid"):
        parser.parse(path, data)
        if parser.pos < len(data) or not re.fullmatch(r"(?i)\s*+m[-+.,\d\sacehlmqstvz]*+", data):
            raise ValueError("not path data")
    limits.PATH_DATA.check(
        NUMBERS_PER_ARC * sum(type(segment) is svgelements.Arc for segment in path), "a path"
    )
    chain: list[list[complex]] = []
    for segment in [*path, svgelements.Move()]:
        curves = [] if isinstance(segment, svgelements.Move) else [segment]
        if isinstance(segment, svgelements.Arc):  # One with a radius of zero is a line.
            curves = list(segment.as_cubic_curves()) or [(segment.start, segment.end)]
        chain += [[complex(point.x, point.y) for point in curve] for curve in curves]
        if chain and isinstance(segment, svgelements.Move | svgelements.Close):
            yield flatten(chain)
            chain = []
