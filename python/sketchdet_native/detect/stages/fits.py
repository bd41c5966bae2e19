"""Small operations on tables of fits."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Ints
from ...backends import Kernels
from ...backends.structs import Fits
from ...backends.tuning import SUPPRESS


def concatenate(groups: Sequence[Fits]) -> Fits:
    return groups[0] if len(groups) == 1 else Fits(*map(np.concatenate, zip(*groups, strict=True)))


def standing(fits: Fits, kernels: Kernels, groups: Ints | None = None) -> Ints:
    """The rows of the fits that no better fit of their group explains away. By default a group is a
    sketch.
    """
    kept: Ints = kernels.suppress(fits, fits.sketch if groups is None else groups, SUPPRESS)
    return kept


def ranks(sketch: Ints) -> Ints:
    """Each row's place among those of its sketch, in a table that is sorted by sketch."""
    places: Ints = np.arange(len(sketch)) - sketch.searchsorted(sketch)
    return places


def scores_of(fits: Fits) -> Floats:
    scores: Floats = 0.5 + 0.5 * np.tanh(fits.log_odds.astype(float) / 2)
    return scores


def sizes_of(poses: Floats) -> Floats:
    """The diagonal of each pose. It is read from the image of the y axis, which mirroring leaves alone."""
    sizes: Floats = np.hypot(poses[..., 0, 1], poses[..., 1, 1])
    return sizes


def in_photo(fits: Fits, scale: float, corner: tuple[int, int]) -> Fits:
    """From the working pixels of a view to the pixels of its photo."""
    shift = np.array([[0.0, 0.0, corner[0]], [0.0, 0.0, corner[1]]])
    return fits._replace(
        boxes=fits.boxes / scale + (corner * 2),
        poses=fits.poses / scale + shift,
        part_maps=fits.part_maps / scale + shift,
        traced=fits.traced / scale + shift[:, 2],
    )
