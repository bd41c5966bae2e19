"""Adds up the evidence on each photo into its relevance. Photos that look alike vouch for each other.

Most cues are standard scores: how far a photo stands above the collection's mean, in standard deviations.
The weights were chosen on half of the benchmark's classes; docs/search.md has the other half's figures.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, product
from .appearance import appearance_likeness
from .regions import Regions, descriptors, mirrored

# A region's match with a sketch or another region is the product of their descriptors times this...
DESCRIPTOR_GAIN = 7.5
# ...less the squared difference of their aspects, plus so much of its size and prominence.
REGION_SIZE_WEIGHT, PROMINENCE_WEIGHT = 0.5, 1.0
MAIN_REGIONS = 3  # Photos are compared with each other by their best few.
PHOTOS_AT_ONCE = 64  # Their descriptors, as floats, stay in the processor's cache.

LAYOUT_WEIGHT, SCAN_WEIGHT, MEANING_WEIGHT = 1.0, 0.3, 6.0
# A fit's log odds gain this for each unit of its log size, since a small one is often a scrap of something.
FIT_SIZE_WEIGHT = 2.0
CHANCE_WEIGHT = 10.0  # They lose so much of the scan score that any scribble gets in the photo.
LEAST_LOG_ODDS = -7.0  # Below it, one failure is like another.
FIT_WEIGHT = 0.9
SURE_WEIGHT, SURE_PHOTOS = 5.0, 5  # See `trust`.
LEAST_TRUSTED = -1.0  # Log odds below this get no extra weight.
LONE_MATCH_LOG_ODDS = 3.0  # A single photo that traces better than this earns trust too.

LIKE_WEIGHT, SEMANTIC_LIKE_WEIGHT = 8.0, 25.0
APPEARANCE_GAIN = 3.5  # Two photos' likeness is the match of their regions plus so much of this cosine.
UNLIKE_SHARE = 0.7
MOST_SURE_WITH_FEEDBACK = 2.0  # The user's marks decide among the photos that the matcher is sure of.

LIKELY_RELEVANCE = 1.0  # From here on, most of the photos that a sketch brings up are right.
POSSIBLE_RELEVANCE = -2.0  # From here on, about a third are.

POOL = 400  # Neighbours are looked for among so many of the most relevant photos.
PHOTOS_PER_NEIGHBOUR = 20  # A small collection has few photos of any one thing.


class Smoothing(NamedTuple):
    neighbours: int
    weight: float  # Of their mean, against a photo's own relevance.
    rounds: int  # Each carries relevance one link further.


SKETCH_SMOOTHING, FEEDBACK_SMOOTHING = Smoothing(7, 2.0, 1), Smoothing(6, 4.0, 6)
SEMANTIC_SMOOTHING = Smoothing(11, 3.0, 1)


def standard(scores: Floats) -> Floats:
    """Standard scores along the first axis."""
    result: Floats = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-6)
    return result


def best_first(scores: Floats, count: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]


def _prior(regions: Regions) -> Floats:
    size, prominence = (regions[name].astype(np.float32) for name in ("size", "prominence"))
    prior: Floats = REGION_SIZE_WEIGHT * size + PROMINENCE_WEIGHT * prominence
    return prior


def layout_match(regions: Regions, vectors: Floats, aspects: Floats) -> Floats:
    """As (photo, region, vector): how well each region matches a descriptor of this aspect."""
    weights, aspects = DESCRIPTOR_GAIN * vectors.astype(np.float32).T, aspects.astype(np.float32)
    matches = np.empty((*regions.shape, len(vectors)), np.float32)
    for start in range(0, len(regions), PHOTOS_AT_ONCE):
        flat = regions[start : start + PHOTOS_AT_ONCE].reshape(-1)
        match = product(descriptors(flat), weights) + _prior(flat)[:, None]
        match -= (flat["aspect"].astype(np.float32)[:, None] - aspects) ** 2
        matches[start : start + PHOTOS_AT_ONCE] = match.reshape(-1, *matches.shape[1:])
    return matches


def layout_likeness(regions: Regions, others: Regions) -> Floats:
    """As (photo, other photo): the best match between their main regions, mirrored or not."""
    own, theirs = regions[:, :MAIN_REGIONS], others[:, :MAIN_REGIONS].reshape(-1)
    vectors = descriptors(theirs) - descriptors(own[:POOL]).mean(axis=(0, 1))
    plain, flipped = (layout_match(own, each, theirs["aspect"]) for each in (vectors, mirrored(vectors)))
    match = np.maximum(plain, flipped).max(axis=1) + _prior(theirs)
    best: Floats = reduce(np.maximum, (match[:, k::MAIN_REGIONS] for k in range(MAIN_REGIONS)))
    return best


def photo_likeness(regions: Regions, appearances: Ints, others: Regions, their_appearances: Ints) -> Floats:
    """As (photo, other photo): by the layout of their edges, and by their appearance."""
    appearance = appearance_likeness(appearances, their_appearances)
    return layout_likeness(regions, others) + APPEARANCE_GAIN * appearance


def feedback(liked: Floats, unliked: Floats) -> Floats:
    """From each photo's likeness to each liked and unliked one. To differ from a wrong one earns nothing."""
    score = np.zeros(len(liked))
    if liked.size:
        score += (standard(liked).mean(axis=1) + standard(liked).max(axis=1)) / 2
    if unliked.size:
        score -= UNLIKE_SHARE * standard(unliked).max(axis=1).clip(0)
    return score


def fit_score(log_odds: Floats, sizes: Floats) -> Floats:
    """`sizes` are the fits' diagonals, as shares of their photos'."""
    score: Floats = np.maximum(log_odds + FIT_SIZE_WEIGHT * np.log(sizes), LEAST_LOG_ODDS)
    return score


def trust(traced: Floats) -> float:
    """The extra weight of a fit's log odds, by which the matcher overrules the other cues.

    It grows with the log odds of the best few photos' traced outlines. For a rough doodle those stay below 0.
    For a faithful sketch they do not, and then the matcher is the best judge, and alone sees small objects.
    """
    best = np.sort(traced)[-SURE_PHOTOS:]
    return SURE_WEIGHT * float(max(best.mean(), best[-1] - LONE_MATCH_LOG_ODDS, 0))


def sureness(relevance: float) -> str:
    """Of a sketch alone. With marks or embeddings, which add standard scores, one photo always stands out."""
    if relevance >= LIKELY_RELEVANCE:
        return "likely"
    return "possible" if relevance >= POSSIBLE_RELEVANCE else "doubtful"


class Neighbourhood:
    """Each of the most relevant photos, the `pool`, with those among them that look most like it."""

    def __init__(self, pool: Ints, likeness: Floats, smoothing: Smoothing) -> None:
        """`likeness` is that of the pool's photos to each other, and is overwritten."""
        np.fill_diagonal(likeness, -np.inf)
        count = min(smoothing.neighbours, len(pool) // PHOTOS_PER_NEIGHBOUR)
        links = np.zeros_like(likeness)
        np.put_along_axis(links, np.argpartition(-likeness, count, axis=1)[:, :count], 1, axis=1)
        links += links.T  # A pair that chose each other counts twice.
        self._pool, self._shares = pool, links / links.sum(axis=1, keepdims=True).clip(1)
        self._weight, self._rounds = smoothing.weight * count / smoothing.neighbours, smoothing.rounds

    def smoothed(self, relevance: Floats) -> Floats:
        """Right photos resemble each other, while wrong ones are each wrong in their own way."""
        around, smoothed = np.full(len(relevance), relevance[self._pool].mean()), relevance
        for _ in range(self._rounds):
            around[self._pool] = self._shares @ smoothed[self._pool]
            smoothed = (relevance + self._weight * around) / (1 + self._weight)
        return smoothed
