"""Finds the stable edges of an example, with their light and dark sides, at each level of its pyramid.

A sharp edge is found in the pixels of its own level. A soft one has no clear crest there, so it is taken from
the first coarser level in which it is sharp. Fine texture is whatever fades at the next level, and weighs
little.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..polyline import Flags, Numbers, Points, dot
from ..raster import Raster, padded, shrunk, square
from .example import Example
from .gradients import Gradient, gradient_of, smoothed, smoothed_pyramid, values_at

# A slope is a gradient's magnitude. These are shares of the slope of the example's typical edge.
STARTING_SHARE = 0.25  # The upper threshold of the hysteresis: a stable edge starts here...
CONTINUING_SHARE = 0.12  # ...and is followed down to this.
FAINT_SHARE = 0.08  # An edge down to this is not searched for, but does not count as clutter in a photo.
FULL_SHARE = 0.6  # From this slope on, an edge has its full weight.

FAINTEST_SLOPE = 1.0  # In grey levels per pixel. No edge starts below this.
# In a nearly blank picture most crests are noise, which a coarser level lacks. So the typical slope is at
# least this share of that level's.
COARSER_SHARE = 0.5
NOISE_FACTOR = 4.0  # An edge starts at this multiple of the median slope, or half the typical slope if less.
# Sensor grain is recognised from the calm slope, which is the tenth percentile of all slopes.
PURE_GRAIN_RATIO = 2.9  # The background is grain if median over calm slope is under this. Pure grain has 2.6.
COARSEST_GRAIN = 0.7  # In grey levels per pixel. A greater calm slope is a surface's texture, not grain.
GRAIN_FACTOR = 11.0  # On grain, an edge starts at this multiple of the calm slope.

LEAST_WEIGHT = 0.08  # An edge pixel with less weight is not stable.
SHORTEST_PX = 4  # Nor is one in a shorter chain.
LONG_CHAIN = 0.3  # As a share of the diagonal. A shorter chain may be a speck, and weighs less.
SOFT_SLOPE_SHARE = 0.45  # An edge is soft if it still has this share of its slope two pixels away.
MOST_COARSER_LEVELS = 3  # A soft edge is taken from at most this many levels up.
# An edge loses weight if it keeps less than this share of its slope at the next level. A step keeps all of
# it, and a thin line about this much.
LASTING_SLOPE_SHARE = 0.45
SMALLEST_TEXTURED_PX = 64  # At a level with a smaller diagonal, edges that fade are detail, and keep weight.
RIM_PX = 2.5  # A short chain this close to the border often belongs to a neighbouring object...
RIM_WEIGHT = 0.35  # ...so its weight there is multiplied by this.
SILHOUETTE_BAND = 0.05  # How far inside its mask an object's outline may lie, as a share of the diagonal.
# Where grey keeps less than this share of an edge's slope, its light side depends on the lamp's colour.
GREY_SHARE = 0.35
MOST_COLOUR_ONLY = 0.2  # If such edges hold more of the gradient energy than this, the search uses colour.
COLOUR_TEST_PX = 300  # The diagonal at which that is tested.


class Edges(NamedTuple):
    """One row per edge pixel. Places are in the example's pixels, and normals point to the lighter side."""

    places: Points
    normals: Points
    weights: Numbers  # The length in the level's pixels, less for a weak or fleeting edge.
    levels: Raster  # The pyramid level in which it was found.
    polar: Flags  # Whether its light side is known.
    soft: Flags  # Whether it is a blur at the next finer level.

    def take(self, which: Raster) -> "Edges":
        return Edges._make(column[which] for column in self)


class Level(NamedTuple):
    stable: Edges
    faint: Edges  # Every edge that a photo of the object may show.


def _joined(*groups: Edges) -> Edges:
    return Edges(*map(np.concatenate, zip(*groups, strict=True)))


def _crests(gradient: Gradient, low: float, high: float) -> Flags:
    gain = 64  # Canny takes whole numbers, and skips the border.
    dx, dy = (
        padded((gain * component).astype(np.int16), 1, cv2.BORDER_REPLICATE) for component in gradient[:2]
    )
    crests: Flags = cv2.Canny(dx, dy, gain * low, gain * high, L2gradient=True)[1:-1, 1:-1] > 0
    return crests


def _thresholds(gradient: Gradient, inside: Flags) -> tuple[float, float]:
    """The slope of the typical edge, and the highest slope that noise reaches."""
    slopes = np.sort(gradient.slope[_crests(gradient, FAINTEST_SLOPE / 2, FAINTEST_SLOPE) & inside])
    if not len(slopes):
        return FAINTEST_SLOPE, 0
    energy = np.cumsum(slopes.astype(float) ** 1.5)
    typical = float(slopes[energy.searchsorted(energy[-1] / 2)])
    calm, median = np.quantile(gradient.slope[inside][::3], (0.1, 0.5)).tolist()
    grain = (
        min(GRAIN_FACTOR * calm, float(slopes[-1]) / 2)
        if median < PURE_GRAIN_RATIO * calm and calm < COARSEST_GRAIN
        else 0
    )
    return typical, max(min(NOISE_FACTOR * median, typical / 2), grain)


def _level_edges(
    number: int, gradients: list[Gradient], inside: Flags, typical: float, noise: float
) -> tuple[Level, Flags]:
    """The edges of one level by itself, and which of the stable ones are sharp in it."""
    gradient = gradients[number]
    starting = max(STARTING_SHARE * typical, noise, FAINTEST_SLOPE)
    faintest = max(FAINT_SHARE * typical, noise / 2, FAINTEST_SLOPE / 2)
    strong = _crests(gradient, starting * CONTINUING_SHARE / STARTING_SHARE, starting) & inside
    cells = np.nonzero(strong | _crests(gradient, faintest, faintest))

    slopes = gradient.slope[cells]
    normals = np.stack([gradient.x[cells], gradient.y[cells]], axis=1) / slopes[:, None]
    places = np.stack(cells[::-1], axis=1) + 0.5
    before, after = (values_at(gradient.slope, places + side * normals) for side in (-1, 1))
    to_crest = (after - before) / np.maximum(4 * slopes - 2 * (before + after), 1e-6)
    places += normals * to_crest.clip(-0.7, 0.7)[:, None]

    def share_of_slope(level: int, at: Points) -> Numbers:
        return dot(gradients[level].at(at), normals) / slopes

    def flanks(distance: float) -> Numbers:
        behind, ahead = (share_of_slope(number, places + side * normals) for side in (-distance, distance))
        return (behind + ahead) / 2

    weights = np.minimum(slopes / (FULL_SHARE * typical), 1) / np.sqrt(np.abs(normals).max(axis=1))
    if number + 1 < len(gradients) and math.hypot(*strong.shape) > SMALLEST_TEXTURED_PX:
        # A thin line's two edges move apart at the next level.
        lasting = np.max(
            [share_of_slope(number + 1, places / 2 + side * normals) for side in (-0.6, 0, 0.6)], axis=0
        )
        weights *= (lasting / LASTING_SLOPE_SHARE).clip(0, 1) ** 2
    _, chains, stats, _ = cv2.connectedComponentsWithStats(strong.view(np.uint8))
    chain_px = np.asarray(stats)[np.asarray(chains, int)[cells], cv2.CC_STAT_AREA] * strong[cells]
    stable = (chain_px >= SHORTEST_PX) & (weights > LEAST_WEIGHT)
    lengths = chain_px / (LONG_CHAIN * math.hypot(*cv2.boundingRect(strong.view(np.uint8))[2:], 1))
    cut_off = (np.minimum(places, strong.shape[::-1] - places).min(axis=1) < RIM_PX) & (lengths < 2)
    weights *= np.sqrt(np.minimum(lengths, 1)) * np.where(cut_off, RIM_WEIGHT, 1)
    polar = gradient.grey_share[cells] > GREY_SHARE
    edges = Edges(
        places * 2**number,
        normals,
        weights,
        np.full(len(slopes), number),
        polar,
        flanks(1) > SOFT_SLOPE_SHARE,
    )
    return Level(edges.take(stable), edges), flanks(2)[stable] <= SOFT_SLOPE_SHARE


def _beside(edges: Edges, others: Edges, number: int, shape: tuple[int, ...], reach: int) -> Flags:
    """Which of the edges lie within `reach` of the level's pixels from one of the others."""
    cells, marked = (
        tuple((group.places[:, ::-1] / 2**number).astype(int).clip(0, np.subtract(shape, 1)).T)
        for group in (edges, others)
    )
    marks = np.zeros(shape, np.uint8)
    marks[marked] = 1
    beside: Flags = cv2.dilate(marks, square(2 * reach + 1))[cells] > 0
    return beside


def _with_soft_edges(
    level: Level, sharp: Flags, coarser: Edges, number: int, shape: tuple[int, ...]
) -> Level:
    """Replaces the edges that are blurred at this level by their sharp versions from coarser levels."""
    soft = coarser.take(
        (coarser.soft | (coarser.levels > number + 1)) & (coarser.levels <= number + MOST_COARSER_LEVELS)
    )
    soft = soft.take(~_beside(soft, level.stable.take(sharp), number, shape, 1))
    # A soft edge that no coarser level has made sharp stays where it is.
    kept = level.stable.take(sharp | ~_beside(level.stable, soft, number, shape, 2))
    return Level(_joined(kept, soft._replace(weights=2 * soft.weights)), _joined(level.faint, soft))


def _inside(example: Example, number: int, shape: tuple[int, ...]) -> Flags:
    """Which of a level's pixels may hold an edge of the object."""

    def grown(flags: Flags, reach: int) -> Flags:
        rows, columns = (
            np.minimum((np.arange(shape[k]) << number) + (1 << number) // 2, flags.shape[k] - 1)
            for k in (0, 1)
        )
        wider: Flags = cv2.dilate(flags[np.ix_(rows, columns)].view(np.uint8), square(2 * reach + 1)) > 0
        return wider

    inside = np.ones(shape, bool) if example.mask is None else grown(example.mask, 2)
    return inside if example.ignore is None else inside & ~grown(example.ignore, 1 if number else 2)


def _against_any_background(levels: list[Level], mask: Flags) -> list[Level]:
    """Clears the polarity of a masked object's outline, since that depends on what lies behind the object."""
    inside = np.pad(mask, 1, mode="edge").view(np.uint8)
    inwards, outwards = (
        cv2.distanceTransform(side, cv2.DIST_L2, 5).clip(max=1e4) for side in (inside, 1 - inside)
    )
    depth = (inwards - outwards)[1:-1, 1:-1]
    band = SILHOUETTE_BAND * math.hypot(*cv2.boundingRect(inside)[2:]) + 2

    def freed(edges: Edges) -> Edges:
        before, at_edge, after = (
            values_at(depth, edges.places + side * edges.normals) for side in (-2, 0, 2)
        )
        return edges._replace(polar=edges.polar & ~((at_edge < band) & (np.abs(after - before) > 2)))

    return [Level(*map(freed, level)) for level in levels]


def _needs_colour(example: Example) -> bool:
    pixels = example.pixels
    if pixels.ndim == 2 or (pixels[..., :2] == pixels[..., 1:]).all():
        return False
    if example.mask is not None:
        return True
    shrink = min(math.ceil(math.hypot(*pixels.shape[:2]) / COLOUR_TEST_PX), *pixels.shape[:2])
    gradient = gradient_of(smoothed(shrunk(pixels, shrink).astype(np.float32)))
    energy = gradient.slope**2
    return bool(energy[gradient.grey_share < GREY_SHARE].sum() > MOST_COLOUR_ONLY * energy.sum())


def stable_edges(
    example: Example, *, most_levels: int = 30, any_background: bool = True, in_colour: bool = False
) -> tuple[list[Level], bool]:
    """The levels, finest first, and whether their edges are those of colour rather than of grey."""
    colour, pixels = in_colour or _needs_colour(example), example.pixels.astype(np.float32)
    picture = (
        pixels if colour or pixels.ndim == 2 else np.asarray(cv2.transform(pixels, np.full((1, 3), 1 / 3)))
    )
    gradients = [gradient_of(layer) for layer in smoothed_pyramid(picture, most_levels)]
    levels: list[Level] = []
    coarser_typical = 0.0
    for number in reversed(range(len(gradients))):
        shape = gradients[number].slope.shape
        inside = _inside(example, number, shape)
        typical, noise = _thresholds(gradients[number], inside)
        level, sharp = _level_edges(
            number, gradients, inside, max(typical, COARSER_SHARE * coarser_typical), noise
        )
        coarser_typical = max(typical, COARSER_SHARE * coarser_typical)
        levels.insert(0, _with_soft_edges(level, sharp, levels[0].stable, number, shape) if levels else level)
    if example.mask is not None and any_background:
        levels = _against_any_background(levels, example.mask)
    return levels, colour


def finest_edges(example: Example) -> Edges:
    """The stable edges of an example's finest level, in the example's pixels."""
    taught = example.manageable()
    edges, halvings = stable_edges(taught)[0][0].stable, round(math.log2(taught.unit / example.unit))
    return edges._replace(
        places=edges.places * 2**halvings, levels=edges.levels + halvings, weights=edges.weights * 2**halvings
    )
