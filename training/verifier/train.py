"""Trains the verifiers on generated scenes: `python -m training.verifier.train`."""

from pathlib import Path

import click
import cv2
import numpy as np
import torch
from torch import Tensor, nn

from sketchdet_native.detect.stages.weights import DATA

from .corpus import make_corpus
from .examples import CUE_UNIT, POINT_CUES, WHOLE_CUES, Examples, collect

WIDTH = 32
BATCH = 256


class Verifier(nn.Module):
    """As in cpp/verify/verifier.h."""

    def __init__(self) -> None:
        super().__init__()
        self.point_layer = nn.Linear(POINT_CUES, WIDTH)
        self.whole_layer = nn.Linear(WIDTH + WHOLE_CUES, WIDTH)
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, points: Tensor, whole: Tensor) -> Tensor:
        pooled = self.point_layer(points).relu().mean(dim=1)
        return self.output(self.whole_layer(torch.cat([4 * pooled, whole], dim=1)).relu())[:, 0]


def fit(examples: Examples, steps: int) -> dict[str, np.ndarray]:
    points, whole, right, weight = map(
        torch.from_numpy, (examples.points, examples.whole, examples.right, examples.weight)
    )
    sample = points[::50].flatten(0, 1).float()
    mean, spread = sample.mean(dim=0), sample.std(dim=0) + 3
    network = Verifier()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.008, total_steps=steps, pct_start=0.1)
    running = 0.0
    for step in range(steps):
        rows = torch.randint(len(right), (BATCH,))
        odds = network((points[rows] - mean) / spread, whole[rows])
        loss = nn.functional.binary_cross_entropy_with_logits(odds, right[rows].float(), weight[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        running += loss.item() * (step >= steps - 500) / 500
    click.echo(f"{len(right)} fits, {int(right.sum())} right; loss {running:.4f}")

    def rows_of(layer: nn.Linear) -> np.ndarray:
        return torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy().copy()

    point_layer, whole_layer = rows_of(network.point_layer), rows_of(network.whole_layer)
    point_layer[-1] -= (mean / spread).numpy() @ point_layer[:-1]
    point_layer[:-1] *= (CUE_UNIT / spread).numpy()[:, None]
    whole_layer[:WIDTH] *= 4
    return {"point_layer": point_layer, "whole_layer": whole_layer, "output": rows_of(network.output)[:, 0]}


@click.command()
@click.option("--seed", default=0, show_default=True)
@click.option("--out", type=Path, default=DATA)
def main(seed: int, out: Path) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    corpus = make_corpus(seed, kinds=900, scenes=2200)
    for name in ("flexible", "rigid"):
        torch.manual_seed(seed)
        examples = collect(np.random.default_rng(seed), corpus, rigid=name == "rigid")
        np.savez(out / f"verifier_{name}.npz", **fit(examples, steps=6000 if name == "flexible" else 3000))


if __name__ == "__main__":
    main()
