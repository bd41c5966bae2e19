"""Trains the verifiers on generated scenes: `python -m training.verifier.train`.

The examples are the fits that the search makes with the installed verifiers, so install the package first.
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
from .corpus import make_corpus, make_drawings
from .examples import WRONG_IOU, Examples, collect, joined
from .network import fit

KINDS_PER_SHARD, SCENES_PER_SHARD, DRAWINGS_PER_SHARD = 70, 150, 18
DRAWN_WEIGHT = 4  # Of the right fits in line drawings, which are few.
STEPS = {"flexible": 1500, "rigid": 2000}  # More fit the generated scenes better, and photos no better.


def shard(seed: int, number: int) -> dict[str, Examples]:
    cv2.setNumThreads(1)
    photos = make_corpus(np.random.default_rng([seed, number]), KINDS_PER_SHARD, SCENES_PER_SHARD)
    found = {
        name: collect(np.random.default_rng([seed, number, 1]), photos, name == "rigid") for name in STEPS
    }
    rng = np.random.default_rng([seed, number, 2])
    drawn = collect(rng, make_drawings(rng, photos, DRAWINGS_PER_SHARD), rigid=False)
    drawn.weight[drawn.overlap > WRONG_IOU] *= DRAWN_WEIGHT
    return found | {"flexible": joined([found["flexible"], drawn])}


@click.command()
@click.option("--seed", default=0, show_default=True)
@click.option("--shards", default=12, show_default=True, help="Each takes half a minute on one core.")
@click.option("--out", type=Path, default=DATA)
def main(seed: int, shards: int, out: Path) -> None:
    with ProcessPoolExecutor(available_cores()) as pool:
        found = list(pool.map(partial(shard, seed), range(shards)))
    torch.set_num_threads(1)
    for name, steps in STEPS.items():
        torch.manual_seed(seed)
        path = out / f"verifier_{name}.npz"
        np.savez(path, **fit(joined([own[name] for own in found]), steps)._asdict())
        record(
            path,
            f"python -m training.verifier.train --shards {shards}",
            seed,
            reads=[DATA / "boundaries.npz"],
        )


if __name__ == "__main__":
    main()
