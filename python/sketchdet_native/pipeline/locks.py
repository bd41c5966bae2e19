"""Locks an output against a second run, and removes the temporary files that a killed run left there."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from ..io.drafts import remove_abandoned
from ..io.locks import is_at, lock


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Holds a lock on a hidden file inside a folder, or beside a file. Without lock support, it goes on."""
    real = Path(os.path.realpath(output))
    if real.exists() and not (real.is_dir() or real.is_file()):
        yield
        return
    path = real / ".sketchdet.lock" if real.is_dir() else real.with_name(f".{real.name}.lock")
    try:
        descriptor = _acquire(path)
    except BlockingIOError:
        raise InputError(f"{output}: another run is writing it") from None
    try:
        remove_abandoned(path.parent, below=real.is_dir())
        yield
    finally:
        if descriptor is not None:
            _release(descriptor, path)


def _acquire(path: Path) -> int | None:
    """The descriptor of the locked file, or None if no lock file can be made in that folder."""
    while True:
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:
            if not os.path.lexists(path):
                return None
            descriptor = os.open(path, os.O_RDONLY)  # It is another user's, whose run may be alive.
        try:
            if not lock(descriptor) or is_at(descriptor, path):
                return descriptor
        except OSError:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _release(descriptor: int, path: Path) -> None:
    # Windows cannot delete an open file. Elsewhere the lock is held until the file is gone.
    if sys.platform == "win32":
        os.close(descriptor)
    with suppress(OSError):
        path.unlink()
    if sys.platform != "win32":
        os.close(descriptor)
