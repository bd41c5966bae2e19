"""NumPy's .npy arrays and zip archives of them, read without pickle and without trusting their sizes."""

import io
import math
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import limits


def open_archive(file: BinaryIO, name: str) -> zipfile.ZipFile:
    """Open a zip archive. One that would unpack to more than `limits.ARCHIVE_BYTES` is refused."""
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    limits.ARCHIVE_BYTES.check(sum(member.file_size for member in members), name)
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(f"{name}: is compressed by a method that NumPy does not write")
    return archive


def read_member(archive: zipfile.ZipFile, member: str) -> bytes:
    """A member's bytes, checked against its CRC. No more is unpacked than the archive declares."""
    with archive.open(member) as stream:
        return stream.read(archive.getinfo(member).file_size + 1)


def unpack_array(data: bytes, name: str) -> NDArray[Any]:
    """A read-only view of the array in the bytes of a .npy file."""
    stream = io.BytesIO(data)
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    )
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name}: holds pickled objects, which could run code. If you trust it, load it with "
            "np.load(allow_pickle=True) and pass each array to Drawing.from_stroke3"
        )
    if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise InputError(f"{name}: the array is cut off or damaged")
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape, order="F" if is_fortran else "C")
