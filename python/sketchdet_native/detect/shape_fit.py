"""The geometry of a fitted outline: where its points lie, and which stretches of it the photo shows."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..arrays import Flags, Floats
from .results import DetectedPart, angle_of, through
from .template.outline import Layout

Span: TypeAlias = tuple[int, int, bool]  # A contour's first point, its end, and whether it is closed.
_STRETCH = re.compile(rb"[^\0]{2,}")  # Two or more true flags in a row, among their bytes.


def stretches(spans: Iterable[Span], points: Floats, wanted: Flags) -> list[Floats]:
    """The unbroken runs of wanted points. A whole closed contour ends on its first point."""
    found = []
    for first, end, closed in spans:
        contour, flags = points[first:end], wanted[first:end].tobytes()
        gap = flags.find(0)
        if closed and gap < 0:
            found.append(np.concatenate([contour, contour[:1]]))
            continue
        if closed:
            contour, flags = np.concatenate([contour[gap:], contour[:gap]]), flags[gap:] + flags[:gap]
        found += [contour[run.start() : run.end()].copy() for run in _STRETCH.finditer(flags)]
    return found


@dataclass(frozen=True, eq=False)
class Fit:
    """The geometry of an object that the flexible search found by its shape.

    `pose` and `part_maps` are affine maps from the layout's unit frame to the photo. `traced` holds each
    outline point's position in the photo, and `seen` whether the photo has a boundary there.
    """

    layout: Layout
    pose: Floats
    part_maps: Floats
    traced: Floats
    seen: Flags

    @property
    def matrix(self) -> Floats:
        matrix: Floats = self.pose @ self.layout.from_sketch
        return matrix

    @property
    def homography(self) -> Floats:
        return np.vstack([self.matrix, (0, 0, 1)])

    @property
    def origin(self) -> Floats:
        return through(self.layout.to_sketch, self.layout.origin[None]).ravel()

    @property
    def coverage(self) -> float:
        return float(self.seen.mean())

    @property
    def clutter(self) -> float:
        return math.nan

    @property
    def contrast(self) -> float:
        return math.nan

    @property
    def residual(self) -> float:
        return float(np.sqrt(np.mean(self._aside[self.seen] ** 2))) if self.seen.any() else math.nan

    @property
    def _aside(self) -> Floats:
        """How far each traced point lies from where the pose puts it, across the outline."""
        outline, pose = self.layout.outline, self.pose
        expected, normals = outline.points @ pose[:, :2].T + pose[:, 2], outline.normals @ pose[:, :2].T
        aside: Floats = np.abs(((self.traced - expected) * normals).sum(axis=1)) / np.hypot(*pose[:, 1])
        return aside

    def contours(self, whole: bool) -> list[Floats]:
        return stretches(self.layout.outline.contours, self.traced, self.seen | whole)

    def parts(self, angle: float, mirrored: bool) -> list[DetectedPart]:
        outline, aside, parts = self.layout.outline, self._aside, []
        for index, parent in enumerate(self.layout.parents.tolist()):
            in_part = outline.part == index
            seen = in_part & self.seen
            matrix = (self.part_maps[index] if in_part.any() else self.pose) @ self.layout.from_sketch
            turn = (angle_of(matrix, mirrored) - angle + 180) % 360 - 180
            offset = float(aside[seen].mean()) if seen.any() else math.nan
            share = float(seen.sum() / max(in_part.sum(), 1))
            parts.append(
                DetectedPart(
                    parent, matrix, stretches(outline.contours, self.traced, seen), share, turn, offset
                )
            )
        return parts

    def scaled(self, factor: float) -> "Fit":
        return replace(
            self, pose=self.pose * factor, part_maps=self.part_maps * factor, traced=self.traced * factor
        )
