"""Searches one view for one sketch: propose, trace, match the parts, trace again, verify."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...arrays import Bytes, Floats, Ints
from ..cancellation import checkpoint
from ..effort import Effort
from ..template import Model
from ..template.templates import SIZE_STEP, SIZES_PER_LAYER, SMALLER_SIZES
from .candidates import Candidates, Proposals, concatenate, suppress
from .nudges import MOVES, RESHAPINGS, nudged
from .view import View, smallest_size_px
from .weights import verifier

# Small templates have more places at which to score well by chance.
BONUS_PER_SIZE = 0.004
RIGID_REACH = 0.5  # A rigid part lies nearer to its proposal, and narrow boxes keep out an occluder's edges.
SIZE_SLACK = 1.15  # A fit may end this far outside the sizes asked for...
ANGLE_SLACK = 8.0  # ...and this many degrees outside the angles.
# A view with this many objects is a crowd. Its search goes on until more proposals add no object.
CROWD = 4
MOST_TRACED = 5000


@dataclass(frozen=True)
class Region:
    """Where a sketch's origin may lie, in cells of `cell_px` working pixels. No cells means anywhere."""

    cells: Bytes
    cell_px: float


ANYWHERE = Region(np.zeros((0, 0), np.uint8), 1.0)


def _layer_of(steps: Ints) -> Ints:
    layers: Ints = np.maximum(steps - SMALLER_SIZES, 0) // SIZES_PER_LAYER
    return layers


@lru_cache(maxsize=64)
def _ladder(first: int, last: int) -> tuple[range, Ints, Ints, Floats]:
    """The layers that hold these steps of size; and each step's layer among them, size in it, and bonus."""
    steps = np.arange(first, last + 1, dtype=np.int32)
    layer = _layer_of(steps)
    bonus = (steps * BONUS_PER_SIZE).astype(np.float32)
    return range(layer[0], layer[-1] + 1), layer - layer[0], steps - layer * SIZES_PER_LAYER, bonus


class Search:
    """`sizes` is the least and greatest diagonal, in the photo's pixels."""

    def __init__(
        self, model: Model, view: View, sizes: tuple[float, float], effort: Effort, threads: int
    ) -> None:
        sizes = (sizes[0] * view.scale, sizes[1] * view.scale)
        self.model, self.view, self.sizes, self.effort, self.threads = model, view, sizes, effort, threads
        first, last = (max(round(math.log(size / smallest_size_px(effort), SIZE_STEP)), 0) for size in sizes)
        self._numbers, *self._steps = _ladder(first, last)
        self.reaches = (
            tuple(reach * RIGID_REACH for reach in effort.reaches) if model.rigid else effort.reaches
        )
        self.layers = view.layers(self._numbers, threads)

    def run(self, region: Region) -> Candidates:
        """The fits that stand after suppression, best first, in working pixels."""
        count = round(self.effort.traced * math.sqrt(self.model.families))
        proposals = self.propose(region, count)
        fits = self.trace(self.model.tracer, proposals)
        kept = suppress([fits], self.view.kernels)
        known = CROWD - 1
        while len(proposals.scores) == count < MOST_TRACED:
            sure = int(np.count_nonzero(fits.log_odds[kept] >= 0))
            if sure <= known:
                break
            known, done, count = sure, count, min(2 * count, MOST_TRACED)
            proposals = self.propose(region, count)
            fits = concatenate([fits, self.trace(self.model.tracer, proposals.take(slice(done, None)))])
            kept = suppress([fits], self.view.kernels)
        best = kept[: max(self.effort.matched, np.count_nonzero(fits.log_odds[kept] >= 0))]
        if self.model.rigid:
            starts = nudged(proposals._replace(poses=fits.poses).take(best), MOVES)
            return self._inspected(self._merged(fits.take(kept), self.trace(self.model.tracer, starts)))
        fits = self._merged(fits.take(kept), self.articulated(proposals.take(best)))
        if not self.effort.restarted:
            return fits
        starts = self._restart(fits.take(slice(self.effort.restarted)), 1.0)
        return self._merged(fits, self.articulated(nudged(starts, RESHAPINGS[: self.effort.reshapings])))

    def propose(self, region: Region, count: int) -> Proposals:
        where = (region.cells, region.cell_px, self.model.origin)
        return Proposals(
            *self.model.templates.propose(self.layers, *self._steps, *where, count, self.threads)
        )

    def trace(self, outline: Any, starts: Proposals, part_maps: Floats | None = None) -> Candidates:
        """Rules out fits that end outside the sizes or angles asked for."""
        checkpoint()
        reaches = self.reaches if outline is self.model.tracer else self.effort.reaches
        judge = verifier(self.view.kernels, self.model.rigid)
        columns = outline.trace(self.layers, *starts, part_maps, reaches, judge, self.threads)
        fits = Candidates._make((*columns, starts.scores))
        fits.log_odds[:] -= self.model.caution
        # The image of the y axis, which mirroring leaves alone, gives the angle and the size.
        start, end = self.model.poses.rotation
        least, greatest = self.sizes[0] / SIZE_SLACK, self.sizes[1] * SIZE_SLACK
        for k, (x, y) in enumerate(fits.poses[:, :, 1].tolist()):
            off_middle = math.remainder(math.degrees(math.atan2(x, y)) - (start + end) / 2, 360)
            if abs(off_middle) > (end - start) / 2 + ANGLE_SLACK or not least <= math.hypot(x, y) <= greatest:
                fits.log_odds[k] = -np.inf
        return fits

    def match_parts(self, starts: Proposals) -> Floats:
        part_maps: Floats = self.model.parts.match(self.layers, starts.layer, starts.poses, self.threads)
        return part_maps

    def articulated(self, starts: Proposals) -> Candidates:
        """Traces from where the coarse matcher puts each part."""
        return self.trace(self.model.flexible, starts, self.match_parts(starts))

    def second_opinion(self, fits: Candidates, scale: float) -> Floats:
        """The log odds in this view of fits from another, whose working pixels span `scale` of these."""
        part_maps = None
        if not self.model.rigid:
            from_pose = fits.part_maps - fits.poses[:, None] * (0, 0, 1)
            part_maps = np.linalg.inv(fits.poses[:, None, :, :2]) @ from_pose
        return self.trace(self.model.tracer, self._restart(fits, scale), part_maps).log_odds

    def _merged(self, *groups: Candidates) -> Candidates:
        fits = concatenate(groups)
        return fits.take(suppress([fits], self.view.kernels))

    def _inspected(self, fits: Candidates) -> Candidates:
        """Lets the parts of sure rigid fits move, which shows a bent one. The pose and score stay rigid."""
        sure = np.flatnonzero(fits.log_odds >= 0)
        bent = self.articulated(self._restart(fits.take(sure), 1.0))
        fits.part_maps[sure], fits.traced[sure], fits.seen[sure] = bent.part_maps, bent.traced, bent.seen
        return fits

    def _restart(self, fits: Candidates, scale: float) -> Proposals:
        steps = np.log(fits.sizes * (scale / smallest_size_px(self.effort))) / math.log(SIZE_STEP)
        layer = _layer_of(np.round(steps).astype(np.int32)) - self._numbers.start
        return Proposals(layer.clip(0, len(self.layers) - 1), fits.poses * scale, fits.proposal_scores)
