"""The terms of a photo's relevance, and how photos that look alike raise each other's.

Relevance is in standard scores of the layout match: standard deviations above the collection's mean.
docs/search.md says on which data the weights were chosen.
"""

from functools import reduce

import numpy as np

from ..arrays import Floats, Ints, product
from .appearance import appearance_likeness
from .regions import Regions, descriptors, mirrored

# Of the cosine of two descriptors in their match, against the squared difference of their log aspects.
DESCRIPTOR_WEIGHT = 7.5
MAIN_REGIONS = 3  # Photos are compared with each other by this many of their most prominent regions.
PHOTOS_AT_ONCE = 64  # Their descriptors, as floats, stay in the processor's cache.

CHANCE_WEIGHT = 10.0  # Log odds that a fit loses for each unit of the scan score that scribbles get there.
MAX_BASELINE_LOG_ODDS = -1.0  # Fits above this always count, even if most photos have one.
FIT_WEIGHT = 2.0  # Of a fit's log odds above the baseline, against a standard score of the layout match.
CLEAR_FIT_LOG_ODDS = 2.5  # Above the baseline. What a fit has beyond this needs no support from other photos.

EMBEDDING_WEIGHT = 3.0  # Of a standard score from embeddings, against one from edges.
MARK_WEIGHT = 5.0  # Of the likeness to a marked photo, against the likeness to the sketch.
UNLIKE_SHARE = 0.7  # A photo marked as wrong has this share of the weight of one marked as right.
APPEARANCE_WEIGHT = 3.5  # Of the cosine of two photos' appearances, against the match of their regions.

NEIGHBOURS = 10  # The photos that look most like a photo.
NEIGHBOUR_WEIGHT = 4.0  # Of their mean relevance, against the photo's own.
PHOTOS_PER_NEIGHBOUR = 20  # A small collection has few photos of any one thing, so it gets fewer neighbours.
POOL_PHOTOS = 400  # Neighbours are looked for among this many of the most relevant photos.


def standard(scores: Floats) -> Floats:
    """Standard scores along the first axis."""
    result: Floats = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-6)
    return result


def best_first(scores: Floats, count: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]


def layout_match(regions: Regions, vectors: Floats, aspects: Floats) -> Floats:
    """As (photo, region, vector): how well each region matches a descriptor of this aspect."""
    weights, aspects = DESCRIPTOR_WEIGHT * vectors.astype(np.float32).T, aspects.astype(np.float32)
    matches = np.empty((*regions.shape, len(vectors)), np.float32)
    for start in range(0, len(regions), PHOTOS_AT_ONCE):
        flat = regions[start : start + PHOTOS_AT_ONCE].reshape(-1)
        match = product(descriptors(flat), weights)
        match -= (flat["aspect"].astype(np.float32)[:, None] - aspects) ** 2
        matches[start : start + PHOTOS_AT_ONCE] = match.reshape(-1, *matches.shape[1:])
    return matches


def layout_likeness(regions: Regions, others: Regions) -> Floats:
    """As (photo, other photo): the best match between their main regions, mirrored or not."""
    main, theirs = regions[:, :MAIN_REGIONS].reshape(-1), others[:, :MAIN_REGIONS].reshape(-1)
    mean = descriptors(main).mean(axis=0)  # What all regions share says nothing about any two of them.
    vectors, their_vectors = (_unit(descriptors(some) - mean) for some in (main, theirs))
    match = np.maximum(product(vectors, their_vectors.T), product(vectors, mirrored(their_vectors).T))
    match *= DESCRIPTOR_WEIGHT
    match -= (main["aspect"].astype(np.float32)[:, None] - theirs["aspect"].astype(np.float32)) ** 2
    match = match.reshape(len(regions), MAIN_REGIONS, -1).max(axis=1)
    best: Floats = reduce(np.maximum, (match[:, k::MAIN_REGIONS] for k in range(MAIN_REGIONS)))
    return best


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))


def photo_likeness(regions: Regions, appearances: Ints, others: Regions, their_appearances: Ints) -> Floats:
    """As (photo, other photo): by the layout of their edges, and by their appearance."""
    appearance = appearance_likeness(appearances, their_appearances)
    return layout_likeness(regions, others) + APPEARANCE_WEIGHT * appearance


def feedback(liked: Floats, unliked: Floats) -> Floats:
    """From likenesses as (photo, marked photo). A photo gains nothing by differing from a wrong one."""
    score = np.zeros(len(liked))
    if liked.size:
        score += (standard(liked).mean(axis=1) + standard(liked).max(axis=1)) / 2
    if unliked.size:
        score -= UNLIKE_SHARE * standard(unliked).max(axis=1).clip(0)
    return MARK_WEIGHT * score


def above_baseline(log_odds: Floats) -> Floats:
    """How much better each photo's fit is than the median one, which is nearly always a wrong fit.

    A rough doodle gets lower log odds everywhere than a faithful sketch, and this evens that out.
    """
    fitted = log_odds[np.isfinite(log_odds)]
    baseline = min(float(np.median(fitted)), MAX_BASELINE_LOG_ODDS) if len(fitted) else 0
    return (log_odds - baseline).clip(0)


def clear_fit_bonus(fits: Floats) -> Floats:
    """Added after smoothing, which buries a small object in a photo that looks like photos without it."""
    return np.asarray((fits - CLEAR_FIT_LOG_ODDS).clip(0))


class Neighbourhood:
    """Each of the most relevant photos, the `pool`, with those among them that look most like it."""

    def __init__(self, pool: Ints, likeness: Floats) -> None:
        """`likeness` is that of the pool's photos to each other, and is overwritten."""
        np.fill_diagonal(likeness, -np.inf)
        count = min(NEIGHBOURS, len(pool) // PHOTOS_PER_NEIGHBOUR)
        self._pool, self._neighbours = pool, pool[np.argpartition(-likeness, count, axis=1)[:, :count]]

    def smoothed(self, scores: Floats) -> Floats:
        """Right photos resemble each other, while wrong ones are each wrong in their own way."""
        count = self._neighbours.shape[1]
        totals = np.full(len(scores), count * scores[self._pool].mean())
        totals[self._pool] = scores[self._neighbours].sum(axis=1)
        weight = NEIGHBOUR_WEIGHT / NEIGHBOURS
        return np.asarray((scores + weight * totals) / (1 + weight * count))
