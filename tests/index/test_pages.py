"""Files of several pages in an index."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.index import Changes, Index
from tests.index.collection import ANIMALS, OTHERS, box, fill, picture
from tests.index.test_store import execute
from tests.pipeline.planted import is_refusal, records, sketchdet
from tests.sketch.figures import ANIMAL

LARGE = ANIMALS["animal-large.jpg"]
SHAPES = [OTHERS[0] * 0.6, OTHERS[1] * 0.6, LARGE]


def save_pages(path, outlines=SHAPES):
    first, *others = (Image.fromarray(picture(outline)) for outline in outlines)
    first.save(path, save_all=True, append_images=others)


@pytest.fixture
def sheets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("sheets")).mkdir()
    save_pages(folder / "a.tif")
    save_pages(folder / "a.tif.png", SHAPES[:1])
    return folder


def test_a_later_page_is_found_named_drawn_and_liked(sheets, animal):
    index = Index.build(sheets, "index")
    (best,) = matches = index.search(animal, top=1)
    assert (len(index), Path(best.image).name, best.frame) == (4, "a.tif", 2)
    assert best.detections[0].box == pytest.approx(box(LARGE), abs=8)
    assert index.search(like=matches, top=1)[0].frame == 2
    sd.Detector(animal).save("a.sketchdet")
    result = sketchdet("search", "a.sketchdet", "index", "--top", 1, "--json", "--draw", "out")
    assert records(result.stdout)[0]["frame"] == 2
    assert (np.abs(np.asarray(Image.open("out/a_000002.jpg"), int) - picture(LARGE)) > 60).mean() < 0.08


def test_a_file_changes_and_leaves_with_all_its_pages_and_no_others(sheets):
    Index.build(sheets, "index")
    assert Index.build(sheets, "index").changes == Changes(unchanged=2)
    save_pages(sheets / "a.tif", SHAPES[:2])
    assert [page for _, page in Index.build(sheets, "index").places()] == [0, 1, None]
    (sheets / "a.tif").unlink()
    assert [Path(file).name for file, _ in Index.build(sheets, "index").places()] == ["a.tif.png"]


def test_a_cut_off_file_keeps_its_whole_pages_and_is_reported_each_time(sheets):
    data = (sheets / "a.tif").read_bytes()
    (sheets / "a.tif").write_bytes(data[: int(0.9 * len(data))])
    for _ in range(2):
        assert is_refusal(sketchdet("index", "sheets", "-o", "index"), 1, "a.tif", "page 3")
    assert len(Index("index")) == 3


def test_an_animation_is_one_result_by_its_best_frame(sheets, animal):
    save_pages(sheets / "b.png", [SHAPES[0], *(LARGE + step for step in range(4))])
    found = [(Path(match.image).name, match.frame) for match in Index.build(sheets, "index").search(animal)]
    assert [frame > 0 for name, frame in found if name == "b.png"] == [True]


def test_files_of_other_kinds_are_counted(sheets):
    (sheets / "a.nef").write_text("x")
    assert is_refusal(sketchdet("index", "sheets", "-o", "index"), 0, "left out: 1 .nef")


def test_format_1_gains_the_later_pages_of_a_file_that_has_not_changed(tmp_path):
    folder = fill(tmp_path / "photos", 1)
    save_pages(folder / "turned.jpg.tif")
    (folder / "turned.jpg.tif").replace(folder / "turned.jpg")
    path = shutil.copy(Path(__file__).with_name("format_1.index"), tmp_path)
    for (name,) in execute(path, "SELECT name FROM photos"):  # As if that release had read these very files.
        status = (folder / name.decode()).stat()
        stamp = f"file_bytes = {status.st_size}, modified_ns = {status.st_mtime_ns}"
        execute(path, f"UPDATE photos SET {stamp} WHERE name = x'{name.hex()}'")
    Index(path).search(like=folder / "00.jpg")
    assert execute(path, "PRAGMA user_version") == [(1,)]
    index = Index.build(folder, path)
    assert (index.changes.changed, index.changes.unchanged, len(index)) == (1, 5, 8)
    assert execute(path, "PRAGMA user_version") == [(2,)]


def test_the_studio_shows_the_page_that_matched(sheets):
    studio = pytest.importorskip("sketchdet_native.studio", reason="needs the studio extra")
    client = studio.create_app(Index.build(sheets, "index")).test_client()
    query = {"strokes": [ANIMAL.tolist()], "rotation": 15, "mirror": False, "detector": None}
    query |= {"like": [], "unlike": [], "top": 1, "quick": False}
    (best,) = client.post("/api/search", json=query).json["matches"]
    (liked,) = client.post("/api/search", json=query | {"strokes": None, "like": [best["key"]]}).json[
        "matches"
    ]
    assert best["name"] == liked["name"] == "a.tif, page 3"
