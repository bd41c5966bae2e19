"""Locks on open files. The system drops a lock when its process ends, even by a kill."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

# The errors by which a file system, such as some network ones, says that it has no locks.
UNSUPPORTED = frozenset({errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL})


def lock(descriptor: int) -> bool:
    """Take an exclusive lock on an open file, without waiting.

    Returns False if the file system has no locks. Raises `BlockingIOError` if someone else holds the lock.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except PermissionError as error:  # That is how Windows and its shares report a held lock.
        raise BlockingIOError from error
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
        return False
    return True


def is_at(descriptor: int, path: Path) -> bool:
    """Whether the open file is still the one at `path`. A lock on a deleted file protects nothing."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False
