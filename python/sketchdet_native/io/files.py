"""Opening the files that users name, so that every failure is one line that names the file."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO, TypeAlias
from urllib.parse import quote

from ..errors import InputError, LimitError
from .limits import Limit

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def blame(name: str, problem: str) -> Iterator[None]:
    """Turn whatever a third-party decoder raises on a damaged file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise LimitError(f"{name}: there is not enough memory to read it") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{name}: {problem} ({cause})") from error


def open_input(path: FilePath, limit: Limit | None = None) -> BinaryIO:
    """Open a regular file that is neither empty nor past `limit`. A pipe is refused: it could block."""
    try:
        status = Path(path).stat()
        file = Path(path).open("rb") if stat.S_ISREG(status.st_mode) else None  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if file is None:
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or device"
        raise InputError(f"{path}: is {kind}, not a file")
    try:
        if status.st_size == 0:
            raise InputError(f"{path}: the file is empty")
        if limit:
            limit.check(status.st_size, str(path))
    except InputError:
        file.close()
        raise
    return file


@contextmanager
def locate(place: str) -> Iterator[None]:
    """Put `place` before the message of an `InputError` from code that does not know the file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error


def sqlite_address(path: PurePath) -> str:
    """An absolute path as a URI for SQLite.

    `Path.as_uri` would make the server of a Windows share the URI's host, which SQLite refuses.
    """
    slashed = path.as_posix()
    return "file://" + ("" if slashed.startswith("/") else "/") + quote(os.fsencode(slashed), safe="/:")
