"""Fits the offsets that give a score one meaning: `python -m training.verifier.calibration`.

It searches photos that hold no object for many sketches, and notes the log odds that chance reaches for each.
A regression then predicts that level from a sketch's traits. Half of the background photos and half of the
MPEG-7 classes are left out, for `python -m bench.accuracy calibration`.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import click
import cv2
import numpy as np
from numpy.random import Generator

import sketchdet_native as sd
from bench.data import DATA, PHOTOS, background_paths, colour_photo, silhouettes
from sketchdet_native.backends import load_backend
from sketchdet_native.backends.tuning import REVIEW
from sketchdet_native.detect.effort import EFFORTS
from sketchdet_native.detect.options import Poses
from sketchdet_native.detect.results import Detection
from sketchdet_native.detect.stages.find import find
from sketchdet_native.detect.template import Model
from sketchdet_native.detect.template.calibration import WEIGHTS_FILE, Calibration, calibration
from sketchdet_native.evaluation import box_iou, read_suite
from sketchdet_native.sketch import as_sketch
from training import manifest

from ..scenes.kinds import Kind
from .corpus import STYLES

FALSE_PER_PHOTO = 0.1  # The false finds that a score of 0.5 admits.
LEAST_SCORE = 0.01  # The searches report every find from this score up.
TRAITS = 9  # How many a sketch has.
START = Calibration(np.zeros(TRAITS), fast=0, balanced=1, thorough=1, near=0)
# The most degrees of rotation and whether to mirror, which the sketches take in turn.
SEARCHES = [(15, False)] * 7 + [(15, True), (15, True), (45, False), (180, False)]
EFFORT_STEP = 4  # One sketch in so many is used to set the constant of each effort.
READS = ("boundaries.npz", "verifier_flexible.npz", "figure.npz")


def plain_shape(rng: Generator) -> sd.Sketch:
    """A polygon, an ellipse or a rounded box."""
    corners, power = (rng.integers(3, 9), 1) if rng.random() < 0.5 else (60, rng.choice([1, 0.6, 0.3]))
    angles = (np.arange(corners + 1) + rng.integers(2) / 2) * 2 * np.pi / corners
    circle = np.c_[np.cos(angles), np.sin(angles)].round(9)
    stretch = np.exp(rng.uniform(-1, 1)), 1
    return sd.Sketch.from_strokes([100 * np.sign(circle) * np.abs(circle) ** power * stretch])


def open_symbol(rng: Generator) -> sd.Sketch:
    """One stroke of a few straight pieces and arcs, like a letter, a hook or a spiral."""
    turns = []
    for _ in range(rng.integers(2, 5)):
        steps = rng.integers(15, 50)
        arc = rng.choice([0, 0, 1.5, 3, 6]) * rng.choice([-1, 1])
        turns += [
            rng.choice([-2.3, -1.57, 1.57, 2.3]) * (not arc or rng.random() < 0.5),
            *[arc / steps] * steps,
        ]
    path = np.cumsum(np.exp(1j * (np.cumsum(turns) + rng.integers(4) * np.pi / 2)))
    return sd.Sketch.from_strokes([np.c_[path.real, path.imag]])


def masked_photo(rng: Generator, kind: Kind) -> sd.Sketch:
    """A photo's texture under a generated silhouette."""
    photo = cv2.resize(colour_photo(rng.choice(background_paths()[1::2])), (300, 300))
    outline = kind.sketch(rng, *STYLES["relative"])
    low, scale = np.array(outline.box[:2]), 280 / np.ptp(np.reshape(outline.box, (2, 2)), axis=0).max()
    polygons = [np.int32((contour.points - low) * scale + 10) for contour in outline.contours]
    return sd.Sketch.from_example(photo, mask=cv2.fillPoly(np.zeros((300, 300), np.uint8), polygons, 255))


def sketches(rng: Generator) -> Iterator[sd.Sketch]:
    for number in range(120):
        with suppress(sd.InputError):  # Too thin to draw.
            yield Kind(10000 + number).sketch(rng, *STYLES["doodle" if number % 4 == 0 else "relative"])
    for number in range(30):
        yield plain_shape(rng)
        with suppress(sd.InputError):
            yield masked_photo(rng, Kind(20000 + number))
    for first in silhouettes()[1::2]:
        yield from map(as_sketch, sorted(first.parent.glob(first.name.replace("-1.", "-*."))))
    for path in sorted([*DATA.glob("ink/parts/*.train.ndjson"), *DATA.glob("ink/unlabelled/*")]):
        for line in path.read_text().splitlines()[:4]:
            yield sd.Sketch.from_strokes([np.transpose(stroke[:2]) for stroke in json.loads(line)["drawing"]])
    for _ in range(70):
        yield open_symbol(rng)


@dataclass
class Search:
    """The sketch detector's search, without the exact matcher. Each sketch has a label to itself."""

    models: dict[str, list[Model]]
    effort: str

    @classmethod
    def of(cls, asked: list[tuple[sd.Sketch, Poses]], effort: str) -> "Search":
        models = (Model(sketch, poses, EFFORTS[effort], load_backend("native")) for sketch, poses in asked)
        return cls({str(number): [model] for number, model in enumerate(models)}, effort)

    def run(self, scene: sd.Scene, near: list[Detection] | None = None) -> list[Detection]:
        least, kernels = dict.fromkeys(self.models, LEAST_SCORE), load_backend("native")
        return find(scene.views, self.models, least, None, EFFORTS[self.effort], kernels, 1, near)


def log_odds(scores: list[float]) -> np.ndarray:
    return -np.log(1 / np.clip(scores, LEAST_SCORE, 1 - LEAST_SCORE) - 1)


def chance_level(scores: list[float], searches: int) -> float:
    """The verifier's log odds that `FALSE_PER_PHOTO` of the finds reach, averaged over nearby ranks."""
    rank = round(FALSE_PER_PHOTO * searches)
    ranked = np.sort(log_odds(scores + [0] * 2 * rank))[::-1]
    spread = min(rank // 2, 6)
    return ranked[rank - spread : rank + spread + 1].mean() / REVIEW.verifier_weight


def trait_weights(search: Search, scenes: Iterator[sd.Scene]) -> np.ndarray:
    scores, photos = {label: [] for label in search.models}, 0
    for scene in scenes:
        photos += 1
        for detection in search.run(scene):
            scores[detection.label].append(detection.score)
    levels = [chance_level(found, photos) for found in scores.values()]
    rows = np.array([[*model.traits.values(), 1] for (model,) in search.models.values()])
    weights = np.linalg.lstsq(rows, levels, rcond=None)[0]
    print(
        f"The levels vary by {np.std(levels):.2f}, and by {np.std(levels - rows @ weights):.2f} once fitted"
    )
    return weights + np.r_[np.zeros(TRAITS), START.balanced]


def pooled_level(search: Search, scenes: list[sd.Scene]) -> float:
    scores = [detection.score for scene in scenes for detection in search.run(scene)]
    return chance_level(scores, len(scenes) * len(search.models))


def near_prior(search: Search, scenes: list[sd.Scene]) -> float:
    """The log odds that a detection loses, at the median, when it is sought again near its pose."""
    before, after = [], []
    for scene in scenes:
        for first in search.run(scene):
            for again in search.run(scene, [first])[:1] if first.score >= 0.5 else ():
                if box_iou([first.box], [again.box]).item() > 0.5:
                    before.append(first.score)
                    after.append(again.score)
    return np.median(log_odds(before) - log_odds(after))


def save(fitted: Calibration) -> Calibration:
    np.savez(WEIGHTS_FILE, **{name: np.round(value, 3) for name, value in fitted._asdict().items()})
    calibration.cache_clear()
    return fitted


@click.command(help=__doc__)
@click.option("--seed", default=0)
def main(seed: int) -> None:
    asked = []
    for number, sketch in enumerate(sketches(np.random.default_rng(seed))):
        degrees, mirror = SEARCHES[number % len(SEARCHES)]
        asked.append((sketch, Poses(None, (-degrees, degrees), mirror)))
    # These outdoor photos steady the weights. The constants come from the backgrounds, which fool more.
    outdoors = [photo.path for photo in read_suite(PHOTOS / "inria_horses").photos if not photo.objects]
    backgrounds = list(map(sd.Scene, background_paths()[1::2]))
    save(START)
    *weights, constant = trait_weights(
        Search.of(asked, "balanced"), iter([*backgrounds, *map(sd.Scene, outdoors)])
    )
    fitted = save(Calibration(np.array(weights), constant - 1, constant, constant, near=0))
    for effort in EFFORTS:
        level = pooled_level(Search.of(asked[::EFFORT_STEP], effort), backgrounds)
        fitted = save(fitted._replace(**{effort: getattr(fitted, effort) + level}))
    prior = near_prior(Search.of(asked[:: 2 * EFFORT_STEP], "balanced"), backgrounds)
    print(save(fitted._replace(near=prior)))
    reads = [WEIGHTS_FILE.with_name(name) for name in READS]
    manifest.record(WEIGHTS_FILE, "python -m training.verifier.calibration", seed, reads=reads)


if __name__ == "__main__":
    main()
