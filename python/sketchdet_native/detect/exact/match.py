"""What a rigid detection knows of itself. The costlier answers are worked out when they are asked for."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ...arrays import Bytes, Flags, Floats
from ..cancellation import checkpoint
from ..effort import EFFORTS
from ..results import DetectedPart, Detection, Inspection, through
from ..shape_fit import Fit, stretches
from ..stages.find import find
from ..stages.views import Views
from .model import ExactModel
from .pose_grid import Plan
from .poses import homography_of
from .search import Matches
from .tables import Resolution
from .teach import Taught

CUT_OUT_MARGIN, CUT_OUT_MARGIN_PX = 0.15, 6  # Around a box, as a share of its diagonal: room for a bent part.
COPIED_ROWS = 256  # Between two looks at the timeout.


class CutOut(NamedTuple):
    """A copy of the photo around an object, since the caller's buffer may be filled again."""

    pixels: Bytes
    corner: tuple[int, int]


def _copied(pixels: Bytes) -> Bytes:
    copy = np.empty(pixels.shape, np.uint8)
    for top in range(0, len(pixels), COPIED_ROWS):
        checkpoint()
        copy[top : top + COPIED_ROWS] = pixels[top : top + COPIED_ROWS]
    return copy


def cut_outs(pixels: Bytes, boxes: Floats, overhang: float) -> Iterator[CutOut]:
    """`overhang` is as in `Taught`."""
    margins = (CUT_OUT_MARGIN + overhang) * np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T)[
        :, None
    ] + CUT_OUT_MARGIN_PX
    windows = np.maximum(boxes + margins * (-1, -1, 1, 1), 0).astype(int)
    if (windows[:, 2:] - windows[:, :2]).prod(axis=1).sum() > pixels.shape[0] * pixels.shape[1]:
        return repeat(CutOut(_copied(pixels), (0, 0)), len(boxes))
    return (CutOut(_copied(pixels[y0:y1, x0:x1]), (x0, y0)) for x0, y0, x1, y1 in windows.tolist())


class Found:
    """The matches of one search; and for each index in their `owners`, its sketch, model and colour order."""

    def __init__(self, owners: list[tuple[Taught, Plan]], matches: Matches, orders: list[int]) -> None:
        self.matches, self.orders = matches, orders
        self.overhang = max((taught.overhang for taught, _ in owners), default=0)
        self.owners = [(taught, taught.number_of(plan.model)) for taught, plan in owners]


class ExactFit(NamedTuple):
    """One row of a search's matches."""

    found: Found
    row: int
    coverage: float
    clutter: float
    residual: float
    gain: float  # The slope of its edges, over the model's.
    cut_out: CutOut
    zoom: float = 1  # From the photo that was searched to the one in which it is reported.

    @property
    def taught(self) -> Taught:
        taught: Taught = self.found.owners[self.found.matches.owners[self.row, 0]][0]
        return taught

    @property
    def model(self) -> ExactModel:
        taught, number = self.found.owners[self.found.matches.owners[self.row, 0]]
        model: ExactModel = taught.models[number] if number >= 0 else taught.lines[0]
        return model

    @property
    def colour_order(self) -> int:
        """Of the photo against the example, as in `structs.py`."""
        order: int = self.found.orders[self.found.matches.owners[self.row, 0]]
        return order

    @property
    def contrast(self) -> float:
        example = self.taught.sketch.example
        return self.gain if example and self.model.kind == "shown" else math.nan

    @property
    def fitted(self) -> Floats:
        """The homography from the sketch to the photo that was searched."""
        return homography_of(self.found.matches.poses[self.row], self.model)

    @property
    def _resolution(self) -> Resolution:
        resolution: Resolution = self.model.resolutions[self.found.matches.owners[self.row, 1]]
        return resolution

    @property
    def pixel_px(self) -> float:
        """The pixels of the searched photo per pixel of the resolution that judged it."""
        return self._resolution.pixel * math.sqrt(
            abs(np.linalg.det(self.found.matches.poses[self.row, :2, :2]))
        )

    @property
    def spread(self) -> float:
        return float(self.found.matches.poses[self.row, 2, 2])

    @property
    def points(self) -> Floats:
        """At which it was judged, in the sketch's coordinates."""
        points: Floats = self._resolution.places * self.model.unit + self.model.centre
        return points

    @property
    def seen(self) -> Flags:
        """For each of those points."""
        seen: Flags = self.found.matches.seen[self.row, : len(self._resolution.x)]
        return seen

    @property
    def homography(self) -> Floats:
        homography: Floats = np.diag([self.zoom, self.zoom, 1]) @ self.fitted
        return homography

    @property
    def in_cut_out(self) -> Floats:
        x, y = self.cut_out.corner
        homography: Floats = np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]) @ self.fitted
        return homography

    @property
    def origin(self) -> Floats:
        return np.array(self.taught.sketch.origin)

    @property
    def matrix(self) -> Floats:
        homography = self.homography
        matrix: Floats = homography[:2] / homography[2, 2]
        if homography[2, :2].any():
            points = self.points
            middle = points.mean(axis=0)
            centred = np.c_[points - middle, np.ones(len(points))]
            matrix = np.linalg.lstsq(centred, through(homography, points), rcond=None)[0].T
            matrix[:, 2] -= matrix[:, :2] @ middle
        return matrix

    def contours(self, whole: bool) -> list[Floats]:
        points, spans = self.taught.outline.contours
        seen = np.ones(len(points), bool) if whole else self.seen[self.taught.outline.nearest(self.points)]
        return stretches(spans, through(self.homography, points), seen)

    def parts(self, angle: float, mirrored: bool) -> list[DetectedPart]:
        """A crop is one part.

        An outline's parts are each fitted on the learned boundaries, from this pose.
        """
        if self.taught.has_outline:
            return self._bent().scaled(self.zoom).parts(angle, mirrored)
        return [DetectedPart(-1, self.matrix, self.contours(False), self.coverage, 0.0, self.residual)]

    def _bent(self) -> Fit:
        model, (x, y) = self.taught.flexible, self.cut_out.corner
        shift = np.array([[0, 0, x], [0, 0, y]])
        pose = self._replace(zoom=1).matrix @ model.layout.to_sketch
        points = through(np.r_[pose - shift, [[0, 0, 1]]], model.layout.outline.points)
        part_maps = np.repeat(pose[None], len(model.layout.parents), axis=0)
        # As the pose puts them, in case the learned boundaries do not show the object.
        in_sketch = through(model.layout.to_sketch, model.layout.outline.points)
        seen = self.seen[np.linalg.norm(in_sketch[:, None] - self.points, axis=2).argmin(axis=1)]
        rigid = Fit(model.layout, pose, part_maps, points + shift[:, 2], seen)
        start = Detection(
            "", 1, (*points.min(axis=0), *points.max(axis=0)), replace(rigid, pose=pose - shift)
        )
        size = math.sqrt(abs(np.linalg.det(pose[:, :2])))
        if min(self.cut_out.pixels.shape[:2]) < 0.2 * size or min(start.box[2:]) <= 0:
            return rigid
        found = find(
            Views(self.cut_out.pixels),
            {"": [model]},
            {"": 0},
            None,
            EFFORTS["balanced"],
            self.taught.kernels,
            1,
            [start],
        )
        for detection in found:
            fit = detection._fit
            if isinstance(fit, Fit) and np.abs(fit.pose + shift - pose).max() < 0.1 * size:
                return replace(
                    rigid, part_maps=fit.part_maps + shift, traced=fit.traced + shift[:, 2], seen=fit.seen
                )
        return rigid

    def inspection(self) -> Inspection:
        shift = np.array(self.cut_out.corner)
        return self.taught.inspector.inspect(self).mapped(lambda points: (points + shift) * self.zoom)

    def scaled(self, factor: float) -> "ExactFit":
        return self._replace(zoom=self.zoom * factor, residual=self.residual * factor)
