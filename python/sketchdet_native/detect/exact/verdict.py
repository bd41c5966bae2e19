"""Judges refined fits in both directions: what the model has that the photo lacks, and the reverse.

Both are shares of edge length. Their weighted sum is the mismatch, with which the score falls steeply, so
that a look-alike stands apart. A hidden part would then score nothing. So each fit is also judged without
each of many regions that something might cover, at a price that grows only with the region's share of the
model.
"""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Flags, Floats, product
from ...backends.structs import Profiles
from .covers import CLUTTER_CELLS, Covers
from .model import ExactModel
from .poses import scales_of
from .settings import FIT
from .tables import Resolution

# An edge is in its place within this share of the diagonal, but within these pixels, and missing at twice
# that.
TOLERANCE, TOLERANCE_PX = 0.003, (0.7, 1.7)
INK_TOLERANCE_PX = 1.3  # At least: pens and rasters differ.
SKEWS = (0.5, 0.9)  # Tangents of the angles at which an edge starts to be, and is, another one.
FADED = 0.2  # An edge is missing below this share of its expected slope, and whole from twice that.
SOLID_FADED = 0.04  # For a drawn solid, of its mean slope: what lies behind it may be of any tone.
# A point borders a solid if one side is this near to its tone, as a share of the other side's distance...
BODY_LEAKS = (0.4, 0.2)
PLAIN_SOLID = 0.95  # ...which is asked only below this coverage by gradients.
CLUTTER_SLOPE = 0.35  # Of the object's mean slope. Fainter edges are no clutter.
CLUTTER_WEIGHT = 0.65
NEIGHBOURS_WEIGHT = 0.04  # Of edges around the object, where its example has none. It only breaks ties.
HIDDEN_SOLID_CLUTTER = 0.2  # Half an outline around clutter is chance.
SOLID_CLUTTER = 0.1  # The most mismatch from a drawn solid's surface, of which its drawing says nothing.
HALF_MISMATCH, STEEPNESS = (
    0.24,
    1.4,
)  # The mismatch that scores 0.5, and the power with which the score falls.
# A model tells less if its edges are shorter than this, or than so many times its diagonal. Chance then
# matches it more easily, and it may lack less.
AMPLE_PX, AMPLE_WINDING, LEAST_TELLING = 200, 1.8, 0.3
HIDDEN_POWER = 0.75  # A partly hidden object scores at most this power of its share in view.
# Any bar looks like a slender part with one end hidden, so it costs to lack more than this of the other end.
USUAL_LOST_ENDS, ENDLESS_WEIGHT = 0.4, 0.5
# A solid's edges may be those of thin lines: each has its opposite two pixels away, or in line art the inside
# is paper. This share of its score is then left.
LINE_SOFTNESS, HOLLOW_SHARE = -0.2, 0.4
PAPER_SLACK = 0.1  # Of the contrast along the outline. A pale solid differs from the paper by more.
HOPELESS = 0.49  # Below this score by coverage alone, clutter is not sought unless weak fits are wanted.

# In line art, a simple mark turns up by chance, so the mismatch that it may have grows with its edges'
# length.
INK_HALF_MISMATCH, INK_STEEPNESS, INK_AMPLE_PX = 0.36, 1.1, 300
TOUCHING_WEIGHT = 0.15  # Of a line's side that other ink, or a thicker pen, has covered.
HOLLOWED_WEIGHT, USUAL_CLUTTER = 2.0, 0.28  # More clutter than this is a hollow where the model is filled.
FILLED_WEIGHT = 1.75  # Of an edge where the model is hollow and the photo filled.
# Of the half mismatch. Marks that a crop's border cuts go on beyond it, which cannot fail a perfect match.
MOST_CROWDING = 0.9
SURROUNDINGS_WEIGHT, USUAL_SURROUNDINGS = (
    1.25,
    0.18,
)  # A mark amid other marks is more likely a piece of them.

# Real parts of one kind differ in their fine edges, and agree in their tones. That alone earns up to this
# score...
ALIKE_SCORE = 0.75
ALIKE_CORRELATIONS = (0.45, 0.97)  # ...between these correlations...
ALIKE_NEARBY = (0.2, 0.45)  # ...if this share of the edges are at least within reach.
# Blobs correlate by chance. The range starts here for a model that tells little, or is seen at a size that
# differs from its example's by these logarithms.
DOUBTED_CORRELATION, ALIKE_SIZES = 0.85, (0.15, 0.4)


class Verdicts(NamedTuple):
    scores: Floats
    coverage: Floats
    clutter: Floats
    residual: Floats  # In the photo's pixels.
    # Pixels of edge that it accounts for: the model's or, in line art, the photo's less what is missing.
    explained: Floats
    seen: Flags  # (fit, point)


def _ramp(values: Floats, none: float | Floats, whole: float | Floats) -> Floats:
    shares: Floats = (values - none) / (whole - none)
    return np.minimum(np.maximum(shares, 0, out=shares), 1, out=shares)


def _borders_the_body(found: Profiles, credit: Floats) -> Floats:
    """How plainly each point has a solid's even tone on one side, and another on the other.

    That holds also where a busy ground bends the edge's gradient.
    """
    sides, weights = (
        np.stack([found.behind, found.ahead]),
        credit / (credit.sum(axis=1, keepdims=True) + 1e-6),
    )
    bodies = (sides * weights).sum(axis=2, keepdims=True)
    inner = (np.abs(sides - bodies) * weights).sum(axis=2).argmin(axis=0)
    body = bodies[inner, np.arange(len(credit))]
    nearer, farther = np.sort(np.abs(sides - body), axis=0)
    return _ramp(nearer / (farther + 1e-6), *BODY_LEAKS)


def edge_credit(found: Profiles, points: Resolution, solid: bool, tolerance: float) -> tuple[Floats, Floats]:
    """How well each point's edge shows, from 0 to 1; and each fit's mean slope."""
    credit = _ramp(np.abs(found.offset), 2 * tolerance, tolerance) * _ramp(found.skew, SKEWS[1], SKEWS[0])
    if solid and (credit.mean(axis=1) < PLAIN_SOLID).any():
        near = _ramp(np.abs(found.offset), 2 * tolerance, tolerance) * (
            credit.mean(axis=1, keepdims=True) < PLAIN_SOLID
        )
        credit = np.maximum(credit, near * _borders_the_body(found, credit))
    total = (credit * found.slope).sum(axis=1, keepdims=True)
    slope = total / (credit.sum(axis=1, keepdims=True) + 1e-6)
    if solid:
        faded = SOLID_FADED * slope
    else:
        faded = (
            FADED * total / ((credit * points.contrast).sum(axis=1, keepdims=True) + 1e-6) * points.contrast
        )
    faded = np.maximum(faded, 0.75 * FIT.faintest_slope)
    return credit * _ramp(found.slope, faded, 2 * faded), slope[:, 0]


def _by_likeness(
    correlations: Floats, found: Profiles, coverage: Floats, telling: Floats, scales: Floats
) -> Floats:
    """What a fit scores at least."""
    if correlations.max() <= ALIKE_CORRELATIONS[0]:  # As for every drawing, which has no tones.
        return np.zeros(len(correlations), np.float32)
    nearby = ((found.skew < SKEWS[0]) & (found.slope > FIT.faintest_slope)).mean(axis=1)
    doubt = np.maximum(1 - telling, _ramp(np.abs(np.log(scales)), *ALIKE_SIZES))
    least, greatest = ALIKE_CORRELATIONS
    tones = _ramp(correlations, least + (DOUBTED_CORRELATION - least) * doubt, greatest)
    scores: Floats = ALIKE_SCORE * tones * _ramp(nearby, *ALIKE_NEARBY) * (0.8 + 0.2 * coverage)
    return scores


def _middle_tone(found: Profiles, credit: Floats) -> Floats:
    """Halfway between the two sides of each fit's edges, as a column."""
    middle: Floats = (credit * (found.ahead + found.behind)).sum(axis=1) / (2 * credit.sum(axis=1) + 1e-6)
    return middle[:, None]


class _Rule(NamedTuple):
    """How mismatch becomes a score. Arrays are (fit, cover), or broadcast to that."""

    missing: Floats
    in_view: Floats  # (clutter cell, cover)
    half: Floats
    steepness: float
    price: Floats

    def scores(self, surplus: Floats | float) -> Floats:
        scores: Floats = (self.price / (1 + ((self.missing + surplus) / self.half) ** self.steepness)).max(
            axis=1
        )
        return scores


def _line_art_rule(
    found: Profiles, credit: Floats, may_touch: Flags | None, lengths: Floats, ink: int
) -> _Rule:
    """Ink only adds: a line may run into other ink, and nothing hides it."""
    missing = 1 - credit
    if may_touch is not None:
        inked = ((found.ahead if ink > 0 else found.behind) - _middle_tone(found, credit)) * ink < 0
        missing *= np.where(inked, np.where(may_touch, TOUCHING_WEIGHT, FILLED_WEIGHT).astype(np.float32), 1)
    half = INK_HALF_MISMATCH * np.minimum(lengths / INK_AMPLE_PX, 1)[:, None]
    return _Rule(
        missing.mean(axis=1, keepdims=True), np.ones((CLUTTER_CELLS**2, 1)), half, INK_STEEPNESS, np.ones(1)
    )


def _photo_rule(credit: Floats, covers: Covers, telling: Floats, ends: Floats | None) -> _Rule:
    """`ends` is how squarely each point faces along a slender model."""
    half, price = (
        HALF_MISMATCH * (1 + telling[:, None]) / 2,
        covers.shares ** (HIDDEN_POWER / telling[:, None]),
    )
    missing = covers.mean_in_view(1 - credit)
    if ends is not None:
        lost = covers.mean_in_view((1 - credit) * ends) / (covers.mean_in_view(ends[None]) + 1e-6)
        missing += ENDLESS_WEIGHT * np.maximum(lost - USUAL_LOST_ENDS, 0) * (covers.shares < 1)
    return _Rule(missing, covers.cells, half, STEEPNESS, price)


def judge(
    model: ExactModel,
    index: int,
    pyramid: Any,
    level: int,
    poses: Floats,
    correlations: Floats,
    ink: int,
    weak: bool,
    threads: int,
) -> Verdicts:
    """Judges fits at a level of the pyramid, by resolution `index` of the model.

    `correlations` are those of their tones, and `ink` is what `line_art.ink_of` says of the photo. Unless
    `weak`, a fit that cannot be sure gets only a bound on its score.
    """
    points, kernels, solid = model.resolutions[index], model.kernels, model.kind == "solid"
    scales, marks = scales_of(poses), bool(ink) and not solid
    lengths = scales * (model.lengths[index] / 2**level)
    tolerance = max(TOLERANCE * model.diagonal / points.pixel, INK_TOLERANCE_PX if marks else TOLERANCE_PX[0])
    tolerance = min(tolerance, TOLERANCE_PX[1])
    found = kernels.measure_edges(model.edges, index, pyramid, level, poses, 1.2 * tolerance, threads)
    credit, slope = edge_credit(found, points, solid, tolerance)
    total = credit.sum(axis=1) + 1e-6
    coverage = total / len(points.x)
    residual = np.sqrt((credit * (found.offset * points.step) ** 2).sum(axis=1) / total) * 2**level

    winding = min(model.lengths[index] / model.diagonal / AMPLE_WINDING, 1)
    telling = np.maximum(np.minimum(lengths / AMPLE_PX, 1) * winding, LEAST_TELLING)
    if marks:
        rule = _line_art_rule(
            found, credit, model.may_touch(index, ink) if model.polar else None, lengths, ink
        )
    else:
        ends = None if model.axis is None else (points.normals @ model.axis) ** 2
        rule = _photo_rule(credit, model.covers(index), telling, ends)
    at_least = _by_likeness(correlations, found, coverage, telling, scales / model.own_scale)
    hopeful = np.maximum(rule.scores(0), at_least) > (0 if weak else HOPELESS)
    edges = kernels.find_clutter(
        model.edges, index, pyramid, level, poses[hopeful], CLUTTER_SLOPE * slope[hopeful], threads
    )
    unexplained, surrounding = np.zeros((len(poses), CLUTTER_CELLS**2), np.float32), np.zeros(len(poses))
    unexplained[hopeful], surrounding[hopeful], explained = (
        edges.unexplained,
        edges.surrounding,
        coverage * lengths,
    )
    if not solid:  # A solid's outline lies outside its zone.
        explained[hopeful] = edges.explained
    whole = explained / coverage + 1e-6
    clutter = unexplained / (whole + unexplained.sum(axis=1))[:, None]
    surplus, around = (
        CLUTTER_WEIGHT * product(clutter, rule.in_view),
        (surrounding / (whole + surrounding))[:, None],
    )
    if solid:
        most = np.where(rule.price < 1, HIDDEN_SOLID_CLUTTER, SOLID_CLUTTER)
        surplus = most * np.tanh(surplus / most)
    else:
        crowding = NEIGHBOURS_WEIGHT * around + marks * SURROUNDINGS_WEIGHT * np.maximum(
            around - USUAL_SURROUNDINGS, 0
        )
        surplus += np.minimum(crowding, MOST_CROWDING * rule.half) if points.is_cut else crowding
        surplus += marks * HOLLOWED_WEIGHT * np.maximum(clutter.sum(axis=1, keepdims=True) - USUAL_CLUTTER, 0)
    scores = np.maximum(rule.scores(surplus), at_least)
    if solid:
        hollow = (credit * found.softness).sum(axis=1) / total < LINE_SOFTNESS
        if ink and model.tones:
            sides = np.concatenate([found.ahead, found.behind], axis=1) * ink
            inkiest, palest = np.quantile(sides, (0.1, 0.9), axis=1, keepdims=True)
            paper = model.tones.read(pyramid, level, poses, threads) * ink > palest - PAPER_SLACK * (
                palest - inkiest
            )
            hollow |= paper.mean(axis=1) > 0.5
        scores *= np.where(hollow, HOLLOW_SHARE, 1)
    explained = explained * coverage if ink else lengths
    return Verdicts(scores, coverage, clutter.sum(axis=1), residual, explained * 2**level, credit > 0.5)
