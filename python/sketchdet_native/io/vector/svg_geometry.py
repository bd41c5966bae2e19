"""SVG lengths, transforms, viewports and shapes, in the units of the element that holds them."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

import numpy as np
import svgelements
from numpy.typing import NDArray

from ...errors import InputError
from .. import limits
from ..pen_drawing import Stroke
from .curves import Bezier, flatten
from .svg_style import Style

Affine: TypeAlias = NDArray[np.float64]  # 3x3

SHAPES = ("path", "line", "polyline", "polygon", "rect", "circle", "ellipse")
SIDES = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
NUMBER = r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?"
NUMBERS_PER_ARC = 36  # As the six cubic curves that half a turn becomes.
PATH_TOKEN = re.compile(rf"{NUMBER}|[^\s,]")
LENGTH = re.compile(rf"\s*+({NUMBER})\.?\s*+(|%|px|pt|pc|mm|cm|in|em|ex)\s*+", re.IGNORECASE)


class Viewport(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def length(element: Element, key: str, viewport: Viewport, default: str = "0") -> float:
    """An attribute in user units. A percentage is of the viewport's side along the same axis."""
    text = element.get(key, "")
    match = LENGTH.fullmatch(default if text.strip() in ("", "auto") else text[:100])
    if not match:
        raise InputError(f"<{element.tag}> has {key}={text!r:.40}, which is no length")
    if key == "r":
        whole = math.hypot(viewport.width, viewport.height) / math.sqrt(2)
    else:
        whole = viewport.height if "y" in key or key == "height" else viewport.width
    amount = svgelements.Length(float(match[1]), match[2].lower())
    return float(amount.value(ppi=96, relative_length=whole, font_size=16, font_height=8))


@lru_cache(maxsize=256)
def transform(text: str) -> Affine:
    problem = f"the transform {text!r:.60} is invalid, or uses percentages"
    if "%" in text:
        raise InputError(problem)
    try:
        matrix = svgelements.Matrix(text, ppi=96)
        return np.array([[matrix.a, matrix.c, matrix.e], [matrix.b, matrix.d, matrix.f], [0, 0, 1]], float)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(problem) from error


def shift(x: float, y: float) -> Affine:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def styled_transform(style: Style, viewport: Viewport) -> Affine:
    """An element's `transform`, about its `transform-origin`."""
    matrix = transform(style["transform"])
    if style.get("transform-box", "view-box") != "view-box" and (matrix[:2, :2] != np.eye(2)).any():
        raise InputError("transform-box is not supported; save the file as plain SVG")
    words = [*style.get("transform-origin", "0 0").split(), "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    origin = Element("transform-origin", x=SIDES.get(words[0], words[0]), y=SIDES.get(words[1], words[1]))
    x, y = (length(origin, key, viewport) for key in "xy")
    return shift(x, y) @ matrix @ shift(-x, -y)


def view_box(element: Element) -> Viewport | None:
    numbers = [float(number) for number in re.findall(NUMBER, element.get("viewBox", "")[:200])]
    return Viewport(*numbers) if len(numbers) == 4 and min(numbers[2:]) > 0 else None


def fit(element: Element, frame: Viewport) -> tuple[Affine, Viewport]:
    """The transform that fits an <svg> or <symbol> into `frame`, and the viewport inside it."""
    inner = view_box(element)
    if inner is None:
        return shift(frame.x, frame.y), Viewport(0, 0, frame.width, frame.height)
    aspect = " ".join(element.get("preserveAspectRatio", "")[:100].split()) or None
    return transform(svgelements.Viewbox.viewbox_transform(*frame, *inner, aspect)), inner


def path_data(element: Element, viewport: Viewport) -> str:
    """Any shape as the path that the SVG specification gives as its equivalent."""

    def lengths(*keys: str) -> list[float]:
        return [length(element, key, viewport) for key in keys]

    if element.tag == "path":
        return element.get("d", "")
    if element.tag == "line":
        return "M{} {} {} {}".format(*lengths("x1", "y1", "x2", "y2"))
    if element.tag in ("polyline", "polygon"):
        points = element.get("points", "").strip()
        return points and f"M{points}{'Z' if element.tag == 'polygon' else ''}"
    if element.tag == "circle":
        rx, ry = lengths("r", "r")
    else:
        rx, ry = lengths("rx" if "rx" in element.attrib else "ry", "ry" if "ry" in element.attrib else "rx")
    if element.tag != "rect":
        x, y = lengths("cx", "cy")
        arc = f"A{rx} {ry} 0 0 1"
        quarters = f"{arc} {x} {y + ry}{arc} {x - rx} {y}{arc} {x} {y - ry}{arc} {x + rx} {y}"
        return f"M{x + rx} {y}{quarters}Z" if min(rx, ry) > 0 else ""
    x, y, width, height = lengths("x", "y", "width", "height")
    right, bottom = x + width, y + height
    if min(width, height) <= 0:
        return ""
    if min(rx, ry) <= 0:
        return f"M{x} {y}H{right}V{bottom}H{x}Z"
    rx, ry = min(rx, width / 2), min(ry, height / 2)
    arc = f"A{rx} {ry} 0 0 1"
    return (
        f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
        f"H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}Z"
    )


def path_cost(data: str) -> int:
    """The count of numbers and commands. The parser rescans the path at each Z that no M follows."""
    tokens = sum(1 for _ in islice(PATH_TOKEN.finditer(data), limits.PATH_DATA.most + 1))
    return tokens + tokens * re.subn(r"[zZ](?=[\s,]*+[^mM])", "", data)[1] // 100


def subpaths(data: str) -> Iterator[Stroke]:
    """Each subpath as a polyline."""
    if data.strip() in ("", "none"):
        return
    problem = f"the path {' '.join(data[:40].split())!r} is invalid"
    if not re.fullmatch(r"(?i)\s*+m[-+.,\d\sacehlmqstvz]*+", data):
        raise InputError(problem)
    data = re.sub(r"(?<=\d)\.(?!\d)", "", data)  # SVG 1.1 allows "1.", which the parser does not.
    path, parser = svgelements.Path(), svgelements.SVGLexicalParser()
    try:
        parser.parse(path, data)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise InputError(problem) from error
    if parser.pos < len(data):
        raise InputError(problem)
    chain: list[Bezier] = []
    arcs = sum(isinstance(segment, svgelements.Arc) for segment in path)
    limits.PATH_DATA.check(arcs * NUMBERS_PER_ARC, "a path")
    for segment in path:
        if not isinstance(segment, svgelements.Move):
            chain += _beziers(segment)
        if chain and isinstance(segment, svgelements.Move | svgelements.Close):
            yield flatten(chain)
            chain = []
    if chain:
        yield flatten(chain)


def _beziers(segment: svgelements.PathSegment) -> list[Bezier]:
    curves = [segment]
    if isinstance(segment, svgelements.Arc):  # One with a radius of zero is a line.
        curves = list(segment.as_cubic_curves()) or [(segment.start, segment.end)]
    return [[complex(point.x, point.y) for point in curve] for curve in curves]
