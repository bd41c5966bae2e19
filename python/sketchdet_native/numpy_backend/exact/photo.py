"""The photo of one search, with its pyramids."""

from collections.abc import Iterable

from ...arrays import Bytes
from ..geometry import Array, Points, single, within
from .model import ExactModel
from .pyramid import Pyramid, checked_pixels, make_pyramid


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
