"""W3C InkML (2011), as Office and the handwriting data sets write it."""

import re
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import InputError
from .. import limits
from ..files import FilePath
from ..pen_drawing import Drawing, DrawnObject, Stroke
from .curves import Expansion
from .xml_tree import open_tree

NUMBER = r"#[0-9A-Fa-f]++|(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
VALUE = re.compile(rf"""\s*+([!'"]?)\s*+([-+]?\s*+(?:{NUMBER})|[TF*?])""")


class Format(NamedTuple):
    """The positions of X and Y among a point's values, and their signs: -1 for an axis that is reversed."""

    columns: tuple[int, int] = (0, 1)
    signs: tuple[int, int] = (1, 1)


@dataclass
class Channel:
    """Decodes the values of one channel, such as X.

    A prefix says what the numbers are, until the next prefix: ! for values, ' for first differences, and "
    for second differences. The number * repeats the last one.
    """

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
    """The drawing. Each innermost <traceGroup> with a "truth" annotation is one of its objects."""
    if not (walk := _Walk(root)).strokes:
        raise InputError("holds no pen strokes")
    return Drawing(walk.strokes, category=_truth(root), objects=walk.objects().values(), name=name)


def read_arrows(path: FilePath) -> dict[int, tuple[int | None, int | None]]:
    """The source and target of each arrow in a FlowchartML annotation, as indices into `Drawing.objects`."""
    with open_tree(path) as root:
        links = (group.find("annotationXML[@href]") for group in _Walk(root).objects())
        index = {link.attrib["href"].lstrip("#"): n for n, link in enumerate(links) if link is not None}
        arrows = root.iterfind("annotationXML//{*}arrow")
        joined = [[index.get(arrow.get(key, "")) for key in ("id", "source", "target")] for arrow in arrows]
        return {arrow: (source, target) for arrow, source, target in joined if arrow is not None}


def _truth(element: Element) -> str | None:
    label = (element.findtext("annotation[@type='truth']") or "").strip()
    return re.sub(r"""^(["'])(.+)\1$""", r"\2", label) or None


class _Walk:
    """Reads the traces in the order in which they were written."""

    def __init__(self, root: Element) -> None:
        self.strokes: list[Stroke] = []
        self._root = root
        self._by_id = {element.get("id"): element for element in root.iter()}
        self._by_id |= {"DefaultContext": (default := Element("context")), "DefaultTraceFormat": default}
        self._formats: dict[Element, Format | None] = {default: Format()}
        self._channels: dict[Element | None, tuple[Channel, Channel]] = {}
        self._defined = {element for block in root.iter("definitions") for element in block.iter()}
        self._spans: dict[Element | None, range] = {}  # The strokes that each trace or group holds.
        self._expansion = Expansion()
        self._children(root, Format(), 0)

    def objects(self) -> dict[Element, DrawnObject]:
        labels = {group: label for group in self._root.iter("traceGroup") if (label := _truth(group))}
        objects = {}
        for group, label in labels.items():
            if group in self._spans and not any(inner in labels for inner in group.iterfind(".//traceGroup")):
                held = [group, *(self._target(view, "traceDataRef") for view in group.iter("traceView"))]
                spans = [self._spans.get(element, ()) for element in held]
                self._expansion.add_elements(sum(map(len, spans)), 0)
                if indices := tuple(sorted(set().union(*spans))):
                    objects[group] = DrawnObject(label, indices)
        return objects

    def _children(self, group: Element, current: Format, depth: int) -> None:
        for element in group:
            if element.tag in ("context", "traceFormat", "inkSource"):
                current = self._formats[element] = self._format(element) or current
            else:
                self._ink(element, current, depth)

    def _ink(self, element: Element, current: Format, depth: int) -> None:
        self._expansion.add_elements(1, depth)
        first = len(self.strokes)
        if (context := self._target(element, "contextRef")) is not None:
            current = self._format(context) or Format()
        if element.tag == "trace" and element.get("type") != "penUp":
            if len(stroke := self._decode(element, current)):
                self.strokes.append(self._expansion.add_stroke(stroke))
        elif element.tag in ("traceGroup", "traceView"):
            # A view draws a trace only if that is in <definitions>. Other traces are on the page already.
            if (viewed := self._target(element, "traceDataRef")) is not None and viewed in self._defined:
                if "from" in element.attrib or "to" in element.attrib:
                    raise InputError("a <traceView> of part of a trace is not supported")
                self._defined.remove(viewed)
                self._ink(viewed, current, depth + 1)
            self._children(element, current, depth + 1)
        self._spans[element] = range(first, len(self.strokes))

    def _target(self, element: Element, key: str) -> Element | None:
        if (reference := element.get(key)) is None:
            return None
        target = self._by_id.get(reference.removeprefix("#"))
        if target is None and key != "traceDataRef" and not reference.startswith("#Default"):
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
            # Each of these may be a child, or named by an attribute. The first that has a format counts.
            kinds = ("traceFormat", "inkSource", "context")
            sources = [
                source
                for kind in kinds
                for source in (element.find(kind), self._target(element, f"{kind}Ref"))
            ]
            inherited = next(filter(None, (self._format(source, depth + 1) for source in sources)), None)
            self._formats[element] = _channel_format(element) if element.tag == "traceFormat" else inherited
        return self._formats[element]

    def _decode(self, trace: Element, layout: Format) -> Stroke:
        text = trace.text or ""
        limits.POINTS.check(text.count(","), "a trace")
        x, y = self._channels.get(self._target(trace, "priorRef")) or (Channel(), Channel())
        self._channels[trace] = x, y
        points = []
        for point in filter(None, (field.strip()[:1000] for field in text.split(","))):
            values = [] if VALUE.sub("", point).strip() else VALUE.findall(point)
            try:
                points.append((x.advance(*values[layout.columns[0]]), y.advance(*values[layout.columns[1]])))
            except (IndexError, ValueError) as error:
                raise InputError(f"a trace has {point!r:.40} in place of a point's X and Y") from error
        return np.array(points, np.float64).reshape(-1, 2) * layout.signs


def _channel_format(trace_format: Element) -> Format:
    channels = trace_format.findall("channel")
    names = [channel.get("name", "").upper() for channel in channels]
    if "X" not in names or "Y" not in names:
        raise InputError("a <traceFormat> has no X and Y channels")
    x, y = names.index("X"), names.index("Y")
    x_sign, y_sign = (-1 if channels[column].get("orientation") == "-ve" else 1 for column in (x, y))
    return Format((x, y), (x_sign, y_sign))
