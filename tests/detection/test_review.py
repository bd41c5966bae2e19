"""The second look at a fit: its crop, the figure network, and the fits that agree with it."""

import numpy as np
import pytest
from scipy.signal import correlate

import sketchdet_native as sd
from sketchdet_native.backends import MODULES, load_backend
from sketchdet_native.backends.constants import CROP_SIDE
from sketchdet_native.backends.structs import CROP_CHANNELS, SIDES, WHOLE
from sketchdet_native.backends.tuning import REVIEW
from sketchdet_native.detect.stages import chain as chains
from sketchdet_native.numpy_backend.crop import crop_sides
from tests.detection.test_stages import chain_for
from tests.rendering import BRACKET, coverage, photo_of, placed, polygon_sketch

SLAB = np.array([(0, 0), (160, 0), (160, 110), (0, 110)], float)


def best_fit(polygon, photo, backend="native"):
    chain = chain_for(polygon, photo, backend)
    chain.keep_cues = True
    return chain, chain.run().take([0])


@pytest.mark.parametrize("backend", MODULES)
def test_a_crop_shows_the_figure_and_the_frame_where_geometry_puts_them(backend):
    polygon = placed(BRACKET, 110, 240, 8)
    chain, fit = best_fit(BRACKET, photo_of(polygon), backend)
    crop = dict(zip(CROP_CHANNELS, np.moveaxis(chain.review(fit, [0]).crops[0] / 127, 2, 0), strict=True))
    box = fit.boxes[0]
    margin = REVIEW.margin * np.hypot(*(box[2:] - box[:2]))
    corner, cell = box[:2] - margin, (box[2:] - box[:2] + 2 * margin) / CROP_SIDE
    figure = coverage((polygon - corner) / cell, CROP_SIDE, CROP_SIDE)
    assert np.abs(crop["figure"] - figure).sum() < 0.1 * figure.sum()
    assert crop["likeness"][figure > 0.99].mean() > 0.7 > -0.5 > crop["likeness"][figure < 0.01].mean()
    assert abs(np.corrcoef(crop["brightness"].ravel(), figure.ravel())[0, 1]) > 0.9
    on_border = (figure > 0.25) & (figure < 0.75)
    for name in ("boundary", "outline", "drawn"):
        assert crop[name][on_border].mean() > 5 * crop[name][~on_border].mean()
    assert crop["off_frame"][0].sum() == pytest.approx(-corner[0] / cell[0], abs=1)
    margin *= REVIEW.wide_margin / REVIEW.margin
    cell = (box[2:] - box[:2] + 2 * margin) / CROP_SIDE
    figure = coverage((polygon - box[:2] + margin) / cell, CROP_SIDE, CROP_SIDE)
    assert abs(np.corrcoef(crop["wide_brightness"].ravel(), figure.ravel())[0, 1]) > 0.9


@pytest.mark.parametrize("backend", MODULES)
def test_a_crop_shows_which_way_the_boundaries_run(backend):
    house = np.array([(0, 70), (70, 0), (140, 70), (140, 170), (0, 170)], float)
    chain, fit = best_fit(house, photo_of(house + 200), backend)
    crop = dict(zip(CROP_CHANNELS, np.moveaxis(chain.review(fit, [0]).crops[0], 2, 0), strict=True))
    wall, floor, left_roof, right_roof = np.s_[17:22], np.s_[22:, 12:20], np.s_[8:12, :15], np.s_[8:12, 17:]
    for name, place, sign in (
        ("upright", wall, 1),
        ("upright", floor, -1),
        ("slanted", left_roof, 1),
        ("slanted", right_roof, -1),
    ):
        assert sign * crop[name][place].sum() > 0.8 * crop["boundary"][place].sum() > 0


@pytest.mark.parametrize("backend", MODULES)
def test_the_network_is_a_stack_of_correlations(backend, monkeypatch):
    rng, strides = np.random.default_rng(0), [2, 1, 2, 1, 8]
    shapes = [(2, 2, len(CROP_CHANNELS), 8), (3, 3, 8, 16), (3, 3, 16, 8), (1, 1, 8, 8), (8, 8, 8, 8)]
    weights = [rng.normal(0, np.prod(shape[:3]) ** -0.5, shape) for shape in shapes]
    biases = [rng.normal(size=shape[3]) for shape in shapes]
    network = load_backend(backend).FigureNetwork(weights, biases, strides)
    monkeypatch.setattr(chains, "figure_network", lambda kernels: network)
    chain, fit = best_fit(BRACKET, photo_of(placed(BRACKET, 320, 240)), backend)
    reviews = chain.review(fit, [0])
    values = reviews.crops[0].astype(float)
    for kernel, bias, stride in zip(weights, biases, strides, strict=True):
        padded = np.pad(values, [(int(len(kernel) == 3),) * 2] * 2 + [(0, 0)])
        sums = np.dstack([correlate(padded, own, "valid") for own in np.moveaxis(kernel, 3, 0)]) + bias
        values = sums[::stride, ::stride].clip(0)
    assert reviews.outputs[0] == pytest.approx(sums.ravel(), abs=1e-3)


@pytest.mark.parametrize("backend", MODULES)
def test_a_fit_counts_those_with_its_box_and_worse_ones_less(backend):
    chain, fit = best_fit(BRACKET, photo_of(placed(BRACKET, 320, 240)), backend)
    worse = fit._replace(log_odds=fit.log_odds - REVIEW.agreement_width)
    chain.made = [fit]
    alone = chain.review(fit, [0]).log_odds
    chain.made = [fit, fit, worse, fit._replace(boxes=fit.boxes + 90)]
    gain = chain.review(fit, [0]).log_odds - alone
    assert gain == pytest.approx([REVIEW.agreement_weight * np.log(2 + 1 / np.e)], abs=1e-4)


@pytest.mark.parametrize("backend", MODULES)
def test_only_a_fit_that_cannot_reach_its_least_log_odds_is_left_unseen(backend):
    chain, fit = best_fit(BRACKET, photo_of(placed(BRACKET, 320, 240)), backend)
    chain.keep_cues = False
    (final,) = chain.review(fit, [0]).log_odds
    assert chain.review(fit, [final - 0.01]).log_odds == [final]
    hopeless = chain.review(fit, [final + 2 * REVIEW.figure_weight * REVIEW.most_figure_odds])
    assert hopeless.log_odds == [-np.inf]
    assert not hopeless.outputs.any()


def test_a_piece_of_an_object_is_told_from_a_whole_one_and_its_box_reaches_for_the_rest():
    slab = SLAB + np.array([200, 180])
    chain, fit = best_fit(SLAB, photo_of(slab))
    joined = chain_for(SLAB, photo_of(slab, SLAB * (0.6, 0.8) + (350, 190)))
    joined.made = [fit]
    whole, piece = (own.review(fit, [0]).outputs[0] for own in (chain, joined))
    assert whole[WHOLE] > piece[WHOLE]
    left, top, right, bottom = np.abs((piece - whole)[SIDES] * crop_sides(fit.boxes, REVIEW.margin)[0])
    assert right > 15 > max(left, top, bottom)


def test_a_higher_min_score_only_leaves_detections_out(shared_data):
    folder = shared_data / "photos/ethz"
    detector, count = sd.Detector({path.name: next(path.iterdir()) for path in folder.glob("sketches/*")}), 0
    for path in sorted(folder.glob("images/*"))[::8]:
        scene = sd.Scene(path)
        every, sure = (detector.detect(scene, min_score=least) for least in (0, 0.3))
        assert [d.box for d in sure] == [d.box for d in every if d.score >= 0.3]
        count += len(sure)
    assert count >= 10


def test_the_box_of_an_exact_shape_stays_on_it():
    polygon = placed(BRACKET, 320, 240, 5, 1.2)
    (found,) = sd.Detector(polygon_sketch(BRACKET)).detect(photo_of(polygon))
    assert found.box == pytest.approx([*polygon.min(axis=0), *polygon.max(axis=0)], abs=3)


@pytest.mark.parametrize("corners", [4, 60])
def test_a_plain_box_or_disc_is_sure_where_it_is_plainly_there(corners):
    polygon = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners)[:, None].view(float) * 90 + 240
    (found,) = sd.Detector(polygon_sketch(polygon)).detect(photo_of(polygon))
    assert found.score > 0.75
