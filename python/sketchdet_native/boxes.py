"""The overlap of axis-aligned boxes."""

import numpy as np

from .arrays import Floats


def common_area(first: Floats, second: Floats) -> Floats:
    """The area of the intersection of boxes (x0, y0, x1, y1), which broadcast against each other."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    areas: Floats = np.maximum(sides, 0).prod(-1)
    return areas


def box_overlap(first: Floats, second: Floats) -> Floats:
    """The intersection over union of boxes (x0, y0, x1, y1), which broadcast against each other."""
    shared = common_area(first, second)
    areas = (first[..., 2:] - first[..., :2]).prod(-1) + (second[..., 2:] - second[..., :2]).prod(-1)
    overlap: Floats = shared / np.maximum(areas - shared, 1e-300)
    return overlap
