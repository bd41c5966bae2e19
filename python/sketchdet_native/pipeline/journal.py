"""The JSON Lines file of a run, which is also its record of what is done.

An image's line is written after its other files, so a kill at any moment costs only unrecorded work.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from ..detect.batch.inputs import Item
from ..detect.export.records import Record, json_line
from ..errors import InputError, OptionError
from ..io.files import blame
from ..io.output import starting_with, write_atomically
from .ledger import Ledger

LINE_START = b'{"image": '
RESULT_LINES = starting_with("a file of results", LINE_START)
NOTE = starting_with("the settings of a run", b'{"finished": ')


def _key(image: str, frame: int | None) -> str:
    return f"{frame} {os.path.abspath(image)}"  # noqa: PTH100  (No call to the file system.)


class Journal:
    """`settings` is all that decides the results. A hidden file keeps it, and a resumed run must match."""

    def __init__(self, path: Path, settings: Record, resume: bool, cleanup: ExitStack) -> None:
        self.path, self._settings = path, json.loads(json.dumps(settings))
        self._note = path.with_name(f".{path.name}.run")
        self._file = cleanup.enter_context(path.open("a+b"))
        self._done = cleanup.enter_context(closing(Ledger()))
        self._lock()
        if self._file.tell():
            self._check_note(resume)
        self._whole_bytes = 0
        for record in self.earlier() if resume else ():
            key = _key(record["image"], record.get("frame"))
            self._done[key] = self._done.get(key, 0) + 1
        self._file.truncate(self._whole_bytes)
        self._write_note(finished=False)

    def earlier(self) -> Iterator[Record]:
        """The records in the file. A last line that a kill cut short does not count."""
        self._file.seek(0)
        for number, line in enumerate(self._file, 1):
            if not line.endswith(b"\n") and LINE_START.startswith(line[: len(LINE_START)].rstrip(b"\0")):
                return
            if line.strip():
                with blame(f"{self.path}, line {number}", "cannot be resumed, as it is not a result"):
                    record = json.loads(line)
                    if not isinstance(record["image"], str) or not {"detections", "error"} & record.keys():
                        raise ValueError("it has no image or no detections")
                if not line.endswith(b"\n"):
                    return
                yield record
            self._whole_bytes = self._file.tell()

    def is_done(self, item: Item) -> bool:
        """True as many times as the file holds the item, which may be listed more than once."""
        key = _key(item.name, item.frame)
        if count := self._done.get(key, 0):
            self._done[key] = count - 1
        return bool(count)

    def add(self, record: Record) -> None:
        self._file.write(json_line(record).encode() + b"\n")
        self._file.flush()

    def finish(self) -> None:
        os.fsync(self._file.fileno())
        self._write_note(finished=True)

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.path}: another run is writing it") from None

    def _check_note(self, resume: bool) -> None:
        if not self._note.exists():
            return
        with blame(str(self._note), "is damaged; delete it"):
            note = json.loads(self._note.read_bytes())
            finished, before = note["finished"], dict(note["settings"])
        if not resume and not finished:
            raise OptionError(f"{self.path}: holds an unfinished run; resume it (--resume), or delete it")
        for name, value in self._settings.items() if resume else ():
            if before.get(name, value) != value:
                raise OptionError(
                    f"{self.path}: cannot be resumed with other settings: "
                    f"{name} was {before[name]!r:.80}, and is now {value!r:.80}"
                )

    def _write_note(self, finished: bool) -> None:
        with write_atomically(self._note, NOTE) as file:
            file.write(json.dumps({"finished": finished, "settings": self._settings}).encode())
