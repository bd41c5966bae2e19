"""The exact matcher's profiles and fits, on edges whose places are known from geometry."""

import numpy as np
import pytest
from scipy.special import ndtr

from sketchdet_native.detect.exact.pose_grid import Freedom
from sketchdet_native.detect.exact.settings import SETTINGS
from tests.kernels.exact_shapes import (
    PLATE,
    bare_points,
    cover,
    edge_points,
    mapped,
    painted,
    photo_of,
    pixel_centres,
    pose,
    taught,
)

OFFSETS = np.linspace(-2.8, 2.8, 16)
ACROSS = pixel_centres(64, 64)[..., 0] - 32  # From the middle of a photo, to the right.
FIXED, SCALING = Freedom(1, 1, 1, False), Freedom(0.5, 4, 1, False)


def profiles(core, photo, at=None, level=0, nearness=3.0, offsets=OFFSETS, **points):
    """Of points that lie `offsets` before an edge along the model's y axis."""
    model = core.EdgeModel([bare_points(np.c_[-offsets, offsets], (1, 0), **points)], 1)
    matrix, pyramid = pose(32, 32) if at is None else at, core.make_pyramid(photo, True, 1)
    found = core.measure_edges(model, 0, pyramid, level, [matrix], nearness, 1)
    return found._make(values[0] for values in found)


def edge(degrees=0, blur=0.8, **tones):
    normal = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return painted(ndtr((32 - pixel_centres(64, 64)) @ normal / blur), **tones)


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 203])
@pytest.mark.parametrize("side", [1, -1])
def test_a_profile_finds_the_edge_to_a_tenth_of_a_pixel(core, degrees, side):
    found = profiles(core, edge(degrees), pose(32, 32, degrees, (1, side)))
    np.testing.assert_allclose(found.offset, OFFSETS, atol=0.1)
    assert found.skew.max() < 0.05


def test_offsets_are_in_steps_and_in_the_pixels_of_the_level(core):
    np.testing.assert_allclose(profiles(core, edge(blur=2), step=2).offset, OFFSETS / 2, atol=0.07)
    np.testing.assert_allclose(profiles(core, edge(), level=1).offset, OFFSETS / 2, atol=0.12)


def test_spread_moves_polar_points_towards_the_light(core):
    at, offsets = pose(32, 32, spread=1), OFFSETS / 2
    np.testing.assert_allclose(profiles(core, edge(), at, offsets=offsets).offset, offsets - 1, atol=0.1)
    np.testing.assert_allclose(profiles(core, edge(), at, offsets=offsets, polar=0).offset, offsets, atol=0.1)


@pytest.mark.parametrize("blur", [1, 2])
def test_slope_softness_and_tones_are_those_of_a_gaussian_edge(core, blur):
    found = profiles(core, edge(blur=blur), offsets=np.zeros(8))
    sigma = np.sqrt(blur**2 + 0.5)  # The pyramid's own filter has a variance of 0.5.
    tones = 50 + 150 * ndtr(np.arange(-1.5, 3) / sigma)
    slopes = np.diff(tones)
    np.testing.assert_allclose(found.slope, slopes[1], atol=1.5)
    np.testing.assert_allclose(found.softness, slopes[3] / slopes[1], atol=0.04)
    np.testing.assert_allclose([found.behind[0], found.ahead[0]], tones[[0, 3]], atol=1)


def test_skew_is_the_tangent_of_the_angle_between_the_edges(core):
    found = profiles(core, edge(25, blur=2), offsets=np.zeros(8))
    np.testing.assert_allclose(found.skew, np.tan(np.radians(25)), atol=0.04)


def test_only_a_point_without_polarity_finds_a_reversed_edge(core):
    assert not profiles(core, edge(180)).slope.any()
    np.testing.assert_allclose(profiles(core, edge(180), polar=0).offset, OFFSETS, atol=0.1)


def test_a_colour_edge_has_the_root_mean_square_of_its_planes_slopes(core):
    colour = profiles(core, edge(dark=(125, 90, 50), light=(50, 90, 200)), polar=0)
    np.testing.assert_allclose(colour.slope, profiles(core, edge()).slope * np.sqrt(1.25 / 3), rtol=0.02)


def test_nearness_chooses_between_a_near_edge_and_a_steeper_one(core):
    photo = np.uint8(50 + 60 * (ACROSS > 0) + 120 * (ACROSS > 3))
    near, steep = (profiles(core, photo, nearness=k, offsets=np.zeros(8)).offset[0] for k in (1.0, 100.0))
    assert (near, steep) == pytest.approx((0, 3), abs=0.1)


def test_a_point_outside_the_photo_finds_nothing(core):
    found = profiles(core, edge(), pose(32, 64))
    np.testing.assert_array_equal(found.slope > 0, OFFSETS < 0)


def fitted(core, photo, starts, freedom):
    model = core.EdgeModel([taught(PLATE, 256, pixel=pixel) for pixel in (1.0, 2.0, 4.0)], 100)
    return core.fit_edges(model, core.make_pyramid(photo, False, 1), starts, freedom, SETTINGS.fit, 1)


def error_px(found, truth):
    places = edge_points(PLATE, 40)[0]
    return np.hypot(*(mapped(found, places) - mapped(truth, places)).T).max()


@pytest.mark.parametrize(
    ("truth", "start", "freedom"),
    [
        (pose(100.3, 74.6, 20), pose(104, 71, 26), FIXED),
        (pose(100.3, 74.6, -140, (-1, 1)), pose(97, 77, -135, (-1, 1)), FIXED),
        (pose(99.1, 75.2, 70, 1.3), pose(102, 73, 66, 1.2), SCALING),
        (pose(99.1, 75.2, 10, (1.3, 1.1)), pose(101, 74, 12, 1.2), Freedom(0.5, 4, 1.5, False)),
        (
            pose(99.1, 75.2, 10, (1.3, 1.2), (0.002, -0.001)),
            pose(101, 74, 12, 1.25),
            Freedom(0.5, 4, 1.5, True),
        ),
        (pose(100.3, 74.6, 20, spread=0.7), pose(102, 73, 23), FIXED),
    ],
    ids=["turned", "mirrored", "scaled", "stretched", "tilted", "spread"],
)
def test_a_fit_recovers_the_pose_to_a_twentieth_of_a_pixel(core, truth, start, freedom):
    fits = fitted(core, photo_of(PLATE, truth), [start], freedom)
    assert error_px(fits.poses[0], truth) < 0.05
    assert fits.poses[0, 2, 2] == pytest.approx(truth[2, 2], abs=0.05)
    assert (fits.support[0], fits.levels[0], fits.complete[0]) == (1, 0, True)


def test_a_fit_stays_within_its_freedom(core):
    photo, start = photo_of(PLATE, pose(100, 75, 0, (1.06, 1))), [pose(100, 75)]
    fixed, free = (
        fitted(core, photo, start, limits).poses[0] for limits in (FIXED, Freedom(1, 1.01, 1.02, False))
    )
    np.testing.assert_allclose(np.linalg.svd(fixed[:2, :2])[1], 1, atol=1e-5)
    np.testing.assert_allclose(
        np.linalg.svd(free[:2, :2])[1], 1.01 * 1.02 ** np.array([0.5, -0.5]), atol=1e-4
    )
    assert not np.any([fixed[2, :2], free[2, :2]])


def test_an_occluder_lowers_the_support_and_leaves_the_pose(core):
    truth = pose(100.3, 74.6, 20)
    photo = photo_of(PLATE, truth)
    photo[:, :80] = 120
    fits = fitted(core, photo, [pose(102, 73, 23)], FIXED)
    assert error_px(fits.poses[0], truth) < 0.1
    visible = mapped(truth, edge_points(PLATE, 256)[0])[:, 0] > 80
    assert fits.support[0] == pytest.approx(visible.mean(), abs=0.04)


def test_a_start_far_from_any_edge_fails_at_its_first_level(core):
    photo = photo_of(PLATE, pose(60, 60), shape=(130, 300))
    fits = fitted(core, photo, [pose(230, 60), pose(61, 61), pose(-900, 60)], FIXED)
    assert fits.support.tolist() == [0, 1, 0]
    assert fits.complete.tolist() == [False, True, False]
    assert fits.levels.tolist() == [1, 0, 1]  # 100 px are 50 there, and under 28 at the next.


@pytest.mark.parametrize(("scale", "blur"), [(3, 0.8), (1.5, 4)], ids=["finer than taught", "blurred"])
def test_a_fit_ends_where_a_finer_level_would_show_no_more(core, scale, blur):
    truth = pose(150.4, 140.2, 20, scale)
    photo = painted(cover(PLATE, truth, (280, 300), blur))
    fits = fitted(core, photo, [pose(153, 138, 22, scale * 1.03)], SCALING)
    assert (fits.levels[0], fits.complete[0]) == (1, True)
    assert error_px(fits.poses[0], truth) < 0.25
