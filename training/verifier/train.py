"""Trains the verifier or the figure network on generated scenes: `python -m training.verifier.train NAME`.

The examples are the fits that the search makes with the installed verifier, so install the package first.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
import torch

from sketchdet_native.backends import available_cores
from sketchdet_native.detect.stages.weights import DATA

from ..manifest import record
from .corpus import Corpus, make_corpus, make_drawings
from .examples import NEAR_IOU, Examples, collect, joined
from .figure import fit_figure
from .network import fit_verifier

# The examples are made in shards, one process to a shard.
KINDS_PER_SHARD = 70  # Classes of object.
SCENES_PER_SHARD = 200  # Generated photos.
DRAWINGS_PER_SHARD = 12  # Generated line drawings.
DRAWN_WEIGHT = 2  # The factor on the weight of the right fits in line drawings, which are few.


def shard(seed: int, number: int) -> Examples:
    photos, rng = _photos(seed, number), np.random.default_rng([seed, number, 1])
    drawn = collect(rng, make_drawings(rng, photos, DRAWINGS_PER_SHARD))
    drawn.weight[drawn.overlap > NEAR_IOU] *= DRAWN_WEIGHT
    return joined([collect(rng, photos), drawn])


def _photos(seed: int, number: int) -> Corpus:
    cv2.setNumThreads(1)
    return make_corpus(np.random.default_rng([seed, number]), KINDS_PER_SHARD, SCENES_PER_SHARD)


@click.command()
@click.argument("name", type=click.Choice(["verifier_flexible", "figure"]))
@click.option("--seed", default=7, show_default=True)
@click.option("--shards", default=21, show_default=True, help="Each takes 25 s on one core, and 0.4 GB.")
@click.option("--figure-steps", default=30000, show_default=True, help="A thousand take 30 s with bfloat16.")
@click.option("--out", type=Path, default=DATA)
def main(name: str, seed: int, shards: int, figure_steps: int, out: Path) -> None:
    command = f"python -m training.verifier.train {name} --shards {shards}"
    with ProcessPoolExecutor(available_cores()) as pool:
        examples = joined(list(pool.map(partial(shard, seed), range(shards))))
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    if name == "figure":
        arrays, command = fit_figure(examples, figure_steps), f"{command} --figure-steps {figure_steps}"
    else:
        arrays = fit_verifier(examples)._asdict()
    np.savez(out / f"{name}.npz", **arrays)
    record(out / f"{name}.npz", command, seed, reads=[DATA / "boundaries.npz"])


if __name__ == "__main__":
    main()
