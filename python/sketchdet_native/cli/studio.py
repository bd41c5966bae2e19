"""`sketchdet studio`: count, inspect, search by drawing and read ink, in the browser."""

import signal
import sys
import webbrowser
from pathlib import Path
from threading import Thread

import click

from ..errors import install_advice
from .index import build_aloud, semantic_options, threads_option


@click.command("studio")
@click.argument("folder", required=False)
@click.option("--index", metavar="INDEX", help="The folder's index file.  [default: one in your cache]")
@semantic_options
@click.option("--ink-model", multiple=True, metavar="FILE", help="Offer this ink model too. Repeatable.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8437, or else a free one]"
)
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its address.")
@threads_option
def command(
    folder: str | None,
    index: str | None,
    semantic: bool,
    model: str | None,
    ink_model: tuple[str, ...],
    port: int | None,
    browser: bool,
    threads: int | None,
) -> None:
    """Open a page on which to count or inspect things in a folder of pictures, search it, or read ink.

    It indexes what is new in the folder first, and then serves this computer alone until Ctrl+C.
    """
    try:
        from ..studio import address, create_app, default_index, listen
    except ModuleNotFoundError as error:
        raise click.ClickException(f"the studio needs {error.name}: {install_advice('studio')}") from error

    built = None
    if folder is not None:
        built = build_aloud(
            folder, Path(index) if index else default_index(folder), semantic, model, threads=threads
        )
        Thread(target=built.warm_up, daemon=True).start()
    elif index or semantic or model:
        raise click.UsageError("--index, --semantic and --model need a FOLDER of photos")
    server = listen(create_app(built, ink_model, threads), port)
    click.echo(f"The studio is at {address(server)} (Ctrl+C stops it)")
    if browser:
        Thread(target=webbrowser.open, args=(address(server),), daemon=True).start()  # Some browsers block.
    # An orderly end deletes the copies of opened files.
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():
        signal.signal(getattr(signal, name), lambda *_: sys.exit(0))
    server.run()
