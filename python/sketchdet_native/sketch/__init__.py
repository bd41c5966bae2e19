"""From what a user draws to what the matcher needs: contours, parts, joints and segments."""

from .contour import Contour
from .decomposition.part_tree import Part, PartTree, Segment
from .sketch import Sketch, SketchSource, as_example, as_kind, as_sketch, decompose

__all__ = [
    "Contour",
    "Part",
    "PartTree",
    "Segment",
    "Sketch",
    "SketchSource",
    "as_example",
    "as_kind",
    "as_sketch",
    "decompose",
]
