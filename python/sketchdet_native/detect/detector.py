"""The detector: sketches and options in, detections out."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ..arrays import Flags
from ..backends import Kernels, available_cores, load_backend, thread_count
from ..errors import InputError, OptionError
from ..io.files import FilePath
from ..io.orientation import Oriented
from ..io.photo import PhotoSource, read_mask
from ..sketch import Sketch, SketchSource, as_example, as_kind
from .alike.find import FlexibleFinder
from .alike.learned import MarkedFinder
from .alike.marks import Mark, most_telling
from .cancellation import time_limit
from .effort import EFFORTS
from .options import (
    DEFAULT_MIN_SCORE,
    DEFAULT_MIN_VISIBLE,
    DEFAULT_ROTATION,
    DEFAULT_TOLERANCE,
    POSE_DEFAULTS,
    ByLabel,
    Poses,
    Range,
    by_label,
    check_channels,
    check_flag,
    check_max_detections,
    check_min_score,
    check_min_visible,
    check_timeout,
    check_tolerance,
    checked_poses,
)
from .preview import Preview
from .results import Detection, Detections
from .scene import Scene, views_of
from .stages.views import Views
from .template import Model

if TYPE_CHECKING:
    from ..world import Plane
    from .batch.inputs import Images
    from .batch.query import Result
    from .exact.find import Finder
    from .refine import Marking

Sketches: TypeAlias = SketchSource | Sequence[SketchSource]
UNNAMED = "object"
SELDOM_GIVEN = ("scale", "stretch", "tilt", "polarity")  # `options` leaves them out unless they are.


def _labelled(
    sketches: Sketches | Mapping[str, Sketches], read: Callable[[SketchSource], Sketch]
) -> dict[str, tuple[Sketch, ...]]:
    if not isinstance(sketches, Mapping):
        first = sketches[0] if isinstance(sketches, list | tuple) and sketches else sketches
        sketches = {Path(first).stem if isinstance(first, str | os.PathLike) else UNNAMED: sketches}
    if not sketches:
        raise InputError("sketches: there is none")
    labelled = {}
    for label, own in sketches.items():
        sources: Any = own if isinstance(own, list | tuple) else [own]
        if not isinstance(label, str):
            raise OptionError(f"sketches: a label must be text, got {label!r}")
        if not sources:
            raise InputError(f"sketches: there is none for {label!r}")
        labelled[label] = tuple(map(read, sources))
    return labelled


def _checked_marks(marks: Any, labels: Collection[str]) -> dict[str, tuple[Mark, ...]]:
    if not isinstance(marks, Mapping) or not all(
        isinstance(own, list | tuple) and all(isinstance(mark, Mark) for mark in own)
        for own in marks.values()
    ):
        raise OptionError("marks: expected those of another detector; to mark boxes, call refined")
    return {label: tuple(own) for label, own in by_label("marks", marks, labels, ()).items() if own}


def _earlier(near: object, labels: Collection[str]) -> list[Detection] | None:
    if near is None:
        return None
    earlier: list[Any] = list(near) if isinstance(near, Iterable) else [near]
    for each in earlier:
        if not isinstance(each, Detection):
            raise OptionError(f"near: expected earlier detections, got {type(each).__name__}")
        if each.label not in labels:
            raise OptionError(f"near: there is no label {each.label!r}; the labels are {list(labels)}")
    return earlier


class Detector:
    """Finds sketched objects in photos. It never changes, so one may serve many threads at once.

    `sketches` is a path, an array of pixels or a `Sketch`; a list of those for one label; or a dict of
    either by label. A lone file's label is its name without the extension. A drawing is found by its shape,
    and a photo by its look.

    size: the (least, greatest) diagonal of the unrotated object in pixels, or one number. By default,
        from a tenth of the photo's diagonal to the whole frame, and for a photo down to 0.6 of its own size.
    rotation: plus or minus so many degrees, or (from, to), counter-clockwise. 180 is any angle.
    mirror: also find the left-to-right mirror image.
    rigid: match exactly. The object keeps its shape, a picture is taken as an example of it, labels compete,
        and the pose is refined to a fraction of a pixel.
    scale: pixels per unit of the sketch, in place of `size`. One number holds a rigid object's scale fixed.
    stretch: how much wider or taller than its sketch a rigid object may be: 1.3 is 1/1.3 to 1.3.
    tilt: the degrees by which a flat, rigid object may lean from the camera.
    polarity: whether light and dark must be as in the example. By default, what suits it.
    min_visible: the least share of a rigid object that is neither hidden nor outside the frame.
    tolerance: how far a rigid object may depart from its examples, as a multiple of the taught limit.
    channels: "rgb" or "bgr", the order of colours in arrays. It matters only between a file and an array,
        where without it red and blue may swap.
    plane: a `Plane`, or its file. Each detection then has its `world`, and a DXF needs no size.
    marks: what `refined` has learned, as another detector's `options` hold it.
    effort: "fast", "balanced" or "thorough".
    threads: per call; by default the available cores, up to 8. Results do not depend on it.
    backend: "native", or "python" for the NumPy kernels.

    The options from `size` to `polarity`, except `rigid`, also take a dict by label.
    """

    def __init__(
        self,
        sketches: Sketches | Mapping[str, Sketches],
        *,
        size: ByLabel[Range | None] = None,
        rotation: ByLabel[Range] = DEFAULT_ROTATION,
        mirror: ByLabel[bool] = False,
        rigid: bool = False,
        scale: ByLabel[Range | None] = None,
        stretch: ByLabel[float] = 1,
        tilt: ByLabel[float] = 0,
        polarity: ByLabel[bool | None] = None,
        min_visible: float = DEFAULT_MIN_VISIBLE,
        tolerance: float = DEFAULT_TOLERANCE,
        channels: str | None = None,
        plane: "Plane | FilePath | None" = None,
        marks: Mapping[str, Sequence[Mark]] | None = None,
        effort: str = "balanced",
        threads: int | None = None,
        backend: str = "native",
    ) -> None:
        if not isinstance(effort, str) or effort not in EFFORTS:
            raise OptionError(f"effort: expected 'fast', 'balanced' or 'thorough', got {effort!r}")
        self.rigid, self.effort, self.backend = check_flag("rigid", rigid), effort, backend
        self.kernels, self.threads, self._threads_asked = (
            load_backend(backend),
            thread_count(threads),
            threads,
        )
        self.min_visible, self.channels = check_min_visible(min_visible, self.rigid), check_channels(channels)
        self.tolerance = check_tolerance(tolerance, self.rigid)
        self.sketches = _labelled(sketches, as_example if self.rigid else as_kind)
        given = {
            "size": size,
            "rotation": rotation,
            "mirror": mirror,
            "scale": scale,
            "stretch": stretch,
            "tilt": tilt,
            "polarity": polarity,
        }
        spread = {
            name: by_label(name, given[name], self.sketches, default)
            for name, default in POSE_DEFAULTS.items()
        }
        self.poses = {
            label: checked_poses(
                {name: values[label] for name, values in spread.items()},
                self.rigid,
                any(sketch.is_photo for sketch in own),
            )
            for label, own in self.sketches.items()
        }
        self.marks = _checked_marks(marks or {}, self.sketches)
        self.plane = None
        if plane is not None:
            from ..world.plane import as_plane

            self.plane = as_plane(plane)
        self._prepare()

    def _poses_of(self, label: str, sketch: Sketch) -> Poses:
        if self.plane is None:
            return self.poses[label]
        from .on_plane import true_to_size

        return true_to_size(self.poses[label], sketch, self.plane.top_view)

    def _prepare(self) -> None:
        """Makes what a search needs of the sketches."""
        self._finder: Finder | FlexibleFinder = (
            self._exact_finder() if self.rigid else self._flexible_finder()
        )
        self._learn()

    def _learn(self) -> None:
        self._marked = MarkedFinder(self._finder, self.marks, self.sketches, self.channels, self.kernels)

    def _flexible_finder(self) -> FlexibleFinder:
        poses = {
            label: [self._poses_of(label, sketch) for sketch in own] for label, own in self.sketches.items()
        }
        return FlexibleFinder(self.sketches, poses, EFFORTS[self.effort], self.channels, self.kernels)

    def _exact_finder(self) -> "Finder":
        from .exact.find import Finder
        from .exact.teach import Taught
        from .inspection.inspector import Inspector

        taught = [
            Taught(
                label,
                sketch,
                self._poses_of(label, sketch),
                self.backend,
                Inspector,
                self.kernels,
                self.tolerance,
            )
            for label, own in self.sketches.items()
            for sketch in own
        ]
        for sketch in taught:
            sketch.check()
        return Finder(taught, self.effort, self.min_visible, self.channels, self.kernels)

    @property
    def models(self) -> dict[str, list[Model]]:
        """By label, for the search on learned boundaries. An index uses those even for a rigid detector."""
        if isinstance(self._finder, FlexibleFinder):
            return self._finder.models
        return {
            label: [t.flexible for t in self._finder.taught if t.label == label] for label in self.sketches
        }

    def _changed(self, **fields: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        return twin

    def with_kernels(self, kernels: Kernels) -> Self:
        """A twin that runs on these kernels, such as a proxy that times them."""
        twin = self._changed(kernels=kernels)
        twin._prepare()
        return twin

    def with_threads(self, threads: int) -> Self:
        """A twin that shares the models, and uses so many threads in a call."""
        return self._changed(threads=thread_count(threads), _threads_asked=threads)

    @property
    def batch_threads(self) -> int:
        """Many photos have work for more cores than one has."""
        return self._threads_asked or available_cores()

    @property
    def labels(self) -> list[str]:
        return list(self.sketches)

    @property
    def options(self) -> dict[str, Any]:
        """What decides the results, as keyword arguments of `Detector`."""
        poses = {
            name: {label: getattr(own, name) for label, own in self.poses.items()} for name in POSE_DEFAULTS
        }
        for name in SELDOM_GIVEN:
            if all(value == POSE_DEFAULTS[name] for value in poses[name].values()):
                del poses[name]
        given: dict[str, Any] = {"plane": self.plane} if self.plane else {}
        given |= {"min_visible": self.min_visible} if self.min_visible != DEFAULT_MIN_VISIBLE else {}
        given |= {"tolerance": self.tolerance} if self.tolerance != DEFAULT_TOLERANCE else {}
        given |= {"marks": self.marks} if self.marks else {}
        given |= {"channels": self.channels} if self.channels else {}
        return {**poses, "rigid": self.rigid, "effort": self.effort, **given}

    def detect(
        self,
        image: PhotoSource | Oriented | Scene,
        *,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        edges: PhotoSource | None = None,
        near: Iterable[Detection] | Detection | None = None,
        timeout: float | None = None,
    ) -> Detections:
        """The objects in a path, an array (RGB, BGR or grey), a PIL image or a `Scene`, best first.

        min_score: from 0 to 1, or a dict by label. Raising it only removes detections.
        mask: of the photo's size; says where a sketch's origin may lie.
        edges: your own edge map, of the photo's size, in place of the boundary network.
        near: earlier detections, such as the last frame's. Only their surroundings are searched.
        timeout: the seconds after which the call ends with a `TimeoutError`.
        """
        scores = by_label("min_score", min_score, self.sketches, DEFAULT_MIN_SCORE)
        scores = {label: check_min_score(score) for label, score in scores.items()}
        most = check_max_detections(max_detections)
        earlier = _earlier(near, self.sketches)
        with time_limit(check_timeout(timeout), self.kernels):
            views = views_of(image, edges, self.plane)
            allowed = None if mask is None else read_mask(mask, views.pixels.shape)
            if self.plane is None:
                found = self._find(views, scores, allowed, earlier)
            else:
                from .on_plane import find_on_plane

                found = find_on_plane(self._find, self.plane.top_view, views, scores, allowed, earlier)
        wanted = [detection for detection in found if detection.score >= scores[detection.label]]
        nearest = found[0] if self.rigid and found and not wanted else None
        return Detections(
            wanted[:most], (views.width, views.height), self.labels, Preview(views.pixels), nearest
        )

    def _find(
        self, views: Views, scores: Mapping[str, float], mask: Flags | None, near: Sequence[Detection] | None
    ) -> list[Detection]:
        candidates = self._marked.candidates(views, scores, mask, near, self.threads)
        return self._marked.rescored(candidates, views, self.threads)

    def refined(
        self, image: PhotoSource | Oriented | Scene, *, right: "Marking" = (), wrong: "Marking" = ()
    ) -> Self:
        """A new detector that has learned from marks on an image, for that image and for others.

        right: objects, above all those that were missed.
        wrong: false detections.
        Each is a list of detections or of boxes (x0, y0, x1, y1), or a dict of such lists by label.
        """
        from . import refine

        views = views_of(image, None, self.plane)
        frame = views.width, views.height
        claims = [
            *refine.claims_of(right, True, self.labels, frame),
            *refine.claims_of(wrong, False, self.labels, frame),
        ]
        if self.plane is not None:
            views, claims = refine.from_above(self.plane.top_view, views, claims)
        twin, any_score = self._changed(), dict.fromkeys(self.sketches, 0)
        candidates = self._marked.candidates(views, any_score, None, None, self.threads)
        claims = refine.matched(claims, candidates, self.rigid)
        if not self.rigid:
            twin.sketches = {
                label: refine.with_examples(label, sketches, claims, views, self.poses[label])
                for label, sketches in self.sketches.items()
            }
        if twin.sketches != self.sketches:
            twin._prepare()
            candidates = twin._marked.candidates(views, any_score, None, None, self.threads)
            claims = refine.matched(claims, candidates, self.rigid)
        standing = refine.standing(candidates, twin._marked.rescored(candidates, views, self.threads))
        twin.marks = {}
        for label, own in twin.sketches.items():
            if marks := [*self.marks.get(label, ()), *refine.marks_of(label, own, claims, standing, views)]:
                twin.marks[label] = most_telling(marks, own, self.channels, self.kernels)
        twin._learn()
        return twin

    def detect_many(
        self,
        images: "Images",
        *,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        every: int = 1,
        track: bool = False,
    ) -> Iterator["Result"]:
        """A result for each image, in order, from all cores and in constant memory.

        `images` is a file, folder, video or image, or any iterable of those. A bad one gives a result
        with an `error`. Of a video, every `every`th frame is searched. `pipeline.run` also writes files.
        `track` follows objects from each image to the next, and gives a result's `ids`.
        """
        from .batch.inputs import items
        from .batch.query import Query

        query = Query(self, min_score, max_detections, mask, track=track)
        return query.results(items(images, every=every, plane=self.plane))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the sketches and options as one file, which every later release opens."""
        from .detector_file import save_detector

        save_detector(path, self.sketches, self.options)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], threads: int | None = None, backend: str = "native"
    ) -> "Detector":
        from .detector_file import load_detector

        sketches, options = load_detector(path)
        return cls(sketches, **options, threads=threads, backend=backend)

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuilt, (
            self.sketches,
            {**self.options, "threads": self._threads_asked, "backend": self.backend},
        )

    def __repr__(self) -> str:
        return f"Detector({self.labels}, effort={self.effort!r}, rigid={self.rigid})"


def _rebuilt(sketches: Mapping[str, Sketches], options: dict[str, Any]) -> Detector:
    return Detector(sketches, **options)
