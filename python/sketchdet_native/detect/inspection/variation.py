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
from .light import CLIPPED_LEVEL, MOST_OFFSET, Light, fit_light, unchanged
from .pixels import BLOCK_PX, block_contrast, learn_range, slack_for, speckle
from .regions import SIDE_PX, Glance, Regions
from .silhouette import Rim
from .views import resized, shape_of_area, wholly

BORDER_PX = 2  # Along the border of a picture, a mask or an ignored area, smoothing mixes in what is beyond.
REGION_REACH_PX = 3  # Of a glance. Further from the part, a region may hold a neighbour.
LEAST_LIMIT_SHARE = 0.07  # Of the examples' range of levels.
LEAST_LIMIT = 5  # Grey levels.
DRAWN_LIMIT_SHARE = 0.25  # The same share for a drawing, which shows no surface, or a part of any tones.
TEXTURE_SHARE = 0.1  # Of the contrast in the blocks around, which is added, since compression smears it.
NOISE_OVER_LEAST = 3  # A photo's noise raises the least limit at most so many times...
LEAST_NOISE_CAP = 24  # ...or to so many grey levels.
CALM_CONTRAST = 0.4  # Of the range of levels. Blocks with more than this around them lie on an edge.
# One or two examples do not show how far glints and grain vary. So a photo that has such specks all over the
# part raises its own limit on pixels.
CALM_SPECKLE = 0.7  # Of the least limit.
SPECKLE_POWER = 4.0  # The greatest speck grows much faster than the usual one.
CALM_UNREST = 2.0  # With one example, the regions must differ by more than this too.


class Laid(NamedTuple):
    """A photo that is laid over the first example."""

    picture: Bytes
    shown: Flags  # The pixels that lie within the photo.
    residual_px: float  # Of its fit.


class Zones(NamedTuple):
    """Of the first example."""

    heeded: Flags  # Not ignored.
    hull: Flags  # Of its edges.
    mask: Flags | None


def _eroded(flags: Flags, px: int) -> Flags:
    inner = cv2.erode(
        flags.view(np.uint8), square(2 * px + 1), borderType=cv2.BORDER_CONSTANT, borderValue=(0,)
    )
    return np.asarray(inner).view(bool)


class Variation:
    """From examples that have one size and the same channels. `most_offset` is that of `fit_light`."""

    def __init__(
        self, examples: Sequence[Laid], zones: Zones, is_photo: bool, most_offset: float, kernels: Kernels
    ) -> None:
        self._kernels, self._most_offset, self._number = kernels, most_offset, len(examples)
        first = examples[0].picture
        self._diagonal_px = math.hypot(*cv2.boundingRect(zones.hull.view(np.uint8))[2:])
        # An edge from beyond a border may have moved in by as much as the slack.
        self._border_px = BORDER_PX + int(slack_for(math.inf, self._diagonal_px))
        self._heeded = _eroded(zones.heeded, self._border_px)
        self._counts = self._heeded if zones.mask is None else self._heeded & _eroded(zones.mask, BORDER_PX)
        self._part = with_reach(zones.hull.view(np.uint8), 0)
        self._shape = shape_of_area(first.shape, SIDE_PX**2)
        self._lit = wholly(self._counts, self._shape)

        glances = [self._glance(example) for example in examples]
        self._usual = glances[0].picture
        relit = [self._relit(glance, self._light(glance)).picture for glance in glances]
        self._usual = np.rint(np.mean(relit, axis=0)).astype(np.uint8)
        lights = [unchanged(first)] if self._number == 1 else [self._light(glance) for glance in glances]
        self._regions = None
        if is_photo:
            near = cv2.dilate(wholly(self._part, self._shape).view(np.uint8), square(2 * REGION_REACH_PX + 1))
            counts = self._lit & (near > 0)
            self._regions = Regions(list(map(self._relit, glances, lights)), self._usual, counts, kernels)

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
            (LEAST_LIMIT_SHARE if is_photo and most_offset <= MOST_OFFSET else DRAWN_LIMIT_SHARE)
            * self._span,
            LEAST_LIMIT,
        )
        slacks = [slack_for(example.residual_px, self._diagonal_px) for example in examples]
        contrast = block_contrast(self._expected)
        self._least_limits = least + TEXTURE_SHARE * contrast
        self._range, self._limits = learn_range(smoothed, self._counts, slacks, self._least_limits, kernels)
        self._most_noise_limit = max(NOISE_OVER_LEAST * least, LEAST_NOISE_CAP)
        self._calm = (contrast < CALM_CONTRAST * self._span) & (self._counts & self._part)[
            ::BLOCK_PX, ::BLOCK_PX
        ]
        self._rim = None if zones.mask is None else Rim(smoothed, zones.mask, kernels)

    def _glance(self, laid: Laid) -> Glance:
        return Glance(resized(laid.picture, self._shape), wholly(laid.shown, self._shape))

    def _light(self, glance: Glance) -> Light:
        return fit_light(self._usual, glance.picture, self._lit & glance.shown, self._most_offset)

    def _relit(self, glance: Glance, light: Light) -> Glance:
        gains = np.atleast_3d(cv2.resize(light.even_gains, self._shape[::-1]))
        relit = (glance.picture * gains - np.float32(light.offset - 0.5)).clip(0, 255).astype(np.uint8)
        relit = np.maximum(relit, self._usual * (glance.picture >= CLIPPED_LEVEL))
        whole = cv2.copyTo(relit, glance.shown.view(np.uint8), self._usual.copy())
        return glance._replace(picture=np.asarray(whole))

    def compare(self, laid: Laid, to_photo: Floats) -> list[Departure]:
        glance = self._glance(laid)
        light = self._light(glance)
        seen = self._kernels.relight(laid.picture, light.gains, light.offset, self._range.low)
        shown = laid.shown if laid.shown.all() else _eroded(laid.shown, self._border_px)
        slack_px = slack_for(laid.residual_px, self._diagonal_px)
        excess = self._range.excess(seen, self._counts & shown, slack_px, self._kernels)
        noise_limit = min(excess.noise_limit, self._most_noise_limit)
        limits = np.maximum(self._limits, noise_limit)
        by_region = None
        if self._regions:
            cells, unrest = self._regions.strengths(self._relit(glance, light))
            by_region = cv2.resize(cells, limits.shape[::-1])
            if self._number == 2 or (self._number == 1 and unrest > CALM_UNREST):
                grain = speckle(excess.peaks / np.maximum(self._least_limits, noise_limit), self._calm)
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
