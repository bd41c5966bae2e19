"""What an ink model finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..io.pen_drawing import Drawing

SHAPES = ("box", "diamond", "parallelogram", "pill", "circle")
ARROW, TEXT = "arrow", "text"  # A recogniser treats these two categories specially.
FRAME = "frame"  # A border around other shapes, with its lanes.
SYMBOL = "symbol"  # A node that is none of the SHAPES, such as a document or a data store.
DIAGRAM_CATEGORIES = (*SHAPES, SYMBOL, FRAME, ARROW, TEXT)


class Span(NamedTuple):
    """The points `drawing.strokes[stroke][start:end]` draw the part `name`."""

    stroke: int
    start: int
    end: int
    name: str


@dataclass(frozen=True, slots=True)
class InkObject:
    """One object that `InkModel.detect` or `InkRecognizer.detect` found.

    category: its name, such as "house", "box", "arrow" or "text".
    score: from 0 to 1; higher is surer.
    box: (x0, y0, x1, y1) in the drawing's units.
    parts: `Span`s that name its parts, in the order of the strokes. They cover each of its strokes once.
    source, target: the objects that an arrow leads from and to. None for a loose end, and in other objects.
    """

    category: str
    score: float
    box: tuple[float, float, float, float]
    parts: tuple[Span, ...]
    source: "InkObject | None" = field(default=None, repr=False)
    target: "InkObject | None" = field(default=None, repr=False)

    @property
    def strokes(self) -> tuple[int, ...]:
        """The indices of the object's strokes."""
        return tuple(dict.fromkeys(span.stroke for span in self.parts))

    def extract(self, drawing: Drawing) -> Drawing:
        """The object alone, cut out of the `drawing` that was searched, with one labelled stroke per span."""
        # A span's line runs on to the first point of the next, so that no gap opens at a cut.
        strokes = [drawing.strokes[span.stroke][span.start : span.end + 1] for span in self.parts]
        return Drawing(
            strokes, parts=[span.name for span in self.parts], category=self.category, name=drawing.name
        )

    def to_json(self) -> dict[str, Any]:
        """The category, score, box and parts as plain values for `json.dumps`."""
        parts = [span._asdict() for span in self.parts]
        return {
            "category": self.category,
            "score": round(self.score, 4),
            "box": list(self.box),
            "parts": parts,
        }


def numbered_nodes(objects: Sequence[InkObject]) -> list[InkObject]:
    """The diagram's nodes from the top down: all but arrows and text, and the text that an arrow joins.

    Every export numbers the nodes in this order, from 1.
    """
    joined = {id(end) for found in objects for end in (found.source, found.target)}
    nodes = [found for found in objects if found.category not in (ARROW, TEXT) or id(found) in joined]
    return sorted(nodes, key=lambda node: (node.box[1], node.box[0]))
