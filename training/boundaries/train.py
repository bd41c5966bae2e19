"""Trains the boundary network on generated scenes: `python -m training.boundaries.train`.

It takes a few minutes on a GPU, if there is one, and a little over an hour on one core.
"""

from collections.abc import Callable
from pathlib import Path

import click
import torch
from torch import Tensor
from torch.nn import functional

from ..manifest import record
from .network import BoundaryNetwork, blocks
from .tiles import crops, make_tiles

CROP_PX = 128  # The side of a training crop.
# Each crop is seen twice, and the two answers should agree. These are the (y, x) shifts between the views,
# one for each quarter of a batch.
SHIFTS_PX = ((1, 3), (2, 1), (3, 6), (5, 2))
MOST_SHIFT_PX = 6
NORMAL_WEIGHT = 0.7  # The weight in the loss of the error in direction, against 1 for the cross-entropy.
STEADINESS_WEIGHT = 4.0  # The weight of the difference between the two views.
STAGES = 40  # The learning rate falls from one stage to the next.
ROUNDING_STAGES = 10  # Each of the last so many stages rounds more of the weights.
WEIGHTS = Path(__file__).parents[2] / "python/sketchdet_native/data/boundaries.npz"


def two_views(wide: Tensor) -> Tensor:
    """All crops, then each again, shifted."""
    parts = zip(wide.chunk(len(SHIFTS_PX)), SHIFTS_PX, strict=True)
    shifted = [part[..., y : y + CROP_PX, x : x + CROP_PX] for part, (y, x) in parts]
    return torch.cat([wide[..., :CROP_PX, :CROP_PX], *shifted])


def make_batch(tiles: Tensor, size: int) -> tuple[Tensor, Tensor]:
    pixels, truth = crops(tiles, size // 2, CROP_PX + MOST_SHIFT_PX)
    return blocks(two_views(pixels)), functional.avg_pool2d(two_views(truth), 2)


def error(output: Tensor, truth: Tensor) -> Tensor:
    logit, ridge = output[:, 0], truth[:, 0]
    # Cross-entropy, in which a boundary counts twice.
    found = (2 * ridge * functional.softplus(-logit) + (1 - ridge) * functional.softplus(logit)).mean()
    normal = (output[:, 1:] * ridge[:, None] - truth[:, 1:]).square().sum(dim=1).mean()
    return found + NORMAL_WEIGHT * normal


def unsteadiness(output: Tensor) -> Tensor:
    """The mean squared difference between the boundaries that two views of a crop give."""
    chance = functional.interpolate(output[:, :1].sigmoid(), scale_factor=2.0, mode="bilinear")
    still, shifted = (half.chunk(len(SHIFTS_PX)) for half in chance.chunk(2))
    side = CROP_PX - MOST_SHIFT_PX
    changes = [
        a[..., y : y + side, x : x + side] - b[..., :side, :side]
        for a, b, (y, x) in zip(still, shifted, SHIFTS_PX, strict=True)
    ]
    return torch.cat(changes).square().mean()


class Trainer:
    def __init__(self, network: BoundaryNetwork) -> None:
        self.network = network
        *hidden, head = (convolution.weight for convolution in network.convolutions)
        biases = [convolution.bias for convolution in network.convolutions]
        self.optimisers = [
            torch.optim.Muon(hidden, lr=0.01, weight_decay=0.01),
            torch.optim.Adam([head, *biases], lr=0.003, fused=True, capturable=head.is_cuda),
        ]
        self.loss = torch.zeros((), device=head.device)  # A running mean

    def begin(self, stage: int) -> None:
        left = STAGES - stage
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (left / STAGES) ** 1.5
        if left <= ROUNDING_STAGES:
            for convolution in self.network.convolutions:
                convolution.freeze(1 - ((left - 1) / ROUNDING_STAGES) ** 2)

    def step(self, inputs: Tensor, truth: Tensor) -> None:
        output = self.network(inputs)
        loss = error(output, truth) + STEADINESS_WEIGHT * unsteadiness(output)
        self.network.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        self.loss.lerp_(loss.detach(), 0.01)


def recorded(step: Callable[[], None]) -> Callable[[], None]:
    """Records a step as a CUDA graph, and gives a function that replays it.

    Its GPU kernels are so small that launching them one by one would take most of the time.
    """
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()  # Whatever is set up on first use must not be recorded.
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


@click.command()
@click.option("--steps", default=20000, show_default=True)
@click.option("--batch", default=48, show_default=True, help="A multiple of 8.")
@click.option("--tiles", "tile_count", default=12000, show_default=True, help="Each takes 0.2 MB.")
@click.option("--seed", default=0, show_default=True)
@click.option("--out", type=Path, default=WEIGHTS)
def main(steps: int, batch: int, tile_count: int, seed: int, out: Path) -> None:
    stacks = make_tiles(tile_count, seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tiles = torch.cat([torch.from_numpy(stack).to(device) for stack in stacks])
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(seed)
    trainer = Trainer(BoundaryNetwork().to(device))

    def step() -> None:
        trainer.step(*make_batch(tiles, batch))

    for stage in range(STAGES):
        trainer.begin(stage)
        run = recorded(step) if tiles.is_cuda else step
        for _ in range(steps // STAGES):
            run()
        click.echo(f"stage {stage + 1} of {STAGES}: loss {trainer.loss.item():.4f}")
    trainer.network.export(out)
    record(out, f"python -m training.boundaries.train --steps {steps} --batch {batch}", seed)


if __name__ == "__main__":
    main()
