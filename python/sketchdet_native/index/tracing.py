"""Traces and scores the coarse scan's windows in the stored lines, without opening a photo.

The windows are drawn at one size, side by side, as a single view. The matcher's own stages then
propose, trace and verify in all of them with a few calls.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..backends import Kernels
from ..detect.effort import Effort
from ..detect.stages.chain import Chain
from ..detect.stages.view import EDGE_PX, View, cell_px
from ..detect.template import Model
from ..detect.template.templates import SIZE_STEP
from .coarse_scan import turns
from .lines import Lines

MOSAIC_COLUMNS = 8
MOSAIC_WINDOWS = 64  # The most windows in one view.
LAYER = 1  # A window is drawn at this layer's middle size, and searched a step either way.
BORDER = 0.15  # The margin around the sketch, as a share of its diagonal.
TRACED_PER_WINDOW = 2  # Proposals, on average.
COARSE_SIZE = 0.45  # Of the photo's diagonal. Larger windows show the lines of the halved photo.


class Window(NamedTuple):
    """A photo's lines, and a place in them. Its centre and size are shares of the photo's diagonal."""

    lines: Lines
    x: float
    y: float
    size: float


def trace_windows(model: Model, windows: Sequence[Window], effort: Effort, kernels: Kernels) -> Floats:
    """The log odds of the best fit in each window, or minus infinity where none was worth tracing."""
    size_px = effort.cells * SIZE_STEP * cell_px(LAYER) / EDGE_PX
    turned = [model.layout.outline.points @ turn.T for turn in turns(model)]
    reach = np.abs(turned).max(axis=(0, 1))
    tile = np.ceil(2 * (reach + BORDER) * size_px)
    rows = math.ceil(len(windows) / MOSAIC_COLUMNS)
    ends, strengths = [], []
    for lines, x, y, size in windows:
        shown = lines.level == (size > COARSE_SIZE)
        ends.append((lines.ends[shown] - (x, y, x, y)) * (size_px / size))
        strengths.append(lines.strength[shown])
    owner = np.repeat(np.arange(len(windows)), list(map(len, ends)))
    lines_in_tiles = _in_tiles(np.concatenate(ends), np.concatenate(strengths), owner, tile)
    view = View.from_lines(lines_in_tiles, int(rows * tile[1]), int(MOSAIC_COLUMNS * tile[0]), kernels)

    sizes = (EDGE_PX * size_px / SIZE_STEP, EDGE_PX * size_px * SIZE_STEP)
    chain = Chain([model], view, sizes, effort, 1)
    proposals = chain.propose(np.array([TRACED_PER_WINDOW * len(windows)]))
    column, row = (proposals.poses[:, :, 2] // (EDGE_PX * tile)).astype(int).T
    best = np.full((rows + 1, MOSAIC_COLUMNS + 1), -np.inf)
    np.maximum.at(best, (row, column), chain.fit(proposals).log_odds)
    return best[:rows, :MOSAIC_COLUMNS].ravel()[: len(windows)]


def _in_tiles(ends: Floats, strength: Floats, owner: Ints, tile: Floats) -> Floats:
    """Lines about the centres of their tiles, cut off at the tiles' borders, for `View.from_lines`."""
    start, step, half = ends[:, :2], ends[:, 2:] - ends[:, :2] + 1e-9, tile / 2 - 1.5
    crossings = np.sort([(-half - start) / step, (half - start) / step], axis=0)
    enter, leave = crossings[0].max(axis=1).clip(0), crossings[1].min(axis=1).clip(max=1)
    centre = (np.c_[owner % MOSAIC_COLUMNS, owner // MOSAIC_COLUMNS] + 0.5) * tile
    end = ends[:, 2:] - (1 - leave)[:, None] * step
    rows: Floats = np.c_[start + enter[:, None] * step + centre, end + centre, strength][enter < leave]
    return rows
