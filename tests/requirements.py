"""Prints, one to a line, what the scripts beside it take from pyproject.toml."""

import sys
import tomllib
from pathlib import Path


def floor(requirement):
    """The oldest minor version that it allows, at its last patch."""
    name, version = requirement.split(">=")
    return f"{name}=={version}{'' if '.' in version else '.0'}.*"


settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
wheels, extras = settings["tool"]["cibuildwheel"], settings["project"]["optional-dependencies"]
with_video = settings["project"]["dependencies"] + extras["video"]
answers = {
    "with-video": with_video,
    "test-requires": wheels["test-requires"],
    "test-command": [wheels["test-command"]],
    "floors": list(map(floor, with_video + extras["dxf"] + extras["pdf"])),
}
print(*answers[sys.argv[1]], sep="\n")
