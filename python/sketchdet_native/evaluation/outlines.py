"""How well a traced outline follows the true one (Ferrari, Jurie and Schmid, IJCV 2010)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

MATCH_DISTANCE = 0.04  # Two outlines match where they are this close, as a share of the true box's diagonal.
SAMPLES = 1000  # Along each outline, evenly by length, so that the spacing of its points does not matter.


def outline_match(
    contours: Sequence[ArrayLike], true_outline: Sequence[ArrayLike], true_box: Sequence[float]
) -> tuple[float, float]:
    """Coverage, the share of the true outline near the traced one, and precision, the reverse.

    Both are lists of (n, 2) polylines; a closed one repeats its first point.
    """
    traced, true = _samples(contours), _samples(true_outline)
    if not len(traced) or not len(true):
        return 0.0, 0.0
    x0, y0, x1, y1 = true_box
    is_near = np.abs(traced[:, None] - true) <= MATCH_DISTANCE * np.hypot(x1 - x0, y1 - y0)
    return float(is_near.any(axis=0).mean()), float(is_near.any(axis=1).mean())


def _samples(polylines: Sequence[ArrayLike]) -> NDArray[np.complex128]:
    lines = [np.asarray(line, np.float64).reshape(-1, 2) @ np.array([1, 1j]) for line in polylines]
    starts = np.concatenate([np.empty(0), *(line[:-1] for line in lines)])
    steps = np.concatenate([np.empty(0), *(np.diff(line) for line in lines)])
    if not steps.any():
        return np.empty(0, np.complex128)
    ends = np.cumsum(np.abs(steps))
    along = (np.arange(SAMPLES) + 0.5) / SAMPLES * ends[-1]
    index = np.searchsorted(ends, along)
    return np.asarray(starts[index] + steps[index] * (1 - (ends[index] - along) / np.abs(steps[index])))
