"""Train the verifier that each model's verifier starts from: `python training/ink/pretrain_verifier.py`.

It is a thoroughly trained verifier of ducks, with their part names removed. One varied category gives a
better start than several do, whether merged or taught in turn. Its background is only every second SPG
category, so that the others can stand for new categories in the benchmarks.
"""

from pathlib import Path

import click
import numpy as np
from corpus import DATA, generated, pretraining_categories, spg

from sketchdet_native.ink.pictorial.detection import VERDICTS
from sketchdet_native.ink.pictorial.set_network import Network
from sketchdet_native.ink.settings import EFFORTS, InkSettings
from sketchdet_native.ink.training.examples import check_training
from sketchdet_native.ink.training.model_training import PRETRAINED, train
from training.manifest import record

CATEGORY = "duck"


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--out", type=Path, default=PRETRAINED)
@click.option("--effort", default="thorough")
def main(data, out, effort):
    drawings = spg(data, CATEGORY)
    background = [
        drawing for name in pretraining_categories(data) if name != CATEGORY for drawing in spg(data, name)
    ]
    background += generated("scenery", 1000)
    _, drawings, parts = check_training(drawings, CATEGORY)
    arrays = train(drawings, parts, background, set(), InkSettings(), EFFORTS[effort], None, 0, None)
    verifier = {key.removeprefix("judge."): array for key, array in arrays.items()}
    layers = Network.from_arrays(verifier, len(parts) + 1, VERDICTS).layers
    layers["names"] = layers["names"][:, -1:] - layers["names"][:, :-1].mean(1, keepdims=True)
    np.savez(out, **Network(layers).to_arrays())
    record(out, "make ink-weights", seed=0)


if __name__ == "__main__":
    main()
