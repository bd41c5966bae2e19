"""Find where a stroke may be cut, for when one stroke draws several parts."""

import numpy as np

from ..strokes import Floats

ARM = 0.1  # A turn is measured between chords this long, as a fraction of the stroke's diagonal.
LEAST_TURN = np.radians(35)
MOST_CORNERS = 11


def corners(stroke: Floats) -> list[int]:
    """The indices of the points at which the stroke turns sharply, in order."""
    points = stroke[:, 0] + 1j * stroke[:, 1]
    along = np.concatenate([[0], np.cumsum(np.abs(points[1:] - points[:-1]))])
    arm = ARM * np.hypot(*np.ptp(stroke, axis=0))
    before, after = np.interp(along - arm, along, points), np.interp(along + arm, along, points)
    turns = np.abs(np.angle((after - points) * (points - before).conj()))
    turns[(along <= arm) | (along >= along[-1] - arm)] = 0
    found: list[int] = []
    while len(found) < MOST_CORNERS and turns.max() > LEAST_TURN:
        found.append(int(turns.argmax()))
        turns[np.abs(along - along[found[-1]]) < 1.5 * arm] = 0
    return sorted(found)
