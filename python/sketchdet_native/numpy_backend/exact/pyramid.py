"""A photo at full size and at each half of that, lightly smoothed, with a plane per channel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Bytes
from ...backends.constants import MAX_EXACT_PIXELS, MAX_EXACT_SIDE_PX
from ..checks import checked_photo, require
from ..deadline import checkpoint
from ..geometry import Array, single


class Planes:
    def __init__(self, tones: Array) -> None:
        _, self.height, self.width = tones.shape
        # By plane, row and column, with the border repeated once all round.
        self.padded: Bytes = np.pad(tones.astype(np.uint8), ((0, 0), (1, 1), (1, 1)), "edge")


@dataclass(frozen=True, eq=False)
class Pyramid:
    levels: list[Planes]

    def at(self, level: int) -> Planes:
        require(0 <= level < len(self.levels), "level: is not in the pyramid")
        return self.levels[level]

    def level_within(self, pixel_px: Any) -> Array:
        """The last level whose pixels span at most `pixel_px` of the finest level's."""
        return np.asarray(np.clip(np.frexp(pixel_px)[1] - 1, 0, len(self.levels) - 1))

    def level_for(self, pixel_px: Any) -> Array:
        """The level whose pixels are nearest to `pixel_px` of the finest level's."""
        return self.level_within(pixel_px * np.sqrt(single(2)))


def _smoothed(level: Planes) -> Planes:
    """Filters with [1 2 1] / 4 both ways."""
    tones = level.padded.astype(np.uint16)
    sums = tones[:, :-2] + 2 * tones[:, 1:-1] + tones[:, 2:]
    return Planes((sums[..., :-2] + 2 * sums[..., 1:-1] + sums[..., 2:] + 8) >> 4)


def _halved(level: Planes) -> Planes:
    """Filters with [1 3 3 1] / 8 both ways, and keeps every other pixel."""
    tones = np.pad(level.padded, ((0, 0), (0, level.height % 2), (0, level.width % 2)), "edge")
    tones = tones.astype(np.uint16)
    sums = tones[:, :-3:2] + 3 * (tones[:, 1:-2:2] + tones[:, 2:-1:2]) + tones[:, 3::2]
    sums = sums[..., :-3:2] + 3 * (sums[..., 1:-2:2] + sums[..., 2:-1:2]) + sums[..., 3::2]
    return Planes((sums + 32) >> 6)


def checked_pixels(photo: Bytes) -> Bytes:
    """A view with three channels."""
    pixels = checked_photo(photo)
    height, width, _ = pixels.shape
    fits = max(height, width) <= MAX_EXACT_SIDE_PX and (height + 1) * (width + 2) < MAX_EXACT_PIXELS
    require(fits, "photo: is too large")
    return pixels


def make_pyramid(photo: Bytes, colour: bool, threads: int, /) -> Pyramid:
    channels = checked_pixels(photo).transpose(2, 0, 1)
    checkpoint()
    if channels.strides[0] == 0:
        channels = channels[:1]
    elif not colour:
        channels = (channels.sum(axis=0, dtype=np.uint16, keepdims=True) + 1) // 3
    levels = [_smoothed(Planes(channels))]
    while max(levels[-1].height, levels[-1].width) > 2:
        checkpoint()
        levels.append(_halved(levels[-1]))
    return Pyramid(levels)
