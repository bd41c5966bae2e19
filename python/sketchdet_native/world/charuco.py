"""Finds the corners of any ChArUco board. Its layout is worked out from its markers, and not asked for."""

from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Bytes, Floats, Ints

# The marker dictionaries to try. Each of OpenCV's smaller ones, such as DICT_4X4_50, is the start of one of
# these.
DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000,
    cv2.aruco.DICT_5X5_1000,
    cv2.aruco.DICT_6X6_1000,
    cv2.aruco.DICT_7X7_1000,
    cv2.aruco.DICT_ARUCO_ORIGINAL,
    cv2.aruco.DICT_APRILTAG_36h11,
    cv2.aruco.DICT_APRILTAG_36h10,
    cv2.aruco.DICT_APRILTAG_25h9,
    cv2.aruco.DICT_APRILTAG_16h5,
    cv2.aruco.DICT_ARUCO_MIP_36h12,
)
PRINTED_COLUMNS = 17  # The columns of the board that `save_board` writes.
MAX_COLUMNS = 64
MIN_MARKERS = 6
MAX_NEIGHBOUR_ERROR_SQUARES = 0.2  # How far a marker may lie from the place diagonally beside another.
MIN_AGREEING_SHARE = 0.8  # The share of neighbours that a layout must explain. The rest are misread markers.
UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)], np.float32)


class BoardLayout(NamedTuple):
    """How a ChArUco board is laid out. Its markers lie on the white squares, numbered row by row from 0."""

    dictionary: int
    columns: int
    starts_white: bool  # OpenCV before 4.6 began with a white square if the number of rows was even.
    marker: float  # A marker's side, as a share of a square's.

    def squares(self, ids: Ints) -> Ints:
        """The (column, row) of each marker."""
        pair_of_rows, within = np.divmod(ids, self.columns)
        in_upper_row = (self.columns + self.starts_white) // 2
        is_lower = within >= in_upper_row
        columns = 2 * (within - is_lower * in_upper_row) + (is_lower == self.starts_white)
        return np.column_stack([columns, 2 * pair_of_rows + is_lower])


def find_layout(grey: Bytes) -> BoardLayout | None:
    layouts = (_layout_of(dictionary, *_markers(grey, dictionary)) for dictionary in DICTIONARIES)
    return next(filter(None, layouts), None)


def has_markers(grey: Bytes) -> bool:
    return any(len(_markers(grey, dictionary)[0]) >= MIN_MARKERS for dictionary in DICTIONARIES)


def charuco_corners(grey: Bytes, layout: BoardLayout) -> tuple[Floats, Floats] | None:
    """The inner corners' approximate pixels, and their (column, row) on the board. None if none is found."""
    ids, outlines = _markers(grey, layout.dictionary)
    if len(ids) < MIN_MARKERS:
        return None
    # The markers do not tell where the board ends, so assume an extra row. False corners on the board's rim
    # fail the symmetry test in corners.py.
    rows = int(layout.squares(ids)[:, 1].max()) + 2
    board = cv2.aruco.CharucoBoard(
        (layout.columns, rows + rows % 2),
        1,
        layout.marker,
        cv2.aruco.getPredefinedDictionary(layout.dictionary),
    )
    board.setLegacyPattern(layout.starts_white)
    options = cv2.aruco.CharucoParameters()
    options.minMarkers = 1  # A corner at the frame's edge has only one whole marker beside it.
    detector = cv2.aruco.CharucoDetector(board, options)
    pixels, numbers, _, _ = detector.detectBoard(grey, None, None, list(outlines[:, None]), ids[:, None])
    if numbers is None:
        return None
    squares = np.column_stack(np.divmod(numbers.ravel(), layout.columns - 1)[::-1])
    return pixels.reshape(-1, 2).astype(float) + 0.5, squares.astype(float)


def _markers(grey: Bytes, dictionary: int) -> tuple[Ints, Floats]:
    """The ids of the markers in the picture, and the four corners of each."""
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(dictionary))
    outlines, ids, _ = detector.detectMarkers(grey)
    return np.array(() if ids is None else ids, np.int32).ravel(), np.reshape(outlines, (-1, 4, 2))


def _layout_of(dictionary: int, ids: Ints, outlines: Floats) -> BoardLayout | None:
    """The layout that best explains which markers are neighbours, or None if none does.

    Only neighbours are compared, so lens distortion does not matter.
    """
    if len(ids) < MIN_MARKERS:
        return None
    centres = outlines.mean(axis=1)[None]
    # offsets[i, j] is the centre of marker j in the frame of marker i, whose sides are the unit axes.
    offsets = np.concatenate(
        [
            cv2.perspectiveTransform(centres, cv2.getPerspectiveTransform(outline, UNIT_SQUARE))
            for outline in outlines
        ]
    )
    nearest = np.partition(np.linalg.norm(offsets, axis=2), 1, axis=1)[:, 1]
    marker = float(np.sqrt(2) / np.median(nearest))
    first, second = np.nonzero(
        (np.abs(np.abs(offsets) * marker - 1) < MAX_NEIGHBOUR_ERROR_SQUARES).all(axis=2)
    )
    if len(first) < 2 * MIN_MARKERS:
        return None
    steps = offsets[first, second]
    marker = float(1 / np.median(np.abs(steps)))

    def agreement(layout: BoardLayout) -> float:
        squares = layout.squares(ids)
        return float((squares[second] - squares[first] == np.sign(steps)).all(axis=1).mean())

    # A piece of a board may fit several layouts, and then the first is taken.
    layouts = (
        BoardLayout(dictionary, columns, starts_white, marker)
        for starts_white in (False, True)
        for columns in (PRINTED_COLUMNS, *range(3, MAX_COLUMNS + 1))
    )
    best = max(layouts, key=agreement)
    return best if agreement(best) >= MIN_AGREEING_SHARE and marker < 1 else None
