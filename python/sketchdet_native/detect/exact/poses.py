"""Converts between homographies and the poses of the exact matcher's kernels.

Such a pose is a 3x3 array. Its first two rows are an affine map from the model to the photo. Its last row
holds the x and y of the slant, and the spread. `Pose` in cpp/exact/edge_model.h explains them.
"""

import numpy as np

from ...arrays import Floats
from .model import ExactModel


def homography_of(pose: Floats, model: ExactModel) -> Floats:
    """The pose as a homography from the sketch's coordinates to the photo's."""
    matrix, (x, y), k = pose.astype(float), model.centre, 1 / model.unit
    matrix[2, 2] = 1
    matrix[:2, :2] += matrix[:2, 2:] * matrix[2:, :2]
    homography: Floats = matrix @ np.array([[k, 0, -k * x], [0, k, -k * y], [0, 0, 1]])
    return homography


def pose_of(homography: Floats, model: ExactModel) -> Floats:
    """The reverse of `homography_of`, with no spread."""
    (x, y), k = model.centre, model.unit
    matrix = homography @ np.array([[k, 0, x], [0, k, y], [0, 0, 1]])
    pose: Floats = matrix / matrix[2, 2]
    pose[:2, :2] -= pose[:2, 2:] * pose[2:, :2]
    pose[2, 2] = 0
    return pose
