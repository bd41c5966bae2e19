"""Searches one view for one sketch: propose, trace, match the parts, trace again, verify."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..effort import Effort
from ..model import Model
from ..model.templates import SIZE_STEP, SIZES_PER_LAYER
from .candidates import Candidates, concatenate, suppress
from .score import score
from .view import EDGE_PX, View
from ..tune import T

# Small templates have more places at which to score well by chance.
BONUS_PER_SIZE = T("bonus", 0.005)
SIZE_SLACK = 1.15  # A fit may end this far outside the sizes asked for...
ANGLE_SLACK = T("angle_slack", 8.0)  # ...and this many degrees outside the angles.
CONFIDENT = 0.5
# A view with this many objects is a crowd. Its search goes on while proposals are nearly as good as theirs.
CROWD = 3
CROWD_SHARE = 0.85
MOST_TRACED = 5000


@dataclass(frozen=True)
class Region:
    """Where a sketch's origin may lie, in cells of `cell_px` working pixels. No cells means anywhere."""

    cells: Bytes
    cell_px: float


ANYWHERE = Region(np.zeros((0, 0), np.uint8), 1.0)


@lru_cache(maxsize=64)
def _ladder(first: int, last: int) -> tuple[range, Ints, Ints, Floats]:
    """The layers that hold these steps of size; and each step's layer among them, size in it, and bonus."""
    steps = np.arange(first, last + 1, dtype=np.int32)
    layers = range(first // SIZES_PER_LAYER, last // SIZES_PER_LAYER + 1)
    return layers, steps // SIZES_PER_LAYER - layers.start, steps % SIZES_PER_LAYER, (steps * BONUS_PER_SIZE).astype(np.float32)


class Search:
    """`sizes` is the least and greatest diagonal, in the view's working pixels."""

    def __init__(self, model: Model, view: View, sizes: tuple[float, float], effort: Effort, threads: int) -> None:
        self.model, self.view, self.sizes, self.effort, self.threads = model, view, sizes, effort, threads
        first, last = (max(round(math.log(size / (effort.cells * EDGE_PX), SIZE_STEP)), 0) for size in sizes)
        numbers, *self._steps = _ladder(first, last)
        self.layers = view.layers(numbers, threads)

    def run(self, region: Region) -> Candidates:
        """The fits that stand after suppression, best first, in working pixels."""
        count = round(self.effort.traced * math.sqrt(self.model.families))
        poses, layer, strength = self.propose(region, count)
        fits = self.trace(self.model.tracer, poses, layer)
        kept = suppress([fits], self.view.kernels)
        while len(poses) == count < MOST_TRACED:
            sure = kept[fits.scores[kept] >= CONFIDENT]
            if len(sure) < CROWD or strength[-1] < CROWD_SHARE * np.median(strength[sure]):
                break
            done, count = count, min(3 * count, MOST_TRACED)
            poses, layer, strength = self.propose(region, count)
            fits = concatenate([fits, self.trace(self.model.tracer, poses[done:], layer[done:])])
            kept = suppress([fits], self.view.kernels)
        if self.model.rigid:
            return self._inspected(fits.take(kept), layer[kept])
        best = kept[: max(self.effort.matched, np.count_nonzero(fits.scores[kept] >= CONFIDENT))]
        fits = concatenate([fits.take(kept), self.articulated(poses[best], layer[best])])
        return fits.take(suppress([fits], self.view.kernels))

    def propose(self, region: Region, count: int) -> tuple[Floats, Ints, Floats]:
        proposals: tuple[Floats, Ints, Floats] = self.model.templates.propose(
            self.layers, *self._steps, region.cells, region.cell_px, self.model.origin, count, self.threads
        )
        return proposals

    def trace(self, outline: Any, poses: Floats, layer: Ints, part_maps: Floats | None = None) -> Candidates:
        """A fit outside the sizes or angles asked for scores below zero."""
        cues, *rest = outline.trace(self.layers, layer, poses, part_maps, self.effort.reaches, self.threads)
        fits = Candidates(score(cues, self.model.rigid), cues, *rest)
        start, end = self.model.poses.rotation
        # The image of the y axis, which mirroring leaves alone, gives the angle and the size.
        off_middle = np.degrees(np.arctan2(fits.poses[:, 0, 1], fits.poses[:, 1, 1])) - (start + end) / 2
        sizes = fits.sizes
        wrong = np.abs((off_middle + 180) % 360 - 180) > (end - start) / 2 + ANGLE_SLACK
        fits.scores[wrong | (sizes * SIZE_SLACK < self.sizes[0]) | (sizes > self.sizes[1] * SIZE_SLACK)] = -1
        return fits

    def articulated(self, poses: Floats, layer: Ints) -> Candidates:
        """Traces from where the coarse matcher puts each part."""
        part_maps = self.model.parts.match(self.layers, layer, poses, self.threads)
        return self.trace(self.model.flexible, poses, layer, part_maps)

    def _inspected(self, fits: Candidates, layer: Ints) -> Candidates:
        """Lets the parts of sure rigid fits move, which shows a bent one. The pose and score stay rigid."""
        sure = np.flatnonzero(fits.scores >= CONFIDENT)
        bent = self.articulated(fits.poses[sure], layer[sure])
        fits.part_maps[sure], fits.traced[sure], fits.seen[sure] = bent.part_maps, bent.traced, bent.seen
        return fits
