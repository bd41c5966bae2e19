"""Cuts an outline at its concave points into nearly convex pieces (Das Bhattacharjee and Mittal, §3.1).

Lengths are in the body's cells, and `depth` is each cell's distance from the outside.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..polyline import Numbers, Points, area, cross, length, looped, norms, resample, smooth, turning
from ..raster import Raster, cells_at, padded, square
from .body import DIAGONAL

SPACING = 0.01 * DIAGONAL  # Between the points of the outline.
MOST_POINTS = 360  # On one outline. The spacing grows to keep within it.
# The turn at a point is measured over each of these lengths on either side.
CONCAVITY_REACHES = (0.03 * DIAGONAL, 0.08 * DIAGONAL, 0.16 * DIAGONAL)
CONCAVE_PULL = 0.12 * DIAGONAL  # A cut counts as shorter by this times the concavity at each of its ends.
DIP_REACH = 0.03 * DIAGONAL  # A candidate cut is the best among those whose ends lie this close to its ends.
FLARE = 0.36  # A limb ends where its width grows by this much per unit of outline.
SHORTEST_PART = 0.18 * DIAGONAL  # A piece with less outline than this is not cut off.
LEAST_PROTRUSION = 1.5  # The least ratio of a piece's outline to the length of its cut.
NARROWEST_WEDGE = 3.0  # The least outline between two cuts from one notch, in cut lengths.
TRUNK_WIDTH = 0.72  # A cut longer than this share of the shape's greatest thickness goes through its trunk.
# Such a cut is made only if the smaller side is slender, or is a handle: small, between two sharp notches.
LEAST_SLENDERNESS = 1.6  # The square root of the smaller side's area, over the cut's length.
HANDLE_NOTCH = 0.2  # The least concavity at both ends of a handle, as a share of a half turn.
HANDLE_AREA = 0.3  # The largest handle, as a share of the whole area.
MOST_CONCAVITY = 0.97  # A sharper turn is the tip of a bare stroke, whose sign is arbitrary.


@dataclass(frozen=True)
class Pieces:
    polygons: list[Points]
    cuts: list[tuple[int, int, Points]]  # the pieces on either side, and the two cut points


def cut_outline(border: Points, depth: Raster, convexity: float, most_pieces: int) -> Pieces:
    """Makes the candidate cuts, most salient first, skipping any that would leave too small a piece."""
    path = looped(border if area(border) > 0 else border[::-1])
    perimeter = length(path)
    if perimeter < 2 * SHORTEST_PART or most_pieces < 2:
        return Pieces([border], [])
    outline = resample(path, max(SPACING, perimeter / MOST_POINTS))[:-1]
    spacing = perimeter / len(outline)
    piece_of = np.zeros(len(outline), np.intp)  # The piece that owns the edge from each point to the next.
    corners = [set(range(len(outline)))]
    taken: list[tuple[int, int]] = []

    def pieces_with(first: int, last: int) -> list[int]:
        return [piece for piece, points in enumerate(corners) if first in points and last in points]

    for first, last in _candidates(outline, spacing, depth, convexity):
        if len(corners) == most_pieces:
            break
        for piece in pieces_with(first, last):  # none if the cut crosses an earlier one
            cut_off = piece_of[first:last] == piece
            inside = np.count_nonzero(cut_off)
            outside = np.count_nonzero(piece_of == piece) - inside
            width = float(norms(outline[first] - outline[last]))
            worth_having = min(inside, outside) * spacing >= max(SHORTEST_PART, LEAST_PROTRUSION * width)
            if worth_having and not _leaves_wedge(
                (first, last), taken, len(outline), NARROWEST_WEDGE * width / spacing
            ):
                piece_of[first:last][cut_off] = len(corners)
                corners.append(corners[piece] & set(range(first, last + 1)))
                corners[piece] -= set(range(first + 1, last))
                taken.append((first, last))
    sides = [pieces_with(*cut) for cut in taken]
    return Pieces(
        [outline[sorted(points)] for points in corners],
        [(a, b, outline[list(cut)]) for (a, b), cut in zip(sides, taken, strict=True)],
    )


def _leaves_wedge(cut: tuple[int, int], taken: list[tuple[int, int]], count: int, reach: float) -> bool:
    """Whether an earlier cut starts at the same notch and ends within `reach` points: both are one joint."""

    def apart(a: int, b: int) -> int:
        return min((a - b) % count, (b - a) % count)

    ends = [(a, b) for earlier in taken for a, b in (earlier, earlier[::-1])]
    return any(apart(a, p) <= 2 and apart(b, q) < reach for a, b in ends for p, q in (cut, cut[::-1]))


def _concavity(outline: Points, spacing: float) -> Numbers:
    """How concave the outline is at each point: its inward turn, as a share of a half turn.

    There is a row for each of `CONCAVITY_REACHES`.
    """
    eased = smooth(outline, 0.7, closed=True)
    turns = [turning(eased, max(1, round(reach / spacing)), closed=True) for reach in CONCAVITY_REACHES]
    concavity: Numbers = np.maximum(-np.array(turns), 0) / np.pi
    concavity[concavity > MOST_CONCAVITY] = 0
    return concavity


def _dips(outline: Points, spacing: float, concavity: Numbers, trunk: float) -> tuple[Raster, Raster]:
    """Candidate cuts, as index pairs: across necks and where limbs flare, preferring concave ends."""
    count = len(outline)
    x, y = np.ascontiguousarray(outline.T, dtype=np.float32)
    width = cv2.magnitude(x[:, None] - x, y[:, None] - y)
    index = np.arange(count, dtype=np.float32) * np.float32(spacing)
    around = np.abs(index[:, None] - index)
    around = np.minimum(around, np.float32(count * spacing) - around)
    pull = (np.minimum(concavity, 0.5) * CONCAVE_PULL).astype(np.float32)
    gain = FLARE * around - width + (pull + pull[:, None])
    reach = max(2, round(DIP_REACH / spacing))
    peaks = np.zeros(gain.shape, dtype=bool)
    # A limb that widens slowly has no dip: it ends where it is about to be as thick as the trunk.
    for gains in (gain, gain - np.maximum(width - 0.9 * trunk, 0)):
        wrapped = padded(gains, reach, cv2.BORDER_WRAP)
        peaks |= gains >= cv2.dilate(wrapped, square(2 * reach + 1))[reach:-reach, reach:-reach]
    first, last = np.divmod(np.flatnonzero(peaks), count)
    return first[first < last], last[first < last]


def _candidates(outline: Points, spacing: float, depth: Raster, convexity: float) -> list[tuple[int, int]]:
    """The dips that cross the interior from a concave point, most salient first."""
    concavities = _concavity(outline, spacing)
    trunk = TRUNK_WIDTH * 2 * float(depth.max())
    first, last = _dips(outline, spacing, concavities[:2].max(0), trunk)
    start, across = outline[first], outline[last] - outline[first]
    width = norms(across)
    interior = cells_at(depth, start + np.linspace(0.1, 0.9, 33)[:, None, None] * across).all(0)

    path = looped(outline)
    swept = np.concatenate([[0], np.cumsum(cross(path[:-1], path[1:]) / 2 + spacing / 2)])
    enclosed = swept[last] - swept[first] + cross(outline[last], start) / 2
    smaller = np.minimum(enclosed, swept[-1] - enclosed)
    slenderness = np.sqrt(np.maximum(smaller, 0)) / (width + 0.02 * DIAGONAL)
    concavity = concavities.max(0)
    notch = concavity[first] + concavity[last]
    handle = (concavities[0, [first, last]].min(0) > HANDLE_NOTCH) & (smaller < HANDLE_AREA * swept[-1])
    spares_trunk = (width < trunk) | (slenderness > LEAST_SLENDERNESS) | handle
    # A long limb needs less of a notch than a stump does.
    marked = notch * np.clip(1.5 * slenderness**2, 0.6, 3) >= 1 - convexity
    # `_dips` always peaks halfway round the outline, whatever the shape. So a cut there needs a real notch.
    halfway = np.abs(2 * (last - first) - len(outline)) <= 2
    marked &= ~halfway | (concavities[0, first] + concavities[0, last] >= (1 - convexity) / 2)
    order = np.argsort(-slenderness * (notch + 0.1), kind="stable")
    order = order[(interior & (smaller > 0) & spares_trunk & marked)[order]]
    return list(zip(first[order].tolist(), last[order].tolist(), strict=True))
