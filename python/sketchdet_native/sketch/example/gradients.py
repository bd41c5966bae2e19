"""An example's pyramid and gradients, with the filters that the exact matcher gives a photo."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..polyline import Numbers, Points
from ..raster import Raster

SMALLEST_DIAGONAL_PX = 10  # No level is coarser than this.


class Gradient(NamedTuple):
    """In grey levels per pixel, towards the lighter side.

    In colour, the slope is the channels' root mean square.
    """

    x: Raster
    y: Raster
    slope: Raster
    grey_share: Raster  # The slope in grey over that in colour: 1 at a grey edge, 0 if only hue changes.

    def at(self, places: Points) -> Points:
        return np.stack([values_at(self.x, places), values_at(self.y, places)], axis=1)


def values_at(picture: Raster, places: Points) -> Numbers:
    """Samples a picture bilinearly. Places count from its corner, so pixel centres are at +0.5."""
    last = np.array(picture.shape[::-1]) - 1
    at = np.minimum(np.maximum(places - 0.5, 0), last)
    first = at.astype(int)
    (x, y), (next_x, next_y), (right, down) = first.T, np.minimum(first + 1, last).T, (at - first).T
    upper, lower = (picture[row, x] * (1 - right) + picture[row, next_x] * right for row in (y, next_y))
    values: Numbers = upper + (lower - upper) * down
    return values


def smoothed(picture: Raster, taps: tuple[int, ...] = (1, 2, 1)) -> Raster:
    kernel = np.array(taps, np.float32) / sum(taps)
    return cv2.sepFilter2D(picture, -1, kernel, kernel, anchor=(1, 1), borderType=cv2.BORDER_REPLICATE)


def smoothed_pyramid(picture: Raster, most_levels: int) -> list[Raster]:
    levels = [smoothed(picture)]
    while len(levels) < most_levels:
        shape = levels[-1].shape[:2]
        if math.hypot(*shape) < 2 * SMALLEST_DIAGONAL_PX or min(shape) <= 2:
            break
        levels.append(np.ascontiguousarray(smoothed(levels[-1], (1, 3, 3, 1))[::2, ::2]))
    return levels


def gradient_of(picture: Raster) -> Gradient:
    dx, dy = (cv2.Sobel(picture, -1, k, 1 - k, scale=1 / 8, borderType=cv2.BORDER_REPLICATE) for k in (1, 0))
    if picture.ndim == 2:
        return Gradient(dx, dy, np.sqrt(dx * dx + dy * dy), np.ones_like(dx))
    energy = dx * dx + dy * dy
    strongest = energy.argmax(2)[..., None]
    x, y = (np.take_along_axis(component, strongest, 2)[..., 0] for component in (dx, dy))
    length, slope = np.hypot(x, y) + 1e-9, np.sqrt(energy.mean(2))
    grey = (x * dx.mean(2) + y * dy.mean(2)) / length
    factor = np.copysign(slope / length, grey)
    return Gradient(x * factor, y * factor, slope, np.abs(grey) / (slope + 1e-9))
