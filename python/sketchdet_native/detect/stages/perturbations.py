"""Nearby poses from which the best fits start again, since tracing only finds the nearest optimum."""

import numpy as np

from ...arrays import Floats
from ...backends.structs import Starts


def _change(wider: float = 1, taller: float = 1, turn: float = 0, x: float = 0, y: float = 0) -> Floats:
    """Within the unit frame. `turn` is in radians, and small."""
    return np.array([[wider, turn, x], [-turn, taller, y], [0, 0, 1]], np.float32)


# A thin rigid part can catch on its own far side.
MOVES = np.stack(
    [change for k in (1, -1) for change in (_change(turn=0.09 * k), _change(x=0.04 * k), _change(y=0.04 * k))]
)
# A flexible one can settle on some of the object, or on the wrong proportions. The most useful come first.
RESHAPINGS = np.stack(
    [
        _change(1.14, 1.14),
        _change(0.9, 0.9),
        _change(0.8, 1.1),
        _change(1.15, 0.85),
        _change(),
        _change(turn=0.15),
        _change(turn=-0.15),
        _change(0.68, 1.1),
        _change(1.15, 1.35),
    ]
)


def perturbed(starts: Starts, changes: Floats) -> Starts:
    """Each start under each change."""
    repeated = starts.take(np.arange(len(starts.poses)).repeat(len(changes)))
    return repeated._replace(poses=(starts.poses[:, None] @ changes).reshape(-1, 2, 3))
