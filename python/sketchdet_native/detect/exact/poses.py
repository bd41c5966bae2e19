"""The kernels' poses, (n, 3, 3): an affine map from model to photo, above the slant and the spread."""

import numpy as np

from ...arrays import Flags, Floats
from .model import ExactModel


def scales_of(poses: Floats) -> Floats:
    scales: Floats = np.sqrt(np.abs(poses[:, 0, 0] * poses[:, 1, 1] - poses[:, 0, 1] * poses[:, 1, 0]))
    return scales


def angles_of(linear: Floats) -> tuple[Floats, Flags]:
    """The degrees of the nearest rotation, and whether the map mirrors, over the last two axes."""
    xx, xy, yx, yy = linear[..., 0, 0], linear[..., 0, 1], linear[..., 1, 0], linear[..., 1, 1]
    mirrored = xx * yy < xy * yx
    side = 1 - 2 * mirrored
    return np.degrees(np.arctan2(xy - side * yx, yy + side * xx)), mirrored


def mapped(poses: Floats, points: Floats) -> Floats:
    """(pose, point, 2) in the photo, from points of the model."""
    slants = poses[:, 2, :2]
    flat = points / np.maximum(1 + slants @ points.T, 0.1)[..., None] if slants.any() else points
    places: Floats = flat @ poses[:, :2, :2].swapaxes(1, 2) + poses[:, None, :2, 2].astype(float)
    return places


def matrices_of(poses: Floats) -> Floats:
    """The homographies from the model's frame to the photo's."""
    matrices = poses.astype(float)
    matrices[:, 2, 2] = 1
    matrices[:, :2, :2] += matrices[:, :2, 2:] * matrices[:, 2:, :2]
    return matrices


def poses_of(matrices: Floats) -> Floats:
    poses = matrices / matrices[:, 2:, 2:]
    poses[:, :2, :2] -= poses[:, :2, 2:] * poses[:, 2:, :2]
    poses[:, 2, 2] = 0
    return np.asarray(poses, np.float32)


def moved(poses: Floats, moves: Floats) -> Floats:
    """Each pose after each of some homographies of the model's plane."""
    return poses_of((matrices_of(poses)[:, None] @ moves).reshape(-1, 3, 3))


def homographies_of(poses: Floats, model: ExactModel) -> Floats:
    """From the sketch's coordinates to the photo's."""
    (x, y), k = model.centre, 1 / model.unit
    homographies: Floats = matrices_of(poses) @ np.array([[k, 0, -k * x], [0, k, -k * y], [0, 0, 1]])
    return homographies


def pose_of(homography: Floats, model: ExactModel) -> Floats:
    (x, y), k = model.centre, model.unit
    pose: Floats = poses_of(homography[None] @ np.array([[k, 0, x], [0, k, y], [0, 0, 1]]))[0]
    return pose
