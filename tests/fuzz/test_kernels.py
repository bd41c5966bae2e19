"""A short run of the kernels' fuzzer, and what longer ones found. Some of it shows only under sanitizers."""

from collections import Counter

import numpy as np
import pytest

from sketchdet_native import numpy_backend
from sketchdet_native.backends import _core, structs, tuning
from sketchdet_native.detect.stages.weights import verifier
from tests.fuzz.fuzz_kernels import run_case


def test_every_entry_point_works_or_refuses_with_a_message():
    accepted = Counter()
    for seed in range(600):
        run_case(seed, accepted)
    unfuzzed = {"Layer", "Level", "Pyramid", "Responses", "instruction_set", "set_time_limit"}
    assert accepted.keys() >= set(numpy_backend.__all__) - unfuzzed | {"Network.run", "RangeTree.query"}


def layers_of(fine, coarse):
    level = _core.find_level(fine, coarse, 2, tuning.CONTOURS, 1)
    return tuple(_core.make_layers([structs.LayerRecipe(level, 4, level, 2)], tuning.EDGELETS, 1))


def test_the_farthest_edgelet_of_a_template_reads_within_a_tiny_picture():
    layers = layers_of(np.zeros((2, 2, 4), np.uint8), np.zeros((1, 1, 4), np.uint8))
    edgelets = np.tile(np.int8([11, 29, 29]), (1, 1, 1, 1, 4, 1))
    templates = _core.Templates(
        structs.TemplateTable(edgelets, [255], np.eye(2, 3)[None, None, None], (0, 0))
    )
    found = _core.propose(
        (templates,), layers, structs.Scans(*[[0]] * 5), [5], structs.ANYWHERE, tuning.SCAN, 1
    )
    assert len(found.poses) == 0


def test_a_deformation_that_cannot_be_solved_reads_within_the_grid():
    noise = np.random.default_rng(0).integers(0, 128, (61, 61, 4), np.uint8)
    layers, own = layers_of(noise, np.zeros((31, 31, 4))), np.arange(40)
    ring = 0.35 * np.exp(2j * np.pi * own / 40)[:, None].view(float)
    links = np.array([own - 1, own + 1, own - 3, own + 3, own + 20, 0 * own, 0 * own]) % 40
    outline = _core.Outline(
        structs.OutlineTable(
            ring,
            *links,
            *np.ones((7, 40)),
            *[structs.Probes([0], [(0, 0)])] * 4,
            np.full((40, 2, 32), 1e3),
            1,
        )
    )
    starts = structs.Starts(
        [0], [0], [[[100, 0, 60], [0, 100, 60]]], [0], np.tile(np.eye(2, 3), (1, 16, 1, 1))
    )
    options = tuning.TRACE, tuning.CUES, structs.Scoring(0, 1e6, [(0, 1, -2)], [0])
    fits = _core.fit((outline,), layers, starts, verifier(_core), *options, False, 1)
    assert not fits.seen.any()


@pytest.mark.parametrize("threads", [-(2**31), 0, 256])
def test_any_number_of_threads_finishes_the_job(threads):
    problem = [[0, 0, 3, 3]], [0], structs.TensorOptions(4, 4, 360, 1, 1, 99)
    expected = _core.DistanceTensor(*problem, 1).distances()
    np.testing.assert_array_equal(_core.DistanceTensor(*problem, threads).distances(), expected)


def test_an_unaligned_array_is_read_like_any_other():
    points = np.frombuffer(b"\0" + np.float32([0, 0, 5, 0, 5, 5]).tobytes(), np.float32, offset=1)
    assert _core.fit_lines(points.reshape(3, 2), 1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("recipe", [(), (1, 2, 3, 4), structs.LayerRecipe(1, 2, 3, 4)])
def test_a_malformed_recipe_is_refused(recipe):
    with pytest.raises((TypeError, ValueError), match=r"missing|wrong type"):
        _core.make_layers([recipe], tuning.EDGELETS, 1)
