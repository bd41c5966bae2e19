"""The JSON Lines file of a run, which is also its record of what is done.

An image's line is written after its other files, so a kill at any moment costs only unrecorded work.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ..detect.batch.inputs import Item
from ..detect.export.records import Record, json_line
from ..errors import OptionError
from ..io.files import blame
from ..io.output import FileKind, starting_with, write_atomically
from .ledger import Ledger
from .stream_file import StreamFile

LINE_START = b'{"image": '
RESULT_LINES = starting_with("a file of results", LINE_START)
NOTE = starting_with("the settings of a run", b'{"finished": ')


def _key(image: str, frame: int | None) -> str:
    return f"{frame} {os.path.abspath(image)}"  # noqa: PTH100  (No call to the file system.)


def _file_stamp(image: str) -> str:
    """A file's size and modification time, which show whether it was replaced. Empty if it is missing."""
    try:
        status = os.stat(image)  # noqa: PTH116
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _as_stated(setting: object) -> object:
    """A setting as it is compared and quoted. One that is missing, None or False is "off"."""
    return "off" if setting is None or setting is False else setting


class Journal:
    """Writes the records, and knows which images an earlier run has done.

    Two hidden files lie beside it. The note, `.NAME.run`, holds the `settings` that a resumed run must match.
    `.NAME.inputs` holds the size and modification time that each input had when it was read.
    """

    def __init__(self, path: Path, settings: Record, resume: bool, cleanup: ExitStack) -> None:
        self.path, self._settings = path, json.loads(json.dumps(settings))
        self._note, stamps = (path.with_name(f".{path.name}.{kind}") for kind in ("run", "inputs"))
        self._done = cleanup.enter_context(closing(Ledger()))
        self._last_stamped = ""
        is_begun = path.exists() and path.stat().st_size > 0
        if is_begun:
            self._check_note(resume)
        if is_begun and resume:
            self._keep_current_lines(stamps)
        self._file = StreamFile(path, cleanup, append=resume)
        self._stamps = StreamFile(stamps, cleanup, append=is_begun and resume)
        self._write_note(finished=False)

    def earlier(self) -> Iterator[Record]:
        """The records that the file already holds."""
        return (record for _, record in self._lines())

    def is_done(self, item: Item) -> bool:
        """Whether an earlier run did the item. An input that is listed twice needs two records."""
        key = _key(item.name, item.frame)
        if count := self._done.get(key, 0):
            self._done[key] = count - 1
        return bool(count)

    def begin(self, item: Item) -> None:
        """Records the file's stamp. The newline comes first, to end a line that a kill cut short."""
        if item.frame is None or item.name != self._last_stamped:
            self._stamps.write("\n" + json.dumps([_key(item.name, None), _file_stamp(item.name)]))
        self._last_stamped = item.name

    def add(self, record: Record) -> None:
        self._file.write(json_line(record) + "\n")

    def finish(self) -> None:
        self._file.sync()
        self._write_note(finished=True)

    def _lines(self) -> Iterator[tuple[bytes, Record]]:
        """Each complete line with its record. A last line that a kill cut short is skipped."""
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                is_whole = line.endswith(b"\n")
                is_begun = LINE_START.startswith(line[: len(LINE_START)].rstrip(b"\0"))
                if not line.strip() or (is_begun and not is_whole):
                    continue
                with blame(f"{self.path}, line {number}", "cannot be resumed, as it is not a result"):
                    record = json.loads(line)
                    if not isinstance(record["image"], str) or not {"detections", "error"} & record.keys():
                        raise ValueError("it has no image or no detections")
                if is_whole:
                    yield line, record

    def _keep_current_lines(self, stamps_path: Path) -> None:
        """Drops a cut line, and the results of files that have changed. Those of deleted files stay."""
        with closing(Ledger()) as stamps:
            with suppress(FileNotFoundError), stamps_path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):
                        key, stamp = json.loads(line)
                        stamps[key] = stamp
            # Any file may be replaced here, since `_lines` raises first if it does not hold results.
            with write_atomically(self.path, FileKind(RESULT_LINES.name, lambda _: True)) as draft:
                for line, record in self._lines():
                    now = _file_stamp(record["image"])
                    if not now or now == stamps.get(_key(record["image"], None), now):
                        draft.write(line)
                        key = _key(record["image"], record.get("frame"))
                        self._done[key] = self._done.get(key, 0) + 1

    def _check_note(self, resume: bool) -> None:
        if not self._note.exists():
            return
        with blame(str(self._note), "is damaged; delete it"):
            note = json.loads(self._note.read_bytes())
            finished, before = note["finished"], dict(note["settings"])
        if not resume and not finished:
            raise OptionError(f"{self.path}: holds an unfinished run; resume it (--resume), or delete it")
        for name in self._settings | before if resume else ():
            was, now = _as_stated(before.get(name)), _as_stated(self._settings.get(name))
            if was != now:
                raise OptionError(
                    f"{self.path}: cannot be resumed with other settings: "
                    f"{name} was {was!s:.80}, and is now {now!s:.80}"
                )

    def _write_note(self, finished: bool) -> None:
        with write_atomically(self._note, NOTE) as file:
            file.write(json.dumps({"finished": finished, "settings": self._settings}).encode())
