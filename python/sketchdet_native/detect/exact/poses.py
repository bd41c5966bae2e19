"""The kernels' poses, (n, 3, 3): an affine map from model to photo, above the slant and the spread."""

import numpy as np

from ...arrays import Floats
from .model import ExactModel


def homography_of(pose: Floats, model: ExactModel) -> Floats:
    """From the sketch's coordinates to the photo's."""
    matrix, (x, y), k = pose.astype(float), model.centre, 1 / model.unit
    matrix[2, 2] = 1
    matrix[:2, :2] += matrix[:2, 2:] * matrix[2:, :2]
    homography: Floats = matrix @ np.array([[k, 0, -k * x], [0, k, -k * y], [0, 0, 1]])
    return homography


def pose_of(homography: Floats, model: ExactModel) -> Floats:
    (x, y), k = model.centre, model.unit
    matrix = homography @ np.array([[k, 0, x], [0, k, y], [0, 0, 1]])
    pose: Floats = matrix / matrix[2, 2]
    pose[:2, :2] -= pose[:2, 2:] * pose[2:, :2]
    pose[2, 2] = 0
    return pose
