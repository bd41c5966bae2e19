"""Runs the search on generated scenes, and labels its fits."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sketchdet_native.backends import _core
from sketchdet_native.detect.effort import EFFORTS, Effort
from sketchdet_native.detect.options import Poses
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.own_edges import LOGIT_GAIN
from sketchdet_native.detect.stages.tiles import whole_scale
from sketchdet_native.detect.stages.view import View
from sketchdet_native.detect.template import Model
from sketchdet_native.evaluation import box_iou

from ..scenes.planted import Planted
from ..scenes.textures import smooth_noise
from .corpus import Corpus

POINT_CUES, WHOLE_CUES = 32, 6
EVIDENCE, SURROUNDINGS = 0, 13  # Rows of the point cues.
POINTS = 64  # An outline is sampled at this many, which estimates the mean over all of them.
CUE_UNIT = 100  # Point cues are stored as bytes.
HARD, EASY_SHARE = 5, 0.08  # The hardest fits are all kept. The rest are sampled, and weigh more.
LEAST_VISIBLE = 0.55
GHOST = 0.3
FADING = 2.0  # In log odds.


@dataclass(frozen=True)
class Examples:
    points: NDArray[np.int8]
    whole: NDArray[np.float32]
    right: NDArray[np.bool_]
    weight: NDArray[np.float32]


def _labelled_fits(rng: Generator, search: Chain, planted: Planted | None) -> list[NDArray[np.generic]]:
    view, model = search.view, search.models[0]
    search.keep_cues = True

    def fits(starts, part_maps):
        found = search.fit(starts, part_maps)
        points, whole = found.point_cues, found.whole_cues
        boxes = found.boxes.clip(0, (view.width, view.height) * 2) / view.scale
        overlap = np.zeros(len(whole)) if planted is None else box_iou(boxes, planted.box)[:, 0]
        promise = (points[:, EVIDENCE] - 0.3 * points[:, SURROUNDINGS]).mean(axis=1) + 0.03 * whole[:, 0]
        return points, whole, overlap, promise

    proposals = search.propose(np.array([40]))
    columns = fits(proposals, None)
    if not model.rigid:
        best = proposals.take(np.argsort(-columns[3])[[0, 2, 5]]) if len(columns[3]) > 5 else proposals
        columns = [
            np.concatenate(pair) for pair in zip(columns, fits(best, search.match_parts(best)), strict=True)
        ]
    points, whole, overlap, promise = (column[np.argsort(-columns[3])] for column in columns)
    findable = planted is not None and planted.visible >= LEAST_VISIBLE
    right = np.flatnonzero(overlap > (0.8 if model.rigid else 0.68))[: 2 * findable]
    right = right[promise[right] > promise[right[:1]] - 0.04]
    wrong = np.flatnonzero(overlap < 0.42)
    easy = wrong[HARD:][rng.random(len(wrong[HARD:])) < EASY_SHARE]
    rows = np.r_[right, wrong[:HARD], easy]
    weight = np.r_[
        np.full(len(right), 1 / max(len(right), 1)),
        np.ones(len(wrong[:HARD])),
        np.full(len(easy), 1 / EASY_SHARE),
    ]
    sample = ((np.arange(POINTS) + rng.random()) * points.shape[2] / POINTS).astype(int)
    stored = np.round(points[rows][:, :, sample] * CUE_UNIT).clip(-127, 127).astype(np.int8).swapaxes(1, 2)
    return [stored, whole[rows], np.arange(len(rows)) < len(right), weight.astype(np.float32)]


def _roughened(rng: Generator, pixels: NDArray[np.uint8], other: NDArray[np.uint8], effort: Effort) -> View:
    """Real boundaries come and go among reflections. So these fade in patches, and another scene shows."""
    ghost = rng.uniform(0, GHOST)
    pixels = cv2.addWeighted(pixels, 1 - ghost, cv2.resize(other[::-1], pixels.shape[1::-1]), ghost, 0)
    view = View(pixels, None, (0, 0), whole_scale(*pixels.shape[:2], effort), _core, 1)
    fading = smooth_noise(rng, view.picture(1, 1).shape, rng.uniform(8, 30)) * rng.uniform(
        0, FADING
    ) - rng.uniform(0, FADING / 2)
    for level in range(4):
        logits = view.boundary_map(level, 1)[..., 0]
        logits[:] = (logits + cv2.resize(fading.clip(max=0.5), logits.shape[::-1]) * LOGIT_GAIN).clip(0, 127)
    return view


def collect(rng: Generator, corpus: Corpus, rigid: bool) -> Examples:
    effort, poses = EFFORTS["balanced"], Poses(None, (-15, 15), False)
    styles = ["exact"] if rigid else ["exact", "relative", "doodle"]
    models = {
        (kind, style): Model(own[style], poses, rigid, effort, _core)
        for kind, own in corpus.sketches.items()
        for style in styles
    }
    kinds, searches = list(corpus.sketches), []
    for pixels, objects in corpus.scenes:
        view = _roughened(rng, pixels, corpus.scenes[rng.integers(len(corpus.scenes))][0], effort)
        diagonal = float(np.hypot(*pixels.shape[:2]))
        if rigid:
            jobs = [(models[p.kind, "exact"], p) for p in objects if p.variety < 0.45]
        else:
            jobs = [
                (models[p.kind, style], p)
                for p in objects
                for style in rng.choice(styles, 2, False, [0.35, 0.4, 0.25])
            ]
        absent = kinds[rng.integers(len(kinds))]
        if all(p.kind != absent for p in objects):
            jobs.append((models[absent, styles[0]], None))
        searches += (
            _labelled_fits(rng, Chain([model], view, (diagonal / 10, diagonal), effort, 1), p)
            for model, p in jobs
        )
    return Examples(*map(np.concatenate, zip(*searches, strict=True)))
