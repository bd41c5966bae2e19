"""Finds the sketches of all labels in a photo, tile by tile, and makes detections of the fits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Flags
from ...backends import Kernels
from ...backends.structs import ANYWHERE, Fits, Region
from ..cancellation import checkpoint
from ..effort import Effort
from ..results import Detection
from ..shape_fit import Fit
from ..template import Model
from .chain import Chain
from .fits import concatenate, in_photo, scores_of, standing
from .mask import centre_bounds, on_mask, region_in
from .scales import search_together
from .screening import LEAST_SCREENED_SCORE, MOST_UNSCREENED, screen
from .segmentation import MARGIN, SegmentedFit, bodies_of, patch_around
from .tiles import Tile, plan, size_range, tile_near
from .view import View
from .views import Views

# Labels join one batch until its sketches have this many sectors in all. That bounds the memory.
BATCH_SECTORS = 128
NEAR_DEGREES = 10.0  # With `near`, templates are tried at least this far either side of the earlier angle.
NEAR_PROPOSALS = 3  # With `near`, so many proposals are traced for each sketch and earlier detection.
LEAST_SEGMENTED_SCORE = 0.14  # A detection that scores less keeps its outline as traced.
# Fits that miss their least log odds by less than this are kept, so that rounding loses none that reaches
# `min_score`.
ROUNDING_LOG_ODDS = 1e-4

Size = tuple[float, float] | None


@dataclass(eq=False)
class _Batch:
    """Labels that are searched together. The lists have an item for each of their sketches."""

    screened: bool = False
    models: list[Model] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    min_scores: list[float] = field(default_factory=list)
    sectors: int = 0

    @cached_property
    def least_log_odds(self) -> list[float]:
        """Each `min_score` as log odds, but at most 0.

        Fits from 0 up are always kept, since the outlines of their neighbours depend on them.
        """
        return [min(math.log(max(score, 1e-9) / max(1 - score, 1e-9)), 0) for score in self.min_scores]

    def add(self, label: str, models: Sequence[Model], min_score: float) -> Self:
        self.min_scores += [min_score] * len(models)
        self.models += models
        self.labels += [label] * len(models)
        self.sectors += sum(len(model.sectors) for model in models)
        return self


def find(
    views: Views,
    models: Mapping[str, Sequence[Model]],
    min_scores: Mapping[str, float],
    mask: Flags | None,
    effort: Effort,
    kernels: Kernels,
    threads: int,
    near: Sequence[Detection] | None = None,
) -> list[Detection]:
    """The detections, best first. With `near`, a label is sought only around its earlier detections."""
    search = _Search(views, mask, effort, kernels, threads)
    if near is None:
        for size, batches in _batches(models, min_scores).items():
            search.everywhere(batches, size)
    else:
        for label, label_models in models.items():
            earlier = [detection for detection in near if detection.label == label]
            search.around(_Batch().add(label, label_models, min_scores[label]), earlier)
    detections = [detection for batch in search.found for detection in search.detections(batch)]
    return sorted(detections, key=lambda detection: -detection.score)


def _batches(
    models: Mapping[str, Sequence[Model]], min_scores: Mapping[str, float]
) -> dict[Size, list[_Batch]]:
    """The labels in batches, grouped by their range of sizes, since that decides the tiles."""
    many = sum(map(len, models.values())) > MOST_UNSCREENED
    by_size: dict[Size, list[_Batch]] = defaultdict(list)
    filling: dict[tuple[Size, bool], _Batch] = {}
    for label, label_models in models.items():
        screened = many and min_scores[label] >= LEAST_SCREENED_SCORE
        size = label_models[0].poses.size
        batch = filling.get((size, screened))
        if batch is None or batch.sectors >= BATCH_SECTORS:
            by_size[size].append(batch := _Batch(screened=screened))
            filling[size, screened] = batch
        batch.add(label, label_models, min_scores[label])
    return by_size


class _Search:
    """One call's work. `found` collects each batch's fits from each tile, in the photo's pixels."""

    def __init__(
        self, views: Views, mask: Flags | None, effort: Effort, kernels: Kernels, threads: int
    ) -> None:
        self.views, self.mask, self.effort, self.kernels, self.threads = views, mask, effort, kernels, threads
        self.found: dict[_Batch, list[Fits]] = defaultdict(list)

    def everywhere(self, batches: Sequence[_Batch], size: Size) -> None:
        views, mask = self.views, self.mask
        least, greatest = size_range(views.height, views.width, size)
        origin_reach = greatest * max(
            math.hypot(*model.origin) for batch in batches for model in batch.models
        )
        centres = None if mask is None else centre_bounds(mask, origin_reach)
        if least > greatest or (mask is not None and centres is None):
            return
        for tile in plan(views.height, views.width, (least, greatest), centres, self.effort):
            region = ANYWHERE if mask is None else region_in(mask, tile, origin_reach)
            if region is None:
                continue
            tile_views = [
                views.of(replace(tile, scale=tile.scale * k), self.kernels, self.threads)
                for k in (1, *self.effort.other_scales)
            ]
            for batch in batches:
                self._search(batch, tile, tile_views, region)

    def _search(self, batch: _Batch, tile: Tile, views: Sequence[View], region: Region) -> None:
        effort = self.effort.times(tile.budgets)
        chain, *others = (Chain(batch.models, view, tile.sizes, effort, self.threads) for view in views)
        if batch.screened:
            screen(chain, region)
        fits = search_together(chain, others, region) if others else chain.run(region)
        self._keep(batch, chain, fits, tile)

    def around(self, batch: _Batch, earlier: Sequence[Detection]) -> None:
        views = self.views
        sizes = size_range(views.height, views.width, batch.models[0].poses.size)
        for detection in earlier:
            pose = detection.pose.matrix @ batch.models[0].layout.to_sketch
            if tile := tile_near(views.height, views.width, detection.box, pose, sizes, self.effort):
                chain = Chain(
                    batch.models,
                    views.of(tile, self.kernels, self.threads),
                    tile.sizes,
                    self.effort,
                    self.threads,
                )
                self._keep(batch, chain, chain.near(pose, NEAR_DEGREES, NEAR_PROPOSALS), tile)

    def detections(self, batch: _Batch) -> Iterator[Detection]:
        checkpoint()
        fits = concatenate(self.found[batch])
        if len(self.found[batch]) > 1 or len(set(batch.labels)) < len(batch.labels):
            groups = np.array([batch.labels.index(label) for label in batch.labels])
            fits = fits.take(standing(fits, self.kernels, groups[fits.sketch]))
        if self.mask is not None:
            origins = np.array([(*model.origin, 1) for model in batch.models])[fits.sketch]
            fits = fits.take(on_mask(self.mask, np.einsum("nij,nj->ni", fits.poses, origins)))
        boxes = fits.boxes.clip(0, (self.views.width, self.views.height) * 2).tolist()
        for k, (sketch, score) in enumerate(zip(fits.sketch.tolist(), scores_of(fits).tolist(), strict=True)):
            if score >= batch.min_scores[sketch]:
                checkpoint()
                geometry = self._geometry(batch.models[sketch], fits, k, score >= LEAST_SEGMENTED_SCORE)
                yield Detection(batch.labels[sketch], score, tuple(boxes[k]), geometry)

    def _geometry(self, model: Model, fits: Fits, k: int, segmented: bool) -> Fit:
        parts, points, box = len(model.layout.parents), len(model.layout.outline.points), fits.boxes[k]
        fields = (
            model.layout,
            fits.poses[k],
            fits.part_maps[k, :parts],
            fits.traced[k, :points],
            fits.seen[k, :points],
        )
        if not segmented or not model.border:
            return Fit(*fields)
        size = math.hypot(*fits.poses[k, :, 1].tolist())
        if not (patch := patch_around(self.views.pixels, box.tolist(), size)):
            return Fit(*fields)
        rows = [k]
        if len(fits.boxes) > 1:
            gaps = np.maximum(fits.boxes[:, :2] - box[2:], box[:2] - fits.boxes[:, 2:]).max(axis=1)
            near = (gaps < MARGIN * size) & (fits.log_odds >= 0) & (fits.sketch == fits.sketch[k])
            rows += [other for other in np.flatnonzero(near).tolist() if other != k]
        bodies = bodies_of(fits.traced.take(rows, 0), fits.poses.take(rows, 0), model.border)
        return SegmentedFit(*fields, patch, bodies, self.kernels.__name__)

    def _keep(self, batch: _Batch, chain: Chain, fits: Fits, tile: Tile) -> None:
        reviews = chain.review(fits, batch.least_log_odds)
        fits = fits._replace(log_odds=reviews.log_odds, boxes=reviews.boxes)
        kept = standing(fits, self.kernels)
        kept = kept[
            fits.log_odds[kept] >= np.array(batch.least_log_odds)[fits.sketch[kept]] - ROUNDING_LOG_ODDS
        ]
        if not len(kept):
            return
        fits = in_photo(fits.take(kept), tile.scale, tile.window[:2])
        if tile.core is not None:
            centre = fits.poses[:, :, 2]
            fits = fits.take(
                np.flatnonzero(((centre >= tile.core[:2]) & (centre <= tile.core[2:])).all(axis=1))
            )
        self.found[batch].append(fits)
