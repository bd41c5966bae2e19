"""Picks the most typical of many shapes (Das Bhattacharjee and Mittal, §6.2).

Shapes are compared by shape contexts (Belongie, Malik and Puzicha, 2002) and clustered by affinity
propagation (Frey and Dueck, 2007). The exemplar of the largest cluster wins.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .contour import Contour
from .polyline import Indices, Numbers, Points, arc_lengths, distances, points_at

SAMPLES = 64  # Points on each shape.
RING_EDGES = (0.25, 0.5, 1.0, 1.5)  # Radii of the histogram's rings, over the mean distance between samples.
SECTORS = 12  # Angular bins of the histogram.
DAMPING = 0.7  # The share of its old value that a message keeps in each round of affinity propagation.
ROUNDS = 100


def most_typical(shapes: Sequence[Sequence[Contour]]) -> int:
    """The index of the most typical shape."""
    contexts = np.array([_shape_contexts(_samples(shape)) for shape in shapes], dtype=np.float32)
    unlike = _dissimilarities(contexts)
    exemplar_of = _affinity_propagation(-unlike)
    # The largest cluster wins. A tie goes to the one whose exemplar is nearest to all shapes.
    sizes = np.bincount(exemplar_of, minlength=len(shapes))
    members = np.flatnonzero(exemplar_of == np.lexsort((unlike.sum(1), -sizes))[0])
    spread = unlike[np.ix_(members, members)].sum(1) + 1e-3 * unlike[members].mean(1)
    return int(members[spread.argmin()])


def _samples(contours: Sequence[Contour]) -> Points:
    """`SAMPLES` points, evenly spread over all the contours together."""
    paths = [contour.path for contour in contours]
    starts = np.cumsum([0.0, *(contour.length for contour in contours)])
    along = np.concatenate([arc_lengths(path) + start for path, start in zip(paths, starts, strict=False)])
    return points_at(np.concatenate(paths), along, (np.arange(SAMPLES) + 0.5) * (starts[-1] / SAMPLES))


def _shape_contexts(points: Points) -> Numbers:
    """For each point, the square root of its log-polar histogram of the others. Each row has unit length."""
    gaps = distances(points, points)
    offsets = points - points[:, None]
    sectors = np.floor(np.arctan2(offsets[..., 1], offsets[..., 0]) * (SECTORS / (2 * np.pi)) + 0.5) % SECTORS
    bins = np.digitize(gaps / gaps.mean(), RING_EDGES) * SECTORS + sectors.astype(int)
    size = (len(RING_EDGES) + 1) * SECTORS
    others = ~np.eye(SAMPLES, dtype=bool)
    counts = np.bincount((bins + size * np.arange(SAMPLES)[:, None])[others], minlength=size * SAMPLES)
    return np.sqrt(counts.reshape(SAMPLES, size) / (SAMPLES - 1))


def _dissimilarities(contexts: NDArray[np.float32]) -> Numbers:
    """The mean Hellinger cost from each point to its best match in the other shape, both ways."""
    count = len(contexts)
    table = np.zeros((count, count))
    for k in range(count - 1):
        alike = contexts[k + 1 :] @ contexts[k].T
        table[k, k + 1 :] = 2 - alike.max(1).mean(1) - alike.max(2).mean(1)
    return table + table.T


def _affinity_propagation(similarity: Numbers) -> Indices:
    """For each shape, the index of the exemplar of its cluster."""
    count = len(similarity)
    index = np.arange(count)
    if count < 3:
        return np.zeros(count, dtype=np.intp)
    similarity = similarity - 1e-9 * index  # Breaks ties, on which the iteration would oscillate.
    similarity[index, index] = np.median(similarity[index[:, None] != index])
    responsibility, availability = np.zeros((2, count, count))
    for _ in range(ROUNDS):
        offers = availability + similarity
        second, best = np.partition(offers, -2, axis=1)[:, -2:].T[..., None]
        responsibility += (1 - DAMPING) * (
            similarity - np.where(offers == best, second, best) - responsibility
        )
        support = np.maximum(responsibility, 0)
        support[index, index] = responsibility[index, index]
        from_others = support.sum(0) - support
        from_others = np.where(index[:, None] == index, from_others, np.minimum(from_others, 0))
        availability += (1 - DAMPING) * (from_others - availability)
    evidence = (availability + responsibility).diagonal()
    exemplars = np.flatnonzero(evidence >= min(0, evidence.max()))
    exemplar_of: Indices = exemplars[similarity[:, exemplars].argmax(1)]
    exemplar_of[exemplars] = exemplars
    return exemplar_of
