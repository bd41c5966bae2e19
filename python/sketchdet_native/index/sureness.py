"""Puts into words how far the result of a search can be trusted."""

from typing import NamedTuple

from .ranking import CERTAIN_FIT_LOG_ODDS


class Limits(NamedTuple):
    """The least relevance, without the bonus for a clear fit, for each word."""

    likely: float  # Most of the photos above it are right.
    possible: float  # About a third of those between the two are. Below it a photo is "doubtful".


BY_SHAPE = Limits(likely=3.5, possible=2.6)
WITH_EMBEDDINGS = Limits(likely=9.0, possible=7.5)
# Relevance is measured against the other photos, so it stays low where many of them are right. The cosine
# between the embeddings of a sketch and a photo does not, and from this value on it makes the photo "likely".
LIKELY_COSINE = 0.27


def sureness(relevance: float, fit: float, cosine: float | None) -> str:
    """`fit` is in log odds above the baseline. `cosine` is None in an index without embeddings."""
    limits = BY_SHAPE if cosine is None else WITH_EMBEDDINGS
    if relevance >= limits.likely or fit >= CERTAIN_FIT_LOG_ODDS or (cosine or 0) >= LIKELY_COSINE:
        return "likely"
    return "possible" if relevance >= limits.possible else "doubtful"
