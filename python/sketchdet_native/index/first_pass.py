"""Slides coarse templates over the edge tables of many photos at once."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Floats
from ..detect.template import Model
from .edge_table import COLUMNS, ORIENTATIONS, ROWS, TABLE_BYTES, places, unpack_tables

BATCH = 8  # Photos whose grades fit the second-level cache.
PAGE = ROWS * COLUMNS
MARGIN = 12 * COLUMNS  # Farther than any run lies from its template's centre.
BEST_GRADE = 3
APART = 0.2  # Of the size: windows that are nearer than this...
SIZE_SLACK = 1.3  # ...and differ less in size show the same thing.


class Size(NamedTuple):
    cells: float  # The template's diagonal.
    runs: int
    handicap: float  # Small templates match well by chance more often.

    def score(self, sums: Floats) -> Floats:
        return sums / (BEST_GRADE * self.runs) - self.handicap


# These two span the half octave between layers...
LAYER_SIZES = (Size(16, 32, 0.0), Size(19, 36, -0.02))
# ...and these reach objects that are small even in the finest.
SMALL_SIZES = (Size(13.5, 26, 0.04), Size(11.3, 24, 0.09), Size(9.5, 20, 0.16))


class Care(NamedTuple):
    """Which templates a scan tries."""

    sizes: tuple[Size, ...]
    angle_step: float


RANKING = Care((*LAYER_SIZES, SMALL_SIZES[0]), 30)
PLACING = Care((*LAYER_SIZES, *SMALL_SIZES), 10)


class Window(NamedTuple):
    """A place where the sketch may be. The centre and size are shares of the photo's diagonal."""

    score: float
    x: float
    y: float
    size: float


def turns(model: Model, step: float) -> Iterator[Floats]:
    """Linear maps that cover the model's angles, and its mirror image if that is asked for."""
    start, end = model.poses.rotation
    count = max(math.ceil((end - start) / step), 1)
    for k, flip in product(range(count), (1, -1) if model.poses.mirror else (1,)):
        angle = math.radians(start + (k if end - start == 360 else k + 0.5) * (end - start) / count)
        cos, sin = math.cos(angle), math.sin(angle)
        yield np.array([[flip * cos, sin], [-flip * sin, cos]])


def _templates(model: Model, size: Size, care: Care) -> Iterator[list[tuple[int, int]]]:
    """Each run's orientation and offset on the page.

    Runs are spread by the outline's weights, so that all count alike and their sum stays in a byte.
    """
    outline = model.layout.outline
    chosen = np.cumsum(outline.weight).searchsorted((np.arange(size.runs) + 0.5) / size.runs)
    before, after = (outline.points[steps[steps[chosen]]] for steps in (outline.previous, outline.next))
    centres = (before + 2 * outline.points[chosen] + after) / 4
    for turn in turns(model, care.angle_step):
        x, y = np.rint(turn @ centres.T * size.cells).astype(int)
        dx, dy = turn @ (after - before).T
        orientation = np.rint(np.arctan2(dy, dx) * (ORIENTATIONS / np.pi)).astype(int) % ORIENTATIONS
        yield sorted(zip(orientation.tolist(), (y * COLUMNS + x).tolist(), strict=True))


class Scanner:
    """Scans up to `BATCH` photos at a time, in buffers of its own."""

    def __init__(self, model: Model, care: Care) -> None:
        self._sizes, cells = care.sizes, BATCH * PAGE
        grades = np.zeros((ORIENTATIONS, cells + 2 * MARGIN), np.uint8)
        self._pages = grades[:, MARGIN:-MARGIN].reshape(ORIENTATIONS, BATCH, PAGE)
        self._best, self._spare = np.zeros((len(care.sizes), cells), np.uint8), np.zeros(cells, np.uint8)
        # For each size, template and run: the grades as seen from the template's centre.
        self._shifted = [
            [
                [grades[k, MARGIN + offset :][:cells] for k, offset in runs]
                for runs in _templates(model, size, care)
            ]
            for size in care.sizes
        ]

    def _scan(self, tables: Sequence[bytes]) -> Bytes:
        """The best template's sum of grades, as (size, photo, row, column)."""
        packed = np.frombuffer(b"".join(tables).ljust(BATCH * TABLE_BYTES, b"\0"), np.uint8)
        unpack_tables(packed.reshape(BATCH, TABLE_BYTES), self._pages)
        for best, templates in zip(self._best, self._shifted, strict=True):
            for number, (first, second, *others) in enumerate(templates):
                sums = np.add(first, second, self._spare if number else best)
                for grades in others:
                    np.add(sums, grades, sums)
                if number:
                    np.maximum(best, sums, out=best)
        return self._best.reshape(-1, BATCH, ROWS, COLUMNS)[:, : len(tables)]

    def scores(self, tables: Sequence[bytes]) -> Floats:
        """Of each photo's best place."""
        peaks = self._scan(tables).max(axis=(2, 3))
        best: Floats = np.max([size.score(own) for size, own in zip(self._sizes, peaks, strict=True)], axis=0)
        return best

    def windows(self, tables: Sequence[bytes], photos: Sequence[tuple[int, int]]) -> Iterator[list[Window]]:
        """For each photo, of this width and height, the best place for each size of object."""
        for sums, (width, height) in zip(self._scan(tables).swapaxes(0, 1), photos, strict=True):
            own = []
            for layer, (top, left, rows, columns, diagonal) in enumerate(places(width, height)):
                sizes = LAYER_SIZES if layer else self._sizes
                areas = sums[: len(sizes), top : top + rows, left : left + columns].reshape(len(sizes), -1)
                for k, (size, peak) in enumerate(zip(sizes, areas.argmax(axis=1).tolist(), strict=True)):
                    x, y = peak % columns + 0.5, peak // columns + 0.5
                    score = float(size.score(areas.item(k, peak)))
                    own.append(Window(score, x / diagonal, y / diagonal, size.cells / diagonal))
            yield own


def distinct(windows: Sequence[Window], most: int) -> list[Window]:
    """The best few that show different things."""
    kept: list[Window] = []
    for window in sorted(windows, reverse=True):
        if not any(
            math.hypot(window.x - other.x, window.y - other.y) < APART * other.size
            and 1 / SIZE_SLACK < window.size / other.size < SIZE_SLACK
            for other in kept
        ):
            kept.append(window)
        if len(kept) == most:
            break
    return kept
