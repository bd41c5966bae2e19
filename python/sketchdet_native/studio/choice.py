"""Judges which kind of search suits a picture: for "exact" copies of the example, or for "similar" things."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from ..arrays import Bytes

COPY_SCORE = 0.9  # If the median exact match scores this much, the objects are copies of the example.
LEAST_SIMILAR_RATIO = 1.5  # "similar" wins if it finds this multiple of what the exact search finds.
LEAST_EXACT_RATIO = 0.9  # "exact" wins if it finds this share of what the similar search finds.
PAPER_SHARE = 0.85  # A picture is a technical drawing if this share of its pixels has the paper's tone.
PAPER_GREY_LEVELS = 9  # This many neighbouring grey levels count as one tone.
DARKEST_PAPER_GREY = 128  # A darker tone is not paper.
SAMPLE_STEP_PX = 3  # Between the pixels that are counted.


def _is_drawing_sheet(pixels: Bytes) -> bool:
    sample = np.atleast_3d(pixels)[::SAMPLE_STEP_PX, ::SAMPLE_STEP_PX].min(axis=2)
    counts = np.convolve(np.bincount(sample.ravel(), minlength=256), np.ones(PAPER_GREY_LEVELS), "same")
    return bool(counts[DARKEST_PAPER_GREY:].max() >= PAPER_SHARE * sample.size)


def better_way(exact_scores: Sequence[float], similar: int, examples: int, pixels: Bytes) -> str | None:
    """Gives "exact", "similar", or None if neither is clearly better.

    `exact_scores` are the exact search's, best first, and `similar` is the number that the other one found.
    `examples` is the number of examples that were boxed in this picture, which any search finds.
    """
    others = exact_scores[examples:]
    # In a line drawing, any crossing looks much like any symbol, so finding more does not mean better.
    if _is_drawing_sheet(pixels) or (others and median(others) >= COPY_SCORE):
        return "exact" if others else None
    if similar > examples and similar >= LEAST_SIMILAR_RATIO * len(exact_scores):
        return "similar"
    return "exact" if others and len(exact_scores) >= LEAST_EXACT_RATIO * similar else None
