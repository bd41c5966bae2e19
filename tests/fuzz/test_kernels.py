"""A short run of the kernels' fuzzer, and what longer ones found. Some of it shows only under sanitizers."""

from collections import Counter

import numpy as np
import pytest

from sketchdet_native import _core, numpy_backend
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
