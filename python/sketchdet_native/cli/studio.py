"""`sketchdet studio`: draw in the browser, and search a folder as you draw."""

import webbrowser
from pathlib import Path
from threading import Thread

import click

from ..errors import install_advice
from .index import build_aloud, threads_option


@click.command("studio")
@click.argument("folder")
@click.option("--index", metavar="INDEX", help="The folder's index file.  [default: one in your cache]")
@click.option("--ink-model", multiple=True, metavar="FILE", help="Offer this ink model too. Repeatable.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its address.")
@threads_option
def command(
    folder: str, index: str | None, ink_model: tuple[str, ...], port: int, browser: bool, threads: int | None
) -> None:
    """Open a page on which to draw and search a folder of photos, or to name the parts of a drawing.

    It indexes what is new in the folder first, and then serves this computer alone until Ctrl+C.
    """
    try:
        from ..studio import address, create_app, default_index, listen
    except ModuleNotFoundError as error:
        raise click.ClickException(f"the studio needs {error.name}: {install_advice('studio')}") from error

    built = build_aloud(folder, Path(index) if index else default_index(folder), threads=threads)
    server = listen(create_app(built, ink_model, threads), port)
    click.echo(f"The studio is at {address(server)} (Ctrl+C stops it)")
    if browser:
        Thread(target=webbrowser.open, args=(address(server),), daemon=True).start()  # Some browsers block.
    server.run()
