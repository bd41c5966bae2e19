"""Puts into words how far the result of a search can be trusted."""

from typing import NamedTuple


class Limits(NamedTuple):
    """The least relevance, without the bonus for a clear fit, for each word."""

    likely: float  # Most of the photos above it are right.
    possible: float  # About a third of those between the two are. Below it a photo is "doubtful".


BY_SHAPE = Limits(likely=5.0, possible=4.0)
WITH_EMBEDDINGS = Limits(likely=10.0, possible=8.0)
LIKELY_FIT_LOG_ODDS = 5.0  # Above the baseline. Such a fit needs no high relevance to be "likely".
# Relevance is measured against the other photos, so it stays low where many of them are right. The cosine
# between the embeddings of a sketch and a photo does not, and from this value on it makes the photo "likely".
LIKELY_COSINE = 0.27
# Relevance is relative, so some photo stands out even if none is right. Without embeddings, "likely"
# therefore also needs a detection with at least this score.
MIN_LIKELY_SCORE = 0.9


def sureness(relevance: float, fit: float, score: float, cosine: float | None) -> str:
    """`fit` is in log odds above the baseline. `cosine` is None in an index without embeddings."""
    limits = BY_SHAPE if cosine is None else WITH_EMBEDDINGS
    stands_out = relevance >= limits.likely or fit >= LIKELY_FIT_LOG_ODDS
    if cosine is None:
        is_likely = stands_out and score >= MIN_LIKELY_SCORE
    else:
        is_likely = stands_out or cosine >= LIKELY_COSINE
    if is_likely:
        return "likely"
    return "possible" if stands_out or relevance >= limits.possible else "doubtful"
