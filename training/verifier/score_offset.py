"""Fits the numbers in template/score_offset.py: `python -m training.verifier.score_offset PHOTO...`.

The sketches are generated. The shipped numbers come from the 85 photos of INRIA Horses that show no horse.
"""

from pathlib import Path

import click
import numpy as np

import sketchdet_native as sd
from sketchdet_native.detect.template.score_offset import traits

from ..scenes.kinds import Kind

SKETCHES = 260
LEAST_SCORE = 0.003


@click.command()
@click.argument("photos", nargs=-1, required=True, type=Path)
def main(photos: tuple[Path, ...]) -> None:
    rng, scenes = np.random.default_rng(5), [sd.Scene(photo) for photo in photos]
    rows, reached, tenth = [], [], len(scenes) // 10
    for k in range(SKETCHES):
        try:
            detector = sd.Detector(Kind(10000 + k).sketch(rng, 0.5, doodle=k % 5 == 0), threads=1)
        except sd.InputError:  # Too thin to draw.
            continue
        (model,) = detector.models["object"]
        model.score_offset = 0.0
        scores = np.concatenate([detector.detect(scene, min_score=LEAST_SCORE).scores for scene in scenes])
        around_tenth = np.sort(np.r_[scores, np.full(len(scenes), LEAST_SCORE)])[::-1][
            max(tenth - 2, 0) : tenth + 3
        ]
        rows.append(traits(model.layout.outline, model.poses.rotation))
        reached.append(np.log(around_tenth / (1 - around_tenth)).mean())
    weights = np.linalg.lstsq(rows, reached, rcond=None)[0]
    click.echo(
        f"CHANCE_BY_TRAIT = {weights.round(2).tolist()}; residual {np.std(reached - rows @ weights):.2f}"
    )


if __name__ == "__main__":
    main()
