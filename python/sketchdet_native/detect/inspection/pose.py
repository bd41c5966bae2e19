"""What a pose leaves unchecked: a part's rim beyond the frame, and a size that the fit has scaled away."""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import Floats
from ..options import Poses

FRAME_SLACK_PX = 0.5  # A part may reach so far beyond the frame and still count as whole.
# A size counts as right if it is within the greater of these two.
MIN_SIZE_SLACK = 0.01  # As a share of the size.
SIZE_SLACK_PX = 1.5  # Along the diagonal.


def cut_off(points: Floats, photo_shape: tuple[int, ...]) -> Floats | None:
    """The box around those of a part's points that lie outside a photo, if any do."""
    beyond = np.maximum(-points, points - photo_shape[1::-1]).max(axis=1, initial=-1) > FRAME_SLACK_PX
    if not beyond.any():
        return None
    ends = np.concatenate([points[beyond], points[beyond].clip(0, photo_shape[1::-1])])
    box: Floats = np.r_[ends.min(axis=0), ends.max(axis=0)]
    return box


def size_doubts(matrix: Floats, poses: Poses, diagonal: float) -> Iterator[tuple[float, str]]:
    """For the size and the aspect: how far the pose is off, as a multiple of the limit, and a message.

    With no size or scale, only the sketch's own size is known to be right.
    """
    longest, shortest = np.linalg.svd(matrix[:, :2], compute_uv=False).tolist()
    scale = math.sqrt(longest * shortest)
    slack = max(MIN_SIZE_SLACK, SIZE_SLACK_PX / (scale * diagonal))
    least, greatest = poses.scale or (np.divide(poses.size, diagonal).tolist() if poses.size else (1, 1))
    advice = "which is outside those asked for" if poses.scale or poses.size else "and no scale was given"
    yield (
        max(math.log(least / scale), math.log(scale / greatest)) / slack,
        f"its size is not checked: it was found at a scale of {scale:.3g}, {advice}",
    )
    if poses.tilt:
        yield (
            math.log(longest / shortest / poses.stretch) / slack,
            f"its length is not checked: a part that is {1 - shortest / longest:.0%} too short looks like "
            f"one at this tilt; calibrate the camera's plane instead",
        )
