"""Sketch-RNN's stroke-3 arrays in .npy and .npz files: (n, 3) for one drawing, (k, n, 3) for several."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from .. import limits
from ..archive import open_archive, read_member, unpack_array
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing


def read(path: FilePath) -> Iterator[Drawing]:
    name, problem = str(path), "not a NumPy file, or cut off or damaged"
    with open_input(path, limits.ARCHIVE_BYTES) as file, blame(name, problem):
        if not zipfile.is_zipfile(file):
            file.seek(0)
            yield from _drawings(file.read(), name, Path(path).stem)
            return
        archive = open_archive(file, name)
        for member in archive.namelist():
            yield from _drawings(read_member(archive, member), f"{name}, {member!r:.40}", Path(member).stem)


def _drawings(data: bytes, place: str, name: str) -> Iterator[Drawing]:
    array = unpack_array(data, place)
    is_stack = array.ndim == 3 and array.size > 0
    limits.STACKED_DRAWINGS.check(len(array) if is_stack else 1, place)
    for index, rows in enumerate(array if is_stack else [array]):
        with locate(place):
            drawing = Drawing.from_stroke3(rows, name=f"{name}[{index}]" if is_stack else name)
        yield drawing
