"""Tells an object from its surroundings by colour histograms, a prior and mean field."""

import cv2
import numpy as np

from ..arrays import Bytes, Flags, Floats
from ..backends.constants import CUT_MOST_CHROMA_STEP, CUT_STEPS
from ..backends.tuning import CutOptions
from .geometry import Array


def _colour_bins(colours: Array, chroma_step_levels: float) -> Array:
    first, second, third = np.moveaxis(colours, 2, 0)
    red_blue, green = (
        np.rint(chroma / chroma_step_levels).clip(-CUT_MOST_CHROMA_STEP, CUT_MOST_CHROMA_STEP).astype(int)
        + CUT_MOST_CHROMA_STEP
        for chroma in (first - third, 2 * second - first - third)
    )
    return np.asarray((((first + 2 * second + third) >> 6) * CUT_STEPS + red_blue) * CUT_STEPS + green)


def _histogram(bins: Array, where: Flags) -> Floats:
    counts = np.bincount(bins[where], minlength=CUT_STEPS**3).reshape(CUT_STEPS, CUT_STEPS, CUT_STEPS)
    smooth = np.pad(counts, 1, "reflect") / 1
    for _ in range(3):
        smooth = np.moveaxis((smooth[:-2] + smooth[2:]) / 4 + smooth[1:-1] / 2, 0, 2)
    return np.asarray(smooth.ravel() / max(smooth.sum(), 1))


def cut_by_colour(colours: Bytes, depth: Floats, free: Flags, options: CutOptions) -> Flags:
    """`depth` is the distance to a fit's border, and negative outside it. Only `free` cells can be taken."""
    levels = colours.astype(int)
    bins = _colour_bins(levels, options.chroma_step_levels)
    inside = np.minimum(depth * options.rise_per_cell, options.most_prior)
    prior = np.where(depth > 0, inside, depth * options.fall_per_cell)
    prior = np.where(free, prior - options.ground_bias, -np.inf)
    across, down = (
        options.coupling * np.exp(-np.abs(np.diff(levels, axis=axis)).sum(axis=2) / options.coupling_levels)
        for axis in (1, 0)
    )
    figure, ground = depth > options.figure_cells, (depth < -options.ground_cells) & free
    for _ in range(options.passes):
        of_figure, of_ground = _histogram(bins, figure), _histogram(bins, ground)
        if (
            not of_figure.sum() * of_ground.sum() > 0
            or np.sqrt(of_figure * of_ground).sum() > options.most_likeness
        ):
            return np.zeros(depth.shape, bool)
        by_bin = np.log((of_figure + options.unseen_share) / (of_ground + options.unseen_share))
        field = odds = prior + by_bin.clip(-options.most_colour_odds, options.most_colour_odds)[bins]
        for _ in range(options.rounds):
            belief, field = np.tanh(field / 2), odds.copy()
            field[:, 1:] += across * belief[:, :-1]
            field[:, :-1] += across * belief[:, 1:]
            field[1:] += down * belief[:-1]
            field[:-1] += down * belief[1:]
        pieces = cv2.connectedComponents((field > 0).view(np.uint8))[1]
        figure = np.isin(pieces, pieces[depth > options.anchor_cells]) & (field > 0)
        ground = ~figure & (depth < 0) & free
    return figure
