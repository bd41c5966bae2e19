"""Trains the boundary network on generated scenes: `python -m training.boundaries.train`."""

from pathlib import Path

import click
import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..scenes.textures import Materials
from .network import BoundaryNetwork, export
from .tiles import augment, make_tile

BATCH = 12
FIRST_TILES = 400
WEIGHTS = Path(__file__).parents[2] / "python/sketchdet_native/data/boundaries.npz"


def loss(output: Tensor, truth: Tensor) -> Tensor:
    ridge = truth[:, 0]
    found = functional.binary_cross_entropy_with_logits(output[:, 0], ridge, pos_weight=torch.tensor(2.0))
    normal = (output[:, 1:] * ridge[:, None] - truth[:, 1:]).square().sum(dim=1).mean()
    return found + 0.7 * normal


@click.command()
@click.option("--steps", default=16000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--out", type=Path, default=WEIGHTS)
def main(steps: int, seed: int, out: Path) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    materials = Materials(rng)
    tiles = [make_tile(rng, materials) for _ in range(FIRST_TILES)]
    network = BoundaryNetwork()
    *hidden, head = network.weights
    optimisers = [
        torch.optim.Muon(hidden, lr=0.012, weight_decay=0.01),
        torch.optim.Adam([head, *network.biases], lr=0.003),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda k: min((k + 1) / 100, 1.005 - k / steps))
        for o in optimisers
    ]
    running = 0.0
    for step in range(1, steps + 1):
        if step % 3 == 0:
            tiles.append(make_tile(rng, materials))
        batch = [augment(rng, *tiles[k]) for k in rng.integers(len(tiles), size=BATCH)]
        pixels, truth = (torch.from_numpy(np.stack(a)).permute(0, 3, 1, 2) for a in zip(*batch, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            output = network(pixels.bfloat16())
        error = loss(output.float(), truth / 127)
        network.zero_grad()
        error.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        running += error.item()
        if step % 500 == 0:
            click.echo(f"step {step}: loss {running / 500:.4f}")
            running = 0.0
            export(network, out)


if __name__ == "__main__":
    main()
