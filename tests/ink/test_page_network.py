"""The page network's pieces, against brute force."""

import numpy as np
import pytest

from sketchdet_native.ink.loops.nearby import Nearby
from sketchdet_native.ink.page.analysis import cluster
from sketchdet_native.ink.page.features import NEIGHBOURS, link_strokes
from sketchdet_native.ink.page.network import Logits, PageNetwork, layer_shapes
from sketchdet_native.ink.strokes import Strokes


def random_lines(count, rng):
    ends = rng.uniform(0, 30, (count, 1, 2)) + rng.normal(size=(count, 2, 2)) * rng.lognormal(
        size=(count, 1, 1)
    )
    strokes = Strokes.pack(list(ends))
    measures = strokes.measure()
    return ends @ (1, 1j), link_strokes(strokes, measures, Nearby(measures))


def test_neighbours_are_the_closest_strokes():
    ends, graph = random_lines(300, np.random.default_rng(0))
    start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    probes = (start[:, None] + step[:, None] * [0, 15 / 31, 1])[:, :, None]
    gaps = np.abs(start + step * np.linspace(0, 1, 32)[:, None, None, None] - probes).min((0, 2))
    apart, size = ends.mean(1)[:, None] - ends.mean(1), np.abs(step)
    distances = np.minimum(gaps, gaps.T) + 0.1 * np.minimum(
        abs(apart.real) + abs(apart.imag), np.minimum.outer(size, size)
    )
    assert np.take_along_axis(distances, graph.neighbours, 1) == pytest.approx(
        np.sort(distances)[:, :NEIGHBOURS], abs=1e-3
    )
    assert np.abs(graph.links).max() <= 1.001


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    _, graph = random_lines(9, rng)
    shapes = layer_shapes(16, 2, 3)
    layers = {key: rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for key, shape in shapes.items()}
    network, tape = PageNetwork("abc", layers), []
    grads = Logits(*(rng.standard_normal(logits.shape, np.float32) for logits in network(graph, tape)))
    gradient = {key: np.zeros_like(matrix) for key, matrix in layers.items()}
    network.gradient(graph, tape, grads, gradient)

    def total(changed):
        logits = PageNetwork("abc", layers | changed)(graph)
        return sum(np.sum(a * b, dtype=np.float64) for a, b in zip(logits, grads, strict=True))

    for key, grad in gradient.items():
        step = 1e-3 * grad / np.linalg.norm(grad)
        rise = total({key: layers[key] + step}) - total({key: layers[key] - step})
        assert rise / 2e-3 == pytest.approx(np.linalg.norm(grad), rel=0.03), key


def test_clustering_recovers_planted_groups_despite_wrong_links():
    rng = np.random.default_rng(0)
    planted = np.arange(60) // 6
    affinities = np.where(
        planted[:, None] == planted, rng.uniform(0.6, 1, (60, 60)), rng.uniform(0, 0.3, (60, 60))
    )
    affinities[0, 59] = affinities[59, 0] = 0.62
    groups = cluster(np.tile(np.arange(60), (60, 1)), affinities, 0.5)
    assert (
        sorted(groups.group(n).tolist() for n in range(len(groups.counts)))
        == np.arange(60).reshape(10, 6).tolist()
    )
