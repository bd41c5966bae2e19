"""The tuned numbers of an exact search, for both backends, and the list of the score's cues.

Slopes are in grey levels per pixel, and pixels are those of the pyramid level in use. After a change, fit the
score's weights again with `make exact-score`. The score itself is in cpp/exact/score.h.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...backends import Kernels
from ...backends.handles import ExactMethod
from ...backends.structs import ScoreWeights
from ..stages.weights import DATA


@dataclass(frozen=True)
class ResponseOptions:
    """The maps of edge direction that the scan reads: cpp/exact/responses."""

    noise_slope: float = 0.75  # An edge this faint counts for nothing.
    clear_slope: float = 3.0  # An edge this steep counts in full.
    neighbour_share: float = 0.85  # The share of an edge's response that the two next directions get too.
    texture_discount: float = 0.6  # The share of the mean response over all directions that is subtracted.


@dataclass(frozen=True)
class ScanOptions:
    """The scan for peaks: cpp/exact/scan. Its scores run from 0 to 1."""

    early_slack: float = 0.12  # A place is given up if its first features score this far below its best.
    # A peak is dropped for a better one in the same or a touching cell, if either of the following holds.
    rival_share: float = 0.85  # It has less than this share of the better one's score.
    same_pose_cells: float = 3.0  # Their angles and scales put the model's rim fewer cells apart than this.


@dataclass(frozen=True)
class QueueOptions:
    """Which peaks are fitted, and in what order: cpp/exact/queue."""

    least_response: float = 0.5  # A peak needs this share of its model's scan score on its own picture.
    near_reach: float = 0.25  # How far an object may have moved since an earlier detection, in diagonals.

    # Each pose grid has an allowance of tries. A try is one peak that is fitted.
    tries: float = 12  # The allowance to begin with.
    tries_per_room: float = 0.05  # Added for each object that the photo has room for.
    outline_factor: float = 2  # Those two are multiplied by this for a drawn solid or a masked example.
    tries_per_find: float = 2  # Added for each object that is found.
    screened_per_try: float = 6  # For each try, so many peaks are given a priority, and the best is fitted.

    # A peak's priority, from 0 to 1, is a weighted mean of its scan score and its appearance.
    appearance_weight: float = 0.25
    least_priority: float = 0.45  # Peaks below this are not fitted, except for the best of each grid.
    wave_step: float = 0.1  # The range of priorities that are fitted together, as one wave.
    flawless_score: float = 0.85  # Weaker peaks that lie on a match of this score are not fitted.

    # An imperfect match is retried from shifted poses: see restarts.py.
    restart_coverage: float = 0.55  # The least share of its edges that must have been seen.
    most_restarted: int = 3  # The most matches of one plan that are retried in a wave.
    least_coverage_gain: float = 0.01  # A retried match is retried again only if its coverage rose by this.


@dataclass(frozen=True)
class FitOptions:
    """Refining a pose by least squares, level by level: cpp/exact/fit.

    A step is the distance between samples along a point's normal: one pixel, or more for a soft edge.
    """

    first_diagonal_px: float = 28  # A fit starts in the coarsest level in which the object is this large.
    first_points: int = 64  # The points that are measured in that level.
    middle_points: int = 64  # The points that are measured in each finer level.
    last_points: int = 768  # The points that are measured to polish the final pose.
    first_rounds: int = 6  # The most rounds of least squares in the first level.
    middle_rounds: int = 3  # The most rounds in each finer level.
    last_rounds: int = 5  # The most rounds of polishing.

    # Which of the photo's edges count.
    faintest_slope: float = 1.0  # The least slope of an edge that supports a fit.
    most_skew: float = 0.6  # The tangent of the greatest angle between such an edge and the model's.
    on_edge_steps: float = 1  # The greatest distance between such an edge and its point.
    noisy_share: float = 0.5  # An edge with this share of the mean slope has about half the weight.
    # An edge beyond the cutoff from its point has no weight. The cutoff narrows from round to round.
    first_cutoff_steps: float = 4  # Where it starts in the first level.
    later_cutoff_steps: float = 2.5  # Where it starts in each finer level.
    least_cutoff_steps: float = 0.5  # Where it stops narrowing.

    # How far the pose may move. Damping is a share of the points' total weight.
    most_change: float = 0.3  # The most that a round may turn or deform the object, as a share of its radius.
    damping: float = 0.0005  # Holds still whatever the shape does not determine, such as a disc's angle.
    # Added in the very first round, for all but the shift and the angle. Many points are then still paired
    # with wrong edges, and a free scale or shape would collapse onto them.
    first_damping: float = 0.3
    last_tilt_damping: float = 0.00002  # Replaces `damping` to polish a tilt, whose moves are weakly held.
    # The spread is how far dark regions have grown, as with a thicker pen or less exposure.
    spread_share: float = 0.006  # Its limit is half a pixel plus this share of the diagonal.
    spread_prior: float = 0.02  # Pulls it towards 0, so that a larger disc is not taken for a spread one.

    # When the rounds of a level end: the last one moved the points by less than either of two lengths.
    settled_px: float = 0.12
    settled_share: float = 0.15  # A share of the points' mean distance from their edges.
    finally_settled_px: float = 0.003  # Replaces `settled_px` in polishing.

    # When a fit goes no further down the pyramid.
    least_support: float = 0.4  # It fails in a level where a smaller share of its points lies on edges.
    most_softness: float = 0.4  # It ends if edges keep a greater share of their slope two steps away.
    sharp_diagonal_px: float = 32  # But soft edges do not end it while the object is smaller than this.
    most_spread_px: float = 1.1  # It ends at a greater spread, which would be out of reach in the next level.
    # It is not polished if its edges lie farther away than this on average.
    loose_residual_steps: float = 0.35

    same_pose_px: float = 2  # Two fits whose rims lie nearer than this are one, and are judged once.
    # Key edges, such as a keyway, choose among the poses in which a symmetric model fits: cpp/exact/twins.
    key_reach_px: float = 1.8  # A key edge counts as seen within this distance of its place.
    key_grades: float = 10  # How well the keys show is rounded to so many grades. Poses of one grade tie.


@dataclass(frozen=True)
class CueOptions:
    """Measuring the cues of a fit, at a coarse and at a fine level: cpp/exact/cues."""

    coarse_diagonal_px: float = 40  # The coarse level is the last in which the object is this large.
    fine_diagonal_px: float = 600  # The fine level shows the object no larger than this.
    # An edge counts in full within this of its place, and not at all from twice this.
    in_place_px: float = 0.9
    faded_share: float = 0.2  # An edge counts as missing below this share of its expected slope.
    clutter_slope: float = 0.35  # An extra edge is ignored below this share of the object's mean slope.
    # A band across the object is taken to be hidden if enough of the points in it are missing.
    seen_cost: float = 1.5  # The missing points that it must hold for each seen one.
    cover_cost: float = 0.05  # The missing points that it must hold besides, as a share of all points.


@dataclass(frozen=True)
class ColourOptions:
    """Comparing colours: cpp/exact/likeness. A chroma is a distance from grey, divided by the brightness."""

    dark_level: float = 16  # Grey levels added to that brightness, so that noise in the dark makes no hue.
    # Added to the chromas that a difference is divided by, so pale ones differ little.
    grey_chroma: float = 0.3
    hue_weight: float = 1.5  # The weight of a change of hue, against 1 for a change of saturation.
    alike_mismatch: float = 0.55  # Likeness falls to 0 at this relative difference in chroma and brightness.


@dataclass(frozen=True)
class ScoreOptions:
    """From the network's answer to the score: cpp/exact/score.h."""

    # A certain match scores 1 if it is perfect, and less for missing or extra edges. However many there are,
    # it keeps this share of the range from 0.5 to 1.
    varied_share: float = 0.3
    other_colour_mismatch: float = 0.38  # The `hue_mismatch`, from 0 to 1, at which a perfect fit scores 0.5.
    # A fit that agrees this well with the example's pixels, from 0 to 1, gets a chance of 0.5 whatever the
    # network says. A wrong hue, or showing less than `min_visible`, still lowers its score.
    min_copy_agreement: float = 0.9


@dataclass(frozen=True)
class CompeteOptions:
    """Deciding between matches that explain the same edges: cpp/exact/compete."""

    # A match loses if better ones explain this share of its seen edges. The share is multiplied by its
    # coverage, so a match that shows little of its model loses sooner.
    most_shared: float = 0.55
    same_box_iou: float = 0.6  # Two matches whose boxes overlap more than this may be of one object.

    # An echo is a second match of one object, shifted to the side, where the example's ground repeats.
    echo_overlap: float = 0.4  # It has more than this share of its box in common with the true match.
    echo_similarity: float = 0.75  # It has under this share of the true match's similarity to the example.

    # A duel compares the pictures of two matches of one object with the photo, where they differ.
    duel_merit_share: float = 0.88  # A loser gets a duel if it has this share of the winner's merit.
    duel_margin: float = 0.1  # The result, from -1 to 1, above which the loser takes the winner's place.
    duel_diagonal_px: float = 400  # Larger objects are sampled down to this size for a duel.

    # A match's merit is its length of edge, times factors that include its likeness to the example.
    least_similarity: float = 0.1  # A lower similarity counts as this, so that every match has some merit.
    outline_likeness: float = 0.7  # The likeness of a drawn solid or a masked example, which show no ground.

    # An example that was cropped among touching parts includes edges of its neighbours.
    # Matches of one model are neighbours beyond this distance, in diagonals.
    neighbour_distance: float = 0.35
    neighbour_edge_weight: float = 0.75  # An edge that is lost to a neighbour counts as this much of one.


@dataclass(frozen=True)
class Settings:
    responses: ResponseOptions = ResponseOptions()
    scan: ScanOptions = ScanOptions()
    queue: QueueOptions = QueueOptions()
    fit: FitOptions = FitOptions()
    cues: CueOptions = CueOptions()
    colours: ColourOptions = ColourOptions()
    score: ScoreOptions = ScoreOptions()
    compete: CompeteOptions = CompeteOptions()


SETTINGS = Settings()
# Each effort's factor on the queue's `tries` and `tries_per_room`.
EFFORT_FACTORS = {"fast": 0.5, "balanced": 1, "thorough": 8}

# The cues from which the score is made, in the order of cpp/exact/cues.h. The score can only rise with a cue
# that is marked 1, and only fall with one that is marked -1. Those marked 0 describe the model, and may act
# either way. Unless a cue says otherwise, it leaves out what is hidden or outside the frame.
CUES = {
    "visible": 1,  # The share of the model's edges that is in the frame and not hidden.
    "seen_fine": 1,  # The share of those edges that the fine level shows in their places.
    "seen_coarse": 1,  # The same in the coarse level.
    "whole_seen": 1,  # The share of all edges, hidden or not, that the coarse level shows.
    "nearby": 1,  # The share of the edges that have one of their direction within three coarse pixels.
    "merged": 1,  # The share that is missing because something of the object's tone touches it there.
    "weakest_direction": 1,  # The share of the edges that is seen, for the direction in which it is least.
    "seen_under_cover": -1,  # The share of the supposedly hidden edges that show all the same.
    "edges_beside": -1,  # How often such an edge also turns up a few pixels beside its place.
    "clutter_fine": -1,  # The share of the photo's edges on the object that the model lacks.
    "clutter_coarse": -1,  # The same in the coarse level.
    "surrounding": -1,  # The same for the edges around the object.
    "worst_spot": -1,  # The missing and extra edges in the worst small area, as a share of all edges.
    "residual": -1,  # The mean distance of the seen edges from their places, in steps.
    "uneven_contrast": -1,  # How far the slopes of the seen edges are from the taught proportions.
    "faintness": -1,  # Near 0 where the seen edges are steep, and near 1 where they are faint.
    "thinness": -1,  # How much more those edges look like the sides of thin lines than the model's do.
    "correlation": 1,  # Between the taught tones and the photo's.
    "similarity": 1,  # Between their pooled gradient directions.
    "whole_correlation": 1,  # The correlation with the hidden places included.
    "whole_similarity": 1,  # The similarity with the hidden places included.
    "tone_error": -1,  # The difference in tones after the best gain and offset, against an edge's height.
    "worst_tones": -1,  # The same in the worst small area.
    "unchanged": -1,  # The share of the object that is supposedly hidden, and yet has its taught tones.
    "colour_mismatch": -1,  # Between the taught chromas and the photo's.
    "hue_mismatch": -1,  # The same, times how colourful the example is.
    "colours_alike": 1,  # The share of the object's colours that agree in chroma and brightness.
    "hues_alike": 1,  # The same, times how colourful the example is.
    "edge_length": 0,  # The length of the model's edges in the fine level's pixels, mapped to 0 to 1.
    "relative_edge_length": 0,  # The same in diagonals. It is low for a disc, and high for print.
    "texture": 0,  # How unequal the slopes of the model's edges are. In a drawing or an icon they are alike.
    "polar": 0,  # The share of the edges whose light side is known.
    "has_ground": 0,  # Whether the model shows what lies around the object.
    "solid": 0,  # Whether it is the drawn outline of a solid.
    "stretchy": 1,  # Whether the user allows a stretch, and so expects the shape to vary.
}


@cache
def method(kernels: Kernels) -> ExactMethod:
    """The settings and the score's weights, as the kernels take them."""
    with np.load(DATA / "exact_score.npz") as data:
        return kernels.ExactMethod(SETTINGS, ScoreWeights(**data))
