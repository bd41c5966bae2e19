"""Fits a camera to a board's corners by Zhang's method, with no more lens terms than the photos support."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..arrays import Floats
from .camera import CameraModel
from .corners import Corners
from .uncertainty import Uncertainty, uncertainty

_NO_TANGENTIAL, _NO_K3 = cv2.CALIB_ZERO_TANGENT_DIST, cv2.CALIB_FIX_K3
_SQUARE_PIXELS = cv2.CALIB_FIX_ASPECT_RATIO
# OpenCV's flags for each model, and how many terms it has beyond a pinhole's with square pixels.
LENS_MODELS = (
    (_SQUARE_PIXELS | _NO_TANGENTIAL | _NO_K3 | cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K1, 0),
    (_SQUARE_PIXELS | _NO_TANGENTIAL | _NO_K3 | cv2.CALIB_FIX_K2, 1),
    (_SQUARE_PIXELS | _NO_TANGENTIAL | _NO_K3, 2),
    (_SQUARE_PIXELS | _NO_TANGENTIAL, 3),
    (_SQUARE_PIXELS | _NO_K3, 4),
    (_NO_K3, 5),
    (0, 6),
    (cv2.CALIB_RATIONAL_MODEL, 9),
)
STOP_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-12)
# A corner is dropped as an outlier, such as one under glare or dirt, if its error exceeds all three of these.
OUTLIER_ERROR_OVER_MEDIAN = 6
OUTLIER_ERROR_PX = 0.3
OUTLIER_PERCENTILE = 90  # Within its photo.
MAX_RIVAL_ERROR_RATIO = 1.1  # A fit with less than this multiple of the best one's error is as believable.


class Calibration(NamedTuple):
    """A fitted camera. `misses` holds the corners' reprojection errors in pixels, one array per photo."""

    camera: CameraModel
    misses: list[Floats]
    poses: list[tuple[Floats, Floats]]  # Each board's rotation vector, and its translation in squares.

    @property
    def error(self) -> float:
        return math.sqrt(np.mean(np.concatenate(self.misses) ** 2))


def calibrate(
    views: Sequence[Corners], image_size: tuple[int, int], square: float, height: float
) -> tuple[Calibration, Uncertainty]:
    """The camera that best explains the corners in `views`, and how uncertain it is.

    `square` is the side of the board's squares, and `height` the distance from the board of the first view up
    to the plane, both in millimetres.
    """
    rough = _fit(views, image_size, square, height, LENS_MODELS[3][0])
    limit_px = max(
        OUTLIER_ERROR_OVER_MEDIAN * float(np.median(np.concatenate(rough.misses))), OUTLIER_ERROR_PX
    )
    kept = [misses <= max(limit_px, np.percentile(misses, OUTLIER_PERCENTILE)) for misses in rough.misses]
    views = [Corners(view.pixels[keep], view.squares[keep]) for view, keep in zip(views, kept, strict=True)]
    count = 2 * sum(len(view.pixels) for view in views)
    cost_per_term = math.log(count) / (2 * count)  # The Bayesian information criterion.
    fits = [(_fit(views, image_size, square, height, flags), terms, flags) for flags, terms in LENS_MODELS]
    best, _, flags = min(
        fits,
        key=lambda fit: (
            not fit[0].camera.is_invertible(),
            math.log(fit[0].error + 1e-9) + cost_per_term * fit[1],
        ),
    )
    # When the photos do not fix the focal length, the fit may drift to a very long lens. With such a lens
    # height hardly matters, so the uncertainty would look small. So it is also computed for an ordinary lens,
    # if that fits about as well, and the larger one is reported.
    ordinary = _fit(views, image_size, square, height, flags | cv2.CALIB_FIX_FOCAL_LENGTH)
    rivals = [best, ordinary] if ordinary.error < MAX_RIVAL_ERROR_RATIO * best.error else [best]
    judged = [uncertainty(fit.camera, views, fit.poses, fit.error, square, height) for fit in rivals]
    return best, Uncertainty(judged[0].on_board, max(rival.of_height for rival in judged))


def _fit(
    views: Sequence[Corners], image_size: tuple[int, int], square: float, height: float, flags: int
) -> Calibration:
    on_board = [np.pad(view.squares, ((0, 0), (0, 1))).astype(np.float32, order="C") for view in views]
    in_photo = [(view.pixels - 0.5).astype(np.float32, order="C") for view in views]
    centre_x, centre_y = np.subtract(image_size, 1) / 2

    def solve(focal: float, more_flags: int) -> tuple[Any, ...]:
        guess = np.array([[focal, 0, centre_x], [0, focal, centre_y], [0, 0, 1]])
        all_flags = flags | more_flags | cv2.CALIB_USE_INTRINSIC_GUESS
        return cv2.calibrateCamera(
            on_board, in_photo, image_size, guess, np.zeros(8), flags=all_flags, criteria=STOP_CRITERIA
        )[1:]

    # OpenCV's initial guess fails on boards that face the camera squarely, so we give one. Any focal length
    # fits such boards, and the fit may end at a negative one. It is then repeated with the sign corrected.
    matrix, distortion, turns, shifts = solve(math.hypot(*image_size), 0)
    if matrix[0, 0] <= 0:
        matrix, distortion, turns, shifts = solve(-matrix[0, 0], cv2.CALIB_FIX_FOCAL_LENGTH)
    misses = [
        np.linalg.norm(
            cv2.projectPoints(points, turn, shift, matrix, distortion)[0].reshape(-1, 2) - pixels, axis=1
        )
        for points, pixels, turn, shift in zip(on_board, in_photo, turns, shifts, strict=True)
    ]
    rotation = cv2.Rodrigues(turns[0])[0]
    # The board's z points away from the camera.
    origin = square * shifts[0].ravel() - height * rotation[:, 2]
    rays = np.column_stack([rotation[:, :2], origin])
    return Calibration(
        CameraModel(np.asarray(matrix, float), np.asarray(distortion, float).ravel(), rays, image_size),
        misses,
        [
            (np.asarray(turn, float), np.asarray(shift, float))
            for turn, shift in zip(turns, shifts, strict=True)
        ],
    )
