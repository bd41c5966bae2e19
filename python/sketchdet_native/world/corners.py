"""A calibration board's corners in a photo, to a small fraction of a pixel."""

import math
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from ..arrays import Bytes, Floats
from ..errors import InputError
from .charuco import BoardLayout, charuco_corners, find_layout, has_markers

Board: TypeAlias = BoardLayout | tuple[int, int]  # The latter is a plain chessboard, by its inner corners.

MIN_CORNERS = 12
MAX_ASYMMETRY = 0.3  # How much a corner may differ from itself turned by 180 degrees, over its contrast.
SEARCH_SIDE_PX = 1600  # A larger photo is searched at this size, and its corners are refined at full size.
CHESSBOARD_CLEARANCE_SQUARES = 0.35  # This far around a plain chessboard's corner, there is no other mark.


class Corners(NamedTuple):
    """Inner corners of the board: in the photo's pixels, and in squares from the top left one."""

    pixels: Floats
    squares: Floats


def recognise_board(photo: Bytes, name: str) -> BoardLayout:
    """The ChArUco board that the first photo shows, or an error that says what it shows instead."""
    _, small, _ = _greys(photo)
    if layout := find_layout(small):
        return layout
    if find_layout(np.ascontiguousarray(small[:, ::-1])):
        raise InputError(f"{name}: shows the board mirrored; switch off the camera's mirror or flip setting")
    if has_markers(small):
        raise InputError(
            f"{name}: shows markers, but not in the layout of a ChArUco board whose markers count from 0; "
            "print the board that `calibrate --board` writes"
        )
    raise InputError(
        f"{name}: shows no ChArUco board, as the first photo must; "
        "for a plain chessboard, give its inner corners as `chessboard`"
    )


def find_corners(photo: Bytes, board: Board) -> Corners | None:
    grey, small, shrink = _greys(photo)
    if isinstance(board, BoardLayout):
        found, clear = charuco_corners(small, board), (1 - board.marker) / 2
    else:
        found, clear = _on_chessboard(small, board), CHESSBOARD_CLEARANCE_SQUARES
    if found is None or len(found[0]) < MIN_CORNERS:
        return None
    return _refined(grey, Corners(found[0] / shrink, found[1]), clear)


def _greys(photo: Bytes) -> tuple[Bytes, Bytes, float]:
    """The grey photo at full size, the same shrunk for the search, and the factor by which it was shrunk."""
    grey = np.ascontiguousarray(photo) if photo.ndim == 2 else cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    shrink = min(SEARCH_SIDE_PX / max(grey.shape), 1)
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) if shrink < 1 else grey
    return np.asarray(grey, np.uint8), np.asarray(small, np.uint8), shrink


def _on_chessboard(grey: Bytes, counts: tuple[int, int]) -> Corners | None:
    """The corners of a plain chessboard. It has no marked top, so x is its most rightward axis."""
    is_found, pixels = cv2.findChessboardCorners(grey, counts)
    if not is_found:
        return None
    grid = pixels.reshape(counts[1], counts[0], 2).astype(float) + 0.5
    turns = [np.rot90(side, turn) for side in (grid, grid[::-1]) for turn in range(4)]

    def uprightness(turned: Floats) -> float:
        across, down = np.diff(turned, axis=1).mean((0, 1)), np.diff(turned, axis=0).mean((0, 1))
        return float(across[0] / np.hypot(*across) + down[1] / np.hypot(*down))

    grid = max(turns, key=uprightness)
    return Corners(grid.reshape(-1, 2), np.indices(grid.shape[:2])[::-1].reshape(2, -1).T.astype(float))


def _refined(grey: Bytes, corners: Corners, clear: float) -> Corners | None:
    """Refine the corners to a small fraction of a pixel, and drop spoiled ones. None if too few remain.

    `clear` is how far around a corner the board has no other mark, in squares. It sets the window's size.
    """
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
    patches = np.array([cv2.getRectSubPix(smooth, (2 * reach + 1,) * 2, at) for at in centres.tolist()])
    is_clean = (patches - patches[:, ::-1, ::-1]).std((1, 2)) < MAX_ASYMMETRY * patches.std((1, 2))
    squares = corners.squares[is_inside][is_clean]
    if len(squares) < MIN_CORNERS or np.linalg.matrix_rank(squares - squares[0]) < 2:
        return None
    return Corners(centres[is_clean].astype(float) + 0.5, squares)
