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
    pose_options,
    poses_by_label,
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
DEFAULT_LABEL = "object"  # For a sketch that has neither a label nor a file name.
OMITTED_AT_DEFAULT = ("scale", "stretch", "tilt", "polarity")  # `options` lists these only if they are set.


def _labelled(
    sketches: Sketches | Mapping[str, Sketches], read: Callable[[SketchSource], Sketch]
) -> dict[str, tuple[Sketch, ...]]:
    """The `sketches` argument in any of its forms, as a tuple of sketches for each label."""
    if not isinstance(sketches, Mapping):
        first = sketches[0] if isinstance(sketches, list | tuple) and sketches else sketches
        sketches = {Path(first).stem if isinstance(first, str | os.PathLike) else DEFAULT_LABEL: sketches}
    if not sketches:
        raise InputError("sketches: there is none")
    labelled = {}
    for label, given in sketches.items():
        sources: Any = given if isinstance(given, list | tuple) else [given]
        if not isinstance(label, str):
            raise OptionError(f"sketches: a label must be text, got {label!r}")
        if not sources:
            raise InputError(f"sketches: there is none for {label!r}")
        labelled[label] = tuple(map(read, sources))
    return labelled


def _checked_marks(marks: Any, labels: Collection[str]) -> dict[str, tuple[Mark, ...]]:
    if not isinstance(marks, Mapping) or not all(
        isinstance(listed, list | tuple) and all(isinstance(mark, Mark) for mark in listed)
        for listed in marks.values()
    ):
        raise OptionError("marks: expected those of another detector; to mark boxes, call refined")
    return {label: tuple(listed) for label, listed in by_label("marks", marks, labels, ()).items() if listed}


def _earlier(near: object, labels: Collection[str]) -> list[Detection] | None:
    if near is None:
        return None
    earlier: list[Any] = list(near) if isinstance(near, Iterable) else [near]
    for detection in earlier:
        if not isinstance(detection, Detection):
            raise OptionError(f"near: expected earlier detections, got {type(detection).__name__}")
        if detection.label not in labels:
            raise OptionError(f"near: there is no label {detection.label!r}; the labels are {list(labels)}")
    return earlier


class Detector:
    """Finds objects in photos from one sketch or example of each. Call `detect` or `detect_many`.

        detector = Detector("swan.svg")  # Things of this kind.
        detector = Detector("part.png", rigid=True, rotation=180, scale=1)  # Exactly this part.
        found = detector.detect("photo.jpg")

    By default the search is flexible: a drawing is found by its shape, which may bend, and a photo by its
    appearance. A detector never changes, so one may serve many threads at once.

    Args:
        sketches: a file name, an array of pixels, a PIL image, a `Drawing` or a `Sketch`; a list of these,
            as alternatives for one label; or a dict of either by label. Without a dict, the label is the
            first file's name without its extension, or "object".
        size: the (least, greatest) diagonal of the unrotated object in pixels, or one number. The default
            runs from a tenth of the photo's diagonal to all of it, and is widened to include sizes near a
            photo example's.
        rotation: this many degrees either way, or a range (from, to), counter-clockwise. 180 is any angle.
        mirror: also find the left-to-right mirror image.
        rigid: use the exact matcher. The object must keep its shape, the pose is fitted to a fraction of a
            pixel, and each detection can list its `differences` from the example.
        scale: pixels per unit of the sketch, as a range or one number, in place of `size`. With `rigid`,
            one number holds the scale fixed.
        stretch: with `rigid`, how much wider or taller than its sketch an object may be. 1.3 allows a ratio
            of width to height from 1/1.3 to 1.3 times the sketch's. At most 4.
        tilt: with `rigid`, the degrees by which a flat object may lean from the camera. At most 60.
        polarity: with `rigid`, True if light and dark must be as in the example, and False if they may
            swap. None decides from the kind of example.
        min_visible: with `rigid`, the least share of an object that is neither hidden nor outside the frame.
        tolerance: with `rigid`, how far an object may depart from its examples before it has `differences`,
            as a multiple of the limit that was learned from them.
        channels: "rgb" or "bgr", the order of colours in arrays. It matters only when a file is compared
            with an array, where without it red and blue may swap.
        plane: a `Plane`, or its file. Each detection then has a `world` in millimetres, and a sketch whose
            unit is known, such as a DXF, needs no size.
        marks: what `refined` has learned, as it stands in another detector's `options`.
        effort: "fast", "balanced" or "thorough", which trades time for accuracy.
        threads: for one call. The default is the available cores, up to 8. Results do not depend on it.
        backend: "native" for the C++ kernels, or "python" for their NumPy versions.

    `size`, `rotation`, `mirror`, `scale`, `stretch`, `tilt` and `polarity` also take a dict by label.

    Raises:
        InputError: a sketch cannot be read, or (as `OptionError`) an option is not allowed.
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
        self.kernels = load_backend(backend)
        self.threads, self._threads_asked = thread_count(threads), threads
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
        self.poses = poses_by_label(spread, self.sketches, self.rigid)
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
        """Builds the models that a search needs from the sketches."""
        self._finder: Finder | FlexibleFinder = (
            self._exact_finder() if self.rigid else self._flexible_finder()
        )
        self._apply_marks()

    def _apply_marks(self) -> None:
        self._marked = MarkedFinder(self._finder, self.marks, self.sketches, self.channels, self.kernels)

    def _flexible_finder(self) -> FlexibleFinder:
        poses = {
            label: [self._poses_of(label, sketch) for sketch in sketches]
            for label, sketches in self.sketches.items()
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
            for label, sketches in self.sketches.items()
            for sketch in sketches
        ]
        for sketch in taught:
            sketch.check()
        return Finder(taught, self.effort, self.min_visible, self.channels, self.kernels)

    @property
    def models(self) -> dict[str, list[Model]]:
        """Internal. The flexible shape models by label. An `Index` uses them even for a rigid detector."""
        if isinstance(self._finder, FlexibleFinder):
            return self._finder.models
        return {
            label: [t.flexible for t in self._finder.taught if t.label == label] for label in self.sketches
        }

    def _copy_with(self, **fields: object) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **fields)
        return copy

    def with_kernels(self, kernels: Kernels) -> Self:
        """Internal. A copy that runs on other kernels, such as a proxy that times them."""
        copy = self._copy_with(kernels=kernels)
        copy._prepare()
        return copy

    def with_threads(self, threads: int) -> Self:
        """A copy that uses this many threads in a call. It shares the models, so it is cheap to make."""
        return self._copy_with(threads=thread_count(threads), _threads_asked=threads)

    @property
    def batch_threads(self) -> int:
        """The threads that `detect_many` uses: `threads` if it was given, and otherwise all the cores."""
        return self._threads_asked or available_cores()

    @property
    def labels(self) -> list[str]:
        """The labels, in the order given."""
        return list(self.sketches)

    @property
    def options(self) -> dict[str, Any]:
        """The options that affect the results, as keyword arguments of `Detector`."""
        by_name = pose_options(self.poses)
        for name in OMITTED_AT_DEFAULT:
            if all(value == POSE_DEFAULTS[name] for value in by_name[name].values()):
                del by_name[name]
        given: dict[str, Any] = {"plane": self.plane} if self.plane else {}
        given |= {"min_visible": self.min_visible} if self.min_visible != DEFAULT_MIN_VISIBLE else {}
        given |= {"tolerance": self.tolerance} if self.tolerance != DEFAULT_TOLERANCE else {}
        given |= {"marks": self.marks} if self.marks else {}
        given |= {"channels": self.channels} if self.channels else {}
        return {**by_name, "rigid": self.rigid, "effort": self.effort, **given}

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
        """Finds the objects in one image.

        Args:
            image: a file name, an array (RGB, BGR or grey), a PIL image or a `Scene`.
            min_score: from 0 to 1, or a dict by label. Raising it only removes detections.
            max_detections: keep only this many of the best. By default all are kept.
            mask: a picture of the image's size, which is white where a sketch's origin may lie.
            edges: your own edge map, of the image's size, to search in place of the computed one.
            near: earlier detections, such as the last frame's. Only their surroundings are searched.
            timeout: the seconds after which the call raises `TimeoutError`.

        Returns:
            `Detections`, best first, in the image's pixels. It is empty if nothing was found.

        Raises:
            InputError: the image cannot be read, or (as `OptionError`) an option is not allowed.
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
        """A new detector that has learned from your corrections. They apply to other images too.

        Args:
            image: the image on which the corrections were made.
            right: true objects, above all those that were missed.
            wrong: false detections.

        Both are lists of detections or of boxes (x0, y0, x1, y1) in pixels, or dicts of such lists by label.
        This detector is not changed.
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
        copy, any_score = self._copy_with(), dict.fromkeys(self.sketches, 0)
        candidates = self._marked.candidates(views, any_score, None, None, self.threads)
        claims = refine.matched(claims, candidates, self.rigid)
        if not self.rigid:
            copy.sketches = {
                label: refine.with_examples(label, sketches, claims, views, self.poses[label])
                for label, sketches in self.sketches.items()
            }
        if copy.sketches != self.sketches:
            copy._prepare()
            candidates = copy._marked.candidates(views, any_score, None, None, self.threads)
            claims = refine.matched(claims, candidates, self.rigid)
        standing = refine.standing(candidates, copy._marked.rescored(candidates, views, self.threads))
        copy.marks = {}
        for label, sketches in copy.sketches.items():
            if marks := [
                *self.marks.get(label, ()),
                *refine.marks_of(label, sketches, claims, standing, views),
            ]:
                copy.marks[label] = most_telling(marks, sketches, self.channels, self.kernels)
        copy._apply_marks()
        return copy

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
        """Searches many images on all cores, in constant memory.

        Args:
            images: a file, a folder, a video or an image, or any iterable of those.
            min_score, max_detections, mask: as for `detect`, the same for every image.
            every: of a video, search only one frame in this many.
            track: follow objects from each image to the next, and give each result their `ids`.

        Returns:
            An iterator with one result for each image, in order. A result has `detections`, or an `error`
            if the image could not be read. To write results to files, see `sketchdet_native.pipeline.run`.
        """
        from .batch.inputs import items
        from .batch.query import Query

        query = Query(self, min_score, max_detections, mask, track=track)
        return query.results(items(images, every=every, plane=self.plane))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the sketches, marks and options as one file, for `load` in this and every later release."""
        from .detector_file import save_detector

        save_detector(path, self.sketches, self.options)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], threads: int | None = None, backend: str = "native"
    ) -> "Detector":
        """Reads a file that `save` or `sketchdet model` wrote. Raises `InputError` for any other.

        `threads` and `backend` are as for `Detector`. They are not stored in the file.
        """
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
