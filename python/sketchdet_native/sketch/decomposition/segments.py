"""Breaks a contour into roughly straight segments (§3.2). Lengths are in the body's cells."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..contour import is_loop
from ..polyline import Points, arc_lengths, points_at, runs, turning
from ..raster import Raster, cells_at
from .body import DIAGONAL

SPACING = 0.005 * DIAGONAL  # Between the samples of a contour.
MOST_SAMPLES = 6000
SHORTEST_SEGMENT = 0.04 * DIAGONAL
CORNER_REACH = 0.03 * DIAGONAL  # The turn at a point is measured over this length on either side.
CORNER_TURN = np.radians(45)  # The least turn at a corner.
LEAST_BOW = 0.014 * DIAGONAL  # A stretch that stays this close to its chord is always straight.
MOST_BOW = 0.036 * DIAGONAL  # It may bow this far if it keeps within the two limits below.
LONGEST_BOWED_CHORD = 0.4 * DIAGONAL
MOST_SWERVE = np.radians(24)  # Between the chord and the stretch's direction at any point.


@dataclass(frozen=True)
class Span:
    """A segment as arc lengths along its contour. On a closed contour, the last runs past the start."""

    start: float
    end: float
    region: int
    outer: bool


def split(path: Points, labels: Raster, rim: Raster, coarseness: float) -> list[Span]:
    """Breaks at cut points, then at corners, then wherever a stretch still bows too much."""
    closed = is_loop(path)
    along = arc_lengths(path)
    count = min(max(4, round(along[-1] / SPACING)), MOST_SAMPLES)
    step = along[-1] / count
    samples = points_at(path, along, np.arange(count + 1) * step)
    shortest = int(np.ceil(SHORTEST_SEGMENT * coarseness / step))
    reach = max(1, min(round(CORNER_REACH / step), count // 8))
    turn = np.abs(turning(samples[:-1] if closed else samples, reach, closed))
    regions, outer = cells_at(labels, samples), cells_at(rim, samples)

    breaks = [] if closed else [0, count]
    free = np.ones(len(turn), dtype=bool)
    if not closed:
        free[:shortest] = free[max(0, count - shortest + 1) :] = False
    window = np.arange(1 - shortest, shortest)
    for place in [*_changes(regions, turn, shortest, reach), *_corners(turn)]:
        if free[place] and count >= 2 * shortest:
            breaks.append(place)
            free[(place + window) % len(free)] = False
    breaks.sort()
    if closed:
        breaks = breaks or [0]
        breaks.append(breaks[0] + count)
        samples, regions, outer = (
            np.concatenate([values[:-1], values]) for values in (samples, regions, outer)
        )
    ends = [breaks[0]]
    for first, last in pairwise(breaks):
        ends += _straight_ends(samples, first, last, shortest, coarseness)

    where = _on_vertices(np.array(ends) * step, along, step)
    if closed:
        where[-1] = where[0] + along[-1]
    return [
        Span(start, end, int(np.bincount(regions[a : b + 1]).argmax()), bool(2 * outer[a:b].sum() >= b - a))
        for (a, b), (start, end) in zip(pairwise(ends), pairwise(where), strict=True)
    ]


def _changes(regions: Raster, turn: Points, shortest: int, reach: int) -> list[int]:
    """The samples where the contour enters another part and stays there, moved to any corner nearby."""
    lasting = [(start, stop) for start, stop in runs(regions) if stop - start >= shortest // 2 or start == 0]
    places = []
    for (before, stop), (start, _) in pairwise(lasting):
        if regions[before] != regions[start]:
            near = ((stop + start) // 2 + np.arange(-reach, reach + 1)) % len(turn)
            places.append(int(near[turn[near].argmax() if turn[near].max() > CORNER_TURN / 2 else reach]))
    return places


def _corners(turn: Points) -> list[int]:
    """The indices of the samples at corners, sharpest first."""
    turn = np.round(turn, 6)
    around = np.concatenate([turn[-1:], turn, turn[:1]])
    peaks = np.flatnonzero((turn > CORNER_TURN) & (turn >= around[:-2]) & (turn >= around[2:]))
    corners: list[int] = peaks[np.argsort(-turn[peaks], kind="stable")].tolist()
    return corners


def _straight_ends(samples: Points, first: int, last: int, shortest: int, coarseness: float) -> list[int]:
    """The ends of the pieces that a stretch falls into when split at its farthest point from the chord."""
    ends, pending = [], [(first, last)]
    while pending:
        first, last = pending.pop()
        if last - first >= 2 * shortest:
            offsets = samples[first : last + 1] - samples[first]
            places = (offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(-1j * np.arctan2(*offsets[-1, ::-1]))
            chord = places[-1].real
            swerve = np.abs(np.angle(places[shortest:] - places[:-shortest])).max()
            bow = np.abs(places - np.minimum(np.maximum(places.real, 0), chord))
            if bow.max() > coarseness * (
                LEAST_BOW if swerve > MOST_SWERVE or chord > LONGEST_BOWED_CHORD else MOST_BOW
            ):
                middle = first + shortest + int(bow[shortest : len(bow) - shortest].argmax())
                pending += [(middle, last), (first, middle)]
                continue
        ends.append(last)
    return ends


def _on_vertices(where: Points, along: Points, step: float) -> list[float]:
    """Moves each break to the nearest vertex within a step, so that a polygon's corners stay exact."""
    vertices = np.concatenate([along[:-1], along + along[-1]])
    after = np.clip(vertices.searchsorted(where), 1, len(vertices) - 1)
    nearest = vertices[after - (where - vertices[after - 1] < vertices[after] - where)]
    moved: list[float] = np.where(np.abs(nearest - where) <= step, nearest, where).tolist()
    return moved
