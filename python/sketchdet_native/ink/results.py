"""What an ink model finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..io.pen_drawing import Drawing

SHAPES = ("box", "diamond", "parallelogram", "pill", "circle")
ARROW, TEXT = "arrow", "text"  # The categories that mean something to a recogniser.
FRAME = "frame"  # A border around other shapes, with its lanes.
SYMBOL = "symbol"  # A node of another form than the SHAPES, such as a document or a data store.
DIAGRAM_CATEGORIES = (*SHAPES, SYMBOL, FRAME, ARROW, TEXT)


class Span(NamedTuple):
    """The points `drawing.strokes[stroke][start:end]` draw the part `name`."""

    stroke: int
    start: int
    end: int
    name: str


@dataclass(frozen=True, slots=True)
class InkObject:
    """One object of a drawing. `score` is in 0..1, and `box` is (x0, y0, x1, y1) in the drawing's units.

    `parts` are in the order of the strokes. They cover each of the object's strokes once, and no other.
    An arrow leads from the object `source` to the object `target`. Either is None if it joins nothing.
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
        """The object alone, from the drawing in which it was found, with one labelled stroke per span."""
        # A span's line runs on to the first point of the next, so that no gap opens at a cut.
        strokes = [drawing.strokes[span.stroke][span.start : span.end + 1] for span in self.parts]
        return Drawing(
            strokes, parts=[span.name for span in self.parts], category=self.category, name=drawing.name
        )

    def to_json(self) -> dict[str, Any]:
        parts = [span._asdict() for span in self.parts]
        return {
            "category": self.category,
            "score": round(self.score, 4),
            "box": list(self.box),
            "parts": parts,
        }


def numbered_nodes(objects: Sequence[InkObject]) -> list[InkObject]:
    """What arrows may join, from the top down. All exports number the nodes in this order, from 1."""
    joined = {id(end) for found in objects for end in (found.source, found.target)}
    nodes = [found for found in objects if found.category not in (ARROW, TEXT) or id(found) in joined]
    return sorted(nodes, key=lambda node: (node.box[1], node.box[0]))
