"""The exact matcher's clutter, on edges of known length."""

import numpy as np
import pytest

from tests.kernels.exact_shapes import (
    PLATE,
    SQUARE,
    UNKNOWN,
    cover,
    painted,
    photo_of,
    pixel_centres,
    pose,
    taught,
)

BLOCK = SQUARE * 2  # Its map is 104 pixels across, so a cell of clutter is 13.
SHAPE = (160, 200)


def clutter(core, photo, model, at, faintest=2.0, level=0):
    pyramid = core.make_pyramid(photo, True, 1)
    found = core.find_clutter(core.EdgeModel([model], 100), 0, pyramid, level, [at], [faintest], 1)
    return found._make(values[0] for values in found)


def perimeter(polygon):
    return np.hypot(*(polygon - np.roll(polygon, 1, axis=0)).T).sum()


@pytest.mark.parametrize(
    "at", [pose(100, 80), pose(100, 80, 45), pose(100, 80, 110, 1.4), pose(100, 80, 20, (-1, 1))]
)
@pytest.mark.parametrize("level", [0, 1])
def test_the_model_explains_the_whole_length_of_its_own_outline(core, at, level):
    found = clutter(core, photo_of(PLATE, at, shape=SHAPE), taught(PLATE), at, level=level)
    length = perimeter(PLATE) * np.hypot(*at[:2, 0]) / 2**level
    assert found.explained == pytest.approx(length, rel=0.06)
    assert found.unexplained.sum() + found.surrounding < 0.01 * length


@pytest.mark.parametrize("degrees", [0, 90, 30])
def test_a_hole_is_clutter_in_the_cells_where_it_lies(core, degrees):
    at, hole = pose(100, 80, degrees), SQUARE / 2 + (13, -13)
    found = clutter(core, painted(cover(BLOCK, at, SHAPE) - cover(hole, at, SHAPE)), taught(BLOCK), at)
    expected = np.zeros((8, 8))
    expected[2:4, 4:6] = perimeter(hole) / 4
    np.testing.assert_allclose(found.unexplained.reshape(8, 8), expected, rtol=0.1, atol=1.5)
    assert found.surrounding == 0


def test_an_edge_beside_the_object_is_surrounding_unless_that_zone_is_unknown(core):
    at, model = pose(100, 80), taught(BLOCK)
    photo = photo_of(BLOCK, at, shape=SHAPE)
    photo[:, 147:] = 100
    found = clutter(core, photo, model, at)
    assert (found.surrounding, found.unexplained.sum()) == (pytest.approx(104, abs=2), 0)
    model.zones[:52, -10:] = UNKNOWN
    assert clutter(core, photo, model, at).surrounding == pytest.approx(52, abs=2)


def test_an_edge_of_the_wrong_polarity_is_not_explained(core):
    at = pose(100, 80)
    found = clutter(core, ~photo_of(BLOCK, at, shape=SHAPE), taught(BLOCK), at)
    assert found.explained == 0
    assert found.unexplained.sum() + found.surrounding == pytest.approx(perimeter(BLOCK), rel=0.03)


def test_spread_explains_an_outline_that_has_grown(core):
    grown = pose(100, 80, spread=5)
    photo = photo_of(BLOCK, grown, shape=SHAPE)
    assert clutter(core, photo, taught(BLOCK), grown).explained == pytest.approx(8 * 45, rel=0.06)
    assert clutter(core, photo, taught(BLOCK), pose(100, 80)).explained == 0


@pytest.mark.parametrize(("faintest", "share"), [(10, 1), (20, 0.5), (30, 0)])
def test_an_edge_counts_from_the_faintest_slope_and_in_full_from_twice_that(core, faintest, share):
    # Smoothed, a step of 80 grey levels has a greatest slope of 30 per pixel.
    photo = np.uint8(100 + 80 * (pixel_centres(*SHAPE)[..., 0] > 147))
    found = clutter(core, photo, taught(BLOCK), pose(100, 80), faintest)
    assert found.surrounding == pytest.approx(102 * share)


def test_only_what_is_in_the_photo_is_counted(core):
    half, outside = pose(0, 80), pose(-500, 80)
    photo = photo_of(BLOCK, half, shape=SHAPE)
    assert clutter(core, photo, taught(BLOCK), half).explained == pytest.approx(160, rel=0.04)
    assert not np.hstack(clutter(core, photo, taught(BLOCK), outside)).any()
