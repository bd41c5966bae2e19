"""Tells an object from one of the same shape in another colour.

A chroma is a colour over its mean, less 1, so exposure leaves it alone. A lamp of another colour adds much
the same to every chroma, and shows on the object's ground. A photo may be RGB or BGR, so both are tried.
"""

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import square
from .tables import GOLDEN

POINTS, GROUND_POINTS = 48, 16
PATCH = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])  # Pixels that are averaged at a point, against noise.
DARK = 20.0  # Grey levels that are added, so that noise in the dark makes no hue.
COLOURED = 0.3  # The length of a chroma from which it is plainly a colour.
SATURATIONS = (0.5, 2.0)  # Gamma and haze multiply a chroma by this much.
SLACK, SLACK_SHARE = 0.15, 0.15  # A chroma differs from here on: a length, and a share of its own.
LEAST_OBJECT = 0.1  # Of the points. If fewer differ from the ground, all stand for the object.
# Shares of the points that differ. So many cost nothing, and more for each share of hidden edges...
FREE, FREE_IF_HIDDEN = 0.1, 1.6
FULL, MOST_LOSS = 0.5, 0.6  # ...and so many more cost this share of the score.
SWAPPED_LOSS = 1e-3  # Between a red and a blue label, the one that agrees as the channels are wins.


def is_grey(pixels: Bytes) -> bool:
    sample = pixels[:: len(pixels) // 32 + 1, :: pixels.shape[1] // 128 + 1]
    return sample.ndim == 2 or bool((sample[..., :2] == sample[..., 1:]).all())


def _chromas(pixels: Bytes, places: Floats) -> Floats:
    cells = np.clip(places.astype(int)[..., None, :] + PATCH, 0, np.subtract(pixels.shape[1::-1], 1))
    colours = pixels[cells[..., 1], cells[..., 0]].sum(axis=-2, dtype=np.float32) + DARK * len(PATCH)
    chromas: Floats = colours * (3 / colours.sum(axis=-1, keepdims=True)) - 1
    return chromas


def _lengths(chromas: Floats) -> Floats:
    lengths: Floats = np.sqrt((chromas * chromas).sum(axis=-1))
    return lengths


def _even_places(pixels: Bytes, region: Flags, count: int) -> Floats:
    """Spread over the calmer half of the region, where a pixel's error of place changes no colour."""
    rows, columns = np.nonzero(region)
    if not len(rows):
        return np.zeros((0, 2))
    chosen = (np.arange(2 * count) * GOLDEN % 1 * len(rows)).astype(int)
    places = np.c_[columns, rows][chosen] + 0.5
    unrest = sum(
        _lengths(_chromas(pixels, places + step) - _chromas(pixels, places - step)) for step in PATCH
    )
    calm: Floats = places[np.argsort(np.maximum(unrest, 4 * SLACK), kind="stable")[:count]]
    return calm


class Hues:
    """An example's chromas. `places` are in its pixels: first the object's, and then those of its ground."""

    def __init__(self, pixels: Bytes, inside: Flags, around: Flags) -> None:
        core = cv2.erode(inside.view(np.uint8), square(3)) > 0
        own = _even_places(pixels, core if core.any() else np.ones_like(core), 4 * POINTS)
        ground = _even_places(pixels, around, GROUND_POINTS)
        if len(ground):
            # The ground shows between the limbs and through the holes, and it may be another one next time.
            x, y = np.r_[own, ground].astype(int).T
            colours = pixels[y, x].astype(np.float32) + DARK
            usual = np.median(colours[len(own) :], axis=0)
            differs = _lengths(colours[: len(own)] - usual) > 2 * SLACK * usual.mean()
            own = own[differs] if differs.mean() >= LEAST_OBJECT else own
        self.places = np.r_[np.resize(own, (POINTS, 2)), ground]
        self._chromas = _chromas(pixels, self.places)
        self.is_coloured = bool(np.median(_lengths(self._chromas[:POINTS])) > COLOURED)

    def shares(self, photo: Bytes, places: Floats, coverage: Floats) -> Floats:
        """What each fit keeps of its score. `places` is (fit, point, 2): where it puts ours in the photo."""
        seen, free = _chromas(photo, places), FREE + FREE_IF_HIDDEN * (1 - coverage)
        if np.abs(seen).max() < 1e-3 and is_grey(photo):  # A grey camera's picture, in three channels.
            return np.ones(len(seen))
        differing = self._differing(seen[:, :POINTS])
        swapped = np.zeros(len(seen), bool)
        if (doubtful := differing > free).any():
            orders = np.stack([seen[doubtful], seen[doubtful, :, ::-1]])
            tried = self._differing(orders[:, :, :POINTS])
            if len(self.places) > POINTS:
                cast = np.median(orders[:, :, POINTS:] - self._chromas[POINTS:], axis=2, keepdims=True)
                tried = np.minimum(tried, self._differing(orders[:, :, :POINTS] - cast))
            differing[doubtful], swapped[doubtful] = tried.min(axis=0), tried[1] < tried[0]
        shares: Floats = 1 - MOST_LOSS * ((differing - free) / FULL).clip(0, 1) - SWAPPED_LOSS * swapped
        return shares

    def _differing(self, seen: Floats) -> Floats:
        own = self._chromas[:POINTS]
        lengths = _lengths(own)
        saturation = ((seen * own).sum(axis=-1) / (lengths**2 + 1e-6)).clip(*SATURATIONS)
        errors = _lengths(seen - saturation[..., None] * own) / (SLACK + SLACK_SHARE * saturation * lengths)
        differing: Floats = (errors - 1).clip(0, 1).mean(axis=-1)
        return differing
