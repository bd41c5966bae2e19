from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.index import Index
from tests.index.collection import ANIMALS, MIRRORED, TURNED, box
from tests.pipeline.planted import blank, is_refusal, records, save, sketchdet
from tests.sketch.figures import ANIMAL, filled, gear, painted


def names(index, matches):
    return [Path(match.image).relative_to(index.folder).as_posix() for match in matches]


def test_the_passes_alone_pick_the_right_photos_at_any_size_and_place(index, animal):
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
def test_the_passes_follow_the_detectors_options(index, animal, options, name, outline):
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
    everywhere = [each for each in detector.detect_many(index.folder, min_score=0.1) if each.detections]
    everywhere.sort(key=lambda each: (-each.detections[0].score, each.image))
    matches = index.search(detector, top=len(index), min_score=0.1)
    assert len(matches) >= 3
    assert [match.to_dict() for match in matches] == [each.to_dict() for each in everywhere]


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
    scores = [line["detections"][0]["score"] for line in lines]
    assert scores == sorted(scores, reverse=True)
    assert lines == records(
        sketchdet("detect", "animal.png", *(line["image"] for line in lines), "--json").stdout
    )
    table = sketchdet("search", "animal.png", "my.index", "--top", 1).stdout.splitlines()
    assert table[0].startswith("label")
    assert table[1].endswith(lines[0]["image"])


def test_a_photo_that_has_gone_is_reported_after_the_matches(photos):
    save(Path("animal.png"), painted(filled([ANIMAL])))
    sketchdet("index", "photos", "--out", "my.index")
    (photos / "animal-large.jpg").unlink()
    result = sketchdet("search", "animal.png", "my.index", "--top", 2, "--json")
    assert is_refusal(result, 1, "animal-large.jpg")
    assert ["error" in line for line in records(result.stdout)] == [False, False, True]
