"""Fits the numbers in template/score_offset.py: `python -m training.verifier.score_offset PHOTO...`.

The sketches are generated. The shipped numbers come from the 85 photos of INRIA Horses that show no horse.
"""

from contextlib import suppress
from pathlib import Path

import click
import numpy as np

import sketchdet_native as sd
from sketchdet_native.backends.tuning import REVIEW
from sketchdet_native.detect.template.score_offset import traits

from ..scenes.kinds import Kind
from .corpus import STYLES

SKETCHES = 160
LEAST_SCORE = 0.003


@click.command()
@click.argument("photos", nargs=-1, required=True, type=Path)
def main(photos: tuple[Path, ...]) -> None:
    rng, scenes = np.random.default_rng(5), [sd.Scene(photo) for photo in photos]
    sketches, tenth = {}, len(scenes) // 10
    for k in range(SKETCHES):
        with suppress(sd.InputError):  # Too thin to draw.
            sketches[str(k)] = Kind(10000 + k).sketch(rng, *STYLES["doodle" if k % 3 == 0 else "relative"])
    detector, rows, reached = sd.Detector(sketches, threads=1), [], []
    for (model,) in detector.models.values():
        model.score_offset = 0.0
        rows.append(traits(model.layout.outline, model.poses.rotation))
    found = [(d.label, d.score) for scene in scenes for d in detector.detect(scene, min_score=LEAST_SCORE)]
    for label in detector.labels:
        scores = np.sort([score for own, score in found if own == label] + [LEAST_SCORE] * len(scenes))[::-1]
        around_tenth = scores[max(tenth - 2, 0) : tenth + 3]
        reached.append(np.log(around_tenth / (1 - around_tenth)).mean() / REVIEW.verifier_weight)
    weights = np.linalg.lstsq(rows, reached, rcond=None)[0]
    click.echo(
        f"CHANCE_BY_TRAIT = {weights.round(2).tolist()}; residual {np.std(reached - rows @ weights):.2f}"
    )


if __name__ == "__main__":
    main()
