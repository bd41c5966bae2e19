"""A shape is a closed outline: join the pieces of one, and doubt a piece that stays open."""

from collections.abc import Sequence

import numpy as np

from ..competition import Claim
from ..results import FRAME, SHAPES, SYMBOL
from ..strokes import Floats

CLOSED_CATEGORIES = (*SHAPES, SYMBOL, FRAME)
SECTORS = 16  # Of the directions from the middle of a shape's box.
LEAST_RADIUS = 0.55  # Of the box's half size. Ink nearer to the middle is no part of the outline.
LEAST_FRAME_RADIUS = 0.8  # The same for a frame, whose lanes must not stand in for a missing side.
LEAST_CLOSURE = 0.8  # An outline that has ink in this share of the sectors is whole.
TOUCHING = 0.05  # Of the larger piece's length. Pieces whose boxes are this near may join.
OPEN_WEIGHT = 0.45  # What remains of the score of an outline that is nearly whole.


def close_outlines(claims: Sequence[Claim]) -> list[Claim]:
    """The claims of one reading, with each open piece of a shape joined to a larger one that it touches."""
    shapes = [(claim, _points(claim)) for claim in claims if claim.category in CLOSED_CATEGORIES]
    shapes.sort(key=lambda shape: -np.ptp(shape[1], axis=1).max())
    joined: list[tuple[Claim, Floats]] = []
    for claim, points in shapes:
        is_piece = _closure(points, claim.category) < LEAST_CLOSURE
        for index, (larger, around) in enumerate(joined if is_piece else ()):
            if larger.category == claim.category and _belongs(points, around, claim.category):
                strokes = np.r_[larger.strokes, claim.strokes]
                joined[index] = larger._replace(strokes=strokes, parts=0 * strokes), np.c_[around, points]
                break
        else:
            joined.append((claim, points))
    closed = []
    for claim, points in joined:
        closure = _closure(points, claim.category)
        weight = 1 if closure >= LEAST_CLOSURE else OPEN_WEIGHT * closure
        closed.append(claim._replace(score=claim.score * weight))
    return closed + [claim for claim in claims if claim.category not in CLOSED_CATEGORIES]


def _belongs(piece: Floats, larger: Floats, category: str) -> bool:
    low, high = larger.min(1), larger.max(1)
    reach = TOUCHING * (high - low).max()
    is_within = (piece.min(1) > low - reach).all() and (piece.max(1) < high + reach).all()
    touches = (piece.max(1) > low - reach).all() and (piece.min(1) < high + reach).all()
    return bool(is_within or (touches and _closure(larger, category) < LEAST_CLOSURE))


def _points(claim: Claim) -> Floats:
    """A row of x and a row of y, evenly spaced along each stroke."""
    measures = claim.reading.measures
    centres = np.array([np.asarray(measures.x)[claim.strokes], np.asarray(measures.y)[claim.strokes]])
    samples = np.asarray(measures.outline)[claim.strokes, :2].transpose(1, 0, 2)
    # One stroke around a long thin box has too few samples on the short sides, so more go between them.
    samples = np.concatenate(np.linspace(samples[..., :-1], samples[..., 1:], 4), axis=2)
    return np.asarray((samples + centres[..., None]).reshape(2, -1))


def _closure(points: Floats, category: str) -> float:
    """The share of directions from the middle in which there is outline, once the box is made a square."""
    low, high = points.min(1, keepdims=True), points.max(1, keepdims=True)
    x, y = (2 * points - low - high) / (high - low + 1e-12)
    if category == FRAME:
        is_outline = np.maximum(np.abs(x), np.abs(y)) > LEAST_FRAME_RADIUS
    else:
        is_outline = np.hypot(x, y) > LEAST_RADIUS
    turns = np.arctan2(y, x)[is_outline] / (2 * np.pi)
    return np.count_nonzero(np.bincount((SECTORS * (turns + 1)).astype(int) % SECTORS)) / SECTORS
