"""Tells ink from paper in a picture with no margin, such as a letter cut at its box, whose rim is ink."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..polyline import Flags
from ..raster import Raster, borders, padded, rim_of, square

SAMPLE_PX = 400
SLIMMEST_PX = 8  # A narrower picture cannot spare its rim.
# Shares of the way from one tone to the other.
FLAT, ROUGH = 0.05, 0.25  # How far a pixel strays from its tone: in a clean picture, and in a small JPEG.
STEEP = 0.3  # The change around a pixel that lies on an edge.
HAIRLINE = 0.7  # A thin line comes at least this near to its ink's tone.
# Shares of the pixels.
MOSTLY_PAPER = 0.7  # A tone with more of the rim is taken for paper, unless it has the shape of a stroke.
LEAST_FLAT, LEAST_CLEAN = 0.4, 0.95  # Of one of the tones; and that, or on an edge.
FAINTEST_INK = 24  # Grey levels.
LEAST_OPENING = 0.08  # Of a notch's perimeter lies on the frame. A figure that only touches it has less.
EVEN_STROKE = 2.2  # The widest of a stroke over the narrowest.


class _Guess(NamedTuple):
    doubts: int
    depth: float  # Between equal doubts, the thinner tone is the ink.
    ink: Flags
    paper: Raster


def paper_of_tight_crop(pixels: Raster, *, rough: bool = False) -> Raster | None:
    """The paper's colour, if the picture has two tones and one of them is a figure cut at its box."""
    step = math.ceil(max(pixels.shape[:2]) / SAMPLE_PX)
    sample = np.atleast_3d(pixels[::step, ::step]).astype(np.float32)
    colours = sample.reshape(-1, sample.shape[2])
    dark, light = colours[np.argsort(colours.sum(1))[[len(colours) // 50, -1 - len(colours) // 50]]]
    span = float(np.abs(light - dark).max())
    if span < FAINTEST_INK:
        return None
    from_dark, from_light = (np.abs(sample - tone).max(2) / span for tone in (dark, light))
    flat = np.minimum(from_dark, from_light) <= (ROUGH if rough else FLAT)
    steep = cv2.morphologyEx(from_dark, cv2.MORPH_GRADIENT, square(3)) > STEEP
    # The rim is left out: where it is half covered all along, it is neither flat nor steep.
    if (
        min(flat.shape) < 3
        or flat[1:-1, 1:-1].mean() < LEAST_FLAT
        or (flat | steep)[1:-1, 1:-1].mean() < LEAST_CLEAN
    ):
        return None
    is_dark, rim_px = from_dark < from_light, (1 + rough) * (min(flat.shape) > SLIMMEST_PX)
    # It may also fall to the paper's side, and join the notches into one piece.
    inner = np.s_[rim_px : flat.shape[0] - rim_px, rim_px : flat.shape[1] - rim_px]
    guesses = [
        _Guess(_doubts(near) + _doubts(near[inner]), float(_depths(ink).max()), ink, paper)
        for ink, near, paper in [
            (is_dark, from_dark < HAIRLINE, light),
            (~is_dark, from_light < HAIRLINE, dark),
        ]
        if _margin_px(near) <= 1 + rough
    ]
    for guess in sorted(guesses, key=lambda guess: guess[:2]):
        has_lone_figure = len(guesses) == 1 and _pieces(~guess.ink[inner]) < 2
        if _is_notched_stroke(guess.ink) or not (has_lone_figure or rim_of(guess.ink).mean() > MOSTLY_PAPER):
            return guess.paper
    return None


def _margin_px(tone: Flags) -> int:
    """The widest of the four."""
    x, y, width, height = cv2.boundingRect(tone.view(np.uint8))
    return max(x, y, tone.shape[1] - x - width, tone.shape[0] - y - height)


def _doubts(tone: Flags) -> int:
    """Ink reaches every side, and is in fewer pieces than its paper: a U cuts that in three."""
    return _pieces(tone) + (_margin_px(tone) > 1)


def _pieces(tone: Flags) -> int:
    return int(cv2.connectedComponents(tone.view(np.uint8))[0]) - 1


def _depths(tone: Flags) -> Raster:
    return cv2.distanceTransform(padded(tone.view(np.uint8), 1), cv2.DIST_L2, 3)


def _is_notched_stroke(tone: Flags) -> bool:
    """Whether it is one stroke of even width, as an E or an H is, with notches that open on the frame."""
    on_frame = np.count_nonzero(rim_of(~tone))
    notches = borders(padded((~tone).view(np.uint8), 1), cv2.RETR_EXTERNAL)
    if on_frame <= LEAST_OPENING * sum(cv2.arcLength(each, True) for each in notches):
        return False
    depth = _depths(tone)
    narrow = np.percentile(depth[(depth >= cv2.dilate(depth, square(3))) & (depth > 0)], 15)
    return _pieces(tone) == 1 and bool(depth.max() <= EVEN_STROKE * narrow + 1)
