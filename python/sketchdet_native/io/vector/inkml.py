"""W3C InkML (2011), as Office and the handwriting data sets write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import InputError
from .. import limits
from ..pen_drawing import Drawing, Stroke
from .curves import Expansion

VALUE = re.compile(
    r"""\s*+([!'"]?)\s*+([-+]?\s*+(?:#[0-9A-Fa-f]++|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)|[TF*?])"""
)


class Format(NamedTuple):
    """Where X and Y stand among a point's values, and -1 for one that runs backwards."""

    columns: tuple[int, int] = (0, 1)
    signs: tuple[int, int] = (1, 1)


@dataclass
class Channel:
    """Decodes one channel. A prefix chooses values, first or second differences until the next prefix."""

    prefix: str = "!"
    value: float = 0
    velocity: float = 0
    acceleration: float = 0

    def advance(self, prefix: str, text: str) -> float:
        self.prefix = prefix or self.prefix
        if text == "*":
            number = {"!": self.value, "'": self.velocity, '"': self.acceleration}[self.prefix]
        else:
            text = "".join(text.split())
            number = float(int(text.replace("#", ""), 16) if "#" in text else text)
        if self.prefix == "!":
            velocity, self.value = number - self.value, number
        else:
            velocity = number if self.prefix == "'" else self.velocity + number
            self.value += velocity
        self.velocity, self.acceleration = velocity, velocity - self.velocity
        return self.value


def read_tree(root: Element, name: str) -> Drawing:
    strokes = list(_Walk(root).strokes(root, Format()))
    if not strokes:
        raise InputError("holds no pen strokes")
    truth = (root.findtext("annotation[@type='truth']") or "").strip()
    return Drawing(strokes, category=truth or None, name=name)


class _Walk:
    """Visits the traces in the order in which they were written."""

    def __init__(self, root: Element) -> None:
        self._by_id = {element.get("id"): element for element in root.iter()}
        self._formats: dict[Element, Format | None] = {}
        self._channels: dict[Element | None, tuple[Channel, Channel]] = {}
        self._defined = {each for block in root.iter("definitions") for each in block.iter()}
        self._expansion = Expansion()

    def strokes(self, group: Element, current: Format, depth: int = 0) -> Iterator[Stroke]:
        for element in group:
            if element.tag in ("context", "traceFormat", "inkSource"):
                current = self._format(element) or current
            else:
                yield from self._ink(element, current, depth)

    def _ink(self, element: Element, current: Format, depth: int) -> Iterator[Stroke]:
        self._expansion.add_elements(1, depth)
        current = self._format(self._target(element, "contextRef")) or current
        if element.tag == "trace" and element.get("type") != "penUp":
            if len(stroke := self._decode(element, current)):
                yield self._expansion.add_stroke(stroke)
        elif element.tag in ("traceGroup", "traceView"):
            # A view of ink that is on the page already only annotates it.
            if (viewed := self._target(element, "traceDataRef")) is not None and viewed in self._defined:
                if "from" in element.attrib or "to" in element.attrib:
                    raise InputError("a <traceView> of part of a trace is not supported")
                self._defined.remove(viewed)
                yield from self._ink(viewed, current, depth + 1)
            yield from self.strokes(element, current, depth + 1)

    def _target(self, element: Element, key: str) -> Element | None:
        reference = element.get(key)
        if reference is None or reference.startswith("#Default"):
            return None
        target = self._by_id.get(reference.removeprefix("#"))
        if target is None and key != "traceDataRef":
            raise InputError(f"{key}={reference!r:.60} is not defined in the file")
        return target

    def _format(self, element: Element | None, depth: int = 0) -> Format | None:
        """The format that a <context>, <inkSource> or <traceFormat> holds or refers to."""
        if element is None:
            return None
        limits.NESTING.check(depth, "a context nests too deeply or refers to itself")
        if element not in self._formats:
            for holder in (element.find("canvasTransform"), self._target(element, "canvasTransformRef")):
                if holder is not None and holder.find("mapping[@type!='identity']") is not None:
                    raise InputError("a <canvasTransform> other than the identity is not supported")
            sources = (
                element.find("traceFormat"),
                self._target(element, "traceFormatRef"),
                element.find("inkSource"),
                self._target(element, "inkSourceRef"),
                self._target(element, "contextRef"),
            )
            inherited = next(filter(None, (self._format(each, depth + 1) for each in sources)), None)
            self._formats[element] = _channel_format(element) if element.tag == "traceFormat" else inherited
        return self._formats[element]

    def _decode(self, trace: Element, layout: Format) -> Stroke:
        text = trace.text or ""
        limits.POINTS.check(text.count(","), "a trace")
        x, y = self._channels.get(self._target(trace, "priorRef")) or (Channel(), Channel())
        self._channels[trace] = x, y
        points = []
        for point in filter(str.strip, text.split(",")):
            values = VALUE.findall(point.strip()[:1000])
            try:
                if VALUE.sub("", point.strip()[:1000]).strip():
                    raise ValueError(point)
                points.append((x.advance(*values[layout.columns[0]]), y.advance(*values[layout.columns[1]])))
            except (IndexError, ValueError) as error:
                raise InputError(
                    f"a trace has {point.strip()!r:.40} in place of a point's X and Y"
                ) from error
        return np.array(points, np.float64).reshape(-1, 2) * layout.signs


def _channel_format(trace_format: Element) -> Format:
    channels = trace_format.findall("channel")
    names = [channel.get("name", "").upper() for channel in channels]
    if "X" not in names or "Y" not in names:
        raise InputError("a <traceFormat> has no X and Y channels")
    x, y = names.index("X"), names.index("Y")
    x_sign, y_sign = (-1 if channels[column].get("orientation") == "-ve" else 1 for column in (x, y))
    return Format((x, y), (x_sign, y_sign))
