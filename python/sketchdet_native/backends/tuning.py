"""The one home of the kernels' tuned numbers. Both backends read them, so tuning needs no compiler.

Lengths are shares of the sketch's diagonal unless they say otherwise. The verifier is trained on what these
produce: run `make verifier` after a change.
"""

import math
from typing import NamedTuple

# The steps of the verifier's and the crop's colour histograms either side of grey, in levels of a byte.
FAINT_CHROMA, STRONG_CHROMA = 5, 17


class ContourOptions(NamedTuple):
    coarse_share: float = 0.25  # Of the half-size picture's boundaries in the blend.
    low_threshold: float = 0.06  # Of the hysteresis, as a probability.
    high_threshold: float = 0.12
    # Two edgels link if their sidestep in pixels, the sine between them and their squared distance...
    link_length_cost: float = 0.2  # ...times this...
    worst_link: float = 1.3  # ...add up to less than this.
    half_salient_edgels: float = 2  # A contour of this length has half its strength.
    shared_strength: float = 0.3  # The share of an edgel's strength that is its contour's mean.
    line_tolerance_px: float = 0.8


class EdgeletOptions(NamedTuple):
    blind_bins: float = 1.7  # An edgel counts for nothing this many orientations away.
    second_cell_floor: float = 0.4  # The least share of an edgel that the next cell across it gets.
    near_tap: float = 0.9  # An edgelet sums its centre cell, and those this far and...
    far_tap: float = 1.9  # ...this far along it either way.
    shift_cost: int = 16  # For a shift by one cell; a perfect edgelet sums to 250.
    gain: int = 13  # Of that sum, in 1/64.
    same_orientation_discount: int = 19  # Of the local mean of such sums, in 1/256.


class ScanOptions(NamedTuple):
    group_shift_cost: int = 28  # Per position along each axis; a perfect group earns 200.
    joint_shift_cost: float = 0.08  # Per position, as a share of the limb's perfect score.
    hidden_score: float = 0.1  # The share of that which a hidden limb gets.
    least_score: float = 0.08
    apart: float = 0.1  # Proposals nearer than this...
    size_apart: float = 1.2  # ...and this ratio of sizes are one.
    peaks_per_proposal: int = 8  # How many peaks are considered for each proposal asked for.


class MatchOptions(NamedTuple):
    """Lengths are in cells of the matcher's window, where the sketch's diagonal is 42."""

    faint_cost: float = 110  # Of a line of no strength; the distance tensor is cut off at 128.
    root_reach: float = 4  # How far a subsegment may stray...
    reach_per_arm: float = 0.6  # ...plus this share of its distance from its limb's joint.
    root_turns: int = 1  # By how many orientation bins, of 15 degrees, it may turn.
    limb_turns: int = 3
    # A subsegment's costs are in thousandths.
    stray_cost: int = 240  # Times its squared distance, over 16 times its reach.
    turn_cost: int = 15  # Per bin.
    worst_cost: int = 850
    length_step: float = 1.3  # A match is so much longer or shorter...
    longer_gain: float = 0.02  # ...if that lowers its cost, of 0 to 1, by this...
    shorter_gain: float = 0.1  # ...or this.
    max_gap: float = 3.5  # Along each axis, between ends that may join.
    gap_unit: float = 4  # The paper's n in equation 4.
    join_weight: float = 0.25  # The four costs of a join together weigh as much as the chamfer cost.
    pair_matches: int = 6  # Kept for each segment pair.
    gap_weight: float = 0.3
    consistency_weight: float = 0.3
    hopeless_error: float = 15  # Summed over three control points; a larger one costs no more.
    stiffness: float = 0.5  # How much the map of a pair or part resists shear and unequal stretch.
    vote_reach: float = 5
    vote_turn: float = 0.35  # Radians.
    same_peak: float = 0.7  # Votes of this closeness, from 0 to 1, give one placement.
    vote_peaks: int = 5
    turn_price: float = 0.15  # Per cell of a part's outline and squared radian.
    stretch_price: float = 1  # Per cell of outline and squared strain.
    joint_price: float = 0.7  # Per cell between the places that a part and its parent give their joint.


class TraceOptions(NamedTuple):
    reaches: tuple[float, ...] = (0.1, 0.06, 0.03)  # Half-widths of the boxes, one for each round.
    angle_tolerance: float = 0.7  # An edge turned by so many radians counts for nothing.
    stray_cost: float = 0.25  # At a box's side; a perfect edge earns 1.
    bend_cost: float = 0.35  # Per squared radian between the path's and the sketch's direction.
    trust_per_length: float = 40000  # One over the variance of a traced offset, per unit of outline.
    stitch_gap: float = 0.8  # Neighbours join if their step errs by less than this share of their spacing...
    stitch_evidence: float = 0.1  # ...and both have this much evidence.


class CueOptions(NamedTuple):
    affine_stiffness: float = 0.02  # How much the refitted map of the whole resists shear and stretch...
    part_stiffness: float = 0.3  # ...and that of a part.
    hidden_share: float = 0.3334  # One cue leaves out the weakest unbroken stretch of this length.
    crossing_angle: float = 0.6  # An edge that is turned by more radians crosses the outline.
    near_depth: float = 0.035  # Other boundaries are looked for this far on either side...
    far_depth: float = 0.06  # ...and this far.
    side_depth: float = 0.025  # Colours are read this far on either side...
    beyond_depth: float = 0.075  # ...and this far outside.
    faint_chroma: int = FAINT_CHROMA
    strong_chroma: int = STRONG_CHROMA


class ReviewOptions(NamedTuple):
    margin: float = 0.25  # Of a crop around its fit's box, as a share of that box's diagonal.
    wide_margin: float = 0.8
    faint_chroma: int = FAINT_CHROMA
    strong_chroma: int = STRONG_CHROMA
    agreeing_overlap: float = 0.6  # Fits agree if their boxes have this IoU.
    agreement_width: float = 2  # A fit with this much less log odds counts for 1/e.
    # The final log odds are a weighted sum. The networks learn apart, which carries over to photos better.
    verifier_weight: float = 0.6
    agreement_weight: float = 0.6  # Of the logarithm of the number of fits that agree.
    figure_weight: float = 0.5
    # The figure network's log odds count up to this, either way. That keeps it from ruling out a much hidden
    # object, and spares it the fits that cannot reach `min_score`.
    most_figure_odds: float = 2.5
    close_fit: float = 1.5  # Above these log odds of the verifier, the network's objections and growth fade.


class SuppressOptions(NamedTuple):
    same_boundary: float = 0.022  # Outlines this near claim the same boundary.
    same_box: float = 0.8  # Boxes with this IoU conflict whatever they traced.
    # So do fits whose shared part of the outline, plus `box_weight` times their IoU, tops `most_shared`.
    box_weight: float = 0.4
    most_shared: float = 0.6
    sample_step: int = 4  # Every so many points are compared.
    least_log_odds: float = -math.inf  # Only a fit above this stands.
    most_kept: int = 2**31 - 1  # A group that has so many takes no further fit...
    sure_log_odds: float = math.inf  # ...unless it reaches this.


class CutOptions(NamedTuple):
    """Lengths are in cells of a patch, where the sketch's diagonal is 110."""

    most_prior: float = 3  # In log odds of figure. The prior rises to this inside the fit...
    rise_per_cell: float = 0.8
    fall_per_cell: float = 0.1  # ...and falls outside it without end.
    ground_bias: float = 0.3
    most_colour_odds: float = 2.5
    unseen_share: float = 2e-4  # Added to each bin of a histogram.
    most_likeness: float = 0.9  # Above this, figure and ground have the same colours, as in a line drawing.
    figure_cells: float = 1  # The first histograms start this far inside the fit...
    ground_cells: float = 4  # ...and this far outside.
    anchor_cells: float = 1.5  # A piece of the figure must reach this far into the fit.
    coupling: float = 1  # Between neighbouring cells of one colour. It falls off over...
    coupling_levels: float = 60  # ...this sum of differences in the three channels.
    rounds: int = 3


class SegmentationOptions(NamedTuple):
    cut: CutOptions = CutOptions()
    exact_error: float = 0.66  # A fit is left as traced if it lies so many cells from an affine copy...
    exact_seen: float = 0.6  # ...of its sketch, and this share of it was seen.
    least_area: float = 30  # Cells, of a piece or a hole.
    snap_cells: float = 1.5  # A border this near the traced outline is moved onto it.
    least_contrast: int = 30  # A border is seen where the channels differ by this sum across it.


CONTOURS = ContourOptions()
EDGELETS = EdgeletOptions()
SCAN = ScanOptions()
MATCH = MatchOptions()
TRACE = TraceOptions()
CUES = CueOptions()
REVIEW = ReviewOptions()
SUPPRESS = SuppressOptions()
# Leaves one fit for each box, whatever they traced, and none that is not worth a review.
ALIKE = SuppressOptions(same_box=0.7, most_shared=2, least_log_odds=-8)
SEGMENTATION = SegmentationOptions()
