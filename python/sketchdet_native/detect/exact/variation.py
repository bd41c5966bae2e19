"""Learns from further examples of a good object where it may differ from the first, as glints and print do."""

from collections.abc import Iterable

import cv2
import numpy as np

from ...arrays import Bytes, Flags
from ...sketch.example.example import Example
from ...sketch.raster import square
from .compare import CONTINUING, differing
from .overlay import tones_of

# Of the diagonal. Other print falls between and beside the marks that were seen to vary.
JOINED, GROWN = 0.06, 0.012


def varying(example: Example, diagonal_px: float, others: Iterable[tuple[Bytes, Flags]]) -> Flags:
    """The example's `ignore`, and wherever one of the others, which lie over it, differs from it."""
    good, varies = tones_of(example.pixels), np.zeros(example.pixels.shape[:2], np.uint8)
    for pixels, in_frame in others:
        counts = in_frame if example.mask is None else in_frame & example.mask
        varies |= differing(good, tones_of(pixels), counts)[0] > CONTINUING
    joined, grown = (square(2 * max(round(share * diagonal_px), 2) + 1) for share in (JOINED / 2, GROWN))
    ignore: Flags = cv2.dilate(cv2.morphologyEx(varies, cv2.MORPH_CLOSE, joined), grown) > 0
    return ignore if example.ignore is None else ignore | example.ignore
