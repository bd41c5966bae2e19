"""Write a recognised diagram as a Mermaid flowchart."""

from collections.abc import Sequence

import numpy as np

from ...io.output import MARK, starting_with
from ..results import ARROW, FRAME, InkObject, numbered_nodes

BRACKETS = {
    "box": ("[", "]"),
    "diamond": ("{", "}"),
    "parallelogram": ("[/", "/]"),
    "pill": ("([", "])"),
    "circle": ("((", "))"),
}
PLACES = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)
MERMAID_START = f"%% {MARK}\nflowchart "
MERMAID = starting_with("a Mermaid graph that sketchdet wrote", MERMAID_START.encode())


def to_mermaid(objects: Sequence[InkObject]) -> str:
    """The text of a Mermaid flowchart for the result of `recognizer.detect`, with a subgraph for each frame.

    Handwriting is not read, so a node is named by its category, number and place, as in "box 3, top left".
    """
    nodes = numbered_nodes(objects)
    boxes = np.array([node.box for node in nodes] or [(0, 0, 0, 0)])
    centres, corner = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, :2].min(0)
    thirds = np.clip(3 * (centres - corner + 1e-12) / (boxes[:, 2:].max(0) - corner + 2e-12), 0, 2).astype(
        int
    )
    frames = [index for index, node in enumerate(nodes) if node.category == FRAME]
    framed: dict[int | None, list[str]] = {frame: [] for frame in (None, *frames)}
    for index, node in enumerate(nodes):
        if node.category != FRAME:
            around = (
                n for n in frames if (np.abs(centres[index] - centres[n]) < boxes[n, 2:] - centres[n]).all()
            )
            opening, closing = BRACKETS.get(node.category, ("(", ")"))
            name = f"{_escaped(node.category)} {index + 1}, {PLACES[thirds[index, 1]][thirds[index, 0]]}"
            framed[next(around, None)].append(f'n{index + 1}{opening}"{name}"{closing}')
    lines = framed[None]
    for frame in frames:
        lines += [
            f'subgraph n{frame + 1}["frame {frame + 1}"]',
            *(f"    {line}" for line in framed[frame]),
            "end",
        ]
    numbers = {id(node): number for number, node in enumerate(nodes, 1)}
    arrows = (found for found in objects if found.category == ARROW)
    pairs = sorted((numbers.get(id(arrow.source), 0), numbers.get(id(arrow.target), 0)) for arrow in arrows)
    for count, pair in enumerate(pairs):
        ends = (f"n{number}" if number else f'loose{count}_{end}((" "))' for end, number in enumerate(pair))
        lines.append(" --> ".join(ends))
    across, down = np.ptp(centres, axis=0)
    return (
        MERMAID_START + ("LR" if across > down else "TD") + "".join(f"\n    {line}" for line in lines) + "\n"
    )


def _escaped(text: str) -> str:
    return "".join(letter if letter.isalnum() or letter in " _-" else f"#{ord(letter)};" for letter in text)
