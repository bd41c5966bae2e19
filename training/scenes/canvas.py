"""Paints shapes back to front, and keeps the true boundaries of what stays visible."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from . import shapes
from .textures import Field, Materials, log_uniform, smooth_noise

RIDGE_SIGMA_PX = 1.1  # The blur that turns a shape's edge into the ridge that the boundary network learns.


def _blur(field: Field, sigma: float) -> Field:
    if sigma < 3:
        return cv2.GaussianBlur(field, (0, 0), sigma)
    reach = 2 * int(sigma * 1.2) + 1
    return cv2.blur(cv2.blur(field, (reach, reach)), (reach, reach))


def _slopes(field: Field) -> tuple[Field, Field]:
    return cv2.Sobel(field, -1, 1, 0, scale=1 / 8), cv2.Sobel(field, -1, 0, 1, scale=1 / 8)


def _ridge(alpha: Field) -> Field:
    """The true boundary of a shape, in three channels.

    They are the closeness to the edge of `alpha`, and that times the cosine and sine of twice its normal's
    angle.
    """
    gx, gy = _slopes(_blur(alpha, RIDGE_SIGMA_PX))
    norm = np.sqrt(gx * gx + gy * gy) + 1e-6
    height = np.minimum(norm * 3.45, 1) ** 2
    return cv2.merge([height, height * (gx * gx - gy * gy) / norm**2, height * 2 * gx * gy / norm**2])


class Canvas:
    def __init__(
        self, rng: Generator, materials: Materials, shape: tuple[int, int], zoom: float = 1.0
    ) -> None:
        self.rng, self.materials, self.shape, self.zoom = rng, materials, shape, zoom
        self.drawn = rng.random() < 0.1
        self.change_palette()
        self.image = self._surface(shape)
        self.boundaries = np.zeros((*shape, 3), np.float32)
        self.owners = np.zeros(shape, np.uint8)  # The number of the shape that shows at each pixel.
        self.painted = 0

    def change_palette(self, tone_spread: float = 1.0) -> None:
        """Chooses the colours and roughness that the next shapes vary around."""
        rng = self.rng
        self._tone = 0.5 + (rng.uniform(0.25, 0.75) - 0.5 + rng.normal(0, 0.06, 3)) * tone_spread
        self._spread = rng.uniform(0.08, 0.3), log_uniform(rng, 0.015, 0.16)
        self._rough_share = 0.05 if self.drawn else rng.uniform(0.1, 0.9)

    def _colour(self) -> Field:
        rng = self.rng
        colour = self._tone + rng.normal(0, self._spread[0]) + rng.normal(0, self._spread[1], 3)
        return colour.clip(0.03, 0.97).astype(np.float32)

    def _surface(self, shape: tuple[int, ...]) -> Field:
        rough = self.rng.random() < self._rough_share
        amount = log_uniform(self.rng, 0.03, 0.2) if rough else log_uniform(self.rng, 0.002, 0.025)
        return self.materials.surface(self.rng, shape, self._colour(), amount, self.zoom)

    def _shaded(self, surface: Field, alpha: Field) -> Field:
        """Rounds a flat surface: light from one side, a darker or brighter rim, and highlights."""
        rng, sigma = self.rng, log_uniform(self.rng, 2, 14) * self.zoom
        height = _blur(alpha, sigma)
        gx, gy = _slopes(height)
        light = (gx * rng.normal(0, 0.55) + gy * rng.normal(0, 0.55)) * sigma
        light += (height - 1) * rng.normal(0.2, 0.35)
        if rng.random() < 0.3:
            folds = smooth_noise(rng, alpha.shape, rng.uniform(6, 22), rng.uniform(1, 4))
            light += np.tanh((folds - rng.uniform(0, 1.6)) * rng.uniform(0.7, 3)) * rng.normal(0, 0.2)
        return surface * np.exp(light)[..., None]

    def _ragged(self, alpha: Field) -> Field:
        """Frays an edge into fur or leaves. Its true boundary stays the smooth one."""
        rng = self.rng
        noise = smooth_noise(rng, alpha.shape, rng.uniform(1.5, 5)).clip(-2, 2)
        return ((_blur(alpha, rng.uniform(1, 3)) - 0.5 + noise * 0.2) * 5 + 0.5).clip(0, 1)

    def paint(self, polygons: list[shapes.Points], *, whole: bool = False) -> None:
        """Adds a shape on top. Unless `whole`, it may be only some strokes of its outline."""
        rng, (low, high) = self.rng, shapes.window(polygons, self.shape, 14, 14)
        if (high - low).min() < 8:
            return
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        image, truth = self.image[window], self.boundaries[window]
        fine = shapes.fill([(p - low) * 2 for p in polygons], (2 * image.shape[0], 2 * image.shape[1]))
        alpha = _halved(fine)
        ridge, shown = _ridge(alpha), np.ones_like(alpha)
        strokes_only = not whole and rng.random() < (0.3 if self.drawn else 0.03)
        outlined = strokes_only or rng.random() < (0.85 if self.drawn else 0.07)
        if strokes_only:
            shown = (smooth_noise(rng, alpha.shape, 50) * 12 + 4).clip(0, 1)
        else:
            surface = self._surface(image.shape)
            if self.drawn and outlined and rng.random() < 0.5:
                surface[:] = cv2.mean(image)[:3]
            elif not self.drawn and rng.random() < 0.75:
                surface = self._shaded(surface, alpha)
            if not self.drawn and rng.random() < 0.3:
                shadow = np.roll(_blur(alpha, rng.uniform(2, 7)), rng.integers(-5, 6, 2), (0, 1))
                image *= (1 - shadow * rng.uniform(0.1, 0.6))[..., None]
            cover = self._ragged(alpha) if not outlined and rng.random() < 0.12 else alpha
            image += (surface - image) * cover[..., None]
            truth *= 1 - alpha[..., None]
            self.painted = self.painted % 255 + 1
            self.owners[window][alpha > 0.5] = self.painted
        if outlined:
            nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.choice([3, 3, 3, 5, 5, 7, 9])),) * 2)
            ink = _halved(cv2.morphologyEx(fine, cv2.MORPH_GRADIENT, nib)) * shown * rng.uniform(0.4, 1)
            tone = float(cv2.mean(image)[1] < rng.uniform(0.15, 0.45))
            image += (tone * 0.8 + 0.2 * self._colour() - image) * ink[..., None]
        ridge *= shown[..., None]
        np.copyto(truth, ridge, where=ridge[..., :1] > truth[..., :1])

    def scatter(
        self, count: int, radius_px: tuple[float, float], makers: list[shapes.Maker] = shapes.CLUTTER
    ) -> None:
        """Paints random shapes, the large ones first."""
        rng = self.rng
        for radius in sorted((log_uniform(rng, *radius_px) for _ in range(count)), reverse=True):
            upright = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.05)
            turn = shapes.rotation(upright if rng.random() < 0.5 else rng.uniform(0, 7))
            centre = rng.uniform(-0.1, 1.1, 2) * self.shape[::-1]
            make = makers[rng.integers(len(makers))]
            self.paint([p @ turn * radius + centre for p in make(rng)])

    def defocus(self) -> None:
        """Blurs what is there so far, as a lens does to the background, whose boundaries then count less."""
        sigma = log_uniform(self.rng, 0.6, 2.9)
        self.image = _blur(self.image, sigma)
        self.boundaries *= min(1.0, 1.6 / sigma)

    def photograph(self) -> NDArray[np.uint8]:
        """The scene through a lens, a sensor, a camera's sharpening and JPEG."""
        rng = self.rng
        image = _blur(self.image, log_uniform(rng, 0.3, 0.8 if rng.random() < 0.75 else 2))
        image *= np.exp(smooth_noise(rng, self.shape, 120) * rng.uniform(0, 0.2))[..., None]
        if rng.random() < 0.3:
            image += (image - _blur(image, rng.uniform(0.8, 2))) * rng.uniform(0.3, 1.2)
        grain = rng.standard_normal(image.shape, np.float32) * log_uniform(rng, 0.001, 0.035)
        pixels = ((image + grain).clip(0, 1) * 255).astype(np.uint8)
        if rng.random() < 0.7:
            _, coded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))])
            pixels = cv2.imdecode(coded, cv2.IMREAD_COLOR)
        return pixels


def _halved(mask: NDArray[np.uint8]) -> Field:
    return cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
