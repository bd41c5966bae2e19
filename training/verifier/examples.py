"""Runs the search on generated scenes, and labels its fits as the benchmark's protocol would."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sketchdet_native.backends import _core
from sketchdet_native.backends.structs import POINT_CUES, WHOLE_CUES, Fits, Starts
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.detect.options import Poses
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.fits import concatenate
from sketchdet_native.detect.stages.own_edges import LOGIT_GAIN
from sketchdet_native.detect.stages.tiles import size_range, whole_scale
from sketchdet_native.detect.stages.view import View
from sketchdet_native.detect.template import Model
from sketchdet_native.evaluation import box_iou

from ..scenes.planted import Planted
from ..scenes.textures import smooth_noise
from .corpus import STYLES, Corpus

EFFORT = EFFORTS["balanced"]
POINTS = 40  # An outline is sampled at this many, which estimates the mean over all of them.
ABSENT = 3  # Sketches of other classes that each scene is searched for.
LEAST_VISIBLE = 0.55
RIGHT_IOU, RIGID_RIGHT_IOU, WRONG_IOU = 0.6, 0.8, 0.45
RIGHT_FITS = 3  # The best so many of an object are kept.
EASY_SHARE = 0.06  # Wrong fits that score low are sampled, and weigh more.
GHOST = 0.2
FADING = 1.2  # In log odds.


class Examples(NamedTuple):
    points: NDArray[np.float16]  # (fit, point, cue)
    whole: NDArray[np.float32]
    overlap: NDArray[np.float32]  # The IoU with the sketch's object.
    weight: NDArray[np.float32]
    style: NDArray[np.int8]  # The sketch's, as an index into STYLES.


def joined(groups: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*groups, strict=True)))


class Recorder(Chain):
    """Keeps every fit that the search makes, with its cues."""

    keep_cues = True

    def record(self) -> Fits:
        self._made: list[Fits] = []
        self.run()
        fits = concatenate(self._made)
        return fits.take(fits.log_odds > -np.inf)

    def fit(self, starts: Starts, flexible: bool = False) -> Fits:
        fits = super().fit(starts, flexible)
        if not (self.rigid and flexible):
            self._made.append(fits)
        return fits


def sampled_cues(fits: Fits, points: int, phase: float) -> NDArray[np.float16]:
    sample = ((np.arange(POINTS) + phase) * points / POINTS).astype(int)
    return fits.point_cues[:, :, sample].swapaxes(1, 2).astype(np.float16)


def _labelled(
    rng: Generator, fits: Fits, model: Model, boxes: NDArray, planted: Planted | None, style: int
) -> Examples:
    overlap = np.zeros(len(boxes)) if planted is None else box_iou(boxes, planted.box)[:, 0]
    points = sampled_cues(fits, len(model.layout.outline.points), rng.random())
    seen, warp = (points[..., POINT_CUES.index(name)].mean(axis=1) for name in ("seen", "warp"))
    # Clutter that has the very shape of the sketch, such as another disc, is no wrong answer.
    is_twin = (seen > 0.9) & (warp < 0.008) & (fits.whole_cues[:, WHOLE_CUES.index("anisotropy")] < 0.05)
    chance = np.clip(20 * np.exp(fits.log_odds.clip(max=0)), EASY_SHARE, 1)
    weight = ((overlap < WRONG_IOU) & ~is_twin & (rng.random(len(boxes)) < chance)) / chance
    if planted is not None and planted.visible >= LEAST_VISIBLE:
        right = np.flatnonzero(overlap > (RIGID_RIGHT_IOU if model.rigid else RIGHT_IOU))
        right = right[np.argsort(-fits.log_odds[right])[:RIGHT_FITS]]
        weight[right] = 1 / max(len(right), 1)
    rows = np.flatnonzero(weight)
    return Examples(
        points[rows],
        fits.whole_cues[rows],
        np.float32(overlap[rows]),
        np.float32(weight[rows]),
        np.full(len(rows), style, np.int8),
    )


def _roughened(rng: Generator, pixels: NDArray[np.uint8], other: NDArray[np.uint8]) -> View:
    """Real photos have duller colours, and boundaries that come and go among reflections."""
    ghost = max(rng.uniform(-GHOST, GHOST), 0)
    pixels = cv2.addWeighted(pixels, 1 - ghost, cv2.resize(other[::-1], pixels.shape[1::-1]), ghost, 0)
    saturation = np.clip(rng.uniform(-0.15, 1.1), 0, 1)
    pixels = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) / 3)
    view = View(pixels, None, (0, 0), whole_scale(*pixels.shape[:2], EFFORT), _core, 1)
    fading = smooth_noise(rng, view.picture(1, 1).shape, rng.uniform(8, 30)) * rng.uniform(0, FADING)
    fading = (fading - rng.uniform(0, FADING / 2)).clip(max=0.5) * (rng.random() < 0.7)
    for level in (0, 1):
        logits = view.boundary_map(level, 1)[..., 0]
        logits[:] = (logits + cv2.resize(fading, logits.shape[::-1]) * LOGIT_GAIN).clip(0, 127)
    return view


def collect(rng: Generator, corpus: Corpus, rigid: bool) -> Examples:
    poses, styles = Poses(None, (-15, 15), False), list(STYLES)[: 1 if rigid else None]
    models = {
        kind: [Model(own[style], poses, rigid, EFFORT, _core) for style in styles]
        for kind, own in corpus.sketches.items()
    }
    kinds, examples = list(models), []
    for pixels, objects in corpus.scenes:
        jobs = [
            (p.kind, style, p)
            for p in objects
            for style in range(len(styles))
            if not rigid or p.variety < 0.45
        ]
        if not jobs:
            continue
        absent = [kind for kind in kinds if all(p.kind != kind for p in objects)]
        jobs += [
            (absent[rng.integers(len(absent))], k % len(styles), None) for k in range(1 if rigid else ABSENT)
        ]
        view = _roughened(rng, pixels, corpus.scenes[rng.integers(len(corpus.scenes))][0])
        searched = [models[kind][style] for kind, style, _ in jobs]
        fits = Recorder(searched, view, size_range(*pixels.shape[:2], None), EFFORT, 1).record()
        for k, (_, style, planted) in enumerate(jobs):
            own = fits.take(fits.sketch == k)
            boxes = own.boxes.clip(0, (view.width, view.height) * 2) / view.scale
            examples.append(_labelled(rng, own, searched[k], boxes, planted, style))
    return joined(examples)
