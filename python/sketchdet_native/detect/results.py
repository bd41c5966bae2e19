"""What a detector returns. Coordinates are the photo's pixels, from the corner of its top-left one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np

from ..arrays import Flags, Floats, Ints
from .export.records import PLACE_DECIMALS, SCORE_DECIMALS, Record, rounded_contours
from .template.outline import Layout, Outline


@dataclass(frozen=True, eq=False)
class Pose:
    """Mirrors left to right, scales, turns counter-clockwise by `angle` degrees, and moves to (x, y).

    It is the sketch's origin that lands there. `scale` is pixels per unit of the sketch's file, and
    `matrix` does all of it to the sketch's coordinates.
    """

    x: float
    y: float
    angle: float
    scale: float
    mirrored: bool
    matrix: Floats


@dataclass(frozen=True, eq=False)
class DetectedPart:
    """One part of the sketch, as it was found.

    `matrix` is its own affine map from the sketch's coordinates, and `seen` the share of its outline
    that the photo shows. Against where the whole's pose would put it, it is turned by `angle` degrees,
    and its seen outline lies `offset` pixels aside, on average; that is NaN if none was seen.
    """

    parent: int
    matrix: Floats
    contours: list[Floats]
    seen: float
    angle: float
    offset: float

    def to_dict(self) -> Record:
        return {
            "parent": self.parent,
            "seen": round(self.seen, PLACE_DECIMALS),
            "angle": round(self.angle, PLACE_DECIMALS),
            "offset": None if math.isnan(self.offset) else round(self.offset, PLACE_DECIMALS),
            "matrix": self.matrix.tolist(),
            "contours": rounded_contours(self.contours),
        }


@dataclass(frozen=True, eq=False)
class Fit:
    """One row of the search's results."""

    layout: Layout
    pose: Floats
    part_maps: Floats
    traced: Floats
    seen: Flags


def _angle(matrix: Floats, mirrored: bool) -> float:
    """Of the nearest rotation, in degrees."""
    (xx, xy, _), (yx, yy, _) = matrix.tolist()
    sign = -1 if mirrored else 1
    return math.degrees(math.atan2(xy - sign * yx, yy + sign * xx))


def _stretches(outline: Outline, points: Floats, wanted: Flags) -> list[Floats]:
    """The unbroken runs of wanted points. A whole closed contour ends on its first point."""
    found = []
    for first, end, closed in outline.contours:
        own, flags = points[first:end], wanted[first:end].tobytes()
        gap = flags.find(0)
        if closed and gap < 0:
            found.append(np.concatenate([own, own[:1]]))
            continue
        if closed:
            own, flags = np.concatenate([own[gap:], own[:gap]]), flags[gap:] + flags[:gap]
        at = 0
        for run in flags.split(b"\0"):
            if len(run) > 1:
                found.append(own[at : at + len(run)].copy())
            at += len(run) + 1
    return found


@dataclass(frozen=True, eq=False)
class Detection:
    """`box` is (x0, y0, x1, y1) around the whole fitted shape, hidden parts included, within the frame."""

    label: str
    score: float
    box: tuple[float, float, float, float]
    _fit: Fit = field(repr=False)

    @cached_property
    def contours(self) -> list[Floats]:
        """The stretches of outline that the photo shows, each an (n, 2) array."""
        return _stretches(self._fit.layout.outline, self._fit.traced, self._fit.seen)

    @cached_property
    def outline(self) -> list[Floats]:
        """Every contour of the sketch in full: as traced where it was seen, and as fitted where not."""
        return _stretches(self._fit.layout.outline, self._fit.traced, np.ones_like(self._fit.seen))

    @cached_property
    def pose(self) -> Pose:
        unit, layout = self._fit.pose, self._fit.layout
        matrix = unit @ layout.from_sketch
        determinant = float(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
        x, y = (unit[:, :2] @ layout.origin + unit[:, 2]).tolist()
        return Pose(
            x, y, _angle(matrix, determinant < 0), math.sqrt(abs(determinant)), determinant < 0, matrix
        )

    @cached_property
    def parts(self) -> list[DetectedPart]:
        """In the order of `sketchdet parts`; the root is first."""
        fit, outline = self._fit, self._fit.layout.outline
        expected = outline.points @ fit.pose[:, :2].T + fit.pose[:, 2]
        normals = outline.normals @ fit.pose[:, :2].T
        aside = np.abs(((fit.traced - expected) * normals).sum(axis=1)) / np.hypot(*fit.pose[:, 1])
        parts = []
        for index, parent in enumerate(fit.layout.parents.tolist()):
            own = outline.part == index
            seen = own & fit.seen
            matrix = (fit.part_maps[index] if own.any() else fit.pose) @ fit.layout.from_sketch
            angle = (_angle(matrix, self.pose.mirrored) - self.pose.angle + 180) % 360 - 180
            offset = float(aside[seen].mean()) if seen.any() else math.nan
            share = float(seen.sum() / max(own.sum(), 1))
            parts.append(
                DetectedPart(parent, matrix, _stretches(outline, fit.traced, seen), share, angle, offset)
            )
        return parts

    def to_dict(self, *, parts: bool = False) -> dict[str, Any]:
        """In plain lists and numbers, as `sketchdet detect --json` prints it."""
        pose = self.pose
        record = {
            "label": self.label,
            "score": round(self.score, SCORE_DECIMALS),
            "box": [round(float(side), PLACE_DECIMALS) for side in self.box],
            "pose": {
                "x": round(pose.x, PLACE_DECIMALS),
                "y": round(pose.y, PLACE_DECIMALS),
                "angle": round(pose.angle, PLACE_DECIMALS),
                "scale": pose.scale,
                "mirrored": pose.mirrored,
                "matrix": pose.matrix.tolist(),
            },
            "contours": rounded_contours(self.contours),
        }
        return {**record, "parts": [part.to_dict() for part in self.parts]} if parts else record


class Detections(Sequence[Detection]):
    """Best first. Index it with a number, a slice, an array of indices or a boolean mask."""

    def __init__(
        self, detections: Sequence[Detection], image_size: tuple[int, int], known_labels: Sequence[str] = ()
    ) -> None:
        self._detections = tuple(detections)
        self.image_size = image_size  # (width, height)
        # All of the detector's labels, found or not, in the order that numbers them as classes.
        self.known_labels = tuple(known_labels or dict.fromkeys(d.label for d in self._detections))

    @property
    def boxes(self) -> Floats:
        return np.array([d.box for d in self._detections], float).reshape(-1, 4)

    @property
    def scores(self) -> Floats:
        return np.array([d.score for d in self._detections], float)

    @property
    def labels(self) -> np.ndarray[Any, np.dtype[np.str_]]:
        return np.array([d.label for d in self._detections], str)

    def to_supervision(self, *, masks: bool = True) -> Any:
        """As a `supervision.Detections`. The masks take a byte per pixel of the photo for each object."""
        from .export.masks import object_masks
        from .export.to_supervision import to_supervision

        covered = object_masks([d.outline for d in self], self.image_size) if masks else None
        return to_supervision(self.boxes, self.scores, self.labels, self.known_labels, covered)

    def resized(self, image_size: tuple[int, int]) -> "Detections":
        """The same objects in a larger or smaller copy of the photo, of this width and height."""
        scale, found = max(image_size) / max(self.image_size), []
        for each in self:
            fit = each._fit
            fit = replace(
                fit, pose=fit.pose * scale, part_maps=fit.part_maps * scale, traced=fit.traced * scale
            )
            x0, y0, x1, y1 = (side * scale for side in each.box)
            box = (x0, y0, min(x1, image_size[0]), min(y1, image_size[1]))
            found.append(replace(each, box=box, _fit=fit))
        return Detections(found, image_size, self.known_labels)

    def __len__(self) -> int:
        return len(self._detections)

    def __iter__(self) -> Iterator[Detection]:
        return iter(self._detections)

    @overload
    def __getitem__(self, which: int) -> Detection: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | Ints | Flags) -> "Detections": ...
    def __getitem__(self, which: Any) -> "Detection | Detections":
        if isinstance(which, int | np.integer):
            return self._detections[which]
        chosen = [self._detections[k] for k in np.arange(len(self))[which]]
        return Detections(chosen, self.image_size, self.known_labels)

    def __repr__(self) -> str:
        return f"Detections({list(self._detections)})"
