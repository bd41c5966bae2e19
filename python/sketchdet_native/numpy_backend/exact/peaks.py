"""Scans a photo with every pose grid of a request."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backends.constants import MASK_BLOCK_PX
from ..geometry import Array, Points, apply, as_pairs, norm, whole
from .edge_model import Poses
from .model import ExactModel, PoseGrid
from .photo import Photo
from .request import Request
from .responses import make_responses
from .scan import scan_responses


class GridPeaks(NamedTuple):
    """Best first."""

    plan: int
    grid: PoseGrid
    poses: Poses
    scores: Array


def _touches(mask: Array, places: Points, reach_px: Array) -> Array:
    """Whether the square around each place meets a block of the mask that holds an allowed pixel."""
    for axis in (0, 1):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], MASK_BLOCK_PX), axis)
    sums, last = np.pad(mask.cumsum(axis=0).cumsum(axis=1), (1, 0)), np.subtract(mask.shape[::-1], 1)
    (x0, y0), (x1, y1) = (
        np.moveaxis(whole((as_pairs(places + side * reach_px) / MASK_BLOCK_PX).clip(0, last)), -1, 0)
        for side in (-1 - 1j, 1 + 1j)
    )
    return np.asarray(sums[y1 + 1, x1 + 1] - sums[y0, x1 + 1] - sums[y1 + 1, x0] + sums[y0, x0] > 0)


def _allowed(poses: Poses, model: ExactModel, earlier: Poses, mask: Array | None, reach: float) -> Array:
    allowed, reach_px = np.ones(len(poses), bool), reach * model.diagonal * poses.scale[:, None]
    if len(earlier):
        moved = earlier.middle - poses.middle[:, None]
        allowed &= (np.abs(as_pairs(moved)).max(axis=2) <= reach_px).any(axis=1)
    if mask is not None:
        # The scan tries only one twin of a symmetric model. Another twin may have its origin on the mask.
        origins = poses.to_photo(apply(model.twins, model.origin))
        allowed &= _touches(mask, origins, reach_px * (0.4 + norm(model.origin) / model.diagonal)).any(axis=1)
    return allowed


def find_peaks(photo: Photo, request: Request, settings: Any) -> Iterator[GridPeaks]:
    reach = settings.queue.near_reach
    for number, plan in enumerate(request.plans):
        model, pyramid = plan.model, photo.pyramid(plan.model)
        earlier = request.near.take(request.near_plans == number)
        earlier_px = earlier.scale * model.diagonal
        for grid in plan.grids:
            serves = (earlier_px * (1 + reach) >= grid.least_px) & (earlier_px <= grid.most_px * (1 + reach))
            if grid.level >= len(pyramid.levels) or (len(request.near) and not serves.any()):
                continue
            responses = make_responses(
                pyramid, grid.level, grid.cell_px, model.polar, grid.margin, settings.responses, 1
            )
            rooms = responses.height * responses.width * ((grid.cell_px << grid.level) / grid.least_px) ** 2
            limits = (
                np.float32(settings.queue.least_response) * grid.example_response,
                4096 + min(int(32 * rooms), 10**8),
            )
            peaks = scan_responses(
                responses, grid.features, grid.variants, grid.family_ends, *limits, settings.scan, 1
            )
            poses = grid.poses(peaks.cells, peaks.variants)
            allowed = _allowed(poses, model, earlier, request.mask, reach)
            yield GridPeaks(number, grid, poses.take(allowed), peaks.scores[allowed])
