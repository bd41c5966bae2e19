"""The dense scan over an index's stored maps, against a direct sum."""

from itertools import product

import numpy as np
import pytest

from sketchdet_native.backends.structs import LayerRecipe, TemplateTable
from sketchdet_native.backends.tuning import EDGELETS, SCAN

ROWS, COLUMNS, GROUPS = 32, 36, 4
AREAS = [(8, 8, 7, 20), (16, 9, 8, 5)]


def packed(grades):
    return sum(quarter << 2 * k for k, quarter in enumerate(np.split(grades, 4, axis=1)))


def templates(core, edgelets):
    weights = np.full(GROUPS, 256 // GROUPS)
    return core.Templates(
        TemplateTable(edgelets, weights, np.zeros((*edgelets.shape[:3], 2, 3)), np.zeros(2))
    )


def direct_score(grades, groups, x, y):
    """Each group takes its best shift of up to a position along each axis."""
    total = 0
    for group in groups:
        total += max(
            13 * sum(int(grades[k // 2, y + dy // 2 + down, x + dx // 2 + right]) for k, dx, dy in group)
            - SCAN.group_shift_cost * (abs(right) + abs(down))
            for right, down in product((-1, 0, 1), repeat=2)
        )
    return total / (GROUPS * 4 * 3 * 13)


def test_each_areas_peak_is_that_of_a_direct_sum(core):
    rng = np.random.default_rng(0)
    grades = rng.integers(0, 4, (2, 6, ROWS, COLUMNS), np.uint8)
    edgelets = 2 * rng.integers((0, -6, -6), 6, (1, 1, 2, GROUPS, 4, 3))
    peaks = core.scan_stored(templates(core, edgelets), list(map(packed, grades)), [AREAS] * 2, SCAN)
    for photo, (k, (top, left, rows, columns)) in product(range(2), enumerate(AREAS)):
        scores = {
            (x, y): max(
                direct_score(grades[photo], variant, left + x, top + y) for variant in edgelets[0, 0].tolist()
            )
            for x, y in product(range(columns), range(rows))
        }
        assert peaks.scores[photo, 0, k] == pytest.approx(max(scores.values()))
        assert scores[peaks.x[photo, 0, k], peaks.y[photo, 0, k]] == max(scores.values())


def test_an_area_outside_the_page_is_refused(core):
    blank = templates(core, np.zeros((1, 1, 1, GROUPS, 4, 3)))
    with pytest.raises(ValueError, match="areas: out of range"):
        core.scan_stored(blank, [np.zeros((6, ROWS // 4, COLUMNS))], [[(30, 0, 3, 1)]], SCAN)


def test_a_line_gives_evidence_in_its_own_place_and_orientation(core):
    level = core.level_from_lines(np.array([[10, 20.5, 50, 20.5, 1]]), 40, 60, 1.0)
    (layer,) = core.make_layers([LayerRecipe(level, 1.0, level, 1.0)], EDGELETS, 1)
    evidence = core.edgelet_evidence(layer)
    assert np.unravel_index(evidence[:, :, 15].argmax(), evidence.shape[:2]) == (0, 10)
