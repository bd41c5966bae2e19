"""Scoring a detector on COCO-annotated photos: `read_suite`, `search_suite`, then `report`.

Only `search_suite` runs this library's detector. To score another one, make a `Trial` of its results.
"""

from .outlines import outline_match
from .ranking import Curve, box_iou, match_boxes
from .scores import Found, Trial, report
from .search import find_sketches, search_suite
from .suite import Suite, SuitePhoto, TrueObject, read_suite

__all__ = [
    "Curve",
    "Found",
    "Suite",
    "SuitePhoto",
    "Trial",
    "TrueObject",
    "box_iou",
    "find_sketches",
    "match_boxes",
    "outline_match",
    "read_suite",
    "report",
    "search_suite",
]
