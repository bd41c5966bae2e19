"""The tuned numbers of an exact search. The headers in cpp/exact say more about what each one does.

Slopes are in grey levels per pixel, and pixels are those of the pyramid level in use.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...backends import Kernels
from ...backends.structs import ScoreWeights
from ..stages.weights import DATA


@dataclass(frozen=True)
class ResponseOptions:
    noise_slope: float = 0.75  # An edge this faint counts for nothing in the scan.
    clear_slope: float = 3.0  # An edge this steep counts in full.
    neighbour_share: float = 0.85  # Of an edge's response, for the directions next to its own.
    texture_discount: float = 0.6  # Of the mean response over all directions, which is taken off.


@dataclass(frozen=True)
class ScanOptions:
    early_slack: float = 0.12  # Of a full score: a place that falls this far behind is given up.
    rival_share: float = 0.85  # Of a neighbouring peak's score, which a peak needs.
    same_pose_cells: float = 3.0  # Peaks that put the model's rim nearer than this are one.


@dataclass(frozen=True)
class QueueOptions:
    least_response: float = 0.5  # Of a model's scan score on its own picture, for a peak.
    reach: float = 0.25  # Diagonals that an object may have moved since an earlier detection.
    tries: float = 12  # Peaks that are fitted for each size of cell.
    tries_per_room: float = 0.05  # More of them, for each object that the photo has room for.
    tries_per_find: float = 2  # More of them, for each object that is found.
    outline_factor: float = 2  # On the tries of a drawn solid or a masked example.
    screened_per_try: float = 6  # Peaks whose appearance is looked at, to choose one to fit.
    appearance_weight: float = 0.25  # In a peak's priority. The rest is its scan score.
    least_priority: float = 0.45  # From 0 to 1, of a peak that is fitted.
    wave_step: float = 0.1  # The range of priorities that are fitted together.
    flawless_score: float = 0.85  # Worse peaks that lie on a match of this score are not fitted.
    restart_coverage: float = 0.55  # From this on, an imperfect fit that can slide starts again.


@dataclass(frozen=True)
class FitOptions:
    first_diagonal_px: float = 28  # The object's least size in the level where a fit starts.
    first_points: int = 64  # Measured in that level.
    middle_points: int = 64  # Measured in each finer level.
    last_points: int = 768  # Measured for the final pose.
    first_rounds: int = 6  # Of least squares, at most, with each of those.
    middle_rounds: int = 3
    last_rounds: int = 5
    faintest_slope: float = 1.0  # Of an edge that counts.
    most_skew: float = 0.6  # The tangent of the greatest angle between an edge and the model's.
    least_support: float = 0.4  # The share of the points that must lie on edges, for a level to hold.
    most_softness: float = 0.4  # Of its slope, that an edge keeps two pixels away, if it is still sharp.
    most_spread_px: float = 1.1  # Lines that have grown by more would be out of reach in the next level.
    sharp_diagonal_px: float = 32  # Below this size, soft edges do not end a fit.
    spread_share: float = 0.006  # Of the diagonal: how far dark regions may grow, beyond half a pixel.


@dataclass(frozen=True)
class CueOptions:
    coarse_diagonal_px: float = 40  # The object's least size in the coarse level that is judged.
    fine_diagonal_px: float = 600  # Its greatest size in the fine level.
    in_place_px: float = 0.9  # An edge is in its place within this, and missing from twice this.
    faded_share: float = 0.2  # Of its expected slope, below which an edge is missing.
    clutter_slope: float = 0.35  # Of the object's mean slope, below which an edge is no clutter.
    seen_cost: float = 1.5  # Missing points that a cover must hide for each seen one.
    cover_cost: float = 0.05  # The share of the points that it must hide besides.


@dataclass(frozen=True)
class ColourOptions:
    dark_level: float = 16  # Grey levels added to a colour, so that noise in the dark makes no hue.
    grey_chroma: float = 0.3  # A chroma, over the brightness, that is hardly more than grey.
    hue_weight: float = 1.5  # Of a change of hue, against one of saturation.
    alike_mismatch: float = 0.55  # Of chroma and brightness together, at which colours are no longer alike.


@dataclass(frozen=True)
class ScoreOptions:
    varied_share: float = 0.3  # Of the scores above 0.5, that a sure part gets however its edges vary.
    other_colour: float = 0.38  # The mismatch of hues, from 0 to 1, at which a perfect fit scores 0.5.


@dataclass(frozen=True)
class CompeteOptions:
    most_shared: float = 0.55  # Of its seen edges, that a whole match may have in common with better ones.
    same_box: float = 0.6  # The IoU from which two matches may be of one object.
    echo_overlap: float = 0.4  # The share of its box that an echo has in common with the true match.
    echo_similarity: float = 0.75  # Of that match's similarity to the example, below which it is an echo.
    close_merit: float = 0.88  # Of the winner's merit, from which a loser gets a duel.
    duel_margin: float = 0.1  # From 0 to 1: how clearly a loser must win a duel.
    duel_diagonal_px: float = 400  # The greatest size at which a duel compares objects.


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
EFFORT_FACTORS = {"fast": 0.5, "balanced": 1, "thorough": 8}  # On the number of peaks that are fitted.

# What the score is made from, in the order of cpp/exact/cues.h. The score can only rise with a cue that is
# marked 1, and only fall with one that is marked -1. Those marked 0 say what kind of model it is.
CUES = {
    "visible": 1,  # The share of the model's edges that is in the frame and under no cover.
    "seen_fine": 1,  # The share of those that the fine level shows in their places.
    "seen_coarse": 1,  # The same in the coarse level.
    "whole_seen": 1,  # The same of all edges, hidden or not.
    "nearby": 1,  # The share that have an edge of their direction within three coarse pixels.
    "merged": 1,  # The share that are lost because something of the object's tone touches it there.
    "weakest_direction": 1,  # The share that is seen of the edges which face the worst way.
    "seen_under_cover": -1,  # The share of the covered edges that show all the same.
    "chance": -1,  # The share of places beside the edges that have such an edge too.
    "clutter_fine": -1,  # The share of the edges on the object that the model lacks.
    "clutter_coarse": -1,
    "surrounding": -1,  # The same around the object.
    "worst_spot": -1,  # The share of missing and extra edges that lie in one small place.
    "residual": -1,  # The mean distance of the seen edges from their places, in pixels.
    "uneven_contrast": -1,  # How far their slopes are from being in the taught proportions.
    "faintness": -1,  # Of the seen edges, from 0 to 1.
    "thinness": -1,  # How much more they look like sides of thin lines than the model's do.
    "correlation": 1,  # Of the tones.
    "similarity": 1,  # Of the pooled gradient directions.
    "whole_correlation": 1,  # Those two again, hidden or not.
    "whole_similarity": 1,
    "tone_error": -1,  # What gain and offset leave of the tones' difference, against an edge's height.
    "worst_tones": -1,  # The same in the worst small place.
    "unchanged": -1,  # The share of the object that is under a cover, and yet has its taught tones.
    "colour_mismatch": -1,  # Of the object's chromas.
    "hue_mismatch": -1,  # The same, times how colourful the example is.
    "colours_alike": 1,  # The share of its colours that agree in chroma and brightness.
    "hues_alike": 1,  # The same, times how colourful they are.
    "edge_length": 0,  # In the fine level's pixels, brought to between 0 and 1.
    "winding": 0,  # The same in diagonals. A disc has little, and print much.
    "texture": 0,  # How unequal the slopes of its edges are. Those of a drawing or an icon are all alike.
    "polar": 0,  # The share of the edges whose light side is known.
    "has_ground": 0,  # Whether the model shows what lies around the object.
    "solid": 0,  # Whether it is the bare outline of a solid.
    "stretchy": 1,  # Whether the user allows a stretch, and so expects the shape to vary.
}


@cache
def method(kernels: Kernels) -> Any:
    """The settings and the score's weights, as the kernels take them."""
    with np.load(DATA / "exact_score.npz") as data:
        return kernels.ExactMethod(SETTINGS, ScoreWeights(**data))
