"""The kernels of `_core.pyi` in vectorised NumPy, a module per stage. The headers in cpp/ explain them.

Up to and including the proposals, both backends give the same bits. Later stages add in another order, and
agree to rounding. `threads` is ignored.
"""

from .best_path import best_path
from .contours import Level, find_level, level_from_lines
from .deadline import set_time_limit
from .fit import fit
from .joint import vote
from .layers import Layer, make_layers
from .lines import fit_lines
from .match import PartModel, match_parts, match_subsegment
from .network import Network
from .outline import Outline
from .part_tree import place_parts
from .pixels import halve, prepare
from .range_tree import RangeTree
from .refine import refine_poses
from .scan import Templates, propose
from .segment import stitch_segment
from .segment_pair import match_pair
from .stored_maps import edgelet_evidence, scan_stored
from .suppress import suppress
from .tensor import DistanceTensor
from .verifier import Verifier

__all__ = [
    "DistanceTensor",
    "Layer",
    "Level",
    "Network",
    "Outline",
    "PartModel",
    "RangeTree",
    "Templates",
    "Verifier",
    "best_path",
    "edgelet_evidence",
    "find_level",
    "fit",
    "fit_lines",
    "halve",
    "instruction_set",
    "level_from_lines",
    "make_layers",
    "match_pair",
    "match_parts",
    "match_subsegment",
    "place_parts",
    "prepare",
    "propose",
    "refine_poses",
    "scan_stored",
    "set_time_limit",
    "stitch_segment",
    "suppress",
    "vote",
]


def instruction_set() -> str:
    return "numpy"
