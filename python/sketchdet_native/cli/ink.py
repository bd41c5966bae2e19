"""`sketchdet ink`: train ink models, name parts and find objects in pen drawings."""

import heapq
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .ink_eval import evaluate
from .ink_files import Inputs, Source, also_option, files_argument, json_option, min_score_option, open_model
from .ink_read import read
from .ink_train import train

if TYPE_CHECKING:
    from ..ink import InkModel, InkObject

svg_option = click.option(
    "--svg",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write an SVG picture of each drawing, coloured by part.",
)


@click.group("ink")
def command() -> None:
    """Read pages of ink, find objects in them, and name their parts.

    MODEL is a built-in name (see `ink models`) or a file that `ink train` wrote. FILE is a Quick, Draw!, SVG,
    InkML or DXF file, a scan or screenshot, or a folder.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are too small to gain from threads.


for subcommand in (read, train, evaluate):
    command.add_command(subcommand)


@command.command()
def models() -> None:
    """List the built-in models and their parts."""
    from ..ink import InkModel

    for name in InkModel.builtin_names():
        click.echo(f"{name:<16} {'; '.join(InkModel.builtin(name).parts)}")


@command.command()
@click.argument("model")
@files_argument
@json_option
@svg_option
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the drawings as labelled Quick, Draw! lines.",
)
def label(model: str, files: tuple[str, ...], as_json: bool, svg: Path | None, out: Path | None) -> None:
    """Name the part of every stroke, in drawings of one object each."""
    from ..ink.export import to_record

    namer, inputs = open_model(model), Inputs(files, [model])
    with ExitStack() as stack:
        write = _line_writer(stack, inputs, out, "--out")
        for source in inputs.leniently(as_json):
            drawing, names = source.drawing, namer.label(source.drawing)
            listed = "; ".join(name or "-" for name in names)
            click.echo(
                json.dumps({**source.record, "parts": names}) if as_json else f"{source.place}: {listed}"
            )
            if out:
                write(
                    {"word": namer.category} | to_record(drawing) | {"parts": [name or "" for name in names]}
                )
            if svg:
                pairs = list(zip(drawing.strokes, names, strict=True))
                named = [(stroke, name) for stroke, name in pairs if name]
                inputs.draw(svg, source, named, namer.parts, [stroke for stroke, name in pairs if not name])
    inputs.exit()


class Found(NamedTuple):
    source: Source
    objects: list["InkObject"]


@command.command()
@click.argument("model")
@files_argument
@also_option
@min_score_option
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep the N best drawings, best first.")
@json_option
@svg_option
@click.option(
    "--extract",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each object alone, as labelled Quick, Draw! lines.",
)
def detect(
    model: str,
    files: tuple[str, ...],
    also: tuple[str, ...],
    min_score: float,
    top: int | None,
    as_json: bool,
    svg: Path | None,
    extract: Path | None,
) -> None:
    """Find objects among other strokes, and rank the drawings that hold them.

    The table lists the objects, best first. --json prints a line for every drawing, in the order of the
    input. With --top, it prints only the best drawings, best first.
    """
    from ..ink.export import to_record

    finders, inputs = [open_model(name) for name in (model, *also)], Inputs(files, [model, *also])
    results: Iterable[Found] = _search(finders, inputs.leniently(as_json), min_score)
    rows = []
    with ExitStack() as stack:
        write = _line_writer(stack, inputs, extract, "--extract")
        if top:
            results = heapq.nlargest(
                top, (found for found in results if found.objects), lambda found: found.objects[0].score
            )
        for source, objects in results:
            if as_json:
                click.echo(json.dumps({**source.record, "objects": [found.to_json() for found in objects]}))
            else:
                rows += [(found.score, _row(source, found)) for found in objects]
            for found in objects if extract else ():
                write(to_record(found.extract(source.drawing)))
            if svg and objects:
                _draw_objects(inputs, svg, Found(source, objects), finders)
    if not as_json:
        lines = [row for _, row in sorted(rows, key=lambda row: -row[0])]
        click.echo(
            "\n".join([f"score  {'category':<12}  strokes  {'box':<27}  drawing", *lines])
            if rows
            else "nothing found"
        )
    inputs.exit()


def _search(finders: list["InkModel"], sources: Iterable[Source], min_score: float) -> Iterator[Found]:
    for source in sources:
        objects = [
            found for finder in finders for found in finder.detect(source.drawing, min_score=min_score)
        ]
        yield Found(source, sorted(objects, key=lambda found: -found.score))


def _row(source: Source, found: "InkObject") -> str:
    box = " ".join(f"{edge:>6.4g}" for edge in found.box)
    return f"{found.score:.3f}  {found.category:<12}  {len(found.strokes):>7}  {box}  {source.place}"


def _draw_objects(inputs: Inputs, folder: Path, found: Found, finders: list["InkModel"]) -> None:
    def title(category: str, part: str) -> str:
        return f"{category}: {part}" if len(finders) > 1 else part

    drawing = found.source.drawing
    named = [
        (stroke, title(ink_object.category, span.name))
        for ink_object in found.objects
        for stroke, span in zip(ink_object.extract(drawing).strokes, ink_object.parts, strict=True)
    ]
    taken = {index for ink_object in found.objects for index in ink_object.strokes}
    legend = list(dict.fromkeys(title(finder.category, part) for finder in finders for part in finder.parts))
    others = [stroke for index, stroke in enumerate(drawing.strokes) if index not in taken]
    inputs.draw(folder, found.source, named, legend, others)


def _line_writer(
    stack: ExitStack, inputs: Inputs, path: Path | None, option: str
) -> Callable[[dict[str, Any]], object]:
    """A function that writes one record as a JSON line. The file takes its name when `stack` closes."""
    from ..ink.export import LABELLED_LINES
    from ..io.output import write_atomically

    if path is None:
        return lambda _: None
    inputs.protect(path, option)
    file = stack.enter_context(write_atomically(path, LABELLED_LINES))
    return lambda record: file.write(json.dumps(record).encode() + b"\n")
