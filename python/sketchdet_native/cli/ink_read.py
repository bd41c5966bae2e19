"""`sketchdet ink read`: say what is on each page."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import OptionError
from .detect_report import printable
from .ink_files import Inputs, files_argument, min_score_option, open_model

if TYPE_CHECKING:
    from ..ink import InkModel, InkRecognizer

DEFAULT_RECOGNIZER = "whiteboard"
STANDARD_OUTPUT = Path("-")
OUTPUT = click.Path(path_type=Path)


@click.command("read")
@files_argument
@min_score_option
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print JSON even if --mermaid prints. It is otherwise the default.",
)
@click.option("--svg", type=OUTPUT, help="Draw the pages, coloured by category.")
@click.option("--tidy", type=OUTPUT, help="Draw the pages with clean shapes and arrows.")
@click.option("--drawio", type=OUTPUT, help="Write the diagrams as files for draw.io.")
@click.option("--excalidraw", type=OUTPUT, help="Write the diagrams as files for Excalidraw.")
@click.option(
    "--mermaid",
    type=OUTPUT,
    is_flag=False,
    flag_value=STANDARD_OUTPUT,
    metavar="[PATH]",
    help="Write the diagrams as Mermaid graphs, or print them.",
)
def read(
    files: tuple[str, ...],
    min_score: float,
    as_json: bool,
    svg: Path | None,
    tidy: Path | None,
    drawio: Path | None,
    excalidraw: Path | None,
    mermaid: Path | None,
) -> None:
    """Say what is on each page: shapes, arrows, writing and doodles. Prints a line of JSON for each.

    At a terminal, a run that writes files prints only the counts, unless you give --json.

    Before the files you may name what to read with: `diagram`, `doodles`, `whiteboard` (both, the default),
    a recogniser that `ink train --pages` wrote, or one or more models.

    A PATH that ends in .svg, .drawio, .excalidraw or .mmd is the file for a single page. Any other is a
    folder.
    """
    from ..ink.diagram import to_drawio, to_excalidraw, to_mermaid, to_tidy_svg
    from ..ink.diagram.drawio import DRAWIO
    from ..ink.diagram.excalidraw import EXCALIDRAW
    from ..ink.diagram.mermaid import MERMAID
    from ..ink.export import objects_to_svg, to_json
    from ..io.output import OWN_PICTURE

    count = next((index for index, name in enumerate(files) if not _is_reader(name)), len(files))
    if count == len(files):
        raise OptionError("FILE: name at least one page to read")
    if svg and svg == tidy and svg.suffix.lower() == ".svg":
        raise OptionError(f"--tidy: {tidy} is also the file for --svg")
    recognizer, inputs = _open_recognizer(files[:count]), Inputs(files[count:], files[:count], pictures=True)
    # A person who asks for files has no use for a screenful of JSON.
    is_brief = any((svg, tidy, drawio, excalidraw, mermaid)) and sys.stdout.isatty()
    as_json = as_json or not (is_brief or mermaid == STANDARD_OUTPUT)
    for source in inputs.leniently(as_json):
        objects = recognizer.detect(source.drawing, min_score=min_score)
        if as_json:
            click.echo(json.dumps({**source.record, "objects": to_json(objects)}))
        elif mermaid != STANDARD_OUTPUT:
            counts = Counter(printable(found.category) for found in objects)
            click.echo(", ".join(f"{number} {category}" for category, number in counts.items()) or "nothing")
        if svg:
            picture = objects_to_svg(source.drawing, objects, recognizer.categories)
            inputs.write(svg, "--svg", source, ".svg", OWN_PICTURE, picture)
        if tidy:
            inputs.write(
                tidy, "--tidy", source, ".tidy.svg", OWN_PICTURE, to_tidy_svg(source.drawing, objects)
            )
        if drawio:
            text = to_drawio(source.drawing, objects)
            inputs.write(drawio, "--drawio", source, ".drawio", DRAWIO, text.encode())
        if excalidraw:
            text = to_excalidraw(source.drawing, objects)
            inputs.write(excalidraw, "--excalidraw", source, ".excalidraw", EXCALIDRAW, text.encode())
        if mermaid == STANDARD_OUTPUT:
            click.echo(to_mermaid(objects), nl=False)
        elif mermaid:
            inputs.write(mermaid, "--mermaid", source, ".mmd", MERMAID, to_mermaid(objects).encode())
    inputs.exit()


def _is_saved(name: str, kind: str) -> bool:
    from ..io.output import is_replaceable
    from ..io.storage import saved_kind

    return Path(name).is_file() and Path(name).stat().st_size > 0 and is_replaceable(name, saved_kind(kind))


def _is_reader(name: str) -> bool:
    """Whether a command-line argument names a recogniser or a model, and not a page to read."""
    from ..ink import InkModel, InkRecognizer, model
    from ..ink.page import network

    return (
        name in (*InkRecognizer.builtin_names(), *InkModel.builtin_names())
        or Path(name).suffix in (model.SUFFIX, network.SUFFIX)
        or any(_is_saved(name, kind) for kind in (model.KIND, network.KIND))
    )


def _open_recognizer(names: tuple[str, ...]) -> "InkRecognizer":
    from ..ink import InkRecognizer
    from ..ink.page import network

    def open_one(name: str) -> "InkModel | InkRecognizer":
        if name in InkRecognizer.builtin_names():
            return InkRecognizer.builtin(name)
        if Path(name).suffix == network.SUFFIX or _is_saved(name, network.KIND):
            return InkRecognizer.load(name)
        return open_model(name)

    return InkRecognizer(map(open_one, names or [DEFAULT_RECOGNIZER]))
