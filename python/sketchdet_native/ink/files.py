"""Read the drawings of any file: the strokes of a vector file, or the traced lines of a picture's pages."""

from collections.abc import Iterator
from pathlib import Path

from ..io import limits, vector
from ..io.files import FilePath, open_input
from ..io.pen_drawing import Drawing


def is_picture_file(path: FilePath) -> bool:
    if vector.is_vector_file(path):
        return False
    from ..io.photo import PHOTO_SUFFIXES

    return Path(path).suffix.lower() in {*PHOTO_SUFFIXES, ".pdf"}


def iter_drawings(path: FilePath) -> Iterator[Drawing]:
    """The drawings of a file, one at a time. A file of Quick, Draw! lines may be of any size."""
    if not is_picture_file(path):
        yield from vector.iter_drawings(path)
        return
    from ..io.decoding import open_pages
    from .scans import trace

    with open_input(path, limits.PHOTO_BYTES) as file, open_pages(file, str(path)) as pages:
        for number in range(pages.count):
            yield trace(pages.read(number), name=str(path))


def read_drawings(path: FilePath) -> list[Drawing]:
    """All drawings of an SVG, DXF, InkML, Quick, Draw! or stroke-3 file, or one per page of a picture."""
    return list(iter_drawings(path)) if is_picture_file(path) else vector.read_drawings(path)
