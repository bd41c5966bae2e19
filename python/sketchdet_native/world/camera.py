"""OpenCV's model of a camera that looks at a plane.

In this package a pixel's centre lies at x + 0.5, and in OpenCV at x. That is the 0.5 in the conversions.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..arrays import Floats

UNDISTORT_STOP_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-7)
MAX_ROUND_TRIP_ERROR_PX = 0.01


@dataclass(frozen=True, eq=False)
class CameraModel:
    """A lens, and the camera's pose over the plane.

    `matrix` and `distortion` are OpenCV's intrinsics. `rays` is the 3x3 matrix that takes (x, y, 1) on the
    plane to camera coordinates: the first two columns of the rotation, and then the translation.
    """

    matrix: Floats
    distortion: Floats
    rays: Floats
    image_size: tuple[int, int]

    def to_image(self, points: Floats) -> Floats:
        """The pixels of (n, 2) points on the plane. NaN for a point behind the camera."""
        in_space = points @ self.rays[:, :2].T + self.rays[:, 2]
        pixels = cv2.projectPoints(in_space, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0]
        return np.where(in_space[:, 2:] > 0, pixels.reshape(-1, 2) + 0.5, np.nan)

    def to_world(self, pixels: Floats) -> Floats:
        """The points on the plane that (n, 2) pixels show. NaN for a pixel above the horizon."""
        on_plane = self._directions(pixels) @ self._from_rays.T
        return np.asarray(on_plane[:, :2] / np.where(on_plane[:, 2:] > 0, on_plane[:, 2:], np.nan))

    def frame_grid(self, count: int) -> Floats:
        """A grid of `count` by `count` points, spread evenly over the frame from edge to edge."""
        steps = np.linspace(0, 1, count)
        return np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) * self.image_size

    def is_invertible(self) -> bool:
        """Whether undistorting and distorting again gives the same pixel all over the frame.

        A lens polynomial that was fitted to the middle of the frame may fold over before its corners.
        """
        pixels = self.frame_grid(5)
        back = cv2.projectPoints(
            self._directions(pixels), np.zeros(3), np.zeros(3), self.matrix, self.distortion
        )
        return bool(np.abs(back[0].reshape(-1, 2) + 0.5 - pixels).max() < MAX_ROUND_TRIP_ERROR_PX)

    def _directions(self, pixels: Floats) -> Floats:
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 has only the latter.
        ideal = undistort(
            pixels[:, None] - 0.5,
            self.matrix,
            self.distortion,
            R=None,
            P=None,
            criteria=UNDISTORT_STOP_CRITERIA,
        )
        return np.column_stack([ideal.reshape(-1, 2), np.ones(len(pixels))])

    @cached_property
    def _from_rays(self) -> Floats:
        return np.linalg.inv(self.rays)
