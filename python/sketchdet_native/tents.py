"""Shares a value among neighbouring cells, as linear interpolation does."""

import numpy as np

from .arrays import Floats


def tent_weights(places: Floats, centres: Floats) -> Floats:
    """1 for a place at a centre, falling to 0 at a distance of 1. The two broadcast against each other."""
    weights: Floats = (1 - np.abs(places - centres)).clip(0)
    return weights
