"""Builds a detector from the sketches that a command names, and from its options."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError, OptionError
from ..io.files import open_input

if TYPE_CHECKING:
    from ..detect.detector import Detector

OPTIONS_BY_LABEL = ("size", "rotation", "mirror", "scale", "stretch", "tilt", "polarity")
SHARED_OPTIONS = ("rigid", "min_visible", "tolerance", "channels", "effort", "plane")
ZIP_START = b"PK\x03\x04"  # A saved detector is a zip archive.

also_option = click.option(
    "--also", multiple=True, metavar="[LABEL=]SKETCH", help="Look for this sketch too. Repeatable."
)


def build_detector(arguments: Sequence[str], options: Mapping[str, Any]) -> tuple["Detector", list[str]]:
    """The detector, and the files that it was made from.

    A saved detector keeps its options, except those that the user typed on the command line.
    """
    from ..detect.detector import Detector

    context = click.get_current_context()
    typed = {name for name in options if context.get_parameter_source(name) is not ParameterSource.DEFAULT}
    files = [file for argument in arguments for file in _labelled_files(argument)]
    sketches: dict[str, list[Any]] = {}
    by_label: dict[str, dict[str, Any]] = {name: {} for name in OPTIONS_BY_LABEL if name not in typed}
    shared: dict[str, Any] = {}
    marks: dict[str, list[Any]] = {}
    for label, path in files:
        if not is_saved_detector(path):
            sketches.setdefault(label or Path(path).stem, []).append(path)
            continue
        from ..detect.detector_file import load_detector

        saved, stored = load_detector(path)
        if label and len(saved) > 1:
            raise OptionError(f"{path}: has the labels {list(saved)}, which cannot all be named {label!r}")
        for saved_label, shapes in saved.items():
            sketches.setdefault(label or saved_label, []).extend(shapes)
            marks.setdefault(label or saved_label, []).extend(stored["marks"].get(saved_label, ()))
            for name, values in by_label.items():
                _agree(values, label or saved_label, stored[name][saved_label], name, path)
        for name in SHARED_OPTIONS:
            if name not in typed:
                _agree(shared, name, stored[name], name, path)
    for name, other in (("size", "scale"), ("scale", "size")):
        if name in typed:  # A typed size replaces a saved scale, and the reverse.
            by_label.pop(other, None)
    return Detector(sketches, **{**options, **by_label, **shared}, marks=marks), [path for _, path in files]


def _agree(values: dict[str, Any], key: str, value: object, option: str, path: str) -> None:
    """Records a saved detector's option, and refuses one that conflicts with an earlier detector's."""
    if values.setdefault(key, value) != value:
        raise OptionError(f"{path}: was saved with another --{option} than an earlier detector; give it here")


def _labelled_files(argument: str) -> list[tuple[str | None, str]]:
    """The (label, file) pairs that one argument names. A label of None stands for the file's own name.

    Within a folder, a file is labelled by the subfolder that it is in.
    """
    label, equals, path = argument.partition("=")
    if not (label and equals and path) or os.path.lexists(argument):
        label, path = "", argument
    else:
        path = os.path.expanduser(path)  # noqa: PTH111  (A shell leaves a ~ after the = alone.)
    if not os.path.isdir(path):  # noqa: PTH112
        return [(label or None, path)]
    from ..detect.detector_file import SUFFIX
    from ..io.folders import walk
    from ..io.photo import PHOTO_SUFFIXES
    from ..io.vector import VECTOR_SUFFIXES

    files: list[tuple[str | None, str]] = []
    for file, error in walk(path, PHOTO_SUFFIXES | VECTOR_SUFFIXES | {SUFFIX}):
        if error:
            raise error
        first, *below = Path(file).relative_to(path).parts
        files.append((label or (first if below else None), file))
    if not files:
        raise InputError(f"{path}: holds no sketch")
    return files


def is_saved_detector(path: str) -> bool:
    with open_input(path) as file:
        return file.read(len(ZIP_START)) == ZIP_START and Path(path).suffix.lower() != ".npz"
