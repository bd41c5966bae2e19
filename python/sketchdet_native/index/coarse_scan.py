"""The matcher's dense scan over edge tables, with few and small templates. It finds windows to trace."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..backends import Kernels
from ..backends.structs import TemplateTable
from ..backends.tuning import SCAN
from ..detect.template import Model
from .edge_table import CELL_PX, ORIENTATIONS, read_tables

RANKING_SIZES = (16,)  # The diagonal, in cells, of the template that tells which photos are promising.
# The diagonals that place a window in those photos. The first two span the half octave between the copies of
# a photo, and the others reach objects that are small even in the largest copy.
PLACING_SIZES = (17.5, 14.5, 12, 10)
SMALLEST_USUAL_SIZE = PLACING_SIZES[1]
HANDICAP = 0.2  # Score per unit of the log of a template's diagonal. Small ones match by chance more often.
GROUPS = 7  # A template has this many groups of four edgelets. A group may shift by a cell.
OPTIONS = SCAN._replace(group_shift_cost=32)
ANGLE_STEP = 30  # Degrees between the angles that are tried.
SIZE_WEIGHT = 0.1  # Score per unit of a window's log size. A small match is often a piece of something else.


class Windows(NamedTuple):
    """Places where the sketch may be. Lengths are shares of the photo's diagonal."""

    score: Floats
    x: Floats
    y: Floats
    size: Floats

    @property
    def favouring_large(self) -> Floats:
        scores: Floats = self.score + SIZE_WEIGHT * np.log(self.size)
        return scores


def turns(model: Model) -> Iterator[Floats]:
    """Linear maps that cover the model's angles, and its mirror image if that is asked for."""
    start, end = model.poses.rotation
    count = max(math.ceil((end - start) / ANGLE_STEP), 1)
    for k, flip in product(range(count), (1, -1) if model.poses.mirror else (1,)):
        angle = math.radians(start + (k if end - start == 360 else k + 0.5) * (end - start) / count)
        cos, sin = math.cos(angle), math.sin(angle)
        yield np.array([[flip * cos, sin], [-flip * sin, cos]])


def _edgelets(model: Model, sizes: Sequence[float]) -> Ints:
    """As (size, turn, edgelet, 3). They are spread by the outline's weights, so that all count alike."""
    outline, count = model.layout.outline, 4 * GROUPS
    chosen = np.cumsum(outline.weight).searchsorted((np.arange(count) + 0.5) / count)
    before, after = (outline.points[steps[steps[chosen]]] for steps in (outline.previous, outline.next))
    maps = np.array(list(turns(model)))
    dx, dy = np.moveaxis(maps @ (after - before).T, 1, 0)
    centres = np.multiply.outer(
        sizes, (before + 2 * outline.points[chosen] + after) / 4 @ maps.swapaxes(1, 2)
    )
    edgelets = np.empty((len(sizes), len(maps), count, 3), np.int8)
    edgelets[..., 0] = np.rint(np.arctan2(dy, dx) * (ORIENTATIONS / np.pi)) % ORIENTATIONS * 2
    edgelets[..., 1:] = CELL_PX * np.rint(centres)
    return edgelets


class CoarseScan:
    """Tries each model at each size. The models have the same angles."""

    def __init__(self, models: Sequence[Model], sizes: Sequence[float], kernels: Kernels) -> None:
        edgelets = np.concatenate([_edgelets(model, sizes) for model in models])
        shape = len(edgelets), 1, edgelets.shape[1]
        weights = np.full(GROUPS, 256 // GROUPS, np.uint8)
        no_poses = np.zeros((*shape, 2, 3))  # Only positions are read back.
        table = TemplateTable(edgelets.reshape(*shape, GROUPS, 4, 3), weights, no_poses, np.zeros(2))
        self._kernels, self._templates = kernels, kernels.Templates(table)
        self._sizes = np.tile(sizes, len(models))[:, None]

    def peaks(self, tables: Sequence[bytes]) -> Windows:
        """The best place for each photo, template and copy of the photo."""
        grades, copies = read_tables(tables)
        peaks = self._kernels.scan_stored(self._templates, grades, copies[..., :4], OPTIONS)
        scores = peaks.scores + HANDICAP * np.log(self._sizes / RANKING_SIZES[0])
        # The small templates are only for the largest copy. Elsewhere a larger copy shows the same object.
        scores[:, self._sizes[:, 0] < SMALLEST_USUAL_SIZE, 1:] = 0
        lengths = peaks.x + 0.25, peaks.y + 0.25, self._sizes  # A position is the centre of a half cell.
        return Windows(scores, *(length / copies[:, None, :, 4] for length in lengths))

    def windows(self, tables: Sequence[bytes]) -> Windows:
        """The best place for each photo and copy."""
        peaks = self.peaks(tables)
        best = peaks.score.argmax(axis=1, keepdims=True)
        return Windows(*(np.take_along_axis(column, best, axis=1)[:, 0] for column in peaks))
