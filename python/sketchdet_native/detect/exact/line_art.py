"""Tells a drawing, a page or a backlit wire from a photo of things: even paper, and thin marks on it.

There, nothing can hide an object, since ink only adds; and print varies less than things do.
"""

import math

import cv2
import numpy as np

from ...arrays import Bytes
from ..cancellation import checkpoint

SAMPLED_LINES = 48  # Rows, and as many columns.
LEAST_PAPER = 0.6  # The share of the pixels that are near the commonest tone...
PAPER_NOISE = 0.08  # ...within this share of the ink's contrast.
MOST_BEYOND_PAPER = 0.05  # Ink only adds, so few pixels lie on the paper's other side.
LEAST_CONTRAST = 60
THIN_SHARE, THIN_PX = (
    0.01,
    5,
)  # Most crossings of ink are shorter than this share of the diagonal, or these pixels.
LEAST_GAPS = 2.5  # The paper on both sides of such a crossing, over its length.


def ink_of(pixels: Bytes) -> int:
    """1 for dark line art on light paper, -1 for the reverse, and 0 for any other picture."""
    height, width = pixels.shape[:2]
    rows, columns = (
        slice(side // SAMPLED_LINES // 2, None, max(side // SAMPLED_LINES, 1)) for side in (height, width)
    )
    lines = np.concatenate(
        [
            pixels[rows].reshape(-1, *pixels.shape[2:]),
            pixels[:, columns].swapaxes(0, 1).reshape(-1, *pixels.shape[2:]),
        ]
    )
    checkpoint()
    if lines.ndim == 2:
        lines = np.asarray(cv2.transform(lines[:, None], np.full((1, 3), 1 / 3))).ravel()
    below = np.cumsum(np.bincount(lines, minlength=256)) / len(lines)
    darkest, paper, lightest = below.searchsorted((0.001, 0.5, 0.999)).tolist()
    sign, contrast = (1, paper - darkest) if paper - darkest >= lightest - paper else (-1, lightest - paper)
    noise = round(PAPER_NOISE * contrast)
    near_paper = below[min(paper + noise, 255)] - (below[paper - noise - 1] if paper > noise else 0)
    beyond_paper = (
        1 - below[min(paper + noise, 255)] if sign > 0 else below[paper - noise - 1] * (paper > noise)
    )
    if contrast < LEAST_CONTRAST or near_paper < LEAST_PAPER or beyond_paper > MOST_BEYOND_PAPER:
        return 0
    checkpoint()
    inked = lines < paper - contrast // 3 if sign > 0 else lines > paper + contrast // 3
    runs = np.diff(np.flatnonzero(np.diff(inked, prepend=True, append=True)), prepend=0, append=len(inked))
    gaps, crossings = runs[1::2], runs[2:-1:2]
    thin = (crossings <= max(THIN_SHARE * math.hypot(height, width), THIN_PX)) & (
        gaps[:-1] + gaps[1:] > LEAST_GAPS * crossings
    )
    return sign if 2 * np.count_nonzero(thin) > len(crossings) else 0
