"""Finds again what the user marked where the search had no candidate, and whatever is nearly the same.

Such an object is odd, or half hidden by a better one, so it teaches no more than that.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Flags, Floats
from ...backends import Kernels
from ...sketch import Sketch
from ...sketch.example.close_up import SPAN, frame_of, oval_in
from ..cancellation import checkpoint
from ..options import DEFAULT_MIN_SCORE
from ..results import Detection
from ..stages.views import Views
from .fit import Figure, detections_at
from .look import box_of
from .marks import Mark
from .scores import scores_of
from .settings import SETTINGS
from .sweeps import areas_around
from .window import (
    RED_OVER_BLUE,
    cells_across,
    colour_signs,
    compared,
    map_sizes,
    maps_of,
    middle_window,
    normalised,
    resemblance_probe,
    soft_weights,
)


class Recalled:
    """One such mark. Its detections have the pose that puts the box of `sketch` on them."""

    def __init__(self, mark: Mark, sketch: Sketch, kernels: Kernels) -> None:
        assert mark.sides is not None
        self.mark, size = mark, math.sqrt(math.prod(mark.sides))
        self.cell_px = size / cells_across(size)
        self.sides = np.divide(mark.sides, self.cell_px)
        self.weights = normalised(soft_weights(*self.sides))
        cell_px = np.divide(mark.picture.shape[1::-1], SPAN * self.sides)
        self.window = middle_window(mark.picture, cell_px, self.weights.shape, kernels)
        frame, oval = frame_of(box_of(sketch)), oval_in((*-self.sides / 2, *self.sides / 2))
        per_unit = math.hypot(*self.sides) / math.hypot(*frame.diagonal())
        from_sketch = np.diag([per_unit, per_unit, 1])
        from_sketch[:2, 2] = -per_unit * frame[:, 2]
        self.figure = Figure(from_sketch, np.array(sketch.origin), oval, oval)


def recall_scores(resemblance: Floats) -> Floats:
    """The scores of matches that have this resemblance to such a mark, before other marks act on them."""
    excess = resemblance.astype(float) - SETTINGS.recalled_resemblance
    return scores_of(SETTINGS.log_odds_per_likeness * excess)


def recall(
    marks: Sequence[Recalled],
    label: str,
    found: Sequence[Detection],
    views: Views,
    mask: Flags | None,
    near: Sequence[Detection] | None,
    channels: str | None,
    kernels: Kernels,
    threads: int,
) -> Iterator[Detection]:
    """Those that are not among the sure ones of `found`."""
    areas = areas_around(near, views.width, views.height)
    if not marks or not len(areas):
        return
    sizes = [recalled.cell_px for recalled in marks]
    maps = maps_of(views.pixels, map_sizes(min(sizes), max(sizes)), kernels, threads)
    boxes = np.array([other.box for other in found if other.score >= DEFAULT_MIN_SCORE]).reshape(-1, 4)
    taken = (boxes[:, :2] + boxes[:, 2:]) / 2
    for recalled in marks:
        for sign in colour_signs(recalled.mark.channels, views.channels, channels):
            checkpoint()
            window = recalled.window.copy()
            window[..., RED_OVER_BLUE] *= sign
            in_colour = views.pixels.ndim == recalled.mark.picture.ndim == 3
            probe = resemblance_probe(window, recalled.weights, in_colour)
            frame = recalled.cell_px * np.array([[1, 0, 0.5], [0, 1, 0.5]])
            frames = np.tile(frame, (len(areas), 1, 1))
            correlating = probe._replace(filters=probe.filters[:1])
            peaks = kernels.scan_appearance(
                maps, correlating, frames, areas, SETTINGS.min_recalled_peak, threads
            )
            places = np.tile(frame, (len(peaks), 1, 1))
            places[:, :, 2] = peaks[:, 1:3]
            scores = recall_scores(compared(maps, probe, places, kernels, threads).resemblance)
            order = (-scores).argsort(kind="stable")[: np.count_nonzero(scores > DEFAULT_MIN_SCORE)]
            rows = order[_clear_of(taken, places[order, :, 2], recalled, kernels)]
            taken = np.concatenate([taken, places[rows, :, 2]])
            yield from detections_at(
                places[rows], scores[rows], label, recalled.figure, views.pixels, mask, kernels
            )


def _clear_of(taken: Floats, centres: Floats, recalled: Recalled, kernels: Kernels) -> Floats:
    """The indices of the centres that lie near none that is taken, and near no earlier one."""
    ellipses = np.zeros((len(taken) + len(centres), 2, 3))
    ellipses[:, (0, 1), (0, 1)] = SETTINGS.same_place * recalled.sides * recalled.cell_px
    ellipses[:, :, 2] = np.concatenate([taken, centres])
    kept = kernels.keep_apart(ellipses, math.inf) - len(taken)
    clear: Floats = kept[kept >= 0]
    return clear
