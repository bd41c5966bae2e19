import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sketchdet_native as sd
from sketchdet_native.index import Index
from tests.index.collection import ANIMALS, MIRRORED, TURNED, box, picture
from tests.pipeline.planted import blank, is_refusal, records, save, sketchdet
from tests.sketch.figures import ANIMAL, filled, gear, painted


def names(index, matches):
    return [Path(match.image).relative_to(index.folder).as_posix() for match in matches]


def test_the_index_alone_picks_the_right_photos_at_any_size_and_place(index, animal):
    matches = index.search(animal, top=3, shortlist=3)
    assert sorted(names(index, matches)) == sorted(ANIMALS)
    for name, match in zip(names(index, matches), matches, strict=True):
        assert np.allclose(match.detections[0].box, box(ANIMALS[name]), atol=8)


@pytest.mark.parametrize(
    ("options", "name", "outline"),
    [
        ({"mirror": True}, "mirrored.jpg", MIRRORED),
        ({"rotation": 180}, "turned.jpg", TURNED),
        ({"rotation": (80, 100)}, "turned.jpg", TURNED),
        ({"size": (60, 90)}, "animal-small.jpg", ANIMALS["animal-small.jpg"]),
        ({"rigid": True, "effort": "fast"}, "animal-large.jpg", ANIMALS["animal-large.jpg"]),
    ],
)
def test_the_shortlist_follows_the_detectors_options(index, animal, options, name, outline):
    matches = index.search(sd.Detector(animal, **options), top=4, shortlist=4)
    found = matches[names(index, matches).index(name)].detections[0]
    assert np.allclose(found.box, box(outline), atol=8)


def test_several_labels_share_a_search(index, animal):
    matches = index.search(
        {"animal": animal, "gear": sd.Sketch.from_strokes([gear(7)])}, top=30, shortlist=30
    )
    assert {match.detections[0].label for match in matches} == {"animal", "gear"}


def test_a_shortlist_of_all_photos_gives_what_detect_gives(index, animal):
    detector = sd.Detector(animal)
    everywhere = [result for result in detector.detect_many(index.folder, min_score=0.1) if result.detections]
    matches = index.search(detector, top=len(index), min_score=0.1)
    assert len(matches) >= 3
    assert {match.image: match.to_dict() for match in matches} == {
        result.image: result.to_dict() for result in everywhere
    }


def test_results_do_not_depend_on_threads(index, animal):
    one, three = (index.search(sd.Detector(animal, threads=threads)) for threads in (1, 3))
    assert one.shortlist == three.shortlist
    assert [match.to_dict() for match in one] == [match.to_dict() for match in three]


def test_a_weak_photo_keeps_only_its_best_detection(index, animal):
    for match in index.search(animal):
        assert len(match.detections) == 1 or match.detections.scores.min() >= 0.5


@pytest.mark.parametrize("options", [{"top": 0}, {"top": 2.5}, {"shortlist": 3}, {"min_score": 2}])
def test_a_senseless_option_is_named(index, animal, options):
    with pytest.raises(sd.OptionError, match=next(iter(options))):
        index.search(animal, **options)


def test_blank_tiny_and_thin_photos_and_an_empty_folder_match_nothing(tmp_path, animal):
    (folder := tmp_path / "photos").mkdir()
    assert Index.build(folder, tmp_path / "index").search(animal) == []
    for number, shape in enumerate([(240, 320), (1, 1), (2, 3000), (3000, 2)]):
        save(folder / f"{number}.png", np.resize(blank(), shape))
    index = Index.build(folder, tmp_path / "index")
    assert len(index) == 4
    assert index.search(animal, min_score=0.5) == []


def test_the_commands_print_detects_lines_best_first(photos):
    save(Path("animal.png"), painted(filled([ANIMAL])))
    assert sketchdet("index", "photos", "--out", "my.index").stdout == "my.index: 8 added\n"
    lines = records(sketchdet("search", "animal.png", "my.index", "--top", 3, "--json").stdout)
    assert {line["image"] for line in lines} == {str(photos.resolve() / name) for name in ANIMALS}
    assert lines == records(
        sketchdet("detect", "animal.png", *(line["image"] for line in lines), "--json").stdout
    )
    table = sketchdet("search", "animal.png", "my.index", "--top", 1).stdout.splitlines()
    assert table[0].startswith("label")
    assert table[1].endswith(lines[0]["image"])


def test_a_search_says_when_nothing_matches_convincingly(index, animal, tmp_path):
    matches = index.search(animal, top=3)
    assert matches.sureness == ["likely"] * 3
    assert matches.is_convincing
    assert index.search(like=matches[0]).is_convincing is None
    zigzag = [(0, 0), (300, 0), (90, 110), (300, 170), (20, 300), (150, 190), (0, 130), (130, 40)]
    for outline, is_absent in ((ANIMAL, False), (np.array(zigzag), True)):
        save(tmp_path / "sketch.png", painted(filled([outline])))
        result = sketchdet("search", tmp_path / "sketch.png", index.path, "--json")
        assert (result.exit_code, "No photo matches convincingly" in result.stderr) == (0, is_absent)
        assert records(result.stdout)


def test_a_photo_that_has_gone_is_reported_after_the_matches(photos):
    save(Path("animal.png"), painted(filled([ANIMAL])))
    sketchdet("index", "photos", "--out", "my.index")
    (photos / "animal-large.jpg").unlink()
    result = sketchdet("search", "animal.png", "my.index", "--top", 2, "--json")
    assert is_refusal(result, 1, "animal-large.jpg")
    assert ["error" in line for line in records(result.stdout)] == [False, False, True]


def test_a_photo_alone_finds_its_kind_whether_or_not_it_is_indexed(index):
    animals = {*ANIMALS, "mirrored.jpg"}
    found = names(index, index.search(like=index.folder / "animal-large.jpg", top=3))
    assert found[0] == "animal-large.jpg"
    assert set(found) <= animals
    assert set(names(index, index.search(like=[picture(ANIMAL * 0.6 + 20)], top=3))) <= animals
    with pytest.raises(sd.OptionError, match="needs a sketch"):
        index.search(unlike=index.folder / "00.jpg")


def test_marks_steer_a_sketch_that_could_be_either_of_two_things(index):
    blob = sd.Sketch.from_strokes([[(0, 0), (100, 10), (60, 50), (110, 100), (10, 90), (0, 0)]])
    for example, kind in (("00.jpg", 0), ("01.jpg", 1)):  # The numbered photos show three shapes in turn.
        first, *others = index.search(blob, like=index.folder / example, top=4)
        assert Path(first.image).name == example
        stems = [Path(match.image).stem for match in others]
        assert sum(stem.isdigit() and int(stem) % 3 == kind for stem in stems) >= 2
    wrong = index.search(blob)[:2]
    assert not {match.image for match in wrong} & set(index.search(blob, unlike=wrong).shortlist)


def test_a_quick_search_opens_only_what_it_shows(index, animal):
    matches = index.search(animal, top=2, quick=True)
    assert len(matches.shortlist) == 2
    assert set(names(index, matches)) <= set(ANIMALS)


def test_a_notebook_shows_the_results_with_their_outlines(index, animal):
    sheet = np.array(Image.open(io.BytesIO(index.search(animal, top=7)._repr_png_())), int)
    assert sheet.shape[1] > 2 * sheet.shape[0] > 800
    assert (np.abs(sheet[:200, :260] - (77, 255, 136)).max(axis=2) < 40).sum() > 50


def test_the_command_writes_a_table_pictures_and_a_sheet_but_over_no_users_file(photos):
    save(Path("animal.png"), painted(filled([ANIMAL])))
    sketchdet("index", "photos", "--out", "my.index")
    outputs = "--csv", "out/hits.csv", "--draw", "drawn", "--sheet", "sheet.jpg"
    for _ in range(2):
        lines = records(sketchdet("search", "animal.png", "my.index", "--top", 3, "--json", *outputs).stdout)
    rows = csv.DictReader(Path("out/hits.csv").read_text().splitlines())
    assert [row["image"] for row in rows] == [line["image"] for line in lines]
    assert {path.relative_to("drawn").as_posix() for path in Path("drawn").rglob("*.*")} == set(ANIMALS)
    assert Image.open("sheet.jpg").width > 3 * 256

    before = Path("animal.png").read_bytes()
    for option, path in (("--sheet", "animal.png"), ("--csv", "my.index"), ("--draw", "photos")):
        assert is_refusal(sketchdet("search", "animal.png", "my.index", option, path), 2, path)
    assert Path("animal.png").read_bytes() == before
    alone = sketchdet(
        "search", "my.index", "--like", "photos/turned.jpg", "--unlike", "photos/00.jpg", "--json"
    )
    assert [Path(line["image"]).name for line in records(alone.stdout)][::7] == ["turned.jpg"]


def test_a_liked_photo_finds_those_of_its_colour_among_equal_shapes(tmp_path):
    colours = {"red": (200, 30, 30), "green": (30, 140, 40), "blue": (40, 60, 220)}
    for number in range(3):
        for name, colour in colours.items():
            save(
                tmp_path / f"photos/{name}{number}.png",
                painted(filled([ANIMAL + 4 * number]), colour, (235,) * 3),
            )
    index = Index.build(tmp_path / "photos", tmp_path / "index")
    for name, colour in colours.items():
        found = index.search(like=painted(filled([ANIMAL + 2]), colour, (235,) * 3), top=3)
        assert all(file.startswith(name) for file in names(index, found))
