"""The model of variation: how good parts look, and how much each place may differ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...sketch.raster import rim_of, square
from ..cancellation import checkpoint
from .departure import Departure, with_reach
from .light import CLIPPED_LEVEL, MAX_OFFSET, Light, fit_light, unchanged
from .pixels import BLOCK_PX, block_contrast, learn_range, slack_for, speckle
from .regions import SIDE_PX, Miniature, Regions
from .silhouette import Rim
from .views import resized, shape_of_area, wholly

BORDER_PX = 2  # Along the border of a picture, a mask or an ignored area, smoothing mixes in what is beyond.
REGION_REACH_PX = 3  # In a miniature. Regions further from the part may hold a neighbour, and are skipped.

# The lowest limit on a pixel's excess, even where all examples agree.
MIN_LIMIT = 5  # Grey levels.
MIN_LIMIT_SHARE = 0.07  # Of the examples' range of levels.
DRAWN_LIMIT_SHARE = 0.25  # The same share for a drawing, which shows no surface, or a part of any tones.
TEXTURE_SHARE = 0.1  # This share of the nearby contrast is added, since compression smears texture.
# A photo's noise raises that limit, up to the greater of these two.
MAX_NOISE_FACTOR = 3  # Times the lowest limit.
NOISE_CAP_LEVELS = 24

# One or two examples do not show how far glints and grain vary. So a photo that has such specks all over the
# part raises its own limit on pixels.
CALM_CONTRAST = 0.4  # A block with more contrast than this share of the range is on an edge, and no speck.
CALM_SPECKLE = 0.7  # Speckle up to this share of the lowest limit changes nothing.
SPECKLE_POWER = 4.0  # The limit grows by this power of the speckle, as the worst speck outgrows the usual.
CALM_MEDIAN_DISTANCE = 2.0  # With one example, the regions' median distance must exceed this too.


class Aligned(NamedTuple):
    """A photo that is laid over the first example."""

    picture: Bytes
    shown: Flags  # The pixels that lie within the photo.
    residual_px: float  # The scatter of its edges about the fitted model.


class Zones(NamedTuple):
    """Masks over the first example."""

    heeded: Flags  # What the user did not ask to ignore.
    hull: Flags  # The convex hull of the taught edges.
    mask: Flags | None


def _eroded(flags: Flags, px: int) -> Flags:
    inner = cv2.erode(
        flags.view(np.uint8), square(2 * px + 1), borderType=cv2.BORDER_CONSTANT, borderValue=(0,)
    )
    return np.asarray(inner).view(bool)


class Variation:
    """From examples that have one size and the same channels. `max_offset` is that of `fit_light`."""

    def __init__(
        self, examples: Sequence[Aligned], zones: Zones, is_photo: bool, max_offset: float, kernels: Kernels
    ) -> None:
        self._kernels, self._max_offset, self._number = kernels, max_offset, len(examples)
        first = examples[0].picture
        self._diagonal_px = math.hypot(*cv2.boundingRect(zones.hull.view(np.uint8))[2:])
        # An edge from beyond a border may have moved in by as much as the slack.
        self._border_px = BORDER_PX + int(slack_for(math.inf, self._diagonal_px))
        self._heeded = _eroded(zones.heeded, self._border_px)
        self._counts = self._heeded if zones.mask is None else self._heeded & _eroded(zones.mask, BORDER_PX)
        self._part = with_reach(zones.hull.view(np.uint8), 0)
        self._shape = shape_of_area(first.shape, SIDE_PX**2)
        self._lit = wholly(self._counts, self._shape)

        miniatures = [self._miniature(example) for example in examples]
        self._usual = miniatures[0].picture
        relit = [self._relit(miniature, self._light(miniature)).picture for miniature in miniatures]
        self._usual = np.rint(np.mean(relit, axis=0)).astype(np.uint8)
        lights = (
            [unchanged(first)] if self._number == 1 else [self._light(miniature) for miniature in miniatures]
        )
        self._regions = None
        if is_photo:
            near = cv2.dilate(wholly(self._part, self._shape).view(np.uint8), square(2 * REGION_REACH_PX + 1))
            counts = self._lit & (near > 0)
            self._regions = Regions(list(map(self._relit, miniatures, lights)), self._usual, counts, kernels)

        smoothed: list[Bytes] = []
        for example, light in zip(examples, lights, strict=True):
            checkpoint()
            picture = kernels.relight(
                example.picture, light.gains, light.offset, smoothed[0] if smoothed else np.zeros_like(first)
            )
            if smoothed:
                cv2.copyTo(smoothed[0], (~_eroded(example.shown, 1)).view(np.uint8), picture)
            smoothed.append(picture)
        self._expected, self._ground = smoothed[0], np.median(rim_of(smoothed[0]), axis=0)
        levels = self._expected[::2, ::2][zones.heeded[::2, ::2]]
        self._span = float(np.ptp(np.quantile(levels, (0.001, 0.999)))) if len(levels) else 255
        least = max(
            (MIN_LIMIT_SHARE if is_photo and max_offset <= MAX_OFFSET else DRAWN_LIMIT_SHARE) * self._span,
            MIN_LIMIT,
        )
        slacks = [slack_for(example.residual_px, self._diagonal_px) for example in examples]
        contrast = block_contrast(self._expected)
        self._min_limits = least + TEXTURE_SHARE * contrast
        self._range, self._limits = learn_range(smoothed, self._counts, slacks, self._min_limits, kernels)
        self._max_noise_limit = max(MAX_NOISE_FACTOR * least, NOISE_CAP_LEVELS)
        self._calm = (contrast < CALM_CONTRAST * self._span) & (self._counts & self._part)[
            ::BLOCK_PX, ::BLOCK_PX
        ]
        self._rim = None if zones.mask is None else Rim(smoothed, zones.mask, kernels)

    def _miniature(self, aligned: Aligned) -> Miniature:
        return Miniature(resized(aligned.picture, self._shape), wholly(aligned.shown, self._shape))

    def _light(self, miniature: Miniature) -> Light:
        return fit_light(self._usual, miniature.picture, self._lit & miniature.shown, self._max_offset)

    def _relit(self, miniature: Miniature, light: Light) -> Miniature:
        gains = np.atleast_3d(cv2.resize(light.even_gains, self._shape[::-1]))
        relit = (miniature.picture * gains - np.float32(light.offset - 0.5)).clip(0, 255).astype(np.uint8)
        relit = np.maximum(relit, self._usual * (miniature.picture >= CLIPPED_LEVEL))
        whole = cv2.copyTo(relit, miniature.shown.view(np.uint8), self._usual.copy())
        return miniature._replace(picture=np.asarray(whole))

    def compare(self, aligned: Aligned, to_photo: Floats) -> list[Departure]:
        miniature = self._miniature(aligned)
        light = self._light(miniature)
        seen = self._kernels.relight(aligned.picture, light.gains, light.offset, self._range.low)
        shown = aligned.shown if aligned.shown.all() else _eroded(aligned.shown, self._border_px)
        slack_px = slack_for(aligned.residual_px, self._diagonal_px)
        excess = self._range.excess(seen, self._counts & shown, slack_px, self._kernels)
        noise_limit = min(excess.noise_limit, self._max_noise_limit)
        limits = np.maximum(self._limits, noise_limit)
        by_region = None
        if self._regions:
            cells, median = self._regions.strengths(self._relit(miniature, light))
            by_region = cv2.resize(cells, limits.shape[::-1])
            if self._number == 2 or (self._number == 1 and median > CALM_MEDIAN_DISTANCE):
                grain = speckle(excess.peaks / np.maximum(self._min_limits, noise_limit), self._calm)
                limits *= max(grain / CALM_SPECKLE, 1) ** SPECKLE_POWER
        surface = Departure(
            seen,
            self._expected,
            excess.levels,
            excess.peaks,
            limits,
            self._part,
            True,
            self._ground,
            to_photo,
            by_region,
        )
        if self._rim is None:
            return [surface]
        return [surface, self._rim.compare(seen, self._heeded & shown, slack_px, to_photo)]
