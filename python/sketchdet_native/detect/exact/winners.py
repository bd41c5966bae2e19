"""Lets the matches of all labels compete for a photo's edges, and makes detections of the winners."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats
from ...boxes import box_overlap
from ..cancellation import checkpoint
from ..results import Detection
from ..stages.views import Views
from .follow import SURE, Matches
from .match import ExactFit, cut_outs
from .model import ExactModel
from .poses import homographies_of, mapped, scales_of
from .settings import COMPETE
from .teach import Taught

CLAIMED_POINTS = 64
# A fit's merit is the length of edge that it explains, times this power of its score.
# In line art, a symbol often holds a simpler one that scores better.
SCORE_POWER, INK_SCORE_POWER = 3.0, 0.35
# A fit with fewer of its edges in place than this may share none with a rival, so it loses by its box too.
LOOSE_COVERAGE, LOOSE_OVERLAP = 0.6, 0.6
PAIRS_AT_ONCE = 1 << 16  # Of boxes. It bounds the memory that a crowd takes.


class Found(NamedTuple):
    """Matches of one model, in the photo's pixels."""

    label: str
    taught: Taught
    model: ExactModel
    matches: Matches


def _boxes(found: Found) -> Floats:
    checkpoint()
    x, y = np.moveaxis(mapped(found.matches.poses, found.model.hull), 2, 0)
    return np.array([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)]).T


def _without_loose_repeats(detections: list[Detection]) -> list[Detection]:
    if len(detections) < 2 or not (
        loose := [k for k, each in enumerate(detections) if each.coverage < LOOSE_COVERAGE]
    ):
        return detections
    boxes, scores = np.array([each.box for each in detections]), np.array([each.score for each in detections])
    beaten: set[int] = set()
    for own in np.array_split(loose, len(loose) * len(boxes) // PAIRS_AT_ONCE + 1):
        beats = (box_overlap(boxes[own, None], boxes) > LOOSE_OVERLAP) & (scores > scores[own, None])
        beaten.update(own[beats.any(axis=1)].tolist())
    return [each for k, each in enumerate(detections) if k not in beaten]


def _winners(found: list[Found], min_scores: Mapping[str, float], ink: int) -> Iterator[tuple[Found, Flags]]:
    """Sure fits go first, so that doubtful ones never displace them."""
    counts = [len(each.matches.poses) for each in found]
    won = np.ones(sum(counts), bool)
    if len(won) > 1:
        verdicts = [each.matches.verdicts for each in found]
        scores = np.concatenate([each.scores for each in verdicts])
        merits = np.concatenate([each.explained for each in verdicts]) * scores ** (
            INK_SCORE_POWER if ink else SCORE_POWER
        )
        order = np.argsort(np.where(scores >= SURE, -1 - merits, -scores), kind="stable")
        owners = np.repeat(np.arange(len(found)), counts)[order].tolist()
        kept = found[0].model.kernels.compete(
            tuple(found[k].model.edges for k in owners),
            np.array([found[k].matches.resolution for k in owners]),
            np.concatenate([each.matches.poses for each in found])[order],
            np.concatenate([each.seen[:, :CLAIMED_POINTS] for each in verdicts])[order],
            scores[order],
            COMPETE,
        )
        won[:] = False
        won[order[kept]] = True
    for each, count in zip(found, counts, strict=True):
        yield each, won[:count] & (each.matches.verdicts.scores >= min_scores[each.label])
        won = won[count:]


def detections_of(
    found: list[Found], min_scores: Mapping[str, float], ink: int, views: Views
) -> list[Detection]:
    checkpoint()
    won = [
        each._replace(matches=each.matches.take(flags))
        for each, flags in _winners(found, min_scores, ink)
        if flags.any()
    ]
    if not won:
        return []
    boxes = np.concatenate([_boxes(each) for each in won])
    boxes = np.minimum(np.maximum(boxes, 0), (views.width, views.height) * 2)
    rest = zip(boxes.tolist(), cut_outs(views.pixels, boxes), strict=True)
    detections = []
    for label, taught, model, (index, poses, verdicts) in won:
        points = model.resolutions[index].places * model.unit + model.centre
        homographies, pixels_px = homographies_of(poses, model), model.pixels[index] * scales_of(poses)
        figures = np.stack([*verdicts[:4], pixels_px, poses[:, 2, 2]], axis=1).tolist()
        for k, (score, coverage, clutter, residual, pixel_px, spread) in enumerate(figures):
            checkpoint()
            box, cut_out = next(rest)
            fit = ExactFit(
                taught,
                model.kind,
                ink,
                homographies[k],
                pixel_px,
                spread,
                coverage,
                clutter,
                residual,
                points,
                verdicts.seen[k],
                cut_out,
            )
            detections.append(Detection(label, score, tuple(box), fit))
    return detections if ink else _without_loose_repeats(detections)
