"""The index file: one SQLite database, which every later release opens.

Format 1 has the photos' folder, and for each photo its name, the stamp of its file, and its lines. Edge
tables are only a cache: one of another recipe is made again from the lines.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io.files import FilePath, open_input, sqlite_address
from .edge_table import RECIPE, TABLE_BYTES, make_table
from .lines import unpack_lines

APPLICATION_ID = int.from_bytes(b"SkIx")
VERSION = 1
SMALLEST_BYTES = 512  # SQLite takes a file of one byte for an empty database, and would write over it.
WAIT_S = 60  # For another process to finish a write.
MAPPED_BYTES = 2**31
PHOTOS_PER_READ = 256  # The file is locked only during a read, so a search never holds up an update.

# Paths are bytes, as a file's name need not be text.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS folder (absolute BLOB NOT NULL, from_index BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name BLOB NOT NULL UNIQUE,
    file_bytes INTEGER NOT NULL, modified_ns TEXT NOT NULL,
    width INTEGER NOT NULL CHECK (width > 0), height INTEGER NOT NULL CHECK (height > 0), lines BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS edge_tables (
    id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, recipe INTEGER NOT NULL, grades BLOB NOT NULL
);
"""
_CURRENT = f"recipe = {RECIPE} AND length(grades) = {TABLE_BYTES}"


class Stamp(NamedTuple):
    """What tells a changed file."""

    file_bytes: int
    modified_ns: int


class Photo(NamedTuple):
    name: str  # Its path below the folder, with forward slashes.
    width: int
    height: int
    lines: bytes

    def make_table(self) -> bytes:
        return make_table(unpack_lines(self.lines, self.width, self.height), self.width, self.height)


@contextmanager
def open_store(path: FilePath, *, create_for: Path | None = None) -> Iterator["Store"]:
    """With `create_for`, a missing or empty file becomes that folder's index. Others must be one already."""
    # Closing a database that was opened as a plain file would drop the locks of other threads.
    size = Path(path).stat().st_size if os.path.isfile(path) else None  # noqa: PTH113
    is_new = size == 0 or not os.path.lexists(path)
    if not size and not (create_for and is_new):
        open_input(path).close()
    if size and size < SMALLEST_BYTES:
        raise InputError(f"{path}: not an index")
    try:
        address = f"{sqlite_address(Path(path).absolute())}?mode={'rwc' if create_for else 'rw'}"
        with closing(sqlite3.connect(address, WAIT_S, uri=True)) as database:
            store = Store(database, path)
            # A run that was killed while it made the file has just been rolled back to no pages.
            if create_for and database.execute("PRAGMA page_count").fetchone() == (0,):
                database.executescript(_SCHEMA)
                store.set_folder(create_for)
            store.check()
            yield store
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: not an index, or cut off or damaged ({error})") from error


class Store:
    def __init__(self, database: sqlite3.Connection, path: FilePath) -> None:
        self._database, self._path = database, path
        self._home = Path(os.path.realpath(path)).parent
        for setting in ("foreign_keys = ON", "secure_delete = ON", f"mmap_size = {MAPPED_BYTES}"):
            database.execute(f"PRAGMA {setting}")

    def check(self) -> None:
        if self._database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise InputError(f"{self._path}: is a database, but not an index")
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(
                f"{self._path}: was made by a newer release in format {version}, "
                f"and this one reads up to format {VERSION}; upgrade sketchdet-native"
            )

    def folder(self) -> Path:
        """Where it was, or else where it is if it has moved along with the index."""
        absolute, from_index = map(os.fsdecode, self._database.execute("SELECT * FROM folder").fetchone())
        moved = Path(os.path.normpath(self._home / from_index))
        return moved if moved.is_dir() and not Path(absolute).is_dir() else Path(absolute)

    def set_folder(self, folder: Path) -> None:
        from_index = os.path.relpath(folder, self._home) if folder.anchor == self._home.anchor else folder
        paths = os.fsencode(folder), os.fsencode(Path(from_index).as_posix())
        with self._database:
            self._database.execute(
                "REPLACE INTO folder (rowid, absolute, from_index) VALUES (1, ?, ?)", paths
            )

    def count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM photos").fetchone()[0])

    def stamps(self) -> dict[str, Stamp]:
        rows = self._database.execute("SELECT name, file_bytes, modified_ns FROM photos")
        return {os.fsdecode(name): Stamp(size, int(modified)) for name, size, modified in rows}

    def photo(self, number: int) -> Photo | None:
        """None if an update has removed it."""
        query = "SELECT name, width, height, lines FROM photos WHERE id = ?"
        row = self._database.execute(query, (number,)).fetchone()
        return Photo(os.fsdecode(row[0]), *row[1:]) if row else None

    def table(self, number: int, photo: Photo) -> bytes:
        query = f"SELECT grades FROM edge_tables WHERE id = ? AND {_CURRENT}"
        row = self._database.execute(query, (number,)).fetchone()
        return row[0] if row else photo.make_table()

    def tables(self) -> Iterator[tuple[int, bytes]]:
        """Each photo's number and edge table."""
        query = f"SELECT id, iif({_CURRENT}, grades, NULL) FROM edge_tables WHERE id > ? ORDER BY id LIMIT ?"
        number = 0
        while rows := self._database.execute(query, (number, PHOTOS_PER_READ)).fetchall():
            for number, grades in rows:
                if grades:
                    yield number, grades
                elif photo := self.photo(number):
                    yield number, photo.make_table()

    def renew_tables(self) -> None:
        """Stores today's edge table for each photo that has one of another recipe."""
        stale = self._database.execute(f"SELECT id FROM edge_tables WHERE NOT ({_CURRENT})").fetchall()
        for start in range(0, len(stale), PHOTOS_PER_READ):
            with self._database:
                for (number,) in stale[start : start + PHOTOS_PER_READ]:
                    if photo := self.photo(number):
                        self._put_table(number, photo.make_table())

    def change(self, removed: Iterable[str], added: Iterable[tuple[Photo, Stamp, bytes]] = ()) -> None:
        """All of it is stored, or none."""
        with self._database as database:
            database.executemany("DELETE FROM photos WHERE name = ?", ((os.fsencode(n),) for n in removed))
            for (name, *content), stamp, table in added:
                row = (os.fsencode(str(name)), stamp.file_bytes, str(stamp.modified_ns), *content)
                cursor = database.execute("INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
                self._put_table(cursor.lastrowid, table)

    def _put_table(self, number: int | None, table: bytes) -> None:
        self._database.execute("REPLACE INTO edge_tables VALUES (?, ?, ?)", (number, RECIPE, table))
