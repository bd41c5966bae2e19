"""Rotation matrices, in the direction in which the detector counts its angles."""

import numpy as np

from ..arrays import Floats


def rotations(degrees: Floats) -> Floats:
    """A 2x2 matrix for each angle, on two more axes. A positive angle is counter-clockwise on screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(*np.shape(degrees), 2, 2)
