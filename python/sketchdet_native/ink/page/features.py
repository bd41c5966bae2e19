"""The page network's input: features of each stroke, and of its links to its neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..loops.graph import LINK_FEATURES, Linker
from ..loops.nearby import Nearby
from ..loops.shape import APPEARANCE, SAMPLES, Measures
from ..strokes import Floats, Indices, Singles, Strokes, arc_lengths

NEIGHBOURS = 16  # The links of each stroke, counting one to itself.
# Where a stroke's direction is measured near each end, as shares of its length. Evenly spaced samples would
# miss a small arrowhead at the end of a long line.
TIP_LENGTH_SHARES = np.array([0, 0.008, 0.018, 0.03, 0.046, 0.07, 0.1])
STROKE_FEATURES = APPEARANCE + 3 * SAMPLES + 4 * (len(TIP_LENGTH_SHARES) - 1) + 1


class Graph(NamedTuple):
    """The features of `strokes`, and in `links[i, k]` those of the link from i to `neighbours[i, k]`.

    None of them depends on the drawing's scale.
    """

    strokes: Singles
    neighbours: Indices
    links: Singles


def link_strokes(strokes: Strokes, measures: Measures, nearby: Nearby) -> Graph:
    count = len(strokes.starts)
    neighbours = np.empty((count, NEIGHBOURS), np.intp)
    links = np.empty((count, NEIGHBOURS, LINK_FEATURES), np.float32)
    Linker(nearby, neighbours, links)
    samples, size = np.asarray(measures.samples), np.asarray(measures.size)[:, None] + 1e-12
    features: list[NDArray[Any]] = [
        np.asarray(measures.appearance),
        samples[:, :2].reshape(count, -1) * (3 / size),
        (samples[:, 2:4, ::2] * np.sqrt(samples[:, 4:, ::2])).reshape(count, -1),
        _tip_directions(strokes, size),
        4 * links[:, :, :1].mean(1),  # How much larger the neighbours are.
    ]
    return Graph(np.concatenate(features, axis=1, dtype=np.float32), neighbours, links)


def _tip_directions(strokes: Strokes, size: Floats) -> Floats:
    """Which way each stroke runs near its two ends, as pairs of x and y."""
    points = strokes.points.view(np.complex128)[:, 0]
    along = arc_lengths(points)
    first, last = along[strokes.starts, None, None], along[strokes.ends - 1, None, None]
    steps = np.diff(
        np.interp(
            first + (last - first) * np.array([TIP_LENGTH_SHARES, 1 - TIP_LENGTH_SHARES]), along, points
        )
    )
    steps = steps.reshape(len(size), -1)
    return np.asarray(steps / (np.abs(steps) + 1e-3 * size + 1e-9)).view(np.float64)
