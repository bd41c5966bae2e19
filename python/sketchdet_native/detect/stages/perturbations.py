"""Nearby poses from which the best rigid fits start again, since tracing only finds the nearest optimum."""

import numpy as np

from ...arrays import Floats
from ...backends.structs import Starts


def _change(turn: float = 0, x: float = 0, y: float = 0) -> Floats:
    """Within the unit frame. `turn` is in radians, and small."""
    return np.array([[1, turn, x], [-turn, 1, y], [0, 0, 1]], np.float32)


# A thin rigid part can catch on its own far side.
MOVES = np.stack(
    [change for k in (1, -1) for change in (_change(turn=0.09 * k), _change(x=0.04 * k), _change(y=0.04 * k))]
)


def perturbed(starts: Starts) -> Starts:
    """Each start under each of the `MOVES`."""
    repeated = starts.take(np.arange(len(starts.poses)).repeat(len(MOVES)))
    return repeated._replace(poses=(starts.poses[:, None] @ MOVES).reshape(-1, 2, 3))
