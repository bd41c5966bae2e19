"""Procedural surface patterns, and the coloured materials made of them."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Field = NDArray[np.float32]
SIDE = 256


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, shape: tuple[int, ...], grain: float, stretch: float = 1.0) -> Field:
    """Unit-variance noise with features `grain` pixels high and `stretch` times as wide."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain / stretch) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) * 1.15


def _fractal(rng: Generator, stretch: float = 1.0) -> Field:
    slope, top = rng.uniform(-0.2, 0.9), rng.integers(2, 6)
    return sum(smooth_noise(rng, (SIDE, SIDE), 1.3 * 2**k, stretch) * 2 ** (k * slope) for k in range(top))


def _streaks(rng: Generator) -> Field:
    return _fractal(rng, rng.uniform(3, 14))


def _spots(rng: Generator) -> Field:
    noise = smooth_noise(rng, (SIDE, SIDE), log_uniform(rng, 2.5, 11), log_uniform(rng, 1, 2.5))
    return np.tanh((noise - rng.uniform(0, 1.2)) * rng.uniform(2, 8))


def _warped(rng: Generator, pattern: Field, amount: float) -> Field:
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    dx, dy = (smooth_noise(rng, (SIDE, SIDE), rng.uniform(20, 70)) * amount for _ in range(2))
    return cv2.remap(pattern, x + dx, y + dy, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _cells(rng: Generator) -> Field:
    pitch = log_uniform(rng, 5, 20)
    grid = np.mgrid[0:SIDE:pitch, 0:SIDE:pitch].reshape(2, -1)
    seeds = (grid + rng.uniform(0, pitch * 0.8, grid.shape)).astype(int) % SIDE
    empty = np.ones((SIDE, SIDE), np.uint8)
    empty[seeds[0], seeds[1]] = 0
    _, cell = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    width = 2 + int(pitch * rng.uniform(0, 0.2))
    walls = cv2.morphologyEx(cell.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((width, width))) > 0
    tone = rng.standard_normal(cell.max() + 1) * rng.uniform(0.03, 0.35)
    return cv2.GaussianBlur(np.where(walls, 1, tone[cell]).astype(np.float32), (0, 0), 0.6)


def _stripes(rng: Generator) -> Field:
    wave = np.sin(np.arange(SIDE) * 2 * np.pi / log_uniform(rng, 3.5, 14))
    rows = np.tanh((wave - rng.uniform(0, 0.8)) * rng.uniform(1, 5)).astype(np.float32)
    pattern = np.maximum.outer(rows, rows) if rng.random() < 0.3 else np.tile(rows, (SIDE, 1))
    return _warped(rng, pattern, rng.uniform(0, 4))


def _dabs(rng: Generator) -> Field:
    canvas = np.full((SIDE, SIDE), 60, np.uint8)
    radius, stretch = log_uniform(rng, 1.2, 5), rng.uniform(1, 3)
    for x, y, size, turn, tone in rng.random(
        (int(SIDE**2 / radius**2 / stretch * rng.uniform(0.04, 0.3)), 5)
    ):
        axes = (radius * stretch * (1 + 2 * size), radius * (1 + size))
        cv2.ellipse(canvas, ((x * SIDE, y * SIDE), axes, turn * 180), int(tone * 255), -1, cv2.LINE_AA)
    return canvas.astype(np.float32)


def _twigs(rng: Generator) -> Field:
    canvas = np.full((SIDE, SIDE), 128, np.uint8)
    length, spread = log_uniform(rng, 6, 36), log_uniform(rng, 0.15, 2)
    for _ in range(int(rng.uniform(4000, 24000) / length)):
        turn, start = rng.normal(0, spread), rng.uniform(0, SIDE, 2)
        end = start + rng.uniform(0.4, 1.4) * length * np.array([np.cos(turn), np.sin(turn)])
        cv2.line(canvas, start.astype(int), end.astype(int), int(rng.integers(256)), 1, cv2.LINE_AA)
    return canvas.astype(np.float32)


def _print(rng: Generator) -> Field:
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    size = log_uniform(rng, 0.25, 0.7)
    for y in range(8, SIDE, int(size * rng.uniform(28, 70))):
        text = "".join(chr(c) if c > 64 else " " for c in rng.integers(55, 123, rng.integers(8, 60)))
        cv2.putText(canvas, text, (int(rng.integers(-20, 60)), y), 0, size, 255, 1, cv2.LINE_AA)
    return canvas.astype(np.float32)


PATTERNS: list[Callable[[Generator], Field]] = [
    *[_fractal] * 4, *[_streaks] * 2, *[_spots] * 2, *[_cells] * 2, *[_dabs] * 3,
    *[_twigs] * 2, _stripes, _print
]  # fmt: skip


class Materials:
    """A bank of patterns, from which any number of coloured surfaces are cut."""

    def __init__(self, rng: Generator, count: int = 510) -> None:
        fields = (PATTERNS[k % len(PATTERNS)](rng) for k in range(count))
        self._bank = [((f - f.mean()) / (f.std() + 1e-6)).clip(-3, 3).astype(np.float32) for f in fields]

    def _pattern(self, rng: Generator, shape: tuple[int, ...], zoom: float) -> Field:
        turn = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * rng.integers(4)
        view = cv2.getRotationMatrix2D(rng.uniform(0, SIDE, 2), turn, zoom * log_uniform(rng, 0.7, 1.5))
        source = self._bank[rng.integers(len(self._bank))]
        return cv2.warpAffine(source, view, (shape[1], shape[0]), borderMode=cv2.BORDER_REFLECT)

    def surface(
        self, rng: Generator, shape: tuple[int, ...], colour: Field, roughness: float, zoom: float = 1.0
    ) -> Field:
        """An (h, w, 3) surface around `colour`. `roughness` is the pattern's contrast, where white is 1."""
        layers = np.ones((*shape[:2], 4), np.float32)
        patchy = (1 + rng.uniform(0, 0.6) * smooth_noise(rng, shape, 50)).clip(0)
        layers[..., 1] = self._pattern(rng, shape, zoom) * patchy
        layers[..., 2] = self._pattern(rng, shape, zoom)
        layers[..., 3] = smooth_noise(rng, shape, log_uniform(rng, 12, 90))
        amounts = (
            roughness * rng.choice([-1, 1]),
            roughness * rng.uniform(0, 0.6),
            log_uniform(rng, 0.004, 0.09),
        )
        tints = [a * (0.5 + colour + rng.normal(0, 0.16, 3)) for a in amounts]
        return cv2.transform(layers, np.stack([colour, *tints], axis=1).astype(np.float32))
