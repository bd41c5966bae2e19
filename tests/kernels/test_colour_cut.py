"""The cut that moves an outline onto its object."""

import cv2
import numpy as np

from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.tuning import CUT

RED, GREEN = (200, 50, 40), (60, 140, 70)
BODY, LIMB, STRAY = np.s_[20:50, 20:60], np.s_[30:40, 60:75], np.s_[56:64, 25:45]


def cells(*places):
    mask = np.zeros((70, 91), np.uint8)
    for place in places:
        mask[place] = 1
    return mask


def painted(mask):
    return np.where(mask[..., None], RED, GREEN).astype(np.uint8)


def depth_of(fitted):
    return cv2.distanceTransform(fitted, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - fitted, cv2.DIST_L2, 3)


def test_it_adds_a_limb_that_the_fit_lacks_but_no_loose_piece(core):
    figure = core.cut_by_colour(painted(cells(BODY, LIMB, STRAY)), depth_of(cells(BODY)), cells(), CUT)
    assert figure[BODY].all()
    assert figure[31:39, 60:70].all()
    assert not (figure > cells(BODY, LIMB)).any()


def test_it_keeps_out_of_another_object(core):
    figure = core.cut_by_colour(painted(cells(BODY, LIMB)), depth_of(cells(BODY)), cells(LIMB), CUT)
    np.testing.assert_array_equal(figure, cells(BODY))


def test_it_gives_nothing_where_colour_says_nothing(core):
    assert not core.cut_by_colour(painted(cells()), depth_of(cells(BODY)), cells(), CUT).any()


def test_the_backends_agree_on_a_ragged_object():
    rng = np.random.default_rng(0)
    blobs = cv2.GaussianBlur(rng.standard_normal((70, 91)), (0, 0), 1.5) + 0.3 * cells(BODY) > 0.1
    colours = (painted(blobs) + rng.normal(0, 20, (70, 91, 3))).clip(0, 255).astype(np.uint8)
    native, python = (
        load_backend(name).cut_by_colour(colours, depth_of(cells(BODY)), cells(STRAY), CUT)
        for name in MODULES
    )
    assert 0.1 < native.mean() < 0.6
    assert (native != python).mean() < 0.001
