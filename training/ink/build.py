"""Rebuild the built-in ink models: `python training/ink/build.py [NAME...]`. All randomness is seeded."""

from pathlib import Path

import click
from corpus import DATA, GENERATORS, corpus, spg_categories

from sketchdet_native.ink import InkModel
from sketchdet_native.ink.model import SUFFIX
from training.manifest import record

ROOT = Path(__file__).resolve().parents[2]
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--data", type=FOLDER, default=DATA, help="Holds parts/ and unlabelled/.")
@click.option("--out", type=FOLDER, default=ROOT / "python/sketchdet_native/ink/builtin")
@click.option("--effort", default="thorough")
def build(names, data, out, effort):
    for name in names or [*GENERATORS, *(f"spg/{category}" for category in spg_categories(data))]:
        drawings, background = corpus(data, name)
        path = out / f"{name}{SUFFIX}"
        path.parent.mkdir(parents=True, exist_ok=True)
        InkModel.train(drawings, background=background, effort=effort).save(path)
        record(path, f"make ink-weights INK_EFFORT={effort}", seed=0)
        click.echo(f"{name}: {len(drawings)} drawings, {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    build()
