"""Judges refined fits in both directions: what the model has that the photo lacks, and the reverse.

Both are shares of edge length. Their weighted sum is the mismatch, with which the score falls steeply, so
that a look-alike stands apart. A hidden part would then score nothing. So each fit is also judged without
each of many regions that something might cover, at a price that grows only with the region's share of the
model.
"""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Flags, Floats
from ...backends.structs import Clutter, Profiles
from .covers import CLUTTER_CELLS
from .model import ExactModel
from .settings import FIT
from .tables import Resolution

# An edge is in its place within this share of the diagonal, but within these pixels, and missing at twice
# that.
TOLERANCE, TOLERANCE_PX = 0.003, (0.7, 1.7)
INK_TOLERANCE_PX = 1.3  # At least: pens and rasters differ.
SKEWS = (0.5, 0.9)  # Tangents of the angles at which an edge starts to be, and is, another one.
FADED = 0.2  # An edge is missing below this share of its expected slope, and whole from twice that.
SOLID_FADED = 0.04  # For a drawn solid, of its mean slope: what lies behind it may be of any tone.
CLUTTER_SLOPE = 0.35  # Of the object's mean slope. Fainter edges are no clutter.
CLUTTER_WEIGHT = 0.65
NEIGHBOURS_WEIGHT = 0.04  # Of edges around the object, where its example has none. It only breaks ties.
SOLID_CLUTTER = 0.1  # The most mismatch from a drawn solid's surface, of which its drawing says nothing.
HALF_MISMATCH, STEEPNESS = (
    0.24,
    1.4,
)  # The mismatch that scores 0.5, and the power with which the score falls.
HIDDEN_POWER = 0.85  # A partly hidden object scores at most this power of its share in view.
HOLLOW_SHARE = 0.4  # What is left of a solid's score in line art if it is not filled.
HOPELESS = 0.49  # Below this score by coverage alone, clutter is not sought unless weak fits are wanted.

# In line art, a simple mark turns up by chance, so the mismatch that it may have grows with its edges'
# length.
INK_HALF_MISMATCH, INK_STEEPNESS, INK_AMPLE_PX = 0.36, 1.1, 300
TOUCHING_WEIGHT = 0.15  # Of a line's side that other ink, or a thicker pen, has covered.
FILLED_WEIGHT = 1.75  # Of an edge where the model is hollow and the photo filled.
SURROUNDINGS_WEIGHT, USUAL_SURROUNDINGS = (
    1.25,
    0.18,
)  # A mark amid other marks is more likely a piece of them.

# Real parts of one kind differ in their fine edges, and agree in their tones. That alone earns up to this
# score...
ALIKE_SCORE = 0.75
ALIKE_CORRELATIONS = (0.45, 0.97)  # ...between these correlations...
ALIKE_COVERAGES = (0.1, 0.3)  # ...if at least some edges agree too.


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


def _score(mismatch: Floats, half: float | Floats, steepness: float) -> Floats:
    scores: Floats = 1 / (1 + (mismatch / half) ** steepness)
    return scores


def edge_credit(found: Profiles, points: Resolution, solid: bool, tolerance: float) -> tuple[Floats, Floats]:
    """How well each point's edge shows, from 0 to 1; and each fit's mean slope."""
    credit = _ramp(np.abs(found.offset), 2 * tolerance, tolerance) * _ramp(found.skew, SKEWS[1], SKEWS[0])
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


def by_likeness(correlations: Floats, coverage: Floats) -> Floats:
    """What a fit scores at least."""
    edges = _ramp(coverage, *ALIKE_COVERAGES) * (0.8 + 0.2 * coverage)
    scores: Floats = ALIKE_SCORE * _ramp(correlations, *ALIKE_CORRELATIONS) * edges
    return scores


def _middle_tone(found: Profiles, credit: Floats) -> Floats:
    """Halfway between the two sides of each fit's edges, as a column."""
    middle: Floats = (credit * (found.ahead + found.behind)).sum(axis=1) / (2 * credit.sum(axis=1) + 1e-6)
    return middle[:, None]


def _missing_ink(found: Profiles, credit: Floats, may_touch: Flags, ink: int) -> Floats:
    """Ink only adds: a line may run into other ink, and nothing hides it."""
    inked = ((found.ahead if ink > 0 else found.behind) - _middle_tone(found, credit)) * ink < 0
    weights = np.where(may_touch, TOUCHING_WEIGHT, FILLED_WEIGHT).astype(np.float32)
    missing: Floats = ((1 - credit) * np.where(inked, weights, 1)).mean(axis=1, keepdims=True)
    return missing


def _hollow(
    model: ExactModel,
    pyramid: Any,
    level: int,
    poses: Floats,
    found: Profiles,
    credit: Floats,
    ink: int,
    threads: int,
) -> Flags:
    """Whether the inside of each solid is paper, so that its edges are those of lines."""
    assert model.tones
    inside = model.tones.read(pyramid, level, poses, threads)
    hollow: Flags = ((inside - _middle_tone(found, credit)) * ink > 0).mean(axis=1) > 0.5
    return hollow


def judge(
    model: ExactModel,
    index: int,
    pyramid: Any,
    level: int,
    poses: Floats,
    scales: Floats,
    correlations: Floats,
    ink: int,
    weak: bool,
    threads: int,
) -> Verdicts:
    """Judges fits at a level of the pyramid, by resolution `index` of the model.

    `scales` are their pixels of the photo per model unit, `correlations` those of their tones, and `ink` is
    what `line_art.ink_of` says of the photo.
    """
    points, kernels, solid = model.resolutions[index], model.kernels, model.kind == "solid"
    lengths = scales * (model.lengths[index] / 2**level)
    tolerance = TOLERANCE * model.diagonal / points.pixel
    tolerance = min(
        max(tolerance, INK_TOLERANCE_PX if ink and not solid else TOLERANCE_PX[0]), TOLERANCE_PX[1]
    )
    found = kernels.measure_edges(model.edges, index, pyramid, level, poses, 1.2 * tolerance, threads)
    credit, slope = edge_credit(found, points, solid, tolerance)
    total = credit.sum(axis=1) + 1e-6
    coverage = total / len(points.x)
    residual = np.sqrt((credit * (found.offset * points.step) ** 2).sum(axis=1) / total) * 2**level

    half: float | Floats
    if ink and not solid:
        missing = (
            _missing_ink(found, credit, model.may_touch(index, ink), ink)
            if model.polar
            else 1 - coverage[:, None]
        )
        half, steepness = INK_HALF_MISMATCH * np.minimum(lengths / INK_AMPLE_PX, 1)[:, None], INK_STEEPNESS
        in_view, price = np.ones((CLUTTER_CELLS**2, 1), np.float32), np.ones(1)
    else:
        covers = model.covers(index)
        missing, half, steepness = (1 - credit) @ covers.points, HALF_MISMATCH, STEEPNESS
        in_view, price = covers.cells, covers.shares**HIDDEN_POWER
    hopeful = (_score(missing, half, steepness) * price).max(axis=1) > (0 if weak else HOPELESS)
    at_least = by_likeness(correlations, coverage)
    hopeful |= at_least > HOPELESS
    edges = Clutter(np.zeros((len(poses), CLUTTER_CELLS**2), np.float32), coverage * lengths, 0 * coverage)
    sought = kernels.find_clutter(
        model.edges, index, pyramid, level, poses[hopeful], CLUTTER_SLOPE * slope[hopeful], threads
    )
    for column, values in zip(edges, sought, strict=True):
        if not solid or column is not edges.explained:  # A solid's outline lies outside its zone.
            column[hopeful] = values
    whole = edges.explained / coverage + 1e-6
    clutter = edges.unexplained / (whole + edges.unexplained.sum(axis=1))[:, None]
    surplus = CLUTTER_WEIGHT * (clutter @ in_view)
    around = edges.surrounding / (whole + edges.surrounding)
    if not solid:
        surplus += NEIGHBOURS_WEIGHT * around[:, None]
    if ink and not solid:
        surplus += SURROUNDINGS_WEIGHT * np.maximum(around - USUAL_SURROUNDINGS, 0)[:, None]
    elif solid:
        surplus = SOLID_CLUTTER * np.tanh(surplus / SOLID_CLUTTER)
    scores = np.maximum((_score(missing + surplus, half, steepness) * price).max(axis=1), at_least)
    if ink and solid and model.tones:
        scores *= np.where(
            _hollow(model, pyramid, level, poses, found, credit, ink, threads), HOLLOW_SHARE, 1
        )
    explained = edges.explained * coverage if ink else lengths
    return Verdicts(scores, coverage, clutter.sum(axis=1), residual, explained * 2**level, credit > 0.5)
