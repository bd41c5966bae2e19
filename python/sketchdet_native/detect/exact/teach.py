"""Makes the models of a sketch: one for each way in which it may look. A search tries them all."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels, load_backend
from ...errors import InputError
from ...sketch import Sketch
from ...sketch.example.example import Example
from ..effort import EFFORTS
from ..options import DEFAULT_MIN_SCORE, DEFAULT_TOLERANCE, Poses
from ..results import Inspection
from ..template import Model
from .looks import Appearance, as_lines, as_shown, as_solid
from .model import ExactModel, NoEdgesError
from .outline import Outline
from .overlay import like, warped
from .pose_grid import Plan
from .poses import homography_of
from .repeatability import averaged
from .search import search, with_odds_times

# If the edges' normals have a smaller mean square than this along some direction, all edges run that way.
LEAST_NORMAL_SPREAD = 0.002
LEAST_EDGE_LENGTH_PX = 8  # The least length of an example's edges, all together.
# A picture of lines with a smaller diagonal is an icon, not the outline of a solid.
SMALLEST_OUTLINE_PX = 100
FURTHER_SCALES = (0.8, 1.25)  # The range of scales at which further examples are sought, against the first.
LEAST_ALIGNED_SCORE = 0.1  # The least score of a further example under the model of the first alone.
USUAL_EXAMPLE_SCORE = 0.9  # Scores are raised until the median of several examples reaches this.
MOST_ODDS_FACTOR = 4  # The greatest factor by which that may raise a score's odds.


class Inspecting(Protocol):
    """What a detection needs of the `Inspector` of detect/inspection, which builds on this package."""

    def inspect(self, fit: Any) -> Inspection: ...


class Taught:
    """A sketch as the exact matcher knows it. Each model is made on first use, and none is pickled.

    `make_inspector` is needed only to inspect the objects that it finds.
    """

    def __init__(
        self,
        label: str,
        sketch: Sketch,
        poses: Poses,
        backend: str,
        make_inspector: "Callable[[Taught], Inspecting] | None" = None,
        kernels: Kernels | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self.label, self.sketch, self.poses, self.tolerance = label, sketch, poses, tolerance
        self.backend, self._make_inspector, self.kernels = (
            backend,
            make_inspector,
            kernels or load_backend(backend),
        )
        # The plan for a model and a photo's diagonal. The last few are kept.
        self.plan: Callable[[ExactModel, float], Plan] = lru_cache(maxsize=16)(
            lambda model, diagonal: Plan(model, poses, diagonal)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Taught, (
            self.label,
            self.sketch,
            self.poses,
            self.backend,
            self._make_inspector,
            None,
            self.tolerance,
        )

    @cached_property
    def models(self) -> list[ExactModel]:
        """One model for each way in which the object may look.

        A photo stands for what it shows. A drawing may stand for a solid part, or for its own lines in ink.
        """
        example = self.sketch.example
        if example is None:
            return [self._solid(), *self.lines]
        if example.kind == "rendered":
            return [self.shown, self._solid(), *self.lines]
        is_symbol = example.kind == "lines" and self.sketch.diagonal < SMALLEST_OUTLINE_PX
        if example.is_photo or is_symbol or self.shown.has_colours or self.poses.polarity is not None:
            return [self.shown]
        return [self.shown, self._solid()]

    @cached_property
    def shown(self) -> ExactModel:
        """The example as it looks or, with further examples, as they look on average."""
        example = self.sketch.example
        assert example is not None
        full_unit, example = example.unit, example.manageable()
        first = self._model(as_shown(example, full_unit, self.poses.polarity))
        if not self.sketch.example or not self.sketch.example.others:
            return first
        laid = [(example.pixels, np.ones(example.pixels.shape[:2], bool))]
        for number, found in enumerate(self.aligned(first, example, self.sketch.example.others), 2):
            if found is None:
                raise InputError(
                    f"{self.label}: the object of the first example is not found in example {number}"
                )
            laid.append(found)
        mean, repeatability = averaged(laid)
        return self._model(
            as_shown(replace(example, pixels=mean), full_unit, self.poses.polarity, repeatability)
        )

    @cached_property
    def lines(self) -> list[ExactModel]:
        """Two models of the sketch as lines: dark on light, and light on dark."""
        dark = as_lines(self.sketch)
        return [self._model(dark), self._model(dark.inverted())]

    def number_of(self, model: ExactModel) -> int:
        """The model's index in `models`; or -1 for the dark lines, if they are used only to search an edge
        map.
        """
        return self.models.index(model) if model in self.models else -1

    @cached_property
    def flexible(self) -> Model:
        """The sketch with its joints, which shows how the parts of a found object are bent."""
        return Model(self.sketch, self.poses.sized(self.sketch.diagonal), EFFORTS["balanced"], self.kernels)

    def _solid(self) -> ExactModel:
        return self._model(as_solid(self.sketch))

    def _model(self, appearance: Appearance) -> ExactModel:
        return ExactModel(appearance, self.sketch.origin, self.poses, self.kernels)

    def _best_matches(self, model: ExactModel, photos: Sequence[Bytes]) -> Iterator[tuple[float, Any]]:
        """The score and the homography of the best match in each photo, at any angle."""
        anyhow = replace(self.poses, size=None, scale=FURTHER_SCALES, rotation=(-180, 180))
        plan = lru_cache(lambda diagonal: Plan(model, anyhow, diagonal))
        for pixels in photos:
            found = search(pixels, [plan(math.hypot(*pixels.shape[:2]))], self.kernels)
            yield (found.scores[0], homography_of(found.poses[0], model)) if len(found.poses) else (0, None)

    def aligned(
        self, model: ExactModel, example: Example, photos: Sequence[Bytes]
    ) -> Iterator[tuple[Bytes, Flags] | None]:
        """Each photo's object laid over the example, with the pixels that it shows; or else None."""
        to_sketch = np.array(
            [[example.unit, 0, example.corner[0]], [0, example.unit, example.corner[1]], [0, 0, 1]]
        )
        for pixels, (score, homography) in zip(photos, self._best_matches(model, photos), strict=True):
            if score < LEAST_ALIGNED_SCORE:
                yield None
            else:
                laid, shown = warped(pixels, homography @ to_sketch, example.pixels.shape, colour=True)
                yield like(laid, example.pixels), shown

    @cached_property
    def _example_scores(self) -> Floats:
        """What the model gives to each photo that it was taught from."""
        example = self.sketch.example
        assert example is not None
        photos = [example.pixels, *example.others]
        return np.array([score for score, _ in self._best_matches(self.models[0], photos)])

    @cached_property
    def odds_factor(self) -> float:
        """For a match's odds. Parts that vary fit their model loosely, and the examples say how loosely."""
        example = self.sketch.example
        if example is None or not example.is_photo or not example.others:
            return 1
        usual = float(np.median(self._example_scores).clip(LEAST_ALIGNED_SCORE, USUAL_EXAMPLE_SCORE))
        return min(USUAL_EXAMPLE_SCORE * (1 - usual) / (usual * (1 - USUAL_EXAMPLE_SCORE)), MOST_ODDS_FACTOR)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.sketch)

    @cached_property
    def inspector(self) -> Inspecting:
        assert self._make_inspector is not None
        return self._make_inspector(self)

    @cached_property
    def overhang(self) -> float:
        """How far the example's picture reaches beyond the box of its edges, in the box's diagonals."""
        example = self.sketch.example
        if example is None:
            return 0
        model = self.models[0]
        far = np.add(example.corner, np.multiply(example.pixels.shape[1::-1], example.unit))
        low, high = ((np.array(corner) - model.centre) / model.unit for corner in (example.corner, far))
        beyond = np.maximum(model.hull.min(axis=0) - low, high - model.hull.max(axis=0))
        return math.hypot(*beyond) / model.diagonal

    @property
    def has_outline(self) -> bool:
        """Whether the sketch's contours are an object's outline, rather than all the edges of a crop."""
        example = self.sketch.example
        return example is None or example.kind != "crop"

    def check(self) -> None:
        """Makes the models, and checks them against every example."""
        try:
            model = self.models[0]
        except NoEdgesError:
            raise InputError(
                f"{self.label}: has no edges to match; it is blank, blurred or ignored all over"
            ) from None
        example = self.sketch.example
        if example is None or not example.is_photo:
            return
        points = model.resolutions[0]
        if points.length < LEAST_EDGE_LENGTH_PX:
            raise InputError(
                f"{self.label}: has only {points.length:.0f} pixels of edge; teach a larger or sharper region"
            )
        if np.linalg.eigvalsh(points.normals.T @ points.normals / len(points.x))[0] < LEAST_NORMAL_SPREAD:
            raise InputError(
                f"{self.label}: all its edges run one way, so it fits anywhere along them; "
                f"include a corner or an end"
            )
        scores = with_odds_times(self._example_scores, self.odds_factor).tolist()
        if max(scores) < DEFAULT_MIN_SCORE:
            raise InputError(
                f"{self.label}: its model cannot find the example itself, whose edges are noise or fine "
                f"texture; teach a region with clear edges, or mark the texture with ignore="
            )
        for number, score in enumerate(scores, 1):
            if score < DEFAULT_MIN_SCORE:
                warnings.warn(
                    f"{self.label}: example {number} scores only {score:.2f}, so parts like it will be "
                    f"missed; if it is another variant, give it as a sketch of its own",
                    stacklevel=4,
                )
