"""The inner loops against geometry and brute force, and the compiled modules against their own source."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree as reference_tree

import sketchdet_native
from sketchdet_native.ink.export import to_record
from sketchdet_native.ink.groups import Groups, describe
from sketchdet_native.ink.loops.min_sum import RELATIONS, MinSum, relate
from sketchdet_native.ink.loops.nearby import Nearby
from sketchdet_native.ink.pictorial.corners import corners
from sketchdet_native.ink.pictorial.set_network import VERDICT_WEIGHT, Network, Targets, layer_shapes
from sketchdet_native.ink.strokes import Strokes
from sketchdet_native.ink.training.layout_learning import minimum_spanning_tree

seeds = st.integers(0, 2**31)


def measured(*strokes):
    return Strokes.pack([np.array(stroke, float) for stroke in strokes]).measure()


def scattered(rng, count, page=1.0):
    return measured(
        *(rng.random(2) * page + rng.normal(0, rng.uniform(0, 0.3), (4, 2)) for _ in range(count))
    )


def test_rectangularity_and_angle_follow_geometry():
    turn = np.array([[np.cos(0.5), np.sin(0.5)], [-np.sin(0.5), np.cos(0.5)]])
    angles = np.linspace(0, 2 * np.pi, 200)
    box = np.array([[0, 0], [4, 0], [4, 2], [0, 2], [0, 0]]) @ turn
    strokes = measured(box, np.column_stack([np.cos(angles), np.sin(angles)]), [[0, 0], [3, 3]], [[5, 5]])
    assert list(strokes.rectangularity) == pytest.approx([1, np.pi / 4, 0, 0], abs=0.15)
    assert [strokes.angle[0], strokes.angle[2]] == pytest.approx([0.5, np.pi / 4], abs=0.05)
    assert list(strokes.length) == pytest.approx([12, 2 * np.pi, 18**0.5, 0], rel=1e-3)


def test_relations_are_in_units_of_the_parent():
    strokes = measured([[0, 0], [100, 0]], [[100, 0], [100, 50]])
    relations = np.zeros((1, RELATIONS, 1), np.float32)
    relate(strokes, np.array([0]), np.array([[1]]), relations)
    assert relations.ravel() == pytest.approx([0.5, 0.25, np.log(0.5), 0, np.pi / 2, 1], abs=0.03)


@given(seeds, st.sampled_from([3, 40, 700]))
def test_neighbours_are_the_least_remote(seed, count):
    strokes = scattered(np.random.default_rng(seed), count, page=count**0.5 / 8)
    found = np.empty((count, 6), np.intp)
    Nearby(strokes).list_neighbours(2.0, found)
    x, y, size = (np.asarray(column) for column in (strokes.x, strokes.y, strokes.size))
    for i in range(0, count, 7):
        ratio = size / size[i]
        apart = 2 * np.hypot(x - x[i], y - y[i]) / (size + size[i])
        remoteness = apart + np.where(ratio < 1, 0.5, 0.15) * (ratio - 1)
        expected = [j for j in np.argsort(remoteness) if j != i and max(apart[j], remoteness[j]) < 2][:6]
        assert set(found[i]) - {i} == set(expected)


@given(seeds)
def test_min_sum_finds_the_cheapest_of_all_assignments(seed):
    rng = np.random.default_rng(seed)
    count, parent = 5, np.array([-1, 0, rng.integers(2), rng.integers(3)])
    neighbours = np.array([np.roll(np.arange(count), -i - 1) for i in range(count)])
    relations = np.zeros((count, RELATIONS, count), np.float32)
    relate(scattered(rng, count), np.arange(count), neighbours, relations)
    mean, weight = rng.random((2, 4, RELATIONS), np.float32)
    missing, unary = 6 * rng.random(4, np.float32), rng.standard_normal((4, count), np.float32)

    def total(chosen):
        cost = unary[0, chosen[0]]
        for node in (1, 2, 3):
            above, stroke = chosen[parent[node]], chosen[node]
            if stroke == -1:
                cost += missing[node] * (above != -1)
            elif above in (-1, stroke):
                return np.inf
            else:
                errors = np.abs(relations[above, :, (stroke - above - 1) % count] - mean[node])
                errors[4] = min(errors[4], np.pi - errors[4])
                cost += unary[node, stroke] + weight[node] @ errors**2
        return cost

    cost = unary.copy()
    trees = MinSum(parent, mean, weight, missing, neighbours, relations, cost)
    plain, distinct = np.full((2, 1, 4), -1)
    trees.trace(np.array([0]), cost[:1].argmin(1), False, plain)
    trees.trace(np.array([0]), cost[:1].argmin(1), True, distinct)
    least = min(map(total, itertools.product(range(count), *[range(-1, count)] * 3)))
    assert [cost[0].min(), total(plain[0])] == pytest.approx([least, least], abs=1e-4)
    assert len(set(distinct[distinct >= 0])) == (distinct >= 0).sum()


@given(seeds)
def test_the_tree_is_a_minimum_spanning_tree(seed):
    costs = np.random.default_rng(seed).random((7, 7)) + 0.1
    costs += costs.T
    order, parent = minimum_spanning_tree(costs)
    assert costs[order[1:], order[parent[1:]]].sum() == pytest.approx(reference_tree(costs).sum())


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    rows = describe(scattered(rng, 9), Groups.consecutive(np.array([4, 5])))
    layers = {
        key: 0.2 * rng.standard_normal(shape, np.float32) for key, shape in layer_shapes(8, 3, 2).items()
    }
    targets = Targets(rng.random((9, 3), np.float32), rng.random((2, 2), np.float32))

    def loss(key, step):
        names, verdicts, _ = Network({**layers, key: layers[key] + step})(rows)
        names, verdicts = names.astype(float), verdicts.astype(float)
        logs = names - np.logaddexp.reduce(names, axis=1, keepdims=True)
        judged = (np.logaddexp(0, verdicts) - targets.verdicts * verdicts).sum()
        return VERDICT_WEIGHT * judged - (targets.names * logs).sum()

    grads = {key: np.zeros_like(matrix) for key, matrix in layers.items()}
    Network(layers).gradient(rows, targets, grads)
    for key, grad in grads.items():
        step = 1e-4 * rng.standard_normal(grad.shape, np.float32)
        assert (loss(key, step) - loss(key, -step)) / 2 == pytest.approx((grad * step).sum(), rel=0.03)


def test_corners_are_where_a_polyline_turns():
    vertices = np.array([[0, 0], [0, 50], [40, 50], [80, 0]], float)
    steps = np.linspace(0, 3, 61)
    stroke = np.column_stack([np.interp(steps, range(4), axis) for axis in vertices.T])
    assert corners(stroke) == [20, 40]
    assert corners(stroke[:21]) == corners(stroke[:1]) == []


def test_the_uncompiled_source_agrees_and_needs_no_cython(cart_model, cart, tmp_path):
    package = Path(sketchdet_native.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("*.so", "*.pyd", "spg"))
    drawing = cart(np.random.default_rng(5))
    cart_model.save(tmp_path / "cart.inkmodel")
    (tmp_path / "cart.ndjson").write_text(json.dumps(to_record(drawing)))
    script = """if True:
        import json, sys
        sys.modules["cython"] = sys.modules["Cython"] = None
        import sketchdet_native as sd
        from sketchdet_native.ink.loops import shape
        (found,) = sd.InkModel.load("cart.inkmodel").detect(sd.read_drawings("cart.ndjson")[0])
        print(json.dumps([shape.__file__, found.score, found.parts]))
    """
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", script], cwd=tmp_path)
    file, score, parts = json.loads(output)
    (expected,) = cart_model.detect(drawing)
    assert file.endswith(".py")
    assert (score, parts) == (
        pytest.approx(expected.score, abs=1e-3),
        [list(span) for span in expected.parts],
    )
