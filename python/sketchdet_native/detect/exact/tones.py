"""An example's grey levels on a coarse grid, for objects whose fine edges vary.

Real parts of one kind, such as moulded or wound ones, agree in their tones better than in their edges. The
correlation of the tones then says how alike they are, and a few Gauss-Newton steps on it say where they lie.
"""

from typing import Any

import numpy as np

from ...arrays import Floats, product
from ...backends import Kernels
from .tables import Resolution

ROUNDS = 3
LONGEST_STEP_PX = 1.5


class Tones:
    """`points` is the grid, and `pose` where it lies in the example, whose `pyramid` is read at `level`."""

    def __init__(
        self, points: Resolution, radius: float, pyramid: Any, level: int, pose: Floats, kernels: Kernels
    ) -> None:
        self.kernels, self.pixel, self._points = kernels, points.pixel, kernels.EdgeModel([points], 1)
        places = points.places
        # An orthonormal basis of even changes of light across the object.
        self._plane = np.linalg.qr(np.c_[np.ones(len(places)), places])[0].astype(np.float32)
        # Shifts, a turn and a growth that each move the rim by a pixel.
        turn = points.pixel / radius
        self._moves = np.zeros((4, 2, 3), np.float32)
        self._moves[[0, 1], [0, 1], 2] = points.pixel
        self._moves[2:, :, :2] = [[[0, -turn], [turn, 0]], [[turn, 0], [0, turn]]]
        steps = np.r_[np.zeros((1, 4)), np.eye(4) / 2, -np.eye(4) / 2]
        read = self._normalised(pyramid, level, self._moved(pose.repeat(len(steps), axis=0), steps), 1)
        self._values, slopes = read[0], read[1:5] - read[5:]
        damping = 0.01 * np.trace(slopes @ slopes.T) / 4 + 1e-9
        self._solvers = [
            np.linalg.solve(own @ own.T + damping * np.eye(len(own)), own).T for own in (slopes[:3], slopes)
        ]

    def read(self, pyramid: Any, level: int, poses: Floats, threads: int) -> Floats:
        tones: Floats = self.kernels.read_tones(self._points, 0, pyramid, level, poses, threads)
        return tones

    def correlations(self, pyramid: Any, level: int, poses: Floats, threads: int) -> Floats:
        return product(self._normalised(pyramid, level, poses, threads), self._values[:, None])[:, 0]

    def aligned(self, pyramid: Any, level: int, poses: Floats, grow: bool, threads: int) -> Floats:
        """The nearby poses at which the correlation is highest."""
        for _ in range(ROUNDS):
            errors = self._values - self._normalised(pyramid, level, poses, threads)
            steps = product(errors, self._solvers[grow])
            poses = self._moved(poses, steps.clip(-LONGEST_STEP_PX, LONGEST_STEP_PX))
        return poses

    def _normalised(self, pyramid: Any, level: int, poses: Floats, threads: int) -> Floats:
        values = self.read(pyramid, level, poses, threads)
        values -= product(product(values, self._plane), self._plane.T)
        values /= np.sqrt((values * values).sum(axis=1, keepdims=True) + 1)
        return values

    def _moved(self, poses: Floats, steps: Floats) -> Floats:
        moved = poses.copy()
        moved[:, :2] += poses[:, :2, :2] @ (steps @ self._moves[: steps.shape[1]].reshape(-1, 6)).reshape(
            -1, 2, 3
        )
        return moved
