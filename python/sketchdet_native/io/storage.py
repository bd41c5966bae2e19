"""Saved files: a zip archive of a JSON header and NumPy arrays, written atomically and checked on load."""

import json
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import fsync
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import limits
from .archive import open_archive, read_member, unpack_array
from .files import FilePath, blame, open_input

HEADER = "sketchdet.json"


@contextmanager
def write_atomically(path: FilePath) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only if the block ends without an error."""
    target = Path(path).resolve()
    draft = target.parent / f".sketchdet-{secrets.token_hex(8)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: cannot be written (it is a folder, pipe or device)")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def save(
    path: FilePath, kind: str, version: int, meta: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write JSON-ready `meta` and `arrays` as one file. The same content gives the same bytes.

    `kind` is what a message calls the file, such as "detector", and `version` numbers that kind's layout.
    """
    from .. import __version__

    header = {
        "kind": kind,
        "version": version,
        "written_by": __version__,
        "arrays": list(arrays),
        "meta": meta,
    }
    text = json.dumps(header).encode()
    limits.HEADER_BYTES.check(len(text), str(path))
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(HEADER), text)
        for key, array in arrays.items():
            with archive.open(_member(f"{key}.npy"), "w") as stream:
                np.save(stream, array, allow_pickle=False)
        limits.ARCHIVE_BYTES.check(sum(member.file_size for member in archive.infolist()), str(path))


def load(
    path: FilePath, kind: str, newest_version: int
) -> tuple[int, dict[str, Any], dict[str, NDArray[Any]]]:
    """The version, meta and read-only arrays of a file that `save` wrote."""
    name = str(path)
    problem = f"not a saved {kind}, or cut off or damaged"
    with open_input(path, limits.ARCHIVE_BYTES) as file, blame(name, problem):
        archive = open_archive(file, name)
        limits.HEADER_BYTES.check(archive.getinfo(HEADER).file_size, name)
        header = json.loads(read_member(archive, HEADER))
        version, meta = header["version"], header["meta"]
        if header["kind"] != kind:
            raise InputError(f"{name}: is a saved {header['kind']!r:.40}, not a saved {kind!r}")
        if not isinstance(version, int) or version < 1 or not isinstance(meta, dict):
            raise InputError(f"{name}: {problem}")
        if version > newest_version:
            raise InputError(
                f"{name}: was saved by the newer release {header['written_by']!r:.40} in format {version}, "
                f"and this one reads up to format {newest_version}; upgrade sketchdet-native"
            )
        keys = dict.fromkeys(header["arrays"])
        return version, meta, {key: unpack_array(read_member(archive, f"{key}.npy"), name) for key in keys}


def _member(filename: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(filename)  # Dated 1980, so that saving is reproducible.
    member.compress_type = zipfile.ZIP_DEFLATED
    return member
