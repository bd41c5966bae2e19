import pytest

import sketchdet_native as sd
from tests.world.simulated import SQUARE_MM, Camera, board_photos, printed_board


@pytest.fixture(scope="session")
def photos():
    """Nine of the printed board, which reaches past each corner of the frame in two."""
    sheet = printed_board()
    return board_photos(Camera(), sheet, (95, 70), seed=20) + board_photos(Camera(), sheet, seed=30)[1:]


@pytest.fixture(scope="session")
def plane(photos):
    return sd.Plane.from_board(photos, square=SQUARE_MM)
