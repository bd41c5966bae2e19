"""Each source of evidence that a search ranks by, on its own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sketchdet_native as sd
from sketchdet_native.backends import load_backend
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.index import edge_table, ranking, regions
from sketchdet_native.index.appearance import LENGTH, appearance_likeness, describe_appearance
from sketchdet_native.index.coarse_scan import PLACING_SIZES, CoarseScan
from sketchdet_native.index.lines import find_lines
from sketchdet_native.index.summary import Photo, summarise
from sketchdet_native.index.tracing import Window, trace_windows
from tests.index.collection import ANIMALS, box, picture
from tests.sketch.figures import ANIMAL, BRACKET, dense

OUTLINE = ANIMALS["animal-large.jpg"]
KERNELS = load_backend("native")
SQUARES = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8).repeat(10, 0).repeat(10, 1)


def indexed(pixels):
    return Photo("", pixels.shape[1], pixels.shape[0], find_lines(pixels, KERNELS))


def drawn(outline):
    return regions.describe_drawing([np.concatenate([outline, outline[:1]])])


@pytest.fixture(scope="module")
def photo():
    return indexed(picture(OUTLINE))


def test_stored_lines_lie_on_the_outline(photo):
    lines = photo.unpacked()
    ends = lines.ends[lines.strength > 0.5].reshape(-1, 2) * 400
    distances = np.linalg.norm(ends[:, None] - dense([OUTLINE], 0.5), axis=2).min(axis=1)
    assert len(ends) > 30
    assert np.median(distances) < 1


def test_clutter_takes_under_30_kb_and_matches_more_by_chance():
    cluttered, plain = indexed(SQUARES), indexed(picture(ANIMALS["animal-small.jpg"]))
    summary = summarise(cluttered, KERNELS)
    assert 20_000 < len(cluttered.lines) + len(summary.table) + summary.regions.nbytes < 28_000
    assert summary.chance > summarise(plain, KERNELS).chance


@given(st.integers(1, 20_000), st.integers(1, 20_000))
def test_a_photos_copies_lie_apart_on_the_page(width, height):
    page = np.zeros((edge_table.ROWS, edge_table.COLUMNS), int)
    places = edge_table.places(width, height)
    for top, left, rows, columns, _ in places:
        page[top : top + rows, left : left + columns] += 1
    assert np.count_nonzero(page) == sum(place.rows * place.columns for place in places)
    assert places[0].diagonal >= 80


def test_the_best_window_is_on_the_object_and_only_it_traces_well(photo, animal):
    (model,) = sd.Detector(animal).models["object"]
    found = CoarseScan([model], PLACING_SIZES, KERNELS).windows([summarise(photo, KERNELS).table])
    _, x, y, size = (column.flat[found.score.argmax()] for column in found)
    low, high = np.reshape(box(OUTLINE), (2, 2)) / 400
    assert np.allclose((x, y), (low + high) / 2, atol=0.06)
    assert size == pytest.approx(np.hypot(*high - low), rel=0.2)
    best = Window(photo.unpacked(), x, y, size)
    *wrong, right = trace_windows(
        model, [best._replace(size=0.2)] * 10 + [best], EFFORTS["balanced"], KERNELS
    )
    assert max(wrong) < 0 < right


@pytest.mark.parametrize("name", ["animal-large.jpg", "animal-small.jpg"])
def test_the_first_region_is_the_object_wherever_it_lies(name):
    found = summarise(indexed(picture(ANIMALS[name])), KERNELS).regions[:1]
    assert np.exp(found["size"]) == pytest.approx(np.hypot(*np.ptp(ANIMALS[name], axis=0)) / 400, abs=0.06)
    squat, other = (regions.descriptors(drawn(shape))[0] for shape in (ANIMAL * (1, 0.6), BRACKET))
    assert regions.descriptors(found) @ squat > regions.descriptors(found) @ other + 0.2


def test_a_region_knows_the_centre_of_its_object():
    found = summarise(indexed(pixels := picture(OUTLINE)), KERNELS).regions[0]
    centre = np.reshape(box(OUTLINE), (2, 2)).mean(axis=0) / np.hypot(*pixels.shape[:2])
    assert (found["x"], found["y"]) == pytest.approx(centre, abs=0.03)


def test_a_mirrored_descriptor_is_that_of_the_mirrored_drawing():
    plain, flipped = (regions.descriptors(drawn(ANIMAL * (side, 1))) for side in (1, -1))
    assert (regions.mirrored(plain) * flipped).sum() > 0.98 > 0.8 > (plain * flipped).sum()


def test_photos_that_look_alike_outrank_a_lone_one_that_scores_higher():
    rng = np.random.default_rng(0)
    embeddings = np.eye(20).repeat(11, axis=0) + rng.normal(0, 0.01, (220, 20))
    relevance = np.zeros(220)
    relevance[:10], relevance[100] = 2, 3
    likeness = embeddings @ embeddings.T
    smoothed = ranking.Neighbourhood(np.arange(220), likeness).smoothed(relevance)
    assert set(ranking.best_first(smoothed, 11)) == set(range(11))


def test_a_fit_counts_by_its_lead_over_the_usual_one_and_overrules_only_when_that_is_clear():
    log_odds = np.array([-7.0, -6, -5, -4, 1, -np.inf])
    fits = ranking.above_baseline(log_odds)
    assert fits.tolist() == ranking.above_baseline(log_odds - 2).tolist() == [0, 0, 0, 1, 6, 0]
    assert np.flatnonzero(ranking.clear_fit_bonus(fits)).tolist() == [4]
    assert ranking.clear_fit_bonus(ranking.above_baseline(np.array([2.0, 2, 3]))).all()


def test_a_photo_appears_exactly_like_its_mirror_image_and_like_no_photo_that_is_not_described():
    rng = np.random.default_rng(0)
    photos = [rng.integers(256, size=(8, 8, 3), dtype=np.uint8).repeat(16, 0).repeat(24, 1) for _ in range(9)]
    vectors = np.array(
        [*(describe_appearance(photo, KERNELS) for photo in photos), np.zeros(LENGTH)], np.int8
    )
    likeness = appearance_likeness(vectors, describe_appearance(photos[0][:, ::-1], KERNELS)[None])[:, 0]
    assert likeness[0] == pytest.approx(1, abs=1e-3)
    assert likeness[1:-1].max() < 0.5
    assert likeness[-1] == 0
