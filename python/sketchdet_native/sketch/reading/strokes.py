"""Tidies hand-drawn strokes. Strokes that already close exactly are left as they are."""

import numpy as np

from ...errors import InputError
from ...io import limits
from ...io.pen_drawing import Drawing
from ..contour import Contour, is_loop
from ..polyline import (
    Flags,
    Points,
    arc_lengths,
    cross,
    diagonal_of,
    distances,
    length,
    resample,
    runs,
    stretch,
    tangents,
    without_repeats,
)
from .joining import join_gaps, join_meeting

# Lengths are fractions of the drawing's diagonal.
SHORTEST_CONTOUR = 0.04  # A shorter contour is dropped.
LONGEST_OVERSHOOT = 0.07  # The longest tail past a crossing that is cut off.
DOUBLED_DISTANCE = 0.016  # Parallel lines closer than this are one line drawn twice...
DOUBLED_LENGTH = 0.06  # ...if they stay that close for this length, or up to an end.
SAMPLE_SPACING = 0.01  # Between the points at which paths are compared.

MOST_SAMPLES = 1500  # Over all paths. The spacing grows to keep within it.
MOST_CONTOURS = 300  # Only the longest are kept.
PARALLEL_COSINE = 0.9  # Two lines run along each other where their directions have a greater cosine.
DOUBLED_LOOP_SHARE = 0.9  # A loop is a double if this share of it runs along another line.


def stroke_contours(drawing: Drawing, name: str) -> list[Contour]:
    paths = [path for stroke in drawing.strokes if len(path := without_repeats(stroke)) > 1]
    if not paths:
        raise InputError(f"{name}: is blank, it has no line of any length")
    paths = tidy(paths)
    limits.LINE_LENGTH.check(length(paths[0]) / diagonal_of(paths), name)
    return [Contour.from_path(path) for path in paths]


def tidy(paths: list[Points]) -> list[Points]:
    """Paths without doubling, overshoots, gaps and specks, longest first."""
    diagonal = diagonal_of(paths)
    paths = longest_first(join_meeting(paths, diagonal))
    paths = without_doubling(paths, diagonal)
    paths = _without_overshoots(paths, diagonal)
    paths = longest_first(join_gaps(paths, diagonal))
    shortest = min(SHORTEST_CONTOUR * diagonal, length(paths[0]) / 2)
    return [path for path in paths if length(path) >= shortest]


def longest_first(paths: list[Points]) -> list[Points]:
    """The longest paths, sorted. Ties go by position, so the result does not depend on the input's order."""
    return sorted(paths, key=lambda path: (-length(path), *path.min(0), *path.max(0)))[:MOST_CONTOURS]


def _spacing(paths: list[Points], diagonal: float) -> float:
    return max(SAMPLE_SPACING * diagonal, sum(map(length, paths)) / MOST_SAMPLES)


def without_doubling(paths: list[Points], diagonal: float) -> list[Points]:
    """Removes what runs along a longer path, or along an earlier stretch of its own."""
    if len(paths) == 1 and is_loop(paths[0]):
        return paths
    spacing, reach = _spacing(paths, diagonal), DOUBLED_DISTANCE * diagonal
    kept: list[Points] = []
    drawn, directions = np.empty((0, 2)), np.empty((0, 2))
    for path in paths:
        samples = resample(path, spacing)
        heading = tangents(samples, 1, closed=False)
        gaps = distances(samples, drawn)
        doubled = np.count_nonzero(_runs_along(gaps, heading, directions, reach), axis=1) > 0
        if is_loop(path):
            # A loop is a double only if it touches the other line. Otherwise they are two sides of a wall.
            doubled[:] = doubled.mean() > DOUBLED_LOOP_SHARE and _touches(
                samples, drawn, directions, gaps, reach / 8
            )
        else:
            self_gaps = distances(samples, samples)
            behind = np.subtract.outer(np.arange(len(self_gaps)), np.arange(len(self_gaps))) * spacing
            doubled |= (_runs_along(self_gaps, heading, heading, reach) & (behind > 3 * reach)).any(1)
            for start, stop in runs(doubled):
                at_end = start == 0 or stop == len(doubled)
                if stop - start < (min(3, len(doubled)) if at_end else DOUBLED_LENGTH * diagonal / spacing):
                    doubled[start:stop] = False
        kept += _pieces(path, ~doubled)
        drawn = np.concatenate([drawn, samples[~doubled]])
        directions = np.concatenate([directions, heading[~doubled]])
    return kept


def _runs_along(gaps: Points, heading: Points, directions: Points, reach: float) -> Flags:
    along: Flags = (gaps < reach) & (np.abs(heading @ directions.T) > PARALLEL_COSINE)
    return along


def _touches(samples: Points, drawn: Points, directions: Points, gaps: Points, reach: float) -> bool:
    nearest = gaps.argmin(1)
    return bool(np.percentile(np.abs(cross(samples - drawn[nearest], directions[nearest])), 5) < reach)


def _pieces(path: Points, keep: Flags) -> list[Points]:
    """The stretches of a path at whose evenly spaced samples `keep` is set."""
    if keep.all():
        return [path]
    along = arc_lengths(path)
    step = along[-1] / (len(keep) - 1)
    spans = [(start, stop - 1) for start, stop in runs(keep) if keep[start] and stop - start > 1]
    return [stretch(path, along, start * step, end * step) for start, end in spans]


def _without_overshoots(paths: list[Points], diagonal: float) -> list[Points]:
    """Cuts each open path back to a crossing that lies just before its end."""
    if all(map(is_loop, paths)):
        return paths
    spacing = _spacing(paths, diagonal)
    sampled = [resample(path, spacing) for path in paths]
    starts = np.concatenate([samples[:-1] for samples in sampled])
    steps = np.concatenate([samples[1:] - samples[:-1] for samples in sampled])
    trimmed = []
    for path, samples in zip(paths, sampled, strict=True):
        along = arc_lengths(path)
        step = along[-1] / (len(samples) - 1)
        count = int(min(LONGEST_OVERSHOOT * diagonal, along[-1] / 4) / step)
        if count and not is_loop(path):
            head = step * _first_crossing(samples[: count + 1], starts, steps)
            tail = step * _first_crossing(samples[::-1][: count + 1], starts, steps)
            path = stretch(path, along, head, along[-1] - tail) if head or tail else path
        trimmed.append(path)
    return trimmed


def _first_crossing(tail: Points, starts: Points, steps: Points) -> float:
    """How many steps along `tail` it first crosses one of the given steps; 0 if it crosses none."""
    tail_steps = (tail[1:] - tail[:-1])[:, None]
    offsets = starts - tail[:-1, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        across = cross(tail_steps, steps)
        here, there = cross(offsets, steps) / across, cross(offsets, tail_steps) / across
    itself = np.zeros(here.shape, dtype=bool)
    for end in (starts, starts + steps):
        on_tail = distances(tail, end) == 0
        itself |= on_tail[:-1] | on_tail[1:]
    hits = (here >= -0.05) & (here <= 1) & (there >= 0) & (there <= 1) & ~itself
    where = (here + np.arange(len(tail_steps))[:, None])[hits]
    return float(where.min()) if len(where) and where.min() > 0.05 else 0.0
