"""The one home of the tuned numbers of the search by appearance, and of learning from marks.

They were set by hand on every second picture of the counting suites: see bench/counting.py. A likeness is a
cosine in the searched photo's own units. A resemblance is one in fixed units, so it means the same anywhere.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The window. An object's size is the root of its box's area.
    least_cells: float = 4  # Across an object. They grow with the root of its size...
    size_of_least_cells_px: float = 12.8  # ...from this one on.
    most_cells: float = 14
    margin: float = 0.1  # Around the box, as a share of the object's size.
    softness: float = 0.24  # The sigma of the cells' weights, as a share of the box's side.
    least_weight: float = 0.1  # Cells that weigh less, against the middle one, are left out.

    # So much of each channel counts as one unit.
    lightness_unit: float = 30  # Grey levels.
    colour_unit: float = 15  # Grey levels.
    gradient_unit: float = 0.22  # Roots of grey levels.
    shared_variance: float = 0.2  # Of all channels' mean, added to each one's, so that noise is not enlarged.
    lightness_centring: float = 0.6  # The share of the energy of a window's mean lightness that is ignored.
    least_energy: float = (
        1.0  # Added to a window's, as a share of the example's, so that a faint one scores less.
    )
    least_resembling_energy: float = 0.3  # The same for resemblance, which has to hold in another light.
    tint_cost: float = 0.25  # Of resemblance, for a change of mean colour as large as the window's contrast.

    # The poses that are tried.
    size_step: float = 1.28
    angle_step_degrees: float = 30
    sizes_per_map: float = 2.7  # One description of the photo serves sizes within this ratio.
    smallest_default_scale: float = 0.6
    largest_default_scale: float = 1.6
    larger_cost: float = 0.2
    smaller_cost: float = 0.6
    most_size_cost: float = 0.35
    most_rivals: int = 40
    rival_ridge: float = 2

    # Adapting to the photo.
    least_first_likeness: float = 0.25  # Of a candidate.
    least_adapted_likeness: float = 0.2
    typical_count: int = (
        5  # The typical likeness is the mean of so many after the best, which may be the example.
    )
    least_typical_likeness: float = 0.6
    sure_share: float = 0.7  # A sure match has this share of the typical likeness...
    sure_resemblance: float = 0.43  # ...and resembles the example this much.
    least_sure: int = 3  # It takes so many to adapt.
    enough_sure: int = (
        12  # With so many at the examples' own size, other sizes wait for the adapted template.
    )
    most_sure: int = 100  # No more are read.
    example_weight: float = 3  # In the adapted template, against one sure match.

    # The score.
    resemblance_share: float = 0.25  # In a match's final likeness.
    crowd_threshold: float = 0.43  # A score of 0.5 takes this share of the typical likeness...
    lone_threshold: float = 0.3  # ...plus this, over the number of sure matches.
    present_resemblance: float = 0.56  # Nothing scores 0.5 unless one of the best matches has this.
    log_odds_per_likeness: float = 20
    apart: float = 0.75  # Centres nearer than this share of the box's sides are of one object.
    clear: float = 0.95  # A match whose centre is nearer than this to a better one's...
    leaning_cost: float = 0.12  # ...loses this share of its likeness.
    same_kind_resemblance: float = 0.5  # Examples that resemble each other this much are averaged.
    clearance: float = (
        1.0  # A label's further look adds only objects this far from others, in sides of a box.
    )
    most_repeated_share: float = 0.5  # If more of its sure matches are not, it is just another view of those.

    # Fitting the box.
    stretch_step: float = 1.2
    turn_step_degrees: float = 12
    stiffness: float = 0.035  # The likeness that a step must gain over its opposite to be half taken.

    # With the shape.
    least_shape_diagonal_px: float = 128  # A smaller box shows too little of its object's outline.
    neutral_likeness: float = 0.25  # A fit of the outline gains above this, and loses below it.
    shape_log_odds_per_likeness: float = 18
    min_outline_score: float = 0.05  # A shape that fits worse is there by chance.

    # Marks.
    mark_reach: float = 0.2  # A mark's effect falls by a factor of e with each such loss of likeness.
    mark_shared_effect: float = 0.1  # The part of it that all candidates feel, however they look.
    mark_log_odds: float = 2  # A mark is meant to score this far on its side of 0.5.
    mark_slack: float = 0.02  # Marks that contradict each other give way by this.
    least_mark_energy: float = 0.1  # As `least_energy`.
    bystanders: int = 8  # With a wrong mark, so many of the surest unmarked objects count as right...
    bystander_share: float = 0.5  # ...from this share of them.
    same_place: float = 0.3  # A right mark means a candidate within this share of its sides.
    recalled_resemblance: float = 0.89  # To a mark that had no candidate, for a score of 0.5.
    least_recalled_peak: float = 0.6
    sure_log_odds: float = 5  # A search's log odds count for little beyond this.


SETTINGS = Settings()
