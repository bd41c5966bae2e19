"""A second look at the best fits. See cpp/search/review.h and cpp/verify/figure_network.h."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Ints
from ..backends.constants import CROP_SIDE, FIGURE_OUTPUT_STEP
from ..backends.structs import CROP_CHANNELS, RIGHT, SIDES, Fits, Reviews, ReviewTerms
from ..backends.tuning import ReviewOptions
from ..boxes import box_overlap
from .checks import ANY, checked, checked_indices, require
from .crop import crop, crop_sides
from .deadline import checkpoint
from .geometry import Array, as_points, single
from .layers import Layer
from .outline import Outline


class FigureNetwork:
    def __init__(self, weights: Sequence[Floats], biases: Sequence[Floats], strides: Ints, /) -> None:
        require(len(biases) == len(weights), "each layer needs weights and biases")
        self._strides = checked(strides, (len(weights),), "strides", np.int32).tolist()
        self._weights = [checked(kernel, (ANY,) * 4, "weights") for kernel in weights]
        self._biases = [
            checked(bias, kernel.shape[3:], "biases")
            for bias, kernel in zip(biases, self._weights, strict=True)
        ]
        side, channels = CROP_SIDE, len(CROP_CHANNELS)
        for kernel, stride in zip(self._weights, self._strides, strict=True):
            matches = (
                stride > 0 and side % stride == 0 and kernel.shape[:3] == (len(kernel), len(kernel), channels)
            )
            require(matches and len(kernel) in (1, 3, stride), "the network's layers do not fit together")
            side, channels = side // stride, kernel.shape[3]
        require((side, channels) == (1, FIGURE_OUTPUT_STEP), "the network's layers do not fit together")

    def run(self, values: Array) -> Array:
        for k, (kernel, bias, stride) in enumerate(
            zip(self._weights, self._biases, self._strides, strict=True)
        ):
            inset = int(len(kernel) == 3)
            values = np.pad(single(values.clip(0) if k else values), ((inset, inset), (inset, inset), (0, 0)))
            patches = sliding_window_view(values, kernel.shape[:3])[::stride, ::stride]
            values = patches.reshape(*patches.shape[:2], -1) @ kernel.reshape(-1, len(bias)) + bias
        return values.ravel()


def _agreement(fits: Fits, k: int, witnesses: Fits, options: ReviewOptions) -> float:
    overlaps = box_overlap(witnesses.boxes.astype(float), fits.boxes[k])
    agreeing = (witnesses.sketch == fits.sketch[k]) & (overlaps > options.agreeing_iou)
    shortfalls = np.minimum(witnesses.log_odds[agreeing] - fits.log_odds[k], 0)
    return max(float(np.exp(shortfalls / options.agreement_width).sum()), 1)


def _checked(fits: Fits, sketches: int) -> Fits:
    boxes = checked(fits.boxes, (ANY, 4), "boxes")
    require(np.shape(fits.log_odds) == (len(boxes),), "log_odds: has the wrong shape")
    return fits._replace(boxes=boxes, sketch=checked_indices(fits.sketch, len(boxes), sketches, "sketch"))


def review(
    sketches: tuple[Outline, ...],
    layers: tuple[Layer, ...],
    fits: Fits,
    layer: Ints,
    all_fits: Fits,
    network: FigureNetwork,
    terms: ReviewTerms,
    options: ReviewOptions,
    keep_crops: bool,
    threads: int,
    /,
) -> Reviews:
    fits, all_fits = _checked(fits, len(sketches)), _checked(all_fits, len(sketches))
    count = len(fits.boxes)
    traced, poses = (
        as_points(checked(fits.traced, (count, ANY, 2), "traced")),
        checked(fits.poses, (count, 2, 3), "poses"),
    )
    least = checked(terms.least_log_odds, (len(sketches),), "least_log_odds")[fits.sketch]
    loose = checked(terms.loose, (len(sketches),), "loose", bool)[fits.sketch]
    reviews = Reviews(
        np.full(count, -np.inf, np.float32),
        fits.boxes.copy(),
        np.zeros((count, FIGURE_OUTPUT_STEP), np.float32),
        np.zeros((count * keep_crops, CROP_SIDE, CROP_SIDE, len(CROP_CHANNELS)), np.int8),
    )
    for k, number in enumerate(checked_indices(layer, count, len(layers), "layer")):
        checkpoint()
        outline = sketches[fits.sketch[k]]
        require(outline.count <= traced.shape[1], "traced: has too few points")
        require(layers[number].picture.pixels.size, "layer: out of range, or without a picture")
        without_figure = options.verifier_weight * fits.log_odds[k] + terms.prior
        without_figure += options.agreement_weight * np.log(_agreement(fits, k, all_fits, options))
        if not keep_crops and without_figure + options.figure_weight * options.most_figure_odds < least[k]:
            continue
        picture = crop(outline, traced[k, : outline.count], poses[k], fits.boxes[k], layers[number], options)
        outputs = reviews.outputs[k] = network.run(picture)
        figure_odds = outputs[RIGHT].clip(-options.most_figure_odds, options.most_figure_odds)
        trust = 0.5 - 0.5 * np.tanh((fits.log_odds[k] - options.close_fit_log_odds) / 2)
        reviews.log_odds[k] = without_figure + options.figure_weight * max(figure_odds, trust * figure_odds)
        if loose[k]:
            reviews.boxes[k] += trust * outputs[SIDES].clip(0) * crop_sides(fits.boxes[k], options.margin)
        reviews.crops[k : k + 1] = picture
    return reviews
