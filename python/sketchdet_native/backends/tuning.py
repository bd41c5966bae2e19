"""The tuned numbers of the flexible search. Both backends read them, so tuning needs no compiler.

Lengths are shares of the sketch's diagonal unless they say otherwise. The verifier is trained on what these
produce: run `make verifier` after a change.
"""

import math
from typing import NamedTuple

# The colour histograms of the verifier and of the crop have five bins along each axis of chroma.
FAINT_CHROMA = 5  # Grey levels from neutral grey to the border between the middle bin and the next.
STRONG_CHROMA = 17  # Grey levels from neutral grey to the border of the outermost bin.


class ContourOptions(NamedTuple):
    """From boundary maps to contours: cpp/contours."""

    coarse_share: float = 0.25  # The weight of the half-size picture's boundary map in the blend of the two.
    low_threshold: float = 0.06  # The least probability of a boundary at which a pixel becomes an edgel.
    high_threshold: float = 0.12  # The probability that at least one edgel of a contour must reach.
    # The cost of linking two edgels is the sum of their sidestep in pixels, the sine of the angle between
    # them, and their squared distance in pixels times this weight.
    link_length_cost: float = 0.2
    max_link_cost: float = 1.3  # Edgels are linked only at a lower cost.
    half_salient_edgels: float = 2  # Short contours are weakened. One of so many edgels keeps half.
    shared_strength: float = 0.3  # The weight of its contour's mean in an edgel's strength.
    line_tolerance_px: float = 0.8  # The farthest that an edgel may lie from the line that stands for it.


class EdgeletOptions(NamedTuple):
    """From contours to the maps of evidence that the dense scan reads: cpp/propose/edgelet_maps."""

    falloff_bins: float = 1.7  # An edgel's evidence falls to 0 so many orientation bins from its own.
    second_cell_floor: float = 0.4  # The least share of an edgel's evidence that the next cell across gets.
    # An edgelet's evidence is the sum of five cells along it: its centre, and two on either side.
    near_tap_cells: float = 0.9  # The distance from the centre to the nearer two.
    far_tap_cells: float = 1.9  # The distance from the centre to the farther two.
    shift_cost: int = 16  # The cost of shifting an edgelet by one cell. A perfect edgelet sums to 250.
    gain: int = 13  # The factor from that sum to evidence, in 64ths.
    # The local mean of the sums of an edgelet's orientation is subtracted with this weight, in 256ths.
    same_orientation_discount: int = 19


class ScanOptions(NamedTuple):
    """The dense scan: cpp/propose/scan. Its positions are two cells apart, and a perfect score is 1."""

    group_shift_cost: int = 28  # For a group of edgelets to shift by a position. A perfect group earns 200.
    joint_shift_cost: float = 0.08  # For a joint to slip by a position, as a share of the limb's best score.
    hidden_score: float = 0.1  # What a hidden limb earns, as a share of its best score.
    least_score: float = 0.08  # The least score of a peak.
    # Two proposals count as one if both their places and their sizes are near.
    same_place_distance: float = 0.1
    same_size_ratio: float = 1.2
    peaks_per_proposal: int = 8  # How many peaks are considered for each proposal asked for.


class MatchOptions(NamedTuple):
    """The paper's matcher of parts: cpp/match. In its window, the sketch's diagonal is 42 cells."""

    # Matching a subsegment, which is a short straight piece of the sketch.
    faint_cost: float = 110  # The cost of matching a line of strength 0. Distances are cut off at 128.
    root_reach_cells: float = 4  # How far any subsegment may stray from its expected place.
    reach_per_arm: float = 0.6  # In a limb, it may stray farther by this share of its distance to the joint.
    root_turns: int = 1  # The orientation bins, of 15 degrees, by which a subsegment of the root may turn.
    limb_turns: int = 3  # The same for a subsegment of a limb.
    stray_cost: int = 240  # In thousandths. It is multiplied by distance² / (16 * reach), both in cells.
    turn_cost: int = 15  # In thousandths, for each bin by which it turns.
    worst_cost: int = 850  # In thousandths. Only cheaper matches are kept.
    length_step: float = 1.3  # A match is also tried longer and shorter by this ratio.
    longer_gain: float = 0.02  # How much less the longer one must cost to be taken. Costs run from 0 to 1.
    shorter_gain: float = 0.1  # The same for the shorter one.

    # Joining subsegments into segments, and segments into pairs.
    max_gap_cells: float = 3.5  # The widest gap along x or y between two ends that may join.
    gap_unit_cells: float = 4  # The paper's n in equation 4: a gap of this width costs 1 - 1/e.
    join_weight: float = 0.25  # The weight of each of a join's four costs, against 1 for the chamfer cost.
    pair_matches: int = 6  # The most matches that are kept for a pair of segments.
    gap_weight: float = 0.3  # The weight of the gap between a pair's two segments.
    consistency_weight: float = 0.3  # The most that a match pays for disagreeing with the adjacent pairs.
    max_pair_error_cells: float = 15  # The error, summed over three control points, that pays that in full.
    stiffness: float = 0.5  # How much the map of a pair or part resists shear and unequal stretch.

    # Voting for each part's placement.
    vote_reach_cells: float = 5  # The closeness of two votes falls from 1 to 0 over this distance.
    vote_turn_radians: float = 0.35  # It also falls to 0 over this angle between them.
    same_peak_closeness: float = 0.7  # Votes that are closer than this give one placement.
    vote_peaks: int = 5  # The most placements that the votes give a part.

    # Choosing among the placements, over the tree of parts.
    turn_price: float = 0.15  # Per cell of a part's outline, and per squared radian that it turns.
    stretch_price: float = 1  # Per cell of its outline, and per squared relative change of length.
    joint_price: float = 0.7  # Per cell between the places where a part and its parent put their joint.


class TraceOptions(NamedTuple):
    """Tracing an outline within boxes along its normals: cpp/trace. A perfect edge earns 1 at each point."""

    reaches: tuple[float, ...] = (0.1, 0.06, 0.03)  # Half-widths of the boxes, one for each round.
    angle_tolerance_radians: float = 0.7  # An edge that is turned so far from the outline earns nothing.
    stray_cost: float = 0.25  # The cost of a point at the side of its box. It grows as the offset squared.
    bend_cost: float = 0.35  # Per squared radian between the path's and the sketch's direction.
    trust_per_length: float = 40000  # One over the variance of a traced offset, per unit of outline.
    # Two neighbouring traced points are joined if both of the following hold.
    stitch_gap: float = 0.8  # Their step differs from the sketch's by less than this share of their spacing.
    stitch_evidence: float = 0.1  # Both earn more than this.


class CueOptions(NamedTuple):
    """Measuring the cues of a traced outline: cpp/verify/cues and regions."""

    affine_stiffness: float = 0.02  # How much the refitted map of the whole resists shear and stretch.
    part_stiffness: float = 0.3  # The same for the map of a part.
    hidden_share: float = 0.3334  # One cue leaves out the weakest unbroken stretch of this share of points.
    crossing_radians: float = 0.6  # An edge that is turned farther than this crosses the outline.
    near_depth: float = 0.035  # Other boundaries are looked for this far on either side of the outline.
    far_depth: float = 0.06  # They are also looked for this far on either side.
    side_depth: float = 0.025  # Colours are read this far on either side.
    beyond_depth: float = 0.075  # They are also read this far outside.
    unseen_share: float = 0.004  # Added to each bin's share, so that a rare colour counts for neither side.
    off_frame_weight: float = 0.125  # The weight of a probe outside the photo, against 1 for one inside.
    faint_step_levels: float = 8  # A colour step of so many grey levels counts half in `step_agreement`.
    faint_chroma: int = FAINT_CHROMA
    strong_chroma: int = STRONG_CHROMA


class ReviewOptions(NamedTuple):
    """The review gives a fit its final log odds, as a weighted sum of three opinions.

    Its two networks are trained apart, which carries over from generated scenes to photos better.
    """

    margin: float = 0.25  # The near crop's margin around the fit's box, as a share of that box's diagonal.
    wide_margin: float = 0.8  # The wide crop's.
    faint_chroma: int = FAINT_CHROMA
    strong_chroma: int = STRONG_CHROMA
    agreeing_iou: float = 0.6  # Two fits agree if their boxes have a greater IoU.
    agreement_width: float = 2  # An agreeing fit whose log odds are lower by this much counts for 1/e.
    verifier_weight: float = 0.6  # Multiplies the verifier's log odds.
    agreement_weight: float = 0.6  # Multiplies the logarithm of the number of fits that agree.
    figure_weight: float = 0.5  # Multiplies the figure network's log odds.
    # The figure network's log odds are clipped to plus or minus this. So it cannot rule out an object that is
    # largely hidden, and need not run on a fit that could not reach `min_score` even with its full support.
    most_figure_odds: float = 2.5
    # As the verifier's log odds rise past this, the figure network loses its power to lower a fit's score and
    # to enlarge its box.
    close_fit_log_odds: float = 1.5


class SuppressOptions(NamedTuple):
    """Dropping the fits that a better one explains: cpp/verify/suppress."""

    same_boundary_distance: float = 0.022  # Outlines that lie this near claim the same boundary.
    same_box_iou: float = 0.8  # Fits whose boxes overlap more than this conflict, whatever they traced.
    # Fits also conflict if (the share of the outline that they have in common) + box_weight * (the IoU of
    # their boxes) is above `most_shared`.
    box_weight: float = 0.4
    most_shared: float = 0.6
    sample_step: int = 4  # Only one point in so many is compared.
    least_log_odds: float = -math.inf  # Only a fit above this is kept.
    most_kept: int = 2**31 - 1  # The most fits that are kept in a group, unless they are sure.
    sure_log_odds: float = math.inf  # A fit that reaches this is kept even if its group is full.


class CutOptions(NamedTuple):
    """Telling figure from ground by colour: cpp/cut/colour_cut.

    It works in a patch of the photo, where the sketch's diagonal is 110 cells. Odds are log odds of figure.
    """

    # The prior comes from a cell's distance to the fit's border.
    rise_per_cell: float = 0.8  # How fast the odds rise inside the fit.
    most_prior: float = 3  # The odds at which they stop rising.
    fall_per_cell: float = 0.1  # How fast they fall outside the fit, without end.
    ground_bias: float = 0.3  # Odds that are subtracted everywhere.

    # The evidence comes from a histogram of the figure's colours and one of the ground's.
    chroma_step_levels: float = 12  # The width of a bin of chroma, in grey levels.
    unseen_share: float = 2e-4  # Added to each bin's share, so that a rare colour counts for neither side.
    most_colour_odds: float = 2.5  # The most odds that a colour gives, either way.
    # If the histograms' Bhattacharyya coefficient is above this, as in a line drawing, the cut gives up.
    most_likeness: float = 0.9
    figure_cells: float = 1  # The first histogram of the figure is of cells this far inside the fit.
    ground_cells: float = 4  # The first histogram of the ground is of cells this far outside it.
    passes: int = 2  # How often the histograms are made: first from the fit, and then from the last cut.

    # Neighbouring cells pull each other to the same side.
    coupling: float = 1  # The odds that a cell gives a neighbour of the same colour, at most.
    coupling_levels: float = 60  # The pull falls to 1/e at this sum of differences in the three channels.
    rounds: int = 3  # Rounds of that pulling (mean field) in each pass.
    anchor_cells: float = 1.5  # A piece of the figure is kept only if it reaches this far into the fit.


class SegmentationOptions(NamedTuple):
    """Moving a fit's outline onto the cut: cpp/cut/segmentation. Its cells are those of `CutOptions`."""

    cut: CutOptions = CutOptions()
    # A fit is left as it was traced if both of the following hold.
    exact_error_cells: float = 0.66  # It lies this near to an affine copy of its sketch, on average.
    exact_seen_share: float = 0.6  # This share of its points was seen.
    least_area_cells: float = 30  # Smaller pieces and holes are dropped.
    snap_cells: float = 1.5  # A border this near the traced outline is moved onto it.
    least_contrast: int = 30  # A border counts as seen where the channels differ by this sum across it.


CONTOURS = ContourOptions()
EDGELETS = EdgeletOptions()
SCAN = ScanOptions()
MATCH = MatchOptions()
TRACE = TraceOptions()
CUES = CueOptions()
REVIEW = ReviewOptions()
SUPPRESS = SuppressOptions()
# Keeps one fit for each box, whatever they traced, and drops the fits that are too poor to review.
ONE_PER_BOX = SuppressOptions(same_box_iou=0.7, most_shared=2, least_log_odds=-8)
SEGMENTATION = SegmentationOptions()
