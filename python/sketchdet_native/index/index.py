"""`Index`: a folder of photos, prepared once and searched by sketch."""

import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Self

from ..backends import available_cores, load_backend, thread_count
from ..detect.batch.inputs import Item
from ..detect.batch.query import Query, Result
from ..detect.detector import Detector, Sketches
from ..detect.options import DEFAULT_MIN_SCORE, check_min_score
from ..detect.scene import Scene
from ..errors import InputError, OptionError
from ..io.files import FilePath
from .shortlist import shortlist as choose_shortlist
from .store import open_store
from .update import Changes, update

DEFAULT_TOP = 10


def default_shortlist(top: int) -> int:
    """The best few matches are clear ones. Those further down are weaker, and harder to foresee."""
    return max(8 * top - 50, 30)


class Matches(list[Result]):
    """The best photos, best first.

    `shortlist` has the paths of all that were verified, and `errors` a result for each that was unreadable.
    """

    def __init__(self, best: Iterable[Result], shortlist: list[str], errors: list[Result]) -> None:
        super().__init__(best)
        self.shortlist, self.errors = shortlist, errors


class Index:
    """Opens the index in a file. It holds nothing open, so threads and processes may share it.

    `folder` is where its photos are. `changes` is what `build` did, or None if it was only opened.
    """

    def __init__(self, path: FilePath) -> None:
        with open_store(path) as store:
            self.folder = store.folder()
        self.path = Path(path).absolute()
        self.changes: Changes | None = None

    @classmethod
    def build(
        cls,
        folder: FilePath,
        path: FilePath,
        *,
        prune: bool = False,
        threads: int | None = None,
        backend: str = "native",
        progress: Callable[[Changes], None] = lambda changes: None,
    ) -> Self:
        """Makes the index of the photos in and below `folder`, or brings it up to date.

        `progress` is called after each photo. A bad file does not stop the rest: see `changes.errors`.
        The photos of a folder that has become empty or unreadable stay in the index, unless `prune` is set.
        """
        workers = available_cores() if threads is None else thread_count(threads)
        changes = update(folder, path, load_backend(backend), workers, progress, prune)
        index = cls(path)
        index.changes = changes
        return index

    def search(
        self,
        sketch: Detector | Sketches | Mapping[str, Sketches],
        *,
        top: int = DEFAULT_TOP,
        min_score: float | None = None,
        shortlist: int | None = None,
        read: Callable[[str], Scene] | None = None,
    ) -> Matches:
        """The `top` photos whose best detection scores highest. Detections are those of `detect`.

        sketch: a `Detector`, or anything that makes one.
        min_score: leaves out weaker detections, and photos with none. Without it a photo keeps its best
            detection however weak, and the others from 0.5 up.
        shortlist: how many photos are opened and verified. More take longer and miss less.
        read: gives the `Scene` for a photo's path, for callers who keep some in memory.
        """
        _check_count("top", top)
        count = default_shortlist(top) if shortlist is None else _check_count("shortlist", shortlist)
        if count < top:
            raise OptionError(f"shortlist: {count} photos cannot hold the top {top}")
        detector = sketch if isinstance(sketch, Detector) else Detector(sketch)
        query = Query(detector, 0 if min_score is None else check_min_score(min_score))
        if not self.folder.is_dir():
            raise InputError(f"{self.path}: its folder {self.folder} is gone; index the new place into it")
        with open_store(self.path) as store:
            paths = [os.fspath(self.folder / name) for name in choose_shortlist(store, detector, int(count))]

        def verify(path: str, threads: int) -> Result:
            try:
                item = Item(path, path, read(path) if read else path)
            except InputError as error:
                item = Item(path, path, error)
            result = query.search(item, threads)[0]
            found = result.detections
            if min_score is None and found:
                return Result(path, found[: max(int((found.scores >= DEFAULT_MIN_SCORE).sum()), 1)])
            return result

        results = list(query.spread(verify, paths))
        ranked = sorted((r for r in results if r.detections), key=lambda r: (-r.detections[0].score, r.image))
        return Matches(ranked[:top], paths, [result for result in results if result.error])

    def __len__(self) -> int:
        with open_store(self.path) as store:
            return store.count()

    def __repr__(self) -> str:
        return f"Index({os.fspath(self.path)!r})"


def _check_count(name: str, count: int) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise OptionError(f"{name}: expected a whole number of at least 1, got {count!r}")
    return count
