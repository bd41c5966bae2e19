"""The appearance of a picture: its colours and the directions of its gradients, pooled over cells."""

import numpy as np

from ..arrays import Bytes, Floats
from .pixels import resampled

CELL_PX, DIRECTIONS = 4, 8
TENT = np.array([1, 3, 5, 7, 7, 5, 3, 1], np.float32)
OPPONENT_COLOURS = np.array([[0.25, 0.5, 0.25], [0.5, -1, 0.5], [1, 0, -1]], np.float32)


def pooled(planes: Floats) -> Floats:
    """Sums under each cell's tent, over the last two axes."""
    for _ in range(2):
        cells = -(-planes.shape[-1] // CELL_PX)
        after = (cells + 1) * CELL_PX - CELL_PX // 2 - planes.shape[-1]
        padded = np.pad(planes, [(0, 0)] * (planes.ndim - 1) + [(CELL_PX // 2, after)])
        taps = [weight * padded[..., tap::CELL_PX][..., :cells] for tap, weight in enumerate(TENT)]
        planes = np.sum(taps, axis=0).swapaxes(-1, -2)
    return planes


def pooled_gradients(tones: Floats) -> Floats:
    """By direction, row and column."""
    dx, dy = np.zeros((2, *tones.shape), np.float32)
    dx[:, 1:-1], dy[1:-1] = tones[:, 2:] - tones[:, :-2], tones[2:] - tones[:-2]
    length = np.hypot(dx, dy)
    floor, gain = length * np.float32(np.sqrt(0.5)), 1 / np.sqrt(length + 1)
    angles = np.arange(DIRECTIONS, dtype=np.float32) * np.float32(2 * np.pi / DIRECTIONS)
    return np.stack([pooled(np.maximum(np.cos(a) * dx + np.sin(a) * dy - floor, 0) * gain) for a in angles])


def describe_picture(photo: Bytes, scale: float, height: int, width: int, threads: int, /) -> Floats:
    colours = np.moveaxis(resampled(photo, scale, height, width) @ OPPONENT_COLOURS.T, 2, 0)
    sums = np.concatenate([pooled(colours), pooled_gradients(colours[0])])
    cells: Floats = sums / pooled(np.ones((height, width), np.float32))
    return cells
