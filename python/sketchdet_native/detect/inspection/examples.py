"""Compares a part with the pictures that it was taught from."""

import math
from collections.abc import Iterator
from dataclasses import replace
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
from .drawing import MARGIN_SHARE
from .light import MAX_FREE_OFFSET, MAX_OFFSET
from .variation import Aligned, Variation, Zones
from .views import MIXES, Mix, best_mix, mixed, resized, shape_of_area, swapped, wholly

if TYPE_CHECKING:
    from ..exact.teach import Taught

ZOOMS_PER_OCTAVE = 4  # A part that shows smaller than its example is compared at about its size in the photo.
MAX_VARIATIONS = 8  # Models of variation that are cached. Each size and mix of channels needs one.
MIN_GRAIN_SHARE = 0.3  # A picture has a camera's noise if this share of its pixels differ from a neighbour.
THUMBNAIL_PIXELS = 1024  # The area of the small copy on which the order and mix of channels are chosen.
CROP_RIM_SHARE = 0.015  # A crop's rim, up to this share of its diagonal, may lie outside the frame.
# Within this share of the diagonal from the border, pixels that most examples lack are not compared.
LOOSE_RIM_SHARE = 0.08


class Examples:
    """A sketch's examples, laid over the first."""

    def __init__(self, taught: "Taught", example: Example) -> None:
        self._kernels, model = taught.kernels, taught.shown
        self._has_colours = model.has_colours
        self._is_photo = example.is_photo or _has_grain(example.pixels)
        hull_points = model.hull * model.unit + model.centre
        if not self._is_photo:
            example = _with_ground(example, hull_points)
        self._example, self._to_sketch = example, moved(*example.corner, example.unit)
        self._has_tones = model.has_tones and (self._is_photo or model.has_colours)
        shape = example.pixels.shape[:2]
        others = list(self._others(taught))
        residual = float(np.median([other.residual_px for other in others])) if others else 0
        self._aligned = [Aligned(example.pixels, np.ones(shape, bool), residual), *others]
        heeded = np.ones(shape, bool) if example.ignore is None else ~example.ignore
        if others:
            is_common = 2 * sum(other.shown.astype(np.int32) for other in others) >= len(others)
            heeded &= is_common | _inset(shape, LOOSE_RIM_SHARE)
        hull = filled(shape, [(hull_points - example.corner) / example.unit]) > 0
        self._zones = Zones(heeded, hull if example.mask is None else example.mask, example.mask)
        needed = self._zones.hull & heeded & (_inset(shape, CROP_RIM_SHARE) if example.mask is None else True)
        # The convex outline, in the sketch's coordinates, of what a photo must show.
        self.needed = through(self._to_sketch, _convex_outline(needed))
        self._thumbnail = resized(example.pixels, shape_of_area(shape, THUMBNAIL_PIXELS))
        self._thumbnail_counts = wholly(
            heeded if example.mask is None else heeded & example.mask, self._thumbnail.shape
        )
        self._variation = lru_cache(MAX_VARIATIONS)(self._learn)

    def _others(self, taught: "Taught") -> Iterator[Aligned]:
        """The further examples, laid over the first.

        The ordinary search aligns them, so they carry the errors of pose that later photos will have. One
        that lies outside the poses asked for is aligned in any pose.
        """
        example, model = self._example, taught.shown
        for pixels in example.others:
            found = search(pixels, [taught.plan(model, math.hypot(*pixels.shape[:2]))], self._kernels)
            if len(found.poses) and found.scores[0] >= DEFAULT_MIN_SCORE:
                to_photo = homography_of(found.poses[0], model) @ self._to_sketch
                aligned = warped(pixels, to_photo, example.pixels.shape, colour=True)
                yield Aligned(*aligned, float(found.figures[0, 7]) / magnification(to_photo, np.zeros(2)))
            elif placed := next(taught.aligned(model, example, [pixels])):
                yield Aligned(*placed, math.inf)

    def _learn(self, shape: tuple[int, int], mix: Mix | None) -> Variation:
        zoom = shape[0] / len(self._example.pixels)
        examples = [
            Aligned(mixed(resized(picture, shape), mix), wholly(shown, shape), residual_px * zoom)
            for picture, shown, residual_px in self._aligned
        ]
        heeded, hull, mask = self._zones
        zones = Zones(
            wholly(heeded, shape), ~wholly(~hull, shape), None if mask is None else ~wholly(~mask, shape)
        )
        max_offset = MAX_OFFSET if self._has_tones else MAX_FREE_OFFSET
        return Variation(examples, zones, self._is_photo, max_offset, self._kernels)

    def compare(self, photo: Bytes, homography: Floats, residual_px: float, order: int) -> list[Departure]:
        """`homography` leads from the sketch to the photo. `order` is `ExactFit.colour_order`."""
        full = np.array(self._example.pixels.shape[:2])
        scale = magnification(homography @ self._to_sketch, full[::-1] / 2)
        zoom = min(2 ** (round(ZOOMS_PER_OCTAVE * math.log2(scale)) / ZOOMS_PER_OCTAVE), 1)
        height, width = np.maximum(np.rint(full * zoom), 1).astype(int).tolist()
        to_photo = homography @ self._to_sketch @ np.diag([full[1] / width, full[0] / height, 1])
        picture, shown = warped(photo, to_photo, (height, width), colour=not is_grey(photo))
        picture, mix = self._in_common_channels(np.atleast_3d(picture), order)
        aligned = Aligned(picture, shown, residual_px * zoom / scale)
        return self._variation((height, width), mix).compare(aligned, to_photo)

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


def _with_ground(drawn: Example, hull_points: Floats) -> Example:
    """A drawing may end at its outline. It gets a margin of its ground, in which excess material can show."""
    hull, size = (hull_points - drawn.corner) / drawn.unit, drawn.pixels.shape[1::-1]
    ground = drawn.pixels[filled(drawn.pixels.shape[:2], [hull]) == 0]
    margin_px = float(np.minimum(hull, size - hull).min())
    added_px = math.ceil(MARGIN_SHARE * math.hypot(*np.ptp(hull, axis=0)) - margin_px)
    if added_px <= 0 or not len(ground):
        return drawn
    sides, colour = (added_px,) * 4, np.atleast_1d(np.median(ground, axis=0)).tolist()
    pixels = np.asarray(cv2.copyMakeBorder(drawn.pixels, *sides, cv2.BORDER_CONSTANT, value=colour), np.uint8)
    mask, ignore = (
        None if flags is None else np.pad(flags, added_px) for flags in (drawn.mask, drawn.ignore)
    )
    x, y = np.subtract(drawn.corner, added_px * drawn.unit).tolist()
    return replace(drawn, pixels=pixels, corner=(x, y), mask=mask, ignore=ignore)


def _has_grain(pixels: Bytes) -> bool:
    """A photo of a plain part has two tones, as a drawn silhouette does. Only its noise tells them apart."""
    return bool(np.mean(pixels[::4, 1:] != pixels[::4, :-1]) > MIN_GRAIN_SHARE)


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
