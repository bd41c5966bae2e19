"""Puts the picture of a good object in a photo's light.

A tone curve takes up exposure, and a smooth field takes up uneven light.
"""

import math

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from .overlay import as_bytes

LIGHT_CELLS = 48  # Across the diagonal, at which the light is estimated...
LIGHT_WIDTH = 5.0  # ...and the cells over which it is averaged.
CURVE_SAMPLES, ROUNDS = 2000, 4


def relight(good: Bytes, seen: Bytes, counts: Flags) -> tuple[Bytes, Bytes, float]:
    """The good picture in the photo's light, and the gain of that light by place, with its unit."""
    step = max(int(math.sqrt(good.size / CURVE_SAMPLES)), 1)
    x, y, weights = (
        np.array(each[step // 2 :: step, step // 2 :: step], np.float32) for each in (good, seen, counts)
    )
    powers = np.stack([np.ones_like(x), x / 255, (x / 255) ** 2], axis=-1)
    light, trust = np.ones_like(x), weights
    width = LIGHT_WIDTH * math.hypot(*x.shape) / LIGHT_CELLS
    for _ in range(ROUNDS):
        rows = (powers * (light * trust)[..., None]).reshape(-1, 3).astype(float)
        # A picture of two tones says nothing of the curve between them, which then stays straight.
        curve = np.linalg.solve(
            rows.T @ rows + np.diag([1e-6, 1e-6, 1e-3 * trust.sum() + 1e-6]), rows.T @ (y * trust).ravel()
        )
        expected = np.maximum(powers @ curve.astype(np.float32), 1)
        light = _smooth_ratio(y, expected, trust, width)
        errors = np.abs(y - expected * light)
        trust = weights / (1 + (errors / (3 * np.median(errors[weights > 0]) + 1)) ** 2)
    # In bytes, a large picture stays in the cache.
    tones = np.maximum(np.polyval(curve[::-1], np.arange(256) / 255), 0)
    tone_unit, gain_unit = max(tones[: int(good.max()) + 1].max(), 255) / 255, float(light.max()) / 255
    gain = np.asarray(
        cv2.resize(as_bytes(light / gain_unit), good.shape[::-1], interpolation=cv2.INTER_LINEAR)
    )
    lit = cv2.multiply(cv2.LUT(good, as_bytes(tones / tone_unit)), gain, scale=tone_unit * gain_unit)
    return np.asarray(lit), np.asarray(gain, np.uint8), gain_unit


def _smooth_ratio(seen: Floats, expected: Floats, trust: Floats, width: float) -> Floats:
    """A plane, times a local mean of what the plane leaves. The mean alone would sag at the borders."""
    v, u = np.indices(seen.shape, np.float32) / max(seen.shape)
    axes = np.stack([np.ones_like(u), u, v], axis=-1)
    rows = (axes * (expected * trust)[..., None]).reshape(-1, 3).astype(float)
    plane = np.maximum(
        axes
        @ np.linalg.solve(rows.T @ rows + 1e-3 * np.eye(3), rows.T @ (seen * trust).ravel()).astype(
            np.float32
        ),
        0.02,
    )
    lit = expected * plane
    above, below = (cv2.GaussianBlur(trust * lit * each, (0, 0), width) + 1 for each in (seen, lit))
    ratio: Floats = plane * above / below
    return ratio
