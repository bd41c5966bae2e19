"""Groups a label's example photos into looks. A look is the mean of examples that resemble each other."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats
from ...backends import Kernels
from ...backends.structs import Probe
from ...sketch import Sketch
from ...sketch.example.close_up import SPAN, Box, close_up, frame_of, oval_in
from ..options import SMALLEST_SIZE_PX
from .fit import Figure
from .settings import SETTINGS
from .window import (
    COLOURS,
    LIGHTNESS,
    RED_OVER_BLUE,
    cells_across,
    compared,
    maps_of,
    middle_window,
    normalised,
    resemblance_probe,
    soft_weights,
)


def box_of(sketch: Sketch) -> Box:
    """The box around a sketch's object: as the user drew or cropped it, or else around its contours."""
    example = sketch.example
    if example is None or not example.is_photo or example.mask is not None:
        return sketch.box
    (x, y), (height, width) = example.corner, example.pixels.shape[:2]
    return example.box or (x, y, x + width * example.unit, y + height * example.unit)


def has_clear_shape(sketch: Sketch) -> bool:
    """Whether its contours are worth a search of their own."""
    example = sketch.example
    if example is None or not example.is_photo:
        return True
    least = SETTINGS.min_shape_diagonal_px if example.mask is None else SMALLEST_SIZE_PX
    return example.kind == "object" and sketch.diagonal / example.unit >= least


class Sample:
    """A photo's object. `sides` and `size`, the root of their product, are in the sketch's units."""

    def __init__(self, sketch: Sketch) -> None:
        assert sketch.example is not None
        self.sketch, self.example, self.frame = sketch, sketch.example, frame_of(box_of(sketch))
        self.sides = self.frame.diagonal()
        self.size = math.sqrt(self.sides.prod())
        surroundings = self.example.surroundings
        self.picture = self._close_up(self.example.pixels) if surroundings is None else surroundings

    def _close_up(self, pixels: Bytes) -> Bytes:
        return close_up(
            pixels, (self.frame - np.c_[np.zeros((2, 2)), self.example.corner]) / self.example.unit
        )

    def cell_px(self, picture: Bytes, cells: float) -> Floats:
        """In a close-up, the width and height of a cell of which so many span the object."""
        sides: Floats = np.divide(picture.shape[1::-1], SPAN * self.sides) * self.size / cells
        return sides

    def window(self, cells: float, shape: Sequence[int], kernels: Kernels) -> Floats:
        return middle_window(self.picture, self.cell_px(self.picture, cells), shape, kernels)

    def share_of(self, flags: Flags, cells: float, shape: Sequence[int], kernels: Kernels) -> Floats:
        """How much of each cell a mask of the example covers."""
        picture = self._close_up(flags * np.uint8(255))
        return middle_window(picture, self.cell_px(picture, cells), shape, kernels)[..., LIGHTNESS] / 255


class Look:
    """The mean window of some samples. The first one gives the window's shape, the outline and the pose."""

    def __init__(self, first: Sample, kernels: Kernels) -> None:
        self.samples, self.sketch, self.example = [first], first.sketch, first.example
        self.cells = cells_across(first.size / first.example.unit)
        per_unit = self.cells / first.size
        self.sides = first.sides * per_unit  # Of the box, in cells.
        self.from_sketch = np.diag([per_unit, per_unit, 1])
        self.from_sketch[:2, 2] = -per_unit * first.frame[:, 2]
        self.in_colour = first.picture.ndim == 3
        weights = soft_weights(*self.sides)
        if first.example.mask is not None:
            # The cells along the outline are half outside the mask, and tell most.
            weights = np.minimum(
                2 * first.share_of(first.example.mask, self.cells, weights.shape, kernels), 1
            )
        if first.example.ignore is not None:
            weights *= (1 - first.share_of(first.example.ignore, self.cells, weights.shape, kernels)).clip(
                0
            ) ** 2
        self.weights = normalised(weights)
        self._windows = [first.window(self.cells, weights.shape, kernels)]
        self._probes: dict[tuple[int, bool], tuple[Floats, Probe]] = {}

    def admit(self, sample: Sample, kernels: Kernels) -> bool:
        """While teaching: takes in a further sample, if it is of this look."""
        if (sample.example.channels, sample.picture.ndim == 3) != (self.example.channels, self.in_colour):
            return False
        cell_px = sample.cell_px(sample.picture, self.cells)
        place = np.c_[np.diag(cell_px), np.divide(sample.picture.shape[1::-1], 2)]
        maps = maps_of(sample.picture, [math.sqrt(cell_px.prod())], kernels, 1)
        probe = resemblance_probe(np.mean(self._windows, axis=0), self.weights, self.in_colour)
        if compared(maps, probe, place[None], kernels, 1).resemblance[0] < SETTINGS.same_kind_resemblance:
            return False
        self.samples.append(sample)
        self._windows.append(kernels.read_appearance(maps, place[None], *self.weights.shape)[0])
        return True

    def as_seen(self, sign: int, in_colour: bool) -> tuple[Floats, Probe]:
        """The template, and the probe of resemblance to it, for a photo with red over blue times `sign`."""
        if (sign, in_colour) not in self._probes:
            template = np.mean(self._windows, axis=0)
            template[..., RED_OVER_BLUE] *= sign
            self._probes[sign, in_colour] = template, resemblance_probe(template, self.weights, in_colour)
        return self._probes[sign, in_colour]

    @cached_property
    def has_colours(self) -> bool:
        """A grey picture that is stored in three channels has none."""
        return bool(np.any(np.array(self._windows)[..., COLOURS]))

    @cached_property
    def figure(self) -> Figure:
        """An object without an outline is taken for the oval in its box. Only a mask overrules that box."""
        body = hull = oval_in((*-self.sides / 2, *self.sides / 2))
        paths = [self._in_cells(contour.points).astype(np.float32) for contour in self.sketch.contours]
        if self.example.kind == "object":
            body = max(paths, key=cv2.contourArea)
        if self.example.mask is not None:
            hull = np.asarray(cv2.convexHull(np.concatenate(paths)))[:, 0]
        return Figure(self.from_sketch, np.array(self.sketch.origin), body, hull)

    def _in_cells(self, points: Floats) -> Floats:
        moved: Floats = points @ self.from_sketch[:2, :2] + self.from_sketch[:2, 2]
        return moved


def looks_of(sketches: Sequence[Sketch], kernels: Kernels) -> list[Look]:
    looks: list[Look] = []
    for sample in map(Sample, (sketch for sketch in sketches if sketch.is_photo)):
        if not any(look.admit(sample, kernels) for look in looks):
            looks.append(Look(sample, kernels))
    return looks
