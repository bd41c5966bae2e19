"""`sketchdet model`: makes a detector file."""

from pathlib import Path
from typing import Any

import click

from .detector_options import detector_options


@click.command("model")
@click.argument("sketches", metavar="[SKETCH]...", nargs=-1)
@click.option(
    "--out", "-o", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write."
)
@click.option(
    "--example",
    multiple=True,
    metavar="PHOTO",
    help="A crop, or a photo with --mask or --box. Further ones show what varies.",
)
@click.option("--mask", metavar="PICTURE", help="White on the example's object.")
@click.option("--box", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="Around the example's object.")
@click.option("--ignore", metavar="PICTURE", help="White on what varies in the example, such as glare.")
@click.option("--typical", is_flag=True, help="Keep only the most typical of the sketches.")
@click.option("--filled/--lines", default=None, help="Say whether pictures are silhouettes or line drawings.")
@click.option("--origin", type=float, nargs=2, metavar="X Y", help="The pick point, in the sketch's units.")
@click.option("--label", help="What detections are called. Default: the first file's name.")
@detector_options
def command(
    sketches: tuple[str, ...],
    out: Path,
    example: tuple[str, ...],
    ignore: str | None,
    mask: str | None,
    box: tuple[float, ...] | None,
    typical: bool,
    filled: bool | None,
    origin: tuple[float, float] | None,
    label: str | None,
    **options: Any,
) -> None:
    """Save a detector made from sketches of one object, or from an example photo of it."""
    import numpy as np

    from .. import Detector, Plane
    from ..io.photo import read_oriented
    from ..sketch import Sketch, as_example, as_sketch

    if bool(sketches) == bool(example):
        raise click.UsageError("give either SKETCH files or --example PHOTO")
    if not example and (mask, box, ignore) != (None, None, None):
        raise click.UsageError("--mask, --box and --ignore go with --example")
    if example and ((mask is not None and box is not None) or typical or filled is not None):
        raise click.UsageError(
            "--example takes either --mask or --box, and not --typical, --filled or --lines"
        )
    inputs = [Path(path) for path in (*sketches, *example, mask, ignore) if path is not None]
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise click.UsageError(f"--out: {out} is one of the inputs")

    if example:
        plane = None if options["plane"] is None or (mask or box) is None else Plane.load(options["plane"])
        chosen = [Sketch.from_example(example, mask=mask, box=box, ignore=ignore, plane=plane)]
        if plane and origin:  # It was read off the photo, but the sketch is of the top view.
            pixels = read_oriented(example[0]).points_under(plane.orientation, np.array([origin]))
            origin = tuple(plane.top_view.from_photo(pixels)[0])
    else:
        sources = [path if filled is None else Sketch.from_picture(path, filled=filled) for path in sketches]
        chosen = (
            [Sketch.typical(sources)]
            if typical
            else list(map(as_example if options["rigid"] else as_sketch, sources))
        )
    if origin is not None:
        chosen = [sketch.with_origin(*origin) for sketch in chosen]
    label = label or inputs[0].stem
    Detector({label: chosen}, **options).save(out)
    click.echo(f"saved {label!r} in {out}")
