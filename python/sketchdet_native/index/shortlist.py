"""Chooses the photos that are worth opening: both passes, each on the best of the one before."""

import heapq
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np

from ..detect.batch.ordered import ordered_map
from ..detect.detector import Detector
from ..detect.effort import EFFORTS
from ..detect.template import Model
from .first_pass import BATCH, PLACING, RANKING, SIZE_SLACK, Scanner, Window, distinct
from .lines import unpack_lines
from .second_pass import MOSAIC_WINDOWS, trace_windows
from .store import Photo, Store

Item = TypeVar("Item")

WINDOWS_PER_PLACE = 16  # Traced for each place on the shortlist, from as many photos.
WINDOWS_PER_PHOTO = 4
# A window's rank is the log odds of its fit, or this if that is more, plus so much of its coarse score.
LEAST_LOG_ODDS = -7.0
COARSE_WEIGHT = 10.0


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def shortlist(store: Store, detector: Detector, count: int) -> list[str]:
    """The names of the `count` most promising photos, best first."""
    models = [model for own in detector.models.values() for model in own]
    effort = WINDOWS_PER_PLACE * count
    ranks: dict[str, float] = {}
    for model in models:
        best = heapq.nlargest(effort, _coarse_scores(store, model))
        windows = []
        for photo, score, own in _windows(store, model, [-number for _, number in best]):
            ranks[photo.name] = max(ranks.get(photo.name, -math.inf), LEAST_LOG_ODDS + COARSE_WEIGHT * score)
            windows += [(window, photo) for window in own]
        windows = heapq.nlargest(effort, windows)
        for (window, photo), log_odds in zip(windows, _traced(windows, model, detector), strict=True):
            ranks[photo.name] = max(ranks[photo.name], log_odds + COARSE_WEIGHT * window.score)
    return heapq.nlargest(count, ranks, key=ranks.__getitem__)


def _coarse_scores(store: Store, model: Model) -> Iterator[tuple[float, int]]:
    """Each photo's score and negated number, which ranks the earlier of two equal ones first."""
    scanner = Scanner(model, RANKING)
    for batch in _batches(store.tables(), BATCH):
        numbers, tables = zip(*batch, strict=True)
        yield from zip(scanner.scores(tables).tolist(), (-number for number in numbers), strict=True)


def _windows(store: Store, model: Model, numbers: list[int]) -> Iterator[tuple[Photo, float, list[Window]]]:
    """Each photo with its best score at any size, and its best windows of the sizes asked for."""
    scanner = Scanner(model, PLACING)
    least, greatest = model.poses.size or (0, math.inf)
    stored = ((photo, store.table(number, photo)) for number in numbers if (photo := store.photo(number)))
    for batch in _batches(stored, BATCH):
        photos, tables = zip(*batch, strict=True)
        found = scanner.windows(tables, [(photo.width, photo.height) for photo in photos])
        for photo, windows in zip(photos, found, strict=True):
            diagonal = math.hypot(photo.width, photo.height)
            allowed = [w for w in windows if least / SIZE_SLACK <= w.size * diagonal <= greatest * SIZE_SLACK]
            yield photo, max(windows).score, distinct(allowed, WINDOWS_PER_PHOTO)


def _traced(windows: list[tuple[Window, Photo]], model: Model, detector: Detector) -> Iterator[float]:
    def trace(batch: list[tuple[Window, Photo]]) -> list[float]:
        placed = [(unpack_lines(photo.lines, photo.width, photo.height), window) for window, photo in batch]
        log_odds = trace_windows(model, placed, EFFORTS[detector.effort], detector.kernels)
        return list(np.maximum(log_odds, LEAST_LOG_ODDS).tolist())

    for own in ordered_map(trace, _batches(windows, MOSAIC_WINDOWS), detector.batch_threads):
        yield from own
