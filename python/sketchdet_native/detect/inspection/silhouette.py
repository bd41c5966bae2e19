"""Compares a part's shape where the ground around it is unknown: against a drawing, or along a mask's rim.

Each pixel is turned into how unlike the part it is, from 0 to 255 for the ground. Any ground will do that
does not have the part's colour.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...sketch.raster import square
from .departure import Departure, UncheckedError, with_reach
from .pixels import Range, noise_limit

GROUND_SAMPLES = 4000  # Pixels on which the ground's contrast with the part is measured.
MIN_CONTRAST = 8  # Grey levels between the part and its ground. With less, the outline cannot be checked.
MIN_GROUND_SHARE = 0.4  # A sample with less than this share of the median contrast is not taken for ground.
GROUND_QUANTILES = (0.02, 0.9)  # Of the ground's contrast. The first maps to 255, the second to `overshoot`.
MIN_LIMIT = 0.25 * 255  # On the excess of unlikeness.
MAX_LIMIT = 0.8 * 255  # If noise needs a higher limit than this, the part is unchecked.
RIM_PX = 3  # A mask is taken to be right within this distance.


class Unlikeness(NamedTuple):
    """`levels` reach 255 for most of the ground. Unclipped, they would reach `overshoot` times that."""

    levels: Bytes
    overshoot: float


def unlikeness(seen: Bytes, colours: Bytes, ground: Flags) -> Unlikeness:
    """`colours` is a picture of the part's colour at or near each pixel."""
    distances = np.maximum.reduce(cv2.split(cv2.absdiff(seen, colours)))
    step = max(round((ground.size / GROUND_SAMPLES) ** 0.5), 1)
    sample = distances[::step, ::step][ground[::step, ::step]]
    if not len(sample):
        raise UncheckedError("the photo shows no ground around the part, so its outline cannot be seen")
    median = float(np.median(sample))
    if median < MIN_CONTRAST:
        raise UncheckedError("the ground has the part's colour, so its outline cannot be seen")
    contrast, high = np.quantile(sample[sample >= MIN_GROUND_SHARE * median], GROUND_QUANTILES).tolist()
    return Unlikeness(np.atleast_3d(cv2.convertScaleAbs(distances, alpha=255 / contrast)), high / contrast)


def compare_shape(
    seen: Bytes,
    expected: Range,
    counts: Flags,
    body: Flags,
    slack_px: float,
    to_photo: Floats,
    kernels: Kernels,
) -> Departure:
    excess = expected.excess(seen, counts, slack_px, kernels)
    limit = max(noise_limit(excess.peaks, counts & body), MIN_LIMIT)
    if limit > MAX_LIMIT:
        raise UncheckedError("the part's surface is too uneven to tell from the ground; teach it from photos")
    limits, filled = np.full(excess.peaks.shape, limit, np.float32), np.zeros(body.shape, np.uint8)
    cv2.fillPoly(
        filled, cv2.findContours(body.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], 1
    )
    part = with_reach(filled, slack_px)
    return Departure(
        seen, expected.low, excess.levels, excess.peaks, limits, part, False, np.full(1, 255), to_photo
    )


class Rim:
    """The outline of masked examples, as their own photos show it. They are aligned and relit."""

    def __init__(self, examples: Sequence[Bytes], mask: Flags, kernels: Kernels) -> None:
        self._mask, self._kernels = mask, kernels
        depths = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
        core = depths >= min(RIM_PX, depths.max())
        _, nearest = cv2.distanceTransformWithLabels(
            (~core).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        self._nearest = np.argwhere(core)[:, ::-1].astype(np.int16)[np.asarray(nearest, int) - 1]
        self._ground = cv2.dilate(mask.view(np.uint8), square(2 * RIM_PX + 1)) == 0
        levels = [self._unlikeness(example, self._ground) for example in examples]
        low, high = np.minimum.reduce(levels), np.maximum.reduce(levels)
        low[mask], high[self._ground] = 0, 255
        self._range = Range(low, high)

    def _unlikeness(self, picture: Bytes, ground: Flags) -> Bytes:
        colours = np.asarray(cv2.remap(picture, self._nearest, None, cv2.INTER_NEAREST), np.uint8)
        return unlikeness(picture, colours, ground).levels

    def compare(self, seen: Bytes, counts: Flags, slack_px: float, to_photo: Floats) -> Departure:
        levels = self._unlikeness(seen, self._ground & counts)
        return compare_shape(levels, self._range, counts, self._mask, slack_px, to_photo, self._kernels)
