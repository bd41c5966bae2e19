from pathlib import Path

import numpy as np
import pytest

import sketchdet_native as sd
from sketchdet_native.io import storage
from tests.detection.exact_scenes import dark_parts
from tests.rendering import BRACKET, KEYED_BORE, placed, polygon_sketch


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


def test_format_version_2_opens_whole():
    detector = sd.Detector.load(Path(__file__).with_name("parts.v2.sketchdet"))
    (crop,), (masked,), (drawn,) = (detector.sketches[label] for label in ("crop", "masked", "drawn"))
    assert (len(crop.example.others), crop.origin) == (1, (10, 20))
    assert crop.example.ignore[:8, :12].all()
    assert crop.example.ignore.sum() == 8 * 12
    assert masked.example.mask.any()
    np.testing.assert_array_equal(drawn.contours[0].points, KEYED_BORE)
    options = detector.options
    assert (options["scale"]["crop"], options["stretch"]["crop"]) == ((0.8, 1.2), 1.1)
    assert (options["size"]["drawn"], options["tilt"]["drawn"]) == ((40, 60), 10)
    assert options["polarity"]["masked"] is True
    found = detector.detect(dark_parts(placed(BRACKET, 300, 200, 50, 0.5)))
    assert [(d.label, round(d.pose.angle)) for d in found] == [("crop", 50)]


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
