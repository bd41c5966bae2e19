"""Training tiles for the boundary network, and the batches cut from them."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..scenes.canvas import Canvas
from ..scenes.shapes import bar, blob, box, creature, polygon, vessel
from ..scenes.textures import Materials

TILE_PX = 192
CROP_PX = 128
MAKERS = [blob, polygon, *[creature] * 3, *[vessel] * 2, blob, *[box] * 3, bar]


def make_tile(rng: Generator, materials: Materials) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
    """A picture, and at half its size the boundary ridge with its doubled normal, times 127."""
    canvas = Canvas(rng, materials, (TILE_PX, TILE_PX))
    canvas.scatter(rng.integers(0, 5), (40, 220), MAKERS)
    if rng.random() < 0.25:
        canvas.defocus()
    canvas.scatter(rng.integers(2, 9), (20, 130), MAKERS)
    truth = cv2.resize(canvas.boundaries, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return canvas.photograph(), np.round(truth * 127).astype(np.int8)


def augment(
    rng: Generator, pixels: NDArray[np.uint8], truth: NDArray[np.int8]
) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
    """A random crop, under a symmetry of the square and a change of colour and contrast."""
    y, x = rng.integers(0, (TILE_PX - CROP_PX) // 2 + 1, 2)
    pixels = pixels[2 * y : 2 * y + CROP_PX, 2 * x : 2 * x + CROP_PX]
    truth = truth[y : y + CROP_PX // 2, x : x + CROP_PX // 2].copy()
    for axis in (0, 1):
        if rng.random() < 0.5:
            pixels, truth = cv2.flip(pixels, axis), cv2.flip(truth, axis)
            truth[..., 2] *= -1
    if rng.random() < 0.5:
        pixels, truth = cv2.transpose(pixels), cv2.transpose(truth)
        truth[..., 1] *= -1
    saturation = 0.0 if rng.random() < 0.12 else rng.uniform(0.5, 1.3)
    gain = rng.uniform(0.55, 1.3) * (-1 if rng.random() < 0.15 else 1)
    mix = (saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3) * gain
    return cv2.transform(pixels, np.c_[mix, np.full(3, 128 * (1 - gain) + rng.normal(0, 18))]), truth
