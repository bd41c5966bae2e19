"""Name the parts of an object's strokes, cutting a stroke at its corners where it draws several."""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..dense import softmax
from ..groups import Groups, describe
from ..loops.shape import Measures
from ..strokes import Indices, Singles, Strokes
from .corners import corners
from .set_network import Network

MIN_SECOND_PART_SHARE = 0.15  # A stroke is cut at its corners if the namer gives a second part this share.
MIN_PIECE_PROBABILITY = 0.6  # A piece takes another name than its stroke's only with this probability.


class Piece(NamedTuple):
    """The points from `start` up to `end` of a canonical stroke."""

    stroke: int
    start: int
    end: int
    part: int


def part_shares(namer: Network, measures: Measures, members: Indices) -> Singles:
    """For each stroke of one object, how much of it is likely to be each part."""
    return softmax(namer(describe(measures, Groups(np.array([0, len(members)]), members))).names)


def whole_pieces(strokes: Strokes, members: Indices, parts: Indices) -> list[Piece]:
    """One piece for each of the strokes `members`, which is the whole stroke."""
    counts = strokes.ends[members] - strokes.starts[members]
    return [
        Piece(i, 0, n, part)
        for i, n, part in zip(members.tolist(), counts.tolist(), parts.tolist(), strict=True)
    ]


def name_pieces(namer: Network, strokes: Strokes, measures: Measures, members: Indices) -> list[Piece]:
    """The object's strokes as runs of one part each."""
    shares = part_shares(namer, measures, members)
    whole = whole_pieces(strokes, members, shares.argmax(1))
    is_likely = shares > MIN_SECOND_PART_SHARE
    pieces, rows = [], []
    for row, (piece, is_mixed) in enumerate(zip(whole, (is_likely.sum(1) > 1).tolist(), strict=True)):
        cuts = [0, *(corners(strokes.stroke(piece.stroke)) if is_mixed else ()), piece.end]
        pieces += [piece._replace(start=start, end=end) for start, end in pairwise(cuts)]
        rows += [row] * (len(cuts) - 1)
    if len(pieces) == len(whole):
        return whole

    stroke, start, end, part = np.array(pieces).T
    first = strokes.starts[stroke]
    cut = Strokes(strokes.points, first + start, np.minimum(first + end + 1, strokes.ends[stroke]))
    shares = part_shares(namer, cut.measure(), np.arange(len(pieces))) * is_likely[rows]
    part = np.where(shares.max(1) > MIN_PIECE_PROBABILITY, shares.argmax(1), part)
    named = [piece._replace(part=number) for piece, number in zip(pieces, part.tolist(), strict=True)]
    runs = [list(run) for _, run in groupby(named, lambda piece: (piece.stroke, piece.part))]
    return [run[0]._replace(end=run[-1].end) for run in runs]
