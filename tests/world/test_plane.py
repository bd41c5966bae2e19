import pickle
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.io import pdf, storage
from sketchdet_native.io.photo import read_photo
from tests.pipeline.planted import is_refusal, save, sketchdet
from tests.world.simulated import SQUARE_MM, Camera, board_photos, bought_board, chessboard, printed_board

FRAME = np.stack(np.meshgrid(np.linspace(0, 800, 17), np.linspace(0, 600, 13)), -1)
MIDDLE = FRAME[3:-3, 4:-4]


def error_px(plane, camera, pixels):
    return (
        np.linalg.norm(plane.to_world(pixels) - camera.to_world(pixels), axis=-1) / camera.pixel_mm(pixels)
    ).max()


def test_every_pixel_gets_its_millimetres_through_a_tilted_barrel_lens(plane):
    assert error_px(plane, Camera(), FRAME) < 0.1
    assert plane.to_image(plane.to_world(FRAME)) == pytest.approx(FRAME, abs=1e-4)
    assert plane.to_world((400, 300)).shape == (2,)
    assert (plane.error < 0.05, plane.coverage > 0.85, plane.image_size) == (True, True, (800, 600))


@pytest.mark.parametrize("camera", [Camera(), Camera(tilt=(0, 0), barrel=0, roll=170)])
def test_one_photo_measures_where_the_board_lay(camera):
    assert (
        error_px(sd.Plane.from_board(camera.photo(*printed_board()), square=SQUARE_MM), camera, MIDDLE) < 0.1
    )


@pytest.mark.parametrize("counts", [(13, 9), (9, 13)])
def test_a_plain_chessboard_serves_too(counts):
    camera = Camera(target=(90, 60), distance=380)
    photos = board_photos(camera, chessboard(), (50, 40))[:3]
    assert error_px(sd.Plane.from_board(photos, square=SQUARE_MM, chessboard=counts), camera, MIDDLE) < 0.1


def test_height_moves_the_plane_towards_the_camera(photos):
    camera, height = Camera(), 12
    lift = height * np.tan(np.radians(20)) * np.array([-np.sin(np.radians(4)), np.cos(np.radians(4))])
    nearer = replace(
        camera, target=camera.target + lift, distance=camera.distance - height / np.cos(np.radians(20))
    )
    assert error_px(sd.Plane.from_board(photos, square=SQUARE_MM, height=height), nearer, MIDDLE) < 0.2


@pytest.mark.parametrize(
    ("focal", "tilts", "height"),
    [
        (2400, [(0, 0)] * 4, 20),
        (2400, [(0, 0)] * 3, 5),
        (900, [(0, 0)] * 2, 5),
        (900, [(20, 10)], 20),
        (900, [(20, 10)] * 3, 20),
        (900, [(0, 0), (20, 0)], 20),
    ],
    ids=["slid", "slid, low", "slid, wide lens", "one", "slid under a tilted camera", "one tilt"],
)
def test_a_height_is_refused_unless_the_photos_fix_the_cameras_place(focal, tilts, height):
    first = Camera(tilt=tilts[0], focal=focal, distance=focal * 0.37, barrel=0)
    targets, sheet = [(112, 75), (60, 40), (170, 110), (60, 110)], printed_board()
    photos = [
        replace(first, tilt=tilt, target=targets[k]).photo(*sheet, seed=k) for k, tilt in enumerate(tilts)
    ]
    with pytest.raises(sd.InputError, match="tilted"):
        sd.Plane.from_board(photos, square=SQUARE_MM, height=height)
    assert error_px(sd.Plane.from_board(photos, square=SQUARE_MM), first, MIDDLE) < 0.1


def test_a_small_board_in_the_middle_does_not_stand_for_the_whole_frame():
    """The fit is 3 px off in the corners, and misses the board's own by 0.04."""
    with pytest.raises(sd.InputError, match="in the frame's corners"):
        sd.Plane.from_board(Camera(distance=560).photo(*printed_board()), square=SQUARE_MM)


@pytest.mark.parametrize(
    ("squares", "marker", "dictionary", "legacy"),
    [
        ((14, 10), 0.75, cv2.aruco.DICT_4X4_250, True),
        ((17, 12), 0.6, cv2.aruco.DICT_4X4_250, True),
        ((13, 10), 0.73, cv2.aruco.DICT_5X5_100, False),
        ((12, 9), 0.7, cv2.aruco.DICT_6X6_250, False),
        ((13, 11), 0.7, cv2.aruco.DICT_APRILTAG_36h11, False),
    ],
)
def test_a_bought_board_measures_from_its_top_left_inner_corner(squares, marker, dictionary, legacy):
    camera = Camera(target=(np.array(squares) - 2) * SQUARE_MM / 2, distance=290)
    photos = board_photos(camera, bought_board(squares, marker, dictionary, legacy), (45, 35))
    assert error_px(sd.Plane.from_board(photos, square=SQUARE_MM), camera, MIDDLE) < 0.1


def test_a_board_that_cannot_serve_gets_its_real_cause(photos):
    renumbered = Camera().photo(*bought_board((14, 10), 0.7, cv2.aruco.DICT_5X5_250, first_id=31))
    for photo, cause in (
        (photos[0][:, ::-1], "mirrored"),
        (photos[0][::-1], "mirrored"),
        (renumbered, "from 0"),
    ):
        with pytest.raises(sd.InputError, match=f"photo 0: .*{cause}"):
            sd.Plane.from_board(photo, square=SQUARE_MM)


def test_glare_on_the_board_does_no_harm(photos):
    first = cv2.circle(photos[0].copy(), (350, 260), 70, 255, cv2.FILLED)
    assert error_px(sd.Plane.from_board([first, *photos[1:]], square=SQUARE_MM), Camera(), FRAME) < 0.1


def test_the_top_view_shows_each_place_where_it_says(plane):
    view, spot = plane.top_view, np.zeros((600, 800), np.uint8)
    spot[40:50, 700:710] = 255
    moments = cv2.moments(view.of(spot))
    centre = np.array([[moments["m10"], moments["m01"]]]) / moments["m00"] + 0.5
    assert view.to_photo(centre)[0] == pytest.approx((705, 45), abs=0.05)


def test_it_is_saved_pickled_and_opens_from_the_first_format(plane, tmp_path):
    plane.save(tmp_path / "a.plane")
    for twin in (sd.Plane.load(tmp_path / "a.plane"), pickle.loads(pickle.dumps(plane))):
        assert np.array_equal(twin.to_world(FRAME), plane.to_world(FRAME))
    assert error_px(sd.Plane.load(Path(__file__).with_name("table.v1.plane")), Camera(), FRAME) < 0.1


@pytest.mark.parametrize(
    "damage",
    [
        {"distortion": [1]},
        {"plane_to_camera": [0] * 9},
        {"image_size": [0, 9]},
        {"camera_matrix": [np.nan] * 9},
        {"camera_matrix": [[900, None, 400], [0, 900, 300], [0, 0, 1]]},
        {"camera_matrix": [[900, 0, 400], [0, 900, 300], [0, 0, None]]},
        {"camera_matrix": [[1e300, 0, 400], [0, 1e300, 300], [0, 0, 1]]},
        {"distortion": [0, None, 0, 0, 0]},
        {"plane_to_camera": [[1, 0, None], [0, 1, 0], [0, 0, 300]]},
        {"error": np.nan},
    ],
)
def test_a_damaged_calibration_is_named(plane, tmp_path, damage):
    storage.save(tmp_path / "a.plane", "calibration", 1, plane.to_dict() | damage, {})
    with pytest.raises(sd.InputError, match=r"a\.plane: is a damaged calibration"):
        sd.Plane.load(tmp_path / "a.plane")


def test_photos_that_cannot_calibrate_are_named(photos):
    rows, columns = np.indices((600, 800), np.float32)
    bent = cv2.remap(photos[1], columns + 5 * np.sin(rows / 40), rows, cv2.INTER_LINEAR)
    for others, cause in (([bent], "photo 1: .* bent"), ([photos[1][:500]], "photo 1: is 800x500")):
        with pytest.raises(sd.InputError, match=cause):
            sd.Plane.from_board([photos[0], *others], square=SQUARE_MM)
    with pytest.raises(sd.InputError, match="photo 0: shows no ChArUco board"):
        sd.Plane.from_board([np.zeros((600, 800), np.uint8), *photos], square=SQUARE_MM)
    with pytest.raises(sd.OptionError, match="square"):
        sd.Plane.from_board(photos, square=0)


def test_the_command_reads_folders_and_names_the_table_and_what_it_leaves_out(photos, tmp_path):
    for number, photo in enumerate([*photos, photos[0] * 0]):
        save(tmp_path / "board" / f"{number}.png", photo)
    result = sketchdet("calibrate", tmp_path / "board", "--square", 15, "--out", tmp_path / "a.plane")
    table, left_out = result.stderr.splitlines()
    assert (result.exit_code, "9.png: shows no ChArUco board" in left_out) == (0, True)
    assert "0.png: is taken to show the board lying on the plane" in table
    assert error_px(sd.Plane.load(tmp_path / "a.plane"), Camera(), FRAME) < 0.1
    assert is_refusal(
        sketchdet("calibrate", tmp_path / "board", "--out", tmp_path / "a.plane"), 2, "--square"
    )


@pytest.mark.skipif(not pdf.can_read_pdf(), reason="needs the pdf extra")
def test_the_printed_board_has_its_stated_size_and_fits_a4_and_letter(tmp_path):
    import pypdfium2

    for _ in range(2):
        assert sketchdet("calibrate", "--board", tmp_path / "board.pdf").exit_code == 0
    width, height = np.multiply(pypdfium2.PdfDocument(tmp_path / "board.pdf")[0].get_size(), 25.4 / 72)
    assert (width <= 279.4, height <= 210) == (True, True)
    page = Image.fromarray(read_photo(tmp_path / "board.pdf")).reduce(4)
    (left, _), (right, _) = sd.Plane.from_board(page, square=15).to_world([(0, 500), (page.width, 500)])
    assert right - left == pytest.approx(width, abs=0.05)
