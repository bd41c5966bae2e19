"""Resampling, the network and contours, against area means, a plain convolution and geometry."""

import numpy as np
import pytest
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
            np.testing.assert_array_equal(*(core.prepare(photo, scale, *size, 1) for photo in (view, plain)))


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


def plain_blocks(picture):
    height, width = picture.shape[:2]
    padded = np.pad(picture.astype(int), ((1, 1 + -height % 16), (1, 1 + -width % 16), (0, 0)), "edge")
    blocks = padded.reshape(len(padded) // 2, 2, -1, 2, 4).swapaxes(1, 2)
    greys = (blocks @ [1, 2, 1, 0]).reshape(*blocks.shape[:2], 4)
    return np.dstack([greys, blocks.sum(axis=(2, 3))[..., [0, 2]]]) // 8


def plain_network(picture, weights, affines, layout):
    values, results = plain_blocks(picture), []
    for kernel, (bias, gain), (stride, skip, absolute) in zip(weights, affines, layout, strict=True):
        sums = np.dstack(
            [correlate(values, weights, mode="constant")[..., weights.shape[2] // 2] for weights in kernel]
        )
        sums = (sums[::stride, ::stride] if results else sums[1:, 1:]) + bias
        sums[..., :absolute] = abs(sums[..., :absolute])
        values = np.floor(sums * gain / 512 + 0.5).clip(0, 127)
        if skip >= 0:
            for axis in (0, 1):
                places = np.arange(2 * values.shape[axis]) / 2
                ends = [
                    values.take(end(places).astype(int), axis, mode="clip") for end in (np.floor, np.ceil)
                ]
                values = np.ceil(np.mean(ends, axis=0))
            values = (results[skip] + values - 64).clip(0, 127)
        results.append(values)
    return values[: (picture.shape[0] + 1) // 2, : (picture.shape[1] + 1) // 2]


def shipped_network():
    with np.load(DATA / "boundaries.npz") as data:
        layers = range(len(data["layout"]))
        return *([data[f"{name}{k}"] for k in layers] for name in ("weights", "affine")), data["layout"]


def test_the_network_is_a_plain_convolution_of_its_weights(core, rngs):
    for shape in ((1, 21), (45, 67), (150, 33)):
        picture = rngs[0].integers(0, 100, (*shape, 4), np.uint8)
        picture[10:30, 15:50] += 155
        expected = plain_network(picture, *shipped_network())
        np.testing.assert_array_equal(boundary_network(core).run(picture, 2)[..., :3], expected)
    assert np.ptp(expected[..., 0]) > 50


def test_sums_at_the_limit_of_16_bits_are_exact_and_those_beyond_it_refused(core):
    weights = np.zeros((4, 2, 2, 6), np.int8)
    weights[:, 0, 0, :3] = np.outer([1, -1, 1, -1], [127, 127, 4])  # 258 * 127 is 32766.
    network = [weights], [np.array([[1, -1, 1, -1], [1, 1, 511, 511]])], np.array([[1, -1, 2]])
    white = np.full((16, 16, 4), 255, np.uint8)
    assert (core.Network(*network).run(white, 1) == [64, 64, 127, 0]).all()
    network[1][0][0, 0] = 2
    with pytest.raises(ValueError, match="out of range"):
        core.Network(*network)


def test_the_contour_of_a_disc_lies_on_its_rim(backend):
    rim = (100 * np.exp(2j * np.pi * np.arange(200) / 200) + (300 + 220j))[:, None].view(float)
    x, y, strength = np.concatenate(kernels.contours(photo_of(rim), backend=backend)).T
    offsets = (x - 300 + 1j * (y - 220))[strength > 0.5]
    assert np.abs(np.abs(offsets) - 100).max() < 1.5
    assert np.histogram(np.angle(offsets), 36)[0].min() > 0
