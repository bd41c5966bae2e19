"""A table of names that lives in a temporary file, so that memory does not grow with the job."""

import sqlite3
import threading
from typing import Any

from ..errors import InputError

CACHE_KB = 512


class Ledger:
    """A thread-safe mapping from text to text or integers, with `get` and item assignment."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._table = sqlite3.connect("", check_same_thread=False)  # SQLite deletes the file itself.
        self._table.executescript(
            f"PRAGMA cache_size = -{CACHE_KB}; PRAGMA journal_mode = OFF;"
            "CREATE TABLE ledger (key TEXT PRIMARY KEY, value) WITHOUT ROWID"
        )

    def get(self, key: str, default: Any = None) -> Any:
        with self._lock:
            row = self._table.execute("SELECT value FROM ledger WHERE key = ?", (ascii(key),)).fetchone()
        return default if row is None else row[0]

    def __setitem__(self, key: str, value: str | int) -> None:
        try:
            with self._lock:
                self._table.execute("REPLACE INTO ledger VALUES (?, ?)", (ascii(key), value))
        except sqlite3.OperationalError as error:
            raise InputError(
                f"the folder for temporary files (TMPDIR): cannot be written ({error})"
            ) from error

    def close(self) -> None:
        with self._lock:
            self._table.close()
