"""The kernels of inspection, against SciPy's filters and against geometry, on both backends."""

import numpy as np
import pytest
from scipy import ndimage

from sketchdet_native import numpy_backend


@pytest.fixture(params=["native", "python"])
def kernels(request, core):
    return core if request.param == "native" else numpy_backend


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 250, shape, np.uint8)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 70, 3), (37, 45, 3), (40, 33, 1)])
def test_relighting_smooths_and_applies_the_gains(kernels, shape):
    picture, gains = (
        noise(0, *shape),
        np.float32([[[0.5, 0.7, 0.9][: shape[2]]], [[1.5, 1.3, 1.1][: shape[2]]]]),
    )
    smooth = ndimage.convolve(picture / 16, np.outer([1, 2, 1], [1, 2, 1])[..., None], mode="nearest")
    lower = ((np.arange(shape[0]) + 0.5) * 2 / shape[0] - 0.5).clip(0, 1)[:, None, None]
    expected = (smooth * (gains[0] + lower * (gains[1] - gains[0])) - 7).clip(0, 255)
    np.testing.assert_allclose(kernels.relight(picture, gains, 7, 0 * picture), expected, atol=0.51)


def test_what_is_clipped_to_white_is_not_darkened_below_what_is_expected(kernels):
    picture = np.repeat(np.uint8([240, 255]), 4).reshape(1, 8, 1)
    relit = kernels.relight(picture, np.full((1, 1, 1), 0.5), 0, np.full_like(picture, 200))
    assert relit.ravel()[[0, -1]].tolist() == [120, 200]


@pytest.mark.parametrize("slack_px", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(1, 2, 3), (3, 1, 1), (30, 41, 3), (21, 70, 1)])
def test_the_excess_is_what_lies_outside_the_nearby_ranges(kernels, shape, slack_px):
    seen, low = (noise(seed, *shape).astype(int) ** 3 // 250**2 for seed in (1, 2))
    low = low // 2 + 60
    high, counts, size = low + 5, noise(3, *shape[:2]) > 40, (2 * slack_px + 1, 2 * slack_px + 1, 1)
    least, most = (
        lambda p, f=f: f(p, size, mode="nearest") for f in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    expected = np.max([least(low) - seen, seen - most(high), low - most(seen), least(seen) - high], axis=0)
    expected = expected.clip(0) * counts[..., None]
    excess, peaks = kernels.compare_pixels(*np.uint8([seen, low, high]), counts.view(np.uint8), slack_px, 0)
    np.testing.assert_array_equal(excess, expected)
    assert peaks.shape == (-(-shape[0] // 4), -(-shape[1] // 4))
    assert all(
        peak == expected[4 * y : 4 * y + 4, 4 * x : 4 * x + 4].max() for (y, x), peak in np.ndenumerate(peaks)
    )


def test_a_line_may_move_within_the_slack_but_not_vanish(kernels):
    good, counts = np.zeros((9, 20, 1), np.uint8), np.ones((9, 20), np.uint8)
    good[:, 8] = 200
    photos = np.roll(good, 2, axis=1), np.roll(good, 3, axis=1), 0 * good
    assert [kernels.compare_pixels(p, good, good, counts, 2, 0)[1].max() for p in photos] == [0, 200, 200]


@pytest.mark.parametrize("slack_px", [0, 0.5, 1.3, 3.9])
def test_the_backends_agree_on_a_slack_between_whole_pixels(core, slack_px):
    seen, low = noise(4, 19, 50, 3), noise(5, 19, 50, 3) // 8 + 100
    arguments = seen, low, low + 9, np.ones((19, 50), np.uint8), slack_px, 0.18
    for ours, theirs in zip(
        core.compare_pixels(*arguments), numpy_backend.compare_pixels(*arguments), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


def test_regions_match_within_the_give_and_leave_what_is_new(kernels):
    examples = np.random.default_rng(6).normal(size=(3, 4, 20, 23)).astype(np.float32)
    seen = np.roll(examples[1], (2, -1), axis=(1, 2))
    seen[2, 10, 10] += 1
    expected = np.zeros((2, *seen.shape))
    expected[0, 2, 10, 10], expected[1, 2, 8, 11] = 1, -1
    inner = np.s_[..., 5:-5, 5:-5]
    np.testing.assert_allclose(kernels.compare_regions(seen, examples, 2)[inner], expected[inner], atol=0.1)
    assert np.abs(kernels.compare_regions(seen, examples, 1)[inner]).mean() > 0.5


@pytest.mark.parametrize(
    ("shape", "give"), [((1, 1, 1), 3), ((11, 2, 19), 0), ((11, 13, 9), 2), ((3, 9, 30), 8)]
)
def test_the_backends_agree_on_regions(core, shape, give):
    seen, *examples = np.random.default_rng(7).normal(size=(4, *shape)).astype(np.float32)
    arguments = seen, np.array(examples), give
    np.testing.assert_allclose(
        core.compare_regions(*arguments), numpy_backend.compare_regions(*arguments), atol=1e-4
    )


def test_arguments_that_do_not_fit_are_refused(kernels):
    picture, counts, cells = noise(8, 5, 6, 3), np.ones((5, 6), np.uint8), np.zeros((2, 3, 4))
    for name, call in {
        "picture": lambda: kernels.relight(picture[..., :2], np.ones((1, 1, 2)), 0, picture[..., :2]),
        "gains": lambda: kernels.relight(picture, np.full((1, 1, 3), 1e4), 0, picture),
        "offset": lambda: kernels.relight(picture, np.ones((1, 1, 3)), np.nan, picture),
        "high": lambda: kernels.compare_pixels(picture, picture, picture[1:], counts, 1, 0),
        "slack_px": lambda: kernels.compare_pixels(picture, picture, picture, counts, 4.1, 0),
        "examples": lambda: kernels.compare_regions(cells, np.zeros((0, 2, 3, 4)), 1),
        "give_cells": lambda: kernels.compare_regions(cells, cells[None], 9),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()
