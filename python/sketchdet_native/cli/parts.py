"""`sketchdet parts`: how a sketch is read and cut into parts."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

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
def command(path: str, out: Path | None, as_json: bool) -> None:
    """Draw the parts, joints and segments that SKETCH is cut into."""
    from ..sketch import as_sketch, decompose

    sketch = as_sketch(path)
    tree = decompose(sketch)
    if out is None and not as_json:
        out = Path(f"{Path(path).stem}.parts.png")
    if out is not None:
        if out.exists() and out.samefile(path):
            raise click.UsageError(f"--out: {out} is the sketch itself")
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
            {"contour": each.contour, "part": each.part, "outer": each.outer, "points": each.points.tolist()}
            for each in tree.segments
        ],
        "pairs": tree.pairs,
    }
