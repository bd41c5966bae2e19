import cv2
import numpy as np
import pytest

from sketchdet_native.errors import InputError, OptionError
from sketchdet_native.sketch import Sketch, as_sketch
from tests.sketch.figures import ANIMAL, BRACKET, arc, filled, gear, misfit, turned

OUTLINE, FACE = arc(150, 150, 110, 80), arc(150, 135, 60, 30)
MASK = filled([OUTLINE]) > 0.5


def lid(scale=1):
    """A speckled oval with a lighter face and a glint, on a mottled table."""
    rng, side = np.random.default_rng(0), 300 * scale
    picture = (170, 160, 140) + 40 * cv2.GaussianBlur(rng.normal(size=(side, side, 1)), (0, 0), 3)[..., None]
    for polygon, colour in ((OUTLINE, (30, 50, 110)), (FACE, (90, 120, 170)), (arc(120, 195, 3), (255,) * 3)):
        picture += filled([polygon * scale], side)[..., None] * (colour - picture)
    picture = cv2.GaussianBlur(picture, (0, 0), 0.7) + rng.normal(0, 3, picture.shape)
    return np.clip(picture, 0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "where",
    [{"mask": MASK}, {"mask": filled([arc(153, 148, 122, 90)]) > 0.5}, {"box": (34, 62, 268, 236)}],
    ids=["exact mask", "loose mask", "box"],
)
@pytest.mark.parametrize("grey", [False, True])
def test_an_example_gives_its_outline_and_inner_edge(where, grey):
    sketch = Sketch.from_example(lid()[..., 0] if grey else lid(), **where)
    errors = misfit(sketch, [OUTLINE, FACE])
    assert len(sketch.contours) == 2
    assert errors.mean() < 0.08
    assert errors.max() < 0.6


def test_a_large_example_is_as_exact():
    sketch = Sketch.from_example(lid(3), box=(100, 190, 800, 710))
    assert misfit(sketch, [3 * OUTLINE, 3 * FACE]).mean() < 0.08


def test_a_mask_stands_where_the_photo_shows_no_edge():
    sketch = Sketch.from_example(np.full((300, 300), 90, np.uint8), mask=filled([BRACKET]) > 0.5)
    assert misfit(sketch, [BRACKET]).mean() < 0.1


@pytest.mark.parametrize(
    ("where", "error", "cause"),
    [
        ({"mask": MASK, "box": (0, 0, 9, 9)}, OptionError, "either a mask or a box"),
        ({"mask": MASK[1:]}, InputError, "300x299"),
        ({"mask": MASK & False}, InputError, "blank"),
        ({"mask": MASK | True}, InputError, "whole photo"),
        ({"box": (200, 200, 100, 100)}, OptionError, "box"),
        ({"box": (400, 0, 500, 100)}, OptionError, "300x300"),
        ({"box": (1, 2, 3)}, OptionError, "four numbers"),
    ],
)
def test_a_wrong_place_is_refused(where, error, cause):
    with pytest.raises(error, match=cause):
        Sketch.from_example(lid(), **where)


@pytest.mark.parametrize("name", ["cup", "colander", "saucepan", "shaker"])
def test_mask_and_box_agree_on_kitchen_objects(shared_data, name):
    kitchen = shared_data / "photos" / "kitchen"
    photo, mask = kitchen / "examples" / f"{name}.jpg", kitchen / "sketches" / name / f"{name}.png"
    by_mask = Sketch.from_example(photo, mask=mask)
    by_box = Sketch.from_example(photo, box=as_sketch(mask).box)
    assert np.median(misfit(by_box, [contour.path for contour in by_mask.contours])) < 0.5
    assert by_box.box == pytest.approx(by_mask.box, abs=0.05 * by_mask.diagonal)


def test_the_typical_sketch_is_the_middle_of_the_largest_group():
    leaning = [
        Sketch.from_strokes([turned(ANIMAL, angle, (0, 0)) * (2 + angle / 20)]) for angle in (-8, 4, 0, 8, -4)
    ]
    others = [Sketch.from_strokes([shape]) for shape in (BRACKET, BRACKET + 9, gear(9), OUTLINE)]
    assert Sketch.typical(others + leaning) is leaning[2]
    assert Sketch.typical(leaning[::-1] + others) is leaning[2]
    assert Sketch.typical(others[:1]) is others[0]
    with pytest.raises(InputError, match="none to choose from"):
        Sketch.typical([])


def test_a_horse_is_typical_of_horses_among_strays(shared_data):
    horses = sorted(shared_data.glob("photos/inria_horses/sketches/horse/*"))
    strays = [shared_data / "silhouettes" / f"{name}-1.png" for name in ("bell", "fork", "key", "hat")]
    assert Sketch.typical(strays + horses) in [as_sketch(horse) for horse in horses]
