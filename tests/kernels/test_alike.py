"""Reading, comparing and scanning windows of appearance, and keeping one candidate for each object."""

import cv2
import numpy as np
import pytest

from sketchdet_native import numpy_backend
from sketchdet_native.backends import _core
from sketchdet_native.backends.structs import Probe

SIDE = 96
PHOTO = cv2.resize(np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8), (SIDE, SIDE))
WHOLE = [(0, 0, SIDE, SIDE)]


def maps_of(core, photo=PHOTO, scales=(1.0,)):
    height, width = photo.shape[:2]
    return core.AppearanceMaps(photo, [(s, round(s * height), round(s * width)) for s in scales], 1)


def place(x, y, cell_px=4.0, degrees=0.0):
    cos, sin = cell_px * np.cos(np.radians(degrees)), cell_px * np.sin(np.radians(degrees))
    return np.float32([[cos, sin, x], [-sin, cos, y]])


def probe_for(maps, windows, centring=0.0):
    """Its likeness is the cosine with each window, about the photo's mean."""
    mean, gain = maps.moments[0, 0], 1 / np.sqrt(maps.moments[0, 1])
    weights = np.full(windows.shape[1:3], 1 / windows[0, ..., 0].size, np.float32)
    cells = (windows - mean) * gain
    filters = (
        cells * weights[..., None] / np.sqrt((cells**2).mean(axis=(1, 2)).sum(axis=1))[:, None, None, None]
    )
    return Probe(filters, weights, mean, gain, np.full(11, centring, np.float32), 1e-6)


def test_a_window_on_the_grid_holds_the_described_cells(core):
    cells, maps = core.describe_picture(PHOTO, 1.0, SIDE, SIDE, 1), maps_of(core)
    (window,) = core.read_appearance(maps, place(42, 22)[None], 3, 5)
    np.testing.assert_allclose(window, np.moveaxis(cells[:, 4:7, 8:13], 0, 2), atol=1e-3)
    np.testing.assert_allclose(maps.moments[0], [cells.mean((1, 2)), cells.var((1, 2))], rtol=1e-3)


def test_a_window_is_read_from_the_map_nearest_in_size(core):
    (window,) = core.read_appearance(maps_of(core, scales=(1.0, 0.5)), place(44, 20, 8)[None], 1, 1)
    np.testing.assert_allclose(window[0, 0], core.describe_picture(PHOTO, 0.5, 48, 48, 1)[:, 2, 5], atol=1e-3)


@pytest.mark.parametrize(
    ("changed", "moved"),
    [
        (np.rot90(PHOTO), place(30, SIDE - 42, degrees=90)),
        (PHOTO[:, ::-1], place(SIDE - 42, 30) * (-1, 1, 1)),
    ],
    ids=["turned", "mirrored"],
)
def test_a_window_that_follows_its_photo_reads_the_same(core, changed, moved):
    expected = core.read_appearance(maps_of(core), place(42, 30)[None], 5, 7)
    np.testing.assert_allclose(
        core.read_appearance(maps_of(core, changed), moved[None], 5, 7), expected, atol=2e-3
    )


@pytest.mark.parametrize("centring", [0.0, 0.7])
def test_likeness_is_the_product_with_a_filter_over_the_root_of_the_energy(core, centring):
    maps, rng = maps_of(core), np.random.default_rng(1)
    places = np.array([place(*rng.uniform((-9, -9, 2, 0), (99, 99, 7, 360))) for _ in range(9)])
    windows = core.read_appearance(maps, places, 5, 3)
    probe = probe_for(maps, windows[:2], centring)._replace(least_energy=0.5)
    cells = ((windows - probe.mean) * probe.gain).reshape(9, 15, 11)
    energy = ((cells**2).mean(axis=1) - centring * cells.mean(axis=1) ** 2).sum(axis=1) + 0.5
    expected = cells.reshape(9, -1) @ probe.filters.reshape(2, -1).T / np.sqrt(energy)[:, None]
    np.testing.assert_allclose(core.compare_appearance(maps, probe, places, 2), expected, atol=1e-3)


@pytest.mark.parametrize("degrees", [0, 30])
def test_a_scan_peaks_where_its_template_was_cut(core, degrees):
    maps = maps_of(core)
    probe = probe_for(maps, core.read_appearance(maps, place(41, 55, 4, degrees)[None], 7, 7))
    frames = np.array([place(2, 2, 4, degrees + 90), place(2, 2, 4, degrees)])
    peaks = core.scan_appearance(maps, probe, frames, WHOLE * 2, 0.7, 1)
    np.testing.assert_allclose(peaks[:, :3], [(1, 41, 55)], atol=0.7)
    assert not len(core.scan_appearance(maps, probe, frames, [(60, 0, SIDE, 40)] * 2, 0.7, 1))


def test_the_backends_find_the_same_peaks_across_tiles_and_threads():
    photo = cv2.resize(np.random.default_rng(2).integers(0, 256, (50, 90, 3), np.uint8), (540, 300))
    frames = np.array([place(2, 2), place(0, 1, 7, 40) * (-1, 1, 1)])
    areas, found = [(0, 0, 540, 300), (33, 20, 400, 222)], []
    for core, threads in ((numpy_backend, 1), (_core, 1), (_core, 3)):
        maps = maps_of(core, photo, (1.0, 0.5))
        probe = probe_for(maps, core.read_appearance(maps, [place(90, 80), place(300, 99)], 5, 3), 0.5)
        peaks = core.scan_appearance(maps, probe, frames, areas, 0.45, threads)
        found.append(peaks[np.lexsort((peaks[:, 3], peaks[:, 0]))])
    assert len(found[0]) > 50
    np.testing.assert_allclose(found[1], found[0], atol=0.02)
    np.testing.assert_array_equal(found[2], found[1])


@pytest.mark.parametrize("most_ratio", [1.5, np.inf])
def test_circles_are_kept_apart_as_by_comparing_every_pair(core, rngs, most_ratio):
    for rng in rngs[:8]:
        circles, kept = rng.uniform((0, 0, 2), (150, rng.uniform(1, 150), 20), (120, 3)), []
        for k, (x, y, radius) in enumerate(circles):
            if not any(
                np.hypot(x - u, y - v) < (radius + other) / 2
                and 1 / most_ratio <= radius / other <= most_ratio
                for u, v, other in circles[kept]
            ):
                kept.append(k)
        assert core.keep_apart([place(*circle) for circle in circles], most_ratio).tolist() == kept


def test_long_objects_may_lie_side_by_side_but_not_along_each_other(core):
    ellipses = [[[20, 0, x], [0, 3, y]] for x, y in ((0, 0), (0, 4), (15, 0), (25, 0))]
    assert core.keep_apart(ellipses, np.inf).tolist() == [0, 1, 3]
    assert core.keep_apart(np.zeros((0, 2, 3)), np.inf).tolist() == []


def test_bad_tables_are_refused(core):
    maps = maps_of(core)
    probe = probe_for(maps, core.read_appearance(maps, [place(9, 9)], 3, 3))
    for problem, call in {
        "resolutions: there is none": lambda: core.AppearanceMaps(PHOTO, [], 1),
        "empty or too large": lambda: core.read_appearance(maps, [place(0, 0)], 256, 1),
        "reversed or too large": lambda: core.scan_appearance(
            maps, probe, [place(0, 0)], [(9, 0, 0, 9)], 0, 1
        ),
        "too flat": lambda: core.scan_appearance(maps, probe, [[[9, 0, 0], [0, 1, 0]]], WHOLE, 0, 1),
        "filters: has the wrong shape": lambda: core.compare_appearance(
            maps, probe._replace(filters=probe.filters[:, 1:]), [place(0, 0)], 1
        ),
    }.items():
        with pytest.raises(ValueError, match=problem):
            call()
