"""Finds the files below a folder, in an order that does not depend on the file system."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .files import FilePath
from .photo import PHOTO_SUFFIXES

TEXT_SUFFIXES = frozenset({".txt", ".md", ".csv", ".json", ".jsonl", ".xml", ".xmp", ".yaml", ".yml"})


class Entry(NamedTuple):
    """A file, or with `error` a folder that could not be listed."""

    path: str
    error: InputError | None = None


def walk(
    folder: FilePath, suffixes: Collection[str] = PHOTO_SUFFIXES, left_out: Counter[str] | None = None
) -> Iterator[Entry]:
    """The files below `folder` that have one of these suffixes, in any case, depth first and by name.

    Hidden names are left out. Links are followed, but no folder is entered twice. The files of other kinds
    are counted by suffix in `left_out`, except for text files such as labels and notes.
    """
    entered = set()
    pending = [(os.fspath(folder), True)]
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield Entry(path)
        elif (real := Path(path).resolve()) not in entered:
            entered.add(real)
            try:
                pending += sorted(_listing(path, suffixes, left_out), reverse=True)
            except OSError as error:
                yield Entry(path, InputError(f"{path}: {error.strerror}"))


def _listing(
    folder: str, suffixes: Collection[str], left_out: Counter[str] | None
) -> Iterator[tuple[str, bool]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            try:
                is_folder = entry.is_dir()
            except OSError:  # A broken link counts as a file, and is reported when it is opened.
                is_folder = False
            suffix = Path(entry.name).suffix.lower()
            if is_folder or suffix in suffixes:
                yield entry.path, is_folder
            elif left_out is not None and suffix not in TEXT_SUFFIXES:
                left_out[suffix] += 1
