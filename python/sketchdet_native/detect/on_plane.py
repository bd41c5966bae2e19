"""With a calibration, the search runs on the plane's top view, and its results are mapped back."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..arrays import Flags, Floats
from ..errors import InputError, OptionError
from ..sketch import Sketch
from ..world.top_view import TopView
from .cancellation import checkpoint
from .options import Poses
from .results import DetectedPart, Detection, Geometry, Inspection, through
from .stages.views import Views

Box = tuple[float, float, float, float]

# Of a sketch's diagonal in the top view.
SMALLEST_PX = 8
LARGEST_OVER_VIEW = 2


def stated_size(sketch: Sketch, view: TopView) -> str:
    """For a message about a sketch that knows its millimetres, and is not found."""
    width, height = np.ptp(np.reshape(sketch.box, (2, 2)), axis=0) * (sketch.millimetres or 1)
    view_width, view_height = np.divide(view.size, view.scale)
    return (
        f"is {width:.4g} x {height:.4g} mm by its file's unit, and the camera sees {view_width:.4g} x "
        f"{view_height:.4g} mm at {1 / view.scale:.3g} mm to a pixel; if that unit is wrong, correct the "
        f"DXF's $INSUNITS or the SVG's width, or give a scale of {view.scale:.6g} times the millimetres "
        "in a unit"
    )


def true_to_size(poses: Poses, sketch: Sketch, view: TopView) -> Poses:
    """A sketch that knows its millimetres needs no size."""
    if poses.size or poses.scale or sketch.millimetres is None:
        return poses
    scale = sketch.millimetres * view.scale
    largest_px = LARGEST_OVER_VIEW * math.hypot(*view.size)
    # DXF files often state metres for a drawing in millimetres, which then could not be in view.
    if scale * sketch.diagonal > largest_px:
        scale = view.scale
    if not SMALLEST_PX <= scale * sketch.diagonal <= largest_px:
        raise InputError(f"sketch: could not be found, as it {stated_size(sketch, view)}")
    return replace(poses, scale=(scale, scale))


def find_on_plane(
    find: Callable[[Views, Mapping[str, float], Flags | None, Sequence[Detection] | None], list[Detection]],
    view: TopView,
    photo: Views,
    min_scores: Mapping[str, float],
    mask: Flags | None,
    near: Sequence[Detection] | None,
) -> list[Detection]:
    """What `find` finds in the top view of the photo, in the photo's pixels and each with its `world`."""
    edges = None if photo.edges is None else view.of(photo.edges, checkpoint)
    views = Views(view.of(photo.pixels, checkpoint), edges, photo.channels)
    allowed = None if mask is None else view.of_mask(mask, checkpoint)
    earlier = None if near is None else list(_in_top_view(near))
    return list(_in_photo(find(views, min_scores, allowed, earlier), view))


def _bounds(points: Floats) -> Box:
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x0, y0, x1, y1


def _corners(box: Box) -> Floats:
    return np.array(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


@dataclass(frozen=True, eq=False)
class _Mapped:
    """The geometry of `source`, a detection in the top view, in other coordinates.

    `convert` leads there, and they are then enlarged by `zoom`. `is_affine` says so of `convert`.
    """

    source: Detection
    convert: Callable[[Floats], Floats]
    is_affine: bool
    zoom: float = 1

    def _points(self, points: Floats) -> Floats:
        return self.convert(points.astype(float)) * self.zoom

    @cached_property
    def _affine(self) -> Floats:
        """The nearest 2x3 map over the object."""
        corners = _corners(self.source.box)
        return np.linalg.lstsq(np.c_[corners, np.ones(4)], self._points(corners), rcond=None)[0].T

    @property
    def _magnification(self) -> float:
        return math.sqrt(abs(np.linalg.det(self._affine[:, :2])))

    @property
    def matrix(self) -> Floats:
        matrix: Floats = self._affine @ np.vstack([self.source.pose.matrix, (0, 0, 1)])
        return matrix

    @property
    def homography(self) -> Floats:
        """It fits the corners of the object's box, and is then moved to be exact at the origin."""
        pose = self.source.pose
        local = np.vstack([self._affine, (0, 0, 1)])
        if not self.is_affine:
            corners, origin = _corners(self.source.box), np.array([[pose.x, pose.y]])
            local = np.asarray(cv2.findHomography(corners, self._points(corners))[0])
            local[:2] += (self._points(origin) - through(local, origin)).T * local[2]
        homography: Floats = local @ pose.homography
        return homography

    @property
    def origin(self) -> Floats:
        return self.source._fit.origin

    @property
    def coverage(self) -> float:
        return self.source.coverage

    @property
    def clutter(self) -> float:
        return self.source.clutter

    @property
    def residual(self) -> float:
        return self.source.residual * self._magnification

    @property
    def contrast(self) -> float:
        return self.source.contrast

    def contours(self, whole: bool) -> list[Floats]:
        return list(map(self._points, self.source.outline if whole else self.source.contours))

    def parts(self, angle: float, mirrored: bool) -> list[DetectedPart]:
        return [
            replace(
                part,
                matrix=self._affine @ np.vstack([part.matrix, (0, 0, 1)]),
                contours=list(map(self._points, part.contours)),
                offset=part.offset * self._magnification,
            )
            for part in self.source.parts
        ]

    def inspection(self) -> Inspection | None:
        inspection = self.source._inspection
        return inspection.mapped(self._points) if inspection else None

    def scaled(self, factor: float) -> Geometry:
        return replace(self, zoom=self.zoom * factor)


def _in_photo(found: Iterable[Detection], view: TopView) -> Iterator[Detection]:
    """The view reaches past the photo's frame, and what lies wholly out there is dropped."""
    frame = view.camera.image_size
    for each in found:
        checkpoint()
        outline = np.concatenate(each.outline).astype(float)
        pixels = view.to_photo(outline)
        if ((pixels >= 0) & (pixels <= frame)).all(axis=1).any():
            world = replace(
                each, box=_bounds(view.to_world(outline)), _fit=_Mapped(each, view.to_world, True)
            )
            fit = _Mapped(each, view.to_photo, False)
            yield replace(each, box=_bounds(np.clip(pixels, 0, frame)), _fit=fit, world=world)


def _in_top_view(earlier: Iterable[Detection]) -> Iterator[Detection]:
    for each in earlier:
        if not isinstance(each._fit, _Mapped):
            raise OptionError("near: with a plane, expected detections that were made with it")
        yield each._fit.source
