"""Read the lines of a scan, photo or screenshot as strokes."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from ..errors import InputError
from ..io.limits import Limit
from ..io.pen_drawing import Drawing
from ..io.photo import PhotoSource, read_pixels, source_name
from ..sketch.polyline import smooth
from ..sketch.raster import Raster, square
from ..sketch.reading.coverage import HALF, find_ink
from ..sketch.reading.joining import join_meeting
from ..sketch.reading.skeleton import branches, thin
from .strokes import Floats, Indices

SPUR_WIDTHS = 1.2  # A dead end shorter than so many line widths comes from thinning.
LEAST_DOT_AREA = 0.6  # In squared line widths. A smaller mark is dirt.
BEND_ARM_WIDTHS = 7  # A bend is measured between chords this long.
LEAST_BEND = np.radians(25)
FORK_GAP_WIDTHS = 6  # A line that ends this near to a bend was meant to meet it.
FILL_WIDTHS = 7  # Ink that is wider than so many lines is a filled area, and is read by its outline.
LEAST_PAPER, LEAST_TINTED = 0.3, 0.005  # Shares of a screenshot that are bare paper, and filled.
LEAST_TINT = 12  # In grey levels.
MARKS = Limit(20_000, "separate marks in a picture of a drawing")


def trace(image: PhotoSource, *, name: str = "image") -> Drawing:
    """The centre lines in a picture of a drawing, in its pixels. A stroke runs from one fork to the next."""
    name = source_name(image, name)
    pixels = read_pixels(image, name=name)
    try:
        ink = find_ink(_without_tints(pixels), name)
    except InputError as error:
        if str(error).startswith(f"{name}: is blank"):
            return Drawing([])
        raise InputError(f"{name}: looks like a photo of things, not of lines on paper or a board") from error
    return Drawing([ink.in_picture(path) for path in _centre_lines(ink.coverage, name)])


def _without_tints(pixels: Raster) -> Raster:
    """A screenshot with its shapes' pale fills turned to paper, so that they are not taken for faint ink."""
    step = max(pixels.shape[:2]) // 200 + 1
    sample = np.atleast_3d(pixels)[::step, ::step]
    paper = np.median(sample, axis=(0, 1))
    is_light_and_flat = paper.min() > HALF and (sample == paper).all(2).mean() > LEAST_PAPER
    if sample.shape[2] == 4 or not is_light_and_flat:
        return pixels
    pixels, side = np.ascontiguousarray(pixels), int(np.clip(max(pixels.shape[:2]) // 40, 15, 61)) | 1
    behind = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, square(side))  # All that is wider than any line.
    if (np.abs(np.atleast_3d(behind)[::step, ::step] - paper) > LEAST_TINT).any(2).mean() < LEAST_TINTED:
        return pixels
    return cv2.divide(pixels, np.maximum(behind, round(HALF)), scale=255)


def _centre_lines(coverage: Raster, name: str) -> list[Floats]:
    ink = (coverage > HALF).view(np.uint8)
    count, marks, boxes, centres = cv2.connectedComponentsWithStats(ink)
    MARKS.check(count, name)
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, 3)
    ridge = depth[(depth >= cv2.dilate(depth, None)) & (depth > 0)]  # type: ignore[call-overload]
    width = 2 * float(np.median(ridge)) if len(ridge) else 1
    if depth.max() > FILL_WIDTHS * width / 2:
        filled = cv2.distanceTransform((depth <= FILL_WIDTHS * width / 2).view(np.uint8), cv2.DIST_L2, 3)
        ink[(filled < FILL_WIDTHS * width / 2) & (depth > width)] = 0
    paths = branches(thin(ink), SPUR_WIDTHS * width + 1)
    # Which way a pen went through a fork is a guess, and a wrong one would tie two objects together. So
    # the paths stop short of forks, and only those join that a dropped spur had parted.
    meeting = Counter(tuple(path[end]) for path in paths for end in (0, -1))
    paths = [
        path[int(meeting[tuple(path[0])] > 2) : len(path) - int(meeting[tuple(path[-1])] > 2)]
        for path in paths
    ]
    paths = [path for path in paths if len(path) > 1]
    paths = join_meeting(paths, max(ink.shape)) if paths else []
    is_dot = boxes[:, cv2.CC_STAT_AREA] >= LEAST_DOT_AREA * width**2
    is_dot[[0, *(marks[int(path[len(path) // 2, 1]), int(path[len(path) // 2, 0])] for path in paths)]] = (
        False
    )
    lines = [smooth(path, 1.5, False) if len(path) > 5 else path for path in paths]
    return [*_cut_at_open_forks(lines, width), *(centres[is_dot, None] + 0.5)]


def _cut_at_open_forks(lines: list[Floats], width: float) -> list[Floats]:
    """Cut a line where it bends just as another line ends: three lines meet there, and one falls short.

    Otherwise an arrow that leaves the open corner of a diamond would be one stroke with the diamond's side.
    """
    arm, reach = max(round(BEND_ARM_WIDTHS * width), 4), FORK_GAP_WIDTHS * width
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
            for bend in np.flatnonzero((turns == sharpest) & (turns > LEAST_BEND)) + arm:
                low, high = tips.searchsorted([points[bend] - reach, points[bend] + reach])
                if bend - cuts[-2] >= arm and (np.abs(tips[low:high] - points[bend]) < reach).any():
                    cuts.insert(-1, int(bend))
        pieces += [line[start : end + 1] for start, end in pairwise(cuts)]
    return pieces


def _render(strokes: Sequence[Floats], side_px: int, width_px: int) -> tuple[Raster, list[Floats]]:
    """A grey picture of strokes whose longer side spans `side_px`, and the strokes in its pixels."""
    points, margin = np.concatenate(strokes), width_px + 8
    corner, extent = points.min(0), np.ptp(points, axis=0)
    scale = side_px / (extent.max() or 1)
    placed = [(stroke - corner) * scale + margin for stroke in strokes]
    picture = np.full((extent[::-1] * scale).astype(int) + 2 * margin, 255, np.uint8)
    sixteenths = [np.rint(16 * (np.r_[stroke[:1], stroke] - 0.5)).astype(np.int32) for stroke in placed]
    cv2.polylines(picture, sixteenths, False, (0,), width_px, cv2.LINE_AA, 4)
    return picture, placed


def scan_size(stroke_count: int, rng: np.random.Generator) -> tuple[int, int]:
    """A plausible side and line width, in pixels, for a picture of so many strokes."""
    return int(min(rng.uniform(45, 125) * max(stroke_count, 5) ** 0.5, 1200)), int(rng.integers(1, 5))


def retrace(strokes: Sequence[Floats], side_px: int, width_px: int) -> tuple[list[Floats], Indices]:
    """The strokes as a scan would give them, in its pixels, and the given stroke that each mostly follows."""
    picture, placed = _render(strokes, side_px, width_px)
    drawn = np.zeros(picture.shape, np.uint16)
    for width in (width_px + 6, width_px):
        for number, stroke in enumerate(placed):
            cv2.polylines(drawn, [np.r_[stroke[:1], stroke].astype(np.int32)], False, (number,), width)
    traced = _centre_lines(255 - picture, "drawing")
    followed = [np.bincount(drawn[tuple(path.astype(int).T[::-1])]).argmax() for path in traced]
    return traced, np.array(followed, np.intp)
