"""Finds the sketches of all labels in a scene, tile by tile, and makes detections of the fits."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ..effort import Effort
from ..options import SMALLEST_SIZE_PX
from ..results import Detection, Fit
from ..template import Model
from .candidates import Candidates, concatenate, suppress
from .mask import centre_bounds, on_mask, region_in
from .search import ANYWHERE, Search
from .tiles import plan
from .views import Views

SMALLEST_SHARE = 0.1  # Of the photo's diagonal, by default.
LARGEST_SHARE = 2.0  # Too little of anything larger is in the frame.


def find(
    views: Views,
    models: Mapping[str, Sequence[Model]],
    min_scores: Mapping[str, float],
    mask: Flags | None,
    effort: Effort,
    kernels: Kernels,
    threads: int,
) -> list[Detection]:
    by_size: dict[tuple[float, float] | None, list[Model]] = defaultdict(list)
    for own in models.values():
        by_size[own[0].poses.size] += own
    tiles: dict[Model, list[Candidates]] = defaultdict(list)
    for size, sharing in by_size.items():
        _search(views, sharing, size, mask, effort, kernels, threads, tiles)

    detections = []
    for label, own in models.items():
        found = {model: concatenate(tiles[model]) for model in own if tiles[model]}
        if sum(len(tiles[model]) for model in own) > 1:
            kept = np.zeros(sum(len(fits.boxes) for fits in found.values()), bool)
            kept[suppress(list(found.values()), kernels)] = True
            for model, fits in found.items():
                found[model], kept = fits.take(kept[: len(fits.boxes)]), kept[len(fits.boxes) :]
        for model, fits in found.items():
            fits = fits.take(fits.scores >= min_scores[label])
            if model.rigid:
                fits = _refined(fits, model, views.pixels, kernels, threads)
            if mask is not None:
                fits = fits.take(on_mask(mask, fits.poses @ np.append(model.origin, 1)))
            boxes = fits.boxes.clip(0, (views.width, views.height) * 2).tolist()
            for k, score in enumerate(fits.scores.tolist()):
                fit = Fit(model.layout, fits.poses[k], fits.part_maps[k], fits.traced[k], fits.seen[k])
                detections.append(Detection(label, score, tuple(boxes[k]), fit))
    return sorted(detections, key=lambda detection: -detection.score)


def _search(
    views: Views,
    models: Sequence[Model],
    size: tuple[float, float] | None,
    mask: Flags | None,
    effort: Effort,
    kernels: Kernels,
    threads: int,
    found: dict[Model, list[Candidates]],
) -> None:
    """Adds each model's fits from each tile, in the photo's pixels. The models share all per-tile work."""
    diagonal = math.hypot(views.width, views.height)
    least, greatest = size or (max(SMALLEST_SHARE * diagonal, SMALLEST_SIZE_PX), diagonal)
    greatest = min(greatest, LARGEST_SHARE * diagonal)
    origin_reach = greatest * max(math.hypot(*model.origin) for model in models)
    centres = None if mask is None else centre_bounds(mask, origin_reach)
    if least > greatest or (mask is not None and centres is None):
        return
    for tile in plan(views.height, views.width, (least, greatest), centres, effort):
        region = ANYWHERE if mask is None else region_in(mask, tile, origin_reach)
        if region is None:
            continue
        view = views.of(tile, kernels, threads)
        others = [
            views.of(replace(tile, scale=tile.scale * k), kernels, threads) for k in effort.other_scales
        ]
        for model in models:
            fits = Search(model, view, tile.sizes, effort, threads).run(region)
            if others:
                opinions = [
                    Search(model, v, tile.sizes, effort, threads).second_opinion(fits, v.scale / view.scale)
                    for v in others
                ]
                fits = _agreed(fits, opinions, kernels)
            fits = fits.moved(tile.scale, view.corner)
            if tile.core is not None:
                centre = fits.poses[:, :, 2]
                fits = fits.take(
                    np.flatnonzero(((centre >= tile.core[:2]) & (centre <= tile.core[2:])).all(axis=1))
                )
            found[model].append(fits)


def _agreed(fits: Candidates, opinions: list[Floats], kernels: Kernels) -> Candidates:
    """Scores each fit by the mean over the views that did not rule it out."""
    log_odds = np.stack([fits.log_odds, *opinions])
    fits = fits._replace(log_odds=log_odds.mean(axis=0, where=np.isfinite(log_odds)))
    return fits.take(suppress([fits], kernels))


def _refined(fits: Candidates, model: Model, photo: Bytes, kernels: Kernels, threads: int) -> Candidates:
    poses: Floats = kernels.refine_poses(photo, model.edge_samples, fits.poses, threads).astype(float)
    corners = poses[:, :, :2] @ model.vertices.T + poses[:, :, 2:]
    return fits._replace(
        poses=poses, boxes=np.concatenate([corners.min(axis=2), corners.max(axis=2)], axis=1)
    )
