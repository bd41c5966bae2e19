"""`Index`: a folder of photos, prepared once and searched by sketch."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from ..arrays import Bytes
from ..backends import available_cores, load_backend, thread_count
from ..detect.batch.inputs import Item, as_iterable
from ..detect.batch.ordered import ordered_map
from ..detect.batch.query import Query, Result
from ..detect.detector import Detector, Sketches
from ..detect.options import DEFAULT_MIN_SCORE, check_min_score
from ..detect.results import Detections
from ..detect.scene import Scene
from ..errors import InputError, OptionError
from ..io.files import FilePath
from ..io.photo import PhotoSource, read_oriented
from .embedding import load_embedder
from .matches import Matches
from .pages import Place
from .ranking import best_first
from .retrieval import Retrieval
from .store import open_store
from .update import Changes, update

Examples: TypeAlias = PhotoSource | Result | Iterable[PhotoSource | Result]
Reader: TypeAlias = Callable[[str, int | None], Scene]

WINDOWS_PER_PLACE = 8  # Traced for each place on the shortlist.
DEFAULT_TOP = 10
MIN_SHORTLIST = 24  # Photos that a search verifies by default, which is enough for the default top.
SHORTLIST_PER_EXTRA_RESULT = 8  # Matches further down are weaker, so the index foresees them less well.


def default_shortlist(top: int) -> int:
    return MIN_SHORTLIST + SHORTLIST_PER_EXTRA_RESULT * max(top - DEFAULT_TOP, 0)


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
        semantic: bool | FilePath = False,
        prune: bool = False,
        threads: int | None = None,
        backend: str = "native",
        progress: Callable[[Changes], None] = lambda changes: None,
    ) -> Self:
        """Makes the index of the photos in and below `folder`, or brings it up to date.

        `progress` is called after each photo. A bad file does not stop the rest: see `changes.errors`.
        The photos of a folder that has become empty or unreadable stay in the index, unless `prune` is set.

        semantic: also store a pretrained embedding of each photo. True keeps the index's model, or takes
            google/siglip-base-patch16-224 if it has none. Or give a SigLIP or DINOv2 model's name on Hugging
            Face, or its folder. From then on every update keeps the embeddings complete.
        """
        workers = available_cores() if threads is None else thread_count(threads)
        changes = update(folder, path, load_backend(backend), workers, progress, prune, semantic)
        index = cls(path)
        index.changes = changes
        return index

    def search(
        self,
        sketch: Detector | Sketches | Mapping[str, Sketches] | None = None,
        *,
        like: Examples = (),
        unlike: Examples = (),
        top: int = DEFAULT_TOP,
        min_score: float | None = None,
        shortlist: int | None = None,
        quick: bool = False,
        read: Reader | None = None,
    ) -> Matches:
        """The `top` most relevant photos, with the detections that `detect` gives in them.

        Each page of a TIFF is a photo, and so is an animation's best frame. A result's `frame` says which.
        The best photos are listed even if none shows the sketch: see `Matches.is_convincing`.

        sketch: a `Detector`, or anything that makes one. Without it the results have no detections.
        like, unlike: photos or earlier results, of which more or fewer are wanted.
        min_score: leaves out weaker detections, and photos with none. Without it a photo keeps its best
            detection however weak, and the others from 0.5 up.
        shortlist: how many photos are opened and verified. More take longer and miss less.
        quick: a first guess from each photo's main objects, with a shortlist of only `top`.
        read: gives the `Scene` for a photo's path and page, for callers who keep some in memory.
        """
        _check_count("top", top)
        if shortlist is None:
            shortlist = top if quick or sketch is None else default_shortlist(top)
        if _check_count("shortlist", shortlist) < top:
            raise OptionError(f"shortlist: {shortlist} photos cannot hold the top {top}")
        if min_score is not None:
            check_min_score(min_score)
        detector = sketch if sketch is None or isinstance(sketch, Detector) else Detector(sketch)
        if not self.folder.is_dir():
            raise InputError(f"{self.path}: its folder {self.folder} is gone; index the new place into it")
        kernels = detector.kernels if detector else load_backend("native")
        workers = detector.batch_threads if detector else available_cores()

        with open_store(self.path) as store:
            retrieval = Retrieval(store, kernels, workers)
            names = retrieval.catalogue.names
            liked, unliked = self._examples(like, names, "like"), self._examples(unlike, names, "unlike")
            if detector is None and not liked:
                raise OptionError("search: needs a sketch, or a photo to be like")
            if not names:
                return Matches([], [], [], [])
            retrieval.add_feedback(liked, unliked)
            if detector:
                retrieval.add_likeness(detector)
                if not quick:
                    retrieval.add_outlines(detector, WINDOWS_PER_PLACE * int(shortlist))
            # A marked photo comes first or is left out, whatever the evidence says.
            verdicts = np.zeros(len(names))
            for examples, verdict in ((liked, np.inf), (unliked, -np.inf)):
                verdicts[[row for row in examples if isinstance(row, int)]] = verdict
            best_rows = _one_frame_each(best_first(retrieval.relevance() + verdicts, len(names)), names)
            rows = [row for row in islice(best_rows, shortlist) if verdicts[row] >= 0]

        places = [self._located(names[row]) for row in rows]
        results = list(_verified(places, detector, read, workers))
        if detector:
            retrieval.add_detections(rows, [result.detections for result in results])
        relevance = retrieval.relevance()[rows]
        if detector and detector.rigid:  # An exact match is ranked by its score alone.
            relevance = np.array([result.detections.scores.max(initial=0) for result in results])
        ranked = best_first(relevance + verdicts[rows], len(rows))
        best = {k: _trimmed(results[k], min_score) for k in ranked if not results[k].error}
        if detector and (min_score is not None or not liked):
            best = {k: result for k, result in best.items() if result.detections}
        listed, words = list(best)[:top], None
        if detector and detector.rigid:
            words = ["likely" if relevance[k] >= DEFAULT_MIN_SCORE else "doubtful" for k in listed]
        elif not (quick or liked or unliked):
            words = retrieval.sureness([rows[k] for k in listed])
        errors = [result for result in results if result.error]
        return Matches([best[k] for k in listed], [place.file for place in places], errors, words)

    def _examples(self, examples: Examples, names: list[str], option: str) -> list[int | Bytes]:
        """Each photo as its place in `names`, or as its pixels if it is not in the index."""
        found: list[int | Bytes] = []
        for example in [examples] if isinstance(examples, Result) else as_iterable(examples):  # type: ignore[arg-type]
            source, page = (
                (example.image, example.frame or 0) if isinstance(example, Result) else (example, 0)
            )
            files = self._names_for(source) if isinstance(source, str | os.PathLike) else []
            spellings = [Place(file, number).name for file in files for number in (page, None)]
            row = next((names.index(name) for name in spellings if name in names), None)
            found.append(read_oriented(source, name=option, page=page).pixels if row is None else row)
        return found

    def _names_for(self, path: FilePath) -> list[str]:
        """What a file may be called in the index. A link within the folder is indexed under its own name."""
        spellings = Path(path).absolute(), Path(path).parent.resolve() / Path(path).name, Path(path).resolve()
        return [
            file.relative_to(self.folder).as_posix() for file in spellings if file.is_relative_to(self.folder)
        ]

    def warm_up(self) -> None:
        """Loads the model of a semantic index, which otherwise delays the first search by some seconds."""
        with open_store(self.path) as store:
            model = store.embedding_model()
        if model:
            with suppress(InputError):  # A search reports it.
                load_embedder(model)

    def paths(self) -> list[str]:
        """Of all indexed photos, sorted."""
        with open_store(self.path) as store:
            return [os.fspath(self.folder / name) for name in sorted(store.stamps())]

    def places(self) -> list[Place]:
        """The same, with the number of each page in a file that has several."""
        with open_store(self.path) as store:
            return sorted(map(self._located, store.names()), key=lambda place: (place.file, place.page or 0))

    def _located(self, name: str) -> Place:
        file, page = Place.of(name)
        return Place(os.fspath(self.folder / file), page)

    def __len__(self) -> int:
        with open_store(self.path) as store:
            return store.count()

    def __repr__(self) -> str:
        return f"Index({os.fspath(self.path)!r})"


def _one_frame_each(rows: Iterable[int], names: list[str]) -> Iterator[int]:
    """An animation's frames are much alike, and would fill the results."""
    animations = set()
    for row in rows:
        place = Place.of(names[row])
        if place.file not in animations:
            yield row
        if place.is_animation_frame:
            animations.add(place.file)


def _verified(
    places: list[Place], detector: Detector | None, read: Reader | None, workers: int
) -> Iterable[Result]:
    query = Query(detector, 0) if detector else None

    def verify(place: Place) -> Result:
        path, page = place
        try:
            photo = read(path, page) if read else read_oriented(path, page=page or 0)
        except InputError as error:
            return Result(path, Detections([], (0, 0)), InputError(*error.args), page)
        if query:
            return query.search(Item(path, path, photo, page))[0]
        height, width = photo.pixels.shape[:2]
        return Result(path, Detections([], (width, height)), frame=page)

    return ordered_map(verify, places, workers)


def _trimmed(result: Result, min_score: float | None) -> Result:
    scores = result.detections.scores
    count = (
        max(int((scores >= DEFAULT_MIN_SCORE).sum()), 1)
        if min_score is None
        else int((scores >= min_score).sum())
    )
    return Result(result.image, result.detections[:count], frame=result.frame)


def _check_count(name: str, count: int) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise OptionError(f"{name}: expected a whole number of at least 1, got {count!r}")
    return count
