"""What a detector returns. Coordinates are in the photo's pixels, from the photo's top-left corner."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, overload, runtime_checkable

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import OptionError
from .export.records import PLACE_DECIMALS, SCORE_DECIMALS, Record, rounded_contours


@dataclass(frozen=True, eq=False)
class Pose:
    """Where and how a sketch lies in a photo.

    The sketch is mirrored, scaled and turned, in that order, and then moved so that its origin is at (x, y).

    Attributes:
        x, y: where the sketch's `origin` lands, in pixels from the photo's top-left corner. The centre of the
            first pixel is (0.5, 0.5).
        angle: the rotation in degrees, from -180 to 180, counter-clockwise on screen.
        scale: pixels per unit of the sketch.
        mirrored: whether the sketch is mirrored left to right.
        matrix: the 2x3 affine map from the sketch's coordinates to the photo's.
        homography: the same as a 3x3 map. It also holds a tilt, which `matrix` only approximates.

    In a detection's `world`, millimetres on the plane take the place of pixels.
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
    """One part of a sketch, such as a limb, as it was found. `Detection.parts` lists them.

    Attributes:
        parent: the index of the part that this one hangs on, or -1 for the root.
        matrix: the part's own 2x3 affine map from the sketch's coordinates to the photo's.
        contours: the stretches of its outline that the photo shows, as (n, 2) arrays in pixels.
        seen: the share of its outline that the photo shows, from 0 to 1.
        angle: the degrees by which it is turned against the whole object's pose, counter-clockwise.
        offset: the mean distance in pixels from its seen outline to where the whole object's pose would put
            it. NaN if none was seen.
    """

    parent: int
    matrix: Floats
    contours: list[Floats]
    seen: float
    angle: float
    offset: float

    def to_dict(self) -> Record:
        """The part in plain lists and numbers, ready for JSON."""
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
    """A place where a rigid object departs from its examples. `Detection.differences` lists them.

    Attributes:
        box: (x0, y0, x1, y1) around the place, in the photo's pixels.
        kind: "missing", "extra", "changed", or "unchecked" for what could not be compared.
        strength: the departure, as a multiple of the limit that was learned from the examples. It is
            infinite where nothing could be measured.
        area: the area that differs, in square pixels.
        reason: why an "unchecked" place could not be compared. It is empty for the other kinds.
    """

    box: tuple[float, float, float, float]
    kind: str
    strength: float = math.inf
    area: float = 0
    reason: str = ""

    def to_dict(self) -> Record:
        """The difference in plain lists and numbers, ready for JSON. An infinite `strength` becomes None."""
        return {
            "kind": self.kind,
            "box": [round(side, PLACE_DECIMALS) for side in self.box],
            "strength": _finite(self.strength),
            "area": round(self.area, PLACE_DECIMALS),
            **({"reason": self.reason} if self.reason else {}),
        }


class HeatMap(NamedTuple):
    """A grid of departures as multiples of the tolerance, and the 3x3 map from it to the sketch."""

    strengths: Floats
    to_sketch: Floats


class Inspection(NamedTuple):
    anomaly: float
    differences: list[Difference]
    heat_maps: list[HeatMap]

    def mapped(self, convert: Callable[[Floats], Floats]) -> "Inspection":
        """The same inspection in other coordinates. `convert` takes (n, 2) points to them."""
        differences = []
        for difference in self.differences:
            x0, y0, x1, y1 = difference.box
            x, y = convert(corners_of(difference.box)).T.tolist()
            area = abs((x[2] - x[0]) * (y[3] - y[1]) - (x[3] - x[1]) * (y[2] - y[0])) / 2
            area *= difference.area / ((x1 - x0) * (y1 - y0) or 1)
            differences.append(replace(difference, box=(min(x), min(y), max(x), max(y)), area=area))
        return self._replace(differences=differences)


def _finite(multiple: float) -> float | None:
    """Rounds a number, or gives None for infinity, which JSON cannot hold."""
    return round(multiple, PLACE_DECIMALS) if math.isfinite(multiple) else None


def corners_of(box: Sequence[float]) -> Floats:
    """The four corners of a box (x0, y0, x1, y1), clockwise on screen from the top left."""
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)


def through(homography: Floats, points: Floats) -> Floats:
    """Applies a 3x3 homography to (n, 2) points."""
    places = points @ homography[:, :2].T + homography[:, 2]
    mapped: Floats = places[:, :2] / places[:, 2:]
    return mapped


def angle_of(matrix: Floats, mirrored: bool) -> float:
    """The angle in degrees of the rotation that is nearest to a 2x3 affine map."""
    (xx, xy, _), (yx, yy, _) = matrix.tolist()
    sign = -1 if mirrored else 1
    return math.degrees(math.atan2(xy - sign * yx, yy + sign * xx))


class Geometry(Protocol):
    """The geometry behind a `Detection`. Each kind of search has its own class for it."""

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
    """A geometry that can compare its object with the examples. It gives None if it has no exact match."""

    def inspection(self) -> Inspection | None: ...


@dataclass(frozen=True, eq=False)
class Detection:
    """One object that a `Detector` found. Coordinates are in the photo's pixels, with x right and y down.

    Attributes:
        label: the label of the sketch that was found.
        score: from 0 to 1. Higher is surer, and the default threshold is 0.5.
        box: (x0, y0, x1, y1) around the whole fitted shape, hidden parts included, clipped to the frame.
        world: with a calibrated `Plane`, the same detection with every length in millimetres; else None.

    `pose` gives its position and angle, and `outline` its shape. With `rigid=True`, `differences` says what
    is wrong with it.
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
        """All contours, hidden stretches included, each an (n, 2) array."""
        return self._fit.contours(whole=True)

    @cached_property
    def pose(self) -> Pose:
        """The position, angle and scale of the sketch in the photo, as a `Pose`."""
        matrix, homography = self._fit.matrix, self._fit.homography
        determinant = float(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
        ((x, y),) = through(homography, self._fit.origin[None]).tolist()
        angle, scale = angle_of(matrix, determinant < 0), math.sqrt(abs(determinant))
        return Pose(x, y, angle, scale, determinant < 0, matrix, homography / (homography[2, 2] or 1))

    @cached_property
    def parts(self) -> list[DetectedPart]:
        """A `DetectedPart` for each part of the sketch, in the order of `decompose`. The root is first."""
        return self._fit.parts(self.pose.angle, self.pose.mirrored)

    @property
    def coverage(self) -> float:
        """The share of the model's edges that the photo shows. NaN if it was found by appearance."""
        return self._fit.coverage

    @property
    def clutter(self) -> float:
        """The share of the edges on the object that its model lacks. NaN unless it was matched exactly."""
        return self._fit.clutter

    @property
    def contrast(self) -> float:
        """The strength of a rigid object's edges over its example's: under 1 for a dimmed button.

        NaN if the sketch has no pixels, or the search was not exact.
        """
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
        """Where a rigid object differs from its examples, the largest first. A good part has none.

        Raises `OptionError` unless the detection is an exact match.
        """
        return self._judged.differences

    @property
    def anomaly(self) -> float:
        """A rigid object's worst departure from its examples, as a multiple of the limit learned from them.

        Above the detector's `tolerance`, the object has `differences`. Raises `OptionError` unless the
        detection is an exact match.
        """
        return self._judged.anomaly

    def to_dict(
        self, *, parts: bool = False, differences: bool = False, contours: bool = True
    ) -> dict[str, Any]:
        """The detection in plain lists and numbers, as `sketchdet detect --json` prints it.

        Each argument says whether the key of its name is included. `differences` also adds "anomaly".
        """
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
    """The objects that `Detector.detect` found in one image: a sequence of `Detection`, best first.

    `len` counts them. A number as index gives one `Detection`. A slice, an array of indices or a boolean
    mask gives `Detections`, as in `found[found.scores > 0.8]`. A notebook shows them as a picture.

    Attributes:
        image_size: the image's (width, height) in pixels.
        known_labels: all the detector's labels, found or not, in the order that numbers them as classes.
        nearest: if a rigid detector found nothing, its best candidate below `min_score`; else None.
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
        self.image_size = image_size
        self.known_labels = tuple(known_labels or dict.fromkeys(d.label for d in self._detections))

    @property
    def boxes(self) -> Floats:
        """An (n, 4) array of x0, y0, x1, y1 in pixels."""
        return np.array([d.box for d in self._detections], float).reshape(-1, 4)

    @property
    def scores(self) -> Floats:
        """An (n,) array of scores from 0 to 1."""
        return np.array([d.score for d in self._detections], float)

    @property
    def labels(self) -> np.ndarray[Any, np.dtype[np.str_]]:
        """An (n,) array of labels."""
        return np.array([d.label for d in self._detections], str)

    def to_supervision(self, *, masks: bool = True) -> Any:
        """A `supervision.Detections`, which needs that package. Each mask takes a byte per image pixel."""
        from .export.masks import object_masks
        from .export.to_supervision import to_supervision

        covered = object_masks([d.outline for d in self], self.image_size) if masks else None
        return to_supervision(self.boxes, self.scores, self.labels, self.known_labels, covered)

    def resized(self, image_size: tuple[int, int]) -> "Detections":
        """The same objects in a larger or smaller copy of the image, whose (width, height) is given."""
        scale, found = max(image_size) / max(self.image_size), []
        for detection in self:
            x0, y0, x1, y1 = (side * scale for side in detection.box)
            box = (x0, y0, min(x1, image_size[0]), min(y1, image_size[1]))
            found.append(replace(detection, box=box, _fit=detection._fit.scaled(scale)))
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
