"""The paper's coarse matcher, step by step, against geometry and enumeration. Points are complex numbers."""

from itertools import product

import numpy as np
import pytest

from sketchdet_native.backends.tuning import MATCH


def pairs(*points):
    return np.array(points, complex).view(float)


def test_a_subsegment_matches_the_line_of_its_direction_and_not_a_nearer_one_across_it(core, rngs):
    for rng in rngs:
        along, middle = np.exp(1j * np.pi * rng.integers(12) / 12), complex(*rng.uniform(26, 38, 2))
        aside = rng.uniform(3, 4) * rng.choice([-1, 1])
        true = middle + 1j * along * aside
        lines = [
            [*pairs(true - 6 * along, true + 6 * along), 1],
            [*pairs(middle - 2j * along, middle + 2j * along), 1],
        ]
        found = core.match_subsegment(lines, pairs(middle - 5 * along, middle + 5 * along), 8, 1, MATCH)
        start, end = found[0, :4].astype(float).view(complex)
        assert (((start + end) / 2 - middle) / along).imag == pytest.approx(aside, abs=1)
        assert abs(np.angle((end - start) / along)) < 0.01
        assert (np.diff(found[:, 4]) >= 0).all()


@pytest.mark.parametrize("strength", [1.0, 0.6])
def test_a_subsegment_costs_its_mean_distance_to_the_lines(core, strength):
    found = core.match_subsegment([[10, 32.5, 54, 32.5, strength]], [27.5, 32.5, 37.5, 32.5], 6, 0, MATCH)
    assert len(found) > 3
    for x0, y0, x1, y1, cost in found:
        dx, dy = (x0 + x1) / 2 - 32.5, (y0 + y1) / 2 - 32.5
        chamfer = abs(dy) / 4 + (1 - strength) * MATCH.faint_cost / 128  # Distances are cut off at 4 cells.
        assert cost == pytest.approx(chamfer + (dx**2 + dy**2) * MATCH.stray_cost / 96_000, abs=0.015)
    assert not len(core.match_subsegment([[32, 10, 32, 54, 1]], [27, 32, 37, 32], 6, 0, MATCH))


def test_a_pair_is_the_cheapest_of_all_chains_whose_ends_meet(core, rngs):
    joined = 0
    for rng in rngs:
        first, second = (
            np.c_[rng.uniform(0, 12, (count, 6)), rng.random(count)] for count in rng.integers(0, 7, 2)
        )
        expected = []
        for a, b in product(first, second):
            gap = b[:2] - a[4:6]
            if np.abs(gap).max() <= MATCH.max_gap_cells:
                cost = (a[6] + b[6]) / 2 + MATCH.gap_weight * (
                    1 - np.exp(-gap @ gap / MATCH.gap_unit_cells**2)
                )
                expected.append([*a[:2], *(a[4:6] + gap / 2), *b[4:6], cost])
        expected = np.reshape(sorted(expected, key=lambda row: row[6]), (-1, 7))
        found = core.match_pair(first, second, MATCH)
        np.testing.assert_allclose(found[:, 6], expected[: MATCH.pair_matches, 6], atol=0.01)
        assert all(np.isclose(row, expected, atol=0.01).all(axis=1).any() for row in found)
        joined += len(found)
    assert joined > 30


def test_the_pairs_that_agree_outvote_cheaper_matches_that_do_not(core, rngs):
    corners = 32 + 32j + 9 * np.exp(2j * np.pi * np.arange(5) / 5)
    models = np.array([np.roll(corners, -k)[:3] for k in range(5)])
    for rng in rngs:
        turn, shift = (
            np.exp(1j * rng.uniform(-0.6, 0.6)) * rng.uniform(0.8, 1.2),
            complex(*rng.normal(0, 4, 2)),
        )
        matches = [
            [[*pairs(*(model + 25 * np.exp(1.25j * k))), 0.1], [*pairs(*(model * turn + shift)), 0.4]]
            for k, model in enumerate(models)
        ]
        maps = core.vote(models[..., None].view(float), matches, [32, 32], MATCH)
        expected = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
        np.testing.assert_allclose(maps, [expected], atol=0.01)
