"""All the stable edges of an example, with their light and dark sides, at each half of its resolution.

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

# Slopes, as shares of the typical edge's: an edge starts at the first and goes on down to the second...
STARTING_SHARE, CONTINUING_SHARE = 0.25, 0.12
FAINT_SHARE = 0.08  # ...and down to this it is not sought, but is no surprise in a photo.
FULL_SHARE = 0.6  # From this on, it has its full weight.
FAINTEST_SLOPE = 1.0  # Grey levels per pixel.
# In a nearly blank picture most crests are noise, which a coarser level lacks. So the typical slope is at
# least this share of that level's.
COARSER_SHARE = 0.5
NOISE_FACTOR = 4.0  # An edge starts this far above the median slope, unless edges are everywhere.
# The median slope of pure grain is 2.6 times its lowest tenth. Where it is under the first, edges start at
# the second times that tenth.
PURE_GRAIN, GRAIN_FACTOR = 2.9, 11.0
COARSEST_GRAIN = 0.7  # Grey levels per pixel, of that tenth. More is the texture of a surface.
LEAST_WEIGHT = 0.08
SHORTEST_PX = 4
LONG_CHAIN = 0.3  # Of the diagonal. A shorter chain may be a speck, and weighs less.
SOFT = 0.45  # An edge is soft if it has this share of its slope two pixels away.
MOST_COARSER_LEVELS = 3  # For a soft edge.
LASTING = 0.45  # A step keeps all of its slope per pixel at the next level, and a thin line about this share.
SMALLEST_TEXTURED_PX = 64  # In a picture of a smaller diagonal, what fades is detail and not texture.
RIM_PX, RIM_WEIGHT = 2.5, 0.35  # A short chain that the border cuts is often a neighbour's.
SILHOUETTE_BAND = 0.05  # Of the diagonal: how far inside its mask an object's outline may lie.
# Where grey keeps less than this share of an edge's slope, its light side depends on the lamp's colour.
GREY_SHARE = 0.35
MOST_COLOUR_ONLY = 0.2  # If more of the edges are such, the search must use colour.
COLOUR_TEST_PX = 300


class Edges(NamedTuple):
    """One row per edge pixel. Places are in the example's pixels, and normals point to the lighter side."""

    places: Points
    normals: Points
    weights: Numbers  # The length in the level's pixels, less for a weak or fleeting edge.
    levels: Raster  # In which each was found.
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
    dx, dy = (padded((gain * each).astype(np.int16), 1, cv2.BORDER_REPLICATE) for each in gradient[:2])
    crests: Flags = cv2.Canny(dx, dy, gain * low, gain * high, L2gradient=True)[1:-1, 1:-1] > 0
    return crests


def _thresholds(gradient: Gradient, inside: Flags) -> tuple[float, float]:
    """The slope of the typical edge, and that up to which noise reaches."""
    slopes = np.sort(gradient.slope[_crests(gradient, FAINTEST_SLOPE / 2, FAINTEST_SLOPE) & inside])
    if not len(slopes):
        return FAINTEST_SLOPE, 0
    energy = np.cumsum(slopes.astype(float) ** 1.5)
    typical = float(slopes[energy.searchsorted(energy[-1] / 2)])
    calm, median = np.quantile(gradient.slope[inside][::3], (0.1, 0.5)).tolist()
    grain = (
        min(GRAIN_FACTOR * calm, float(slopes[-1]) / 2)
        if median < PURE_GRAIN * calm and calm < COARSEST_GRAIN
        else 0
    )
    return typical, max(min(NOISE_FACTOR * median, typical / 2), grain)


def _own_edges(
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
        weights *= (lasting / LASTING).clip(0, 1) ** 2
    _, chains, stats, _ = cv2.connectedComponentsWithStats(strong.view(np.uint8))
    chain_px = np.asarray(stats)[np.asarray(chains, int)[cells], cv2.CC_STAT_AREA] * strong[cells]
    stable = (chain_px >= SHORTEST_PX) & (weights > LEAST_WEIGHT)
    lengths = chain_px / (LONG_CHAIN * math.hypot(*cv2.boundingRect(strong.view(np.uint8))[2:], 1))
    cut_off = (np.minimum(places, strong.shape[::-1] - places).min(axis=1) < RIM_PX) & (lengths < 2)
    weights *= np.sqrt(np.minimum(lengths, 1)) * np.where(cut_off, RIM_WEIGHT, 1)
    polar = gradient.grey_share[cells] > GREY_SHARE
    edges = Edges(places * 2**number, normals, weights, np.full(len(slopes), number), polar, flanks(1) > SOFT)
    return Level(edges.take(stable), edges), flanks(2)[stable] <= SOFT


def _beside(edges: Edges, others: Edges, number: int, shape: tuple[int, ...], reach: int) -> Flags:
    """Which of the edges lie within `reach` of the level's pixels from one of the others."""
    own, marked = (
        tuple((each.places[:, ::-1] / 2**number).astype(int).clip(0, np.subtract(shape, 1)).T)
        for each in (edges, others)
    )
    marks = np.zeros(shape, np.uint8)
    marks[marked] = 1
    beside: Flags = cv2.dilate(marks, square(2 * reach + 1))[own] > 0
    return beside


def _with_soft_edges(own: Level, sharp: Flags, coarser: Edges, number: int, shape: tuple[int, ...]) -> Level:
    soft = coarser.take(
        (coarser.soft | (coarser.levels > number + 1)) & (coarser.levels <= number + MOST_COARSER_LEVELS)
    )
    soft = soft.take(~_beside(soft, own.stable.take(sharp), number, shape, 1))
    # A soft edge that no coarser level has made sharp stays where it is.
    kept = own.stable.take(sharp | ~_beside(own.stable, soft, number, shape, 2))
    return Level(_joined(kept, soft._replace(weights=2 * soft.weights)), _joined(own.faint, soft))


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
    """Which side of a masked object's outline is lighter depends on what lies behind it."""
    inside = np.pad(mask, 1, mode="edge").view(np.uint8)
    inwards, outwards = (
        cv2.distanceTransform(each, cv2.DIST_L2, 5).clip(max=1e4) for each in (inside, 1 - inside)
    )
    depth = (inwards - outwards)[1:-1, 1:-1]
    band = SILHOUETTE_BAND * math.hypot(*cv2.boundingRect(inside)[2:]) + 2

    def freed(edges: Edges) -> Edges:
        before, own, after = (values_at(depth, edges.places + side * edges.normals) for side in (-2, 0, 2))
        return edges._replace(polar=edges.polar & ~((own < band) & (np.abs(after - before) > 2)))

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
    gradients = [gradient_of(each) for each in smoothed_pyramid(picture, most_levels)]
    levels: list[Level] = []
    coarser_typical = 0.0
    for number in reversed(range(len(gradients))):
        shape = gradients[number].slope.shape
        inside = _inside(example, number, shape)
        typical, noise = _thresholds(gradients[number], inside)
        own, sharp = _own_edges(
            number, gradients, inside, max(typical, COARSER_SHARE * coarser_typical), noise
        )
        coarser_typical = max(typical, COARSER_SHARE * coarser_typical)
        levels.insert(0, _with_soft_edges(own, sharp, levels[0].stable, number, shape) if levels else own)
    if example.mask is not None and any_background:
        levels = _against_any_background(levels, example.mask)
    return levels, colour


def finest_edges(example: Example) -> Edges:
    """The stable edges that an example teaches at its finest, in its own pixels."""
    taught = example.manageable()
    edges, halvings = stable_edges(taught)[0][0].stable, round(math.log2(taught.unit / example.unit))
    return edges._replace(
        places=edges.places * 2**halvings, levels=edges.levels + halvings, weights=edges.weights * 2**halvings
    )
