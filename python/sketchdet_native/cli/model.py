"""`sketchdet model`: makes a detector file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .detector_options import detector_options
from .sketch_arguments import build_detector, is_saved_detector

if TYPE_CHECKING:
    from ..detect.detector import Detector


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
@click.option(
    "--refine",
    metavar="COCO.json",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Learn from the detector's mistakes on these fully annotated images.",
)
@click.option(
    "--images",
    metavar="FOLDER",
    help="Where --refine's images are.  [default: images/ beside the file, or its folder]",
)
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
    refine: Path | None,
    images: str | None,
    **options: Any,
) -> None:
    """Save a detector made from sketches of one object, or from an example photo of it.

    A SKETCH may also be a saved detector, for --refine to improve.
    """
    import numpy as np

    from ..detect.detector import Detector
    from ..io.photo import read_oriented
    from ..sketch import Sketch, as_example, as_kind
    from ..world import Plane

    if bool(sketches) == bool(example):
        raise click.UsageError("give either SKETCH files or --example PHOTO")
    if not example and (mask, box, ignore) != (None, None, None):
        raise click.UsageError("--mask, --box and --ignore go with --example")
    if example and ((mask is not None and box is not None) or typical or filled is not None):
        raise click.UsageError(
            "--example takes either --mask or --box, and not --typical, --filled or --lines"
        )
    inputs = [Path(path) for path in (*sketches, *example, mask, ignore, refine) if path is not None]
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise click.UsageError(f"--out: {out} is one of the inputs")

    if images is not None and refine is None:
        raise click.UsageError("--images goes with --refine")
    if any(map(is_saved_detector, sketches)):
        if typical or filled is not None or origin is not None:
            raise click.UsageError("a saved detector takes no --typical, --filled, --lines or --origin")
        named = [path if label is None else f"{label}={path}" for path in sketches]
        return _save(build_detector(named, options)[0], refine, images, out)

    if example:
        plane = None if options["plane"] is None or (mask or box) is None else Plane.load(options["plane"])
        chosen = [Sketch.from_example(example, mask=mask, box=box, ignore=ignore, plane=plane)]
        if plane and origin:  # The origin is in the photo's pixels, but the sketch is in the top view's.
            pixels = read_oriented(example[0]).points_under(plane.orientation, np.array([origin]))
            origin = tuple(plane.top_view.from_photo(pixels)[0])
    else:
        sources = [path if filled is None else Sketch.from_picture(path, filled=filled) for path in sketches]
        chosen = (
            [Sketch.typical(sources)]
            if typical
            else list(map(as_example if options["rigid"] else as_kind, sources))
        )
    if origin is not None:
        chosen = [sketch.with_origin(*origin) for sketch in chosen]
    label = label or inputs[0].stem
    return _save(Detector({label: chosen}, **options), refine, images, out)


def _save(detector: "Detector", truth: Path | None, images: str | None, out: Path) -> None:
    """Saves the detector, after it has learned from the COCO annotations `truth` if there are any."""
    if truth is not None:
        from ..evaluation.refining import refined_on
        from ..evaluation.suite import read_suite

        beside = truth.parent / "images"
        folder = Path(images) if images is not None else beside if beside.is_dir() else truth.parent
        suite = read_suite(truth.parent, truth=truth.name, images=folder.absolute())
        detector, missed, false = refined_on(detector, suite)
        click.echo(
            f"learned from {missed} missed objects and {false} false detections in {len(suite.photos)} images"
        )
    detector.save(out)
    click.echo(f"saved {', '.join(map(repr, detector.labels))} in {out}")
