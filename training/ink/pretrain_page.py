"""Train the page network on generated pages and the SPG training split.

It needs PyTorch, a C++ compiler, Hershey-Fonts and lucide, and is slow on a CPU without bfloat16.
"""

from collections import defaultdict
from itertools import count
from pathlib import Path

import click
import numpy as np
import torch
from corpus import DATA
from page_corpus import Corpus
from torch.nn import functional

from sketchdet_native.ink.loops.graph import LINK_FEATURES
from sketchdet_native.ink.page.features import NEIGHBOURS, STROKE_FEATURES
from sketchdet_native.ink.page.network import (
    ATTENTION_SCALE,
    HEADS,
    LINK_WEIGHTS,
    MESSAGE,
    OTHER,
    PRETRAINED,
    STRAY,
    PageNetwork,
    layer_shapes,
    pretrained,
)
from sketchdet_native.ink.training.pages import UNKNOWN, to_sample
from training.manifest import record

WIDTH = 96  # The width of a stroke's state.
BLOCKS = 4
MUON_RATE = 0.006  # The learning rate of the matrices.
ADAM_RATE = 0.0012  # That of the biases and the category layer.
WEIGHT_DECAY = 0.04
MOMENTUM = 0.93
TEXT_LOSS_WEIGHT = 0.5  # Other strokes have 1. Writing has many strokes, and they are easy.
FEATURE_NOISE = 0.03  # The standard deviation of the noise that is added to the strokes' features.
WARM_UP_STEPS = 150  # The learning rates rise for this many steps.
COOLING_SHARE = 0.75  # They fall to zero over this last share of the steps.
PAGE_SHARES = {
    "single": 0.32,
    "scene": 0.2,
    "heap": 0.32,
    "bare": 0.05,
    "diagram": 0.04,
    "scan": 0.04,
    "board": 0.03,
}
BATCH_STROKES = 1024
USES_PER_BATCH = 4  # Making a batch is slow, so each is learned from about this many times.
STORED_BATCHES = 1000


def batch_type(strokes):
    """The dtype of a batch. Link features are stored as int8. `wanted` is 0 or 1, or -1 if unknown."""
    return np.dtype(
        [
            ("strokes", np.float32, (strokes, STROKE_FEATURES)),
            ("neighbours", np.int32, (strokes, NEIGHBOURS)),
            ("categories", np.int32, (strokes,)),
            ("links", np.int8, (strokes, NEIGHBOURS, LINK_FEATURES)),
            ("wanted", np.int8, (strokes, len(LINK_WEIGHTS), NEIGHBOURS)),
        ]
    )


def fill(batch, corpus, shares):
    """Fill the batch with as many random pages as fit."""
    batch["categories"], batch["wanted"], start = UNKNOWN, -1, 0
    batch["neighbours"] = np.arange(len(batch["neighbours"]))[:, None]
    for _ in range(4):
        while start + len((page := corpus.page(shares)).labels) <= len(batch["categories"]):
            sample, rows = to_sample(page), slice(start, start + len(page.labels))
            batch["strokes"][rows], batch["categories"][rows] = sample.graph.strokes, sample.categories
            batch["neighbours"][rows] = sample.graph.neighbours + start
            batch["links"][rows] = np.rint(sample.graph.links * 127)
            batch["wanted"][rows] = np.where(sample.known, sample.links, -1)
            start = rows.stop


def batches(corpus, shares):
    """Batches without end. Each new one is followed by a few of the stored ones."""
    stored = np.zeros(STORED_BATCHES, batch_type(BATCH_STROKES))
    for made in count():
        fill(stored[made % STORED_BATCHES], corpus, shares)
        older = corpus.rng.integers(min(made + 1, STORED_BATCHES), size=USES_PER_BATCH - 1)
        for slot in (made % STORED_BATCHES, *older):
            yield {name: torch.from_numpy(stored[slot][name]) for name in stored.dtype.names}


def forward(weights, biases, strokes, neighbours, links):
    """`PageNetwork.__call__`, in PyTorch."""

    def affine(inputs, name):
        return functional.linear(inputs, weights[name], biases.get(name))

    def normalised(state):
        return functional.rms_norm(state, state.shape[1:], eps=1e-6)

    state = affine(affine(strokes, "stroke.in").relu(), "stroke.out")
    links, blocks = affine(links, "link").relu(), sum(name.endswith(".gather") for name in weights)
    for block in range(blocks + 1):
        ends = affine(normalised(state), f"{block}.ends").view(len(state), -1, MESSAGE)
        sent, kept, queries = ends.split([1, 1, HEADS], 1)
        sent = sent.float().index_select(0, neighbours.flatten()).view(links.shape).to(links.dtype)
        messages = (affine(links, f"{block}.link") + sent + kept).relu()
        # Sums of products compile to faster code than a thousand tiny matrix products do.
        logits = (queries[:, :, None] * messages[:, None]).sum(3) * ATTENTION_SCALE
        if block < blocks:
            links = links + messages
            gathered = (logits.softmax(2)[..., None] * messages[:, None]).sum(2)
            state = state + affine(gathered.flatten(1), f"{block}.gather")
            state = state + affine(affine(normalised(state), f"{block}.in").relu(), f"{block}.out")
    return affine(normalised(state), "categories"), logits


class Muon:
    """The Muon optimiser (Jordan et al., 2024): momentum, made nearly orthogonal by Newton-Schulz steps."""

    def __init__(self, matrices):
        self.groups = defaultdict(list)
        for matrix in matrices:
            self.groups[matrix.shape].append(matrix)
        self.momenta = dict.fromkeys(self.groups, 0)

    @torch.no_grad()
    def step(self, rate):
        for (rows, columns), matrices in self.groups.items():
            grads = torch.stack([matrix.grad for matrix in matrices])
            self.momenta[rows, columns] = momentum = grads + MOMENTUM * self.momenta[rows, columns]
            step = grads + MOMENTUM * momentum
            step = step.mT if rows > columns else step
            step = (step / (step.norm(dim=(1, 2), keepdim=True) + 1e-9)).bfloat16()
            for _ in range(5):
                gram = step @ step.mT
                step = torch.baddbmm(
                    step, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), step, beta=3.4445
                )
            step = (step.mT if rows > columns else step).float().contiguous()
            torch._foreach_mul_(matrices, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(matrices, step.unbind(), alpha=-rate * max(1, rows / columns) ** 0.5)


def first_layers(categories):
    layers = {}
    for name, (rows, columns) in layer_shapes(WIDTH, BLOCKS, categories).items():
        inputs = rows - (not name.endswith(".link"))
        gain = 0.3 if name[0].isdigit() and name.endswith(("gather", "out")) else 0.8
        layers[name] = gain / inputs**0.5 * torch.randn(rows, columns)
        layers[name][inputs:] = 0
    return layers


@torch.compile(dynamic=False)
def batch_losses(weights, biases, batch, stroke_weights, allowed):
    """The loss of the categories, followed by that of each link output."""
    strokes = batch["strokes"] + FEATURE_NOISE * torch.randn_like(batch["strokes"])
    with torch.autocast("cpu", torch.bfloat16):
        categories, logits = forward(weights, biases, strokes, batch["neighbours"], batch["links"] / 127)
    wanted = batch["wanted"].float()
    errors = functional.binary_cross_entropy_with_logits(
        logits[:, :-1].float(), wanted, (wanted >= 0).float(), reduction="none"
    )
    labels = batch["categories"].long()
    counts = stroke_weights[labels.clamp(min=0)] * (labels != UNKNOWN)
    logs = categories.float().log_softmax(1).masked_fill(~allowed[labels.clamp(min=0)], -1e4)
    naming = -(counts * logs.logsumexp(1)).sum() / counts.sum()
    return torch.cat([naming[None], errors.sum(2).mean(0) * torch.tensor(LINK_WEIGHTS)])


def train(corpus, shares, layers, steps, rate_share=1):
    """`layers` are the weights to start from, shaped as a `PageNetwork`'s."""
    weights, biases = {}, {}
    for name, matrix in layers.items():
        if not name.endswith(".link"):
            matrix, biases[name] = matrix[:-1], matrix[-1].clone().requires_grad_()
        weights[name] = matrix.T.contiguous().requires_grad_()
    everything = [*weights.values(), *biases.values()]
    muon = Muon(matrix for name, matrix in weights.items() if name != "categories")
    adam = torch.optim.Adam([weights["categories"], *biases.values()], betas=(0.9, 0.99))
    allowed = torch.from_numpy(corpus.allowed())
    stroke_weights = torch.where(allowed[:, corpus.categories.index("text")], TEXT_LOSS_WEIGHT, 1.0)
    total = 0
    for step, batch in zip(range(1, steps + 1), batches(corpus, shares), strict=False):
        losses = batch_losses(weights, biases, batch, stroke_weights, allowed)
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(everything, 1.0)
        share = rate_share * min(step / WARM_UP_STEPS, 1, (1 - step / steps) / COOLING_SHARE)
        adam.param_groups[0]["lr"] = ADAM_RATE * share
        adam.step()
        muon.step(MUON_RATE * share)
        for tensor in everything:
            tensor.grad = None
        total = 0.98 * total + 0.02 * losses.detach()
        if step % 250 == 0:
            click.echo(f"step {step}: losses {total.numpy().round(4)}")
    layers = {
        name: torch.vstack([matrix.T, *([biases[name]] if name in biases else [])])
        for name, matrix in weights.items()
    }
    return PageNetwork(corpus.categories, {name: matrix.detach().numpy() for name, matrix in layers.items()})


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--out", type=Path, default=PRETRAINED)
@click.option("--steps", default=35_000, help="Training does about fifteen a second. More would help.")
@click.option("--seed", default=0)
@click.option("--resume", is_flag=True, help="Start from the shipped weights.")
def main(data, out, steps, seed, resume):
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    corpus = Corpus(data)
    corpus.rng = np.random.default_rng(seed)
    layers = first_layers(len(corpus.categories))
    if resume:
        layers = {name: torch.tensor(matrix) for name, matrix in pretrained().layers.items()}
    reported = [name for name in corpus.categories if name not in (OTHER, STRAY)]
    train(corpus, PAGE_SHARES, layers, steps).save(out, reported)
    record(out, "make ink-weights", seed)


if __name__ == "__main__":
    main()
