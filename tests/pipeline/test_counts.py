"""Counts in the table, and crowds in pictures."""

from pathlib import Path

import numpy as np

import sketchdet_native as sd
from tests.pipeline.planted import is_refusal, save, sketchdet
from tests.rendering import BRACKET, photo_of, placed, polygon_sketch

PLACES = [(60 + 70 * column, 80 + 90 * row) for row in range(3) for column in range(5)]
SMALL = 0.25


def tray(count):
    return photo_of(*(placed(BRACKET, x, y, scale=SMALL) for x, y in PLACES[:count]))


def test_count_prints_a_row_for_each_image_and_a_column_for_each_label():
    save(Path("part.png"), tray(1)[55:105, 30:90])
    for count in (3, 12):
        save(Path(f"{count}.png"), tray(count))
    call = [
        "detect",
        "part.png",
        "3.png",
        "blank.png",
        "12.png",
        "--also",
        "animal.png",
        "--rigid",
        "--count",
    ]
    assert [line.split() for line in sketchdet(*call, "--scale", 1).stdout.splitlines()[:5]] == [
        ["part", "animal", "image"],
        ["3", "0", "3.png"],
        ["0", "0", "blank.png"],
        ["12", "0", "12.png"],
        ["15", "0", "total"],
    ]
    assert is_refusal(sketchdet(*call, "--json"), 2, "--count")


def test_a_crowd_gets_numbered_dots_and_a_few_objects_get_labels():
    image = tray(15)
    found = sd.Detector(polygon_sketch(BRACKET), rigid=True, scale=SMALL).detect(image)
    x, y = PLACES[0]
    first = found[np.hypot(*(found.boxes[:, :2] - (x, y)).T) < 40]
    above, middle = np.s_[y - 26 : y - 18, x - 15 : x + 15], np.s_[y - 4 : y + 4, x - 4 : x + 4]
    crowd, alone = sd.draw(image, found), sd.draw(image, first)
    assert len(found) == 15
    assert (crowd[above] == image[above]).all()
    assert (alone[above] != image[above]).any(axis=2).mean() > 0.9
    assert (crowd[middle] != image[middle]).any(axis=2).all()
    assert (sd.draw(image, found, ids=range(1, 16)) == crowd).all()
    assert (sd.draw(image, found, ids=range(21, 36))[middle] != crowd[middle]).any()
