"""The range tree and line fitting, against plain searches."""

from itertools import pairwise

import numpy as np

from sketchdet_native import kernels


def test_the_range_tree_reports_exactly_the_points_in_a_box(backend, rngs):
    for rng in rngs:
        # Whole numbers, so that points coincide and lie on borders.
        points = rng.integers(-9, 10, (rng.choice([0, 1, 7, 8, 9, 64, 100, 1000]), 2))
        tree = kernels.RangeTree(points, backend=backend)
        for low in rng.integers(-12, 9, (20, 2)):
            high = low + rng.integers(-1, 22, 2)
            inside = ((points >= low) & (points <= high)).all(axis=1)
            np.testing.assert_array_equal(tree.query([*low, *high]), np.flatnonzero(inside))


def distances_to_chord(points):
    offsets, chord = points - points[0], points[-1] - points[0]
    return np.hypot(*(offsets - np.outer((offsets @ chord / (chord @ chord or 1)).clip(0, 1), chord)).T)


def douglas_peucker(points, tolerance):
    distances = distances_to_chord(points)
    if distances.max() <= tolerance:
        return [0, len(points) - 1]
    split = distances.argmax()
    return douglas_peucker(points[: split + 1], tolerance)[:-1] + [
        split + k for k in douglas_peucker(points[split:], tolerance)
    ]


def test_fitted_lines_split_at_the_farthest_point_until_all_are_near(core, rngs):
    for rng in rngs:
        walk, tolerance = rng.normal(size=(rng.integers(2, 150), 2)).cumsum(axis=0), rng.uniform(0.1, 4)
        if rng.random() < 0.3:
            walk[-1] = walk[0]
        corners = core.fit_lines(walk, tolerance).tolist()
        assert corners == douglas_peucker(walk, tolerance)
        assert all(distances_to_chord(walk[a : b + 1]).max() <= tolerance for a, b in pairwise(corners))


def test_a_sampled_corner_is_two_lines_and_a_point_is_none(backend):
    chain = [(x, 0) for x in range(10)] + [(10, y) for y in range(6)]
    assert kernels.fit_lines(chain, backend=backend).tolist() == [[0, 0, 10, 0], [10, 0, 10, 5]]
    assert (
        kernels.fit_lines(chain[:1], backend=backend).shape
        == kernels.fit_lines([], backend=backend).shape
        == (0, 4)
    )
