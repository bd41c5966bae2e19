"""The kernels of `_core.pyi` in vectorised NumPy, a module per stage. The headers in cpp/ explain them.

Up to and including the proposals, both backends give the same bits. Later stages add in another order, and
agree to rounding. `threads` is ignored.
"""

from .best_path import best_path
from .contours import Level
from .layers import Layer, make_layers
from .lines import fit_lines
from .match import PartModel
from .network import Network
from .part_tree import place_parts
from .pixels import halve, prepare
from .range_tree import RangeTree
from .refine import refine_poses
from .scan import Templates
from .segment import stitch_segment
from .suppress import suppress
from .tensor import DistanceTensor
from .tracer import Outline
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
    "fit_lines",
    "halve",
    "instruction_set",
    "make_layers",
    "place_parts",
    "prepare",
    "refine_poses",
    "stitch_segment",
    "suppress",
]


def instruction_set() -> str:
    return "numpy"
