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
    """Like `read_drawings`, but gives the drawings one at a time, and so has no limit on their total size.

    Use it for large files of Quick, Draw! lines. A fault in the file raises `InputError` when it is reached.
    """
    if not is_picture_file(path):
        yield from vector.iter_drawings(path)
        return
    from ..io.decoding import open_pages
    from .scans import trace

    with open_input(path, limits.PHOTO_BYTES) as file, open_pages(file, str(path)) as pages:
        for number in range(pages.count):
            yield trace(pages.read(number), name=str(path))


def read_drawings(path: FilePath) -> list[Drawing]:
    """All drawings in a file, as a list of `Drawing`s. The extension tells the format.

    A vector file (SVG, DXF, InkML, Quick, Draw! or stroke-3) gives strokes in its units, with y running down.
    A picture or PDF gives one drawing for each page, whose lines are traced into strokes, in pixels. Raises
    `InputError` if the file is unusable.
    """
    return list(iter_drawings(path)) if is_picture_file(path) else vector.read_drawings(path)
