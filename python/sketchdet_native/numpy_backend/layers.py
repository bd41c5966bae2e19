"""What the search needs of a picture for half an octave of object sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from .checks import MAX_COORDINATE, checked, require
from .contours import Level
from .edge_grid import EdgeGrid
from .run_maps import RunMaps


@dataclass(frozen=True)
class Layer:
    runs: RunMaps
    grid: EdgeGrid


def make_layers(recipes: Sequence[tuple[Level, float, Level, float]], threads: int, /) -> list[Layer]:
    for recipe in recipes:
        for level, cell_px in (recipe[:2], recipe[2:]):
            require(level.edge_px / 2 <= cell_px <= MAX_COORDINATE, "a cell size is out of range")
    return [Layer(RunMaps(*recipe[:2]), EdgeGrid(*recipe[2:])) for recipe in recipes]


def layers_of(layers: Sequence[Layer], which: Ints, count: int) -> list[Layer]:
    """The layer of each of `count` candidates."""
    indices = checked(which, (count,), "layer", np.int32)
    require(((indices >= 0) & (indices < len(layers))).all(), "layer: out of range")
    return [layers[index] for index in indices]
