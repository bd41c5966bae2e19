"""The calibration board: a picture to print, and its corners in a photo.

It is a ChArUco board, a chessboard whose markers name each corner, so a part of it is enough. A plain
chessboard serves too, if all of it is in view.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Bytes, Floats
from ..errors import OptionError
from ..io.files import FilePath
from ..io.output import save_picture

SQUARES = (17, 12)
PRINTED_SQUARE_MM = 15.0  # The board then fits both A4 and Letter.
MARKER = 0.6  # Of a square's side. The rest is a clear margin around each corner.
SQUARE_PX, MARGIN_PX = 300, 230
FEWEST_CORNERS = 12
MOST_ASYMMETRY = 0.3  # Of a corner's contrast.
SEARCH_SIDE_PX = 1600  # A larger photo is searched at a smaller size, and refined at its own.
CLEAR_CHESSBOARD, CLEAR_CHARUCO = 0.35, (1 - MARKER) / 2  # Squares from a corner to any other mark.


class Corners(NamedTuple):
    """Inner corners of the board: in the photo's pixels, and in squares from the top left one."""

    pixels: Floats
    squares: Floats


def _charuco() -> cv2.aruco.CharucoBoard:
    return cv2.aruco.CharucoBoard(
        SQUARES, 1, MARKER, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    )


def board_picture() -> Bytes:
    """With `SQUARE_PX` to a square, and `MARGIN_PX` of white around it."""
    picture = _charuco().generateImage((SQUARES[0] * SQUARE_PX, SQUARES[1] * SQUARE_PX))
    return np.pad(np.asarray(picture, np.uint8), MARGIN_PX, constant_values=255)


def save_board(path: FilePath, square: float) -> None:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.fromarray(board_picture())
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(60)
    caption = f"Print at actual size. Ten squares should be {10 * square:g} mm long: measure them."
    pen.text((MARGIN_PX, picture.height - MARGIN_PX + 70), caption, 0, font)
    pen.text((MARGIN_PX + SQUARE_PX, MARGIN_PX - 70), "x = 0", 0, font, "ms")
    pen.text((MARGIN_PX - 50, MARGIN_PX + SQUARE_PX), "y = 0", 0, font, "rm")
    save_picture(
        picture.convert("1", dither=Image.Dither.NONE), path, dots_per_inch=25.4 * SQUARE_PX / square
    )


def check_square(square: float) -> float:
    if isinstance(square, bool) or not isinstance(square, int | float | np.number) or not 1e-6 < square < 1e6:
        raise OptionError(f"square: expected the side of a square in millimetres, got {square!r}")
    return float(square)


def check_chessboard(counts: Sequence[int] | None) -> tuple[int, int] | None:
    if counts is None:
        return None
    if np.shape(counts) != (2,) or not all(each in range(3, 201) for each in counts):
        raise OptionError(f"chessboard: expected two counts of inner corners, such as (9, 6), got {counts!r}")
    return int(counts[0]), int(counts[1])


def find_corners(photo: Bytes, chessboard: tuple[int, int] | None = None) -> Corners | None:
    """Of the printed board, or of a plain `chessboard` with so many inner corners along each side."""
    grey = np.ascontiguousarray(photo) if photo.ndim == 2 else cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    shrink = min(SEARCH_SIDE_PX / max(grey.shape), 1)
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) if shrink < 1 else grey
    small, grey = np.asarray(small, np.uint8), np.asarray(grey, np.uint8)
    found = _on_chessboard(small, chessboard) if chessboard else _on_charuco(small)
    clear = CLEAR_CHESSBOARD if chessboard else CLEAR_CHARUCO
    return found and _refined(grey, Corners(found.pixels / shrink, found.squares), clear)


def _on_charuco(grey: Bytes) -> Corners | None:
    options = cv2.aruco.CharucoParameters()
    options.minMarkers = 1  # A corner at the frame's edge has only one whole marker beside it.
    pixels, ids, _, _ = cv2.aruco.CharucoDetector(_charuco(), options).detectBoard(grey)
    if ids is None or len(ids) < FEWEST_CORNERS:
        return None
    rows, columns = np.divmod(ids.ravel(), SQUARES[0] - 1)
    return Corners(pixels.reshape(-1, 2).astype(float) + 0.5, np.column_stack([columns, rows]).astype(float))


def _on_chessboard(grey: Bytes, counts: tuple[int, int]) -> Corners | None:
    """It has no top of its own, so x is the axis that runs most to the right."""
    is_found, pixels = cv2.findChessboardCorners(grey, counts)
    if not is_found:
        return None
    grid = pixels.reshape(counts[1], counts[0], 2).astype(float) + 0.5
    turns = [np.rot90(side, turn) for side in (grid, grid[::-1]) for turn in range(4)]

    def uprightness(each: Floats) -> float:
        across, down = np.diff(each, axis=1).mean((0, 1)), np.diff(each, axis=0).mean((0, 1))
        return float(across[0] / np.hypot(*across) + down[1] / np.hypot(*down))

    grid = max(turns, key=uprightness)
    return Corners(grid.reshape(-1, 2), np.indices(grid.shape[:2])[::-1].reshape(2, -1).T.astype(float))


def _refined(grey: Bytes, corners: Corners, clear: float) -> Corners | None:
    """To a small fraction of a pixel, in the largest window that holds nothing but the corner."""
    gaps = np.linalg.norm(corners.pixels[:, None] - corners.pixels, axis=2)
    square_px = np.partition(gaps, 1, axis=1)[:, 1]
    reach = max(math.floor(clear * float(np.percentile(square_px, 10))) - 1, 2)
    # Smoothing keeps a corner's symmetry, and stops the fit from locking to whole pixels.
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), max(reach / 5, 0.8))
    margin = 1.5 * reach + 1
    is_inside = ((corners.pixels > margin) & (corners.pixels + margin < grey.shape[::-1])).all(axis=1)
    if not is_inside.any():
        return None
    start = np.ascontiguousarray(corners.pixels[is_inside, None] - 0.5, np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
    centres = cv2.cornerSubPix(smooth, start, (reach, reach), (-1, -1), until).reshape(-1, 2)
    # A corner looks the same upside down, unless glare, dirt or the board's own edge lies on it.
    patches = np.array([cv2.getRectSubPix(smooth, (2 * reach + 1,) * 2, each) for each in centres.tolist()])
    is_clean = (patches - patches[:, ::-1, ::-1]).std((1, 2)) < MOST_ASYMMETRY * patches.std((1, 2))
    squares = corners.squares[is_inside][is_clean]
    if len(squares) < FEWEST_CORNERS or np.linalg.matrix_rank(squares - squares[0]) < 2:
        return None
    return Corners(centres[is_clean].astype(float) + 0.5, squares)
