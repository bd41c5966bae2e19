"""Make the doodles, diagrams and writing that users' training learns against.

The real doodles are of every other SPG category, so that the rest can measure how it serves a new one.
"""

from pathlib import Path

import click
import cv2
import numpy as np
from corpus import DATA, pretraining_categories
from page_corpus import Corpus

from sketchdet_native.ink.training.background import KIND, PAGES, VERSION
from sketchdet_native.ink.training.pages import Page, fitted
from sketchdet_native.io import storage
from training.manifest import record

DIAGRAMS, DOODLES = 90, {"other": 900, "paper": 200, "real": 1000}
DIAGRAM_UNITS, DOODLE_UNITS = 1500, 250  # Across a page, whose points are stored as whole numbers.


def coarse(page: Page, units):
    """The strokes, to within one unit."""
    strokes = page.strokes._replace(points=np.rint(fitted(page.strokes.points) * units).astype(np.int32))
    for index in range(len(page.labels)):
        stroke = strokes.stroke(index)
        # By halves, since OpenCV takes a stroke that ends where it starts for a polygon.
        halves = np.array_split(stroke, min(2, len(stroke)))
        yield np.concatenate([cv2.approxPolyDP(half, 1, False)[:, 0] for half in halves])


@click.command(help=__doc__)
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), default=DATA)
@click.option("--out", type=Path, default=PAGES)
def main(data, out):
    corpus = Corpus(data, pretraining_categories(data))
    pages = [(corpus.diagram(), DIAGRAM_UNITS) for _ in range(DIAGRAMS)]
    pages += [
        (corpus.new_doodle(kind), DOODLE_UNITS) for kind, count in DOODLES.items() for _ in range(count)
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
