"""Cuts an outline at its concave points into nearly convex pieces (Das Bhattacharjee and Mittal, §3.1).

Lengths are in the body's cells, and `depth` is each cell's distance from the outside.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..polyline import Numbers, Points, area, cross, length, looped, norms, resample, smooth, turning
from ..raster import Raster, cells_at, padded, square
from .body import DIAGONAL

SPACING = 0.01 * DIAGONAL
MOST_POINTS = 360
CONCAVITY_REACHES = (0.03 * DIAGONAL, 0.08 * DIAGONAL, 0.16 * DIAGONAL)
CONCAVE_PULL = 0.12 * DIAGONAL  # the extra cut length that a fully concave end is worth
DIP_REACH = 0.03 * DIAGONAL
FLARE = 0.36  # a limb ends where its width grows by this much per unit of outline
SHORTEST_PART = 0.18 * DIAGONAL  # of outline; a smaller piece stays with its neighbour
LEAST_PROTRUSION = 1.5  # a piece's outline over the length of its cut
WEDGE = 3.0  # the least outline between two cuts from one notch, in cut lengths
TRUNK = 0.72  # a cut longer than this share of the shape's thickness goes through its trunk
SLENDER = 1.6  # ... which is cut only if both sides are this slender: root of area over cut length
HANDLE_NOTCH, HANDLE_AREA = 0.2, 0.3  # ... or if it takes a small side off between two sharp notches


@dataclass(frozen=True)
class Pieces:
    polygons: list[Points]
    cuts: list[tuple[int, int, Points]]  # the pieces on either side, and the two cut points


def cut_outline(border: Points, depth: Raster, convexity: float, most_pieces: int) -> Pieces:
    """Takes the candidate cuts, most salient first, while each leaves two pieces worth having."""
    path = looped(border if area(border) > 0 else border[::-1])
    perimeter = length(path)
    if perimeter < 2 * SHORTEST_PART or most_pieces < 2:
        return Pieces([border], [])
    outline = resample(path, max(SPACING, perimeter / MOST_POINTS))[:-1]
    spacing = perimeter / len(outline)
    piece_of = np.zeros(len(outline), np.intp)  # of the edge that leaves each point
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
                (first, last), taken, len(outline), WEDGE * width / spacing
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
    """One less the convexity ratio: the share of a half disc that the shape takes from the outside.

    There is a row for each of `CONCAVITY_REACHES`.
    """
    eased = smooth(outline, 0.7, closed=True)
    turns = [turning(eased, max(1, round(reach / spacing)), closed=True) for reach in CONCAVITY_REACHES]
    concavity: Numbers = np.maximum(-np.array(turns), 0) / np.pi
    concavity[concavity > 0.97] = 0  # the tip of a bare stroke turns either way
    return concavity


def _dips(outline: Points, spacing: float, concavity: Numbers, trunk: float) -> tuple[Raster, Raster]:
    """Pairs of points where the distance between them dips, or starts to flare, drawn to concave points."""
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
    for each in (gain, gain - np.maximum(width - 0.9 * trunk, 0)):
        wrapped = padded(each, reach, cv2.BORDER_WRAP)
        peaks |= each >= cv2.dilate(wrapped, square(2 * reach + 1))[reach:-reach, reach:-reach]
    first, last = np.divmod(np.flatnonzero(peaks), count)
    return first[first < last], last[first < last]


def _candidates(outline: Points, spacing: float, depth: Raster, convexity: float) -> list[tuple[int, int]]:
    """The dips that cross the interior from a concave point, most salient first."""
    concavities = _concavity(outline, spacing)
    trunk = TRUNK * 2 * float(depth.max())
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
    spares_trunk = (width < trunk) | (slenderness > SLENDER) | handle
    # A long limb needs less of a notch than a stump does.
    marked = notch * np.clip(1.5 * slenderness**2, 0.6, 3) >= 1 - convexity
    # Halfway round the outline the gain peaks of itself, so a cut there needs a notch close by.
    halfway = np.abs(2 * (last - first) - len(outline)) <= 2
    marked &= ~halfway | (concavities[0, first] + concavities[0, last] >= (1 - convexity) / 2)
    order = np.argsort(-slenderness * (notch + 0.1), kind="stable")
    order = order[(interior & (smaller > 0) & spares_trunk & marked)[order]]
    return list(zip(first[order].tolist(), last[order].tolist(), strict=True))
