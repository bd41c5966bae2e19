"""What a good object looks like, for reporting its outline and comparing it pixel by pixel."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ...arrays import Bytes, Flags, Floats, Ints, product
from ...sketch.example.chains import edge_contours
from ...sketch.example.edges import finest_edges
from ...sketch.polyline import arc_lengths, points_at
from ...sketch.raster import SUBCELL_BITS, fixed_point, shrunk, square
from ..results import Span, through
from .compare import Change, changes, changes_inside
from .looks import LENS_PX, PEN_PX, filled
from .overlay import is_grey, mixed_like, tones_of, warped
from .tables import hull_of
from .variation import varying

if TYPE_CHECKING:
    from .match import ExactFit
    from .teach import Taught

CONTOUR_STEP = 0.01  # Of the diagonal: the longest step between the points of a reported contour.
BLOCK = 2048  # Of points, when each seeks its nearest sample.
FULL_SIZE_PIXELS = 1_500_000  # A larger example is compared at half its size, or less.
RIM_PX = 2  # Of an example, where smoothing lacks the pixels beyond.
OUTSIDE_PX = 2  # A change counts if it comes this near to the hull of the object's edges.
DRAWN_MARGIN_PX = 12
SLACK_PX = (0.3, 3.0)
SUPERSAMPLING = 4


def _moved(x: float, y: float, scale: float = 1) -> Floats:
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])


def _slack_px(fit: "ExactFit") -> float:
    """How far an edge may lie from its place: more on an object whose edges all stray."""
    return min(SLACK_PX[0] + 2 * fit.residual / fit.zoom, SLACK_PX[1])


class Reference:
    def __init__(self, taught: "Taught") -> None:
        self.taught, self.sketch = taught, taught.sketch
        self._nearest: dict[bytes, Ints] = {}

    @cached_property
    def outline(self) -> tuple[Floats, list[Span]]:
        """The points of all contours in the sketch's coordinates, and where each contour starts and ends."""
        contours, example = self.sketch.contours, self.sketch.example
        shift = np.zeros(2)
        if example and example.kind == "object" and example.mask is None:
            contours, shift = (
                tuple(edge_contours(finest_edges(example))),
                np.array(example.corner),
            )
        paths, spans, first, step = [], [], 0, CONTOUR_STEP * self.sketch.diagonal
        for contour in contours:
            along = arc_lengths(contour.path)
            path = contour.path
            if np.diff(along).max() > step:
                path = points_at(path, along, np.union1d(along, np.arange(0, along[-1], step)))
            paths.append(path[:-1] if contour.closed else path)
            spans.append((first, first + len(paths[-1]), contour.closed))
            first += len(paths[-1])
        return np.concatenate(paths) + shift, spans

    def nearest(self, samples: Floats) -> Ints:
        """For each point of the outline, the nearest of the points at which a fit was judged."""
        key = samples[:4].tobytes()
        if key not in self._nearest:
            points, middle = self.outline[0], samples.mean(axis=0)
            centred = samples - middle
            offsets = (centred**2).sum(axis=1) / 2
            self._nearest[key] = np.concatenate(
                [
                    (offsets - product(points[k : k + BLOCK] - middle, centred.T)).argmin(axis=1)
                    for k in range(0, len(points), BLOCK)
                ]
            )
        return self._nearest[key]

    @cached_property
    def _shown(self) -> tuple[Bytes, Bytes, Flags, Flags, Floats]:
        """The example; its tones; where they count; where a change must reach; and the map to the sketch."""
        example, model = self.sketch.example, self.taught.shown
        assert example is not None
        companions = (sketch.example for sketch in self.taught.companions)
        if others := [*example.others, *(other.pixels for other in companions if other and other.is_photo)]:
            laid = filter(None, self.taught.aligned(model, example, others))
            example = replace(example, ignore=varying(example, model.diagonal * model.own_scale, laid))
        shrink = math.ceil(math.sqrt(example.pixels.shape[0] * example.pixels.shape[1] / FULL_SIZE_PIXELS))
        tones = tones_of(small := shrunk(example.pixels, shrink))
        counts = np.zeros(tones.shape, bool)
        counts[RIM_PX:-RIM_PX, RIM_PX:-RIM_PX] = True
        if example.mask is not None:  # The background may be another one now.
            counts &= cv2.erode(shrunk(example.mask * np.uint8(255), shrink), square(5)) > 127
        if example.ignore is not None:
            counts &= cv2.dilate(shrunk(example.ignore * np.uint8(255), shrink), square(5)) == 0
        to_sketch = _moved(*example.corner, example.unit * shrink)
        hull = through(np.linalg.inv(to_sketch), model.hull * model.unit + model.centre)
        return (
            small,
            tones,
            counts,
            cv2.dilate(filled(tones.shape, [hull]), square(2 * OUTSIDE_PX + 1)) > 0,
            to_sketch,
        )

    def differences(self, fit: "ExactFit") -> list[Change]:
        """With boxes in the pixels of the fit's cut-out."""
        if fit.model.kind != "shown":
            return self._from_drawing(fit)
        small, tones, counts, reach, to_sketch = self._shown
        to_photo = fit.in_cut_out @ to_sketch
        grey_example, grey_photo = is_grey(small), is_grey(fit.cut_out.pixels)
        laid, in_frame = warped(
            fit.cut_out.pixels, to_photo, tones.shape, colour=grey_example and not grey_photo
        )
        counts = counts & in_frame
        seen = mixed_like(laid, tones, counts) if laid.ndim == 3 else tones_of(laid)
        if grey_photo and not grey_example:
            tones = mixed_like(small, seen, counts)
        found, scale = [], math.sqrt(abs(np.linalg.det(to_photo[:2, :2] / to_photo[2, 2])))
        for (x0, y0, x1, y1), kind in changes(tones, seen, counts, reach, max(_slack_px(fit) / scale, 0.5)):
            corners = through(to_photo, np.array([(x0, y0), (x1, y0), (x0, y1), (x1, y1)]))
            found.append(Change(np.r_[corners.min(axis=0), corners.max(axis=0)], kind))
        return found

    def _from_drawing(self, fit: "ExactFit") -> list[Change]:
        """The drawing is rendered where the object lies, so the photo is compared as it is."""
        paths = [through(fit.in_cut_out, contour.path) for contour in self.sketch.contours]
        corners = np.concatenate(paths)
        x0, y0 = np.maximum(corners.min(axis=0) - DRAWN_MARGIN_PX, 0).astype(int)
        x1, y1 = np.maximum(corners.max(axis=0) + DRAWN_MARGIN_PX, 0).astype(int)
        photo = fit.cut_out.pixels[y0:y1, x0:x1]
        if min(photo.shape[:2]) < 2 * DRAWN_MARGIN_PX:
            return []
        fineness = max(min(SUPERSAMPLING, int(4000 / math.sqrt(photo.shape[0] * photo.shape[1]))), 1)
        fine_shape = (photo.shape[0] * fineness, photo.shape[1] * fineness)
        paths = [(path - (x0, y0)) * fineness for path in paths]
        closed = [path for path, contour in zip(paths, self.sketch.contours, strict=True) if contour.closed]
        if fit.model.kind == "solid":
            fine = filled(fine_shape, closed)
        else:
            fine, pen = np.zeros(fine_shape, np.uint8), max(PEN_PX * fit.pixel_px + 2 * fit.spread, 1)
            cv2.polylines(
                fine,
                fixed_point([path - 0.5 for path in paths]),
                False,
                255,
                max(round(pen * fineness), 1),
                shift=SUBCELL_BITS,
            )
        drawn = tones_of(np.asarray(cv2.GaussianBlur(shrunk(fine, fineness), (0, 0), LENS_PX)))
        reach = cv2.dilate(filled(drawn.shape, [hull_of(corners - (x0, y0))]), square(2 * OUTSIDE_PX + 1)) > 0
        # An open stroke of a solid is an edge between tones that the drawing does not give.
        counts = np.ones(drawn.shape, np.uint8)
        if fit.model.kind == "solid":
            strokes = [
                path / fineness
                for path, contour in zip(paths, self.sketch.contours, strict=True)
                if not contour.closed
            ]
            cv2.polylines(counts, fixed_point(strokes), False, 0, 7, shift=SUBCELL_BITS)
        return [
            Change(box + np.array([x0, y0] * 2), kind)
            for box, kind in changes_inside(drawn, photo, counts > 0, reach, _slack_px(fit))
        ]
