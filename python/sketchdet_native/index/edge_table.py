"""The first pass's table: a photo's oriented edges at six sizes, side by side on one small page.

Each cell says in two bits, for each of eight orientations, by how much a short run of edge there tops its
surroundings. All pages have one size, so a batch of them is one array, and one shifted sum scans every
position and size of all its photos.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats
from .lines import Lines, frame, points_along

RECIPE = 1  # Raise it with any change to this file. Stored tables are then made again from their lines.
ORIENTATIONS = 8
ROWS, COLUMNS = 102, 104
TABLE_BYTES = ROWS * COLUMNS * ORIENTATIONS // 4
LAYERS = 6  # Half an octave apart.
LONGEST_DIAGONAL = 94  # Of the photo in the finest layer, in cells.
FINE_LAYERS = 2  # The others show the lines of the halved photo.
GAP = 2
FULL_STRENGTH = 50  # A run is five half cells, whose sum fits a byte.
SURROUNDINGS = 11  # Cells across.
OWN_SHARE, ALL_SHARE = 0.25, 0.9  # Of the surroundings' mean in a run's orientation, and in all.
THRESHOLDS = (5, 45, 85)


class Place(NamedTuple):
    """A layer on the page, in cells. `diagonal` is the photo's."""

    top: int
    left: int
    rows: int
    columns: int
    diagonal: float


@lru_cache(maxsize=1024)
def places(width: int, height: int) -> tuple[Place, ...]:
    """The layers of a photo of this size, as large as the page allows."""
    layouts = (_packed(frame(width, height), finest) for finest in range(LONGEST_DIAGONAL, 0, -2))
    return next(layout for layout in layouts if all(each.top + each.rows + GAP <= ROWS for each in layout))


def _packed(sides: Floats, finest: float) -> tuple[Place, ...]:
    """Each layer lies as high up as it fits."""
    filled, found = np.zeros(COLUMNS, int), []
    for layer in range(LAYERS):
        diagonal = finest / math.sqrt(2) ** layer
        columns, rows = (math.ceil(side * diagonal) for side in sides)
        tops = sliding_window_view(filled, columns + GAP).max(axis=1)
        left = int(tops.argmin())
        found.append(Place(int(tops[left]), left, rows, columns, diagonal))
        filled[left : left + columns + GAP] = tops[left] + rows + GAP
    return tuple(found)


def make_table(lines: Lines, width: int, height: int) -> bytes:
    runs = _runs(_half_cells(lines, width, height)).astype(np.float32)
    around = np.array([cv2.blur(plane, (SURROUNDINGS, SURROUNDINGS)) for plane in runs])
    evidence = runs - OWN_SHARE * around - ALL_SHARE * around.mean(axis=0)
    grades = np.sum([evidence > threshold for threshold in THRESHOLDS], axis=0, dtype=np.uint8)
    quarters = grades.reshape(4, -1)
    return bytes((quarters[0] | quarters[1] << 2 | quarters[2] << 4 | quarters[3] << 6).data)


def unpack_tables(tables: Bytes, out: Bytes) -> None:
    """From (photo, TABLE_BYTES) into grades from 0 to 3, as (orientation, photo, cell)."""
    pairs = tables.reshape(len(tables), 2, -1).swapaxes(0, 1)
    np.bitwise_and(pairs, 3, out=out[:2])
    for shift in (2, 4, 6):
        np.right_shift(pairs, shift, out=out[shift : shift + 2])
    out[2:6] &= 3


def _half_cells(lines: Lines, width: int, height: int) -> Bytes:
    """The page at twice its resolution. A line counts in the two nearest orientations."""
    ends, strengths = [], []
    for layer, place in enumerate(places(width, height)):
        own = lines.level == (layer >= FINE_LAYERS)
        ends.append(2 * (lines.ends[own] * place.diagonal + (place.left, place.top) * 2))
        strengths.append(lines.strength[own] * FULL_STRENGTH)
    placed, strength = np.concatenate(ends), np.concatenate(strengths)
    dx, dy = (placed[:, 2:] - placed[:, :2]).T
    line, x, y = points_along(placed, (1.5 * np.hypot(dx, dy)).astype(int) + 1)
    cell = y.astype(int).clip(0, 2 * ROWS - 1) * (2 * COLUMNS) + x.astype(int)
    heading = np.arctan2(dy, dx) * (ORIENTATIONS / np.pi)
    page = np.zeros((ORIENTATIONS, 2 * ROWS, 2 * COLUMNS), np.uint8)
    for nearby in (np.floor(heading), np.floor(heading) + 1):
        value = (strength * (1 - (0.85 * (nearby - heading)) ** 2)).astype(np.uint8)
        plane = nearby.astype(int) % ORIENTATIONS * page[0].size
        np.maximum.at(page.reshape(-1), plane[line] + cell, value[line])
    return page


@cache
def _run_kernels(orientation: int) -> tuple[Bytes, Floats]:
    """One that widens an edge, and one that sums along it."""
    cos, sin = (turn(orientation * math.pi / ORIENTATIONS) for turn in (math.cos, math.sin))
    along = np.zeros((5, 5), np.float32)
    for step in (-1.9, -0.9, 0, 0.9, 1.9):
        along[2 + round(step * sin), 2 + round(step * cos)] += 1
    return np.ones((3, 1) if abs(cos) > abs(sin) else (1, 3), np.uint8), along


def _runs(half_cells: Bytes) -> Bytes:
    """The best run that is centred in each cell."""
    planes = []
    for orientation, plane in enumerate(half_cells):
        across, along = _run_kernels(orientation)
        sums = cv2.filter2D(cv2.dilate(plane, across), -1, along, borderType=cv2.BORDER_CONSTANT)
        planes.append(cv2.dilate(sums, np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2])
    return np.array(planes, np.uint8)
