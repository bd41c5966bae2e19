"""A photo's contours as straight lines: what an index keeps for good. Everything else derives from them."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..backends import Kernels
from ..detect.effort import EFFORTS
from ..detect.stages.tiles import whole_scale
from ..detect.stages.view import EDGE_PX, View

LEVELS = 2  # Lines are found in the photo, and in the photo halved.
MAX_LINES = 1200  # Stored for one photo.
LINE_BYTES = 6
# The stored form of a line, from its lowest bit: x0, y0, x1, y1, strength, level.
_BITS = np.array([10, 10, 10, 10, 6, 2])
_SHIFTS, _LARGEST = np.cumsum(_BITS) - _BITS, 2**_BITS - 1


class Lines(NamedTuple):
    ends: Floats  # Rows of x0, y0, x1, y1, as shares of the photo's diagonal.
    strength: Floats  # 0..1
    level: Ints  # 0 for a line of the full-size photo, and 1 for one of the halved photo.


def frame(width: int, height: int) -> Floats:
    """A photo's width and height as shares of its diagonal."""
    diagonal = math.hypot(width, height)
    return np.array([width / diagonal, height / diagonal])


def find_lines(photo: Bytes, kernels: Kernels) -> bytes:
    """In their stored form. A cluttered photo loses its shortest and faintest ones."""
    height, width = photo.shape[:2]
    scale = whole_scale(height, width, EFFORTS["balanced"])
    view, rows = View(photo, None, (0, 0), scale, kernels, 1), []
    for level in range(LEVELS):
        strokes = view.level(level, 1).lines
        ends = strokes[:, :4] * (EDGE_PX * 2**level / scale)
        rows.append(np.c_[ends, strokes[:, 4], np.full(len(ends), level)])
    lines = np.concatenate(rows)
    worth = np.hypot(*(lines[:, 2:4] - lines[:, :2]).T) * lines[:, 4]
    lines = lines[np.sort(np.argsort(-worth, kind="stable")[:MAX_LINES])]
    lines[:, :5] *= _LARGEST[:5] / (width, height, width, height, 1)
    words = (np.rint(lines).astype(np.int64).clip(0, _LARGEST) << _SHIFTS).sum(axis=1)
    return bytes(words.astype("<i8").view(np.uint8).reshape(-1, 8)[:, :LINE_BYTES])


def unpack_lines(stored: bytes, width: int, height: int) -> Lines:
    words = np.ndarray(len(stored) // LINE_BYTES, "<i8", stored + bytes(8), strides=LINE_BYTES)
    fields = (words >> _SHIFTS[:, None]) & _LARGEST[:, None]
    steps = np.tile(frame(width, height), 2) / _LARGEST[:4]
    return Lines((fields[:4] * steps[:, None]).T, fields[4] / _LARGEST[4], fields[5])


def points_along(ends: Floats, counts: Ints) -> tuple[Ints, Floats, Floats]:
    """Spreads `counts[k]` points evenly over line k. Gives each point's line, x and y."""
    line = np.repeat(np.arange(len(ends)), counts)
    share = (np.arange(len(line)) - np.repeat(np.cumsum(counts) - counts - 0.5, counts)) / counts[line]
    x0, y0, x1, y1 = ends.T
    return line, x0[line] + (x1 - x0)[line] * share, y0[line] + (y1 - y0)[line] * share
