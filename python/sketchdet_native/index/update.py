"""Brings an index up to date with its folder."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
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
    """What an update has done so far.

    `to_do` counts the new and changed files, done or not. `kept` counts photos that are out of reach but
    stay in the index; `errors` says why.
    """

    to_do: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    kept: int = 0
    errors: list[InputError] = field(default_factory=list)


def update(
    folder: FilePath,
    path: FilePath,
    kernels: Kernels,
    workers: int,
    progress: Callable[[Changes], None],
    prune: bool,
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
        absent = [name for name in known if name not in present]
        gone = absent if prune else _surely_gone(absent, present, unread, Path(folder), changes.errors)
        changes.kept = len(absent) - len(gone)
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
    """The stamp of each photo by name, and the folders and files that cannot be looked at."""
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
            unread.add(name)
    return present, unread


def _surely_gone(
    absent: list[str], present: Collection[str], unread: set[Path], folder: Path, errors: list[InputError]
) -> list[str]:
    """Of the absent photos, those that were deleted. The others may only be out of reach for now.

    A drive that is not mounted leaves an empty folder or a dead link; a deleted folder leaves nothing.
    """
    occupied = {parent for name in present for parent in Path(name).parents} if absent else set()
    gone, emptied = [], Counter[Path]()
    for name in absent:
        parents = Path(name).parents
        if not unread.isdisjoint([Path(name), *parents]):
            continue
        nearest = next(parent for parent in parents if os.path.lexists(folder / parent))
        if nearest in occupied:
            gone.append(name)
        else:
            emptied[nearest] += 1
    errors.extend(
        InputError(
            f"{folder / parent}: holds no photo now, as if its drive were not mounted, so the index keeps "
            f"the {count:,} that it had; if they are gone for good, index again with --prune"
        )
        for parent, count in emptied.items()
    )
    return gone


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
