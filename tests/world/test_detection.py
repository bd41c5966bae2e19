import csv
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.detect import cancellation
from tests.pipeline.planted import is_refusal, records, save, sketchdet
from tests.world.simulated import Camera

ezdxf = pytest.importorskip("ezdxf", reason="needs the dxf extra")

CAMERA = Camera()
PART = np.array([(-15, -10), (15, -10), (15, -1), (4, -1), (4, 4), (9, 10), (-15, 10), (-9, 0)], float)
PLACES = CAMERA.to_world(np.array([(x, y) for y in (70, 300, 530) for x in (75, 400, 725)], float))
ANGLES = np.arange(9) * 37.0 - 150
FINE, CORNER = 12, np.array([-80, -90])  # Of the flat picture of the table: pixels to the mm, and mm.


def placed(place, angle, points=PART):
    c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return points @ np.array([[c, -s], [s, c]]) + place


def shoot(places, angles, holes=()):
    """The polygons are filled by the even-odd rule, since OpenCV's own filling is half a pixel too large."""
    table = np.full((330 * FINE, 400 * FINE), 255, np.uint8)
    for place, angle in zip(places, angles, strict=True):
        left, top = ((place - CORNER - 20) * FINE).astype(int)
        centres = (np.indices((40 * FINE,) * 2)[::-1].transpose(1, 2, 0) + 0.5 + (left, top)) / FINE + CORNER
        inside = np.zeros(centres.shape[:2], bool)
        x, y = centres[..., 0], centres[..., 1]
        for (x0, y0), (x1, y1) in zip(*(np.roll(placed(place, angle), k, 0) for k in (0, 1)), strict=True):
            inside ^= ((y0 > y) != (y1 > y)) & ((x - x0) * (y1 - y0) ** 2 < (y - y0) * (x1 - x0) * (y1 - y0))
        table[top : top + 40 * FINE, left : left + 40 * FINE][inside] = 40
    for hole in holes:
        cv2.circle(table, ((hole - CORNER) * FINE).astype(int).tolist(), FINE, 255, cv2.FILLED)
    return CAMERA.photo(table, FINE, CORNER)


def write_dxf(path, units=4, millimetres=1):
    document = ezdxf.new(units=units)
    document.modelspace().add_lwpolyline((PART * (1, -1) / millimetres).tolist(), close=True)
    document.saveas(path)
    return path


def misses_px(found):
    """For each part, how far the nearest detection lies from it."""
    places = np.array([(detection.world.pose.x, detection.world.pose.y) for detection in found])
    pixels = np.array([(x, y) for y in (70, 300, 530) for x in (75, 400, 725)], float)
    return np.linalg.norm(places - PLACES[:, None], axis=2).min(axis=1) / CAMERA.pixel_mm(pixels)


@pytest.fixture(scope="module")
def table():
    return shoot(PLACES, ANGLES)


@pytest.fixture(scope="module")
def detector(plane, tmp_path_factory):
    return sd.Detector(
        write_dxf(tmp_path_factory.mktemp("cad") / "part.dxf"), rigid=True, rotation=180, plane=plane
    )


def test_a_dxf_needs_no_size_and_is_placed_to_a_tenth_of_a_pixel_anywhere(detector, table):
    found = detector.detect(table)
    assert len(found) == 9
    assert misses_px(found).max() < 0.1
    for detection in found:
        world = detection.world.pose
        k = np.linalg.norm(PLACES - (world.x, world.y), axis=1).argmin()
        true = placed(PLACES[k], ANGLES[k])
        assert (world.angle, world.scale) == (pytest.approx(ANGLES[k], abs=0.1), pytest.approx(1, abs=1e-3))
        assert detection.world.box == pytest.approx([*true.min(0), *true.max(0)], abs=0.1)
        assert CAMERA.to_world(np.array([detection.pose.x, detection.pose.y])) == pytest.approx(
            PLACES[k], abs=0.05
        )
        assert CAMERA.to_world(detection.outline[0]) == pytest.approx(detection.world.outline[0], abs=0.05)
        corners = cv2.perspectiveTransform(PART[None], detection.pose.homography)[0]
        assert CAMERA.to_world(corners) == pytest.approx(true, abs=0.15)


@pytest.mark.parametrize(("units", "millimetres"), [(1, 25.4), (0, 1), (6, 1)], ids=["inch", "none", "false"])
def test_a_dxf_in_other_units_is_true_to_size(plane, table, tmp_path, units, millimetres):
    path = write_dxf(tmp_path / "a.dxf", units, millimetres)
    found = sd.Detector(path, rigid=True, rotation=180, plane=plane).detect(table)
    assert [detection.world.pose.scale for detection in found] == pytest.approx([millimetres] * 9, rel=1e-3)


def test_a_part_of_another_size_is_not_taken_for_it(plane, table, tmp_path):
    path = write_dxf(tmp_path / "a.dxf", millimetres=1.5)
    assert not sd.Detector(path, rigid=True, rotation=180, plane=plane).detect(table, min_score=0.7)


@pytest.mark.parametrize(("width_mm", "status"), [(30, 0), (28, 3), (33, 3)])
def test_a_check_holds_a_part_to_the_millimetres_of_its_svg(plane, tmp_path, monkeypatch, width_mm, status):
    monkeypatch.chdir(tmp_path)
    plane.save("table.plane")
    save(Path("part.png"), shoot(PLACES[4:5], ANGLES[4:5]))
    Path("part.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * width_mm}mm" viewBox="-30 -30 60 60">'
        f'<polygon points="{" ".join(map(str, PART.ravel()))}"/></svg>'
    )
    call = ["detect", "part.svg", "part.png", "--rigid", "--rotation", 180, "--plane", "table.plane"]
    assert sketchdet(*call, "--check").exit_code == status


def test_a_flexible_sketch_gets_millimetres_too(plane, table, tmp_path):
    found = sd.Detector(write_dxf(tmp_path / "a.dxf"), rotation=180, plane=plane).detect(table)
    assert misses_px(found).max() < 3


def test_a_part_that_is_taught_in_one_corner_is_picked_in_all(plane, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plane.save("table.plane")
    save(Path("table.png"), table)
    teach = [
        "--example",
        "table.png",
        "--box",
        15,
        15,
        135,
        125,
        "--origin",
        75,
        70,
        "--plane",
        "table.plane",
    ]
    sketchdet("model", *teach, "--rigid", "--rotation", 180, "-o", "part.sketchdet")
    assert misses_px(sd.Detector.load("part.sketchdet").detect(table)).max() < 0.15


def test_masks_near_differences_and_stored_detectors_work_on_a_plane(detector, table, tmp_path):
    mask = np.zeros(table.shape, bool)
    mask[520:540, 715:735] = True
    (corner,) = detector.detect(table, mask=mask)
    hole = placed(PLACES[8], ANGLES[8], np.array([(-2.0, -4.0)]))[0]
    (moved,) = detector.detect(shoot(PLACES[8:] + 1, ANGLES[8:], [hole + 1]), near=[corner])
    assert (moved.world.pose.x, moved.world.pose.y) == pytest.approx(PLACES[8] + 1, abs=0.05)
    (extra,) = moved.world.differences
    assert np.reshape(extra.box, (2, 2)).mean(0) == pytest.approx(hole + 1, abs=0.5)
    detector.save(tmp_path / "a.sketchdet")
    for twin in (sd.Detector.load(tmp_path / "a.sketchdet"), pickle.loads(pickle.dumps(detector))):
        assert twin.detect(table, mask=mask)[0].to_dict() == corner.to_dict()


def test_the_command_gives_millimetres_and_refuses_another_cameras_photo(plane, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plane.save("table.plane")
    save(Path("table.png"), table)
    save(Path("small.png"), table[:500])
    call = ["detect", write_dxf("part.dxf"), "--rigid", "--rotation", 180, "--plane", "table.plane"]
    (line,) = records(sketchdet(*call, "table.png", "--json", "--csv", "a.csv", "-o", "a.jsonl").stdout)
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert sorted(float(row["x_mm"]) for row in rows) == pytest.approx(sorted(PLACES[:, 0]), abs=0.05)
    assert float(rows[0]["y_mm"]) == line["detections"][0]["world"]["pose"]["y"]
    assert is_refusal(sketchdet(*call, "small.png"), 1, "small.png", "800x500", "800x600")


@pytest.mark.parametrize(
    ("units", "millimetres", "size"), [(13, 1, "0.03 x 0.02"), (4, 1e-3, "3e+04 x 2e+04")]
)
def test_a_dxf_that_is_too_small_or_large_to_be_seen_is_refused(plane, tmp_path, units, millimetres, size):
    with pytest.raises(sd.InputError, match=re.escape(f"is {size} mm by its file's unit")):
        sd.Detector(write_dxf(tmp_path / "a.dxf", units, millimetres), rigid=True, plane=plane)


def test_a_run_that_finds_nothing_states_the_size_that_it_sought(plane, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plane.save("table.plane")
    save(Path("table.png"), table)
    call = ["detect", write_dxf("part.dxf", units=5), "table.png", "--rigid", "--plane", "table.plane"]
    result = sketchdet(*call, "--min-score", 0.9)
    assert is_refusal(result, 0, "300 x 200 mm", "$INSUNITS")
    advised = re.search(r"scale of (\S+)", result.stderr)[1]
    assert "9 objects" in sketchdet(*call, "--rotation", 180, "--scale", advised, "--csv", "a.csv").stdout


def test_a_deadline_stops_the_making_of_the_top_view(detector, table, monkeypatch):
    """The clock stands still until the first piece of the view has been made."""
    made, remap = [], cv2.remap
    monkeypatch.setattr(
        cv2, "remap", lambda *given, **more: made.append(given[1].size // 2) or remap(*given, **more)
    )
    monkeypatch.setattr(cancellation, "time", SimpleNamespace(monotonic=lambda: 1e6 * len(made)))
    with pytest.raises(TimeoutError):
        detector.detect(table, timeout=1000)
    assert 0 < sum(made) < 0.5 * np.prod(detector.plane.top_view.size)
