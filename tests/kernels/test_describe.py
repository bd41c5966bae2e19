"""The appearance of a picture: colours and gradient directions by cell."""

import numpy as np
import pytest

from sketchdet_native import numpy_backend


def test_a_plain_picture_has_its_colour_in_every_cell_and_no_gradient(core):
    cells = core.describe_picture(np.full((13, 22, 3), (200, 40, 100), np.uint8), 1.0, 13, 22, 1)
    assert cells.shape == (11, 4, 6)
    expected = np.array([95, 110, 100] + [0] * 8)[:, None, None]
    np.testing.assert_allclose(cells, np.broadcast_to(expected, cells.shape), atol=1e-3)


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_fills_the_channel_of_its_direction_alone(core, direction):
    y, x = np.mgrid[-12:12, -12:12]
    step_x, step_y = np.rint([np.cos(direction * np.pi / 4), np.sin(direction * np.pi / 4)])
    ramp = (128 + 4 * (step_x * x + step_y * y)).astype(np.uint8)
    length = 8 * np.hypot(step_x, step_y)
    expected = np.eye(8)[direction] * (1 - np.sqrt(0.5)) * length / np.sqrt(length + 1)
    np.testing.assert_allclose(core.describe_picture(ramp, 1.0, 24, 24, 1)[3:, 2, 3], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("scale", "height", "width"), [(1, 150, 61), (0.5, 75, 31), (1.7, 255, 104), (1, 1, 2)]
)
def test_the_backends_agree_on_any_size_and_any_threads(core, scale, height, width):
    photo = np.random.default_rng(0).integers(0, 256, (150, 61, 3), np.uint8)
    cells = core.describe_picture(photo, scale, height, width, 3)
    np.testing.assert_allclose(
        cells, numpy_backend.describe_picture(photo, scale, height, width, 1), atol=1e-3
    )
    np.testing.assert_array_equal(cells, core.describe_picture(photo, scale, height, width, 1))
