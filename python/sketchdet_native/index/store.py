"""The index file: one SQLite database, which every later release opens.

It has the photos' folder, and for each photo its name, the stamp of its file, and its lines. It may
also have embeddings. Edge tables and summaries are only a cache: missing ones, and those of another recipe,
are made again from the lines. So are appearances, which an update makes from the photos themselves.

Format 2 has a row for each page of a file. Format 1 had only the first, and becomes 2 in its next update.
"""

import math
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..io.files import FilePath, open_input, sqlite_address
from . import appearance
from .edge_table import BLANK_TABLE, TABLE_BYTES
from .embedding_model import EmbeddingModel
from .pages import Place
from .regions import REGION, REGIONS, Regions
from .summary import RECIPE, Photo, Summary

APPLICATION_ID = int.from_bytes(b"SkIx")
VERSION = 2
SMALLEST_BYTES = 512  # SQLite takes a file of one byte for an empty database, and would write over it.
WAIT_S = 60  # For another process to finish a write.
MAPPED_BYTES = 2**31
PHOTOS_PER_READ = 128  # The file is locked only during a read, so a search never holds up an update.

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
"""
_OWNER = "id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE"
_OPTIONAL_TABLES = {
    "edge_tables": f"{_OWNER}, recipe INTEGER NOT NULL, grades BLOB NOT NULL",
    "summaries": f"{_OWNER}, recipe INTEGER NOT NULL, regions BLOB NOT NULL, chance REAL NOT NULL",
    "appearances": f"{_OWNER}, recipe INTEGER NOT NULL, vector BLOB NOT NULL",
    "embeddings": f"{_OWNER}, vector BLOB NOT NULL",
    "embedding_model": "name BLOB NOT NULL, scribble BLOB NOT NULL",
    "embedding_revision": "revision TEXT",
}
_HAS_TABLE = f"edge_tables.recipe = {RECIPE} AND length(grades) = {TABLE_BYTES}"
_HAS_SUMMARY = f"summaries.recipe = {RECIPE} AND length(regions) = {REGIONS * REGION.itemsize}"
_HAS_APPEARANCE = f"recipe = {appearance.RECIPE} AND length(vector) = {appearance.LENGTH}"
_VECTOR = np.dtype("<f2")


class Stamp(NamedTuple):
    """What tells a changed file."""

    file_bytes: int
    modified_ns: int


UNREAD = Stamp(-1, 0)  # It matches no file, so the next update reads that again.


class Entry(NamedTuple):
    """What is stored of a newly read photo."""

    photo: Photo
    stamp: Stamp
    summary: Summary
    appearance: Ints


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
            store.add_optional_tables()
            yield store
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: not an index, or cut off or damaged ({error})") from error


class Store:
    def __init__(self, database: sqlite3.Connection, path: FilePath) -> None:
        self._database, self._path, self._has_temporary = database, path, False
        self._home = Path(os.path.realpath(path)).parent
        for setting in ("foreign_keys = ON", "secure_delete = ON", f"mmap_size = {MAPPED_BYTES}"):
            database.execute(f"PRAGMA {setting}")

    def check(self) -> None:
        if self._database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise InputError(f"{self._path}: is a database, but not an index")
        if (version := self._version()) > VERSION:
            raise InputError(
                f"{self._path}: was made by a newer release in format {version}, "
                f"and this one reads up to format {VERSION}; upgrade sketchdet-native"
            )

    def _version(self) -> int:
        return int(self._database.execute("PRAGMA user_version").fetchone()[0])

    def upgrade(self, may_have_pages: Callable[[str], bool]) -> None:
        """From format 1, by marking the files whose later pages it lacks as unread."""
        if self._version() < VERSION:
            rows = [(UNREAD.file_bytes, os.fsencode(file)) for file in self.stamps() if may_have_pages(file)]
            with self._database as database:
                database.executemany("UPDATE photos SET file_bytes = ? WHERE name = ?", rows)
                database.execute(f"PRAGMA user_version = {VERSION}")

    def add_optional_tables(self) -> None:
        """In a file that cannot be written, they last as long as this connection."""
        present = {name for (name,) in self._database.execute("SELECT name FROM sqlite_master")}
        if present >= _OPTIONAL_TABLES.keys():
            return
        try:
            for name, columns in _OPTIONAL_TABLES.items():
                self._database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
        except sqlite3.OperationalError:
            self._use_temporary(_OPTIONAL_TABLES)

    def _use_temporary(self, tables: Iterable[str]) -> None:
        """Hides these tables of the file behind empty ones."""
        self._has_temporary = True
        self._database.execute("PRAGMA foreign_keys = OFF")
        for name in tables:
            self._database.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} ({_OPTIONAL_TABLES[name]})")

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

    def names(self) -> list[str]:
        return [os.fsdecode(name) for (name,) in self._database.execute("SELECT name FROM photos")]

    def stamps(self) -> dict[str, Stamp]:
        """By file."""
        rows = self._database.execute("SELECT name, file_bytes, modified_ns FROM photos")
        return {Place.of(os.fsdecode(name)).file: Stamp(size, int(modified)) for name, size, modified in rows}

    def photo(self, number: int) -> Photo | None:
        """None if an update has removed it."""
        query = "SELECT name, width, height, lines FROM photos WHERE id = ?"
        row = self._database.execute(query, (number,)).fetchone()
        return Photo(os.fsdecode(row[0]), *row[1:]) if row else None

    def revision(self) -> object:
        """Equal for two connections only if they see the same content."""
        if self._has_temporary:
            return object()
        status = Path(self._path).stat()
        # A file's time may be as coarse as two seconds.
        query = "SELECT count(*), max(id), (SELECT count(*) FROM embeddings) FROM photos"
        counts = self._database.execute(query).fetchone()
        return os.path.realpath(self._path), status.st_ino, status.st_size, status.st_mtime_ns, counts

    def summaries(self) -> tuple[Ints, list[bytes], Regions, Floats, Floats]:
        """Each photo's number, name, regions, chance score and diagonal."""
        query = "SELECT id, name, regions, chance, width, height FROM photos JOIN summaries USING (id)"
        rows = self._database.execute(f"{query} WHERE {_HAS_SUMMARY} ORDER BY id").fetchall()
        return (
            np.array([row[0] for row in rows], int),
            [row[1] for row in rows],
            np.frombuffer(b"".join(row[2] for row in rows), REGION).reshape(-1, REGIONS),
            np.array([row[3] for row in rows], float),
            np.array([math.hypot(*row[4:]) for row in rows]),
        )

    def tables(self, numbers: Ints) -> Iterator[list[bytes]]:
        """The edge tables of these photos, a few at a time. One that has just been removed gets a blank."""
        for start in range(0, len(numbers), PHOTOS_PER_READ):
            some = numbers[start : start + PHOTOS_PER_READ].tolist()
            query = f"SELECT id, grades FROM edge_tables WHERE id IN ({','.join('?' * len(some))})"
            found = dict(self._database.execute(f"{query} AND {_HAS_TABLE}", some))
            yield [found.get(number, BLANK_TABLE) for number in some]

    def renew_summaries(self, summarise: Callable[[list[Photo]], Iterable[Summary]]) -> None:
        """Stores today's summary of each photo that has none, or one of another recipe."""
        current = (
            f"SELECT id FROM summaries JOIN edge_tables USING (id) WHERE {_HAS_SUMMARY} AND {_HAS_TABLE}"
        )
        query = f"SELECT id FROM photos WHERE id NOT IN ({current})"
        if self._database.execute(query).fetchall():
            try:
                with self._database as database:
                    database.execute(f"PRAGMA user_version = {self._version()}")
            except sqlite3.OperationalError:  # That write, which changes nothing, was refused.
                self._use_temporary(["edge_tables", "summaries"])
        stale = [number for (number,) in self._database.execute(query)]
        for start in range(0, len(stale), PHOTOS_PER_READ):
            photos = {n: photo for n in stale[start : start + PHOTOS_PER_READ] if (photo := self.photo(n))}
            summaries = list(summarise(list(photos.values())))
            with self._database:
                for number, summary in zip(photos, summaries, strict=True):
                    self._put_summary(number, summary)

    def change(self, removed: Iterable[str], added: Iterable[Entry] = ()) -> None:
        """All of it is stored, or none. A file is `removed` with all its pages."""
        with self._database as database:
            # The names of a file's pages sort between its own and that with the byte 1 added.
            ranges = ((name, name + b"\1") for name in map(os.fsencode, removed))
            database.executemany("DELETE FROM photos WHERE name >= ? AND name < ?", ranges)
            for (name, *content), stamp, summary, vector in added:
                row = (os.fsencode(str(name)), stamp.file_bytes, str(stamp.modified_ns), *content)
                cursor = database.execute("INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
                self._put_summary(cursor.lastrowid, summary)
                self._put("appearances", cursor.lastrowid, appearance.RECIPE, vector.tobytes())

    def _put_summary(self, number: int | None, summary: Summary) -> None:
        self._put("edge_tables", number, RECIPE, summary.table)
        self._put("summaries", number, RECIPE, summary.regions.tobytes(), summary.chance)

    def _put(self, table: str, number: int | None, *values: object) -> None:
        """Nothing is stored for a photo that another process has just removed."""
        query = f"REPLACE INTO {table} SELECT id{', ?' * len(values)} FROM photos WHERE id = ?"
        self._database.execute(query, (*values, number))

    def embedding_model(self) -> EmbeddingModel | None:
        query = "SELECT name, scribble, (SELECT revision FROM embedding_revision) FROM embedding_model"
        row = self._database.execute(query).fetchone()
        if row is None:
            return None
        return EmbeddingModel(os.fsdecode(row[0]), row[2], np.frombuffer(row[1], _VECTOR).astype(float))

    def set_embedding_model(self, model: EmbeddingModel, *, keep_embeddings: bool) -> None:
        row = os.fsencode(model.name), model.scribble.astype(_VECTOR).tobytes()
        with self._database as database:
            if not keep_embeddings:
                database.execute("DELETE FROM embeddings")
            database.execute("REPLACE INTO embedding_model (rowid, name, scribble) VALUES (1, ?, ?)", row)
            database.execute(
                "REPLACE INTO embedding_revision (rowid, revision) VALUES (1, ?)", [model.revision]
            )

    def without_embedding(self) -> list[tuple[int, str]]:
        return self._photos_not_in("embeddings")

    def without_appearance(self) -> list[tuple[int, str]]:
        return self._photos_not_in(f"appearances WHERE {_HAS_APPEARANCE}")

    def _photos_not_in(self, rows: str) -> list[tuple[int, str]]:
        query = f"SELECT id, name FROM photos WHERE id NOT IN (SELECT id FROM {rows}) ORDER BY id"
        return [(number, os.fsdecode(name)) for number, name in self._database.execute(query)]

    def put_appearances(self, vectors: Mapping[int, Ints]) -> None:
        with self._database:
            for number, vector in vectors.items():
                self._put("appearances", number, appearance.RECIPE, vector.tobytes())

    def put_embeddings(self, numbers: Iterable[int], vectors: Floats) -> None:
        with self._database:
            for number, vector in zip(numbers, vectors.astype(_VECTOR), strict=True):
                self._put("embeddings", number, vector.tobytes())

    def embeddings(self, numbers: Ints, length: int) -> Floats:
        """A row for each of these photos, of zeros if it has no embedding yet."""
        size = length * _VECTOR.itemsize
        stored = self._vectors(f"embeddings WHERE length(vector) = {size}", numbers, size)
        return stored.view(_VECTOR).astype(np.float32)

    def appearances(self, numbers: Ints) -> Ints:
        """A row for each of these photos, of the newest recipe that the index has, or else of zeros."""
        query = (
            "SELECT recipe, length(vector) FROM appearances WHERE recipe <= ? ORDER BY recipe DESC LIMIT 1"
        )
        newest = self._database.execute(query, (appearance.RECIPE,)).fetchone()
        recipe, size = map(int, newest or (appearance.RECIPE, appearance.LENGTH))
        return self._vectors(
            f"appearances WHERE recipe = {recipe} AND length(vector) = {size}", numbers, size
        )

    def _vectors(self, rows: str, numbers: Ints, size: int) -> Ints:
        found, blank = dict(self._database.execute(f"SELECT id, vector FROM {rows}")), bytes(size)
        stored = b"".join(found.get(number, blank) for number in numbers.tolist())
        return np.frombuffer(stored, np.int8).reshape(-1, size)
