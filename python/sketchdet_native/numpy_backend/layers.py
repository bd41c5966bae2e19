"""What the search needs of a picture for half an octave of object sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..backends.constants import MAX_COORDINATE, MAX_PARTS
from ..backends.structs import LayerRecipe, Starts
from ..backends.tuning import EdgeletOptions
from .checks import checked, checked_indices, checked_poses, require
from .contours import Level
from .deadline import checkpoint
from .edge_grid import EdgeGrid
from .edgelet_maps import EdgeletMaps
from .regions import Picture


@dataclass(frozen=True)
class Layer:
    edgelets: EdgeletMaps
    grid: EdgeGrid
    picture: Picture


def make_layers(recipes: Sequence[LayerRecipe], options: EdgeletOptions, threads: int, /) -> list[Layer]:
    layers = []
    for recipe in recipes:
        checkpoint()
        assert isinstance(recipe.scan_level, Level)
        assert isinstance(recipe.trace_level, Level)
        require(
            recipe.scan_level.edge_px / 2 <= recipe.scan_cell_px <= MAX_COORDINATE,
            "scan_cell_px: out of range",
        )
        require(
            recipe.trace_level.edge_px / 2 <= recipe.trace_cell_px <= MAX_COORDINATE,
            "trace_cell_px: out of range",
        )
        edgelets = EdgeletMaps(recipe.scan_level, recipe.scan_cell_px, options)
        layers.append(
            Layer(
                edgelets,
                EdgeGrid(recipe.trace_level, recipe.trace_cell_px),
                Picture(recipe.picture, recipe.pixel_px),
            )
        )
    return layers


def checked_starts(starts: Starts, sketches: int, layers: int) -> Starts:
    poses = checked_poses(starts.poses)
    return Starts(
        checked_indices(starts.sketch, len(poses), sketches, "sketch"),
        checked_indices(starts.layer, len(poses), layers, "layer"),
        poses,
        checked(starts.scores, (len(poses),), "scores"),
        checked(starts.bends, (len(poses), MAX_PARTS, 2, 3), "bends"),
    )


def batches(starts: Starts, most: int) -> Iterator[tuple[int, Ints]]:
    """Yields a sketch's index with the rows of up to `most` of its starts, until all starts are given."""
    for sketch in np.unique(starts.sketch).tolist():
        rows = np.flatnonzero(starts.sketch == sketch)
        for first in range(0, len(rows), most):
            checkpoint()
            yield sketch, rows[first : first + most]
