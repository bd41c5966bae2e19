"""How well the photos fix a calibration. A close fit does not say so, since many cameras may fit as closely.

The corners' noise is carried through the fit, to first order, to the places that the plane reports.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Floats
from .camera import CameraModel
from .corners import Corners

GRID = 9
POSE_TERMS = 6
LENS_TERMS = 5  # The focal length, the centre's x and y, and two radial terms.
LEAST_NOISE_PX = 0.01  # Generated pictures fit better than any corner is really known.
RIDGE = 1e-7  # Of a term's own effect. It keeps the answer finite for terms that nothing fixes.


class Uncertainty(NamedTuple):
    """Standard deviations in pixels, where they are largest in the frame."""

    on_board: float  # Of a place in the plane of the first board.
    of_height: float  # Of the step from there up to the plane in which edges are measured.


def uncertainty(
    camera: CameraModel,
    views: Sequence[Corners],
    poses: Sequence[tuple[Floats, Floats]],
    error_px: float,
    square: float,
    height: float,
) -> Uncertainty:
    """The lens terms are free even if the fit left them out: it also does that when it cannot see them."""

    def slopes(squares: Floats, lift: float, view: int) -> Floats:
        """How the pixels of points above a board change with the lens, and then with that board's pose."""
        points = np.column_stack([squares, np.full(len(squares), -lift)])
        jacobian = cv2.projectPoints(points, *poses[view], camera.matrix, camera.distortion)[1]
        pose, focal, centre, radial = np.split(jacobian[:, :12], [POSE_TERMS, 8, 10], axis=1)
        return np.column_stack([focal.sum(axis=1), centre, radial, pose])

    # Of each later photo, only what its board's own pose cannot explain says anything of the lens.
    rows = [slopes(views[0].squares, 0, 0)]
    for view in range(1, len(views)):
        lens, pose = np.split(slopes(views[view].squares, 0, view), [LENS_TERMS], axis=1)
        rows.append(
            np.pad(lens - pose @ np.linalg.lstsq(pose, lens, rcond=None)[0], ((0, 0), (0, POSE_TERMS)))
        )
    effects = np.linalg.norm(rows[0], axis=0)
    _, strengths, directions = np.linalg.svd(np.concatenate(rows) / effects, full_matrices=False)
    noise_px = max(error_px / np.sqrt(2), LEAST_NOISE_PX)
    deviations = noise_px * directions.T / np.hypot(strengths, RIDGE) / effects[:, None]

    places = camera.to_world(camera.frame_grid(GRID)) / square
    places = places[np.isfinite(places).all(axis=1)]
    if not len(places):
        return Uncertainty(np.inf, np.inf)
    # The same rays meet the board's own plane farther from the camera.
    centre = -cv2.Rodrigues(poses[0][0])[0].T @ poses[0][1].ravel()
    below = centre[:2] + (places - centre[:2]) * centre[2] / (centre[2] + height / square)
    on_board, lifted = slopes(below, 0, 0), slopes(places, height / square, 0)

    def largest(changes: Floats) -> float:
        return float(np.linalg.norm((changes @ deviations).reshape(len(places), -1), axis=1).max())

    return Uncertainty(largest(on_board), largest(lifted - on_board))
