"""Thin the ink of a picture to strokes that run from one fork to the next."""

from collections import Counter
from itertools import pairwise

import cv2
import numpy as np

from ...io.limits import Limit
from ...sketch.polyline import smooth
from ...sketch.raster import Raster, padded
from ...sketch.reading.joining import join_meeting
from ...sketch.reading.skeleton import branches, thin
from ..strokes import Floats

# These lengths are in widths of the pen's line.
MAX_SPUR_WIDTHS = 1.2  # A shorter dead end is an artefact of thinning.
BEND_ARM_WIDTHS = 7  # A bend is measured between chords this long.
MAX_FORK_GAP_WIDTHS = 6  # A line that ends this near to a bend was meant to meet it.
MIN_FILL_WIDTHS = 7  # A wider mark is a filled area, and its outline is traced.
MIN_DOT_SQUARE_WIDTHS = 0.6  # A mark of less area is dirt.
MIN_BEND_RADIANS = np.radians(25)
MARKS = Limit(20_000, "separate marks in a picture of a drawing")


def centre_lines(marked: Raster, name: str) -> list[Floats]:
    """The centre lines of the pixels that are 1 in `marked`, as strokes. `name` is for error messages."""
    ink = padded(marked, 1)
    count, marks, boxes, centres = cv2.connectedComponentsWithStats(ink)
    MARKS.check(count, name)
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, 3)
    ridge = depth[(depth >= cv2.dilate(depth, None)) & (depth > 0)]  # type: ignore[call-overload]
    width = 2 * float(np.median(ridge)) if len(ridge) else 1
    if depth.max() > MIN_FILL_WIDTHS * width / 2:
        filled = cv2.distanceTransform((depth <= MIN_FILL_WIDTHS * width / 2).view(np.uint8), cv2.DIST_L2, 3)
        ink[(filled < MIN_FILL_WIDTHS * width / 2) & (depth > width)] = 0
    paths = _joined_between_forks(branches(thin(ink), MAX_SPUR_WIDTHS * width + 1), max(ink.shape))
    is_dot = boxes[:, cv2.CC_STAT_AREA] >= MIN_DOT_SQUARE_WIDTHS * width**2
    is_dot[[0, *(marks[int(path[len(path) // 2, 1]), int(path[len(path) // 2, 0])] for path in paths)]] = (
        False
    )
    lines = [smooth(path, 1.5, False) if len(path) > 5 else path for path in paths]
    return [line - 1 for line in (*_cut_at_open_forks(lines, width), *(centres[is_dot, None] + 0.5))]


def _joined_between_forks(paths: list[Floats], length_px: int) -> list[Floats]:
    """Join paths where exactly two ends meet, as they do where a spur was removed.

    Which way the pen went through a fork would be a guess, and a wrong one would tie two objects together. So
    the paths stop short of forks. The networks are trained with those gaps.
    """
    ends = [(tuple(path[0].tolist()), tuple(path[-1].tolist())) for path in paths]
    meeting = Counter(end for pair in ends for end in pair)
    paths = [
        path[int(meeting[first] > 2) : len(path) - int(meeting[last] > 2)]
        for path, (first, last) in zip(paths, ends, strict=True)
    ]
    paths = [path for path in paths if len(path) > 1]
    return join_meeting(paths, length_px) if paths else []


def _cut_at_open_forks(lines: list[Floats], width: float) -> list[Floats]:
    """Cut a line at a bend where another line ends close by. That is a fork which the pen did not close.

    Otherwise an arrow that leaves the open corner of a diamond would be one stroke with the diamond's side.
    """
    arm, reach = max(round(BEND_ARM_WIDTHS * width), 4), MAX_FORK_GAP_WIDTHS * width
    tips = np.array([line[end] @ (1, 1j) for line in lines if len(line) > arm for end in (0, -1)])
    tips.sort()
    pieces = []
    for line in lines:
        cuts = [0, len(line) - 1]
        if len(line) > 3 * arm:
            points = line @ (1, 1j)
            chords = points[arm:] - points[:-arm]
            turns = np.abs(np.angle(chords[arm:] * chords[:-arm].conj()))
            sharpest = cv2.dilate(turns[None], np.ones((1, 2 * arm + 1), np.uint8))[0]
            for bend in np.flatnonzero((turns == sharpest) & (turns > MIN_BEND_RADIANS)) + arm:
                low, high = tips.searchsorted([points[bend] - reach, points[bend] + reach])
                if bend - cuts[-2] >= arm and (np.abs(tips[low:high] - points[bend]) < reach).any():
                    cuts.insert(-1, int(bend))
        pieces += [line[start : end + 1] for start, end in pairwise(cuts)]
    return pieces
