"""The exact matcher's clutter, on edges of known length, and the competition between placed squares."""

import numpy as np
import pytest

from sketchdet_native.detect.exact.settings import COMPETE, CompeteOptions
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


def winners(core, poses, scores=None, seen=True, polar=1, options=COMPETE, polygons=None, count=64):
    """Of squares. Point k lies on side k % 4: top, right, bottom, left."""
    polygons = polygons or [SQUARE] * len(poses)
    models = tuple(core.EdgeModel([taught(polygon, count, polar)], 57) for polygon in polygons)
    seen, scores = np.broadcast_to(seen, (len(poses), 64)), scores or [0.9] * len(poses)
    return core.compete(
        models, [0] * len(poses), np.reshape(poses, (-1, 3, 3)), seen, scores, options
    ).tolist()


def on_sides(*sides):
    return np.isin(np.arange(64) % 4, sides)


def test_a_repeat_of_a_better_fit_loses_and_a_fit_elsewhere_does_not(core):
    assert winners(core, [pose(), pose(1, -1), pose(200), pose(0, 0, 90), pose(200, 1, 2, (-1, 1))]) == [0, 2]
    assert winners(core, []) == []


def test_fits_that_overlap_and_share_no_edge_both_win(core):
    assert winners(core, [pose(), pose(10, 10), pose(0, 0, 45), pose(scale=0.25)]) == [0, 1, 2, 3]


def test_a_part_of_another_model_loses_to_the_whole(core):
    assert winners(core, [pose(), pose(-20)], polygons=[SQUARE * (2, 1), SQUARE]) == [0]


def test_only_the_edges_that_a_fit_has_seen_count(core):
    poses = [pose(), pose(0, -10, scale=0.5)]  # They have the top side in common.
    assert winners(core, poses, seen=on_sides(0, 1, 2)) == [0, 1]
    assert winners(core, poses, seen=on_sides(0, 1)) == [0]


def test_touching_objects_share_an_edge_only_if_polarity_is_free(core):
    poses, seen = [pose(), pose(40)], on_sides(1, 3)
    assert winners(core, poses, seen=seen) == [0, 1]
    assert winners(core, poses, seen=seen, polar=0) == [0]


def test_the_gap_between_clearly_better_fits_loses_to_them_together(core):
    poses = [pose(-40), pose(40), pose()]
    assert winners(core, poses, [0.9, 0.9, 0.7], polar=0) == [0, 1]
    assert winners(core, poses, [0.9, 0.75, 0.7], polar=0) == [0, 1, 2]


def test_a_loser_takes_no_edges(core):
    poses, options = [pose(), pose(40), pose(80)], CompeteOptions(most_shared=0.2)
    assert winners(core, poses, polar=0, options=options) == [0, 2]


def test_a_model_may_have_fewer_points_than_are_claimed(core):
    assert winners(core, [pose(), pose(1), pose(10, 10)], seen=np.arange(64) < 16, count=16) == [0, 2]
