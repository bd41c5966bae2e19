"""Makes a flat object look solid: its pieces are blown up like cushions, lit, and cast a shadow."""

import cv2
import numpy as np
from numpy.random import Generator

from . import shapes
from .canvas import Canvas
from .textures import Field, log_uniform, smooth_noise


def _heights(rng: Generator, pieces: list[shapes.Points], shape: tuple[int, int]) -> Field:
    heights, bevel = np.zeros(shape, np.float32), log_uniform(rng, 0.15, 3)
    for piece in pieces:
        low, high = shapes.window([piece], shape, 2, 3)
        if (high - low).min() < 3:
            continue
        window = heights[low[1] : high[1], low[0] : high[0]]
        depth = cv2.distanceTransform(shapes.fill([piece - low], window.shape), cv2.DIST_L2, 5)
        radius = min(float(depth.max()), max(shape)) * min(bevel, 1)
        depth = np.minimum(depth, radius)
        np.maximum(window, np.sqrt(depth * (2 * radius - depth)), out=window)
    return heights


def light(canvas: Canvas, pieces: list[shapes.Points]) -> None:
    """Shades the box around an object, with wrinkles and a gloss. The caller cuts the object out of it."""
    rng, (low, high) = canvas.rng, shapes.window(pieces, canvas.shape, 2, 3)
    if (high - low).min() < 8:
        return
    image = canvas.image[low[1] : high[1], low[0] : high[0]]
    size = float(np.hypot(*(high - low)))
    heights = _heights(rng, [piece - low for piece in pieces], image.shape[:2])
    for share in (0.03, 0.1):
        grain = max(size * share * rng.uniform(0.6, 1.6), 2)
        heights += smooth_noise(rng, heights.shape, grain) * np.float32(grain * log_uniform(rng, 0.01, 0.3))
    heights = cv2.GaussianBlur(heights, (0, 0), 0.7 + size / 300)
    gx, gy = (cv2.Sobel(heights, -1, dx, 1 - dx, scale=-1 / 8) for dx in (1, 0))
    lamp = np.array([rng.normal(0, 0.8), rng.normal(-0.6, 0.6), 1], np.float32)
    lamp /= np.linalg.norm(lamp)
    facing = ((gx * lamp[0] + gy * lamp[1] + lamp[2]) / np.sqrt(gx * gx + gy * gy + 1)).clip(0)
    ambient = rng.uniform(0.1, 0.7)
    image *= ((ambient + (1 - ambient) * facing) * rng.uniform(0.8, 1.45))[..., None]
    if rng.random() < 0.5:
        image += (facing ** log_uniform(rng, 15, 150) * rng.uniform(0.1, 0.7))[..., None]


def cast_shadow(canvas: Canvas, pieces: list[shapes.Points]) -> None:
    """On the ground at an object's foot."""
    rng, foot = canvas.rng, np.concatenate(pieces)[:, 1].max()
    lean, length = rng.normal(0, 0.4), rng.normal(0.1, 0.2)
    fallen = [np.c_[p[:, 0] + lean * (foot - p[:, 1]), foot - length * (foot - p[:, 1])] for p in pieces]
    shadow = cv2.blur(shapes.fill(fallen, canvas.shape), (int(log_uniform(rng, 2, 25)),) * 2)
    canvas.image *= (1 - shadow * np.float32(rng.uniform(0.2, 0.8) / 255))[..., None]
