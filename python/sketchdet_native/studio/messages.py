"""Reads what the page sends, and words errors and files for the page."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from flask import Response, abort, request
from flask.json.provider import DefaultJSONProvider

from ..errors import InputError
from ..io import limits
from ..pipeline.csv_file import as_text

Box: TypeAlias = tuple[float, float, float, float]

# The library's messages start with the argument at fault. The page has other names for those.
SUBJECTS = {
    "strokes": "The drawing",
    "sketch": "The drawing",
    "drawing": "The drawing",
    "drawings": "The training set",
    "photo": "The picture",
    "image": "The picture",
    "example": "The example",
    "box": "The box",
    "ignore": "The painted area",
}
CODE = re.compile(r"\w=|`|\w_\w|\b[A-Z]\w+\.[a-z]|\w\(")


def for_the_page(error: InputError) -> str:
    """Without the advice after a semicolon that only a programmer could follow."""
    subject, colon, cause = str(error).partition(": ")
    first, *advice = cause.split("; ")
    cause = "; ".join([first, *(each for each in advice if not CODE.search(each))])
    if subject in SUBJECTS and cause.startswith(("is ", "has ", "holds ", "shows ", "lies ", "covers ")):
        colon = " "
    return SUBJECTS.get(subject, subject) + colon + cause


class BoundedJson(DefaultJSONProvider):
    """Refuses the numbers that no page sends, and that would overflow in the first sum."""

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        def checked(text: str) -> str:
            if not abs(float(text)) <= limits.COORDINATE.most:
                abort(422, f"The request holds the number {text:.30}, which is out of range.")
            return text

        try:
            return json.loads(
                s,
                parse_int=lambda text: int(checked(text)),
                parse_float=lambda text: float(checked(text)),
                parse_constant=checked,
            )
        except RecursionError as error:
            raise ValueError("it is nested too deeply") from error


def field(name: str, kind: Any = object, within: object = None) -> Any:
    """A value of the request's JSON object, or of an object `within` it."""
    message = request.get_json() if within is None else within
    if not isinstance(message, dict) or name not in message:
        raise InputError(f"{name}: is missing from the request")
    if not isinstance(message[name], kind):
        raise InputError(f"{name}: is of the wrong type in the request")
    return message[name]


def list_field(name: str, kind: Any, within: object = None) -> list[Any]:
    values: list[Any] = field(name, list, within)
    if not all(isinstance(value, kind) for value in values):
        raise InputError(f"{name}: is of the wrong type in the request")
    return values


def box_field(within: object) -> Box:
    sides = list_field("box", int | float, within)
    if len(sides) != 4 or sides[0] > sides[2] or sides[1] > sides[3]:
        raise InputError("box: is not (x0, y0, x1, y1)")
    return sides[0], sides[1], sides[2], sides[3]


@contextmanager
def dropped_file() -> Iterator[tuple[Path, str]]:
    """The upload as a file, since the readers go by its extension, and its own name, which messages use."""
    upload = request.files["file"]
    name = upload.filename or "file"
    suffix = re.search(r"\.[A-Za-z0-9]{1,10}\Z", name)
    with TemporaryDirectory() as folder:
        path = Path(folder, "dropped" + (suffix[0] if suffix else ""))
        upload.save(path)
        try:
            yield path, name
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error


def as_download(save: Callable[[Path], None]) -> Response:
    """The file that `save` writes."""
    with TemporaryDirectory() as folder:
        save(path := Path(folder, "download"))
        return Response(path.read_bytes(), mimetype="application/octet-stream")


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """With the byte order mark by which spreadsheets know UTF-8."""
    csv.writer(text := io.StringIO()).writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")
