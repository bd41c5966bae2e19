"""What must not change an exact match, and what every match must obey."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sketchdet_native as sd
from tests.detection.exact_scenes import ELL, crop_of, dark_parts, exact, page
from tests.rendering import BRACKET, angle_error, disc, placed, polygon_sketch

quick = settings(max_examples=8, deadline=None, derandomize=True)
seeds = st.integers(0, 999)
KINDS = ["crop", "drawn solid", "drawn lines"]


@cache
def detector_of(kind, has_other_label=False):
    sketches = {"bracket": sd.Sketch.from_example(crop_of()) if kind == "crop" else polygon_sketch(BRACKET)}
    if has_other_label:
        sketches["disc"] = sd.Sketch.from_example(crop_of(disc(50)))
    return exact(sketches, scale=(0.7, 1.1))


def scene(kind, seed):
    """Two brackets at random poses, and a disc."""
    rng = np.random.default_rng(seed)
    parts = [
        placed(BRACKET, x + rng.uniform(-9, 9), 150, rng.uniform(0, 360), rng.uniform(0.75, 1.05))
        for x in (130, 370)
    ]
    parts.append(disc(50, 590, 150))
    if kind == "drawn lines":
        return page(*((part, 0, 0, False) for part in parts))
    return dark_parts(*parts, height=300, width=700)


def brackets(found, shift=(0, 0)):
    """Rows of x, y and the score in tenths, from left to right."""
    rows = [(d.pose.x - shift[0], d.pose.y - shift[1], 10 * d.score) for d in found if d.label == "bracket"]
    assert len(rows) == 2
    return np.array(sorted(rows))


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(seed=seeds, darkest=st.floats(0.6, 1))
def test_shading_changes_no_match(kind, seed, darkest):
    image, detector = scene(kind, seed), detector_of(kind)
    shaded = np.uint8(image * np.linspace(1, darkest, image.shape[1]))
    np.testing.assert_allclose(brackets(detector.detect(shaded)), brackets(detector.detect(image)), atol=0.5)


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(seed=seeds, x=st.integers(0, 17), y=st.integers(0, 17))
def test_a_shift_changes_no_match(kind, seed, x, y):
    image, detector = scene(kind, seed), detector_of(kind)
    shifted = detector.detect(np.pad(image, ((y, 0), (x, 0)), "edge"))
    np.testing.assert_allclose(brackets(shifted, (x, y)), brackets(detector.detect(image)), atol=0.5)


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(seed=seeds)
def test_an_unrelated_label_changes_no_match(kind, seed):
    alone, together = (brackets(detector_of(kind, both).detect(scene(kind, seed))) for both in (False, True))
    np.testing.assert_allclose(together, alone, atol=0.01)


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(seed=seeds, least=st.floats(0, 1))
def test_a_higher_min_score_only_drops_the_matches_below_it(kind, seed, least):
    image, detector = scene(kind, seed), detector_of(kind)
    everything, some = (detector.detect(image, min_score=score) for score in (0, least))
    assert some.boxes.tolist() == everything[everything.scores >= least].boxes.tolist()


@settings(quick, max_examples=25)
@given(
    seed=seeds,
    start=st.integers(-180, 180),
    span=st.integers(0, 90),
    least=st.floats(0.4, 1.2),
    ratio=st.sampled_from([1, 1.3]),
    mirror=st.booleans(),
    is_drawn=st.booleans(),
)
def test_every_result_obeys_the_pose_options(seed, start, span, least, ratio, mirror, is_drawn):
    """A fit may end 8 degrees outside the angles, and 15% outside a range of scales."""
    rng = np.random.default_rng(seed)
    parts = [
        placed(
            shape, x, 150, start + rng.uniform(-40, 130), least * rng.uniform(0.8, 1.5), rng.random() < 0.3
        )
        for shape, x in ((BRACKET, 150), (BRACKET, 400), (ELL, 600))
    ]
    sketch = polygon_sketch(BRACKET) if is_drawn else crop_of()
    detector = exact(sketch, rotation=(start, start + span), scale=(least, least * ratio), mirror=mirror)
    slack = 1.15 if ratio > 1 else 1
    for found in detector.detect(dark_parts(*parts, height=300, width=760), min_score=0):
        assert angle_error(found.pose.angle, start + span / 2) <= span / 2 + 8.01
        assert least / slack - 1e-4 <= found.pose.scale <= least * ratio * slack + 1e-4
        assert mirror or not found.pose.mirrored
        wide, narrow = np.linalg.svd(found.pose.matrix[:, :2])[1]
        assert wide == pytest.approx(narrow, rel=1e-4)
