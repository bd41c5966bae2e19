"""`sketchdet ink train`: learn a category from drawings, or many from whole pages."""

from pathlib import Path
from typing import Any

import click

from ..errors import OptionError
from .ink_files import Inputs, files_argument


@click.command("train")
@files_argument
@click.option(
    "--out",
    "-o",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MODEL",
    help="The file to write.",
)
@click.option(
    "--category", help="What the drawings show, or which objects to learn. Default: what the files say."
)
@click.option("--background", multiple=True, metavar="FILE", help="Drawings of other things. Repeatable.")
@click.option(
    "--pages", is_flag=True, help="Learn all the files' categories, as a recogniser for `ink read`."
)
@click.option(
    "--effort",
    type=click.Choice(["fast", "balanced", "thorough"]),
    default="fast",
    show_default=True,
    help="How long to train.",
)
@click.option("--paper", is_flag=True, help="Train the plain model of Sadovnik and Chen (2011).")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The random seed.")
def train(
    files: tuple[str, ...],
    out: Path,
    category: str | None,
    background: tuple[str, ...],
    pages: bool,
    paper: bool,
    **options: Any,
) -> None:
    """Learn a category from drawings of one object each, or all categories from labelled pages.

    Part names, which a plain shape does not need, are the "parts" of Quick, Draw! lines, or the group names
    or stroke colours of SVG files. A page's labels are its "objects", or InkML's traceGroups. Such pages
    give a recogniser, unless --category picks one kind of object from them.
    """
    from ..ink import InkModel, InkRecognizer, InkSettings, model
    from ..ink.page import network
    from ..ink.training.examples import check_labels
    from ..io.files import locate
    from ..io.output import check_replaceable, is_replaceable
    from ..io.storage import saved_kind

    inputs, others = Inputs(files), Inputs(background)
    for group in (inputs, others):
        group.protect(out, "--out")
    if not is_replaceable(out, saved_kind(network.KIND)):
        check_replaceable(out, saved_kind(model.KIND))
    sources = list(inputs.strictly())
    drawings, clutter = (
        [source.drawing for source in sources],
        [source.drawing for source in others.strictly()],
    )
    has_objects = any(drawing.objects for drawing in drawings)
    if pages or (has_objects and not category and not all(drawing.parts for drawing in drawings)):
        if category or paper:
            raise OptionError("--category and --paper are for one category's model, not for whole pages")
        check_replaceable(out, saved_kind(network.KIND))
        unlabelled = [type(drawing)(drawing.strokes) for drawing in clutter]
        recognizer = InkRecognizer.train(drawings + unlabelled, progress=True, **options)
        recognizer.save(out)
        click.echo(
            f"{out}: from {len(drawings)} pages, with the categories {'; '.join(recognizer.categories)}"
        )
        return
    check_replaceable(out, saved_kind(model.KIND))
    for source in sources if any(drawing.parts for drawing in drawings) and not has_objects else ():
        with locate(source.place):
            check_labels(source.drawing)
    settings = InkSettings.PAPER if paper else None
    trained = InkModel.train(
        drawings, category=category, background=clutter, settings=settings, progress=True, **options
    )
    trained.save(out)
    click.echo(
        f"{out}: {trained.category}, from {len(drawings)} drawings, with the parts {'; '.join(trained.parts)}"
    )
