"""A photo's edge table: the evidence that the matcher's dense scan reads, coarse enough to store.

The photo's lines are drawn at six sizes, side by side on one small page, so that one scan of the page tries a
template at every position and size.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bytes, Floats
from ..backends import Kernels
from ..backends.structs import LayerRecipe
from ..backends.tuning import EDGELETS
from .lines import Lines, frame

ORIENTATIONS = 6
ROWS = 104  # The page's height, in cells.
COLUMNS = 104
COPIES = 6  # Of the photo, each half an octave smaller than the last.
LONGEST_DIAGONAL = 94  # Of the largest copy, in cells.
FINE_COPIES = 2  # This many show the lines of the full-size photo, and the rest those of the halved one.
SIDE_STEPS = 100  # Photos whose sides agree to a step share one layout.
GAP = 2  # Cells between copies.
CELL_PX = 2  # The kernels' own cells are half as wide as the table's, and one pixel each.
THRESHOLDS = (15, 21, 30)  # The least evidence for grades 1, 2 and 3. It is 14 where empty, and 63 at best.

# A table is its grades, four to a byte and a quarter of the page apart, and then each copy's `Place`.
GRADES_SHAPE = ORIENTATIONS, ROWS // 4, COLUMNS
GRADES_BYTES = math.prod(GRADES_SHAPE)
TABLE_BYTES = GRADES_BYTES + COPIES * 5
BLANK_TABLE = bytes(GRADES_BYTES) + bytes([0, 0, 1, 1, LONGEST_DIAGONAL]) * COPIES


class Place(NamedTuple):
    """Where the photo lies on the page at one of its sizes, in cells. `diagonal` is the photo's."""

    top: int
    left: int
    rows: int
    columns: int
    diagonal: int


def places(width: int, height: int) -> tuple[Place, ...]:
    """The copies of a photo of this size, largest first, and as large as the page allows."""
    return _places(*(math.ceil(SIDE_STEPS * side / max(width, height)) for side in (width, height)))


@cache
def _places(width: int, height: int) -> tuple[Place, ...]:
    layouts = (_packed(frame(width, height), finest) for finest in range(LONGEST_DIAGONAL, 0, -2))
    return next(layout for layout in layouts if all(place.top + place.rows + GAP <= ROWS for place in layout))


def _packed(sides: Floats, finest: float) -> tuple[Place, ...]:
    """Each copy lies as high up as it fits."""
    filled, found = np.zeros(COLUMNS, int), []
    for copy in range(COPIES):
        diagonal = round(finest / math.sqrt(2) ** copy)
        columns, rows = (math.ceil(side * diagonal) for side in sides)
        tops = sliding_window_view(filled, columns + GAP).max(axis=1)
        left = int(tops.argmin())
        found.append(Place(int(tops[left]), left, rows, columns, diagonal))
        filled[left : left + columns + GAP] = tops[left] + rows + GAP
    return tuple(found)


def make_table(lines: Lines, width: int, height: int, kernels: Kernels) -> bytes:
    page = []
    for copy, place in enumerate(places(width, height)):
        shown = lines.level == (copy >= FINE_COPIES)
        ends = CELL_PX * (lines.ends[shown] * place.diagonal + (place.left, place.top) * 2)
        page.append(np.c_[ends, lines.strength[shown]])
    level = kernels.level_from_lines(np.concatenate(page), CELL_PX * ROWS, CELL_PX * COLUMNS, 1.0)
    (layer,) = kernels.make_layers([LayerRecipe(level, 1.0, level, 1.0)], EDGELETS, 1)
    evidence = kernels.edgelet_evidence(layer)[::2, :ROWS, :COLUMNS]
    grades = np.sum([evidence >= threshold for threshold in THRESHOLDS], axis=0, dtype=np.uint8)
    first, second, third, fourth = np.split(grades, 4, axis=1)
    packed = (first | second << 2 | third << 4 | fourth << 6).astype(np.uint8)
    return packed.tobytes() + np.array(places(width, height), np.uint8).tobytes()


def read_tables(tables: Sequence[bytes]) -> tuple[list[Bytes], Bytes]:
    """Each table's grades, and the fields of its copies' places as (table, copy, field)."""
    copies = np.frombuffer(b"".join(table[GRADES_BYTES:] for table in tables), np.uint8)
    return [np.ndarray(GRADES_SHAPE, np.uint8, table) for table in tables], copies.reshape(-1, COPIES, 5)
