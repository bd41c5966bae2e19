"""Traces, refits and verifies the candidates of one outline, a batch at a time."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints
from .checks import ANY, checked, checked_poses, require
from .cues import POINT_CUES, WHOLE_CUE_COUNT, describe, refit
from .edge_grid import Grids
from .geometry import as_pairs, determinant
from .layers import Layer, layers_of
from .outline import SampledOutline
from .trace import trace
from .verifier import Verifier

BATCH = 64  # Candidates.


class Outline(SampledOutline):
    def trace(
        self,
        layers: tuple[Layer, ...],
        layer: Ints,
        poses: Floats,
        proposal_scores: Floats,
        part_maps: Floats | None,
        reaches: ArrayLike,
        verifier: Verifier | None,
        threads: int,
        /,
    ) -> tuple[Floats, Floats, Floats, Floats, Floats, Flags]:
        starts, widths = checked_poses(poses), checked(reaches, (ANY,), "reaches")
        count = len(starts)
        sources, proposals = (
            layers_of(layers, layer, count),
            checked(proposal_scores, (count,), "proposal_scores"),
        )
        require(
            len(widths) and ((widths > 0) & (widths <= 1)).all(), "reaches: must be above 0 and at most 1"
        )
        if part_maps is None:
            rest = np.broadcast_to(self.points, (count, self.count))
        else:
            rest = self.articulated(checked(part_maps, (count, self.parts, 2, 3), "part_maps"))

        verdict_shape = () if verifier else (len(POINT_CUES) * self.count + WHOLE_CUE_COUNT,)
        shapes = (verdict_shape, (4,), (2, 3), (self.parts, 2, 3), (self.count, 2))
        verdicts, boxes, similarities, own_maps, traced = (np.empty((count, *s), np.float32) for s in shapes)
        seen = np.empty((count, self.count), bool)
        for first in range(0, count, BATCH):
            batch = slice(first, first + BATCH)
            grids = Grids([source.grid for source in sources[batch]])
            path = trace(self, rest[batch], starts[batch], grids, widths)
            fit = refit(self, path, determinant(starts[batch]) < 0)
            of_points, of_whole = describe(self, path, fit, grids, proposals[batch])
            if verifier:
                verdicts[batch] = verifier.log_odds(of_points, of_whole)
            else:
                verdicts[batch] = np.hstack([of_points.reshape(len(of_whole), -1), of_whole])
            fitted = as_pairs(path.fitted)
            boxes[batch] = np.hstack([fitted.min(axis=1), fitted.max(axis=1)])
            similarities[batch], own_maps[batch] = fit.similarity, fit.parts
            traced[batch], seen[batch] = as_pairs(path.traced), path.seen
        return verdicts, boxes, similarities, own_maps, traced, seen
