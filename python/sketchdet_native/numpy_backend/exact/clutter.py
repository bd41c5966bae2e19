"""Which of the photo's edges inside an object its model does not explain."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...backends.structs import Clutter
from ..checks import checked
from ..deadline import checkpoint
from ..geometry import Array, Points, as_pairs, point, single, whole
from .edge_model import OBJECT, UNKNOWN, EdgeModel, Poses, Resolution, checked_poses
from .gradient import SOBEL_GAIN, direction_of, gradients
from .pyramid import Planes, Pyramid

CELLS = 8  # Across the model's map, each way.
EXPLAINED, SURROUNDING = CELLS * CELLS, CELLS * CELLS + 1  # The sums that follow those of the cells.


def _crests(level: Planes, outline: Points, threshold: int) -> tuple[Points, Points, Array]:
    """The place, gradient and gradient's length of each edge pixel in the box around `outline`."""
    corners = as_pairs(outline)
    start = np.maximum(corners.min(axis=0), 0)
    end = np.minimum(corners.max(axis=0), single([level.width, level.height]))
    if (end - start < 3).any():
        return point([], []), point([], []), single([])
    left, top, right, bottom = map(int, (*start, *end))
    x, y, length = gradients(level, left, top, right, bottom)
    x, y, own = x[1:-1, 1:-1], y[1:-1, 1:-1], length[1:-1, 1:-1]
    # An edge has one crest in each row or in each column, whichever it crosses more squarely.
    in_row = (own > length[1:-1, :-2]) & (own >= length[1:-1, 2:])
    in_column = (own > length[:-2, 1:-1]) & (own >= length[2:, 1:-1])
    rows, columns = at = np.nonzero((own > threshold) & np.where(np.abs(x) >= np.abs(y), in_row, in_column))
    return point(left + columns + 1.5, top + rows + 1.5), point(x[at], y[at]), single(own[at])


def _cell_of(pixels: Array, side: int) -> Array:
    return whole((single(pixels) + 0.5) * (CELLS / single(side)))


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
    cells = _cell_of(rows, height) * CELLS + _cell_of(columns, width)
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
