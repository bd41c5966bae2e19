"""Makes the models of a sketch: one for each way in which it may look."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ...backends import Kernels, load_backend
from ...errors import InputError
from ...sketch import Sketch
from ...sketch.example.example import Example
from ..effort import EFFORTS
from ..options import Poses
from ..template import Model
from .appearance import as_lines, as_shown, as_solid
from .follow import SURE
from .model import LARGEST_JUDGED_PX, ExactModel, NoEdgesError, upright_at
from .pose_grid import Reach
from .pyramids import Pyramids
from .verdict import judge

if TYPE_CHECKING:
    from .reference import Reference

OUTLINE_SHARE = (
    0.88  # Of the score, when a picture of lines, or a coloured one, is taken for the outline of a solid.
)
ONE_WAY = 0.002  # Edges that face along some direction by less than this leave the place along it open.
SHORTEST_PX, SMALLEST_PX = 12, 14
MOST_READINGS = 3

Reading: TypeAlias = tuple[ExactModel, float]  # With the share of its scores that count.


class Taught:
    """A sketch as the exact matcher knows it. Each model is made on first use, and none is pickled.

    `companions` are its label's other sketches, which may be further examples of a good part.
    """

    def __init__(
        self,
        sketch: Sketch,
        poses: Poses,
        backend: str,
        companions: tuple[Sketch, ...] = (),
        kernels: Kernels = None,
    ) -> None:
        self.sketch, self.poses, self.backend, self.companions = sketch, poses, backend, companions
        self.kernels = kernels or load_backend(backend)
        self.reach: Callable[[ExactModel, float, bool], Reach] = lru_cache(maxsize=16)(Reach)
        self.learned = cache(self._learned)

    def __reduce__(self) -> tuple[Any, ...]:
        return Taught, (self.sketch, self.poses, self.backend, self.companions)

    @cached_property
    def shown(self) -> ExactModel:
        return self._model_of(self.example)

    @cached_property
    def example(self) -> Example:
        """The sketch's, with what varies among its further examples ignored."""
        example = self.sketch.example
        assert example is not None
        if not example.others:
            return example
        from .variation import varying

        return replace(example, ignore=varying(example, self._model_of(example), example.others, strict=True))

    def _model_of(self, example: Example) -> ExactModel:
        return ExactModel(as_shown(example, self.poses.polarity), self.poses, self.kernels)

    @cached_property
    def solid(self) -> ExactModel:
        return ExactModel(as_solid(self.sketch), self.poses, self.kernels)

    @cached_property
    def lines(self) -> ExactModel:
        return ExactModel(as_lines(self.sketch), self.poses, self.kernels)

    def _learned(self, effort: str) -> Model:
        """For the search on learned boundaries, which also moves the sketch's parts."""
        return Model(self.sketch, self.poses.sized(self.sketch.diagonal), True, EFFORTS[effort], self.kernels)

    @cached_property
    def reference(self) -> "Reference":
        from .reference import Reference

        return Reference(self)

    @property
    def has_outline(self) -> bool:
        """Whether the sketch's contours are an object's outline, rather than all the edges of a crop."""
        example = self.sketch.example
        return example is None or example.kind != "crop"

    def readings(self, ink: int) -> list[Reading]:
        """The models to try in a photo, the likeliest first. `ink` says whether that is line art."""
        example = self.sketch.example
        if example is None or example.kind == "rendered":
            marks = [self.shown, self.lines] if example and ink >= 0 else [self.lines]
            return [(model, 1) for model in ([*marks, self.solid] if ink else [self.solid, marks[0]])]
        if example.is_photo or ink or self.poses.polarity is not None:
            return [(self.shown, 1)]
        is_loose = example.kind == "lines" or self.shown.hues is not None
        return [(self.shown, 1), (self.solid, OUTLINE_SHARE if is_loose else 1)]

    def check(self, name: str) -> None:
        """Makes the models, and refuses an example that its own model cannot find."""
        try:
            self.readings(0)
        except NoEdgesError:
            raise InputError(
                f"{name}: has no edges to match; it is blank, blurred or ignored all over"
            ) from None
        example = self.sketch.example
        if example is None or not example.is_photo:
            return
        model = self.shown
        normals = model.resolutions[0].normals
        if model.lengths[0] < SHORTEST_PX:
            raise InputError(
                f"{name}: has only {model.lengths[0]:.0f} pixels of edge; teach a larger or sharper region"
            )
        if model.diagonal < SMALLEST_PX:
            raise InputError(
                f"{name}: its edges span only {model.diagonal:.0f} pixels; teach at least {SMALLEST_PX}"
            )
        if np.linalg.eigvalsh(normals.T @ normals / len(normals))[0] < ONE_WAY:
            raise InputError(
                f"{name}: all its edges run one way, so it fits anywhere along them; include a corner or "
                f"an end"
            )
        index = model.resolution_for(min(LARGEST_JUDGED_PX / model.diagonal, 1) * 0.75)
        level = round(np.log2(model.pixels[index]))
        example = example.manageable()
        pyramid = Pyramids(example.pixels, self.kernels, 1).pyramid(model.colour)
        pose = upright_at((model.centre - example.corner) / example.unit)
        score = judge(model, index, pyramid, level, pose, np.zeros(1), 0, True, 1).scores[0]
        if score < SURE or model.own_response < 0.3:
            raise InputError(
                f"{name}: its model cannot find the example itself, whose edges are noise or fine "
                f"texture; teach a region with clear edges, or mark the texture with ignore="
            )
