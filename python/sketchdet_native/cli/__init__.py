"""The `sketchdet` command. Each subcommand is the `command` of the module of its name."""

import gc
import os
from importlib import import_module
from typing import Any

import click

from ..errors import InputError, OptionError

SUBCOMMANDS = (
    "detect",
    "parts",
    "model",
    "calibrate",
    "eval",
    "index",
    "search",
    "ink",
    "studio",
    "bench",
    "info",
)
OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Python's garbage collector runs after this many allocations.


class WrongCall(click.ClickException):
    """One line on standard error, and exit status 2."""

    exit_code = 2


class Subcommands(click.Group):
    """Imports only the subcommand that is called, which keeps the start of the process short."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Sets up the process, before NumPy and OpenCV are imported, and runs the command."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin on our cores.
        os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # A bad file gets one line of ours instead.
        # Objects made by imports live as long as the process. Scanning them for garbage, during the run and
        # at exit, would take a fifth of the time of a run on one photo.
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUBCOMMANDS:
            return None
        command: click.Command = import_module(f".{cmd_name}", __name__).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise WrongCall(error.format_message()) from error
        except OptionError as error:
            raise WrongCall(str(error)) from error
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Subcommands)
@click.version_option(package_name="sketchdet-native")
def main() -> None:
    """Find, count and inspect objects from a sketch or a crop, and read hand-drawn diagrams."""
