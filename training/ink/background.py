"""Builds background.zip: the doodles, diagrams and writing that users' training takes as negative examples.

Its real doodles come from only every second SPG category, so that the others can stand for new categories in
the benchmarks.
"""

from pathlib import Path

import click
import numpy as np
from corpus import DATA, pretraining_categories
from page_corpus import Corpus

from sketchdet_native.ink.diagram.geometry import simplify_line
from sketchdet_native.ink.training.background import KIND, PAGES, VERSION
from sketchdet_native.ink.training.pages import Page, fitted
from sketchdet_native.io import storage
from training.manifest import record

DIAGRAM_COUNT = 90
DOODLE_COUNTS = {"other": 900, "paper": 200, "real": 1000}  # By kind: see `Corpus.doodle`.
# Points are stored as whole numbers, on a page that is this many units across.
DIAGRAM_UNITS = 1500
DOODLE_UNITS = 250


def coarse(page: Page, units):
    """The page's strokes, scaled to `units` across, rounded, and simplified to within one unit."""
    strokes = page.strokes._replace(points=np.rint(fitted(page.strokes.points) * units).astype(np.int32))
    for index in range(len(page.labels)):
        yield simplify_line(strokes.stroke(index), 1)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--out", type=Path, default=PAGES)
def main(data, out):
    corpus = Corpus(data, pretraining_categories(data))
    pages = [(corpus.diagram(), DIAGRAM_UNITS) for _ in range(DIAGRAM_COUNT)]
    pages += [
        (corpus.new_doodle(kind), DOODLE_UNITS) for kind, count in DOODLE_COUNTS.items() for _ in range(count)
    ]
    strokes = [stroke for page, units in pages for stroke in coarse(page, units)]
    arrays = {
        "steps": np.diff(np.concatenate(strokes), axis=0, prepend=0),
        "points_per_stroke": [len(stroke) for stroke in strokes],
        "strokes_per_page": [len(page.labels) for page, _ in pages],
        "labels": np.concatenate([page.labels for page, _ in pages]),
    }
    storage.save(out, KIND, VERSION, {}, {key: np.asarray(array, np.int16) for key, array in arrays.items()})
    record(out, "make ink-weights", seed=0)


if __name__ == "__main__":
    main()
