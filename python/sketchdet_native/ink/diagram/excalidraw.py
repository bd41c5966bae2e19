"""Write a recognised diagram as an Excalidraw scene."""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ...io.output import MARK, starting_with
from ...io.pen_drawing import Drawing
from ..results import FRAME, InkObject
from .geometry import Path, bounds, within_box
from .layout import Edge, Node, lay_out

Element: TypeAlias = dict[str, Any]

TYPES = {
    "box": "rectangle",
    "pill": "rectangle",
    FRAME: "rectangle",
    "diamond": "diamond",
    "circle": "ellipse",
}
PROPORTIONAL_RADIUS = 2  # Excalidraw's number for corners that are rounded by a quarter of the shorter side.
DOT_PX = 0.5  # Excalidraw drops a line that has no length.
HEADER = {"type": "excalidraw", "version": 2, "source": MARK}
# Excalidraw writes another source when it saves, so a file that has been edited is never written over.
EXCALIDRAW = starting_with("an Excalidraw file that sketchdet wrote", json.dumps(HEADER)[:-1].encode())


def to_excalidraw(drawing: Drawing, objects: Sequence[InkObject]) -> str:
    """The text of an .excalidraw file, in which arrows are bound to their shapes.

    `objects` are the result of `recognizer.detect(drawing)`. For a photo, get the drawing from
    `ink.scans.trace(photo)`. Handwriting becomes lines, in a group with its shape or arrow.
    """
    _, nodes, edges, loose = lay_out(drawing, objects)
    elements = []
    for node in nodes:
        arrows = [
            {"id": edge.name, "type": "arrow"} for edge in edges if node is edge.source or node is edge.target
        ]
        shape, *sides = _shape(node)
        elements += _grouped(node.name, [shape | {"boundElements": arrows}, *sides], node.ink)
    for edge in edges:
        elements += _grouped(edge.name, [_arrow(edge)], edge.ink)
    for number, strokes in enumerate(loose, 1):
        elements += _grouped(f"ink{number}", [], strokes)
    scene = {"elements": elements, "appState": {"viewBackgroundColor": "#ffffff"}, "files": {}}
    return json.dumps(HEADER | scene) + "\n"


def _shape(node: Node) -> list[Element]:
    """A node's elements. Arrows bind only to Excalidraw's shapes, so others get an invisible rectangle."""
    low, high = bounds([node.outline])
    shape = _element(node.name, TYPES.get(node.category, "rectangle"), low, high - low, node.is_dashed)
    if node.category in TYPES:
        return [shape | {"roundness": {"type": PROPORTIONAL_RADIUS} if node.category == "pill" else None}]
    sides = [_line(f"{node.name}-outline", "line", node.outline, node.is_dashed)] if node.is_drawn else []
    return [shape | {"strokeColor": "transparent"}, *sides]


def _arrow(edge: Edge) -> Element:
    def binding(node: Node | None, point: complex) -> Element | None:
        if node is None:
            return None
        # Releases up to 0.18 read `focus` and `gap`, and later ones `mode` and `fixedPoint`.
        place = [round(share, 3) for share in within_box(point, node.outline)]
        return {"elementId": node.name, "focus": 0, "gap": 1, "mode": "orbit", "fixedPoint": place}

    return _line(edge.name, "arrow", edge.shaft, edge.is_dashed) | {
        "startBinding": binding(edge.source, edge.shaft[0]),
        "endBinding": binding(edge.target, edge.shaft[-1]),
        "endArrowhead": "arrow",
        "elbowed": False,
    }


def _grouped(name: str, elements: list[Element], ink: list[Path]) -> list[Element]:
    lines = [
        _line(f"{name}-{number}", "line", stroke) | {"strokeWidth": 1} for number, stroke in enumerate(ink)
    ]
    members = elements + lines
    return [member | {"groupIds": [f"{name}-group"] if len(members) > 1 else []} for member in members]


def _line(name: str, kind: str, path: Path, is_dashed: bool = False) -> Element:
    """A line or arrow element. Its position is its first point, and its points are relative to that."""
    if np.abs(path - path[0]).max() < DOT_PX:
        path = path[0] + np.array([0, DOT_PX])
    low, high = bounds([path])
    points = [[round(point.real, 1), round(point.imag, 1)] for point in (path - path[0]).tolist()]
    ends = dict.fromkeys(["startBinding", "endBinding", "startArrowhead", "endArrowhead"])
    return _element(name, kind, complex(path[0]), high - low, is_dashed) | {"points": points} | ends


def _element(name: str, kind: str, place: complex, size: complex, is_dashed: bool) -> Element:
    return {
        "id": name,
        "type": kind,
        "x": round(place.real, 1),
        "y": round(place.imag, 1),
        "width": round(size.real, 1),
        "height": round(size.imag, 1),
        "angle": 0,
        "strokeColor": "#1e1e1e",
        "backgroundColor": "transparent",
        "fillStyle": "solid",
        "strokeWidth": 2,
        "strokeStyle": "dashed" if is_dashed else "solid",
        "roughness": 0,
        "roundness": None,
        "opacity": 100,
        "frameId": None,
        "boundElements": None,
        "seed": 1,
        "version": 1,
        "versionNonce": 0,
        "isDeleted": False,
        "updated": 1,
        "link": None,
        "locked": False,
    }
