import numpy as np
import pytest

import sketchdet_native as sd
from tests.rendering import BRACKET, polygon_sketch

SKETCH = polygon_sketch(BRACKET)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_image_gives_an_empty_result(swans, level):
    found = swans.detect(np.full((480, 640, 3), level, np.uint8), min_score=0)
    assert (len(found), found.boxes.shape, found.scores.shape, len(found[found.scores > 0.5])) == (
        0,
        (0, 4),
        (0,),
        0,
    )


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 900), (900, 1), (2, 3), (17, 33), (5, 40000), (479, 641), (3001, 47)]
)
@pytest.mark.parametrize("options", [{}, {"rigid": True, "size": (20, 5000), "effort": "fast"}])
def test_noise_of_any_size_holds_no_object(shape, options):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert len(sd.Detector(SKETCH, **options).detect(noise, min_score=0.9)) == 0


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0, 0), (100, 0)]],
        [[(0, 0), (0, 50), (50, 50)]],
        [[(x, 0), (x, 99)] for x in range(0, 100, 3)],
        [[(0, 0), (9, 0)], [(900, 900), (900, 909)]],
    ],
    ids=["line", "corner", "hatching", "far apart"],
)
@pytest.mark.parametrize("rigid", [False, True])
def test_degenerate_sketches_give_sound_detections(lake, strokes, rigid):
    for d in sd.Detector(sd.Sketch.from_strokes(strokes), rigid=rigid, rotation=180).detect(
        lake, min_score=0
    ):
        assert 0 <= d.score <= 1
        assert np.isfinite([*d.box, d.pose.x, d.pose.angle, *(part.angle for part in d.parts)]).all()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"size": (200, 100)}, "size.*reversed"),
        ({"size": 0.3}, "size.*pixels"),
        ({"size": float("nan")}, "size"),
        ({"size": "big"}, "size"),
        ({"rotation": (30, -30)}, "rotation.*reversed"),
        ({"rotation": -5}, "rotation"),
        ({"mirror": "no"}, "mirror"),
        ({"mirror": {"swam": True}}, "mirror.*swam"),
        ({"effort": "best"}, "effort"),
        ({"threads": 0}, "threads"),
        ({"backend": "gpu"}, "backend"),
    ],
)
def test_a_wrong_option_is_named(options, named):
    with pytest.raises(sd.OptionError, match=named):
        sd.Detector(SKETCH, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"min_score": 50}, "min_score"),
        ({"max_detections": -1}, "max_detections"),
        ({"mask": np.ones((640, 480), bool)}, "mask.*480x640"),
        ({"edges": np.ones((10, 10))}, "edges.*10x10"),
    ],
)
def test_a_wrong_argument_is_named(swans, lake, options, named):
    with pytest.raises(sd.InputError, match=named):
        swans.detect(lake, **options)


@pytest.mark.parametrize("sketches", [{}, [], {"a": []}, {1: SKETCH}, np.zeros((99, 99), np.uint8)])
def test_no_usable_sketch_is_refused(sketches):
    with pytest.raises(sd.InputError, match="sketch"):
        sd.Detector(sketches)
