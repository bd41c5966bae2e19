"""Brings an index up to date with its folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from ..backends import Kernels
from ..detect.batch.inputs import INPUT_SUFFIXES
from ..detect.batch.ordered import ordered_map
from ..errors import InputError, OptionError
from ..io.files import FilePath
from ..io.folders import walk
from ..io.photo import read_photo
from ..io.video import VIDEO_SUFFIXES
from .lines import find_lines
from .store import Photo, Stamp, Store, open_store

COMMIT_EVERY_S = 0.5  # The most work that a kill loses.


@dataclass
class Changes:
    """What an update has done so far. `to_do` counts the new and changed files, done or not."""

    to_do: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    errors: list[InputError] = field(default_factory=list)


def update(
    folder: FilePath, path: FilePath, kernels: Kernels, workers: int, progress: Callable[[Changes], None]
) -> Changes:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is not a folder")
    real, changes = Path(os.path.realpath(folder)), Changes()
    with open_store(path, create_for=real) as store:
        if (earlier := store.folder()).is_dir() and not earlier.samefile(real):
            raise OptionError(f"{path}: is the index of {earlier}; choose another file for {folder}")
        store.set_folder(real)
        known = store.stamps()
        present, unread = _survey(Path(folder), changes.errors)
        # What cannot be looked at for now is not known to be gone.
        gone = [name for name in known if name not in present and unread.isdisjoint(Path(name).parents)]
        store.change(gone)
        store.renew_tables()
        to_do = {name: stamp for name, stamp in present.items() if known.get(name) != stamp}
        changes.to_do, changes.removed, changes.unchanged = len(to_do), len(gone), len(present) - len(to_do)
        for name, error in _prepare_all(store, Path(folder), to_do, kernels, workers):
            if error:
                changes.errors.append(error)
            elif name in known:
                changes.changed += 1
            else:
                changes.added += 1
            progress(changes)
    return changes


def _survey(folder: Path, errors: list[InputError]) -> tuple[dict[str, Stamp], set[Path]]:
    """The stamp of each photo by name, and the folders that cannot be listed."""
    present, unread = {}, set()
    for file, error in walk(folder, INPUT_SUFFIXES - VIDEO_SUFFIXES):
        name = Path(file).relative_to(folder)
        if error:
            errors.append(error)
            unread.add(name)
            continue
        try:
            status = Path(file).stat()
            present[name.as_posix()] = Stamp(status.st_size, status.st_mtime_ns)
        except OSError as cause:
            errors.append(InputError(f"{file}: {cause.strerror}"))
    return present, unread


def _prepare_all(
    store: Store, folder: Path, stamps: dict[str, Stamp], kernels: Kernels, workers: int
) -> Iterator[tuple[str, InputError | None]]:
    """A file that fails leaves the index, and the next update tries it again."""

    def prepare(name: str) -> tuple[Photo, Stamp, bytes] | InputError:
        try:
            pixels = read_photo(folder / name)
        except InputError as error:
            return InputError(*error.args)  # Without the traceback, which keeps the pixels alive.
        photo = Photo(name, pixels.shape[1], pixels.shape[0], find_lines(pixels, kernels))
        return photo, stamps[name], photo.make_table()

    batch: dict[str, tuple[Photo, Stamp, bytes] | None] = {}
    committed = monotonic()
    with closing(ordered_map(prepare, stamps, workers)) as results:
        for name, result in zip(stamps, results, strict=True):
            batch[name], error = (None, result) if isinstance(result, InputError) else (result, None)
            if monotonic() - committed > COMMIT_EVERY_S:
                store.change(batch, filter(None, batch.values()))
                batch, committed = {}, monotonic()
            yield name, error
    store.change(batch, filter(None, batch.values()))
