"""Chooses where a model's appearance is compared: the patch, probes and swatches of `cpp/exact/model.h`."""

import math
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Floats, Ints
from ...backends.constants import APPEARANCE_CELL_PX, POINT_BLOCK, SAMPLE_COUNT
from ...backends.structs import OBJECT, SURROUNDINGS, UNKNOWN
from ...sketch.raster import square
from .looks import Look, ground_colour
from .tables import spread_order

FEWEST_CELLS = 16  # The fewest cells in a patch, however small the object is.
MOST_CELLS = 64  # The most cells in a patch.
MARGIN = 0.04  # The ground that a patch takes in around the edges, as a share of their diagonal.
FAR_GROUND_WEIGHT = 0.2  # The weight of ground that is not next to the object, against 1 for the object.
SWATCH_CANDIDATES = 16000  # About so many pixels are looked at to choose the swatches.


class Patch(NamedTuple):
    height: int
    width: int
    pixel: float
    places: Floats
    tone_weights: Floats
    body_weights: Floats
    cell_places: Floats
    cell_weights: Floats


def _drawn(weights: Floats) -> Ints:
    """`SAMPLE_COUNT` indices, drawn in proportion to the weights."""
    cumulative = np.cumsum(weights.ravel() + 1e-9, dtype=float)
    chosen: Ints = cumulative.searchsorted(
        (spread_order(SAMPLE_COUNT) + 0.5) * (cumulative[-1] / SAMPLE_COUNT)
    )
    return chosen


def _centres(columns: int, rows: int, side: float, middle: Floats) -> Floats:
    y, x = np.indices((rows, columns)).reshape(2, -1)
    centres: Floats = (np.c_[x, y] + 0.5 - (columns / 2, rows / 2)) * side + middle
    return centres


def make_patch(look: Look, hull: Floats, to_picture: Floats, has_ground: bool, is_solid: bool) -> Patch:
    """`hull` is in model units, and `to_picture` leads from there to the look's picture."""
    zoom, (low, high) = to_picture[0, 0], (hull.min(axis=0), hull.max(axis=0))
    extent = high - low + 2 * max(MARGIN * math.hypot(*(high - low)), 1.5 / zoom)
    cells = np.clip(extent.prod() * (zoom / APPEARANCE_CELL_PX) ** 2, FEWEST_CELLS, MOST_CELLS)
    layouts = [
        (c, r) for c, r in product(range(2, 33), repeat=2) if c * r % POINT_BLOCK == 0 and c * r <= cells
    ]
    columns, rows = min(
        layouts, key=lambda layout: (max(extent[0] / layout[0], extent[1] / layout[1]), math.prod(layout))
    )
    pixel = max(extent[0] / columns, extent[1] / rows) / APPEARANCE_CELL_PX
    width, height, middle = columns * APPEARANCE_CELL_PX, rows * APPEARANCE_CELL_PX, (low + high) / 2
    places = _centres(width, height, pixel, middle)
    x, y = ((places @ to_picture[:, :2].T + to_picture[:, 2]) / 2**look.level - 0.5).T.reshape(
        2, height, width
    )
    side = max(round(pixel * zoom / 2**look.level), 1) | 1

    def sampled(values: Floats) -> Floats:
        blurred = cv2.blur(values.astype(np.float32), (side, side))
        return np.asarray(cv2.remap(blurred, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR))

    inside = sampled(look.zone == OBJECT)
    if has_ground:
        body = wider = edges = cv2.dilate(inside, square(7)).clip(FAR_GROUND_WEIGHT) * sampled(
            look.zone != UNKNOWN
        )
    else:
        body, edges = (2 * inside - 1).clip(0), cv2.dilate(inside, square(3))
        # A solid should stand out from any ground, so its ground is compared too. A masked example's ground
        # is not, since the next object may lie on another.
        wider = cv2.dilate(inside, square(7)) if is_solid else body
    repeats = sampled(look.repeatability)
    cell_weights = cv2.resize(edges * repeats, (columns, rows), interpolation=cv2.INTER_AREA)
    cell_places = _centres(columns, rows, pixel * APPEARANCE_CELL_PX, middle)
    return Patch(
        height,
        width,
        pixel,
        places,
        (wider * repeats).ravel(),
        (body * repeats).ravel(),
        cell_places,
        cell_weights.ravel(),
    )


def probe_places(patch: Patch) -> Floats:
    """Where the probes lie, drawn by the patch's weights.

    The pixels are taken column by column within each row of cells, so that the probes do not line up.
    """
    columns_first = (
        np.arange(len(patch.places))
        .reshape(patch.height // APPEARANCE_CELL_PX, APPEARANCE_CELL_PX, -1)
        .swapaxes(1, 2)
        .ravel()
    )
    places: Floats = patch.places[columns_first[_drawn(patch.tone_weights[columns_first])]]
    return places


def swatches(look: Look) -> tuple[Floats, Floats]:
    """Places in the look's picture, and their colours.

    They favour what stands out from the ground, since the ground may change and shows through holes. They
    avoid edges, where a small shift would give another colour.
    """
    picture = np.ascontiguousarray(np.broadcast_to(np.atleast_3d(look.picture), (*look.picture.shape[:2], 3)))
    step = math.ceil(math.sqrt(picture.size / 3 / SWATCH_CANDIDATES))
    y, x = np.mgrid[step // 2 : picture.shape[0] : step, step // 2 : picture.shape[1] : step].reshape(2, -1)
    colours, in_level = picture[y, x].astype(np.float32), (y >> look.level, x >> look.level)
    unrest = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, square(2 * step + 1))[y, x].max(axis=1)
    weights = (look.zone[in_level] == OBJECT) * look.repeatability[in_level] / (1 + (unrest / 32) ** 2)
    if (look.zone == SURROUNDINGS).any() and (ground := ground_colour(picture)) is not None:
        weights *= np.minimum(np.abs(colours - ground).max(axis=1), 64) ** 2
    chosen = _drawn(weights * (32 + np.ptp(colours, axis=1)))
    return np.c_[x, y][chosen] + 0.5, colours[chosen]
