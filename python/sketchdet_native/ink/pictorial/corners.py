"""Find where a stroke may be cut, for when one stroke draws several parts."""

import numpy as np

from ..strokes import Floats, arc_lengths

ARM_DIAGONAL_SHARE = 0.1  # A turn is measured between chords of this share of the stroke's diagonal.
MIN_TURN_RADIANS = np.radians(35)
MIN_CORNER_SPACING_ARMS = 1.5
MAX_CORNERS = 11


def corners(stroke: Floats) -> list[int]:
    """The indices of the points at which the stroke turns sharply, in order."""
    points = stroke[:, 0] + 1j * stroke[:, 1]
    along = arc_lengths(points)
    arm = ARM_DIAGONAL_SHARE * np.hypot(*np.ptp(stroke, axis=0))
    before, after = np.interp(along - arm, along, points), np.interp(along + arm, along, points)
    turns = np.abs(np.angle((after - points) * (points - before).conj()))
    turns[(along <= arm) | (along >= along[-1] - arm)] = 0
    found: list[int] = []
    while len(found) < MAX_CORNERS and turns.max() > MIN_TURN_RADIANS:
        found.append(int(turns.argmax()))
        turns[np.abs(along - along[found[-1]]) < MIN_CORNER_SPACING_ARMS * arm] = 0
    return sorted(found)
