"""Tells ink from paper in a picture with no margin, such as a letter cut at its box, whose rim is ink."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..polyline import Flags
from ..raster import Raster, borders, padded, rim_of, square

SAMPLE_PX = 400  # A picture with a longer side is subsampled to this.
SLIMMEST_PX = 8  # The outermost pixels are left out of the tests only in a picture wider than this.
FAINTEST_INK = 24  # The least contrast between the two tones, in grey levels.
# Shares of the contrast between the two tones.
CLEAN_TONE_TOLERANCE = 0.05  # How far a pixel may stray from its tone in a clean picture.
ROUGH_TONE_TOLERANCE = 0.25  # The same in a small JPEG.
LEAST_EDGE_STEP = 0.3  # A pixel lies on an edge if its 3x3 neighbourhood spans more than this.
HAIRLINE_TOLERANCE = 0.7  # How far the pixels of a thin line may stray from the ink's tone.
# Shares of the pixels.
MOST_INK_ON_RIM = 0.7  # A tone that covers more of the rim is paper, unless it has the shape of a stroke.
LEAST_FLAT = 0.4  # In a two-tone picture, at least this share has one of the tones...
LEAST_CLEAN = 0.95  # ...and this share has one of the tones or lies on an edge.

LEAST_OPENING = 0.08  # A notch has this share of its perimeter on the border. A mere touch has less.
MOST_WIDTH_RATIO = 2.2  # A stroke is even if its greatest width is at most this multiple of its least.


class _Guess(NamedTuple):
    """One of the two ways to call the tones ink and paper."""

    penalty: int  # The guess with the lower penalty is tried first.
    depth: float  # Half the ink's greatest width, in pixels. Between equal penalties, the thinner ink wins.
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
    flat = np.minimum(from_dark, from_light) <= (ROUGH_TONE_TOLERANCE if rough else CLEAN_TONE_TOLERANCE)
    steep = cv2.morphologyEx(from_dark, cv2.MORPH_GRADIENT, square(3)) > LEAST_EDGE_STEP
    # The rim is left out: where it is half covered all along, it is neither flat nor steep.
    if (
        min(flat.shape) < 3
        or flat[1:-1, 1:-1].mean() < LEAST_FLAT
        or (flat | steep)[1:-1, 1:-1].mean() < LEAST_CLEAN
    ):
        return None
    is_dark, rim_px = from_dark < from_light, (1 + rough) * (min(flat.shape) > SLIMMEST_PX)
    # A half-covered rim may also count as paper, and join the notches into one piece. So the pieces are
    # counted both with and without it.
    inner = np.s_[rim_px : flat.shape[0] - rim_px, rim_px : flat.shape[1] - rim_px]
    guesses = [
        _Guess(_penalty_as_ink(near) + _penalty_as_ink(near[inner]), float(_depths(ink).max()), ink, paper)
        for ink, near, paper in [
            (is_dark, from_dark < HAIRLINE_TOLERANCE, light),
            (~is_dark, from_light < HAIRLINE_TOLERANCE, dark),
        ]
        if _margin_px(near) <= 1 + rough
    ]
    for guess in sorted(guesses, key=lambda guess: guess[:2]):
        has_lone_figure = len(guesses) == 1 and _pieces(~guess.ink[inner]) < 2
        if _is_notched_stroke(guess.ink) or not (
            has_lone_figure or rim_of(guess.ink).mean() > MOST_INK_ON_RIM
        ):
            return guess.paper
    return None


def _margin_px(tone: Flags) -> int:
    """The widest of the four margins between a tone and the picture's border."""
    x, y, width, height = cv2.boundingRect(tone.view(np.uint8))
    return max(x, y, tone.shape[1] - x - width, tone.shape[0] - y - height)


def _penalty_as_ink(tone: Flags) -> int:
    """Low if the tone is likely the ink, which reaches every side and has fewer pieces than the paper."""
    return _pieces(tone) + (_margin_px(tone) > 1)


def _pieces(tone: Flags) -> int:
    return int(cv2.connectedComponents(tone.view(np.uint8))[0]) - 1


def _depths(tone: Flags) -> Raster:
    return cv2.distanceTransform(padded(tone.view(np.uint8), 1), cv2.DIST_L2, 3)


def _is_notched_stroke(tone: Flags) -> bool:
    """Whether it is one stroke of even width, as an E or an H is, with notches that open on the frame."""
    on_frame = np.count_nonzero(rim_of(~tone))
    notches = borders(padded((~tone).view(np.uint8), 1), cv2.RETR_EXTERNAL)
    if on_frame <= LEAST_OPENING * sum(cv2.arcLength(notch, True) for notch in notches):
        return False
    depth = _depths(tone)
    narrow = np.percentile(depth[(depth >= cv2.dilate(depth, square(3))) & (depth > 0)], 15)
    return _pieces(tone) == 1 and bool(depth.max() <= MOST_WIDTH_RATIO * narrow + 1)
