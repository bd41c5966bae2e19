"""Cuts an outline at its concave points into nearly convex pieces (Das Bhattacharjee and Mittal, §3.1).

Lengths are in the body's cells.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from .body import DIAGONAL, cells_at
from .polyline import (
    Indices,
    Numbers,
    Points,
    Raster,
    area,
    cross,
    distances,
    length,
    looped,
    resample,
    smooth,
    turning,
)

SPACING = 0.01 * DIAGONAL
MOST_POINTS = 360
CONCAVITY_REACHES = (0.03 * DIAGONAL, 0.08 * DIAGONAL)
SHORTEST_PART = 0.2 * DIAGONAL  # of outline; a smaller piece stays with its neighbour
FLARE = 0.3  # a limb ends where its width grows by this much per unit of outline
LEAST_PROTRUSION = 1.5  # a piece's outline over the length of its cut


@dataclass(frozen=True)
class Pieces:
    polygons: list[Points]
    cuts: list[tuple[int, int, Points]]  # the pieces on either side, and the two cut points


def cut_outline(border: Points, shape: Raster, convexity: float, most_pieces: int) -> Pieces:
    """Takes the candidate cuts, most salient first, while each leaves two pieces worth having."""
    path = looped(border if area(border) > 0 else border[::-1])
    perimeter = length(path)
    if perimeter < 2 * SHORTEST_PART or most_pieces < 2:
        return Pieces([border], [])
    outline = resample(path, max(SPACING, perimeter / MOST_POINTS))[:-1]
    spacing = perimeter / len(outline)
    piece_of = np.zeros(len(outline), np.intp)  # of the edge that leaves each point
    corners = [np.arange(len(outline))]
    taken: list[tuple[int, int]] = []
    for first, last in _candidates(outline, spacing, shape, convexity):
        if len(corners) == most_pieces:
            break
        if any(a < first < b < last or first < a < last < b for a, b in taken):
            continue
        piece = next(k for k, points in enumerate(corners) if first in points and last in points)
        inside = np.count_nonzero(piece_of[first:last] == piece)
        outside = np.count_nonzero(piece_of == piece) - inside
        width = float(np.hypot(*(outline[first] - outline[last])))
        if min(inside, outside) * spacing < max(SHORTEST_PART, LEAST_PROTRUSION * width):
            continue
        points = corners[piece]
        corners[piece] = points[(points <= first) | (points >= last)]
        piece_of[first:last][piece_of[first:last] == piece] = len(corners)
        corners.append(points[(points >= first) & (points <= last)])
        taken.append((first, last))
    cuts = []
    for first, last in taken:
        sides = [k for k, points in enumerate(corners) if first in points and last in points]
        cuts.append((sides[0], sides[1], outline[[first, last]]))
    return Pieces([outline[points] for points in corners], cuts)


def _concavity(outline: Points, spacing: float) -> Numbers:
    """One less the convexity ratio: the share of a half disc that the shape takes from the outside."""
    eased = smooth(outline, 0.7, closed=True)
    turns = [turning(eased, max(1, round(reach / spacing)), closed=True) for reach in CONCAVITY_REACHES]
    concavity: Numbers = np.maximum(-np.min(turns, 0), 0) / np.pi
    return concavity


def _candidates(outline: Points, spacing: float, shape: Raster, convexity: float) -> list[tuple[int, int]]:
    """Pairs of outline points: dips in the distance across the interior, drawn towards concave points."""
    count = len(outline)
    concavity = _concavity(outline, spacing)
    width = distances(outline.astype(np.float32), outline.astype(np.float32))
    index = np.arange(count, dtype=np.float32)
    around = np.abs(index[:, None] - index)
    around = np.minimum(around, count - around) * np.float32(spacing)
    pull = (np.minimum(concavity, 0.5) * 0.12 * DIAGONAL).astype(np.float32)
    gain = FLARE * around - width + pull + pull[:, None]
    reach = max(2, round(0.03 * DIAGONAL / spacing))
    wrapped = cv2.copyMakeBorder(gain, reach, reach, reach, reach, cv2.BORDER_WRAP)
    best = cv2.dilate(wrapped, np.ones((2 * reach + 1,) * 2, np.uint8))[reach:-reach, reach:-reach]
    first, last = np.nonzero(
        (gain >= best) & (around >= SHORTEST_PART) & (around >= LEAST_PROTRUSION * width)
    )
    keep = (first < last) & _interior(outline, first, last, shape)
    first, last = first[keep], last[keep]

    swept = np.concatenate([[0], np.cumsum(cross(outline, np.roll(outline, -1, 0)))]) / 2
    enclosed = swept[last] - swept[first] + cross(outline[last], outline[first]) / 2
    smaller = np.maximum(np.minimum(enclosed, swept[-1] - enclosed), 0)
    slenderness = np.sqrt(smaller) / (width[first, last] + 0.02 * DIAGONAL)
    notch = concavity[first] + concavity[last]
    salience = slenderness * (notch + 0.1)
    order = np.argsort(-salience, kind="stable")
    order = order[(notch[order] >= 1 - convexity)]
    return list(zip(first[order].tolist(), last[order].tolist(), strict=True))


def _interior(outline: Points, first: Indices, last: Indices, shape: Raster) -> Raster:
    steps = np.linspace(0.1, 0.9, 33)[:, None, None]
    inside: Raster = cells_at(shape, outline[first] + steps * (outline[last] - outline[first])).all(0)
    return inside
