"""One set of readers for sketches and ink as vectors. Each format's module has a `read(path)`."""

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
    """The drawings of a file, one at a time. A file of Quick, Draw! lines may be of any size."""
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
    """All drawings of an SVG, DXF, InkML, Quick, Draw! or stroke-3 file."""
    drawings = []
    strokes = points = 0
    for drawing in iter_drawings(path):
        strokes += max(1, len(drawing.strokes))
        points += sum(map(len, drawing.strokes))
        limits.COLLECTED_STROKES.check(strokes, str(path))
        limits.COLLECTED_POINTS.check(points, str(path))
        drawings.append(drawing)
    return drawings
