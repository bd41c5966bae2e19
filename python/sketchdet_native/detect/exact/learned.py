"""Seeks an outline on the learned boundaries, for photos in which plain gradients find nothing.

They see through texture, and bear a loose drawing or a slightly different view of a solid thing. But they
cannot tell look-alikes apart, so what they alone find scores less than a good exact match.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...sketch.example.example import Example
from ...sketch.raster import square
from ..effort import EFFORTS
from ..results import Detection, through
from ..stages.find import find
from ..stages.views import Views
from .teach import Taught

MOST_SCORE = 0.62
LEAST_SHARE = 0.05  # Of the photo's diagonal. Smaller objects would take too long.
# An example's colours sort out the fits, so it is worth tracing so many times more.
TRACED_FACTOR = 8
COLOUR_POINTS, RIM_PX = 300, 4
DOUBT_POWER = 0.4  # Two doubts multiplied would rank a likely fit below any failed exact one.
DARK = 12.0  # Grey levels that are added, so that noise in the dark makes no hue.
HUE_WIDTH, LIGHT_WIDTH = 0.25, 0.7  # Of colours over their mean, and of the logarithm of that mean.
USUAL_AGREEMENT, CHANCE_AGREEMENT, COLOUR_WEIGHT = 0.35, 0.05, 5.0


def _colours(pixels: Bytes, places: Floats) -> Floats:
    x, y = places.astype(int).clip(0, np.subtract(pixels.shape[1::-1], 1)).T
    colours: Floats = pixels[y, x].reshape(len(x), -1) + DARK
    return colours


def _inner_places(example: Example | None) -> Floats:
    """Pixels spread over a masked object, if it is one."""
    if example is None or example.mask is None:
        return np.zeros((0, 2))
    inside = example.mask if example.ignore is None else example.mask & ~example.ignore
    places = np.argwhere(cv2.erode(inside.view(np.uint8), square(2 * RIM_PX + 1)))[:, ::-1] + 0.5
    return places[:: len(places) // COLOUR_POINTS + 1]


def _agreement(own: Floats, seen: Floats) -> float:
    """The share of the colours that are alike, in whichever order the photo has its channels."""
    own_light, seen_light = (each.mean(axis=1, keepdims=True) for each in (own, seen))
    costs = (np.log(own_light / seen_light)[:, 0] / LIGHT_WIDTH) ** 2
    if own.shape != seen.shape:
        return float(np.exp(-costs / 2).mean())
    hues = (((own / own_light - order / seen_light) / HUE_WIDTH) ** 2 for order in (seen, seen[:, ::-1]))
    return max(float(np.exp(-(costs + each.sum(axis=1)) / 2).mean()) for each in hues)


def _rescored(fits: list[Detection], example: Example, places: Floats, pixels: Bytes) -> Iterator[Detection]:
    own = _colours(example.pixels, places)
    for fit in fits:
        agreement = _agreement(own, _colours(pixels, through(fit.pose.homography, places + example.corner)))
        odds = (
            fit.score
            / (1 - fit.score + 1e-6)
            * math.pow((agreement + CHANCE_AGREEMENT) / USUAL_AGREEMENT, COLOUR_WEIGHT)
        )
        odds = odds**DOUBT_POWER if odds < 1 else odds
        yield replace(fit, score=odds / (1 + odds))


def find_learned(
    views: Views,
    taught: Mapping[str, Sequence[Taught]],
    mask: Flags | None,
    effort: str,
    kernels: Kernels,
    threads: int,
) -> list[Detection]:
    """Every fit, with a score from 0 to 1."""
    places = {
        label: inner
        for label, own in taught.items()
        if len(own) == 1
        and own[0].poses.polarity is not False
        and len(inner := _inner_places(own[0].sketch.example))
    }
    settings = EFFORTS[effort]
    if places:
        settings = replace(settings, traced=settings.traced * TRACED_FACTOR, scan_coarseness=1)
    models = {label: [each.learned(effort) for each in own] for label, own in taught.items()}
    found = find(views, models, dict.fromkeys(models, 0.0), mask, settings, kernels, threads)
    rescored = [fit for fit in found if fit.label not in places]
    for label, inner in places.items():
        example = taught[label][0].sketch.example
        assert example is not None
        rescored += _rescored([fit for fit in found if fit.label == label], example, inner, views.pixels)
    return rescored
