"""Lets a flexible fit's outline follow the object's own colours, also where the sketch has no such limb.

It runs when a detection's outline is first asked for. cpp/cut/ tells figure from ground.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends.tuning import CUT
from ...sketch.polyline import distances, norms
from ..export.masks import FRACTION_BITS, body_polygons
from ..results import Fit, stretches

CELLS = 110  # Of the patch, along the object's diagonal.
MARGIN = 0.3  # Of the diagonal, around the fit's box.
FARTHEST_CELLS = 1000  # Stands for the distance to a border that is not in the patch.
LEAST_AREA = 30  # Cells, of a piece or a hole.
SNAP_CELLS = 1.5  # A border this near the traced outline is moved onto it, which is more exact.
LEAST_CONTRAST = 30  # A border is seen where the channels differ by this sum across it.
# The fit is left as traced if it has the sketch's own shape, so that nothing is missing.
EXACT_ERROR, EXACT_SEEN = 0.006, 0.6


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
    step = max(int(size / CELLS / 2), 1)  # A huge object is not read in full.
    x1, y1 = x1 - (x1 - x0) % step, y1 - (y1 - y0) % step
    rows = photo[y0 + step // 2 : y1 : step, x0:x1]
    if step > 1:  # OpenCV takes every so many columns far faster than a copy of a strided array does.
        size_read = ((x1 - x0) // step, len(rows))
        rows = np.asarray(cv2.resize(rows, size_read, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    pixels = np.asarray(cv2.resize(rows, shape), np.uint8)
    return Patch(pixels, np.array([x0, y0], float), np.array([x1 - x0, y1 - y0]) / shape)


@dataclass(frozen=True, eq=False)
class SegmentedFit(Fit):
    """`neighbours` are the outlines of other sure objects nearby, which this one must not grow into."""

    patch: Patch
    neighbours: Floats
    kernel_module: str  # By name, so that a detection can be pickled.

    def contours(self, whole: bool) -> list[Floats]:
        if not self._borders:
            return super().contours(whole)
        outline = self.layout.outline
        found = stretches(outline.contours, self.traced, (self.seen | whole) & (outline.inward == 0))
        inner = [points for points in found if len(points) > 2]
        borders = [
            stretches([(0, len(points), True)], points, seen | whole) for points, seen in self._borders
        ]
        return [points for own in borders for points in own] + inner

    def scaled(self, factor: float) -> "SegmentedFit":
        patch = Patch(self.patch.pixels, self.patch.corner * factor, self.patch.cell_px * factor)
        return replace(
            self, **vars(Fit.scaled(self._plain, factor)), patch=patch, neighbours=self.neighbours * factor
        )

    @property
    def _plain(self) -> Fit:
        return Fit(self.layout, self.pose, self.part_maps, self.traced, self.seen)

    @cached_property
    def _borders(self) -> list[tuple[Floats, Flags]]:
        """The figure's closed borders, and which of their points are seen. With none, the trace stands."""
        outline, (pixels, corner, cell_px) = self.layout.outline, self.patch
        traced = (self.traced - corner) / cell_px
        if not outline.inward.any() or self._is_exact(traced):
            return []
        colours = np.asarray(
            pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8
        )
        own, taken = self._filled(traced), np.zeros(pixels.shape[:2], np.uint8)
        for other in self.neighbours:
            taken |= self._filled((other - corner) / cell_px)
        inside, outside = (cv2.distanceTransform(mask, cv2.DIST_L2, 3) for mask in (own, 1 - own))
        depth = np.subtract(inside, outside).clip(-FARTHEST_CELLS, FARTHEST_CELLS)
        figure = import_module(self.kernel_module).cut_by_colour(colours, depth, taken & ~own, CUT)
        if not figure.any():
            return []
        contrast = cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        seen = stretches(outline.contours, traced, self.seen & (outline.inward != 0))
        found = []
        for points in _loops(figure):
            x, y = points.astype(int).clip(0, np.array(figure.shape[::-1]) - 1).T
            points, snapped = _snapped(points, seen)
            shown = (
                (contrast[y, x].sum(axis=1) > LEAST_CONTRAST)
                & (np.minimum(x, y) > 0)
                & (x < figure.shape[1] - 1)
                & (y < figure.shape[0] - 1)
            )
            found.append((points * cell_px + corner, snapped | shown))
        return found

    def _is_exact(self, traced: Floats) -> bool:
        if self.seen.mean() < EXACT_SEEN:
            return False
        outline = self.layout.outline
        drawn, normals = (
            np.c_[outline.points, np.ones(len(traced))][self.seen],
            outline.normals[self.seen] @ self.pose[:, :2].T,
        )
        errors = drawn @ np.linalg.lstsq(drawn, traced[self.seen], rcond=None)[0] - traced[self.seen]
        return bool(np.mean(np.abs((errors * normals).sum(axis=1)) / norms(normals)) < EXACT_ERROR * CELLS)

    def _filled(self, traced: Floats) -> Bytes:
        spans = self.layout.outline.contours
        polygons = stretches(spans, traced, np.ones(len(traced), bool))
        if len(spans) > 1 or not spans[0][2]:
            polygons = body_polygons(polygons)
        mask = np.zeros(self.patch.pixels.shape[:2], np.uint8)
        fixed = [np.round((points - 0.5) * 2**FRACTION_BITS).astype(np.int32) for points in polygons]
        cv2.fillPoly(mask, fixed, (1,), shift=FRACTION_BITS)
        return mask


def _loops(figure: Bytes) -> list[Floats]:
    """Its borders and holes, between the cells and without their staircase."""
    fine = cv2.resize(figure * np.uint8(255), None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    borders, _ = cv2.findContours((fine > 60).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    loops = [(border[:, 0] + 0.5) / 2 for border in borders if cv2.contourArea(border) >= 4 * LEAST_AREA]
    return [
        ((np.roll(loop, 1, 0) + loop + np.roll(loop, -1, 0)) / 3)[::3]
        for loop in sorted(loops, key=len, reverse=True)
    ]


def _snapped(points: Floats, lines: list[Floats]) -> tuple[Floats, Flags]:
    """The points with those that are near one of the polylines moved onto it, and which those are."""
    if not lines:
        return points, np.zeros(len(points), bool)
    starts, steps = (
        np.concatenate([line[:-1] for line in lines]),
        np.concatenate([np.diff(line, axis=0) for line in lines]),
    )
    nearest = distances(points.astype(np.float32), (starts + steps / 2).astype(np.float32)).argmin(axis=1)
    start, step = starts[nearest], steps[nearest]
    along = ((points - start) * step).sum(axis=1) / ((step**2).sum(axis=1) + 1e-9)
    feet = start + step * along.clip(0, 1)[:, None]
    near = norms(feet - points) < SNAP_CELLS
    return np.where(near[:, None], feet, points), near
