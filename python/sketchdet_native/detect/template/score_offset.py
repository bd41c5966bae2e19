"""Some shapes turn up in photos by chance more than generated scenes teach the verifier to expect.

Photos are full of upright and level edges, and of convex blobs, and loose strokes match almost any texture.
A sketch made of those must fit better to earn the same score. This shifts all of a sketch's scores alike, so
it changes no ranking.
"""

import cv2
import numpy as np

from ...arrays import Floats
from .outline import Outline

# The log odds that chance reaches in one photo of ten. `python -m training.verifier.score_offset` fits such
# numbers; its constant follows the review's bias, which `MARGIN` makes up for.
CHANCE_BY_TRAIT = np.array([2.48, 1.01, 0.61, -7.94])
# Above that fit, whose standard deviation is 0.8. With it, a silhouette's score is about the chance of
# being right, where one photo in twelve shows its class.
MARGIN = 4.7
LEAST_OFFSET = 0.6  # For a shape that chance seldom makes.
# Inner and stray strokes mark a quick doodle, whose good fits are right less often than a silhouette's.
DOODLE_OFFSET, DOODLE_SHARE = 0.9, 0.35  # In full from this share of such strokes on.
TRUE_OFFSET = -1.8  # A sketch that is not loose may bend less, and so fits clutter less well.
LEAST_DEPTH = 0.01  # Added to an outline's mean depth within its convex hull.


def traits(outline: Outline, rotation: tuple[float, float]) -> Floats:
    """How upright and how convex a shape is, how much of it is inner or open strokes, and a constant."""
    start, end = rotation
    quadrupled = ((outline.normals @ np.array([1, 1j])) ** 4).mean() * np.exp(-2j * np.radians(start + end))
    upright = abs(quadrupled) if end - start >= 90 else quadrupled.real
    points = outline.points.astype(np.float32)
    hull = cv2.convexHull(points)
    depth = np.mean([abs(cv2.pointPolygonTest(hull, point, True)) for point in points[::3].tolist()])
    return np.array([upright, -np.log(depth + LEAST_DEPTH), np.mean(outline.inward == 0), 1])


def score_offset(outline: Outline, rotation: tuple[float, float], loose: bool) -> float:
    """What is taken from the log odds of each of a sketch's fits."""
    own = traits(outline, rotation)
    by_chance, inner = max(float(own @ CHANCE_BY_TRAIT) + MARGIN, LEAST_OFFSET), float(own[2])
    return by_chance + (DOODLE_OFFSET * min(inner / DOODLE_SHARE, 1) if loose else TRUE_OFFSET)
