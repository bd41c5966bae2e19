"""CPU time of the ink model on one thread, compiled and uncompiled side by side.

OPENBLAS_NUM_THREADS=1 python bench/ink_speed.py ../shared/data/ink
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np

import sketchdet_native
from sketchdet_native import Drawing, InkModel, InkRecognizer, read_drawings
from sketchdet_native.evaluation.ink import overlay
from sketchdet_native.ink import InkSettings
from sketchdet_native.ink.loops import shape

IS_COMPILED = not shape.__file__.endswith(".py")
SAMPLES = 4 if IS_COMPILED else 1  # The uncompiled build takes too long for more.


def timed(function, *arguments, **options):
    """The result, and the least CPU time in milliseconds."""
    times = []
    for _ in range(3 if IS_COMPILED else 1):
        start = time.process_time()
        result = function(*arguments, **options)
        times.append(1000 * (time.process_time() - start))
    return result, min(times)


def measure(data):
    """Milliseconds by task, and one answer by which to check that both builds do the same."""
    categories = [path.name.split(".")[0] for path in sorted(data.glob("parts/*.valid.ndjson"))]
    drawings = [
        drawing for name in categories for drawing in read_drawings(data / f"parts/{name}.valid.ndjson")
    ]
    pages = [page for page in overlay(drawings, "face", 1000, sizes=(0.3, 1.0)) if len(page.strokes) == 100]
    models = [InkModel.builtin(f"spg/{name}") for name in categories]
    times = {"label a drawing": np.mean([timed(models[0].label, drawing)[1] for drawing in drawings[:20]])}
    runs = [
        timed(model.detect, page)[1]
        for model in models[:: 1 if IS_COMPILED else 7]
        for page in pages[:SAMPLES]
    ]
    times["detect, 100 strokes"] = np.mean(runs)
    times["detect, 100 strokes, 95th percentile"] = np.percentile(runs, 95)
    doodles = InkRecognizer.builtin("doodles")
    times["all 24 categories, 100 strokes"] = np.mean(
        [timed(doodles.detect, page)[1] for page in pages[:SAMPLES]]
    )
    face = InkModel.builtin("spg/face")
    for count in (10, 100) if IS_COMPILED else (10,):
        for title, step in {"side by side": 1.0, "in one heap": 0.01}.items():
            tiles = [(pages[n % len(pages)], step * np.array(divmod(n, 10))) for n in range(count)]
            page = Drawing([stroke + shift for tile, shift in tiles for stroke in tile.strokes])
            times[f"detect, {100 * count:,} strokes {title}"] = timed(face.detect, page)[1]
    sets = [read_drawings(data / f"parts/{name}.train.ndjson")[:60] for name in categories[:1]]
    if IS_COMPILED:
        times["train on 60 drawings"] = timed(InkModel.train, sets[0])[1]
    paper, times["train on 60 drawings, paper"] = timed(InkModel.train, sets[0], settings=InkSettings.PAPER)
    times["detect, 100 strokes, paper"] = np.mean([timed(paper.detect, page)[1] for page in pages[:SAMPLES]])
    best = face.detect(pages[0], min_score=0)[0]
    return times, [round(best.score, 3), list(best.strokes)]


def measure_uncompiled(data):
    """Runs this script on a copy of the package that has no extension modules."""
    with tempfile.TemporaryDirectory() as folder:
        package = Path(sketchdet_native.__file__).parent
        shutil.copytree(package, Path(folder) / package.name, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
        command = [sys.executable, __file__, data, "--json"]
        return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": folder}))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Time only the build at hand, and print JSON.")
def main(data, as_json):
    times, answer = measure(data)
    if as_json:
        click.echo(json.dumps([times, answer]))
        return
    if not IS_COMPILED:
        raise click.ClickException("this build is not compiled, so there is nothing to compare")
    plain, plain_answer = measure_uncompiled(data)
    click.echo(f"{'ms':<42}{'compiled':>10}{'uncompiled':>12}")
    for task, compiled in times.items():
        click.echo(f"{task:<42}{compiled:>10.2f}" + (f"{plain[task]:>12.1f}" if task in plain else ""))
    click.echo(f"best face, as score and strokes: {answer} and {plain_answer}")


if __name__ == "__main__":
    main()
