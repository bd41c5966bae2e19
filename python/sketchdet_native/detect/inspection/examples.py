"""Compares a part with the pictures that it was taught from."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends.structs import SWAPPED_ORDER, UNKNOWN_ORDER
from ...sketch.example.example import Example
from ..exact.looks import filled
from ..exact.overlay import is_grey, warped
from ..exact.poses import homography_of
from ..exact.search import search
from ..options import DEFAULT_MIN_SCORE
from ..results import through
from .departure import Departure, magnification, moved
from .light import MOST_FREE_OFFSET, MOST_OFFSET
from .variation import Laid, Variation, Zones
from .views import MIXES, Mix, best_mix, mixed, resized, shape_of_area, swapped, wholly

if TYPE_CHECKING:
    from ..exact.teach import Taught

ZOOMS_PER_OCTAVE = 4  # A part that shows smaller than its example is compared at about its size in the photo.
MOST_VARIATIONS = 8  # That are kept, for different sizes and channels.
LEAST_GRAIN_SHARE = 0.3  # Of a photo's pixels, that differ from the next.
THUMBNAIL_PIXELS = 1024
CROP_RIM_SHARE = 0.015  # Of a crop's diagonal. So much of it may lie outside the frame.
LOOSE_RIM_SHARE = 0.08  # Within this of its border, what most examples do not show is no part of the part.


class Examples:
    """A sketch's examples, laid over the first."""

    def __init__(self, taught: "Taught", example: Example) -> None:
        self._example, self._kernels, model = example, taught.kernels, taught.shown
        self._to_sketch = moved(*example.corner, example.unit)
        self._has_colours = model.has_colours
        self._is_photo = example.is_photo or _has_grain(example.pixels)
        self._has_tones = model.has_tones and (self._is_photo or model.has_colours)
        shape = example.pixels.shape[:2]
        others = list(self._others(taught))
        residual = float(np.median([other.residual_px for other in others])) if others else 0
        self._laid = [Laid(example.pixels, np.ones(shape, bool), residual), *others]
        heeded = np.ones(shape, bool) if example.ignore is None else ~example.ignore
        if others:
            is_common = 2 * sum(other.shown.astype(np.int32) for other in others) >= len(others)
            heeded &= is_common | _inset(shape, LOOSE_RIM_SHARE)
        hull = (
            filled(shape, [through(np.linalg.inv(self._to_sketch), model.hull * model.unit + model.centre)])
            > 0
        )
        self._zones = Zones(heeded, hull if example.mask is None else example.mask, example.mask)
        needed = self._zones.hull & heeded & (_inset(shape, CROP_RIM_SHARE) if example.mask is None else True)
        # The convex outline, in the sketch's coordinates, of what a photo must show.
        self.needed = through(self._to_sketch, _convex_outline(needed))
        self._thumbnail = resized(example.pixels, shape_of_area(shape, THUMBNAIL_PIXELS))
        self._thumbnail_counts = wholly(
            heeded if example.mask is None else heeded & example.mask, self._thumbnail.shape
        )
        self._variation = lru_cache(MOST_VARIATIONS)(self._learn)

    def _others(self, taught: "Taught") -> Iterator[Laid]:
        """Each is fitted as a photo will be, so that it varies as much. Failing that, in any pose."""
        example, model = self._example, taught.shown
        for pixels in example.others:
            found = search(pixels, [taught.plan(model, math.hypot(*pixels.shape[:2]))], self._kernels)
            if len(found.poses) and found.scores[0] >= DEFAULT_MIN_SCORE:
                to_photo = homography_of(found.poses[0], model) @ self._to_sketch
                laid = warped(pixels, to_photo, example.pixels.shape, colour=True)
                yield Laid(*laid, float(found.figures[0, 7]) / magnification(to_photo, np.zeros(2)))
            elif placed := next(taught.aligned(model, example, [pixels])):
                yield Laid(*placed, math.inf)

    def _learn(self, shape: tuple[int, int], mix: Mix | None) -> Variation:
        zoom = shape[0] / len(self._example.pixels)
        examples = [
            Laid(mixed(resized(picture, shape), mix), wholly(shown, shape), residual_px * zoom)
            for picture, shown, residual_px in self._laid
        ]
        heeded, hull, mask = self._zones
        zones = Zones(
            wholly(heeded, shape), ~wholly(~hull, shape), None if mask is None else ~wholly(~mask, shape)
        )
        most_offset = MOST_OFFSET if self._has_tones else MOST_FREE_OFFSET
        return Variation(examples, zones, self._is_photo, most_offset, self._kernels)

    def compare(self, photo: Bytes, homography: Floats, residual_px: float, order: int) -> list[Departure]:
        """`homography` leads from the sketch to the photo. `order` is `ExactFit.colour_order`."""
        full = np.array(self._example.pixels.shape[:2])
        scale = magnification(homography @ self._to_sketch, full[::-1] / 2)
        zoom = min(2 ** (round(ZOOMS_PER_OCTAVE * math.log2(scale)) / ZOOMS_PER_OCTAVE), 1)
        height, width = np.maximum(np.rint(full * zoom), 1).astype(int).tolist()
        to_photo = homography @ self._to_sketch @ np.diag([full[1] / width, full[0] / height, 1])
        picture, shown = warped(photo, to_photo, (height, width), colour=not is_grey(photo))
        picture, mix = self._in_common_channels(np.atleast_3d(picture), order)
        laid = Laid(picture, shown, residual_px * zoom / scale)
        return self._variation((height, width), mix).compare(laid, to_photo)

    def _in_common_channels(self, picture: Bytes, order: int) -> tuple[Bytes, Mix | None]:
        """The picture, and the mix of the examples' channels that it is compared with."""
        in_colour = self._has_colours and picture.shape[2] == 3
        if in_colour and order != UNKNOWN_ORDER:
            return (swapped(picture) if order == SWAPPED_ORDER else picture), None
        taught, counts = self._thumbnail, self._thumbnail_counts
        seen = resized(picture, taught.shape)
        if in_colour:
            before, after = (colours[counts] @ np.array([1.0, 0, -1]) for colours in (taught, seen))
            return (swapped(picture) if before @ after < 0 else picture), None
        if picture.shape[2] == 1:
            return picture, best_mix(taught, seen, counts)
        return mixed(picture, best_mix(seen, taught, counts)), MIXES[0]


def _has_grain(pixels: Bytes) -> bool:
    """A photo of a plain part has two tones, as a drawn silhouette does. Only its noise tells them apart."""
    return bool(np.mean(pixels[::4, 1:] != pixels[::4, :-1]) > LEAST_GRAIN_SHARE)


def _convex_outline(flags: Flags) -> Floats:
    borders, _ = cv2.findContours(flags.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not borders:
        return np.zeros((0, 2))
    return np.asarray(cv2.convexHull(np.concatenate(borders)).reshape(-1, 2) + 0.5)


def _inset(shape: tuple[int, ...], share: float) -> Flags:
    px, inner = round(share * math.hypot(*shape)), np.zeros(shape, bool)
    px = min(px, min(shape) // 4)
    inner[px : shape[0] - px, px : shape[1] - px] = True
    return inner
