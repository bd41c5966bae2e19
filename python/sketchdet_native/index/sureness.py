"""Puts into words how far the result of a search can be trusted."""

from typing import NamedTuple


class Limits(NamedTuple):
    """The least relevance for each word. A photo below both is "doubtful"."""

    likely: float  # Most of the photos above it are right.
    possible: float  # About a third of those between the two are.


BY_SHAPE = Limits(likely=4.5, possible=2.8)
WITH_EMBEDDINGS = Limits(likely=14.0, possible=10.5)
# Relevance is measured against the other photos, so it stays low where many of them are right. The cosine
# between the embeddings of a sketch and a photo does not, and from this value on it makes the photo "likely".
LIKELY_COSINE = 0.25


def sureness(relevance: float, cosine: float | None) -> str:
    """`cosine` is None in an index without embeddings."""
    limits = BY_SHAPE if cosine is None else WITH_EMBEDDINGS
    if relevance >= limits.likely or (cosine is not None and cosine >= LIKELY_COSINE):
        return "likely"
    return "possible" if relevance >= limits.possible else "doubtful"
