"""Whole exact searches on either backend, in photos whose parts lie at known poses."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from sketchdet_native.backends import load_backend
from sketchdet_native.backends.structs import ExactRequest
from sketchdet_native.detect.exact.settings import CUES, method
from tests.kernels.exact_jobs import JOBS, LEFT, PART, RIGHT, ROD, TILE, plans, searched
from tests.rendering import box_of, placed

BOTH = [LEFT, RIGHT]


def sure(job, backend, **asked):
    """From left to right."""
    found = searched(job, backend, **asked)
    rows = np.flatnonzero(found.scores >= 0.5)
    return found._make(values[rows[found.figures[rows, 0].argsort()]] for values in found)


def cue(found, name):
    return found.cues[:, list(CUES).index(name)]


@pytest.mark.parametrize(
    ("job", "polygon", "places"),
    [
        ("grey crop", PART, BOTH),
        ("colour crop", PART, [LEFT]),
        ("colour crop in grey", PART, BOTH),
        ("swapped order", PART, [RIGHT]),
        ("unknown order", PART, BOTH),
        ("equal brightness", PART, BOTH),
        ("masked example", PART, BOTH),
        ("drawing", PART, BOTH),
        ("line art", PART, BOTH),
        ("cut by the frame", PART, BOTH),
        ("hidden rod", ROD, BOTH),
        ("two labels", TILE, BOTH),
        ("mask", PART, [RIGHT]),
        ("near", PART, [LEFT]),
    ],
)
def test_each_part_is_found_once_and_nothing_else(backend, job, polygon, places):
    boxes = [box_of(placed(polygon, *place)) for place in places]
    np.testing.assert_allclose(sure(job, backend).figures[:, :4], boxes, atol=2.5)


def test_a_crowd_is_counted_in_full(backend):
    assert len(sure("tiny crowd", backend).poses) == 11 * 7


def test_a_drawing_is_found_as_a_solid_in_a_photo_and_as_lines_in_ink(backend):
    for job, kind in (("drawing", "solid"), ("line art", "lines")):
        assert {plans(job, backend)[k].model.kind for k in sure(job, backend).owners[:, 0]} == {kind}


@pytest.mark.parametrize("job", ["two labels", "two labels in BGR", "two labels in grey"])
def test_labels_that_differ_in_one_dot_are_told_apart(backend, job):
    assert sure(job, backend).owners[:, 0].tolist() == [0, 1]


def test_a_keyway_gives_a_disc_its_angle(backend):
    poses = sure("keyed disc", backend).poses
    np.testing.assert_allclose(np.degrees(np.arctan2(-poses[:, 1, 0], poses[:, 0, 0])), [130, -70], atol=2)


@pytest.mark.parametrize("job", ["cut by the frame", "hidden part"])
def test_a_part_with_a_quarter_of_its_outline_hidden_is_found_unless_min_visible_is_high(backend, job):
    corners = placed(PART, *RIGHT)
    outline = np.linspace(corners, np.roll(corners, -1, axis=0), 200)
    lengths = np.hypot(*(outline[-1] - outline[0]).T)
    share = np.average((outline[..., 0] < 200).mean(axis=0), weights=lengths)
    found = sure(job, backend, min_visible=0.6)
    np.testing.assert_allclose(cue(found, "visible"), [1, share], atol=0.07)
    assert cue(found, "seen_fine").min() > 0.9
    assert len(sure(job, backend, min_visible=0.95).poses) == 1


def test_losers_are_kept_only_when_asked_for(backend):
    winners, fits = (searched("two labels", backend, keep_losers=keep) for keep in (False, True))
    has_won = fits.owners[:, 2] == 1
    assert 0 < has_won.sum() < len(has_won)
    np.testing.assert_array_equal(winners.figures, fits.figures[has_won])
    assert (np.diff(fits.scores) <= 0).all()


def test_no_plans_find_nothing(core):
    found = core.search_exact(
        JOBS["mask"].photo, (), ExactRequest(np.zeros(0)), method(core), lambda: None, 1
    )
    assert [values.shape for values in found] == [(0, 3), (0, 3, 3), (0, 9), (0, 0), (0, len(CUES))]


def stop_a_long_search(backend):
    def checkpoint():
        raise InterruptedError(threading.get_ident())

    # Native code asks only every 50 ms, and this would take it many times as long.
    noise, core = np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8), load_backend(backend)
    many = (plans("colour crop", backend)[0].core,) * 2000
    with pytest.raises(InterruptedError, match=str(threading.get_ident())):
        core.search_exact(noise, many, ExactRequest(np.zeros(len(many))), method(core), checkpoint, 2)


def test_the_checkpoint_ends_a_long_search_from_the_calling_thread(backend):
    stop_a_long_search(backend)


def test_a_process_exits_cleanly_after_a_search_was_stopped():
    """Whatever holds the exception must let it go while Python still runs."""
    program = f"import runpy; runpy.run_path({__file__!r})['stop_a_long_search']('native')"
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)
