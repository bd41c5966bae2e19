"""Traces, refits and verifies each start. The starts of one sketch are taken in batches."""

import numpy as np

from ..arrays import Floats
from ..backends.structs import POINT_CUES, WHOLE_CUES, Fits, Scoring, Starts
from ..backends.tuning import CueOptions, TraceOptions
from .checks import checked, require
from .cues import describe, refit
from .edge_grid import Grids
from .geometry import as_pairs, determinant
from .layers import Layer, batches, checked_starts
from .outline import Outline
from .trace import trace
from .verifier import Verifier

BATCH = 64  # Starts that are traced together.


def _scored(fits: Fits, scoring: Scoring, sketches: int) -> Floats:
    x, y, least_cosine = checked(scoring.angles, (sketches, 3), "angles")[fits.sketch].T
    offsets = checked(scoring.offsets, (sketches,), "offsets")[fits.sketch]
    across, down = fits.poses[:, :, 1].T
    sizes = np.hypot(across, down)
    allowed = (sizes >= scoring.least_size) & (sizes <= scoring.greatest_size)
    allowed &= across * x + down * y >= sizes * least_cosine
    return np.where(allowed, fits.log_odds - offsets, -np.inf)


def fit(
    sketches: tuple[Outline, ...],
    layers: tuple[Layer, ...],
    starts: Starts,
    verifier: Verifier,
    tracing: TraceOptions,
    describing: CueOptions,
    scoring: Scoring,
    keep_cues: bool,
    threads: int,
    /,
) -> Fits:
    starts, count = checked_starts(starts, len(sketches), len(layers)), len(starts.poses)
    require(
        tracing.reaches and all(0 < reach <= 1 for reach in tracing.reaches),
        "reaches: must be above 0 and at most 1",
    )
    points, parts = max(outline.count for outline in sketches), max(outline.parts for outline in sketches)

    def column(*shape: int) -> Floats:
        return np.zeros((count, *shape), np.float32)

    fits = Fits(
        sketch=starts.sketch,
        proposal_scores=starts.scores,
        log_odds=column(),
        boxes=column(4),
        poses=column(2, 3),
        part_maps=column(parts, 2, 3),
        traced=column(points, 2),
        seen=np.zeros((count, points), bool),
        point_cues=column(len(POINT_CUES) * keep_cues, points),
        whole_cues=column(len(WHOLE_CUES) * keep_cues),
    )
    for sketch, rows in batches(starts, BATCH):
        outline, batch = sketches[sketch], starts.take(rows)
        rest = outline.articulated(batch.bends)
        grids = Grids([layers[k].grid for k in batch.layer])
        path = trace(outline, rest, batch.poses, grids, tracing)
        maps = refit(outline, path, determinant(batch.poses) < 0, describing)
        of_points, of_whole = describe(
            outline, path, maps, grids, [layers[k].picture for k in batch.layer], batch.scores, describing
        )
        fitted, traced = as_pairs(path.fitted), as_pairs(path.traced)
        fits.log_odds[rows] = verifier.log_odds(of_points, of_whole)
        fits.boxes[rows] = np.hstack([fitted.min(axis=1), fitted.max(axis=1)])
        fits.poses[rows], fits.part_maps[rows], fits.traced[rows] = (
            maps.similarity,
            maps.similarity[:, None],
            traced[:, :1],
        )
        fits.part_maps[rows, : outline.parts] = maps.parts
        fits.traced[rows, : outline.count], fits.seen[rows, : outline.count] = traced, path.seen
        if keep_cues:
            fits.point_cues[rows, :, : outline.count], fits.whole_cues[rows] = of_points, of_whole
    return fits._replace(log_odds=_scored(fits, scoring, len(sketches)))
