"""Keeps a second run away from an output. The system drops a lock when its process ends, even by a kill."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """By a hidden file in a folder, or beside a file. Where there are no locks, the run goes on without."""
    real = Path(os.path.realpath(output))
    path = real / ".sketchdet.lock" if real.is_dir() else real.with_name(f".{real.name}.lock")
    try:
        descriptor = None if real.exists() and not (real.is_dir() or real.is_file()) else _acquire(path)
    except BlockingIOError:
        raise InputError(f"{output}: another run is writing it") from None
    try:
        yield
    finally:
        if descriptor is not None:
            _release(descriptor, path)


def _acquire(path: Path) -> int | None:
    while True:
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:
            return None
        try:
            _lock(descriptor)
            # The last holder may have deleted the file in between, and then the lock is on nothing.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        except BlockingIOError:
            os.close(descriptor)
            raise
        except FileNotFoundError:
            pass
        except OSError:  # Some network file systems have no locks.
            return descriptor
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error

    def _release(descriptor: int, path: Path) -> None:
        os.close(descriptor)
        with suppress(OSError):  # It fails if the next run has the file open already.
            path.unlink()

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(descriptor: int, path: Path) -> None:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)
