"""A short run of the kernels' fuzzer, and what longer ones found. Some of it shows only under sanitizers."""

from collections import Counter

import numpy as np
import pytest

from sketchdet_native import numpy_backend
from sketchdet_native.backends import _core
from tests.fuzz.fuzz_kernels import run_case


def test_every_entry_point_works_or_refuses_with_a_message():
    accepted = Counter()
    for seed in range(600):
        run_case(seed, accepted)
    methods = {"Network.run", "Templates.propose", "PartModel.match", "Outline.trace", "RangeTree.query"}
    assert accepted.keys() >= set(numpy_backend.__all__) - {"Layer", "instruction_set"} | methods


def test_the_farthest_run_of_a_template_reads_within_a_tiny_picture():
    level = _core.Level(np.zeros((2, 2, 4), np.uint8), np.zeros((1, 1, 4), np.uint8), 2, 1)
    layers = tuple(_core.make_layers([(level, 4, level, 4)], 1))
    runs = np.tile(np.int8([11, 29, 29]), (1, 1, 1, 1, 4, 1))
    templates = _core.Templates(runs, [255], np.eye(2, 3)[None, None, None])
    _, poses, _ = templates.propose(layers, [0], [0], [0], np.zeros((0, 0)), 1, (0, 0), 5, 1)
    assert len(poses) == 0


def test_a_deformation_that_cannot_be_solved_reads_within_the_grid():
    noise = np.random.default_rng(0).integers(0, 128, (61, 61, 4), np.uint8)
    level, own = _core.Level(noise, np.zeros((31, 31, 4)), 2, 1), np.arange(40)
    ring = 0.35 * np.exp(2j * np.pi * own / 40)[:, None].view(float)
    links = np.array([own - 1, own + 1, own - 3, own + 3, own + 20, 0 * own, 0 * own]) % 40
    outline = _core.Outline(ring, links, np.ones((5, 40)), np.full((40, 2, 32), 1e3), 1)
    layers, pose = tuple(_core.make_layers([(level, 4, level, 2)], 1)), [[100, 0, 60], [0, 100, 60]]
    *_, seen = outline.trace(layers, [0], [pose], [0], None, [0.1] * 3, None, 1)
    assert not seen.any()


@pytest.mark.parametrize("threads", [-(2**31), 0, 256])
def test_any_number_of_threads_finishes_the_job(threads):
    problem = [[0, 0, 3, 3]], [0], (4, 4, 360, 1, 1, 99)
    expected = _core.DistanceTensor(*problem, 1).distances()
    np.testing.assert_array_equal(_core.DistanceTensor(*problem, threads).distances(), expected)


def test_an_unaligned_array_is_read_like_any_other():
    points = np.frombuffer(b"\0" + np.float32([0, 0, 5, 0, 5, 5]).tobytes(), np.float32, offset=1)
    assert _core.fit_lines(points.reshape(3, 2), 1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("recipe", [(), (1, 2, 3, 4), (None, 2, None, 2)])
def test_a_malformed_recipe_is_refused(recipe):
    with pytest.raises((TypeError, ValueError), match=r"recipe|wrong type"):
        _core.make_layers([recipe], 1)
