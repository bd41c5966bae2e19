"""`sketchdet parts`: how a sketch is read and cut into parts."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..sketch import PartTree, Sketch


@click.command("parts")
@click.argument("path", metavar="SKETCH")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PICTURE",
    help="Where to draw the parts. Default: NAME.parts.png in this folder, or nowhere with --json.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON in place of the table.")
@click.option("--rigid", is_flag=True, help="Show the edges that the exact matcher is taught by a crop.")
def command(path: str, out: Path | None, as_json: bool, rigid: bool) -> None:
    """Show what a detector takes from SKETCH: a drawing, a crop or a saved detector.

    A drawing is shown cut into parts, joints and segments. A crop is shown with the edges that are matched.
    """
    from ..sketch import decompose

    sketch, rigid = _read(path, rigid)
    if out is None and not as_json:
        out = Path(f"{Path(path).stem}.parts.png")
    if out is not None and out.exists() and out.samefile(path):
        raise click.UsageError(f"--out: {out} is the sketch itself")
    if rigid and sketch.example:
        _show_edges(path, sketch, out, as_json)
        return
    tree = decompose(sketch)
    if out is not None:
        _write_picture(tree, out)
    if as_json:
        click.echo(json.dumps({"sketch": path, **_record(sketch, tree)}))
        return
    click.echo(f"{'part':>4}  {'parent':>6}  {'joint x':>9}  {'joint y':>9}  {'segments':>8}")
    for index, part in enumerate(tree.parts):
        count = sum(segment.part == index for segment in tree.segments)
        parent = part.parent if index else "-"
        click.echo(f"{index:>4}  {parent:>6}  {part.joint[0]:>9.4g}  {part.joint[1]:>9.4g}  {count:>8}")
    click.echo(f"drawn in {out}")


def _read(path: str, rigid: bool) -> tuple["Sketch", bool]:
    """The sketch, and whether to show it as the exact matcher sees it, which is always so for a photo."""
    from ..detect.detector_file import load_detector
    from ..sketch import as_example, as_sketch
    from .sketch_arguments import is_saved_detector

    if is_saved_detector(path):
        sketches, options = load_detector(path)
        first, *others = (sketch for alternatives in sketches.values() for sketch in alternatives)
        if others:
            click.echo(f"{path} holds {len(others) + 1} sketches; this is the first", err=True)
        return first, rigid or options["rigid"]
    if not rigid:
        try:
            return as_sketch(path), False
        except InputError as refusal:
            if "photo" not in str(refusal).removeprefix(path):
                raise
    return as_example(path), True


def _show_edges(path: str, sketch: "Sketch", out: Path | None, as_json: bool) -> None:
    from PIL import Image

    from ..detect.exact.teach import Taught
    from ..detect.options import POSE_DEFAULTS, checked_poses
    from ..io.output import save_picture
    from ..sketch.example.diagram import draw_edges

    taught = Taught(path, sketch, checked_poses(POSE_DEFAULTS, True), "python")
    taught.check()
    points, spans = taught.outline.contours
    if out is not None:
        assert sketch.example is not None
        save_picture(Image.fromarray(draw_edges(sketch.example)), out)
    if as_json:
        edges = [points[first:end].round(2).tolist() for first, end, _ in spans]
        click.echo(json.dumps({"sketch": path, "box": sketch.box, "origin": sketch.origin, "edges": edges}))
    else:
        click.echo(
            f"{len(spans)} edges, with the origin at ({sketch.origin[0]:.1f}, {sketch.origin[1]:.1f}); "
            f"drawn in {out}"
        )


def _write_picture(tree: "PartTree", out: Path) -> None:
    from PIL import Image

    from ..io.output import save_picture
    from ..sketch.decomposition.diagram import draw_parts

    save_picture(Image.fromarray(draw_parts(tree)), out)


def _record(sketch: "Sketch", tree: "PartTree") -> dict[str, Any]:
    return {
        "box": sketch.box,
        "origin": sketch.origin,
        "parts": [{"parent": part.parent, "joint": part.joint.tolist()} for part in tree.parts],
        "segments": [
            {
                "contour": segment.contour,
                "part": segment.part,
                "outer": segment.outer,
                "points": segment.points.tolist(),
            }
            for segment in tree.segments
        ],
        "pairs": tree.pairs,
    }
