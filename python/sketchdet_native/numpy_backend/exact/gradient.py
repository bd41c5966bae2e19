"""Sobel gradients, and the sixteen directions in which the exact matcher counts them."""

import numpy as np

from ...backends.constants import GRADIENT_DIRECTIONS
from ..geometry import Array
from .pyramid import Planes


def direction_of(x: Array, y: Array) -> Array:
    """The nearest multiple of 22.5 degrees to the direction of (x, y), from 0 to 15."""
    ax, ay = np.abs(x), np.abs(y)
    # tan(11.25) is nearly 1/5, and tan(33.75) nearly 2/3.
    quadrant = (5 * ay > ax).astype(np.int8) + (3 * ay > 2 * ax) + (2 * ay > 3 * ax) + (ay > 5 * ax)
    half = np.where(x < 0, GRADIENT_DIRECTIONS // 2 - quadrant, quadrant)
    return np.where(y < 0, GRADIENT_DIRECTIONS - half, half) % GRADIENT_DIRECTIONS


def gradients(level: Planes, left: int, top: int, right: int, bottom: int) -> tuple[Array, Array, Array]:
    """The gradient's x, y and length in a window, from the plane that changes most at each pixel.

    The length is within 4% of the Euclidean one.
    """
    tones = level.padded[:, top : bottom + 2, left : right + 2].astype(np.int16)
    across, down = tones[..., 2:] - tones[..., :-2], tones[:, 2:] - tones[:, :-2]
    x = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
    y = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    most, least = np.maximum(np.abs(x), np.abs(y)), np.minimum(np.abs(x), np.abs(y))
    length = np.maximum(most, most - (most >> 3) + (least >> 1))
    if len(tones) > 1:
        plane = length.argmax(axis=0, keepdims=True)
        x, y, length = (np.take_along_axis(values, plane, 0) for values in (x, y, length))
    return x[0], y[0], length[0]
