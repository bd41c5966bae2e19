"""Searches a stream of images on all cores, an image to a thread."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Generic, Protocol, Self, TypeVar

from ...arrays import Bytes
from ...errors import InputError
from ...io.files import locate
from ...io.orientation import Oriented
from ...io.photo import PhotoSource, read_mask
from ..export.records import PLACE_DECIMALS, Record
from ..options import DEFAULT_MIN_SCORE, ByLabel, by_label, check_flag, check_max_detections, check_min_score
from ..results import Detection, Detections
from ..scene import Scene
from .inputs import Item
from .tracking import Tracker

if TYPE_CHECKING:
    from ...world import Plane


class Searcher(Protocol):
    """What a batch needs of a `Detector`."""

    threads: int
    plane: "Plane | None"

    @property
    def labels(self) -> list[str]: ...
    @property
    def batch_threads(self) -> int: ...
    def with_threads(self, threads: int) -> Self: ...
    def detect(
        self,
        image: PhotoSource | Oriented | Scene,
        *,
        min_score: ByLabel[float],
        max_detections: int | None,
        mask: PhotoSource | None,
        edges: PhotoSource | None,
        near: Sequence[Detection] | None,
    ) -> Detections: ...


NEAREST_KEYS = ("label", "score", "box")
AnySearcher = TypeVar("AnySearcher", bound=Searcher)
Task = TypeVar("Task")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Result:
    """What became of one image: its `detections`, or else an `error`, with which they are empty.

    `image` is its path, or "image N" for the Nth input, from 0, if that is not a file. A video's frame
    also has its number, from 0, and its time in seconds. A page of several has its number as `frame`.
    With tracking, `ids` has a number for each detection. In an inspection, `unlisted` has the parts that a
    raised `min_score` or `max_detections` keeps out of `detections`.
    """

    image: str
    detections: Detections
    error: InputError | None = None
    frame: int | None = None
    time: float | None = None
    ids: tuple[int, ...] | None = None
    unlisted: tuple[Detection, ...] = ()

    def to_dict(self, *, parts: bool = False, differences: bool = False, contours: bool = True) -> Record:
        """The line that `sketchdet detect --json` prints."""
        place: Record = {"image": self.image}
        if self.frame is not None:
            place["frame"] = self.frame
        if self.time is not None:
            place["time"] = round(self.time, PLACE_DECIMALS)
        if self.error:
            return place | {"error": str(self.error)}
        width, height = self.detections.image_size
        found = [
            detection.to_dict(parts=parts, differences=differences, contours=contours)
            for detection in self.detections
        ]
        if self.ids is not None:
            found = [{"id": number, **fields} for number, fields in zip(self.ids, found, strict=True)]
        record = place | {"width": width, "height": height, "detections": found}
        if self.unlisted:
            record["unlisted"] = [
                part.to_dict(differences=differences, contours=False) for part in self.unlisted
            ]
        if nearest := self.detections.nearest:
            record["nearest"] = {
                key: value for key, value in nearest.to_dict(contours=False).items() if key in NEAREST_KEYS
            }
        return record


class Query(Generic[AnySearcher]):
    """A detector and the arguments of its `detect` calls, checked and read once for all images.

    With `inspect`, no option may hide a part. All of every frame is searched, down to the default score.
    """

    def __init__(
        self,
        detector: AnySearcher,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        edges: PhotoSource | None = None,
        track: bool = False,
        inspect: bool = False,
    ) -> None:
        scores = by_label("min_score", min_score, detector.labels, DEFAULT_MIN_SCORE)
        self.detector, self.edges, self.inspect = detector, edges, inspect
        self.min_score = {label: check_min_score(score) for label, score in scores.items()}
        self.max_detections = check_max_detections(max_detections)
        self.mask = None if mask is None else read_mask(mask)
        self.tracker = Tracker() if check_flag("track", track) else None

    def search(self, item: Item, threads: int = 1) -> tuple[Result, Bytes | Scene | None]:
        """The result, and the pixels that were searched. An image that cannot be read gives a result with an
        error.
        """

        unlisted: list[Detection] = []

        def detect(near: Sequence[Detection] | None = None) -> Detections:
            usual = {label: min(score, DEFAULT_MIN_SCORE) for label, score in self.min_score.items()}
            found = self.detector.with_threads(threads).detect(
                image if isinstance(image, Scene) else Oriented(image, None, photo.channels),
                min_score=usual if self.inspect else self.min_score,
                max_detections=None if self.inspect else self.max_detections,
                mask=self.mask,
                edges=self.edges,
                near=None if self.inspect else near,
            )
            if not self.inspect or not found:
                return found
            listed = [k for k, part in enumerate(found) if part.score >= self.min_score[part.label]][
                : self.max_detections
            ]
            unlisted[:] = [found[k] for k in sorted(set(range(len(found))) - set(listed))]
            return found[listed]

        try:
            photo, plane = item.read(), self.detector.plane
            pixels = photo.under(plane.orientation if plane else None)
            image = item.source if isinstance(item.source, Scene) and pixels is photo.pixels else pixels
            # Objects are tracked through photos of one size, or through one video, but no further.
            scene = pixels.shape[:2], None if item.frame is None else item.name
            with locate(item.name):
                found, ids = self.tracker.follow(detect, scene) if self.tracker else (detect(), None)
        except InputError as error:
            # A copy without the traceback, which would keep the pixels alive.
            plain = type(error)(*error.args)
            return Result(item.name, Detections([], (0, 0)), plain, item.frame, item.time), None
        return Result(item.name, found, None, item.frame, item.time, ids, tuple(unlisted)), image

    def results(self, items: Iterable[Item]) -> Iterator[Result]:
        return self.spread(lambda item, threads: self.search(item, threads)[0], items)

    def spread(
        self, work: Callable[[Task, int], Value], tasks: Iterable[Task], *, live: bool = False
    ) -> Generator[Value, None, None]:
        """`work(task, threads)` for each task, in order. A lone task gets all the threads."""
        detector, rest = self.detector, iter(tasks)
        workers = detector.batch_threads
        if workers == 1 or self.tracker:  # A tracked frame needs the one before it.
            yield from (work(task, detector.threads) for task in rest)
            return
        first = [] if live else list(islice(rest, 2))
        if len(first) == 1:
            yield work(first[0], detector.threads)
            return
        from .ordered import ordered_map

        yield from ordered_map(lambda task: work(task, 1), chain(first, rest), workers, live=live)
