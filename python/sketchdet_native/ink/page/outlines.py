"""A diagram's shapes are closed. This joins the pieces of one outline, and lowers an open one's score."""

from collections.abc import Sequence

import numpy as np

from ..competition import Claim
from ..results import FRAME, SHAPES, SYMBOL
from ..strokes import Floats

CLOSED_CATEGORIES = (*SHAPES, SYMBOL, FRAME)
SECTORS = 16  # The directions from the middle of a shape's box are divided into this many sectors.
# Points nearer to the middle than this share of the box's half size are not part of the outline.
MIN_RADIUS_SHARE = 0.55
MIN_FRAME_RADIUS_SHARE = 0.8  # The same for a frame, whose lanes must not stand in for a missing side.
MIN_CLOSURE = 0.8  # An outline is closed if it has points in this share of the sectors.
MAX_JOIN_GAP_SHARE = 0.05  # Pieces may join if their boxes are within this share of the larger one's size.
OPEN_SCORE_FACTOR = 0.45  # An open outline's score is multiplied by this, and by its closure.


def close_outlines(claims: Sequence[Claim]) -> list[Claim]:
    """The claims of one page, with each open piece of a shape joined to a larger one that it touches."""
    shapes = [(claim, _points(claim)) for claim in claims if claim.category in CLOSED_CATEGORIES]
    shapes.sort(key=lambda shape: -np.ptp(shape[1], axis=1).max())
    joined: list[tuple[Claim, Floats]] = []
    for claim, points in shapes:
        is_piece = _closure(points, claim.category) < MIN_CLOSURE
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
        weight = 1 if closure >= MIN_CLOSURE else OPEN_SCORE_FACTOR * closure
        closed.append(claim._replace(score=claim.score * weight))
    return closed + [claim for claim in claims if claim.category not in CLOSED_CATEGORIES]


def _belongs(piece: Floats, larger: Floats, category: str) -> bool:
    """Whether the piece lies within the larger one's box, or touches it while that is still open."""
    low, high = larger.min(1), larger.max(1)
    reach = MAX_JOIN_GAP_SHARE * (high - low).max()
    is_within = (piece.min(1) > low - reach).all() and (piece.max(1) < high + reach).all()
    touches = (piece.max(1) > low - reach).all() and (piece.min(1) < high + reach).all()
    return bool(is_within or (touches and _closure(larger, category) < MIN_CLOSURE))


def _points(claim: Claim) -> Floats:
    """Points along the claim's strokes, as a row of x and a row of y."""
    measures = claim.analysis.measures
    centres = np.array([np.asarray(measures.x)[claim.strokes], np.asarray(measures.y)[claim.strokes]])
    samples = np.asarray(measures.samples)[claim.strokes, :2].transpose(1, 0, 2)
    # One stroke around a long thin box has too few samples on the short sides, so more go between them.
    samples = np.concatenate(np.linspace(samples[..., :-1], samples[..., 1:], 4), axis=2)
    return np.asarray((samples + centres[..., None]).reshape(2, -1))


def _closure(points: Floats, category: str) -> float:
    """The share of directions from the middle in which there is outline, once the box is made a square."""
    low, high = points.min(1, keepdims=True), points.max(1, keepdims=True)
    x, y = (2 * points - low - high) / (high - low + 1e-12)
    if category == FRAME:
        is_outline = np.maximum(np.abs(x), np.abs(y)) > MIN_FRAME_RADIUS_SHARE
    else:
        is_outline = np.hypot(x, y) > MIN_RADIUS_SHARE
    turns = np.arctan2(y, x)[is_outline] / (2 * np.pi)
    return np.count_nonzero(np.bincount((SECTORS * (turns + 1)).astype(int) % SECTORS)) / SECTORS
