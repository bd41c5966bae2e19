"""Picks among the poses that a model's symmetry makes alike, and keeps to the angles asked for."""

from dataclasses import replace

import numpy as np

from ...arrays import Flags, Floats
from ..stages.chain import ANGLE_SLACK
from .fitter import Fitter
from .model import ExactModel
from .poses import angles_of
from .settings import FIT

KEY_PX = 1.8  # A key point is seen this near its place.
KEY_GRADES = 10  # Twins whose key points show alike, to one part in this many, are equivalent.


def _off_range(model: ExactModel, linear: Floats) -> tuple[Floats, Flags]:
    """Degrees from the middle of the angles asked for, a mirror image being farther; and whether that is
    allowed.
    """
    start, end = model.poses.rotation
    angles, mirrored = angles_of(linear)
    away = np.abs((angles - (start + end) / 2 + 180) % 360 - 180)
    return away + 360 * mirrored, away <= (end - start) / 2 + ANGLE_SLACK


def best_twins(fitter: Fitter, poses: Floats, level: int, index: int) -> tuple[Floats, Flags]:
    """Of the poses that the model's symmetry makes alike, the one that fits best; and whether its angle
    is allowed.
    """
    model, maps = fitter.model, fitter.model.symmetry.maps
    if len(maps) == 1:
        start, end = model.poses.rotation
        return poses, np.ones(len(poses), bool) if end - start >= 360 else _off_range(
            model, poses[:, :2, :2]
        )[1]
    twins = np.repeat(poses[:, None], len(maps), axis=1)
    for row in range(3):
        twins[:, :, row, :2] = (poses[:, row, :2] @ maps).swapaxes(0, 1)
    twins[:, :, :2, 2] += (poses[:, None, :2, :2] - twins[:, :, :2, :2]) @ model.symmetry.pivot
    away, allowed = _off_range(model, twins[:, :, :2, :2])
    merit = -1e-5 * away - 10 * ~allowed
    coarser = min(max(model.symmetry_index - index, 0), fitter.photo.coarsest - level)
    if keys := model.keys(index + coarser):
        found = fitter.kernels.measure_edges(
            keys, 0, fitter.pyramid, level + coarser, twins.reshape(-1, 3, 3), KEY_PX, fitter.threads
        )
        slopes = (
            (found.slope * ((np.abs(found.offset) < KEY_PX) & (found.skew < FIT.most_skew)))
            .mean(axis=1)
            .reshape(merit.shape)
        )
        merit += (
            np.round(KEY_GRADES * slopes / (slopes.max(axis=1, keepdims=True) + FIT.faintest_slope))
            / KEY_GRADES
        )
    choice, rows = merit.argmax(axis=1), np.arange(len(poses))
    best, turned = twins[rows, choice], np.flatnonzero(choice)
    if len(turned):
        # The axis of symmetry is not exact, so they settle again, from this level.
        options = replace(
            fitter.reach.fit_options, first_diagonal_px=0.7 * model.diagonal / model.pixels[index]
        )
        best[turned] = fitter.fit(best[turned], options).poses
    return best, allowed[rows, choice]
