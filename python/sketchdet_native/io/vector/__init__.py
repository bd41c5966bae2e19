"""Reads vector files as `Drawing`s, for sketches and for ink. Each reader module has a `read(path)`."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ...errors import InputError
from .. import limits
from ..files import FilePath
from ..pen_drawing import Drawing

# Imported on demand: the parsers are slow to load, and one is optional.
_READERS = dict.fromkeys((".ndjson", ".jsonl", ".json"), "quickdraw")
_READERS |= dict.fromkeys((".svg", ".inkml", ".xml"), "markup")
_READERS |= {".dxf": "dxf", ".npy": "stroke3", ".npz": "stroke3"}
VECTOR_SUFFIXES = frozenset(_READERS)


def is_vector_file(path: FilePath) -> bool:
    """Whether the extension is one that `read_drawings` takes."""
    return Path(path).suffix.lower() in _READERS


def iter_drawings(path: FilePath) -> Iterator[Drawing]:
    """Like `read_drawings`, but gives the drawings one at a time, and so has no limit on their total size.

    Use it for large files of Quick, Draw! lines. A fault in the file raises `InputError` when it is reached.
    """
    if not is_vector_file(path):
        raise InputError(f"{path}: not a vector drawing; the extension must be one of {', '.join(_READERS)}")
    reader = import_module(f".{_READERS[Path(path).suffix.lower()]}", __name__)
    is_blank = True
    for drawing in reader.read(path):
        is_blank = is_blank and not drawing.strokes
        yield drawing
    if is_blank:
        raise InputError(f"{path}: holds no lines")


def read_drawings(path: FilePath) -> list[Drawing]:
    """All drawings of an SVG, DXF, InkML, Quick, Draw! or stroke-3 file, whose extension tells its format.

    Strokes are in the file's units, with y running down. Raises `InputError` if the file is unusable.
    """
    drawings = []
    strokes = points = 0
    for drawing in iter_drawings(path):
        strokes += max(1, len(drawing.strokes))
        points += sum(map(len, drawing.strokes))
        limits.COLLECTED_STROKES.check(strokes, str(path))
        limits.COLLECTED_POINTS.check(points, str(path))
        drawings.append(drawing)
    return drawings
