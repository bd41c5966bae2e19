"""Lays a photo over the picture of a good object, in tones that can be compared."""

import math

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...sketch.raster import shrunk

SMOOTHING_PX = 0.7


def _grey(pixels: Bytes) -> Bytes:
    if pixels.ndim == 2:
        return pixels
    first, second, third = cv2.split(pixels)  # Three times as fast as `cv2.transform`.
    return np.asarray(cv2.addWeighted(cv2.addWeighted(first, 0.5, third, 0.5, 0), 2 / 3, second, 1 / 3, 0))


def is_grey(pixels: Bytes) -> bool:
    sample = pixels[:: len(pixels) // 32 + 1, :: pixels.shape[1] // 128 + 1]
    return sample.ndim == 2 or bool((sample[..., :2] == sample[..., 1:]).all())


def like(pixels: Bytes, other: Bytes) -> Bytes:
    """With as many channels as another picture."""
    if other.ndim == 2:
        return _grey(pixels)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def tones_of(pixels: Bytes) -> Bytes:
    return np.asarray(cv2.GaussianBlur(_grey(pixels), (3, 3), SMOOTHING_PX))


def warped(
    pixels: Bytes, to_photo: Floats, shape: tuple[int, ...], colour: bool = False
) -> tuple[Bytes, Flags]:
    """The photo in the frame that `to_photo` maps from, and which of its pixels lie within the photo."""
    scale = math.sqrt(abs(np.linalg.det(to_photo[:2, :2] / to_photo[2, 2])))
    shrink = max(min(int(scale + 0.3), *pixels.shape[:2]), 1)
    small = shrunk(pixels, shrink) if colour else _grey(shrunk(pixels, shrink))
    # OpenCV counts from the centres of pixels.
    to_small = (
        np.array([[1 / shrink, 0, -0.5], [0, 1 / shrink, -0.5], [0, 0, 1]])
        @ to_photo
        @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    )
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (shape[1], shape[0])
    if to_small[2, :2].any():
        laid = cv2.warpPerspective(small, to_small, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    else:
        laid = cv2.warpAffine(
            small, to_small[:2] / to_small[2, 2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    height, width = small.shape[:2]
    frame = (
        np.array([(0, 0, 1), (width - 1, 0, 1), (width - 1, height - 1, 1), (0, height - 1, 1)])
        @ np.linalg.inv(to_small).T
    )
    in_frame = np.ones(shape[:2], np.uint8)
    if (frame[:, 2] * to_small[2, 2] > 0).all():
        corners = (frame[:, :2] / frame[:, 2:]).clip(-1e6, 1e6).round().astype(np.int32)
        in_frame = np.asarray(cv2.fillConvexPoly(0 * in_frame, corners, 1))
    return np.asarray(laid, np.uint8), in_frame.view(bool)
