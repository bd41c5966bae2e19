"""The calibration board to print, and the checks of the options that describe a board.

It is a ChArUco board: a chessboard with a numbered marker in each white square. The markers identify every
corner, so a photo need show only a part of the board.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Bytes
from ..errors import OptionError
from ..io.files import FilePath
from ..io.output import save_picture
from .charuco import PRINTED_COLUMNS

SQUARES = (PRINTED_COLUMNS, 12)  # Columns and rows.
PRINTED_SQUARE_MM = 15.0  # The board then fits both A4 and Letter.
MARKER_SIDE_SHARE = 0.6  # A marker's side, as a share of a square's. The rest keeps the corners clear.
SQUARE_PX = 300
MARGIN_PX = 230


def _charuco() -> cv2.aruco.CharucoBoard:
    return cv2.aruco.CharucoBoard(
        SQUARES, 1, MARKER_SIDE_SHARE, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    )


def board_picture() -> Bytes:
    """The board as a grey picture, with squares of `SQUARE_PX` and a white margin of `MARGIN_PX`."""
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
    if np.shape(counts) != (2,) or not all(count in range(3, 201) for count in counts):
        raise OptionError(f"chessboard: expected two counts of inner corners, such as (9, 6), got {counts!r}")
    return int(counts[0]), int(counts[1])
