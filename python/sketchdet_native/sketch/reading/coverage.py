"""Separates ink from paper, whatever their colours."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...errors import InputError, NotADrawingError
from ...io.value_range import flatten_alpha
from ..polyline import Points
from ..raster import Raster, padded, rim_of, shrunk, square
from .lighting import Evened, even_out
from .pen_marks import channel_range, find_marks
from .tight_crop import paper_of_tight_crop

HALF = 127.5  # Coverage runs from 0 to 255, and the edge of the ink lies at this level.
LONGEST_SIDE_PX = 1600  # A larger drawing is shrunk to about this.
SMALLEST_DRAWING_PX = 6
RIM_PX = 4  # The empty margin that is kept around the ink.
PATCH_PX = 9  # Ink this wide is a solid patch, and cannot be the paper's ruling.
SMALL_PICTURE_PX = 256  # Only a picture with a longer side is cleaned of ruling and noise.
FEWEST_RULING_LINES = 10  # Paper is ruled if at least this many lines cross two opposite sides...
WIDEST_RULING_GAP = 0.25  # ...and no gap between them exceeds this share of the side.
HALFTONE_BLUR = 0.005  # The sigma that blurs dotted ink into a flat tone, as a share of the longer side.
PALEST_FILL = 0.775  # A wide area that reflects less than this share of the paper's light is filled with ink.
PAPER_TOLERANCE = 12  # In grey levels: how far a pixel of clean paper may differ from the paper's colour.
FAINTEST_INK = 20  # In grey levels. A photographed page with less contrast is blank.
# The palest ink that still counts, as a share of the strongest ink's contrast.
PALEST_INK_ON_CLEAN_PAPER = 0.25
PALEST_INK_ON_ROUGH_PAPER = 0.6

# For a picture with transparency, in grey levels of the darkest channel.
DARKEST_PAPER = 200  # An opaque pixel above this is paper...
LIGHTEST_INK = 128  # ...and one below this is ink.
LEAST_PAPER_SHARE = 0.1  # The opaque area is a drawing if this share of it is paper...
LEAST_INK_EXTENT = 0.5  # ...and its ink spans this share of its diagonal.

# For telling a drawing from a photo.
TONE_TEST_PX = 400  # The longer side at which a picture's tones are tested.
MOST_INK_SPREAD = 0.25  # How much even ink varies in contrast, as a share of its deepest.
LEAST_FLAT_SHARE = 0.7  # Ink of several colours passes if this share of its pixels is locally flat.


@dataclass(frozen=True)
class Ink:
    """The ink of a picture, cut to the drawing and an empty margin."""

    coverage: Raster  # How much of each pixel is covered, from 0 to 255.
    corner: Points  # Where the top-left corner of `coverage` lies in the picture.
    scale: int  # Pixels of the picture per pixel of `coverage`.

    def in_picture(self, points: Points) -> Points:
        return self.corner + points * self.scale


def find_ink(pixels: Raster, name: str, *, certain: bool = False) -> Ink:
    """Finds the ink, trying in turn a crop without margin, clean paper, a photographed sheet and a halftone.

    With `certain`, the user has said that this is a drawing, so the tests that refuse a photo are relaxed.
    """
    if max(pixels.shape[:2]) < SMALLEST_DRAWING_PX:
        raise InputError(f"{name}: is blank, or too small to show a shape")
    if pixels.shape[2:] == (4,):
        pixels = without_alpha(pixels)
    pixels = np.ascontiguousarray(pixels)
    if min(pixels.shape[:2]) > 2 and _is_bar(pixels):
        raise InputError(f"{name}: is blank; if it is a solid bar, leave a margin of paper around it")
    is_ruled = _is_ruled(pixels)
    if not is_ruled and (colour := paper_of_tight_crop(pixels)) is not None:
        return _cropped_ink(_contrast(pixels, colour), PALEST_INK_ON_CLEAN_PAPER)
    colour = _paper_colour(pixels)
    if colour is not None and not is_ruled:
        contrast = _contrast(pixels, colour)
        peak = _peak(contrast)
        if peak == 0:
            raise InputError(f"{name}: is blank, nothing is drawn on it")
        if _is_two_tone(contrast, peak / 8):
            return _cropped_ink(contrast, PALEST_INK_ON_CLEAN_PAPER)
    scale = math.ceil(max(pixels.shape[:2]) / LONGEST_SIDE_PX)
    evened = even_out(shrunk(pixels, scale), palest_fill=PALEST_FILL)
    if evened.is_sheet:
        darkness, drawn = _darkness_and_drawing(evened)
        # The test for a photo uses the uncleaned darkness: after cleaning, any photo looks like a drawing.
        if _peak(darkness) < FAINTEST_INK or _is_two_tone(darkness, _peak(darkness) / 3):
            if _peak(drawn) < FAINTEST_INK:
                raise InputError(f"{name}: is blank, nothing stands out from the paper")
            return _cropped_ink(drawn, PALEST_INK_ON_ROUGH_PAPER, scale)
    if colour is not None:
        # Dot-matrix and halftone ink becomes a flat tone once it is blurred a little.
        sigma = max(HALFTONE_BLUR * max(pixels.shape[:2]), 1)
        contrast = _contrast(pixels, colour)
        smooth = cv2.GaussianBlur(contrast, (0, 0), sigma)
        if _is_even(smooth, sigma):
            return _cropped_ink(smooth, PALEST_INK_ON_ROUGH_PAPER)
        if certain:
            return _cropped_ink(contrast, PALEST_INK_ON_CLEAN_PAPER)
    if certain and (colour := paper_of_tight_crop(pixels, rough=True)) is not None:
        return _cropped_ink(_contrast(pixels, colour), PALEST_INK_ON_ROUGH_PAPER)
    raise NotADrawingError(
        f"{name}: looks like a photo, not a drawing or a silhouette; "
        "use Sketch.from_example or `sketchdet model --example` with a mask or a box"
    )


def _is_ruled(pixels: Raster) -> bool:
    """Whether many thin lines run off two opposite sides, as a paper's ruling does and a drawing does not."""

    def has_lines(side: Raster) -> bool:
        grey = side.mean(1)
        is_line = grey < np.median(grey) - PAPER_TOLERANCE
        starts = np.flatnonzero(is_line[1:] & ~is_line[:-1])
        widest_gap = np.diff(starts, prepend=0, append=len(side)).max()
        return bool(len(starts) >= FEWEST_RULING_LINES and widest_gap < WIDEST_RULING_GAP * len(side))

    layers = np.atleast_3d(pixels)
    return all(map(has_lines, layers[[0, -1]])) or all(map(has_lines, (layers[:, 0], layers[:, -1])))


def _darkness_and_drawing(page: Evened) -> tuple[Raster, Raster]:
    """The page's darkness twice: all of it, and with only pen marks and solid patches left."""
    darkness = channel_range(page.darkness)[1]
    if max(darkness.shape) <= SMALL_PICTURE_PX:
        return darkness, darkness
    patches = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, square(PATCH_PX)) > _peak(darkness) / 2
    # The marks are dilated to keep a line's soft edges, which place it to a fraction of a pixel.
    lines = cv2.dilate(find_marks(page), square(5))
    drawn = cv2.multiply(darkness, cv2.max(lines, cv2.dilate(patches.view(np.uint8), square(PATCH_PX))))
    return cv2.GaussianBlur(darkness, (0, 0), 0.8), cv2.GaussianBlur(drawn, (0, 0), 0.8)


def _cropped_ink(contrast: Raster, palest: float, scale: int = 1) -> Ink:
    """Crops to the ink, and scales each stroke's contrast to full coverage so that pale strokes count too."""
    x, y, w, h = cv2.boundingRect((contrast > palest * _peak(contrast) / 2).view(np.uint8))
    left, top = max(x - RIM_PX, 0), max(y - RIM_PX, 0)
    contrast = contrast[top : y + h + RIM_PX, left : x + w + RIM_PX]
    further = math.ceil(max(w, h) / LONGEST_SIDE_PX)
    if further > 1:
        contrast = shrunk(np.pad(contrast, (0, further - 1)), further)
    counts = _histogram(contrast)
    counts[: _peak(contrast) // 2 + 1] = 0
    full = int(np.cumsum(counts).searchsorted(0.75 * counts.sum()))
    reach = max(3, max(contrast.shape) // 100)
    level = cv2.dilate(contrast, square(2 * reach + 1))
    level = np.clip(level, np.uint8(max(1, palest * full)), np.uint8(full))
    coverage = padded(cv2.divide(contrast, level, scale=255), RIM_PX)
    return Ink(
        coverage, (np.array([left, top], dtype=np.float64) - RIM_PX * further) * scale, scale * further
    )


def without_alpha(rgba: Raster) -> Raster:
    """The ink of an RGBA picture: its opacity or, if the opaque area is paper, what is drawn on that.

    A picture that is nearly opaque everywhere keeps its colours.
    """
    alpha = np.ascontiguousarray(rgba[..., 3])
    if alpha.min() > alpha.max() / 2:
        return flatten_alpha(rgba)
    opaque = alpha > alpha.max() / 2
    palest = cv2.min(cv2.min(rgba[..., 0], rgba[..., 1]), rgba[..., 2])
    white, drawn = opaque & (palest > DARKEST_PAPER), opaque & (palest < LIGHTEST_INK)
    extents = [math.hypot(*cv2.boundingRect(flags.view(np.uint8))[2:]) for flags in (drawn, opaque)]
    if (
        np.count_nonzero(white) > LEAST_PAPER_SHARE * np.count_nonzero(opaque)
        and extents[0] > LEAST_INK_EXTENT * extents[1]
    ):
        return cv2.multiply(255 - palest, alpha, scale=1 / 255)
    return alpha


def _is_bar(pixels: Raster) -> bool:
    """Whether the picture has one colour, apart from its outermost pixels, which may be anti-aliased."""
    inner = pixels[1:-1, 1:-1]
    return not _contrast(np.ascontiguousarray(inner), np.atleast_1d(inner[0, 0])).any()


def _paper_colour(pixels: Raster) -> Raster | None:
    """The colour of three corners, or else of most of the rim. None if the rim has no one colour."""
    layers = np.atleast_3d(pixels)
    rim = rim_of(layers).astype(np.int16)
    corners = layers[[0, 0, -1, -1], [0, -1, 0, -1]].astype(np.int16)
    for colour in corners:
        if (np.abs(corners - colour).max(1) <= 2).sum() >= 3:
            same = np.abs(rim - colour).max(1) <= PAPER_TOLERANCE
            if same.mean() < 0.5 and len(np.unique(rim[~same] // 64, axis=0)) > 8:
                break
            return np.median(rim[same], 0)
    colour = np.median(rim, 0)
    return colour if (np.abs(rim - colour).max(1) <= PAPER_TOLERANCE).mean() >= 0.5 else None


def _contrast(pixels: Raster, colour: Raster) -> Raster:
    """The distance from a colour, in the channel where it is greatest."""
    contrast = np.zeros(pixels.shape[:2], np.uint8)
    for channel, level in enumerate(colour):
        cv2.max(
            contrast, cv2.absdiff(cv2.extractChannel(pixels, channel), np.full(4, float(level))), contrast
        )
    return contrast


def _histogram(values: Raster, mask: Raster | None = None) -> Raster:
    return cv2.calcHist([values], [0], mask, [256], [0, 256]).ravel().astype(np.float64)


def _peak(contrast: Raster) -> int:
    """The contrast of the strongest ink that is more than a speck."""
    from_top = np.cumsum(_histogram(contrast)[:0:-1])
    if from_top[-1] == 0:
        return 0
    return 255 - int(from_top.searchsorted(min(max(contrast.shape) / 4, from_top[-1] / 4)))


def _is_even(contrast: Raster, blur_px: float) -> bool:
    """Whether the marks have one strength, away from their blurred edges, and the rest is bare paper."""
    peak = _peak(contrast)
    marked, side = (contrast > peak / 3).view(np.uint8), square(2 * math.ceil(2 * blur_px) + 1)
    inside, outside = contrast[cv2.erode(marked, side) > 0], contrast[cv2.dilate(marked, side) == 0]
    if len(inside) == 0 or len(outside) == 0:
        return False
    pale, deep = np.percentile(inside, (10, 90))
    return bool(deep - pale < MOST_INK_SPREAD * deep and np.percentile(outside, 90) <= PAPER_TOLERANCE)


def _is_two_tone(contrast: Raster, paper: float) -> bool:
    """Whether, away from edges, the picture holds only flat inks and paper (contrast up to `paper`)."""
    step = math.ceil(max(contrast.shape) / TONE_TEST_PX)
    sample = np.ascontiguousarray(contrast[::step, ::step])
    marked = (sample > paper).view(np.uint8)
    inside = cv2.erode(marked, square(5))
    counts = _histogram(sample, inside)
    if counts.sum() < max(100, 0.2 * cv2.countNonZero(marked)):
        return cv2.countNonZero(marked) < 0.5 * marked.size or counts.sum() < 100
    pale, deep = np.cumsum(counts).searchsorted(np.array([0.1, 0.9]) * counts.sum())
    flat = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, square(3)) <= 2
    return bool(deep - pale < MOST_INK_SPREAD * deep or flat[inside > 0].mean() > LEAST_FLAT_SHARE)
