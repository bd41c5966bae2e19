"""Reads what the page sends: JSON objects and dropped files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import request

from ..errors import InputError


def field(name: str) -> Any:
    message = request.get_json()
    if not isinstance(message, dict) or name not in message:
        raise InputError(f"{name}: is missing from the request")
    return message[name]


@contextmanager
def dropped_file() -> Iterator[Path]:
    """The upload as a file, since the readers go by its extension. Messages call it by its own name."""
    upload = request.files["file"]
    name = upload.filename or "file"
    suffix = re.search(r"\.[A-Za-z0-9]{1,10}\Z", name)
    with TemporaryDirectory() as folder:
        path = Path(folder, "dropped" + (suffix[0] if suffix else ""))
        upload.save(path)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error
