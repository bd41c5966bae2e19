"""Trains the verifiers and the figure network on generated scenes: `python -m training.verifier.train`.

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
from .examples import NEAR_IOU, Examples, collect, joined
from .figure import fit_figure
from .network import fit_verifier

KINDS_PER_SHARD, SCENES_PER_SHARD, DRAWINGS_PER_SHARD = 70, 200, 12
DRAWN_WEIGHT = 2  # Of the right fits in line drawings, which are few.


def shard(seed: int, number: int) -> tuple[Examples, Examples]:
    """Flexible fits, and rigid ones."""
    cv2.setNumThreads(1)
    photos = make_corpus(np.random.default_rng([seed, number]), KINDS_PER_SHARD, SCENES_PER_SHARD)
    flexible, rigid = (
        collect(np.random.default_rng([seed, number, 1]), photos, stiff) for stiff in (False, True)
    )
    rng = np.random.default_rng([seed, number, 2])
    drawn = collect(rng, make_drawings(rng, photos, DRAWINGS_PER_SHARD), rigid=False)
    drawn.weight[drawn.overlap > NEAR_IOU] *= DRAWN_WEIGHT
    return joined([flexible, drawn]), rigid


@click.command()
@click.option("--seed", default=7, show_default=True)
@click.option("--shards", default=21, show_default=True, help="Each takes 40 s on one core, and 0.3 GB.")
@click.option("--figure-steps", default=14000, show_default=True, help="A thousand take 35 s.")
@click.option("--out", type=Path, default=DATA)
def main(seed: int, shards: int, figure_steps: int, out: Path) -> None:
    with ProcessPoolExecutor(available_cores()) as pool:
        flexible, rigid = map(joined, zip(*pool.map(partial(shard, seed), range(shards)), strict=True))
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    weights = {
        "figure": fit_figure(flexible, figure_steps),
        "verifier_flexible": fit_verifier(flexible, rigid=False)._asdict(),
        "verifier_rigid": fit_verifier(rigid, rigid=True)._asdict(),
    }
    command = f"python -m training.verifier.train --shards {shards} --figure-steps {figure_steps}"
    for name, arrays in weights.items():
        np.savez(out / f"{name}.npz", **arrays)
        record(out / f"{name}.npz", command, seed, reads=[DATA / "boundaries.npz"])


if __name__ == "__main__":
    main()
