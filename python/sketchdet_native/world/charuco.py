"""The corners of any ChArUco board. Its markers tell how it was laid out, so the user need not."""

from typing import NamedTuple

import cv2
import numpy as np

from ..arrays import Bytes, Floats, Ints

# Each of OpenCV's smaller dictionaries is the start of the largest one with as many bits.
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
PRINTED_COLUMNS = 17
MOST_COLUMNS = 64
FEWEST_MARKERS = 6
NEIGHBOUR_SLACK = 0.2  # Squares by which a marker may miss the place diagonally beside another.
LEAST_AGREEMENT = 0.8  # The share of neighbours that a layout must explain. The rest are misread markers.
UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)], np.float32)


class Layout(NamedTuple):
    """Markers are numbered from 0, row by row, and lie on the white squares."""

    dictionary: int
    columns: int
    starts_white: bool  # As OpenCV before 4.6 drew a board with an even number of rows.
    marker: float  # Its side, as a share of a square's.

    def squares(self, ids: Ints) -> Ints:
        """The (column, row) of each marker."""
        pair_of_rows, within = np.divmod(ids, self.columns)
        in_upper_row = (self.columns + self.starts_white) // 2
        is_lower = within >= in_upper_row
        columns = 2 * (within - is_lower * in_upper_row) + (is_lower == self.starts_white)
        return np.column_stack([columns, 2 * pair_of_rows + is_lower])


def find_layout(grey: Bytes) -> Layout | None:
    layouts = (_layout_of(dictionary, *_markers(grey, dictionary)) for dictionary in DICTIONARIES)
    return next(filter(None, layouts), None)


def has_markers(grey: Bytes) -> bool:
    return any(len(_markers(grey, dictionary)[0]) >= FEWEST_MARKERS for dictionary in DICTIONARIES)


def charuco_corners(grey: Bytes, layout: Layout) -> tuple[Floats, Floats] | None:
    """Rough pixels of the inner corners, and their places in squares from the top left one."""
    ids, outlines = _markers(grey, layout.dictionary)
    if len(ids) < FEWEST_MARKERS:
        return None
    # Markers do not tell where the board ends. Corners on its rim are not symmetric, and drop out later.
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
    """Their numbers, and the four corners of each."""
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(dictionary))
    outlines, ids, _ = detector.detectMarkers(grey)
    return np.array(() if ids is None else ids, np.int32).ravel(), np.reshape(outlines, (-1, 4, 2))


def _layout_of(dictionary: int, ids: Ints, outlines: Floats) -> Layout | None:
    """The one that best explains which markers are neighbours. Lens distortion does not change that."""
    if len(ids) < FEWEST_MARKERS:
        return None
    centres = outlines.mean(axis=1)[None]
    # Where each marker lies as seen from each other, along that one's sides and in their length.
    offsets = np.concatenate(
        [
            cv2.perspectiveTransform(centres, cv2.getPerspectiveTransform(outline, UNIT_SQUARE))
            for outline in outlines
        ]
    )
    nearest = np.partition(np.linalg.norm(offsets, axis=2), 1, axis=1)[:, 1]
    marker = float(np.sqrt(2) / np.median(nearest))
    first, second = np.nonzero((np.abs(np.abs(offsets) * marker - 1) < NEIGHBOUR_SLACK).all(axis=2))
    if len(first) < 2 * FEWEST_MARKERS:
        return None
    steps = offsets[first, second]
    marker = float(1 / np.median(np.abs(steps)))

    def agreement(layout: Layout) -> float:
        squares = layout.squares(ids)
        return float((squares[second] - squares[first] == np.sign(steps)).all(axis=1).mean())

    # A piece of a board may fit several layouts, and then the first is taken.
    layouts = (
        Layout(dictionary, columns, starts_white, marker)
        for starts_white in (False, True)
        for columns in (PRINTED_COLUMNS, *range(3, MOST_COLUMNS + 1))
    )
    best = max(layouts, key=agreement)
    return best if agreement(best) >= LEAST_AGREEMENT and marker < 1 else None
