"""The one home of the tuned numbers of the search by appearance, and of learning from marks.

They were set by hand on the counting suites: bench/counting.py says on which pictures.

A *window* is a grid of cells over an object. Two measures compare a window with an example, which scores 1:

- *Likeness* is a cosine after whitening by the searched photo, so what is rare in that photo counts most.
- *Resemblance* is a correlation in fixed units, so a value means the same in every photo.

A window's *energy* is the weighted sum of its cells' squares. An object's size is the root of its box's area.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The window. The number of cells across an object grows with the root of its size.
    min_cells: float = 4
    max_cells: float = 14
    size_of_min_cells_px: float = 12.8  # Objects up to this size get `min_cells`.
    margin: float = 0.1  # The window reaches beyond the box by this share of the object's size.
    softness: float = 0.24  # The sigma of the cells' Gaussian weights, as a share of the box's side.
    min_weight: float = 0.1  # Cells with less than this share of the middle cell's weight are left out.

    # The channels. Each is divided by its unit, so that the three kinds are comparable.
    lightness_unit: float = 30  # Grey levels.
    colour_unit: float = 15  # Grey levels.
    gradient_unit: float = 0.22  # Roots of grey levels.
    # Whitening adds this share of the mean variance to each channel's, so that noise is not enlarged.
    shared_variance: float = 0.2
    lightness_centring: float = 0.6  # The share of the energy of a window's mean lightness that is ignored.
    # This share of the example's energy is added to a window's, so that a faint window has a low likeness.
    energy_floor: float = 1.0
    resemblance_energy_floor: float = 0.3  # The same for resemblance, which has to hold in another light.
    tint_cost: float = 0.25  # Resemblance lost if the mean colour changes by as much as the contrast.

    # The poses that are tried.
    size_step: float = 1.28  # The ratio between neighbouring sizes.
    angle_step_degrees: float = 30
    sizes_per_map: float = 2.7  # One description of the photo serves sizes within this ratio.
    smallest_default_scale: float = 0.6  # With no size given, the search goes down to this scale at least.
    larger_cost: float = 0.2  # The share of its likeness that a match loses per unit of log size above usual.
    smaller_cost: float = 0.6  # The same below the usual size, where more windows fit by chance.
    max_size_cost: float = 0.35  # No size loses a greater share.

    # Adapting to the photo. The typical likeness is the mean of the few best matches after the very best,
    # which may be the example itself.
    min_first_likeness: float = 0.25  # Weaker peaks of the first scan are dropped.
    min_adapted_likeness: float = 0.2  # The same for the scan with the adapted template.
    typical_count: int = 5  # The matches in that mean.
    min_typical_likeness: float = 0.6  # A lower mean is raised to this.
    sure_share: float = 0.7  # A strong match has at least this share of the typical likeness.
    sure_resemblance: float = 0.43  # A sure match is a strong one with at least this resemblance.
    min_sure: int = 3  # With so many sure matches, their mean replaces the example.
    enough_sure: int = 12  # With so many at the example's size, the first scan skips the other sizes.
    max_sure: int = 100  # No more than these go into the mean.
    example_weight: float = 3  # In that mean, the example counts as so many matches.
    max_rivals: int = 40  # With too few sure matches, so many false ones are regressed out of the template.
    rival_ridge: float = 2  # The ridge penalty of that regression. A rival's likeness to itself is about 1.

    # The score. It is 0.5 at a threshold, which is a share of the typical likeness.
    resemblance_share: float = 0.25  # A match's final likeness is mixed with this share of its resemblance.
    clean_threshold: float = 0.3  # The threshold for a crowd of objects on a plain ground.
    clutter_threshold: float = 0.7  # The threshold for few objects, or among much clutter.
    # A match is weak below this share of the typical likeness. The more of the matches are weak, the nearer
    # the threshold lies to `clutter_threshold`.
    weak_share: float = 0.5
    present_resemblance: float = 0.56  # Nothing scores 0.5 unless one of the best matches resembles so much.
    presence_tint_cost: float = 0.8  # In that test, this takes the place of `tint_cost`.
    presence_free_tint: float = 0.1  # There, a change of colour up to this share of the contrast is free.
    log_odds_per_likeness: float = 20  # The slope of the score.

    # Neighbours. Distances are between centres, as shares of the box's sides.
    one_object_distance: float = 0.75  # Of two matches that are nearer, only the better is kept.
    leaning_distance: float = 0.95  # A match this near to a better one may be only its wing or end.
    leaning_cost: float = 0.12  # Such a match loses this share of its likeness.

    # Several examples of one label.
    same_kind_resemblance: float = 0.5  # Examples that resemble each other this much are averaged.
    clearance: float = 1.0  # A further look adds only objects at this distance from those already found.
    max_repeated_share: float = 0.5  # It adds nothing if a greater share of its sure matches are nearer.

    # Fitting the box, by a parabola through the likenesses one step either way.
    stretch_step: float = 1.2  # A ratio of width or height.
    turn_step_degrees: float = 12
    stiffness: float = 0.035  # Likeness that is added to the parabola's curvature, so noise moves no box.

    # Examples that are also sought by their shape.
    min_shape_diagonal_px: float = 128  # A smaller box shows too little of its object's outline.
    neutral_likeness: float = 0.25  # A fit of the outline gains above this likeness, and loses below it.
    shape_log_odds_per_likeness: float = 18  # How much it gains or loses.
    min_outline_score: float = 0.05  # A shape that scores less fits only by chance.

    # Marks.
    mark_reach: float = 0.2  # A mark's effect falls by a factor of e with each such loss of likeness.
    mark_shared_effect: float = 0.1  # The share of its effect that every candidate gets, however it looks.
    mark_log_odds: float = 2  # A marked object is meant to score this far on its side of 0.5.
    mark_slack: float = 0.02  # The ridge penalty that lets contradicting marks give way.
    mark_energy_floor: float = 0.1  # As `energy_floor`.
    sure_log_odds: float = 5  # Higher log odds are compressed, so that a mark can overrule them.
    bystanders: int = 8  # With a wrong mark, so many unmarked detections are taken to be right.
    bystander_share: float = 0.5  # They are picked from this share of the detections, the surest ones.
    same_place: float = 0.3  # A right mark refers to a candidate within this share of its box's sides.
    # A right mark that had no candidate is sought by itself.
    recalled_resemblance: float = 0.89  # A match with this resemblance to the mark scores 0.5.
    min_recalled_peak: float = 0.6  # Weaker peaks of that scan are dropped.


SETTINGS = Settings()
