"""The three dynamic programmes, against enumeration of every choice."""

from itertools import pairwise, product

import numpy as np
import pytest

from sketchdet_native import kernels
from sketchdet_native.backends.tuning import MATCH


def path_totals(paths, rewards, bend):
    moves = np.diff(paths, axis=1)
    prices = np.where(bend[1:] < 0, 0, np.where(abs(moves) > 3, np.inf, bend[1:] * moves**2))
    return rewards[np.arange(len(rewards)), paths].sum(axis=1) - prices.sum(axis=1)


def test_the_best_path_is_the_best_of_all_paths(backend, rngs):
    for rng in rngs:
        rows, columns = rng.integers(1, 6), rng.integers(1, 8)
        rewards, bend = rng.normal(size=(rows, columns)), rng.choice([-1, 0, 0.03, 0.3], rows)
        every = np.array(list(product(range(columns), repeat=rows)))
        path = kernels.best_path(rewards, bend, backend=backend)
        np.testing.assert_array_equal(path, every[path_totals(every, rewards, bend).argmax()])


def join_cost(a, b, model_a, model_b):
    """Equations 2 to 5 of Das Bhattacharjee and Mittal (2015). Lines are pairs of complex numbers."""
    gap = b[0] - a[1]
    if max(abs(gap.real), abs(gap.imag)) > 3.5:
        return np.inf
    u, v, chord, model_chord = a[1] - a[0], b[1] - b[0], b.mean() - a.mean(), model_a + model_b
    scales = abs(u / model_a), abs(v / model_b)
    before = np.angle(chord / u) - np.angle(model_chord / model_a)
    after = np.angle(v / chord) - np.angle(model_b / model_chord)
    exponents = [
        max(scales) / min(scales) - 1,
        ((np.angle(v / u) - np.angle(model_b / model_a)) / np.pi) ** 2,
        (abs(gap) / (4 * np.mean(scales))) ** 2,
        4 * (before**2 + after**2 - before * after),
    ]
    return np.minimum(1 - np.exp(-np.array(exponents)), [1, 1, 1, 0.5]).sum() / 4


def test_stitching_finds_the_cheapest_chain_to_each_last_match(core, rngs):
    stitched = 0
    for rng in rngs:
        count = rng.integers(1, 5)
        steps = rng.uniform(5, 9, count) * np.exp(1j * rng.normal(0, 0.4, count))
        knots = np.append(0, steps.cumsum())
        lines = [
            np.array(ends) + rng.normal(0, 1.3, (rng.integers(1, 5), 4)).view(complex)
            for ends in pairwise(knots)
        ]
        costs = [rng.random(len(some)) for some in lines]
        totals = {}
        for choice in product(*(range(len(some)) for some in lines)):
            chain = [some[k] for some, k in zip(lines, choice, strict=True)]
            joins = sum(join_cost(*chain[i : i + 2], *steps[i : i + 2]) for i in range(count - 1))
            if joins < np.inf:
                middle = np.concatenate(chain)[count - 1 : count + 1].mean()
                total = joins + sum(some[k] for some, k in zip(costs, choice, strict=True))
                totals.setdefault(choice[-1], []).append(
                    [*np.array([chain[0][0], middle, chain[-1][1]]).view(float), total / count]
                )
        matches = [np.c_[some.view(float), cost] for some, cost in zip(lines, costs, strict=True)]
        found = core.stitch_segment(np.c_[knots.real, knots.imag], matches, MATCH)
        assert len(found) == len(totals)
        assert (np.diff(found[:, 6]) >= 0).all()
        for chains in map(np.array, totals.values()):
            (chain,) = found[np.isclose(found[:, 4], chains[0, 4], atol=1e-5)]
            same_way = chains[np.isclose(chains[:, :6], chain[:6], atol=1e-4).all(axis=1)]
            # The kernel's exponential is good to 0.02.
            assert chain[6] == pytest.approx(chains[:, 6].min(), abs=0.01)
            assert chain[6] == pytest.approx(same_way[:, 6].min(), abs=0.01)
            stitched += count > 1
    assert stitched > 20


def test_a_subsegment_without_a_match_leaves_no_chain(core):
    assert core.stitch_segment(
        [(0, 0), (5, 0), (9, 0)], [np.zeros((0, 5)), [(5, 0, 9, 0, 0.1)]], MATCH
    ).shape == (
        0,
        7,
    )


def tree_cost(choice, parents, joints, placements, price):
    rows = np.array([some[k] for some, k in zip(placements, choice, strict=True)])
    maps = rows[:, :6].reshape(-1, 2, 3)
    gaps = [np.linalg.norm((maps[p] - maps[parents[p]]) @ [*joints[p], 1]) for p in range(1, len(rows))]
    return rows[:, 6].sum() + price * sum(gaps)


def test_parts_are_placed_at_the_least_total_cost(core, rngs):
    for rng in rngs:
        parents = [-1, *(rng.integers(part) for part in range(1, rng.integers(1, 6)))]
        placements = [rng.normal(size=(rng.integers(1, 5), 7)) for _ in parents]
        problem = parents, rng.normal(size=(len(parents), 2)), placements, rng.uniform(0, 2)
        costs = {c: tree_cost(c, *problem) for c in product(*(range(len(some)) for some in placements))}
        assert tuple(core.place_parts(*problem)) == min(costs, key=costs.get)
