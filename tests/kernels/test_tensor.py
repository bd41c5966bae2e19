"""The distance tensor and its line costs, against minima and means taken cell by cell."""

import numpy as np
import pytest

from sketchdet_native import kernels
from sketchdet_native.backends.structs import TensorOptions


def random_lines(rng, count, height, width, orientations, margin):
    """Lines at the middle of an orientation bin, and their bins."""
    bins = rng.integers(orientations, size=count)
    angles = bins * np.pi / orientations + rng.integers(2, size=count) * np.pi + 0.001
    arms = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.2, 8, (count, 1))
    centres = rng.uniform(-margin, (width + margin, height + margin), (count, 2))
    return np.hstack([centres - arms, centres + arms]).astype(np.float32), bins


def pixels_of(line):
    """For each pixel that a line spans along its longer axis, the one that it meets at the centre."""
    ends = line.reshape(2, 2).astype(float)
    major = int(np.ptp(ends[:, 1]) >= np.ptp(ends[:, 0]))
    ends = ends[ends[:, major].argsort()]
    along = np.arange(np.floor(ends[0, major]), np.floor(ends[1, major]) + 1)
    across = np.floor(np.interp(along + 0.5, ends[:, major], ends[:, 1 - major]))
    return zip(across, along, strict=True) if major else zip(along, across, strict=True)


def test_a_distance_is_the_least_over_all_line_pixels(core, rngs):
    for rng in rngs:
        height, width = rng.choice([1, 2, 9, 33, 70], 2).tolist()
        orientations, step, turn, most = (
            int(rng.choice(c)) for c in ([1, 2, 7, 12], [1, 30], [0, 9, 500], [60, 16000])
        )
        lines, bins = random_lines(rng, rng.integers(8), height, width, orientations, margin=3)
        costs = rng.integers(50, size=len(lines))
        b, y, x = np.indices((orientations, height, width))
        expected = np.full(b.shape, most)
        for line, line_bin, cost in zip(lines, bins, costs, strict=True):
            turns = np.minimum((b - line_bin) % orientations, (line_bin - b) % orientations)
            for px, py in pixels_of(line):
                if 0 <= px < width and 0 <= py < height:
                    expected = np.minimum(expected, cost + step * (abs(x - px) + abs(y - py)) + turn * turns)
        tensor = core.DistanceTensor(
            lines, costs, TensorOptions(height, width, orientations, step, turn, most), 2
        )
        np.testing.assert_array_equal(tensor.distances(), expected)


def test_a_line_costs_the_mean_distance_along_it(core, rngs):
    inside = 0
    for rng in rngs:
        height, width, orientations = *rng.integers(15, 50, 2).tolist(), int(rng.choice([2, 7, 10, 30]))
        edges, _ = random_lines(rng, 5, height, width, orientations, margin=0)
        tensor = core.DistanceTensor(
            edges, np.zeros(5), TensorOptions(height, width, orientations, 3, 5, 99), 1
        )
        distances = tensor.distances()
        lines, bins = random_lines(rng, 20, height, width, orientations, margin=0)
        for ends, b, cost in zip(lines.reshape(-1, 2, 2), bins, tensor.line_costs(lines), strict=True):
            plane, (dx, dy) = (
                distances[b],
                (np.cos(b * np.pi / orientations), np.sin(b * np.pi / orientations)),
            )
            if abs(dx) > abs(dy):
                plane, ends, dx, dy = plane.T, ends[:, ::-1], dy, dx
            # The digital line of the bin's slope through the middle pixel.
            rows, (x, y) = (
                np.arange(int(ends[:, 1].min()), int(ends[:, 1].max()) + 1),
                ends.mean(axis=0).astype(int),
            )
            columns = (x + np.floor(rows * dx / dy + 0.5) - np.floor(y * dx / dy + 0.5)).astype(int)
            fits = ends.min() >= 0 and (ends.max(axis=0) <= np.array(plane.shape[::-1]) - 0.01).all()
            fits = fits and columns.min() >= 0 and columns.max() < plane.shape[1]
            assert cost == pytest.approx(plane[rows, columns].mean() if fits else 99)
            inside += fits
    assert inside > 200


def test_the_public_tensor_speaks_in_pixels_and_radians(backend):
    tensor = kernels.DistanceTensor(
        [[5, 10.5, 35, 10.5]], (30, 40), orientations=12, turn_cost=4, backend=backend
    )
    beside, outside = tensor.line_costs([[10, 13.5, 30, 13.5], [-5, 3, 9, 3]])
    assert beside == 3
    assert outside > tensor.distances().max()
    assert tensor.distances()[6, 10, 20] == pytest.approx(4 * np.pi / 2, abs=0.02)
