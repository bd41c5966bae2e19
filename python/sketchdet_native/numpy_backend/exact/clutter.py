"""Which of the photo's edges inside an object its model does not explain."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...backends.constants import CLUTTER_CELLS, SOBEL_GAIN
from ...backends.structs import OBJECT, UNKNOWN, Clutter
from ..checks import checked
from ..deadline import checkpoint
from ..geometry import Array, Points, as_pairs, point, single, whole
from .edge_model import EdgeModel, Poses, Resolution, checked_poses
from .gradient import direction_of, gradients
from .pyramid import Planes, Pyramid

# Lengths of edge are summed in one array: first by cell, and then at these two indices.
EXPLAINED = CLUTTER_CELLS**2
SURROUNDING = EXPLAINED + 1


def _crests(level: Planes, outline: Points, threshold: int) -> tuple[Points, Points, Array]:
    """The place, gradient and gradient's length of each edge pixel in the box around `outline`."""
    corners = as_pairs(outline)
    start = np.maximum(corners.min(axis=0), 0)
    end = np.minimum(corners.max(axis=0), single([level.width, level.height]))
    if (end - start < 3).any():
        return point([], []), point([], []), single([])
    left, top, right, bottom = map(int, (*start, *end))
    x, y, length = gradients(level, left, top, right, bottom)
    x, y, middle = x[1:-1, 1:-1], y[1:-1, 1:-1], length[1:-1, 1:-1]
    # Each pixel is compared with its neighbours in the row or in the column, whichever runs more nearly
    # across its edge.
    in_row = (middle > length[1:-1, :-2]) & (middle >= length[1:-1, 2:])
    in_column = (middle > length[:-2, 1:-1]) & (middle >= length[2:, 1:-1])
    rows, columns = at = np.nonzero(
        (middle > threshold) & np.where(np.abs(x) >= np.abs(y), in_row, in_column)
    )
    return point(left + columns + 1.5, top + rows + 1.5), point(x[at], y[at]), single(middle[at])


def _cell_of(pixels: Array, side: int) -> Array:
    return whole((single(pixels) + 0.5) * (CLUTTER_CELLS / single(side)))


def clutter_of(level: Planes, model: Resolution, pose: Poses, faintest: Any) -> Clutter:
    """For one pose, which is in the level's pixels."""
    height, width = model.zones.shape
    outline = model.corner + point([0, width, 0, width], [0, 0, height, height]) * model.pixel
    least = np.maximum(single(faintest * SOBEL_GAIN), 1)
    places, gradient, strength = _crests(level, pose.to_photo(outline), int(least))
    inside, rows, columns = model.pixels_at(pose.to_model(places - gradient * (pose.spread / strength)))
    gradient, strength, zones = gradient[inside], strength[inside], model.zones[rows, columns]
    length = strength / np.maximum(np.abs(gradient.real), np.abs(gradient.imag))
    amount = length * np.minimum(strength / least - 1, 1) * (zones != UNKNOWN)
    normals = pose.normals_to_model(gradient)
    explained = model.expected[rows, columns] >> direction_of(normals.real, normals.imag) & 1
    cells = _cell_of(rows, height) * CLUTTER_CELLS + _cell_of(columns, width)
    bins = np.select([explained == 1, zones != OBJECT], [EXPLAINED, SURROUNDING], cells)
    sums = single(np.bincount(bins, amount, SURROUNDING + 1))
    return Clutter(sums[:EXPLAINED], sums[EXPLAINED], sums[SURROUNDING])


def find_clutter(
    model: EdgeModel,
    resolution: int,
    pyramid: Pyramid,
    level: int,
    poses: Floats,
    faintest: Floats,
    threads: int,
    /,
) -> Clutter:
    given = checked_poses(poses)
    slopes, edges, planes = (
        checked(faintest, (len(given),), "faintest"),
        model.at(resolution),
        pyramid.at(level),
    )
    sums = np.zeros((len(given), SURROUNDING + 1), np.float32)
    for k, slope in enumerate(slopes):
        checkpoint()
        sums[k] = np.hstack(clutter_of(planes, edges, given.take(k).at_level(level), slope))
    return Clutter(sums[:, :EXPLAINED], sums[:, EXPLAINED], sums[:, SURROUNDING])
