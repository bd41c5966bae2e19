"""Resampling, the network and contours, against area means, a plain convolution and geometry."""

import numpy as np
from scipy.ndimage import correlate

from sketchdet_native import kernels
from sketchdet_native.detect.stages.weights import DATA, boundary_network
from tests.rendering import photo_of


def area_weights(source, size, scale):
    """The share of each output pixel's square that each source pixel covers."""
    side = min(max(1, 1 / scale), source)
    start = ((np.arange(size)[:, None] + 0.5) / scale - side / 2).clip(0, source - side)
    edges = np.arange(source)
    return (np.minimum(start + side, edges + 1) - np.maximum(start, edges)).clip(0) / side


def test_resampling_takes_area_means(core, rngs):
    for rng in rngs:
        scale = rng.choice([0.13, 0.5, 0.77, 1, 1.3, 3])
        size = rng.integers(24, 50, 2)
        photo = rng.integers(0, 256, (*np.ceil(size / scale).astype(int), 3), np.uint8)
        # Full contrast and more red than blue, so that normalising changes nothing.
        quarter = len(photo) // 4
        photo[:quarter], photo[-quarter - 1 :] = (255, 255, 0), (255, 0, 0)
        down, across = (area_weights(photo.shape[axis], size[axis], scale) for axis in (0, 1))
        expected = np.einsum("ys,stc,xt->yxc", down, photo, across, optimize=True)
        picture = core.prepare(photo, scale, *size, 2)
        assert np.abs(picture[..., :3] - expected).max() < 2.5
        assert abs((picture[..., :3] - expected).mean()) < 0.3
        assert not picture[..., 3].any()


def test_resampling_does_not_depend_on_how_the_photo_lies_in_memory(core, rngs):
    rgba = rngs[0].integers(0, 256, (61, 150, 4), np.uint8)
    rgb, grey = rgba[..., :3].copy(), rgba[..., 0].copy()
    for view in (rgba[..., :3], rgb[..., ::-1], rgb[::-1, ::-2], np.asfortranarray(rgb), grey, grey[:, ::2]):
        plain = np.ascontiguousarray(view if view.ndim == 3 else np.dstack([view] * 3))
        for scale in (0.21, 0.6, 1, 1.7):
            size = [int(side * scale) for side in view.shape[:2]]
            np.testing.assert_array_equal(*(core.prepare(each, scale, *size, 1) for each in (view, plain)))


def test_faint_contrast_is_stretched_and_the_channel_order_does_not_matter(core, rngs):
    photo = rngs[0].integers(100, 181, (40, 50, 3), np.uint8)
    picture = core.prepare(photo, 1, 40, 50, 1)
    assert picture[..., :3].min() <= 1
    assert picture.max() >= 254
    np.testing.assert_array_equal(core.prepare(photo[..., ::-1], 1, 40, 50, 1), picture)


def test_halving_takes_the_rounded_mean_of_each_block(core, rngs):
    for rng in rngs:
        picture = rng.integers(0, 256, (*rng.integers(1, 20, 2), 4), np.uint8)
        rows, columns = (range(0, side, 2) for side in picture.shape[:2])
        means = np.array([[picture[y : y + 2, x : x + 2].mean(axis=(0, 1)) for x in columns] for y in rows])
        np.testing.assert_array_equal(core.halve(picture, 2), np.floor(means + 0.5))


def plain_network(picture, data):
    height, width = picture.shape[:2]
    values = np.pad(picture[..., :3], ((0, -height % 16), (0, -width % 16), (0, 0)), "edge").astype(float)
    results = []
    for k, (stride, skip) in enumerate(data["layout"]):
        weights, (gain, offset) = data[f"weights{k}"], data[f"affine{k}"]
        # A kernel of four reaches one pixel back and two ahead.
        how = {"mode": "constant" if k else "nearest", "origin": weights.shape[1] % 2 - 1}
        sums = [
            sum(correlate(values[..., c], own[..., c], **how) for c in range(own.shape[2])) for own in weights
        ]
        values = np.floor(np.dstack(sums)[::stride, ::stride].astype(np.float32) * gain + offset).clip(0, 127)
        if skip >= 0:
            values = np.minimum(results[skip] + np.kron(values, np.ones((2, 2, 1))), 127)
        results.append(values.astype(float))
        values = results[-1]
    return values[: (height + 1) // 2, : (width + 1) // 2]


def test_the_network_is_a_plain_convolution_of_its_weights(core, rngs):
    with np.load(DATA / "boundaries.npz") as data:
        for shape in ((1, 21), (45, 67)):
            picture = rngs[0].integers(0, 100, (*shape, 4), np.uint8)
            picture[10:30, 15:50] += 155
            expected = plain_network(picture, data)
            np.testing.assert_array_equal(boundary_network(core).run(picture, 2)[..., :3], expected)
    assert np.ptp(expected[..., 0]) > 50


def test_the_contour_of_a_disc_lies_on_its_rim(backend):
    rim = (100 * np.exp(2j * np.pi * np.arange(200) / 200) + (300 + 220j))[:, None].view(float)
    x, y, strength = np.concatenate(kernels.contours(photo_of(rim), backend=backend)).T
    offsets = (x - 300 + 1j * (y - 220))[strength > 0.5]
    assert np.abs(np.abs(offsets) - 100).max() < 1.5
    assert np.histogram(np.angle(offsets), 36)[0].min() > 0
