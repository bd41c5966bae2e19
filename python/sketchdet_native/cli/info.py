"""`sketchdet info`: what is installed, and what it will run on."""

import json
import platform

import click

from ..errors import OptionError
from ..version import __version__


@click.command("info")
@click.option("--json", "as_json", is_flag=True, help="Print the same as one line of JSON.")
def command(as_json: bool) -> None:
    """Print the version, backend, instruction set and threads."""
    import cv2
    import numpy
    import PIL

    from ..backends import available_cores, load_backend, thread_count

    try:
        backend, instructions = "native", load_backend("native").instruction_set()
    except OptionError:
        backend, instructions = "python", None
    facts = {
        "version": __version__,
        "backend": backend,
        "instruction_set": instructions,
        "threads": thread_count(None),
        "cores": available_cores(),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "opencv": cv2.__version__,
        "pillow": PIL.__version__,
    }
    if as_json:
        click.echo(json.dumps(facts))
        return
    if instructions is None:
        facts["instruction_set"] = "none: there is no C++ extension, so pass --backend python"
    for name, value in facts.items():
        click.echo(f"{name.replace('_', ' '):<17}{value}")
