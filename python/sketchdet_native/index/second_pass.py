"""Traces and scores the first pass's windows in the stored lines, without opening a photo.

The windows are drawn at one size, side by side, as a single boundary map. The matcher's own stages then
propose, trace and verify in all of them with a few calls.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..backends import Kernels
from ..detect.effort import Effort
from ..detect.stages.own_edges import LOGIT_GAIN, LOGIT_ZERO, NORMAL_GAIN, NORMAL_ZERO
from ..detect.stages.search import ANYWHERE, Search
from ..detect.stages.view import EDGE_PX, View, cell_px
from ..detect.template import Model
from ..detect.template.templates import SIZE_STEP
from .first_pass import RANKING, Window, turns
from .lines import Lines, points_along

MOSAIC_COLUMNS = 8
MOSAIC_WINDOWS = 64
LAYER = 1  # A window is drawn at this layer's middle size, and searched a step either way.
BORDER = 0.15  # Of the size, around the sketch.
TRACED_PER_WINDOW = 2
RIDGE_SIGMA_PX = 0.7
FAINTEST = 1e-3
GAIN = 1.6  # On a strength's square, so that finding the contours again gives about the same strength.
COARSE_SIZE = 0.45  # Of the photo's diagonal. Larger windows show the lines of the halved photo.


class _DrawnView(View):
    """A view whose finest boundary map is given, and whose coarser ones are empty."""

    def __init__(self, drawn: Bytes, kernels: Kernels) -> None:
        super().__init__(np.zeros((1, 1), np.uint8), None, (0, 0), 1.0, kernels, 1)
        self._drawn = drawn

    def boundary_map(self, level: int, threads: int) -> Bytes:
        return self._drawn if level == 0 else np.zeros_like(self._drawn[:: 2**level, :: 2**level])


def trace_windows(
    model: Model, windows: Sequence[tuple[Lines, Window]], effort: Effort, kernels: Kernels
) -> Floats:
    """The log odds of the best fit in each window, or minus infinity where none was worth tracing."""
    size_px = effort.cells * SIZE_STEP * cell_px(LAYER) / EDGE_PX
    turned = [model.layout.outline.points @ turn.T for turn in turns(model, RANKING.angle_step)]
    reach = np.abs(turned).max(axis=(0, 1))
    tile = np.ceil(2 * (reach + BORDER) * size_px)
    rows = math.ceil(len(windows) / MOSAIC_COLUMNS)
    ends, strengths = [], []
    for lines, window in windows:
        own = lines.level == (window.size > COARSE_SIZE)
        ends.append((lines.ends[own] - (window.x, window.y) * 2) * (size_px / window.size))
        strengths.append(lines.strength[own])
    owner = np.repeat(np.arange(len(windows)), list(map(len, ends)))
    view = _DrawnView(_draw(np.concatenate(ends), np.concatenate(strengths), owner, tile, rows), kernels)

    sizes = (EDGE_PX * size_px / SIZE_STEP, EDGE_PX * size_px * SIZE_STEP)
    search = Search(model, view, sizes, effort, 1)
    proposals = search.propose(ANYWHERE, TRACED_PER_WINDOW * len(windows))
    column, row = (proposals.poses[:, :, 2] // (EDGE_PX * tile)).astype(int).T
    best = np.full((rows + 1, MOSAIC_COLUMNS + 1), -np.inf)
    np.maximum.at(best, (row, column), search.trace(model.tracer, proposals).log_odds)
    return best[:rows, :MOSAIC_COLUMNS].ravel()[: len(windows)]


def _draw(ends: Floats, strength: Floats, owner: Ints, tile: Floats, rows: int) -> Bytes:
    """Lines about the centres of their tiles, as ridges in the coding of the network's output."""
    half_x, half_y = tile / 2 - 1.5
    x0, y0, x1, y1 = ends.T
    near = (np.maximum(x0, x1) > -half_x) & (np.minimum(x0, x1) < half_x)
    near &= (np.maximum(y0, y1) > -half_y) & (np.minimum(y0, y1) < half_y)
    ends, strength, owner = ends[near], strength[near], owner[near]
    dx, dy = (ends[:, 2:] - ends[:, :2]).T
    squared = dx**2 + dy**2 + 1e-9
    cos, sin = (
        np.rint(part / squared * NORMAL_GAIN + NORMAL_ZERO).astype(np.int32)
        for part in (dy**2 - dx**2, -2 * dx * dy)
    )
    line, x, y = points_along(ends, np.maximum(np.abs(dx), np.abs(dy)).astype(int) + 1)
    inside = (np.abs(x) < half_x) & (np.abs(y) < half_y)
    line = line[inside]
    x = x[inside] + ((owner % MOSAIC_COLUMNS + 0.5) * tile[0])[line]
    y = y[inside] + ((owner // MOSAIC_COLUMNS + 0.5) * tile[1])[line]

    width, height = int(MOSAIC_COLUMNS * tile[0]), int(rows * tile[1])
    column, row = x.astype(int), y.astype(int)
    steep = np.abs(dy) > np.abs(dx)
    # How far the line passes from the centre of its pixel, along the row if it is steep and else the column.
    major = np.where(steep, -dy, dx) + 1e-9
    aside = (dx / major)[line] * (y - row - 0.5) - (dy / major)[line] * (x - column - 0.5)
    pixel, stride, normal = row * width + column, np.where(steep, 1, width)[line], (cos << 8 | sin)[line]
    peak = (strength**2 * GAIN).clip(FAINTEST, 0.98)[line]
    words = np.zeros(height * width, np.int32)
    for step in (-1, 0, 1):
        chance = (peak * np.exp((step - aside) ** 2 / (-2 * RIDGE_SIGMA_PX**2))).clip(FAINTEST)
        logit = (np.log(chance / (1 - chance)) * LOGIT_GAIN + LOGIT_ZERO).clip(0, 127).astype(np.int32)
        np.maximum.at(words, pixel + step * stride, logit << 16 | normal)
    return (words << 8).astype(">i4").view(np.uint8).reshape(height, width, 4)
