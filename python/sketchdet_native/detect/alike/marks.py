"""What a user has said of some detections, and how that moves the scores of those that look like them.

It is a kernel machine on top of any search. Each mark adds to a candidate's log odds by how like it they
are, and the marks' weights are the least that put each of them on its own side of 0.5.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...arrays import Bytes, Floats
from ...backends import Kernels
from ...backends.structs import Probe
from ...io.orientation import Channels
from ...sketch import Sketch
from ...sketch.example.close_up import SPAN, frame_of
from ..results import Detection
from .look import Sample, box_of
from .scores import log_odds_of, scores_of
from .settings import SETTINGS
from .window import (
    GRADIENTS,
    RED_OVER_BLUE,
    cells_across,
    colour_signs,
    fixed_gain,
    likeness_probe,
    map_sizes,
    maps_of,
    middle_window,
    normalised,
    soft_weights,
)

MAX_MARKS = 256  # A label keeps at most so many.
MAX_RECALLED = 24  # Of those, at most so many without a candidate, since each costs a scan.
MAX_ROUNDS = 20  # Of Newton's method.
FLATTEST = 20  # The greatest ratio of a frame's sides. A thinner frame is widened.


@dataclass(frozen=True, eq=False)
class Mark:
    """A close-up of a candidate, turned upright, and the score that the search gave it.

    A right mark that had no candidate is sought by itself, so it keeps the `sides` of its box, in pixels.
    """

    picture: Bytes
    channels: Channels
    score: float
    is_right: bool
    sides: tuple[float, float] | None = None


def frames_of(found: Sequence[Detection], sketches: Sequence[Sketch]) -> Floats:
    """For each detection of one label, the map from a square of side 1 onto its turned box."""
    matrices = np.array([detection._fit.matrix for detection in found])
    boxes = np.array([detection.box for detection in found])
    choices = []
    for sketch in sketches:
        frame = frame_of(box_of(sketch))
        frame[(0, 1), (0, 1)] = np.maximum(frame.diagonal(), frame.diagonal().max() / FLATTEST)
        choices.append(matrices @ np.vstack([frame, (0, 0, 1)]))
    # A detection does not name its sketch. It is the one whose box, in that pose, lands on the detection's.
    frames = np.array(choices)
    reach = np.abs(frames[..., :2]).sum(axis=3) / 2
    errors = np.abs(np.concatenate([frames[..., 2] - reach, frames[..., 2] + reach], axis=2) - boxes).sum(
        axis=2
    )
    chosen: Floats = frames[errors.argmin(axis=0), np.arange(len(found))]
    return chosen


def _tempered(scores: Sequence[float]) -> Floats:
    """Their log odds, of which the highest are drawn together, since a search can be sure and wrong."""
    log_odds = log_odds_of(np.array(scores))
    excess = np.maximum(log_odds - SETTINGS.sure_log_odds, 0)
    tempered: Floats = log_odds - excess + np.tanh(excess / SETTINGS.sure_log_odds)
    return tempered


def _effects(likenesses: Floats) -> Floats:
    effects: Floats = (
        np.exp(np.minimum(likenesses - 1, 0) / SETTINGS.mark_reach) + SETTINGS.mark_shared_effect
    )
    return effects


def _weights(likenesses: Floats, log_odds: Floats, sides: Floats) -> Floats:
    """Newton's method for a support vector machine with squared hinges (Chapelle, 2007)."""
    effects = _effects((likenesses + likenesses.T) / 2) + SETTINGS.mark_slack * np.eye(len(sides))
    wanted = sides * SETTINGS.mark_log_odds - log_odds
    is_active, weights = sides * wanted > 0, np.zeros(len(sides))
    for _ in range(MAX_ROUNDS):
        weights = np.zeros(len(sides))
        weights[is_active] = np.linalg.solve(effects[is_active][:, is_active], wanted[is_active])
        was_active, is_active = (
            is_active,
            np.where(is_active, sides * weights, sides * (wanted - effects @ weights)) > 0,
        )
        if (is_active == was_active).all():
            break
    return weights


class Lesson:
    """One label's marks. Its examples count as right, so a wrong mark does not take them along."""

    def __init__(
        self, marks: Sequence[Mark], sketches: Sequence[Sketch], channels: str | None, kernels: Kernels
    ) -> None:
        self.sketches, self.channels, self.kernels = sketches, channels, kernels
        samples = [Sample(sketch) for sketch in sketches if sketch.is_photo]
        self.marks = [*marks, *(Mark(sample.picture, sample.example.channels, 1, True) for sample in samples)]
        sizes = [math.sqrt(mark.picture.shape[0] * mark.picture.shape[1]) / SPAN for mark in marks]
        self.cells = cells_across(float(np.median(sizes)))
        self.cell_weights = normalised(soft_weights(self.cells, self.cells))
        self._windows = np.array(
            [
                middle_window(
                    picture,
                    np.divide(picture.shape[1::-1], SPAN * self.cells),
                    self.cell_weights.shape,
                    kernels,
                )
                for picture in (mark.picture for mark in self.marks)
            ]
        )
        self.solved = lru_cache(None)(self._solve)

    def _solve(self, photo_channels: Channels, in_colour: bool) -> tuple[Probe, Floats]:
        """The marks as filters, and their weights."""
        signs = [colour_signs(mark.channels, photo_channels, self.channels) for mark in self.marks]
        windows = self._windows.copy()
        windows[..., RED_OVER_BLUE] *= np.array([either[0] for either in signs], np.float32)[:, None, None]
        gain = fixed_gain(in_colour and all(mark.picture.ndim == 3 for mark in self.marks))
        gain[RED_OVER_BLUE] *= all(len(either) == 1 for either in signs)
        mean = np.tensordot(self.cell_weights, windows.mean(axis=0), 2)
        mean[GRADIENTS] = mean[GRADIENTS].mean()
        probe = likeness_probe(windows, self.cell_weights, mean, gain, SETTINGS.mark_energy_floor)
        filters, cells = (
            array.reshape(len(windows), -1).astype(float)
            for array in (probe.filters, (windows - mean) * gain)
        )
        products = np.einsum("ik,jk->ij", cells, filters)
        # A likeness is divided by the root of the window's energy, which is its product with its own filter.
        likenesses = products / np.maximum(products.diagonal(), math.sqrt(probe.least_energy))[:, None]
        log_odds = _tempered([mark.score for mark in self.marks])
        sides = np.array([1.0 if mark.is_right else -1.0 for mark in self.marks])
        return probe, _weights(likenesses, log_odds, sides)

    def applied(
        self, found: Sequence[Detection], photo: Bytes, channels: Channels, threads: int
    ) -> Iterator[Detection]:
        """This label's detections with their new scores."""
        probe, weights = self.solved(channels, photo.ndim == 3)
        if not found or not weights.any():
            yield from found
            return
        places = frames_of(found, self.sketches) / (self.cells, self.cells, 1)
        sizes = np.sqrt(np.abs(np.linalg.det(places[:, :, :2])))
        maps = maps_of(photo, map_sizes(sizes.min(), sizes.max()), self.kernels, threads)
        used = weights != 0
        likenesses = self.kernels.compare_appearance(
            maps, probe._replace(filters=probe.filters[used]), places, threads
        )
        change = (_effects(likenesses) * weights[used]).sum(axis=1)
        scores = scores_of(_tempered([detection.score for detection in found]) + change)
        for detection, score in zip(found, scores.tolist(), strict=True):
            yield Detection(detection.label, score, detection.box, detection._fit)


def most_telling(
    marks: Sequence[Mark], sketches: Sequence[Sketch], channels: str | None, kernels: Kernels
) -> tuple[Mark, ...]:
    """The latest mark of each object. If they are too many, those that change least are forgotten."""
    marks = list({(mark.picture.shape, mark.picture.tobytes()): mark for mark in marks}.values())
    recalled = [mark for mark in marks if mark.sides][-MAX_RECALLED:]
    others, room = [mark for mark in marks if not mark.sides], MAX_MARKS - len(recalled)
    kept = others[:room]
    for start in range(room, len(others), room):
        kept += others[start : start + room]
        _, weights = Lesson(kept, sketches, channels, kernels).solved(kept[-1].channels, True)
        kept = [kept[k] for k in np.sort((-np.abs(weights[: len(kept)])).argsort(kind="stable")[:room])]
    return (*kept, *recalled)
