"""A photo's appearance as one vector, with no learned part: what `like` compares besides the contours.

It has three blocks, all from a thumbnail: a grid of gradient histograms; the colours of the middle and of the
border; and the root of the second moments of small gradient patches, which tells textures and recurring
details apart (Carreira et al., "Semantic Segmentation with Second-Order Pooling", ECCV 2012).
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats, Ints, product

RECIPE = 1  # Raise it when the vector changes. The next update then makes the stored ones again.
SIDE_PX = 64
ORIENTATIONS = 6
CONTRAST_PX, LEAST_CONTRAST = 9, 8  # A gradient is divided by those around it plus so many grey levels.
CELLS = 8
PATCH_GRID, PATCH_CELLS = 16, 3  # A patch is three cells square, of a grid of 16.
PLACES, PLACE_WEIGHT = 3, 0.15  # A patch also says how near it is to so many places along each axis.
PATCH_MEAN_SHARE = 0.8  # Taken off each patch.
FLAT_PATCH_SHARE = 0.3  # Of the mean patch's gradient. It keeps a flat patch from being amplified.
# The bins' centres in lightness, green to red, and blue to yellow, as OpenCV's bytes of Lab.
COLOUR_BINS = ((30, 130, 230), (103, 128, 143, 173), (98, 128, 148, 178))
BORDER_WEIGHT = 0.5
# The length to which each block is scaled, which is its weight.
GRADIENT_STEPS, COLOUR_STEPS, TEXTURE_STEPS = 420, 180, 400

_PATCH = ORIENTATIONS * PATCH_CELLS**2 + 2 * PLACES
_GRADIENTS, _COLOURS = CELLS**2 * ORIENTATIONS, 2 * int(np.prod([len(bins) for bins in COLOUR_BINS]))
LENGTH = _GRADIENTS + _COLOURS + _PATCH * (_PATCH + 1) // 2
PHOTOS_AT_ONCE = 48  # Their vectors, as floats, stay in the processor's cache.


def describe_appearance(pixels: Bytes) -> Ints:
    """`LENGTH` signed bytes. The photo is squeezed into a square."""
    step = max(min(pixels.shape[:2]) // (8 * SIDE_PX), 1)
    small = cv2.resize(pixels[::step, ::step].copy(), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    thumbnail = np.broadcast_to(np.atleast_3d(small), (SIDE_PX, SIDE_PX, 3)).astype(np.uint8, order="C")
    gradients = _oriented_gradients(thumbnail)
    blocks = (
        (np.sqrt(_pooled(gradients, CELLS)), GRADIENT_STEPS),
        (_colours(thumbnail), COLOUR_STEPS),
        (_texture(gradients), TEXTURE_STEPS),
    )
    vector = np.concatenate(
        [each.ravel() * (steps / (np.linalg.norm(each) + 1e-9)) for each, steps in blocks]
    )
    return np.asarray(np.rint(vector).clip(-127, 127), np.int8)


def appearance_likeness(vectors: Ints, others: Ints) -> Floats:
    """As (photo, other photo): the cosine about the photos' mean, with the other mirrored if that is higher.

    A photo whose vector is all zeros has none yet, and gets 0.
    """
    mean = (vectors.sum(axis=0) / max(int(vectors.any(axis=1).sum()), 1)).astype(np.float32)
    mean = (mean + mean[_mirror_order()]) / 2

    def unit(some: Ints) -> Floats:
        centred: Floats = some - mean
        centred *= (some.any(axis=1) / np.sqrt(np.einsum("ij,ij->i", centred, centred) + 1e-6))[:, None]
        return centred

    theirs = unit(np.r_[others, others[:, _mirror_order()]]).T
    starts = range(0, len(vectors), PHOTOS_AT_ONCE)
    cosines = np.concatenate([product(unit(vectors[k : k + PHOTOS_AT_ONCE]), theirs) for k in starts])
    best: Floats = cosines.reshape(len(vectors), 2, -1).max(axis=1)
    return best


def _tents(places: Floats, count: int) -> Floats:
    """Each place's shares of the whole numbers from 0 to `count` - 1, along a new last axis."""
    return np.asarray((1 - np.abs(places[..., None] - np.arange(count))).clip(0), np.float32)


def _oriented_gradients(thumbnail: Bytes) -> Floats:
    """As (y, x, orientation): the steepest channel's gradient, against the contrast around it."""
    dx, dy = (cv2.Sobel(thumbnail, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    steepest = (dx * dx + dy * dy).argmax(axis=2, keepdims=True)
    dx, dy = (np.take_along_axis(each, steepest, axis=2)[..., 0] for each in (dx, dy))
    squares = dx * dx + dy * dy
    contrast = np.sqrt(cv2.blur(squares, (CONTRAST_PX, CONTRAST_PX)).clip(0)) + LEAST_CONTRAST
    shares = _tents(np.arctan2(dy, dx) * (ORIENTATIONS / np.pi) % ORIENTATIONS, ORIENTATIONS + 1)
    shares[..., 0] += shares[..., -1]
    gradients: Floats = shares[..., :-1] * (np.sqrt(squares) / contrast)[..., None]
    return gradients


def _pooled(gradients: Floats, cells: int) -> Floats:
    weights = _tents((np.arange(SIDE_PX) + 0.5) * (cells / SIDE_PX) - 0.5, cells).T
    pooled: Floats = weights @ product(weights, gradients.reshape(SIDE_PX, -1)).reshape(cells, SIDE_PX, -1)
    return pooled


def _middle(count: int) -> Floats:
    """For each entry of a square, a weight that falls from 1 in the middle to 0 at the border."""
    along = np.sin((np.arange(count) + 0.5) * (np.pi / count))
    return np.outer(along, along).ravel()


def _colours(thumbnail: Bytes) -> Floats:
    halved = cv2.resize(thumbnail, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    channels = cv2.cvtColor(halved, cv2.COLOR_RGB2LAB).reshape(-1, 3).T
    light, red, yellow = (
        _tents(np.interp(channel, bins, range(len(bins))), len(bins))
        for channel, bins in zip(channels, COLOUR_BINS, strict=True)
    )
    shares = np.einsum("pa,pb,pc->pabc", light, red, yellow).reshape(len(light), -1)
    middle = _middle(len(halved)) ** 2
    border = BORDER_WEIGHT * (1 - middle) / (1 - middle).sum()
    histograms: Floats = np.sqrt(np.array([middle / middle.sum(), border]) @ shares)
    return histograms


def _texture(gradients: Floats) -> Floats:
    windows = sliding_window_view(_pooled(gradients, PATCH_GRID), (PATCH_CELLS, PATCH_CELLS), (0, 1))
    side = len(windows)
    patches = windows.reshape(side**2, -1)
    totals = patches.sum(axis=1, keepdims=True)
    patches = np.sqrt(patches / (totals + FLAT_PATCH_SHARE * totals.mean() + 1e-6))
    patches -= PATCH_MEAN_SHARE * patches.mean(axis=1, keepdims=True)
    places = PLACE_WEIGHT * _tents(np.linspace(0, PLACES - 1, side), PLACES)
    rows = np.c_[patches, places.repeat(side, axis=0), np.tile(places, (side, 1))]
    rows = rows * _middle(side)[:, None] ** 0.25
    values, vectors = np.linalg.eigh(product(rows.T, rows))
    root: Floats = ((vectors * np.sqrt(values.clip(0))) @ vectors.T)[np.triu_indices(_PATCH)]
    return root


@cache
def _mirror_order() -> Ints:
    """The order of a vector's entries that describes the photo flipped from left to right."""
    flipped = -np.arange(ORIENTATIONS)
    gradients = np.arange(_GRADIENTS).reshape(CELLS, CELLS, -1)[:, ::-1, flipped].ravel()
    cells, down, across = np.split(np.arange(_PATCH), [-2 * PLACES, -PLACES])
    patch = np.r_[cells.reshape(ORIENTATIONS, PATCH_CELLS, -1)[flipped, :, ::-1].ravel(), down, across[::-1]]
    upper, entries = np.triu_indices(_PATCH), np.zeros((_PATCH, _PATCH), int)
    entries[upper] = entries.T[upper] = np.arange(_GRADIENTS + _COLOURS, LENGTH)
    order: Ints = np.r_[gradients, _GRADIENTS + np.arange(_COLOURS), entries[np.ix_(patch, patch)][upper]]
    return order
