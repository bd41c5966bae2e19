"""The detector: sketches and options in, detections out."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ..backends import Kernels, available_cores, load_backend, thread_count
from ..errors import InputError, OptionError
from ..io.photo import PhotoSource, read_mask
from ..sketch import Sketch, SketchSource, as_sketch
from .effort import EFFORTS
from .options import (
    DEFAULT_MIN_SCORE,
    DEFAULT_ROTATION,
    ByLabel,
    Poses,
    Range,
    by_label,
    check_flag,
    check_max_detections,
    check_min_score,
    check_rotation,
    check_size,
)
from .results import Detections
from .scene import Scene, views_of
from .stages.find import find
from .template import Model

if TYPE_CHECKING:
    from .batch.inputs import Images
    from .batch.query import Result

Sketches: TypeAlias = SketchSource | Sequence[SketchSource]
UNNAMED = "object"


def _labelled(sketches: Sketches | Mapping[str, Sketches]) -> dict[str, tuple[Sketch, ...]]:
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
        labelled[label] = tuple(map(as_sketch, sources))
    return labelled


class Detector:
    """Finds sketched objects in photos. It never changes, so one may serve many threads at once.

    `sketches` is a path, an array of pixels or a `Sketch`; a list of those for one label; or a dict of
    either by label. A lone file's label is its name without the extension.

    size: the (least, greatest) diagonal of the unrotated object in pixels, or one number. By default,
        from a tenth of the photo's diagonal to the whole frame.
    rotation: plus or minus so many degrees, or (from, to), counter-clockwise. 180 is any angle.
    mirror: also find the left-to-right mirror image.
    rigid: the object keeps its shape, and its pose is refined to a fraction of a pixel.
    effort: "fast", "balanced" or "thorough".
    threads: per call; by default the available cores, up to 8. Results do not depend on it.
    backend: "native", or "python" for the NumPy kernels.

    `size`, `rotation` and `mirror` also take a dict by label.
    """

    def __init__(
        self,
        sketches: Sketches | Mapping[str, Sketches],
        *,
        size: ByLabel[Range | None] = None,
        rotation: ByLabel[Range] = DEFAULT_ROTATION,
        mirror: ByLabel[bool] = False,
        rigid: bool = False,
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
        self.sketches = _labelled(sketches)
        sizes = by_label("size", size, self.sketches, None)
        rotations: dict[str, Range] = by_label("rotation", rotation, self.sketches, DEFAULT_ROTATION)
        mirrors = by_label("mirror", mirror, self.sketches, False)
        self.poses = {
            label: Poses(
                check_size(sizes[label]),
                check_rotation(rotations[label]),
                check_flag("mirror", mirrors[label]),
            )
            for label in self.sketches
        }
        self.models = self._models_on(self.kernels)

    def _models_on(self, kernels: Kernels) -> dict[str, list[Model]]:
        effort = EFFORTS[self.effort]
        return {
            label: [Model(sketch, self.poses[label], self.rigid, effort, kernels) for sketch in own]
            for label, own in self.sketches.items()
        }

    def _changed(self, **fields: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        return twin

    def with_kernels(self, kernels: Kernels) -> Self:
        """A twin that runs on these kernels, such as a proxy that times them."""
        return self._changed(kernels=kernels, models=self._models_on(kernels))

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
            name: {label: getattr(own, name) for label, own in self.poses.items()}
            for name in ("size", "rotation", "mirror")
        }
        return {**poses, "rigid": self.rigid, "effort": self.effort}

    def detect(
        self,
        image: PhotoSource | Scene,
        *,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        edges: PhotoSource | None = None,
    ) -> Detections:
        """The objects in a path, an array (RGB, BGR or grey), a PIL image or a `Scene`, best first.

        min_score: from 0 to 1, or a dict by label. Raising it only removes detections.
        mask: of the photo's size; says where a sketch's origin may lie.
        edges: your own edge map, of the photo's size, in place of the boundary network.
        """
        scores = by_label("min_score", min_score, self.sketches, DEFAULT_MIN_SCORE)
        scores = {label: check_min_score(score) for label, score in scores.items()}
        most = check_max_detections(max_detections)
        views = views_of(image, edges)
        allowed = None if mask is None else read_mask(mask, views.pixels.shape)
        found = find(views, self.models, scores, allowed, EFFORTS[self.effort], self.kernels, self.threads)
        return Detections(found[:most], (views.width, views.height), self.labels)

    def detect_many(
        self,
        images: "Images",
        *,
        min_score: ByLabel[float] = DEFAULT_MIN_SCORE,
        max_detections: int | None = None,
        mask: PhotoSource | None = None,
        every: int = 1,
    ) -> Iterator["Result"]:
        """A result for each image, in order, from all cores and in constant memory.

        `images` is a file, folder, video or image, or any iterable of those. A bad one gives a result
        with an `error`. Of a video, every `every`th frame is searched. `pipeline.run` also writes files.
        """
        from .batch.inputs import items
        from .batch.query import Query

        return Query(self, min_score, max_detections, mask).results(items(images, every=every))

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
