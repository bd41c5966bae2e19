"""Some shapes turn up in photos by chance more than generated scenes teach the verifier to expect.

Photos are full of upright and level edges, parallel lines and discs. A sketch made of those must fit
better to earn the same score. This shifts all of a sketch's scores alike, so it changes no ranking.
"""

import cv2
import numpy as np

from ...arrays import Floats
from .outline import Outline

# From `python -m training.verifier.score_offset`: the log odds that chance reaches in one photo of ten.
CHANCE_BY_TRAIT = np.array([2.14, 1.44, -0.28, 1.68, 2.8, -1.65])
MARGIN = 1.05  # Above that fit, whose standard deviation is 0.5.
MOST_CREDIT = 0.3  # For a shape that chance seldom makes.


def traits(outline: Outline, rotation: tuple[float, float]) -> Floats:
    """How upright, parallel, convex and round a shape is, how unevenly straight, and a constant."""
    doubled = (outline.normals @ np.array([1, 1j])) ** 2
    start, end = rotation
    quadrupled = (doubled**2).mean() * np.exp(-2j * np.radians(start + end))
    upright = abs(quadrupled) if end - start >= 90 else quadrupled.real
    points = outline.points.astype(np.float32)
    hull = cv2.convexHull(points)
    depth = np.mean([abs(cv2.pointPolygonTest(hull, point, True)) for point in points[::3].tolist()])
    radii = np.hypot(*(points - points.mean(axis=0)).T)
    roundness = np.exp(-radii.std() / radii.mean() / 0.1)
    unevenness = np.log((outline.weight**2).sum() * len(points))
    return np.array([upright, abs(doubled.mean()), -np.log(depth + 0.01), roundness, unevenness, 1])


def score_offset(outline: Outline, rotation: tuple[float, float]) -> float:
    """What is taken from the log odds of each of a sketch's fits."""
    return max(float(traits(outline, rotation) @ CHANCE_BY_TRAIT) + MARGIN, -MOST_CREDIT)
