"""A text file that grows while a run goes on."""

from contextlib import ExitStack
from os import fsync
from pathlib import Path

from ..io.output import writing


class StreamFile:
    """Writes without a buffer, so that a kill loses nothing. Each error names the file."""

    def __init__(self, path: Path, cleanup: ExitStack, *, append: bool = False) -> None:
        self._path = path
        with writing(path):
            self._file = cleanup.enter_context(path.open("ab" if append else "wb", buffering=0))

    def write(self, text: str) -> None:
        rest = memoryview(text.encode(errors="backslashreplace"))
        with writing(self._path):
            while rest:
                rest = rest[self._file.write(rest) :]

    def sync(self) -> None:
        with writing(self._path):
            fsync(self._file.fileno())
