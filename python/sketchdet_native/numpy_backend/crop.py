"""A small picture of a fit and its surroundings. See cpp/verify/crop.h."""

import numpy as np

from ..backends.constants import (
    CROP_BRIGHTNESSES,
    CROP_CHROMA_WEIGHT,
    CROP_COLOUR_GAIN,
    CROP_FULL,
    CROP_INK_PER_LENGTH,
    CROP_LEAST_CONTRAST,
    CROP_OFF_FRAME_WEIGHT,
    CROP_SIDE,
    CROP_UNSEEN_SHARE,
    GRID_ANGLES,
)
from ..backends.structs import CROP_CHANNELS
from ..backends.tuning import ReviewOptions
from ..tents import tent_weights
from .edge_grid import Grids, misalignment, strength_of
from .geometry import Array, Points, apply, as_pairs, as_points, linear, point, single, whole, within
from .layers import Layer
from .outline import Outline
from .polygon import row_crossings
from .regions import CHROMAS, chroma_bins

# The places along a side at which a crop is read, in cells: two for each.
SAMPLES = single(np.arange(2 * CROP_SIDE) / 2 + 0.25)


def _summed(samples: Array) -> Array:
    return np.asarray(samples.reshape(CROP_SIDE, 2, CROP_SIDE, 2, *samples.shape[2:]).sum(axis=(1, 3)))


def _colours(layer: Layer, x: Array, y: Array) -> Array:
    """Brightness and two chromas, on the first axis."""
    pixels, pixel_px = layer.picture
    rows, columns = (whole((at / pixel_px).clip(0, pixels.shape[k] - 1)) for k, at in enumerate((y, x)))
    first, second, third, _ = np.moveaxis(_summed(whole(pixels[rows[:, None], columns])), -1, 0)
    return np.stack(
        [(first + 2 * second + third) >> 4, (first - third) >> 3, (2 * second - first - third) >> 3]
    )


def _enclosed(border: Points) -> Array:
    """The share of each cell that a closed border encloses. The border is given in cells."""
    rows, crossings, signs = row_crossings(point(border.real, 2 * border.imag), len(SAMPLES))
    winding = np.zeros((CROP_SIDE, CROP_SIDE))
    np.add.at(winding, rows // 2, (np.arange(CROP_SIDE) + 1 - crossings[:, None]).clip(0, 1) * signs[:, None])
    return np.minimum(np.abs(winding) / 2, 1)


def _inked(points: Points) -> Array:
    """Draws points into the cells. Each is shared among the four cells whose centres surround it."""
    down, across = (
        tent_weights((at[:, None] - 0.5).clip(0, CROP_SIDE - 1.001), np.arange(CROP_SIDE))
        for at in (points.imag, points.real)
    )
    return np.asarray(np.einsum("py,px->yx", down, across))


def _likeness(colours: Array, figure: Array, off_frame: Array, options: ReviewOptions) -> Array:
    bins = (colours[0] >> 4) * CHROMAS + chroma_bins(colours[1], colours[2], options)
    weights = np.where(off_frame, CROP_OFF_FRAME_WEIGHT, 1)

    def shares(cell_weights: Array) -> Array:
        counts = np.bincount(bins.ravel(), cell_weights.ravel(), CROP_BRIGHTNESSES * CHROMAS)
        padded = np.r_[counts[:CHROMAS], counts, counts[-CHROMAS:]]
        return np.asarray(
            (padded[: -2 * CHROMAS] + 2 * counts + padded[2 * CHROMAS :]) / (4 * cell_weights.sum() + 1e-3)
        )

    inside, outside = shares(weights * figure), shares(weights * (1 - figure))
    return np.asarray(((inside - outside) / (inside + outside + 2 * CROP_UNSEEN_SHARE))[bins])


def crop_sides(boxes: Array, margin: float) -> Array:
    """The size of each box's crop, as (-width, -height, width, height).

    A share of the crop times this moves each side of the box outwards.
    """
    extents = boxes[..., 2:] - boxes[..., :2]
    sides = extents + 2 * (np.float32(margin) * np.sqrt((extents**2).sum(axis=-1, keepdims=True)))
    return np.concatenate([-sides, sides], axis=-1)


def _planes(
    outline: Outline,
    traced: Points,
    pose: Array,
    box: Array,
    layer: Layer,
    margin: float,
    options: ReviewOptions,
) -> dict[str, Array]:
    """Every channel with one margin, in the units of the crop's bytes."""
    sides = crop_sides(box, margin)[2:]
    corner, cell = (box[:2] + box[2:] - sides) / 2, sides / CROP_SIDE

    def in_cells(points: Points) -> Points:
        with np.errstate(invalid="ignore"):
            return as_points(np.nan_to_num((as_pairs(points) - corner) / cell).clip(0, CROP_SIDE))

    x, y = corner[:, None] + cell[:, None] * SAMPLES
    places, colours = np.asarray(x + 1j * y[:, None], np.complex64), _colours(layer, x, y)
    figure = _enclosed(in_cells(traced[outline.border.anchors] + linear(pose, outline.border.offsets)))
    off_frame = ~within(places[::2, ::2], 0, 0, *layer.grid.level.frame)
    centred = colours - (colours * figure).sum(axis=(1, 2), keepdims=True) / (figure.sum() + 1e-3)
    centred[1:] *= CROP_CHROMA_WEIGHT
    centred *= CROP_COLOUR_GAIN / (np.sqrt((centred**2).sum(axis=0).mean()) + CROP_LEAST_CONTRAST)
    cells = Grids([layer.grid]).at(places[None])[0]
    strength = strength_of(cells) ** 2 / 4
    upright, slanted = (
        1 - np.abs(misalignment(cells, angle)) * (4 / np.pi) for angle in whole([0, GRID_ANGLES // 4])
    )
    drawn = as_pairs(apply(pose, outline.points))
    drawn = box[:2] + (drawn - drawn.min(axis=0)) * (box[2:] - box[:2]) / (np.ptp(drawn, axis=0) + 1e-3)
    shares = {
        "boundary": _summed(strength),
        "likeness": _likeness(colours, figure, off_frame, options),
        "upright": _summed(strength * upright),
        "slanted": _summed(strength * slanted),
        "figure": figure,
        "outline": _inked(in_cells(traced)) * outline.spacing * CROP_INK_PER_LENGTH,
        "drawn": _inked(in_cells(as_points(drawn))) * outline.spacing * CROP_INK_PER_LENGTH,
        "off_frame": off_frame,
    }
    return dict(zip(CROP_CHANNELS, centred, strict=False)) | {
        name: share * CROP_FULL for name, share in shares.items()
    }


def crop(
    outline: Outline, traced: Points, pose: Array, box: Array, layer: Layer, options: ReviewOptions
) -> Array:
    planes = {
        prefix + name: plane
        for prefix, margin in (("", options.margin), ("wide_", options.wide_margin))
        for name, plane in _planes(outline, traced, pose, box, layer, margin, options).items()
    }
    channels = np.dstack([planes[name] for name in CROP_CHANNELS])
    return np.asarray(np.floor(channels.clip(-CROP_FULL, CROP_FULL) + 0.5), np.int8)
