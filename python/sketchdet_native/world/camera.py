"""OpenCV's model of a camera that looks at a plane. Points are in our pixels, whose centres lie at halves."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..arrays import Floats

UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-7)
ROUND_TRIP_PX = 0.01


@dataclass(frozen=True, eq=False)
class CameraModel:
    """`matrix` and `distortion` are as OpenCV has them. `rays` takes (x, y, 1) on the plane into the
    camera's own space: it is the first two columns of the rotation, and the translation.
    """

    matrix: Floats
    distortion: Floats
    rays: Floats
    image_size: tuple[int, int]

    def to_image(self, points: Floats) -> Floats:
        """NaN behind the camera."""
        in_space = points @ self.rays[:, :2].T + self.rays[:, 2]
        pixels = cv2.projectPoints(in_space, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0]
        return np.where(in_space[:, 2:] > 0, pixels.reshape(-1, 2) + 0.5, np.nan)

    def to_world(self, pixels: Floats) -> Floats:
        """NaN above the plane's horizon."""
        on_plane = self._directions(pixels) @ self._from_rays.T
        return np.asarray(on_plane[:, :2] / np.where(on_plane[:, 2:] > 0, on_plane[:, 2:], np.nan))

    def frame_grid(self, count: int) -> Floats:
        """So many points by so many, evenly over the frame from edge to edge."""
        steps = np.linspace(0, 1, count)
        return np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) * self.image_size

    def is_invertible(self) -> bool:
        """A polynomial that was fitted to the middle of the frame may fold over before its corners."""
        pixels = self.frame_grid(5)
        back = cv2.projectPoints(
            self._directions(pixels), np.zeros(3), np.zeros(3), self.matrix, self.distortion
        )
        return bool(np.abs(back[0].reshape(-1, 2) + 0.5 - pixels).max() < ROUND_TRIP_PX)

    def _directions(self, pixels: Floats) -> Floats:
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two.
        ideal = undistort(
            pixels[:, None] - 0.5, self.matrix, self.distortion, R=None, P=None, criteria=UNTIL_EXACT
        )
        return np.column_stack([ideal.reshape(-1, 2), np.ones(len(pixels))])

    @cached_property
    def _from_rays(self) -> Floats:
        return np.linalg.inv(self.rays)
