"""Ids under belts and jolts. A stand-in for the search reports the true boxes, so many layouts can be run."""

from functools import partial

import numpy as np
import pytest

from sketchdet_native.detect.batch.tracking import Tracker
from sketchdet_native.detect.results import Detection, Detections

RIGHT = np.array([1, 0])
FRAME, HALF = (640, 300), np.array([22, 16])
NEAR_PX = 25


def search(shown, near):
    if near is not None:
        shown = [found for found in shown if any(np.allclose(found.box, d.box, atol=NEAR_PX) for d in near)]
    return Detections(list(shown), FRAME)


def follow(places, frames, is_hidden=lambda part, frame: False):
    """`places(frame)` has each part's centre. Gives the pairs of a part and an id, and the parts in view."""
    tracker, rng, pairs, passed = Tracker(), np.random.default_rng(0), set(), set()
    for frame in range(frames):
        shown = {}
        for part, place in enumerate(places(frame)):
            box = np.clip(np.array([place - HALF, place + HALF]) + rng.normal(0, 0.5, 2), 0, FRAME)
            if np.prod(box[1] - box[0]) > 0.7 * np.prod(2 * HALF) and not is_hidden(part, frame):
                shown[Detection("part", 1, tuple(box.ravel()), None)] = part

        found, ids = tracker.follow(partial(search, shown), "scene")
        pairs |= {(shown[detection], number) for detection, number in zip(found, ids, strict=True)}
        passed |= set(shown.values())
    return pairs, passed


def assert_one_id_each(pairs, passed):
    assert (
        len(pairs) == len({part for part, _ in pairs}) == len({number for _, number in pairs}) == len(passed)
    )


@pytest.mark.parametrize("step", [8, 20, 50, 100])
@pytest.mark.parametrize("gap", [70, 200, 500])
@pytest.mark.parametrize("is_full", [False, True], ids=["starts empty", "starts full"])
def test_every_part_on_a_belt_gets_one_id(step, gap, is_full):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        starts = np.column_stack(
            [600 * is_full - np.cumsum(rng.uniform(gap, 2 * gap, 12)), rng.uniform(30, 270, 12)]
        )
        pairs, passed = follow(lambda frame, starts=starts: starts + step * frame * RIGHT, 20 * gap // step)
        assert len(passed) > 6
        assert_one_id_each(pairs, passed)


@pytest.mark.parametrize(("step", "gap"), [(50, 400), (50, 120), (80, 120), (100, 100), (130, 100)])
def test_evenly_spaced_parts_keep_the_speed_that_the_first_one_showed(step, gap):
    starts = np.array([(30 - gap * part - 300 * (part > 0), 100) for part in range(12)])
    assert_one_id_each(*follow(lambda frame: starts + step * frame * RIGHT, 40))


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("jolt", [(50, 0), (-45, 70)])
@pytest.mark.parametrize("returns", [False, True])
def test_a_jolt_renames_nothing(count, jolt, returns):
    places = np.array([(100, 100), (280, 100), (460, 100)])[:count]
    assert_one_id_each(
        *follow(lambda frame: places + np.multiply(jolt, frame == 8 if returns else frame >= 8), 16)
    )


def test_a_hidden_part_goes_along_with_a_jolt():
    places = np.array([(100, 100), (280, 160), (460, 100)])
    hidden = follow(
        lambda frame: places + 70 * (frame >= 8) * RIGHT, 30, lambda part, frame: part == 1 and 5 < frame < 22
    )
    assert_one_id_each(*hidden)


def test_a_belt_may_start_and_stop():
    starts = np.column_stack([500 - np.cumsum([90, 200, 130, 170, 260, 110, 150]), np.full(7, 100)])
    travel = np.cumsum(([0] * 5 + [60] * 4) * 4)
    assert_one_id_each(*follow(lambda frame: starts + travel[frame] * RIGHT, len(travel)))


def test_two_belts_and_a_part_at_rest_each_have_their_motion():
    starts = np.array([(60, 40), (-150, 40), (-420, 40), (590, 250), (860, 250), (320, 150)])
    steps = np.array([(55, 0)] * 3 + [(-60, 0)] * 2 + [(0, 0)])
    assert_one_id_each(*follow(lambda frame: starts + steps * frame, 22))


def test_a_part_that_is_taken_away_does_not_pass_its_id_to_one_that_is_put_elsewhere():
    places = np.array([(100, 100), (280, 100), (380, 160), (560, 60)])
    for count in (3, 4):
        assert_one_id_each(
            *follow(lambda _, count=count: places[:count], 30, lambda part, frame: part == 1 + (frame < 10))
        )


@pytest.mark.parametrize("count", [2, 3, 6])
def test_objects_that_swerve_each_on_its_own_keep_their_ids(count):
    starts = np.array([(x, y) for x in (110, 320, 530) for y in (70, 230)])[:count]
    for phases in np.random.default_rng(0).uniform(0, 7, (4, count, 2)):
        assert_one_id_each(
            *follow(lambda frame, phases=phases: starts + 40 * np.sin(0.55 * frame + phases), 40)
        )
