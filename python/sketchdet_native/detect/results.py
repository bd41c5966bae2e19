"""What a detector returns. Coordinates are the photo's pixels, from the corner of its top-left one."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias, overload, runtime_checkable

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import OptionError
from .export.records import PLACE_DECIMALS, SCORE_DECIMALS, Record, rounded_contours
from .template.outline import Layout

Span: TypeAlias = tuple[int, int, bool]  # A contour's first point, its end, and whether it is closed.
_STRETCH = re.compile(rb"[^\0]{2,}")  # Two or more true flags in a row, among their bytes.


@dataclass(frozen=True, eq=False)
class Pose:
    """Mirrors left to right, scales, turns counter-clockwise by `angle` degrees, and moves to (x, y).

    It is the sketch's origin that lands there. `scale` is pixels per unit of the sketch's file, and
    `matrix` does all of it to the sketch's coordinates. `homography`, 3x3, does so under a tilted camera too,
    where `matrix` is only the nearest affine map.
    """

    x: float
    y: float
    angle: float
    scale: float
    mirrored: bool
    matrix: Floats
    homography: Floats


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


@dataclass(frozen=True)
class Difference:
    """Where a found object departs from its model.

    `kind` is "missing", "extra", "changed", or "unchecked" for what could not be compared; `reason` then says
    why. `strength` is a multiple of the taught limit, and infinite where nothing could be measured. `area` is
    that of the pixels that differ.
    """

    box: tuple[float, float, float, float]
    kind: str
    strength: float = math.inf
    area: float = 0
    reason: str = ""

    def to_dict(self) -> Record:
        return {
            "kind": self.kind,
            "box": [round(side, PLACE_DECIMALS) for side in self.box],
            "strength": _finite(self.strength),
            "area": round(self.area, PLACE_DECIMALS),
            **({"reason": self.reason} if self.reason else {}),
        }


class HeatMap(NamedTuple):
    """A grid of departures over the tolerance, and the 3x3 map from the grid to the sketch's coordinates."""

    strengths: Floats
    to_sketch: Floats


class Inspection(NamedTuple):
    anomaly: float
    differences: list[Difference]
    heat_maps: list[HeatMap]

    def mapped(self, convert: Callable[[Floats], Floats]) -> "Inspection":
        """In other coordinates, to which `convert` takes points."""
        differences = []
        for difference in self.differences:
            x0, y0, x1, y1 = difference.box
            x, y = convert(corners_of(difference.box)).T.tolist()
            area = abs((x[2] - x[0]) * (y[3] - y[1]) - (x[3] - x[1]) * (y[2] - y[0])) / 2
            area *= difference.area / ((x1 - x0) * (y1 - y0) or 1)
            differences.append(replace(difference, box=(min(x), min(y), max(x), max(y)), area=area))
        return self._replace(differences=differences)


def _finite(multiple: float) -> float | None:
    """JSON has no infinity."""
    return round(multiple, PLACE_DECIMALS) if math.isfinite(multiple) else None


def corners_of(box: Sequence[float]) -> Floats:
    """In order around it."""
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def through(homography: Floats, points: Floats) -> Floats:
    """Points, (n, 2), under a 3x3 map."""
    places = points @ homography[:, :2].T + homography[:, 2]
    mapped: Floats = places[:, :2] / places[:, 2:]
    return mapped


def _angle(matrix: Floats, mirrored: bool) -> float:
    """Of the nearest rotation, in degrees."""
    (xx, xy, _), (yx, yy, _) = matrix.tolist()
    sign = -1 if mirrored else 1
    return math.degrees(math.atan2(xy - sign * yx, yy + sign * xx))


def stretches(spans: Iterable[Span], points: Floats, wanted: Flags) -> list[Floats]:
    """The unbroken runs of wanted points. A whole closed contour ends on its first point."""
    found = []
    for first, end, closed in spans:
        own, flags = points[first:end], wanted[first:end].tobytes()
        gap = flags.find(0)
        if closed and gap < 0:
            found.append(np.concatenate([own, own[:1]]))
            continue
        if closed:
            own, flags = np.concatenate([own[gap:], own[:gap]]), flags[gap:] + flags[:gap]
        found += [own[run.start() : run.end()].copy() for run in _STRETCH.finditer(flags)]
    return found


class Geometry(Protocol):
    """What a search knows of one object: a `Fit`, or the exact matcher's `ExactFit`."""

    @property
    def homography(self) -> Floats: ...
    @property
    def matrix(self) -> Floats: ...
    @property
    def origin(self) -> Floats: ...
    @property
    def coverage(self) -> float: ...
    @property
    def clutter(self) -> float: ...
    @property
    def residual(self) -> float: ...
    @property
    def contrast(self) -> float: ...
    def contours(self, whole: bool) -> list[Floats]: ...
    def parts(self, angle: float, mirrored: bool) -> list[DetectedPart]: ...
    def scaled(self, factor: float) -> "Geometry": ...


@runtime_checkable
class Inspectable(Protocol):
    """A geometry that may be of a rigid object."""

    def inspection(self) -> Inspection | None: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """One row of the results of the search on learned boundaries. Its maps are from the unit frame."""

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
            own = outline.part == index
            seen = own & self.seen
            matrix = (self.part_maps[index] if own.any() else self.pose) @ self.layout.from_sketch
            turn = (_angle(matrix, mirrored) - angle + 180) % 360 - 180
            offset = float(aside[seen].mean()) if seen.any() else math.nan
            share = float(seen.sum() / max(own.sum(), 1))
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


@dataclass(frozen=True, eq=False)
class Detection:
    """`box` is (x0, y0, x1, y1) around the whole fitted shape, hidden parts included, within the frame.

    With a calibrated plane, `world` is the same detection with every length in millimetres on that plane.
    """

    label: str
    score: float
    box: tuple[float, float, float, float]
    _fit: Geometry = field(repr=False)
    world: "Detection | None" = field(default=None, repr=False)

    @cached_property
    def contours(self) -> list[Floats]:
        """The stretches of outline that the photo shows, each an (n, 2) array."""
        return self._fit.contours(whole=False)

    @cached_property
    def outline(self) -> list[Floats]:
        """Every contour of the sketch in full: as traced where it was seen, and as fitted where not."""
        return self._fit.contours(whole=True)

    @cached_property
    def pose(self) -> Pose:
        matrix, homography = self._fit.matrix, self._fit.homography
        determinant = float(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
        ((x, y),) = through(homography, self._fit.origin[None]).tolist()
        angle, scale = _angle(matrix, determinant < 0), math.sqrt(abs(determinant))
        return Pose(x, y, angle, scale, determinant < 0, matrix, homography / (homography[2, 2] or 1))

    @cached_property
    def parts(self) -> list[DetectedPart]:
        """In the order of `sketchdet parts`; the root is first."""
        return self._fit.parts(self.pose.angle, self.pose.mirrored)

    @property
    def coverage(self) -> float:
        """The share of the model's edges that the photo shows."""
        return self._fit.coverage

    @property
    def clutter(self) -> float:
        """The share of the edges on the object that its model lacks. NaN unless it was matched exactly."""
        return self._fit.clutter

    @property
    def contrast(self) -> float:
        """That of its edges over the example's, so a dimmed control has less than 1. NaN with no example."""
        return self._fit.contrast

    @property
    def is_exact(self) -> bool:
        """Whether the exact matcher found it in the photo itself, and not only in an edge map."""
        return not math.isnan(self.clutter)

    @property
    def residual(self) -> float:
        """The root mean square distance, in pixels, from the seen edges to where the pose puts them."""
        return self._fit.residual

    @cached_property
    def _inspection(self) -> Inspection | None:
        return self._fit.inspection() if isinstance(self._fit, Inspectable) else None

    @property
    def _judged(self) -> Inspection:
        if self._inspection is None:
            raise OptionError("differences: need an exact match, from a detector with rigid=True (--rigid)")
        return self._inspection

    @property
    def differences(self) -> list[Difference]:
        """Where a rigid object differs from its model, the largest first. A good part has none."""
        return self._judged.differences

    @property
    def anomaly(self) -> float:
        """A rigid object's worst departure from its model, as a multiple of the taught limit.

        Above the detector's `tolerance`, the object has differences.
        """
        return self._judged.anomaly

    def to_dict(
        self, *, parts: bool = False, differences: bool = False, contours: bool = True
    ) -> dict[str, Any]:
        """In plain lists and numbers, as `sketchdet detect --json` prints it."""
        pose = self.pose
        record: Record = {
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
        }
        if contours:
            record["contours"] = rounded_contours(self.contours)
        if pose.homography[2, :2].any():
            record["pose"]["homography"] = pose.homography.tolist()
        if self.is_exact:
            record |= {
                name: round(getattr(self, name), PLACE_DECIMALS)
                for name in ("coverage", "clutter", "residual")
            }
        if not math.isnan(self.contrast):
            record["contrast"] = round(self.contrast, PLACE_DECIMALS)
        if parts:
            record["parts"] = [part.to_dict() for part in self.parts]
        if differences and self._inspection:
            record["anomaly"] = _finite(self.anomaly)
            record["differences"] = [difference.to_dict() for difference in self.differences]
        elif differences:
            record["differences"] = None
        if self.world:
            world = self.world.to_dict(differences=differences, contours=contours)
            record["world"] = {
                key: world[key] for key in ("box", "pose", "contours", "differences") if key in world
            }
        return record


class Detections(Sequence[Detection]):
    """Best first. Index it with a number, a slice, an array of indices or a boolean mask.

    `preview` makes the PNG that a notebook shows of them. When a rigid detector finds nothing, `nearest` is
    the candidate that came nearest to `min_score`, if there was any.
    """

    def __init__(
        self,
        detections: Sequence[Detection],
        image_size: tuple[int, int],
        known_labels: Sequence[str] = (),
        preview: Callable[["Detections"], bytes] | None = None,
        nearest: Detection | None = None,
    ) -> None:
        self._detections, self._preview = tuple(detections), preview
        self.nearest = nearest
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
            x0, y0, x1, y1 = (side * scale for side in each.box)
            box = (x0, y0, min(x1, image_size[0]), min(y1, image_size[1]))
            found.append(replace(each, box=box, _fit=each._fit.scaled(scale)))
        return Detections(found, image_size, self.known_labels, self._preview)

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
        return Detections(chosen, self.image_size, self.known_labels, self._preview)

    def _repr_png_(self) -> bytes | None:
        return self._preview(self) if self._preview else None

    def __repr__(self) -> str:
        return f"Detections({list(self._detections)})"
