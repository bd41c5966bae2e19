"""Gives a score the same meaning for every sketch: 0.5 admits about one false find in ten unrelated photos.

Some shapes turn up by chance far more often than others. Photos are full of upright edges and convex blobs,
and a search at many angles has more chances to be fooled. So each sketch has an offset, which is taken from
the log odds of all its fits. It is a linear function of the sketch's traits, and changes no ranking.
`make calibration` fits that function.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Floats
from .outline import Outline

WEIGHTS_FILE = Path(__file__).parents[2] / "data/calibration.npz"
# Added to an outline's mean distance from its convex hull, so that its logarithm is finite. In diagonals.
LEAST_DEPTH = 0.01
STRAIGHT_RADIANS = 0.06  # An outline is straight where it turns by less from one point to the next.
DIRECTION_BINS = 8  # In half a turn.


class Calibration(NamedTuple):
    trait_weights: Floats  # In the order of `traits`.
    fast: float  # These three are the constant of the offset, for each effort.
    balanced: float
    thorough: float
    near: float  # Added to the final log odds near an earlier pose, where few fits can agree with a fit.


@cache
def calibration() -> Calibration:
    with np.load(WEIGHTS_FILE) as data:
        return Calibration(data["trait_weights"], *(float(data[name]) for name in Calibration._fields[1:]))


def traits(outline: Outline, rotation: tuple[float, float], sectors: int, loose: bool) -> dict[str, float]:
    """What decides how often a sketch is found by chance, when it is sought in so many sectors of angles."""
    start, end = rotation
    normals, points = outline.normals @ np.array([1, 1j]), outline.points.astype(np.float32)
    # Four times its angle is the same for a normal that points up, down, left or right.
    squareness = (normals**4).mean() * np.exp(-2j * np.radians(start + end))
    hull = cv2.convexHull(points)
    depth = np.mean([abs(cv2.pointPolygonTest(hull, point, True)) for point in points[::3].tolist()])
    directions = np.rint(np.angle(normals) / np.pi * DIRECTION_BINS).astype(int) % DIRECTION_BINS
    shares = np.unique(directions, return_counts=True)[1] / len(directions)
    turns = np.abs(np.angle(normals[outline.next] * normals.conj()))
    return {
        "uprightness": abs(squareness) if end - start >= 90 else squareness.real,
        "convexity": -np.log(depth + LEAST_DEPTH),
        "hull_area": cv2.contourArea(hull),
        "log_parts": np.log(outline.part.max() + 1),
        "straight_share": np.mean(turns < STRAIGHT_RADIANS),
        "direction_entropy": -shares @ np.log(shares),
        "log_length": np.log(len(points) * outline.spacing),
        "log_sectors": np.log(sectors),
        "loose": loose,
    }


def score_offset(sketch_traits: dict[str, float], effort: str) -> float:
    """What is taken from the verifier's log odds of each of a sketch's fits."""
    fitted = calibration()
    return float(fitted.trait_weights @ list(sketch_traits.values()) + getattr(fitted, effort))
