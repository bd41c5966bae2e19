"""Estimates how uncertain a calibration is. A small fit error does not tell: many cameras may fit as well.

The noise of the corners is propagated through the fit, to first order, to positions on the plane.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats
from .camera import CameraModel
from .corners import Corners

GRID_POINTS_PER_SIDE = 9
POSE_TERMS = 6
LENS_TERMS = 5  # The focal length, the centre's x and y, and two radial terms.
MIN_NOISE_PX = 0.01  # Rendered pictures fit more closely than any real corner can be measured.
# Added to the singular values of the normalised Jacobian, so that an unconstrained term stays finite.
RIDGE = 1e-7


class Uncertainty(NamedTuple):
    """Standard deviations in pixels, where they are largest in the frame."""

    on_board: float  # Of a position in the plane of the first board.
    of_height: float  # Of the shift in position between that plane and the one `height` above it.


def uncertainty(
    camera: CameraModel,
    views: Sequence[Corners],
    poses: Sequence[tuple[Floats, Floats]],
    error_px: float,
    square: float,
    height: float,
) -> Uncertainty:
    """The uncertainty of `camera`, which was fitted to `views` with these board poses and this error.

    All `LENS_TERMS` count as unknown, even those that the fit left out. It leaves a term out both when the
    lens does not need it and when the photos cannot measure it.
    """

    def slopes(squares: Floats, lift: float, view: int) -> Floats:
        """The Jacobian of the pixels of points `lift` squares above a board: lens terms, then pose terms."""
        points = np.column_stack([squares, np.full(len(squares), -lift)])
        jacobian = cv2.projectPoints(points, *poses[view], camera.matrix, camera.distortion)[1]
        pose, focal, centre, radial = np.split(jacobian[:, :12], [POSE_TERMS, 8, 10], axis=1)
        return np.column_stack([focal.sum(axis=1), centre, radial, pose])

    # A later photo has an unknown pose too. Project that out, and keep what the photo says of the lens.
    rows = [slopes(views[0].squares, 0, 0)]
    for view in range(1, len(views)):
        lens, pose = np.split(slopes(views[view].squares, 0, view), [LENS_TERMS], axis=1)
        rows.append(
            np.pad(lens - pose @ np.linalg.lstsq(pose, lens, rcond=None)[0], ((0, 0), (0, POSE_TERMS)))
        )
    effects = np.linalg.norm(rows[0], axis=0)
    _, strengths, directions = np.linalg.svd(np.concatenate(rows) / effects, full_matrices=False)
    noise_px = max(error_px / np.sqrt(2), MIN_NOISE_PX)
    deviations = noise_px * directions.T / np.hypot(strengths, RIDGE) / effects[:, None]

    places = camera.to_world(camera.frame_grid(GRID_POINTS_PER_SIDE)) / square
    places = places[np.isfinite(places).all(axis=1)]
    if not len(places):
        return Uncertainty(np.inf, np.inf)
    # `below` is where the rays through `places` meet the board, which lies farther from the camera.
    centre = -cv2.Rodrigues(poses[0][0])[0].T @ poses[0][1].ravel()
    below = centre[:2] + (places - centre[:2]) * centre[2] / (centre[2] + height / square)
    on_board, lifted = slopes(below, 0, 0), slopes(places, height / square, 0)

    def largest(changes: Floats) -> float:
        return float(np.linalg.norm((changes @ deviations).reshape(len(places), -1), axis=1).max())

    return Uncertainty(largest(on_board), largest(lifted - on_board))
