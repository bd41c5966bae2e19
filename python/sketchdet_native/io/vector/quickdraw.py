"""Quick, Draw! records, raw or simplified: one to a line, or a JSON array of them."""

import io
import json
from collections.abc import Iterator
from typing import Any, TextIO

from .. import limits
from ..files import FilePath, blame, locate, open_input
from ..pen_drawing import Drawing


def read(path: FilePath) -> Iterator[Drawing]:
    with open_input(path) as file, blame(str(path), "not a Quick, Draw! file"):
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        for place, value in _values(io.TextIOWrapper(file, encoding), str(path)):
            records = value if isinstance(value, list) else [value]
            for number, record in enumerate(records, 1):
                with locate(f"{place}, drawing {number}" if records is value else place):
                    drawing = Drawing.from_quickdraw(record)
                yield drawing


def _values(text: TextIO, name: str) -> Iterator[tuple[str, Any]]:
    """Each line's JSON value, or the whole file's unless its first line is a record."""
    most = limits.DOCUMENT_BYTES.most
    is_first = True
    for number, line in enumerate(iter(lambda: text.readline(most + 1), ""), 1):
        place = f"{name}, line {number}"
        limits.DOCUMENT_BYTES.check(len(line), place)
        if line.isspace():
            continue
        if is_first and (line.lstrip()[0], line.rstrip()[-1]) != ("{", "}"):
            place, line = name, "\n" * (number - 1) + line + text.read(most)
            limits.DOCUMENT_BYTES.check(len(line), name)
        is_first = False
        with blame(place, "the JSON is cut off or damaged"):
            value = json.loads(line)
        yield place, value
