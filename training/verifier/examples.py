"""Runs the search on generated scenes, and labels its fits as the benchmark's protocol would."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sketchdet_native.backends import _core
from sketchdet_native.backends.constants import CROP_SIDE, GREATEST_ACTIVATION, LOGIT_GAIN
from sketchdet_native.backends.structs import CROP_CHANNELS, POINT_CUES, WHOLE_CUES, Fits
from sketchdet_native.backends.tuning import REVIEW
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.detect.options import Poses
from sketchdet_native.detect.stages.chain import Chain
from sketchdet_native.detect.stages.fits import concatenate
from sketchdet_native.detect.stages.tiles import size_range, whole_scale
from sketchdet_native.detect.stages.view import View
from sketchdet_native.detect.template import Model
from sketchdet_native.evaluation import box_iou
from sketchdet_native.numpy_backend.crop import crop_sides

from ..scenes.planted import Planted, Scene
from ..scenes.textures import smooth_noise
from .corpus import STYLES, Corpus

EFFORT = EFFORTS["balanced"]
POINTS = 40  # The cues of only so many points of an outline are kept, which is enough to estimate their mean.
ABSENT = 3  # Each scene is also searched for so many sketches of classes that it does not show.
LEAST_VISIBLE = 0.55  # Fits on an object that shows a smaller share of itself are left out.
NEAR_IOU = 0.35  # A fit that overlaps its object this much teaches where that object's box is.
SAME_IOU = 0.6  # Fits that overlap each other this much share one fit's weight.
EASY_SHARE = 0.03  # Wrong fits that score low are sampled down to this share, and weigh more to make up.
GHOST = 0.2  # The greatest opacity with which another scene is blended in, as a reflection.
FADING = 1.2  # The greatest standard deviation of the noise that fades boundaries, in log odds.
FIGURE = CROP_CHANNELS.index("figure")


class Examples(NamedTuple):
    points: NDArray[np.float16]  # (fit, point, cue)
    whole: NDArray[np.float32]
    crops: NDArray[np.int8]
    things: NDArray[np.bool_]  # For each crop, a mask of the thing that fills most of the fit.
    sides: NDArray[np.float32]  # From the fit's box outwards to its object's, as shares of the crop.
    overlap: NDArray[np.float32]  # The IoU with the sketch's object.
    weight: NDArray[np.float32]
    style: NDArray[np.int8]  # How the sketch was made, as an index into `STYLES`.


def joined(groups: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*groups, strict=True)))


class Recorder(Chain):
    """Keeps the cues and crops of the fits that the search makes."""

    keep_cues = True

    def record(self) -> Fits:
        self.run()
        fits = concatenate(self.made)
        return fits.take(fits.log_odds > -np.inf)


def sampled_cues(fits: Fits, points: int, phase: float) -> NDArray[np.float16]:
    sample = ((np.arange(POINTS) + phase) * points / POINTS).astype(int)
    return fits.point_cues[:, :, sample].swapaxes(1, 2).astype(np.float16)


def _things(owners: NDArray[np.uint8], boxes: NDArray, crops: NDArray[np.int8]) -> NDArray[np.bool_]:
    """For each crop, a mask of the thing that fills most of its fit. `boxes` are in the scene's pixels."""
    steps = (np.arange(CROP_SIDE) + 0.5) / CROP_SIDE - 0.5
    places = (boxes[:, :2, None] + boxes[:, 2:, None]) / 2 + crop_sides(boxes, REVIEW.margin)[
        :, 2:, None
    ] * steps
    x, y = ((places[:, axis] + 1).astype(int).clip(0, owners.shape[1 - axis] + 1) for axis in (0, 1))
    cut = np.pad(owners, 1)[y[:, :, None], x[:, None]]
    most = [np.bincount(a.ravel(), b.ravel()).argmax() for a, b in zip(cut, crops[..., FIGURE], strict=True)]
    return (cut == np.reshape(most, (-1, 1, 1))) & (cut > 0)


def _labelled(
    rng: Generator, search: Recorder, fits: Fits, scene: Scene, planted: Planted | None, style: int
) -> Examples:
    model, view = search.models[fits.sketch[0]], search.view
    boxes, true_box = fits.boxes / view.scale, np.zeros(4) if planted is None else planted.box
    overlap = box_iou(boxes.clip(0, scene.owners.shape[::-1] * 2), true_box)[:, 0]
    points = sampled_cues(fits, len(model.layout.outline.points), rng.random())
    seen, warp = (points[..., POINT_CUES.index(name)].mean(axis=1) for name in ("seen", "warp"))
    # Clutter that has exactly the sketch's shape, such as another disc, is not counted as wrong.
    is_twin = (seen > 0.9) & (warp < 0.008) & (fits.whole_cues[:, WHOLE_CUES.index("anisotropy")] < 0.05)
    is_near, is_hidden = overlap > NEAR_IOU, planted is not None and planted.visible < LEAST_VISIBLE
    weight = ~np.where(is_near, is_hidden, is_twin) / (box_iou(boxes, boxes) > SAME_IOU).sum(axis=1)
    hardness = np.clip(30 * np.exp((fits.log_odds + model.score_offset).clip(max=0)), EASY_SHARE, 1)
    chance = np.minimum(1.5 * weight, 1) * np.where(is_near, 1, hardness)
    rows = np.flatnonzero(rng.random(len(boxes)) < chance)
    crops = search.review(fits.take(rows), [0] * len(search.models)).crops
    return Examples(
        points[rows],
        fits.whole_cues[rows],
        crops,
        _things(scene.owners, boxes[rows], crops),
        np.float32((true_box - boxes) / crop_sides(boxes, REVIEW.margin))[rows],
        np.float32(overlap[rows]),
        np.float32(weight[rows] / chance[rows]),
        np.full(len(rows), style, np.int8),
    )


def _roughened(rng: Generator, pixels: NDArray[np.uint8], other: NDArray[np.uint8]) -> View:
    """A view of the scene that is more like a real photo's: duller, with a reflection, and with faded
    boundaries.
    """
    ghost = max(rng.uniform(-GHOST, GHOST), 0)
    pixels = cv2.addWeighted(pixels, 1 - ghost, cv2.resize(other[::-1], pixels.shape[1::-1]), ghost, 0)
    saturation = np.clip(rng.uniform(-0.15, 1.1), 0, 1)
    pixels = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) / 3)
    view = View(pixels, None, (0, 0), whole_scale(*pixels.shape[:2], EFFORT), _core, 1)
    fading = smooth_noise(rng, view.picture(1, 1).shape, rng.uniform(8, 30)) * rng.uniform(0, FADING)
    fading = (fading - rng.uniform(0, FADING / 2)).clip(max=0.5) * (rng.random() < 0.7)
    for level in (0, 1):
        logits = view.boundary_map(level, 1)[..., 0]
        logits[:] = (logits + cv2.resize(fading, logits.shape[::-1]) * LOGIT_GAIN).clip(
            0, GREATEST_ACTIVATION
        )
    return view


def collect(rng: Generator, corpus: Corpus) -> Examples:
    poses, styles = Poses(None, (-15, 15), False), list(STYLES)
    models = {
        kind: [Model(sketches[style], poses, EFFORT, _core) for style in styles]
        for kind, sketches in corpus.sketches.items()
    }
    kinds, examples = list(models), []
    for scene in corpus.scenes:
        pixels, objects, _ = scene
        jobs = [(p.kind, style, p) for p in objects for style in range(len(styles))]
        if not jobs:
            continue
        absent = [kind for kind in kinds if all(p.kind != kind for p in objects)]
        jobs += [(absent[rng.integers(len(absent))], k % len(styles), None) for k in range(ABSENT)]
        view = _roughened(rng, pixels, corpus.scenes[rng.integers(len(corpus.scenes))][0])
        searched = [models[kind][style] for kind, style, _ in jobs]
        search = Recorder(searched, view, size_range(*pixels.shape[:2], None), EFFORT, 1)
        fits = search.record()
        for k, (_, style, planted) in enumerate(jobs):
            if (of_sketch := fits.sketch == k).any():
                examples.append(_labelled(rng, search, fits.take(of_sketch), scene, planted, style))
    return joined(examples)
