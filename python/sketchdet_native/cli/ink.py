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
from .ink_files import Inputs, Source, also_option, files_argument, json_option, open_model

if TYPE_CHECKING:
    from ..ink import InkModel, InkObject

svg_option = click.option(
    "--svg",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Draw them, coloured by part.",
)


@click.group("ink")
def command() -> None:
    """Name the parts of pen drawings, and find objects in them.

    MODEL is a built-in name (see `ink models`) or a file that `ink train` wrote. FILE is a Quick, Draw!, SVG,
    InkML or DXF file, or a folder of them.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are too small to share out.


command.add_command(evaluate)


@command.command()
def models() -> None:
    """List the built-in models and their parts."""
    from ..ink import InkModel

    for name in InkModel.builtin_names():
        click.echo(f"{name:<16} {'; '.join(InkModel.builtin(name).parts)}")


@command.command()
@files_argument
@click.option("--out", "-o", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="MODEL")
@click.option("--category", help="What the drawings show. Default: what their files say.")
@click.option("--background", multiple=True, metavar="FILE", help="Drawings of other things. Repeatable.")
@click.option(
    "--effort", type=click.Choice(["fast", "balanced", "thorough"]), default="fast", show_default=True
)
@click.option("--paper", is_flag=True, help="Train the plain model of Sadovnik and Chen.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def train(
    files: tuple[str, ...], out: Path, background: tuple[str, ...], paper: bool, **options: Any
) -> None:
    """Learn a category from labelled drawings of one object each.

    Labels are the "parts" of Quick, Draw! lines, or the group names or stroke colours of SVG files.
    """
    from ..ink import InkModel, InkSettings
    from ..ink.examples import check_labels
    from ..ink.model import KIND
    from ..io.files import locate
    from ..io.output import check_replaceable
    from ..io.storage import saved_kind

    inputs, others = Inputs(files), Inputs(background)
    for each in (inputs, others):
        each.protect(out, "--out")
    check_replaceable(out, saved_kind(KIND))
    drawings = []
    for source in inputs.strictly():
        with locate(source.place):
            check_labels(source.drawing)
        drawings.append(source.drawing)
    clutter = [source.drawing for source in others.strictly()]
    model = InkModel.train(
        drawings, background=clutter, settings=InkSettings.PAPER if paper else None, **options
    )
    model.save(out)
    click.echo(
        f"{out}: {model.category}, from {len(drawings)} drawings, with the parts {'; '.join(model.parts)}"
    )


@command.command()
@click.argument("model")
@files_argument
@json_option
@svg_option
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write them as labelled Quick, Draw! lines.",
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
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.5, show_default=True, metavar="0..1")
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

    The table lists the objects, best first. --json gives a line for every drawing in the order of the input,
    or with --top for the best drawings in the order of their rank.
    """
    from ..ink.export import to_record

    finders, inputs = [open_model(name) for name in (model, *also)], Inputs(files, [model, *also])
    results: Iterable[Found] = _search(finders, inputs.leniently(as_json), min_score)
    rows = []
    with ExitStack() as stack:
        write = _line_writer(stack, inputs, extract, "--extract")
        if top:
            results = heapq.nlargest(
                top, (each for each in results if each.objects), lambda each: each.objects[0].score
            )
        for source, objects in results:
            if as_json:
                click.echo(json.dumps({**source.record, "objects": [each.to_json() for each in objects]}))
            else:
                rows += [(each.score, _row(source, each)) for each in objects]
            for each in objects if extract else ():
                write(to_record(each.extract(source.drawing)))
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
        objects = [each for finder in finders for each in finder.detect(source.drawing, min_score=min_score)]
        yield Found(source, sorted(objects, key=lambda each: -each.score))


def _row(source: Source, found: "InkObject") -> str:
    box = " ".join(f"{edge:>6.4g}" for edge in found.box)
    return f"{found.score:.3f}  {found.category:<12}  {len(found.strokes):>7}  {box}  {source.place}"


def _draw_objects(inputs: Inputs, folder: Path, found: Found, finders: list["InkModel"]) -> None:
    def title(category: str, part: str) -> str:
        return f"{category}: {part}" if len(finders) > 1 else part

    drawing = found.source.drawing
    named = [
        (stroke, title(each.category, span.name))
        for each in found.objects
        for stroke, span in zip(each.extract(drawing).strokes, each.parts, strict=True)
    ]
    taken = {index for each in found.objects for index in each.strokes}
    legend = list(dict.fromkeys(title(finder.category, part) for finder in finders for part in finder.parts))
    others = [stroke for index, stroke in enumerate(drawing.strokes) if index not in taken]
    inputs.draw(folder, found.source, named, legend, others)


def _line_writer(
    stack: ExitStack, inputs: Inputs, path: Path | None, option: str
) -> Callable[[dict[str, Any]], object]:
    """A function that adds a record to the file, which appears once `stack` closes."""
    from ..ink.export import LABELLED_LINES
    from ..io.output import write_atomically

    if path is None:
        return lambda _: None
    inputs.protect(path, option)
    file = stack.enter_context(write_atomically(path, LABELLED_LINES))
    return lambda record: file.write(json.dumps(record).encode() + b"\n")
