"""Lets a flexible fit's outline follow the object's own colours, also where the sketch has no such limb.

It runs when a detection's outline is first asked for. cpp/cut/ tells figure from ground.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Floats
from ...backends.structs import Border, PatchFit, Probes
from ...backends.tuning import SEGMENTATION
from ..shape_fit import Fit, stretches

CELLS = 110  # The patch's cells along the object's diagonal.
MARGIN = 0.3  # The patch's margin around the fit's box, as a share of that diagonal.


class Patch(NamedTuple):
    """A small copy of the photo around an object."""

    pixels: Bytes
    corner: Floats
    cell_px: Floats  # Its width and height.


def patch_around(photo: Bytes, box: tuple[float, ...], size: float) -> Patch | None:
    reach, (height, width) = MARGIN * size, photo.shape[:2]
    x0, y0 = max(int(box[0] - reach), 0), max(int(box[1] - reach), 0)
    x1, y1 = min(int(box[2] + reach), width), min(int(box[3] + reach), height)
    shape = round((x1 - x0) * CELLS / size), round((y1 - y0) * CELLS / size)
    if min(shape) < 4 or min(x1 - x0, y1 - y0) < 1:
        return None
    step = max(int(size / CELLS / 2), 1)  # For a huge object, only one pixel in so many is read each way.
    x1, y1 = x1 - (x1 - x0) % step, y1 - (y1 - y0) % step
    rows = photo[y0 + step // 2 : y1 : step, x0:x1]
    if step > 1:  # OpenCV takes every so many columns far faster than a copy of a strided array does.
        size_read = ((x1 - x0) // step, len(rows))
        rows = np.asarray(cv2.resize(rows, size_read, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    pixels = np.asarray(cv2.resize(rows, shape), np.uint8)
    return Patch(pixels, np.array([x0, y0], float), np.array([x1 - x0, y1 - y0]) / shape)


def bodies_of(traced: Floats, poses: Floats, border: Probes) -> Floats:
    """A closed path around each of one sketch's fits."""
    bodies: Floats = traced.take(border.anchors, 1) + border.offsets @ poses[:, :, :2].swapaxes(1, 2)
    return bodies


@dataclass(frozen=True, eq=False)
class SegmentedFit(Fit):
    """A fit whose contours follow the object's colours.

    `bodies` are closed paths: first around this object, then around the sure neighbours that it must not grow
    into.
    """

    patch: Patch
    bodies: Floats
    kernel_module: str  # The backend's module. It is kept by name, so that a detection can be pickled.

    def contours(self, whole: bool) -> list[Floats]:
        if not self._borders:
            return super().contours(whole)
        outline = self.layout.outline
        found = stretches(outline.contours, self.traced, (self.seen | whole) & (outline.inward == 0))
        inner = [points for points in found if len(points) > 2]
        borders = [
            stretches([(0, len(points), True)], points, seen | whole) for points, seen in self._borders
        ]
        return [points for border in borders for points in border] + inner

    def scaled(self, factor: float) -> "SegmentedFit":
        patch = Patch(self.patch.pixels, self.patch.corner * factor, self.patch.cell_px * factor)
        return replace(
            self, **vars(Fit.scaled(self._plain, factor)), patch=patch, bodies=self.bodies * factor
        )

    @property
    def _plain(self) -> Fit:
        return Fit(self.layout, self.pose, self.part_maps, self.traced, self.seen)

    @cached_property
    def _borders(self) -> list[Border]:
        """The object's borders, in the photo's pixels. If there are none, the traced outline is used."""
        outline, (pixels, corner, cell_px) = self.layout.outline, self.patch
        fit = PatchFit(
            (self.bodies - corner) / cell_px,
            outline.points,
            (self.traced - corner) / cell_px,
            outline.next,
            self.seen,
            outline.inward != 0,
        )
        colours = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        borders = import_module(self.kernel_module).segment_object(colours, fit, SEGMENTATION)
        return [Border(points * cell_px + corner, seen) for points, seen in borders]
