"""The hidden files that are written before they take their names, and that a kill leaves behind.

A draft that is being written is safe from `remove_abandoned`. It is locked, or on Windows merely open.
"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .locks import is_at, lock

ATTEMPTS = 5
NAME_BYTES = 8
PATTERN = ".sketchdet-" + "[0-9a-f]" * 2 * NAME_BYTES + ".tmp"


@contextmanager
def new_draft(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Its path, and the open file. It is deleted at the end unless it was closed and renamed."""
    for _ in range(ATTEMPTS):
        path = folder / f".sketchdet-{os.urandom(NAME_BYTES).hex()}.tmp"
        with ExitStack() as cleanup:
            cleanup.callback(_delete, path)
            file = cleanup.enter_context(path.open("x+b"))
            if sys.platform != "win32":
                holder = os.dup(file.fileno())  # It keeps the lock once the file is closed.
                cleanup.callback(os.close, holder)
                try:
                    if lock(holder) and not is_at(holder, path):
                        continue
                except BlockingIOError:  # Another run has taken it for abandoned, just before the lock.
                    continue
            yield path, file
            return
    raise OSError(errno.EACCES, "its folder refuses every lock")


def remove_abandoned(folder: Path, *, below: bool) -> None:
    """With `below`, in its subfolders too. Without locks, none is known to be abandoned."""
    for path in folder.rglob(PATTERN) if below else folder.glob(PATTERN):
        if sys.platform == "win32":
            _delete(path)
        elif path.is_file():
            with suppress(OSError), path.open("r+b") as file:
                if lock(file.fileno()):
                    _delete(path)


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
