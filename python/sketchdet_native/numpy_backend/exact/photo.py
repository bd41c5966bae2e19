"""The photo of one search, with its pyramids."""

from collections.abc import Iterable

import numpy as np

from ...arrays import Bytes
from ..geometry import Array, Points, single, whole, within
from .model import ExactModel
from .pyramid import Pyramid, checked_pixels, make_pyramid


def nearest_pixels(picture: Array, places: Points) -> Array:
    """The pixel that holds each place, or the nearest one."""
    height, width = picture.shape[:2]
    return np.asarray(picture[whole(places.imag.clip(0, height - 1)), whole(places.real.clip(0, width - 1))])


class Photo:
    def __init__(self, given: Bytes, models: Iterable[ExactModel]) -> None:
        self.pixels = checked_pixels(given)
        self.height, self.width = self.pixels.shape[:2]
        self.has_colour = bool((self.pixels != self.pixels[..., :1]).any())
        self._pyramids = {
            colour: make_pyramid(self.pixels, colour, 1) for colour in set(map(self._in_colour, models))
        }

    def _in_colour(self, model: ExactModel) -> bool:
        return model.colour_gradients and self.has_colour

    def pyramid(self, model: ExactModel) -> Pyramid:
        return self._pyramids[self._in_colour(model)]

    def in_frame(self, places: Points) -> Array:
        """1 or 0 for each place."""
        return single(within(places, 0, 0, self.width, self.height))
