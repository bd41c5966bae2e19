"""A photo's appearance as one vector, with no learned part: what `like` compares besides the contours.

It is made from the cells of the core's appearance kernel, for thumbnails of three sizes, and has these parts:
a coarse grid of gradients; the colours of the middle and of the border; and two textures. A texture is the
root of the second moments of small gradient patches, which tells recurring details apart wherever they lie
(Carreira et al., "Semantic Segmentation with Second-Order Pooling", ECCV 2012).
"""

import math
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints, product
from ..backends import Kernels

RECIPE = 2  # Raise it when the vector changes. The next update then makes the stored ones again.
CELL_PX = 4  # The side of the kernel's cells.
ORIENTATIONS = 4  # The kernel's eight directions, with opposite ones added up.
GRID_CELLS = 8  # Along each side of the grid of gradients. The textures have twice and four times as many.
PATCH_CELLS = 3  # Along each side of a patch.
PLACES = 3  # A patch also says how near it is to each of this many places along each axis.
PLACE_WEIGHT = 0.15  # Of that nearness, against the patch's gradients.
PATCH_MEAN_SHARE = 0.8  # Of a patch's mean, which is taken off it.
FLAT_PATCH_SHARE = 0.3  # Of the mean patch's gradient. It keeps a flat patch from being amplified.
# The centres of the colour bins in grey levels: lightness, magenta over green, and red over blue.
COLOUR_BINS = ((30, 130, 230), (-40, 0, 40), (-70, 0, 50, 130))
BORDER_WEIGHT = 0.5  # Of the border's colours, against the middle's.
# The length to which each part of the vector is scaled, in steps of a stored byte. It is the part's weight.
GRADIENT_STEPS = 250
COLOUR_STEPS = 125
TEXTURE_STEPS = 175

_PATCH = ORIENTATIONS * PATCH_CELLS**2 + 2 * PLACES
_GRADIENTS = GRID_CELLS**2 * ORIENTATIONS
_COLOURS = 2 * int(np.prod([len(bins) for bins in COLOUR_BINS]))
_TEXTURE = _PATCH * (_PATCH + 1) // 2
LENGTH = _GRADIENTS + _COLOURS + 2 * _TEXTURE
PHOTOS_AT_ONCE = 48  # Their vectors, as floats, stay in the processor's cache.


def describe_appearance(pixels: Bytes, kernels: Kernels) -> Ints:
    """`LENGTH` signed bytes. The photo is squeezed into a square."""
    side_px = 4 * GRID_CELLS * CELL_PX
    step = max(min(pixels.shape[:2]) // (4 * side_px), 1)  # Skipping pixels saves time in a large photo.
    small = cv2.resize(pixels[::step, ::step].copy(), (side_px, side_px), interpolation=cv2.INTER_AREA)
    thumbnail = np.broadcast_to(np.atleast_3d(small), (side_px, side_px, 3)).astype(np.uint8, order="C")
    (_, coarse), (colours, medium), (_, fine) = (_cells(thumbnail, side_px // n, kernels) for n in (4, 2, 1))
    parts = (
        (np.sqrt(coarse), GRADIENT_STEPS),
        (_colours(colours), COLOUR_STEPS),
        (_texture(medium), TEXTURE_STEPS),
        (_texture(fine), TEXTURE_STEPS),
    )
    vector = np.concatenate([part.ravel() * (steps / (np.linalg.norm(part) + 1e-9)) for part, steps in parts])
    return np.asarray(np.rint(vector).clip(-127, 127), np.int8)


def appearance_likeness(vectors: Ints, others: Ints) -> Floats:
    """As (photo, other photo): the cosine about the photos' mean, with the other mirrored if that is higher.

    A photo whose vector is all zeros has none yet, and gets 0.
    """
    mean = (vectors.sum(axis=0) / max(int(vectors.any(axis=1).sum()), 1)).astype(np.float32)
    # Vectors of an earlier recipe serve until the index's next update, but cannot be mirrored.
    mirror_order = _mirror_order() if len(mean) == LENGTH else np.arange(len(mean))
    mean = (mean + mean[mirror_order]) / 2

    def unit(some: Ints) -> Floats:
        centred: Floats = some - mean
        centred *= (some.any(axis=1) / np.sqrt(np.einsum("ij,ij->i", centred, centred) + 1e-6))[:, None]
        return centred

    theirs = unit(np.r_[others, others[:, mirror_order]]).T
    starts = range(0, len(vectors), PHOTOS_AT_ONCE)
    cosines = np.concatenate([product(unit(vectors[k : k + PHOTOS_AT_ONCE]), theirs) for k in starts])
    best: Floats = cosines.reshape(len(vectors), 2, -1).max(axis=1)
    return best


def _tents(places: Floats, count: int) -> Floats:
    """Each place's shares of the whole numbers from 0 to `count` - 1, along a new last axis."""
    return np.asarray((1 - np.abs(places[..., None] - np.arange(count))).clip(0), np.float32)


def _cells(thumbnail: Bytes, side_px: int, kernels: Kernels) -> tuple[Floats, Floats]:
    """The colours as (channel, cell), and the gradients as (y, x, orientation)."""
    picture = np.asarray(cv2.resize(thumbnail, (side_px, side_px), interpolation=cv2.INTER_AREA), np.uint8)
    cells = kernels.describe_picture(picture, 1, side_px, side_px, 1)
    colours, directions, opposites = np.split(cells, [-2 * ORIENTATIONS, -ORIENTATIONS])
    return colours.reshape(len(colours), -1), np.moveaxis(directions + opposites, 0, 2)


def _middle(count: int) -> Floats:
    """For each entry of a square, a weight that falls from 1 in the middle to 0 at the border."""
    along = np.sin((np.arange(count) + 0.5) * (np.pi / count))
    return np.outer(along, along).ravel()


def _colours(channels: Floats) -> Floats:
    """The roots of two histograms: the middle's and the border's."""
    light, magenta, red = (
        _tents(np.interp(channel, bins, range(len(bins))), len(bins))
        for channel, bins in zip(channels, COLOUR_BINS, strict=True)
    )
    shares = np.einsum("pa,pb,pc->pabc", light, magenta, red).reshape(len(light), -1)
    middle = _middle(math.isqrt(len(light))) ** 2
    border = BORDER_WEIGHT * (1 - middle) / (1 - middle).sum()
    histograms: Floats = np.sqrt(np.array([middle / middle.sum(), border]) @ shares)
    return histograms


def _texture(gradients: Floats) -> Floats:
    """The upper triangle of a symmetric matrix."""
    windows = sliding_window_view(gradients, (PATCH_CELLS, PATCH_CELLS), (0, 1))
    side = len(windows)
    patches = windows.reshape(side**2, -1)
    totals = patches.sum(axis=1, keepdims=True)
    patches = np.sqrt(patches / (totals + FLAT_PATCH_SHARE * totals.mean() + 1e-6))
    patches -= PATCH_MEAN_SHARE * patches.mean(axis=1, keepdims=True)
    places = PLACE_WEIGHT * _tents(np.linspace(0, PLACES - 1, side), PLACES)
    rows = np.c_[patches, places.repeat(side, axis=0), np.tile(places, (side, 1))]
    rows = rows * _middle(side)[:, None] ** 0.25
    values, vectors = np.linalg.eigh(product(rows.T, rows))
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    # An entry off the diagonal stands for two.
    triangle: Floats = (root * np.sqrt(2 - np.eye(_PATCH)))[np.triu_indices(_PATCH)]
    return triangle


@cache
def _mirror_order() -> Ints:
    """The order of a vector's entries that describes the photo flipped from left to right."""
    flipped = -np.arange(ORIENTATIONS)
    gradients = np.arange(_GRADIENTS).reshape(GRID_CELLS, GRID_CELLS, -1)[:, ::-1, flipped].ravel()
    cells, down, across = np.split(np.arange(_PATCH), [-2 * PLACES, -PLACES])
    patch = np.r_[cells.reshape(ORIENTATIONS, PATCH_CELLS, -1)[flipped, :, ::-1].ravel(), down, across[::-1]]
    upper, entries = np.triu_indices(_PATCH), np.zeros((_PATCH, _PATCH), int)
    entries[upper] = entries.T[upper] = np.arange(_TEXTURE)
    texture = _GRADIENTS + _COLOURS + entries[np.ix_(patch, patch)][upper]
    order: Ints = np.r_[gradients, _GRADIENTS + np.arange(_COLOURS), texture, _TEXTURE + texture]
    return order
