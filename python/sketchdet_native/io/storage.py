"""Saved files: a zip archive of a JSON header and NumPy arrays, written atomically and checked on load."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import limits
from .archive import open_archive, read_member, unpack_array
from .files import FilePath, blame, open_input
from .output import FileKind, write_atomically

HEADER = "sketchdet.json"


def saved_kind(kind: str) -> FileKind:
    """The files that `save` writes under this `kind`, in any version."""

    def matches(file: BinaryIO) -> bool:
        return bool(_read_header(open_archive(file, kind), kind)["kind"] == kind)

    return FileKind(f"a saved {kind}", matches)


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
    with write_atomically(path, saved_kind(kind)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(HEADER), text)
        for key, array in arrays.items():
            with archive.open(_member(f"{key}.npy"), "w") as stream:
                np.save(stream, array, allow_pickle=False)
        limits.ARCHIVE_BYTES.check(sum(member.file_size for member in archive.infolist()), str(path))


def load(
    path: FilePath, kind: str, newest_version: int
) -> tuple[int, dict[str, Any], dict[str, NDArray[Any]]]:
    """The version, meta and read-only arrays of a file that `save` wrote.

    Raises `InputError` if the file is damaged, of another kind, or of a version above `newest_version`.
    """
    name = str(path)
    problem = f"not a saved {kind}, or cut off or damaged"
    with open_input(path, limits.ARCHIVE_BYTES) as file, blame(name, problem):
        archive = open_archive(file, name)
        header = _read_header(archive, name)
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


def _read_header(archive: zipfile.ZipFile, name: str) -> Any:
    limits.HEADER_BYTES.check(archive.getinfo(HEADER).file_size, name)
    return json.loads(read_member(archive, HEADER))


def _member(filename: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(filename)  # Dated 1980, so that saving is reproducible.
    member.compress_type = zipfile.ZIP_DEFLATED
    return member
