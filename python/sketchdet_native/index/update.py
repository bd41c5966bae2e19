"""Brings an index up to date with its folder."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from time import monotonic
from typing import Any

from numpy.typing import NDArray

from ..arrays import Bytes
from ..backends import Kernels
from ..detect.batch.inputs import INPUT_SUFFIXES, items
from ..detect.batch.ordered import ordered_map
from ..errors import InputError, OptionError
from ..io.decoding import open_pages
from ..io.files import FilePath
from ..io.folders import walk
from ..io.photo import open_file, read_oriented
from ..io.video import VIDEO_SUFFIXES
from .appearance import describe_appearance
from .embedding import DEFAULT_MODEL, Embedder, fetch_embedder, load_embedder
from .embedding_model import EmbeddingModel
from .lines import find_lines
from .pages import Place
from .store import UNREAD, Entry, Stamp, Store, open_store
from .summary import Photo, summarise, summarise_all

COMMIT_EVERY_S = 0.5  # The most work that a kill loses.
DESCRIBED_TOGETHER = 64  # Photos whose appearances are stored in one transaction.
EMBEDDED_TOGETHER = 8  # Photos in one batch of the model.


@dataclass
class Changes:
    """What an update has done so far.

    `to_do` counts the new and changed files, done or not; `to_describe` the photos of an older index that
    lacked an appearance; and `to_embed` those that lacked an embedding.
    `kept` counts photos that are out of reach but stay in the index; `errors` says why.
    `left_out` counts the folder's files of other kinds, by suffix.
    """

    to_do: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    kept: int = 0
    to_describe: int = 0
    described: int = 0
    to_embed: int = 0
    embedded: int = 0
    errors: list[InputError] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


def update(
    folder: FilePath,
    path: FilePath,
    kernels: Kernels,
    workers: int,
    progress: Callable[[Changes], None],
    prune: bool,
    semantic: bool | FilePath,
) -> Changes:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is not a folder")
    real, changes = Path(os.path.realpath(folder)), Changes()
    with open_store(path, create_for=real) as store:
        if (earlier := store.folder()).is_dir() and not earlier.samefile(real):
            raise OptionError(f"{path}: is the index of {earlier}; choose another file for {folder}")
        embedder = _choose_embedder(store, semantic) if semantic else None
        store.set_folder(real)
        store.upgrade(lambda name: _may_have_pages(Path(folder, name)))
        known = store.stamps()
        present, unread = _survey(Path(folder), changes.errors, changes.left_out)
        absent = [name for name in known if name not in present]
        gone = absent if prune else _surely_gone(absent, present, unread, Path(folder), changes.errors)
        changes.kept = len(absent) - len(gone)
        store.change(gone)
        store.renew_summaries(lambda photos: summarise_all(photos, kernels, workers))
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
        _complete(store, Path(folder), present, embedder, kernels, workers, changes, progress)
    return changes


def _complete(
    store: Store,
    folder: Path,
    present: Collection[str],
    embedder: Embedder | None,
    kernels: Kernels,
    workers: int,
    changes: Changes,
    progress: Callable[[Changes], None],
) -> None:
    """Adds the appearances that an older index lacks, and the missing embeddings of a semantic one."""
    lacking = [photo for photo in store.without_appearance() if Place.of(photo[1]).file in present]
    changes.to_describe = len(lacking)
    describe = partial(describe_appearance, kernels=kernels)
    for batch in _read_again(folder, lacking, describe, DESCRIBED_TOGETHER, workers, changes.errors):
        store.put_appearances(batch)
        for _ in batch:
            changes.described += 1
            progress(changes)
    model = store.embedding_model()
    lacking = (
        [photo for photo in store.without_embedding() if Place.of(photo[1]).file in present] if model else []
    )
    if model and lacking:
        changes.to_embed, embedder = len(lacking), embedder or load_embedder(model)
        for batch in _read_again(
            folder, lacking, embedder.photo_picture, EMBEDDED_TOGETHER, workers, changes.errors
        ):
            store.put_embeddings(batch, embedder.embed(list(batch.values())))
            for _ in batch:
                changes.embedded += 1
                progress(changes)


def _choose_embedder(store: Store, semantic: bool | FilePath) -> Embedder:
    """True keeps the index's model and revision. The embeddings of other weights go, as they cannot mix."""
    earlier = store.embedding_model()
    if isinstance(semantic, bool):
        name = earlier.name if earlier else DEFAULT_MODEL
    else:
        is_folder = isinstance(semantic, os.PathLike) or Path(semantic).is_dir()
        name = os.path.realpath(semantic) if is_folder else os.fspath(semantic)
    embedder = fetch_embedder(name, earlier.revision if earlier and semantic is True else None)
    if not earlier or (earlier.name, earlier.revision) != (name, embedder.revision):
        if earlier and os.path.isabs(earlier.name) != os.path.isabs(name):  # noqa: PTH117
            earlier = earlier._replace(revision=None)  # A commit cannot be compared with a folder's hash.
        model = EmbeddingModel(name, embedder.revision, embedder.scribble)
        store.set_embedding_model(model, keep_embeddings=earlier is not None and embedder.made(earlier))
    return embedder


def _read_again(
    folder: Path,
    photos: list[tuple[int, str]],
    describe: Callable[[Bytes], NDArray[Any]],
    count: int,
    workers: int,
    errors: list[InputError],
) -> Iterator[dict[int, NDArray[Any]]]:
    """The description of each (number, name) by its number, `count` at a time."""

    def read(photo: tuple[int, str]) -> tuple[int, NDArray[Any]] | None:
        file, page = Place.of(photo[1])
        try:
            return photo[0], describe(read_oriented(folder / file, page=page or 0).pixels)
        except InputError as error:
            errors.append(InputError(*error.args))
            return None

    with closing(ordered_map(read, photos, workers)) as results:
        while batch := dict(islice(filter(None, results), count)):
            yield batch


def _survey(
    folder: Path, errors: list[InputError], left_out: Counter[str]
) -> tuple[dict[str, Stamp], set[Path]]:
    """The stamp of each photo by name, and the folders and files that cannot be looked at."""
    present, unread = {}, set()
    for file, error in walk(folder, INPUT_SUFFIXES - VIDEO_SUFFIXES, left_out):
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
    """What fails of a file is left out of the index, and the next update tries the file again."""

    def prepare(name: str) -> tuple[list[Entry], InputError | None]:
        entries, failure = [], None
        for item in items(folder / name):
            try:
                pixels = item.read().pixels
            except InputError as error:
                failure = failure or InputError(*error.args)  # Without the traceback, which holds the pixels.
                continue
            photo = Photo(
                Place(name, item.frame).name, pixels.shape[1], pixels.shape[0], find_lines(pixels, kernels)
            )
            entries.append(
                Entry(photo, stamps[name], summarise(photo, kernels), describe_appearance(pixels, kernels))
            )
        return [entry._replace(stamp=UNREAD) if failure else entry for entry in entries], failure

    batch: dict[str, list[Entry]] = {}
    committed = monotonic()
    with closing(ordered_map(prepare, stamps, workers)) as results:
        for name, (entries, error) in zip(stamps, results, strict=True):
            batch[name] = entries
            if monotonic() - committed > COMMIT_EVERY_S:
                store.change(batch, chain(*batch.values()))
                batch, committed = {}, monotonic()
            yield name, error
    store.change(batch, chain(*batch.values()))


def _may_have_pages(path: Path) -> bool:
    try:
        with open_file(path, str(path)) as file, open_pages(file, str(path)) as pages:
            return pages.count > 1
    except InputError:  # It is out of reach for now. Only the names of JPEG and BMP files rule pages out.
        return path.suffix.lower() not in (".jpg", ".jpeg", ".bmp")
