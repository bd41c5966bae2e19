"""A camera that looks down tags the same pixels with any orientation, and the millimetres must not move."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from tests.pipeline.planted import sketchdet
from tests.world.simulated import SQUARE_MM
from tests.world.test_detection import PART, PLACES, shoot

PLACE = PLACES[0]  # At the stored pixel (75, 70).


def tagged(path, pixels, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(path, exif=exif, quality=98)
    return path


def part_detector(plane):
    sketch = sd.Sketch([sd.Contour(PART, closed=True)], (0, 0), millimetres=1)
    return sd.Detector(sketch, rigid=True, rotation=180, plane=plane, threads=1)


def place_of(found):
    return found[0].world.pose.x, found[0].world.pose.y


@pytest.fixture(scope="module")
def table():
    return shoot([PLACE], [20])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_every_way_to_give_a_tagged_photo_gives_the_same_place(plane, table, tmp_path, orientation, suffix):
    path, detector = tagged(tmp_path / f"a.{suffix}", table, orientation), part_detector(plane)
    with Image.open(path) as opened:
        sources = [path, path.read_bytes(), opened, pickle.loads(pickle.dumps(sd.Scene(path)))]
        found = [*map(detector.detect, sources), *(r.detections for r in detector.detect_many(sources))]
    assert list(map(place_of, found)) == [pytest.approx(PLACE, abs=0.1)] * 8
    assert np.abs(plane.read(path).astype(int) - table).mean() < 2


def test_the_boards_photos_may_each_have_another_tag_and_a_saved_plane_remembers(photos, table, tmp_path):
    tags = [6, 1, 3, 8, 6, 3, 1, 8, 1]
    files = [tagged(tmp_path / f"{k}.png", photo, tags[k]) for k, photo in enumerate(photos)]
    sd.Plane.from_board(files, square=SQUARE_MM).save(tmp_path / "a.plane")
    part_detector(tmp_path / "a.plane").save(tmp_path / "a.sketchdet")
    detector = sd.Detector.load(tmp_path / "a.sketchdet")
    for photo in (
        *(tagged(tmp_path / f"table{tag}.png", table, tag) for tag in (1, 6, 8)),
        np.rot90(table, -1),
    ):
        assert place_of(detector.detect(photo)) == pytest.approx(PLACE, abs=0.1)


def test_a_plane_of_format_1_turns_each_photo_by_its_own_tag(table, tmp_path):
    sd.Plane.load(Path(__file__).with_name("table.v1.plane")).save(tmp_path / "again.plane")
    photo = tagged(tmp_path / "a.png", np.rot90(table, 2), 3)
    assert place_of(part_detector(tmp_path / "again.plane").detect(photo)) == pytest.approx(PLACE, abs=0.1)


def test_a_videos_tag_is_overruled_too(plane, table, tmp_path):
    av = pytest.importorskip("av", reason="needs the video extra")
    with av.open(str(path := tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("h264", 10, {"crf": "10"}, width=800, height=600)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(table, "gray")) + stream.encode())
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, -1 << 16, 0, 0, 0, -1 << 16)
    path.write_bytes(data)
    (result,) = part_detector(plane).detect_many(path)
    assert place_of(result.detections) == pytest.approx(PLACE, abs=0.1)


def test_a_box_and_a_pick_point_are_read_off_the_photo_as_a_viewer_shows_it(
    plane, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    plane.save("a.plane")
    marks = [
        "--box",
        600 - 125,
        15,
        600 - 15,
        135,
        "--origin",
        600 - 70,
        75,
    ]  # After a quarter turn clockwise.
    example = ["--example", tagged("a.png", table, 6), *marks, "--plane", "a.plane"]
    sketchdet("model", *example, "--rigid", "-o", "a.sketchdet")
    assert place_of(sd.Detector.load("a.sketchdet").detect(table)) == pytest.approx(PLACE, abs=0.1)
