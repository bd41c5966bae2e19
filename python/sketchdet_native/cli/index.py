"""`sketchdet index`: prepares a folder of photos for `sketchdet search`."""

import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from .detector_options import Command

if TYPE_CHECKING:
    from ..index import Changes, Index
    from ..io.files import FilePath

threads_option = click.option("--threads", type=click.IntRange(1), help="[default: the available cores]")


def semantic_options(command: Command) -> Command:
    flag = click.option(
        "--semantic", is_flag=True, help="Also store what each photo shows, as a pretrained model sees it."
    )
    model = click.option(
        "--model",
        metavar="NAME|FOLDER",
        help="The SigLIP or DINOv2 model for that.  [default: google/siglip-base-patch16-224]",
    )
    return flag(model(command))


@click.command("index")
@click.argument("folder")
@click.option("--out", "-o", required=True, metavar="INDEX", help="The file to make or bring up to date.")
@semantic_options
@click.option("--prune", is_flag=True, help="Also remove the photos of empty or unreadable folders.")
@threads_option
@click.option("--backend", default="native", metavar="native|python", show_default=True)
def command(folder: str, out: str, **options: Any) -> None:
    """Prepare the photos in and below a folder for searching.

    A rerun handles only new, changed and deleted files. A run that is stopped keeps what it has done.
    """
    changes = build_aloud(folder, out, **options).changes
    sys.exit(1 if changes and changes.errors else 0)


def build_aloud(
    folder: str, path: "FilePath", semantic: bool = False, model: str | None = None, **options: Any
) -> "Index":
    """Builds an index with progress on a terminal, a line for each bad file, and a summary."""
    from ..index import Index
    from ..pipeline import Tally
    from .detect_report import Report, printable
    from .left_out import report_left_out

    if options.get("threads"):
        os.environ["OMP_NUM_THREADS"] = str(options["threads"])  # PyTorch reads it when it is imported.
    tally, total = Tally(), 0

    def progress(changes: "Changes") -> None:
        nonlocal total
        total, tally.images = changes.to_do + changes.to_describe + changes.to_embed, tally.images + 1
        report.add({}, tally)

    with closing(Report("summary", [], lambda: total)) as report:
        index = Index.build(folder, path, semantic=model or semantic, progress=progress, **options)
    changes = index.changes
    assert changes
    for error in changes.errors:
        click.echo(f"Error: {printable(str(error))}", err=True)
    report_left_out(changes.left_out)
    counts = {
        name: getattr(changes, name)
        for name in ("added", "changed", "removed", "unchanged", "kept", "embedded")
    }
    notes = [
        f"{count:,} {name}" for name, count in (counts | {"failed": len(changes.errors)}).items() if count
    ]
    click.echo(f"{printable(str(path))}: {', '.join(notes) or 'no photos'}")
    return index
