"""Train the diagram network: the page network, taught further on real and generated diagrams.

It needs what pretrain_page.py needs, and traces the real pages with the shipped network for pen marks.
"""

from pathlib import Path

import click
import numpy as np
import torch
from corpus import DATA
from page_corpus import Corpus
from pretrain_page import train
from processes import Process
from real_pages import DIAGRAMS, real_pages
from real_strokes import traced_page

from sketchdet_native.ink.page.network import (
    DIAGRAM_WEIGHTS,
    OTHER,
    PRETRAINED,
    STRAY,
    layer_shapes,
    pretrained,
)
from sketchdet_native.ink.results import ARROW, DIAGRAM_CATEGORIES, FRAME, SYMBOL, TEXT
from sketchdet_native.ink.training.pages import CATEGORY, OBJECT, Page
from sketchdet_native.sketch.reading.pen_marks import WEIGHTS
from training.manifest import record

# The probability of each kind of page. Real pages are the largest, so they give half of all strokes.
PAGE_SHARES = {
    "real": 0.15,
    "process": 0.04,
    "bare process": 0.035,
    "scanned process": 0.04,
    "diagram": 0.2,
    "scan": 0.04,
    "bare": 0.04,
    "single": 0.335,
    "scene": 0.09,
    "board": 0.03,
}
# Traced lines come in many pieces, so information must cross more links than it does between pen strokes.
NEW_BLOCKS = 2
TRACINGS_PER_PAGE = 5  # Each real page is traced this many times, a little differently.
MIN_EXCERPT_STROKES = 200  # A real page is learned in excerpts.
MAX_EXCERPT_STROKES = 700
LEARNING_RATE_SHARE = 0.6  # A share of the rates with which the page network was trained.


class DiagramCorpus(Corpus):
    def __init__(self, data, diagrams, rng):
        super().__init__(data)
        self.rng, self.categories = rng, [*self.categories, FRAME, SYMBOL]
        self.traced = [
            traced_page(page, self.categories, rng)
            for page in real_pages(diagrams)
            for _ in range(TRACINGS_PER_PAGE)
        ]

    def page_of(self, kind):
        makers = {
            "process": self.process,
            "bare process": lambda: self.process(is_bare=True),
            "scanned process": lambda: self.scanned(self.process()),
        }
        if kind in makers:
            return self._pooled(kind, 0.25, makers[kind]).distorted(self.rng.uniform(0, 0.05), self.rng)
        return self.excerpt() if kind == "real" else super().page_of(kind)

    def process(self, is_bare=False):
        return self._page(Process(self.rng, self.rng.choice([0, 0, 0.5, 0.9]), is_bare).things)

    def excerpt(self):
        """The objects around a random point of a real page, flipped at random, and with some left out."""
        rng = self.rng
        strokes, labels = self.traced[rng.integers(len(self.traced))]
        count, places = len(labels), strokes.points[strokes.starts] @ (1, 1j)
        objects = np.where(labels[:, OBJECT] < 0, -1 - np.arange(count), labels[:, OBJECT])
        objects = np.unique(objects, return_inverse=True)[1]
        is_text = labels[:, CATEGORY] == self.categories.index(TEXT)
        distances = np.abs(places - rng.choice(places[~is_text]))
        distances = (np.bincount(objects, distances) / np.bincount(objects))[objects]
        is_dropped = rng.random(count)[objects] < np.where(is_text, rng.choice([0, 0.4, 0.8]), 0.02)
        distances[is_dropped] = np.inf
        reach = np.sort(distances)[min(rng.integers(MIN_EXCERPT_STROKES, MAX_EXCERPT_STROKES), count - 1)]
        kept = np.flatnonzero((distances <= reach) & ~is_dropped)
        turn = np.diag([rng.choice([1, -1]), rng.choice([1, -1], p=[0.65, 0.35])])
        matrix = np.c_[turn[:: -1 if rng.random() < 0.2 else 1], [0, 0]]
        page = Page(strokes.moved(kept, np.tile(matrix, (len(kept), 1, 1))), labels[kept])
        return page.distorted(rng.uniform(0, 0.06), rng)

    def allowed(self):
        """The last row is for the strokes without a label."""
        unlabelled = np.isin(self.categories, [OTHER, STRAY, ARROW, FRAME])
        return np.vstack([super().allowed(), unlabelled])


def first_layers(categories):
    """The starting weights: the page network's, with new blocks and categories added.

    The new blocks have small weights, and a new category starts as a less likely copy of "box".
    """
    start = pretrained()
    layers, last = dict(start.layers), start.blocks + NEW_BLOCKS
    for name in ("ends", "link"):
        layers[f"{last}.{name}"] = layers.pop(f"{start.blocks}.{name}")
    head = layers["categories"]
    new = head[:, [start.categories.index("box")] * (len(categories) - len(start.categories))]
    new[-1] -= 2
    layers["categories"] = np.c_[head, new]
    return {
        name: torch.tensor(layers[name]) if name in layers else 0.2 * torch.randn(shape) / shape[0] ** 0.5
        for name, shape in layer_shapes(len(head) - 1, last, len(categories)).items()
    }


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--diagrams", type=click.Path(file_okay=False, path_type=Path), default=DIAGRAMS)
@click.option("--out", type=Path, default=DIAGRAM_WEIGHTS)
@click.option("--steps", default=16_000, help="Training does about fifteen a second.")
@click.option("--seed", default=0)
def main(data, diagrams, out, steps, seed):
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    corpus = DiagramCorpus(data, diagrams, np.random.default_rng(seed))
    network = train(corpus, PAGE_SHARES, first_layers(corpus.categories), steps, LEARNING_RATE_SHARE)
    network.save(out, DIAGRAM_CATEGORIES)
    record(out, "make ink-picture-weights", seed, reads=[PRETRAINED, WEIGHTS])


if __name__ == "__main__":
    main()
