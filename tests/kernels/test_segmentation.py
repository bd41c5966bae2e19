"""The kernel that moves an outline onto its object."""

import cv2
import numpy as np
import pytest
from matplotlib.path import Path

from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.structs import PatchFit
from sketchdet_native.backends.tuning import SEGMENTATION

RED, GREEN = (200, 50, 40), (60, 140, 70)
BODY, LIMB, STRAY = np.s_[20:50, 20:60], np.s_[30:40, 60:75], np.s_[56:64, 25:45]
SHAPE = (70, 91)


def cells(*places):
    mask = np.zeros(SHAPE, bool)
    for place in places:
        mask[place] = True
    return mask


def painted(mask):
    return np.where(mask[..., None], RED, GREEN).astype(np.uint8)


def around(place):
    """Forty points along a rectangle of cells."""
    (top, bottom), (left, right) = ((side.start, side.stop) for side in place)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    return np.linspace(corners, np.roll(corners, -1, 0), 10, endpoint=False, axis=1).reshape(-1, 2)


def fit_of(*places, seen=False, shift=0.0, bent=True):
    traced, index = around(places[0]) + shift, np.arange(40)
    drawn = traced / 50 + bent * 0.1 * np.sin(traced[:, ::-1] / 4)
    return PatchFit([*map(around, places)], drawn, traced, (index + 1) % 40, np.full(40, seen), index >= 0)


def covered(borders):
    centres = np.argwhere(np.ones(SHAPE))[:, ::-1] + 0.5
    return sum(Path(border.points).contains_points(centres) for border in borders).reshape(SHAPE) % 2 == 1


def test_it_adds_a_limb_that_the_fit_lacks_but_no_loose_piece(core):
    (border,) = core.segment_object(painted(cells(BODY, LIMB, STRAY)), fit_of(BODY), SEGMENTATION)
    figure = covered([border])
    assert figure[21:49, 21:59].all()
    assert figure[31:39, 60:70].all()
    assert (figure > cells(BODY, LIMB)).sum() <= 2  # The corners between the two are rounded.


def test_it_keeps_out_of_another_object_and_sees_no_border_there(core):
    (border,) = core.segment_object(painted(cells(BODY, LIMB)), fit_of(BODY, LIMB), SEGMENTATION)
    assert (covered([border]) != cells(BODY)).sum() <= 4  # Its corners may be rounded.
    x, y = border.points.T
    assert not border.seen[(x > 59) & (abs(y - 35) < 3)].any()
    assert border.seen[x < 58].all()


def test_it_gives_a_hole_after_the_outer_border(core):
    ring, loose = cells(BODY) & ~cells(np.s_[30:40, 35:45]), SEGMENTATION.cut._replace(most_prior=0.5)
    outer, inner = core.segment_object(painted(ring), fit_of(BODY), SEGMENTATION._replace(cut=loose))
    assert (covered([outer, inner]) != ring).sum() <= 8


def test_a_border_near_the_seen_trace_moves_onto_it(core):
    (border,) = core.segment_object(painted(cells(BODY)), fit_of(BODY, seen=True, shift=0.4), SEGMENTATION)
    assert [*border.points.min(axis=0), *border.points.max(axis=0)] == pytest.approx([20.4, 20.4, 60.4, 50.4])


def test_it_gives_nothing_for_an_affine_copy_of_the_sketch_or_where_colour_says_nothing(core):
    exact = fit_of(BODY, seen=True, bent=False)
    assert core.segment_object(painted(cells(BODY, LIMB)), exact, SEGMENTATION) == []
    assert core.segment_object(painted(cells()), fit_of(BODY), SEGMENTATION) == []


def test_the_backends_agree_on_a_ragged_object():
    rng = np.random.default_rng(0)
    blobs = cv2.GaussianBlur(rng.standard_normal(SHAPE), (0, 0), 1.5) + 0.3 * cells(BODY) > 0.1
    colours = (painted(blobs) + rng.normal(0, 20, (*SHAPE, 3))).clip(0, 255).astype(np.uint8)
    native, python = (
        load_backend(name).segment_object(colours, fit_of(BODY, STRAY, seen=True), SEGMENTATION)
        for name in MODULES
    )
    assert 0.1 < covered(native).mean() < 0.6
    for a, b in zip(native, python, strict=True):
        np.testing.assert_allclose(a.points, b.points, atol=1e-3, strict=True)
        np.testing.assert_array_equal(a.seen, b.seen, strict=True)
