"""Turns the reviews of flexible fits into their final scores and boxes.

The verifier judges the boundary that a fit followed. The figure network sees the fit in its surroundings, and
so tells a whole object from a piece of one. And a real object draws several fits, where chance gives one.
"""

import numpy as np

from ...arrays import Flags, Floats
from ...backends.structs import Fits, Reviews
from ...backends.tuning import REVIEW

# The figure network's outputs: the log odds of a right fit, those of a whole thing of any class (which only
# help it to learn), and how far the object's box reaches beyond each side of the fit's.
RIGHT, WHOLE, SIDES = 0, 1, slice(2, 6)
# The final log odds are a weighted sum. The networks learn apart, which carries over to photos better.
VERIFIER_WEIGHT, AGREEMENT_WEIGHT, FIGURE_WEIGHT, BIAS = 0.7, 0.7, 0.4, -1.3
MOST_GAIN = 2.0  # Of those from the review, so that a fit that cannot reach `min_score` needs none.
LEAST_REVIEWED = -8.5  # Of the verifier's log odds.
# A fit often stops short of a limb, so its box grows by this share of what the network says...
GROWTH = 0.7
CLOSE_FIT = 1.0  # ...and by less and less above these log odds, where the fit follows its object closely.


def least_reviewed(min_scores: Floats) -> Floats:
    """The verifier's log odds below which no review gives these scores."""
    odds = np.maximum(min_scores, 1e-9) / np.maximum(1 - min_scores, 1e-9)
    least: Floats = np.maximum((np.log(odds) - MOST_GAIN) / VERIFIER_WEIGHT, LEAST_REVIEWED)
    return least


def crop_sides(boxes: Floats) -> Floats:
    """The width and height of each box's crop, twice, and with the sign that leads outwards."""
    extents = boxes[:, 2:] - boxes[:, :2]
    sides = extents + 2 * REVIEW.margin * np.hypot(extents[:, :1], extents[:, 1:])
    return np.concatenate([-sides, sides], axis=1)


def reviewed(fits: Fits, reviews: Reviews, loose: Flags) -> Fits:
    """`loose` says for each fit whether its model is. Only then may its box grow."""
    outputs = reviews.outputs
    gain = AGREEMENT_WEIGHT * np.log(reviews.agreement) + BIAS
    gain += FIGURE_WEIGHT * outputs[:, RIGHT]
    growth = GROWTH * loose * (0.5 - 0.5 * np.tanh((fits.log_odds - CLOSE_FIT) / 2))
    return fits._replace(
        log_odds=VERIFIER_WEIGHT * fits.log_odds + np.minimum(gain, MOST_GAIN),
        boxes=fits.boxes + growth[:, None] * outputs[:, SIDES].clip(0) * crop_sides(fits.boxes),
    )
