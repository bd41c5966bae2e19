"""How a picture looks at a glance: the strength of its gradients in eight directions, pooled over cells."""

import numpy as np

from .geometry import Array, single

CELL_PX, CHANNELS = 4, 8


def _tents(side: int) -> Array:
    """By cell and pixel along one side: weights that fall to nothing at the middles of the next cells."""
    middles = np.arange(CELL_PX / 2, side, CELL_PX)
    return single(2 * np.maximum(CELL_PX - np.abs(np.arange(side) + 0.5 - middles[:, None]), 0))


def describe(tones: Array) -> Array:
    """By channel and cell. Channel k holds gradients that point k * 45 degrees from x towards y."""
    dx, dy = np.zeros((2, *tones.shape), np.float32)
    dx[:, 1:-1], dy[1:-1] = tones[:, 2:] - tones[:, :-2], tones[2:] - tones[:-2]
    angles, length = np.linspace(0, 2 * np.pi, CHANNELS, endpoint=False)[:, None, None], np.hypot(dx, dy)
    # A direction's share falls to nothing at its neighbours.
    shares = np.maximum(np.cos(angles) * dx + np.sin(angles) * dy - np.sqrt(0.5) * length, 0)
    cells = _tents(tones.shape[0]) @ (shares / np.sqrt(length + 1)) @ _tents(tones.shape[1]).T
    return np.asarray(cells.reshape(CHANNELS, -1))


def _decorrelated(cells: Array, weights: Array, polar: bool) -> Array:
    """Less each cell's mean over the directions, and then each direction's weighted mean over the cells."""
    cells = 2 * cells if polar else cells[: CHANNELS // 2] + cells[CHANNELS // 2 :]
    cells = cells - cells.mean(axis=0)
    usual = (cells * weights).sum(axis=1, keepdims=True) / (weights.sum() + 1e-6)
    return np.asarray((cells - usual) * np.sqrt(weights))


def similarity(first: Array, second: Array, cell_weights: Array, polar: bool) -> float:
    """The weighted cosine of two descriptions. Unless `polar`, opposite directions count as one."""
    a, b = (_decorrelated(cells, cell_weights, polar) for cells in (first, second))
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-6))
