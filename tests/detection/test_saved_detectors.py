from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.io import storage
from tests.rendering import BRACKET, polygon_sketch


def test_a_saved_detector_gives_the_same_results(examples, lake, tmp_path):
    detector = sd.Detector(
        {"cygne à cou": examples / "swan.svg", "b": polygon_sketch(BRACKET)},
        size={"b": 90},
        mirror=True,
        effort="fast",
    )
    detector.save(tmp_path / "d.sketchdet")
    loaded = sd.Detector.load(tmp_path / "d.sketchdet", threads=1)
    assert (loaded.labels, loaded.options) == (detector.labels, detector.options)
    np.testing.assert_array_equal(
        loaded.detect(lake, min_score=0).scores, detector.detect(lake, min_score=0).scores
    )


def test_format_version_1_opens_whole(examples):
    detector = sd.Detector.load(Path(__file__).with_name("bracket.v1.sketchdet"))
    (sketch,) = detector.sketches["bracket"]
    np.testing.assert_array_equal(sketch.contours[0].points, BRACKET)
    assert sketch.origin == (160, 42.5)
    assert detector.options == {
        "size": {"bracket": (150, 250)},
        "rotation": {"bracket": (-180, 180)},
        "mirror": {"bracket": True},
        "rigid": True,
        "effort": "balanced",
    }
    assert len(detector.detect(examples / "tray.jpg")) == 6


@pytest.mark.parametrize(
    "meta", [{}, {"sketches": [], "options": {}}, {"sketches": [{"contours": [[99, True]]}], "options": 1}]
)
def test_a_file_with_wrong_contents_is_named(tmp_path, meta):
    storage.save(tmp_path / "odd.sketchdet", "detector", 1, meta, {"points": BRACKET})
    with pytest.raises(sd.InputError, match=r"odd\.sketchdet.*damaged"):
        sd.Detector.load(tmp_path / "odd.sketchdet")


@pytest.mark.parametrize(("factor", "cause"), [(1e200, "past the limit"), (1e-318, "units across")])
def test_stored_points_of_an_extreme_size_are_refused(tmp_path, factor, cause):
    version, meta, _ = storage.load(Path(__file__).with_name("bracket.v1.sketchdet"), "detector", 1)
    storage.save(
        tmp_path / "odd.sketchdet", "detector", version, meta, {"points": np.multiply(BRACKET, factor)}
    )
    with pytest.raises(sd.InputError, match=rf"odd\.sketchdet.*{cause}"):
        sd.Detector.load(tmp_path / "odd.sketchdet")
