"""Locks on open files. The system drops a lock when its process ends, even by a kill."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

# Some network file systems answer so, as they have no locks.
UNSUPPORTED = frozenset({errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL})


def lock(descriptor: int) -> bool:
    """False if the file system has no locks. Raises `BlockingIOError` if the lock is held."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except PermissionError as error:  # Windows and its shares say so of a lock that is held.
        raise BlockingIOError from error
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
        return False
    return True


def is_at(descriptor: int, path: Path) -> bool:
    """Whether the open file still has this name. A lock on a file that was just deleted holds nothing."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False
