"""Drafts: the hidden temporary files that outputs are written to before they are renamed into place.

A killed process leaves its drafts behind, and `remove_abandoned` deletes those. It spares a draft that is
still being written, because that one is locked, or on Windows open.
"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .locks import is_at, lock

MAX_LOCK_ATTEMPTS = 5
RANDOM_NAME_BYTES = 8
PATTERN = ".sketchdet-" + "[0-9a-f]" * 2 * RANDOM_NAME_BYTES + ".tmp"


@contextmanager
def new_draft(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Create a draft in `folder`, and give its path and the open file.

    When the block ends, the draft is deleted, unless the caller has closed and renamed it.
    """
    for _ in range(MAX_LOCK_ATTEMPTS):
        path = folder / f".sketchdet-{os.urandom(RANDOM_NAME_BYTES).hex()}.tmp"
        with ExitStack() as cleanup:
            cleanup.callback(_delete, path)
            file = cleanup.enter_context(path.open("x+b"))
            if sys.platform != "win32":
                holder = os.dup(file.fileno())  # A second descriptor keeps the lock after the file is closed.
                cleanup.callback(os.close, holder)
                try:
                    if lock(holder) and not is_at(holder, path):
                        continue
                except BlockingIOError:  # Another run locked it first, taking it for abandoned.
                    continue
            yield path, file
            return
    raise OSError(errno.EACCES, "its folder refuses every lock")


def remove_abandoned(folder: Path, *, below: bool) -> None:
    """Delete the drafts in `folder` that nobody is writing, and with `below` those in its subfolders too.

    On a file system without locks, an abandoned draft cannot be told from a live one, so all are kept.
    """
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
