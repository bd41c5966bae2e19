"""An object that was found by its look. Its outline is cut out when it is first asked for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...backends.structs import PatchFit
from ...backends.tuning import SEGMENTATION
from ..options import DEFAULT_MIN_SCORE
from ..results import DetectedPart, Detection
from ..stages.mask import on_mask
from ..stages.segmentation import MARGIN, patch_around


class Figure(NamedTuple):
    """How an object lies in its window. Paths are in the window's cells."""

    from_sketch: Floats  # 3x3.
    origin: Floats  # In the sketch.
    body: Floats  # A closed path around it.
    hull: Floats  # The points whose bounds are its box.


@dataclass(frozen=True, eq=False)
class Crowd:
    """The objects of one look in one photo, a row for each."""

    places: Floats
    matrices: Floats  # From the sketch's coordinates.
    boxes: Floats
    is_sure: Flags  # A sure object's neighbours keep their outlines out of it.
    body: Floats  # In the window's cells.
    origin: Floats
    pixels: Bytes  # A copy of the part of the photo that they lie in.
    corner: Floats  # The top left of that part, in the photo.
    kernel_module: str  # By name, so that a detection can be pickled.
    borders: dict[int, Floats]  # The outlines that have been cut so far, by row.

    def border(self, row: int) -> Floats:
        if row not in self.borders:
            self.borders[row] = self._cut(row)
        return self.borders[row]

    def _cut(self, row: int) -> Floats:
        """Segments one object by colour. Where that fails, it gets the example's outline."""
        box = self.boxes[row]
        size = math.hypot(*(box[2:] - box[:2]))
        gaps = np.maximum(self.boxes[:, :2] - box[2:], box[:2] - self.boxes[:, 2:]).max(axis=1)
        is_neighbour = (gaps < MARGIN * size) & self.is_sure & (np.arange(len(gaps)) != row)
        places = self.places[[row, *np.flatnonzero(is_neighbour)]]
        bodies = self.body @ places[:, :, :2].swapaxes(1, 2) + places[:, None, :, 2]
        count, unseen = len(self.body), np.zeros(len(self.body), bool)
        patch = patch_around(self.pixels, tuple(box - np.tile(self.corner, 2)), size) if size else None
        if patch is not None:
            corner = patch.corner + self.corner
            in_cells = (bodies - corner) / patch.cell_px
            fit = PatchFit(in_cells, self.body, in_cells[0], np.roll(np.arange(count), -1), unseen, ~unseen)
            colours = (
                patch.pixels if patch.pixels.ndim == 3 else cv2.cvtColor(patch.pixels, cv2.COLOR_GRAY2RGB)
            )
            if borders := import_module(self.kernel_module).segment_object(colours, fit, SEGMENTATION):
                border: Floats = borders[0].points * patch.cell_px + corner
                return border
        return np.array(bodies[0])


class AlikeFit(NamedTuple):
    """One row of a crowd, enlarged by `zoom`."""

    crowd: Crowd
    row: int
    zoom: float = 1

    @property
    def matrix(self) -> Floats:
        matrix: Floats = self.crowd.matrices[self.row] * self.zoom
        return matrix

    @property
    def homography(self) -> Floats:
        return np.vstack([self.matrix, (0, 0, 1)])

    @property
    def origin(self) -> Floats:
        return self.crowd.origin

    @property
    def coverage(self) -> float:
        return math.nan

    @property
    def clutter(self) -> float:
        return math.nan

    @property
    def contrast(self) -> float:
        return math.nan

    @property
    def residual(self) -> float:
        return math.nan

    def contours(self, whole: bool) -> list[Floats]:
        """The outline is cut by colour, so all of it counts as seen."""
        points = self.crowd.border(self.row) * self.zoom
        return [np.concatenate([points, points[:1]])]

    def parts(self, angle: float, mirrored: bool) -> list[DetectedPart]:
        """A look has no joints, so the object is its one part."""
        return [DetectedPart(-1, self.matrix, self.contours(whole=False), 1.0, 0.0, math.nan)]

    def scaled(self, factor: float) -> "AlikeFit":
        return self._replace(zoom=self.zoom * factor)


def detections_at(
    places: Floats,
    scores: Floats,
    label: str,
    figure: Figure,
    photo: Bytes,
    mask: Flags | None,
    kernels: Kernels,
) -> Iterator[Detection]:
    if not len(places):
        return
    matrices, origin, frame = places @ figure.from_sketch, figure.origin, photo.shape[1::-1]
    hulls = (places[:, :, :2].reshape(-1, 2) @ figure.hull.T).reshape(len(places), 2, -1)
    boxes = (np.hstack([hulls.min(axis=2), hulls.max(axis=2)]) + np.tile(places[:, :, 2], 2)).clip(
        0, frame * 2
    )
    margin = 1.5 * MARGIN * float((boxes[:, 2:] - boxes[:, :2]).max())
    x0, y0 = np.maximum(boxes[:, :2].min(axis=0) - margin, 0).astype(int).tolist()
    x1, y1 = (boxes[:, 2:].max(axis=0) + margin).astype(int).tolist()
    pixels, corner = photo[y0 : y1 + 1, x0 : x1 + 1].copy(), np.array([x0, y0], float)
    is_sure = scores >= DEFAULT_MIN_SCORE
    crowd = Crowd(places, matrices, boxes, is_sure, figure.body, origin, pixels, corner, kernels.__name__, {})
    rows = np.arange(len(places)) if mask is None else np.flatnonzero(on_mask(mask, matrices @ (*origin, 1)))
    for row, score, box in zip(rows.tolist(), scores[rows].tolist(), boxes[rows].tolist(), strict=True):
        yield Detection(label, score, tuple(box), AlikeFit(crowd, row))
