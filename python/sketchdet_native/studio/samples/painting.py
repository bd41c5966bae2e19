"""Paints flat things on a ground, and spoils the picture a little, as a camera would."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...arrays import Bytes, Floats

FRACTION_BITS = 4
SHADOW_PX = 3
SHADOW_DEPTH = 0.35
CORNER_DIMMING = 0.12
NOISE = 1.5  # Grey levels.


def ring(radius: float, corners: int = 48, centre: Sequence[float] = (0, 0)) -> Floats:
    angles = np.arange(corners) * (2 * np.pi / corners)
    points: Floats = radius * np.c_[np.cos(angles), np.sin(angles)] + centre
    return points


def placed(outlines: Sequence[Floats], at: Floats, degrees: float, scale: float = 1) -> list[Floats]:
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    return [points @ matrix.T + at for points in outlines]


def rounded(corners: Floats, rounds: int = 3) -> Floats:
    """Chaikin's corner cutting, of a closed outline."""
    for _ in range(rounds):
        following = np.roll(corners, -1, axis=0)
        corners = np.stack([3 * corners + following, corners + 3 * following], axis=1).reshape(-1, 2) / 4
    return corners


class Canvas:
    def __init__(self, width: int, height: int, ground: Sequence[float], rng: np.random.Generator) -> None:
        self._rng, self._shape = rng, (height, width)
        self._pixels = self._mottled(ground, 0.05, 60) * self._mottled((1, 1, 1), 0.015, 3)

    def _mottled(self, colour: Sequence[float], amount: float, grain_px: int) -> Floats:
        height, width = self._shape
        coarse = self._rng.uniform(-1, 1, (height // grain_px + 2, width // grain_px + 2)).astype(np.float32)
        noise = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.array(colour, np.float32) * (1 + amount * noise[..., None])

    def _cover(self, lines: Sequence[Floats], pen_px: int | None) -> Floats:
        mask = np.zeros(self._shape, np.uint8)
        points = [np.round(line * 2**FRACTION_BITS).astype(np.int32) for line in lines]
        if pen_px is None:
            cv2.fillPoly(mask, points, 255, cv2.LINE_AA, FRACTION_BITS)
        else:
            cv2.polylines(mask, points, False, 255, pen_px, cv2.LINE_AA, FRACTION_BITS)
        return mask.astype(np.float32) / 255

    def _blend(self, cover: Floats, colour: Sequence[float]) -> None:
        self._pixels += cover[..., None] * (self._mottled(colour, 0.03, 25) - self._pixels)

    def lay(self, outlines: Sequence[Floats], colour: Sequence[float]) -> None:
        """Things with a shadow. An outline within another is a hole."""
        cover = self._cover(outlines, None)
        shadow = cv2.GaussianBlur(np.roll(cover, SHADOW_PX // 2 + 1, axis=0), (0, 0), SHADOW_PX)
        self._pixels *= 1 - SHADOW_DEPTH * shadow[..., None]
        self._blend(cover, colour)

    def write(self, lines: Sequence[Floats], colour: Sequence[float], pen_px: int) -> None:
        self._blend(self._cover(lines, pen_px), colour)

    def photographed(self) -> Bytes:
        y, x = (np.linspace(-1, 1, side) for side in self._shape)
        light = 1 - CORNER_DIMMING * (x**2 + y[:, None] ** 2) / 2
        seen = cv2.GaussianBlur(self._pixels, (0, 0), 0.6) * light[..., None]
        pixels: Bytes = (seen + self._rng.normal(0, NOISE, (*self._shape, 1))).clip(0, 255).astype(np.uint8)
        return pixels
