"""Nearby poses from which the best fits start again, since tracing only finds the nearest optimum."""

import numpy as np

from ...arrays import Floats
from ...backends.structs import Starts


def _change(size: float = 1, turn: float = 0, x: float = 0, y: float = 0) -> Floats:
    """Within the unit frame. `turn` is in radians, and small."""
    return np.array([[size, turn, x], [-turn, size, y], [0, 0, 1]], np.float32)


# A thin rigid part can catch on its own far side.
MOVES = np.stack(
    [change for k in (1, -1) for change in (_change(turn=0.09 * k), _change(x=0.04 * k), _change(y=0.04 * k))]
)
# A flexible one can settle on some of the object, or on more than the object.
RESIZINGS = np.stack([_change(size=1.14), _change(size=0.9)])


def perturbed(starts: Starts, changes: Floats) -> Starts:
    """Each start under each change."""
    repeated = starts.take(np.arange(len(starts.poses)).repeat(len(changes)))
    return repeated._replace(poses=(starts.poses[:, None] @ changes).reshape(-1, 2, 3))
