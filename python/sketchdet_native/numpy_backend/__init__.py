"""The `Kernels` of backends/interface.py in vectorised NumPy. The headers in cpp/ explain each module.

Up to and including the proposals, both backends give the same bits. Later stages add in another order, and
agree to rounding. `threads` is ignored.
"""

from .alike import AppearanceMaps, compare_appearance, keep_apart, read_appearance, scan_appearance
from .best_path import best_path
from .contours import Level, find_level, level_from_lines
from .deadline import set_time_limit
from .describe import describe_picture
from .exact.clutter import find_clutter
from .exact.edge_model import EdgeModel
from .exact.fit import fit_edges
from .exact.model import ExactModel, ExactPlan
from .exact.profile import measure_edges
from .exact.pyramid import Pyramid, make_pyramid
from .exact.responses import Responses, make_responses
from .exact.scan import scan_responses
from .exact.search import ExactMethod, search_exact
from .fit import fit
from .inspect import compare_pixels, compare_regions, relight
from .joint import vote
from .layers import Layer, make_layers
from .lines import fit_lines
from .match import PartModel, match_parts, match_subsegment
from .network import Network
from .outline import Outline
from .part_tree import place_parts
from .pixels import halve, prepare
from .range_tree import RangeTree
from .review import FigureNetwork, review
from .scan import Templates, propose, scores_as_drawn
from .segment import stitch_segment
from .segment_pair import match_pair
from .segmentation import segment_object
from .stored_maps import edgelet_evidence, scan_stored
from .suppress import suppress
from .tensor import DistanceTensor
from .verifier import Verifier

__all__ = [
    "AppearanceMaps",
    "DistanceTensor",
    "EdgeModel",
    "ExactMethod",
    "ExactModel",
    "ExactPlan",
    "FigureNetwork",
    "Layer",
    "Level",
    "Network",
    "Outline",
    "PartModel",
    "Pyramid",
    "RangeTree",
    "Responses",
    "Templates",
    "Verifier",
    "best_path",
    "compare_appearance",
    "compare_pixels",
    "compare_regions",
    "describe_picture",
    "edgelet_evidence",
    "find_clutter",
    "find_level",
    "fit",
    "fit_edges",
    "fit_lines",
    "halve",
    "instruction_set",
    "keep_apart",
    "level_from_lines",
    "make_layers",
    "make_pyramid",
    "make_responses",
    "match_pair",
    "match_parts",
    "match_subsegment",
    "measure_edges",
    "place_parts",
    "prepare",
    "propose",
    "read_appearance",
    "relight",
    "review",
    "scan_appearance",
    "scan_responses",
    "scan_stored",
    "scores_as_drawn",
    "search_exact",
    "segment_object",
    "set_time_limit",
    "stitch_segment",
    "suppress",
    "vote",
]


def instruction_set() -> str:
    return "numpy"
