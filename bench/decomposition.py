"""Decomposes every sketch in a folder: a contact sheet, and the time from pixels to parts.

python bench/decomposition.py ../shared/data/silhouettes --out silhouettes.png
"""

import time
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image

from sketchdet_native.io.photo import PHOTO_SUFFIXES, read_pixels
from sketchdet_native.io.vector import is_vector_file, read_drawings
from sketchdet_native.sketch import as_sketch, decompose
from sketchdet_native.sketch.decomposition.diagram import draw_parts

TILE_PX = 200
COLUMNS = 15
REPEATS = 3  # Each step is timed this often, and the least time counts.


def timed(function, argument):
    """The result, and the least CPU time in milliseconds."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = function(argument)
        times.append(1000 * (time.process_time() - start))
    return result, min(times)


def tile(tree, title):
    picture = cv2.resize(draw_parts(tree, 2 * TILE_PX), (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)
    picture = np.pad(picture, ((14, 0), (0, 0), (0, 0)), constant_values=255)
    return cv2.putText(picture, title, (4, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="Where to write the contact sheet.")
def main(folder, out):
    cv2.setNumThreads(1)
    paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES or is_vector_file(p))
    if not paths:
        raise click.UsageError(f"{folder} holds no sketch")
    tiles, rows = [], []
    for path in paths:
        sketch, reading = timed(
            as_sketch, read_drawings(path)[0] if is_vector_file(path) else read_pixels(path)
        )
        tree, cutting = timed(decompose, sketch)
        tiles.append(tile(tree, path.stem))
        rows.append((len(tree.parts), len(tree.segments), reading, cutting, reading + cutting))
    print(f"{f'{len(paths)} sketches':16}{'10%':>8}{'median':>8}{'90%':>8}{'most':>8}")
    names = ("parts", "segments", "sketch, ms", "decompose, ms", "both, ms")
    for name, figures in zip(names, np.percentile(rows, (10, 50, 90, 100), axis=0).T, strict=True):
        print(f"{name:16}" + "".join(f"{figure:8.1f}" for figure in figures))
    if out:
        tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % COLUMNS)
        sheet = np.vstack([np.hstack(tiles[k : k + COLUMNS]) for k in range(0, len(tiles), COLUMNS)])
        Image.fromarray(sheet).save(out)


if __name__ == "__main__":
    main()
