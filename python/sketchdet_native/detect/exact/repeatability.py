"""Learns which parts of an example will look the same on the next object.

The answer is a map of the example's size, from near 0 to 1. It weighs the model's edges and its appearance.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.example.edges import Edges
from ...sketch.raster import square
from .overlay import tones_of
from .tables import pixel_indices

LEAST_REPEATABILITY = 0.1  # The weight of a place that does not repeat at all.
# An edge is soft if it shows only at a coarse level of the pyramid. The finest levels that hold this share of
# the edges' length count as sharp, so even a picture that is out of focus has sharp edges.
LEAST_SHARP_SHARE = 0.4
GLINT_RATIO = 2  # A highlight is more than so many times as bright as the median of its picture.
COMPARED_DIAGONAL_PX = 120  # Examples are compared at this size, where a small shift does not matter.
POOLING_PX = 1.5  # The standard deviation of the neighbourhood in which they are compared.
# Where gradients have less than this share of their mean energy, examples count as agreeing.
CALM_SHARE = 0.15


def without_glints(pixels: Bytes, edges: Edges) -> Floats:
    """The repeatability of a single example: low around its glints, and 1 elsewhere.

    A glint is a highlight with soft edges. The object's own edges are sharp.
    """
    lengths = np.bincount(edges.levels) * 2.0 ** np.arange(edges.levels.max() + 1)
    sharp_level = int(np.argmax(lengths.cumsum() >= LEAST_SHARP_SHARE * lengths.sum()))
    grey, reach_px = tones_of(pixels), 2 << sharp_level

    def around(chosen: Flags, px: int) -> Flags:
        marks = np.zeros_like(grey)
        marks[pixel_indices(edges.places[chosen], grey.shape)] = 1
        near: Flags = cv2.dilate(marks, square(2 * px + 1)) > 0
        return near

    is_soft = edges.levels > sharp_level
    is_bright = grey[
        pixel_indices(edges.places + reach_px * edges.normals, grey.shape)
    ] > GLINT_RATIO * np.median(grey)
    varies = around(is_soft & is_bright, 3 * reach_px) & ~around(~is_soft, reach_px)
    return np.where(varies, LEAST_REPEATABILITY, 1).astype(np.float32)


def averaged(examples: Sequence[tuple[Bytes, Flags]]) -> tuple[Bytes, Floats]:
    """The mean of aligned examples, and how well their gradients agree at each place.

    Each example comes with the pixels that it shows. The first shows all of them.
    """
    first = examples[0][0]
    shrink = max(math.hypot(*first.shape[:2]) / COMPARED_DIAGONAL_PX, 1)
    size = [max(round(side / shrink), 1) for side in first.shape[1::-1]]
    total, gradients = np.zeros(first.shape, np.float32), []
    for pixels, shown in examples:
        filled = np.where(shown if first.ndim == 2 else shown[..., None], pixels, first).astype(np.float32)
        total += filled
        small = cv2.GaussianBlur(cv2.resize(filled, size, interpolation=cv2.INTER_AREA), (3, 3), 0)
        slopes = np.dstack([cv2.Sobel(small, -1, k, 1 - k) for k in (0, 1)])
        gradients.append(slopes / np.sqrt(np.mean(slopes**2) + 1e-6))

    def pooled(energy: Floats) -> Floats:
        return np.asarray(cv2.GaussianBlur(energy.mean(axis=2), (0, 0), POOLING_PX) + CALM_SHARE)

    common, count = np.mean(gradients, axis=0), len(examples)
    energy = np.mean(np.square(gradients), axis=0)
    # The mean of unrelated gradients is not 0: its energy is theirs divided by their number. Subtract that.
    agreement = pooled((count * common**2 - energy) / (count - 1)) / pooled(energy)
    repeatability = cv2.resize(agreement.clip(0, 1) ** 2, first.shape[1::-1]).clip(LEAST_REPEATABILITY)
    return np.rint(total / count).astype(np.uint8), repeatability
