"""Reads what the page sends, and words errors for the page."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Response, abort, request
from flask.json.provider import DefaultJSONProvider

from ..errors import InputError
from ..io import limits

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
