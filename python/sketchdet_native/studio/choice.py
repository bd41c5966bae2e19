"""Judges which way of finding suits a picture: "exact" copies of the example, or "similar" things."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from ..arrays import Bytes

COPY_SCORE = 0.9  # Exact matches that typically score this much are copies of the example.
MORE_OF_A_KIND = 1.5  # Times as many as the exact search finds.
AS_MANY_EXACTLY = 0.9  # Of the similar things: the share from which the exact search misses few.
PAPER_SHARE = 0.85  # Of a drawing sheet's pixels, at least so many are bare paper.
PAPER_GREY_LEVELS = 9  # How many neighbouring levels count as one tone.
DARKEST_PAPER_GREY = 128
SAMPLE_STEP_PX = 3


def _is_drawing_sheet(pixels: Bytes) -> bool:
    sample = np.atleast_3d(pixels)[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX].min(axis=2)
    counts = np.convolve(np.bincount(sample.ravel(), minlength=256), np.ones(PAPER_GREY_LEVELS), "same")
    return bool(counts[DARKEST_PAPER_GREY:].max() >= PAPER_SHARE * sample.size)


def better_way(exact_scores: Sequence[float], similar: int, examples: int, pixels: Bytes) -> str | None:
    """None where neither is clearly better. The scores are best first, and `examples` were boxed here."""
    others = exact_scores[examples:]
    # Among lines on paper, any crossing looks much like any symbol, so finding more means nothing.
    if _is_drawing_sheet(pixels) or (others and median(others) >= COPY_SCORE):
        return "exact" if others else None
    if similar > examples and similar >= MORE_OF_A_KIND * len(exact_scores):
        return "similar"
    return "exact" if others and len(exact_scores) >= AS_MANY_EXACTLY * similar else None
