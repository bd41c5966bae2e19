"""The exact matcher's pyramid against SciPy, responses on plain edges, and scan against brute force."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import ndtr

from sketchdet_native import numpy_backend
from sketchdet_native.detect.exact.settings import SETTINGS, ScanOptions
from tests.kernels.exact_shapes import PLATE, bare_points, edge_points, painted, photo_of, pixel_centres, pose

RESPONSES, SCAN = SETTINGS.responses, SETTINGS.scan
KEEP_ALL = ScanOptions(rival_share=0, same_pose_cells=0)


def tones_of(core, pyramid, level, shape):
    """The mean of a level's planes. A profile gives the tone 1.5 pixels behind its point."""
    places = np.resize(pixel_centres(*shape), (8 * np.prod(shape), 2))
    model = core.EdgeModel([bare_points(places, (1, 0))], 1)
    found = core.measure_edges(model, 0, pyramid, level, [pose(1.5 * 2**level, scale=2**level)], 1.0, 1)
    return found.behind[0, : np.prod(shape)].reshape(shape)


def filtered(planes, taps, origin=0):
    kernel = np.outer(taps, taps)[..., None] / sum(taps) ** 2
    return np.floor(ndimage.correlate(planes, kernel, mode="nearest", origin=(origin, origin, 0)) + 0.5)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (37, 1), (33, 70), (31, 45, 3), (16, 64, 3)])
def test_each_level_is_the_last_one_filtered_and_halved(core, shape, colour):
    photo = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    pyramid, planes = core.make_pyramid(photo, colour, 1), np.atleast_3d(photo).astype(float)
    planes = filtered(planes if colour else planes.mean(axis=2, keepdims=True).round(), [1, 2, 1])
    for level in itertools.count():
        np.testing.assert_allclose(
            tones_of(core, pyramid, level, planes.shape[:2]), planes.mean(2), atol=1e-3
        )
        if max(planes.shape[:2]) <= 2:
            break
        planes = filtered(planes, [1, 3, 3, 1], origin=-1)[::2, ::2]
    with pytest.raises(ValueError, match="level: is not in the pyramid"):
        tones_of(core, pyramid, level + 1, (1, 1))


@pytest.mark.parametrize("colour", [False, True])
def test_a_photo_is_read_through_any_strides(core, colour):
    whole = np.random.default_rng(0).integers(0, 256, (40, 50, 4), np.uint8)
    for view in (whole[::-2, ::3, 2::-1], whole[..., 1].T, np.broadcast_to(whole[..., :1], (40, 50, 3))):
        a, b = (tones_of(core, core.make_pyramid(p, colour, 1), 0, p.shape[:2]) for p in (view, view.copy()))
        np.testing.assert_allclose(a, b, atol=1e-3)


def direction(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def straight_edge(degrees, dark=50, light=200):
    """It is light on the side to which `degrees` points."""
    return painted(ndtr((32 - pixel_centres(64, 64)) @ direction(degrees) / 0.8), dark, light)


def scores_in_a_row(core, photo, degrees, polar, length=0):
    """The best score of features that have one normal, and lie along a line of `length` cells."""
    responses = core.make_responses(core.make_pyramid(photo, True, 1), 0, 2, polar, 20, RESPONSES, 1)
    places = np.outer(np.resize(np.linspace(-0.5, 0.5, 16), 64) * length, direction(degrees + 90))
    features = np.c_[places, np.tile(direction(degrees), (64, 1))]
    return core.scan_responses(responses, features, [np.eye(2, 3)], [1], 0.0, 1, SCAN, 1).scores.sum()


@pytest.mark.parametrize("degrees", np.arange(16) * 22.5)
def test_an_edge_responds_in_its_own_direction(core, degrees):
    photo = straight_edge(degrees)
    along, next_, across, opposite = (
        scores_in_a_row(core, photo, degrees + turn, True, 16) for turn in (0, 22.5, 90, 180)
    )
    assert along >= 0.95
    assert along > next_ > 0.3
    assert max(across, opposite) < 0.1
    assert scores_in_a_row(core, photo, degrees + 180, False, 16) >= 0.95


def test_contrast_does_not_matter_once_an_edge_is_clear_of_the_noise(core):
    strong, faint, noise = (scores_in_a_row(core, straight_edge(0, 0, k), 0, True) for k in (255, 14, 1))
    assert (strong, faint, noise) == (1, 1, 0)


def test_an_edge_between_colours_of_one_brightness_responds(core):
    assert scores_in_a_row(core, straight_edge(0, (120, 100, 80), (80, 100, 120)), 0, False, 16) == 1


def test_texture_responds_less_than_an_edge(core):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    assert scores_in_a_row(core, noise, 0, False, 30) < 0.75


def plate_variants(angles, cell_px):
    return np.float32([pose(degrees=angle, scale=1 / cell_px)[:2] for angle in angles])


def brute_force_scores(maps, margin, features, variants):
    """By variant, row and column, out of 240. Each group of 16 features drops its two lowest bits."""
    height, width = np.subtract(maps.shape[1:], 2 * margin)
    sums = np.zeros((len(variants), 4, height, width), int)
    for (v, variant), (k, feature) in itertools.product(enumerate(variants), enumerate(features)):
        x, y = np.floor(variant[:, :2] @ feature[:2] + 0.5).astype(int) + margin
        normal = complex(*np.linalg.inv(variant[:, :2]).T @ feature[2:])
        plane = round(np.angle(normal) / (np.pi / 8)) % len(maps)
        sums[v, k // 16] += maps[plane, y : y + height, x : x + width]
    return (sums // 4).sum(axis=1)


@pytest.mark.parametrize(("cell_px", "polar"), [(1, True), (2, True), (3, False)])
def test_the_scan_finds_every_peak_that_brute_force_does(core, rngs, cell_px, polar):
    rng = rngs[cell_px]
    photo = ndimage.zoom(rng.integers(0, 256, (20, 40), np.uint8), 6, order=1)
    # With four equal groups of features, giving up early on a place loses nothing.
    normals = [direction(22.5 * k) for k in rng.integers(16, size=16)]
    features = np.tile(np.c_[rng.uniform(-15, 15, (16, 2)), normals], (4, 1))
    variants = plate_variants([0, 45, 90, 112.5, 180, 270], cell_px)
    variants[-2:, :, 0] *= -1
    responses, readable = (
        kernels.make_responses(kernels.make_pyramid(photo, False, 1), 0, cell_px, polar, 24, RESPONSES, 1)
        for kernels in (core, numpy_backend)
    )
    scores, expected = brute_force_scores(readable.maps, 24, features, variants), []
    for start, end in ((0, 1), (1, 4), (4, 6)):
        best = scores[start:end].max(axis=0)
        ranks = best * best.size - np.arange(best.size).reshape(best.shape)  # The first of equals wins.
        for y, x in np.argwhere((ranks == ndimage.maximum_filter(ranks, 3)) & (best > 240 / 4)):
            around = np.pad(best.clip(240 // 4), 1)[y : y + 3, x : x + 3]
            middle = np.add(ndimage.center_of_mass((around - best[y, x] + 240 // 8).clip(0)), (y - 1, x - 1))
            expected.append((-best[y, x], y, x, start + scores[start:end, y, x].argmax(), *middle))
    assert len(expected) > 100
    for most in (10**6, 20, 0):
        peaks = core.scan_responses(responses, features, variants, [1, 4, 6], 0.25, most, KEEP_ALL, 2)
        found = np.c_[-240 * peaks.scores, peaks.variants, peaks.cells[:, ::-1]]
        np.testing.assert_allclose(found, np.array(sorted(expected))[:most, [0, 3, 4, 5]], atol=1e-4)


def scan_for_plates(core, photo, variants, family_ends, least_score, options=SCAN):
    responses = core.make_responses(core.make_pyramid(photo, False, 1), 1, 2, True, 16, RESPONSES, 1)
    features = np.hstack(edge_points(PLATE, 64))
    return core.scan_responses(responses, features, variants, family_ends, least_score, 99, options, 1)


def test_the_best_peaks_are_the_objects_at_their_places_and_angles(core):
    photo = photo_of(PLATE, pose(70, 62, 30), pose(258, 190, 200), shape=(260, 330))
    variants = plate_variants(range(0, 360, 10), 4)
    peaks = scan_for_plates(core, photo, variants, np.arange(4, 37, 4), 0.5)
    order = peaks.variants[:2].argsort()
    assert peaks.variants[order].tolist() == [3, 20]
    np.testing.assert_allclose((peaks.cells[order] + 0.5) * 4, [[70, 62], [258, 190]], atol=4)
    assert peaks.scores[1] > 0.9


def test_a_peak_beside_a_better_one_stays_only_as_another_pose_with_a_like_score(core):
    def variants_kept(angles, **options):
        variants, photo = plate_variants(angles, 4), photo_of(PLATE, pose(102, 74))
        peaks = scan_for_plates(core, photo, variants, [1, 2], 0.6, ScanOptions(**options))
        return peaks.variants.tolist()

    # Five degrees move the rim by 0.9 cells.
    assert variants_kept([0, 5], rival_share=0, same_pose_cells=0.7) == [0, 1]
    assert variants_kept([0, 5], rival_share=0, same_pose_cells=1.1) == [0]
    assert variants_kept([0, 5], rival_share=1, same_pose_cells=0) == [0]


def test_a_blank_photo_has_no_peaks(core):
    peaks = scan_for_plates(core, np.full((90, 300), 128, np.uint8), plate_variants([0], 4), [1], 0.0)
    assert peaks.cells.shape == (0, 2)


def test_a_model_far_larger_than_the_photo_is_scanned_at_the_margin(core):
    responses = core.make_responses(
        core.make_pyramid(straight_edge(0), False, 1), 0, 2, True, 2, RESPONSES, 1
    )
    features = np.tile([1e6, 0, 1, 0], (64, 1))
    peaks = core.scan_responses(responses, features, [np.eye(2, 3) * 1e6], [1], 0.9, 1, SCAN, 1)
    assert peaks.scores.tolist() == [1]
    assert abs(peaks.cells[0, 0] + 1 - 15.5) <= 1.5
