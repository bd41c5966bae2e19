"""`Plane`: from a camera's pixels to millimetres on the surface that it looks at."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import InputError, OptionError
from ..io import limits, storage
from ..io.files import FilePath, blame
from ..io.folders import walk
from ..io.photo import PhotoSource, is_encoded, read_photo, source_name
from .board import PRINTED_SQUARE_MM, Corners, check_chessboard, check_square, find_corners, save_board
from .calibration import calibrate
from .camera import CameraModel
from .top_view import TopView

KIND, VERSION = "calibration", 1
WORST_FIT = 1e-3  # Of the photo's diagonal, and at least a pixel. No flat, sharp board fits worse.


class Plane:
    """A fixed camera's lens and its place over a flat surface. Make one with `from_board` or `load`.

    Millimetres count from the board's top left inner corner, with x to the right and y down as on the print.
    `error` is the root mean square of the pixels by which the board's corners miss the fit, and `coverage`
    the share of the frame that lies among them.
    """

    def __init__(self, camera: CameraModel, error: float, coverage: float) -> None:
        self._camera, self.error, self.coverage = camera, error, coverage

    @staticmethod
    def save_board(path: FilePath, *, square: float = PRINTED_SQUARE_MM) -> None:
        """Write the board to print, as a PDF or a picture, with squares of so many millimetres."""
        save_board(path, check_square(square))

    @classmethod
    def from_board(
        cls,
        photos: PhotoSource | Iterable[PhotoSource],
        *,
        square: float,
        height: float = 0,
        chessboard: Sequence[int] | None = None,
    ) -> Self:
        """From photos, or folders of them, of the board that `save_board` writes.

        In the first, the board lies on the plane. The others show it tilted, and in the frame's corners.
        square: the side of a square in millimetres, as measured on the print.
        height: millimetres from the face of that first board up to the plane in which edges are measured.
        chessboard: for a plain chessboard instead, its inner corners along each side, such as (9, 6).
        """
        square = check_square(square)
        if not math.isfinite(height):
            raise OptionError(f"height: expected millimetres, got {height!r}")
        views, size = _find_boards(photos, check_chessboard(chessboard))
        names, corners = zip(*views, strict=True)
        with blame(names[0], "the board's corners fit no camera"):
            fit = calibrate(corners, size, square, height)
        errors = [math.sqrt(np.mean(misses**2)) for misses in fit.misses]
        if not max(errors) < max(WORST_FIT * math.hypot(*size), 1):
            raise InputError(
                f"{names[np.argmax(errors)]}: the board's corners miss the fit by {max(errors):.1f} px; "
                "it may be bent or blurred, or the camera's zoom may have changed"
            )
        if np.isnan(fit.camera.to_world(corners[0].pixels)).any():
            raise OptionError(f"height: {height:g} mm lies above the camera")
        hull = cv2.convexHull(np.concatenate([each.pixels for each in corners]).astype(np.float32))
        return cls(fit.camera, fit.error, cv2.contourArea(hull) / math.prod(size))

    @property
    def image_size(self) -> tuple[int, int]:
        """The (width, height) of the camera's photos."""
        return self._camera.image_size

    @cached_property
    def top_view(self) -> TopView:
        return TopView(self._camera)

    def to_world(self, points: ArrayLike) -> Floats:
        """Pixels as millimetres, for one (x, y) or any array of them. NaN above the plane's horizon."""
        return _mapped(self._camera.to_world, points)

    def to_image(self, points: ArrayLike) -> Floats:
        """The inverse of `to_world`."""
        return _mapped(self._camera.to_image, points)

    def save(self, path: FilePath) -> None:
        """Writes one file, which every later release opens."""
        storage.save(path, KIND, VERSION, self.to_dict(), {})

    @classmethod
    def load(cls, path: FilePath) -> Self:
        _, stored, _ = storage.load(path, KIND, VERSION)
        with blame(str(path), "is a damaged calibration"):
            return cls.from_dict(stored)

    def to_dict(self) -> dict[str, Any]:
        """What a saved file holds, in plain lists and numbers."""
        camera = self._camera
        return {
            "image_size": list(camera.image_size),
            "camera_matrix": camera.matrix.tolist(),
            "distortion": camera.distortion.tolist(),
            "plane_to_camera": camera.rays.tolist(),
            "error": self.error,
            "coverage": self.coverage,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        matrix, rays = (
            np.array(stored[key], float).reshape(3, 3) for key in ("camera_matrix", "plane_to_camera")
        )
        width, height = map(int, stored["image_size"])
        limits.PIXELS.check(width * height, "image_size")
        camera = CameraModel(matrix, np.array(stored["distortion"], float), rays, (width, height))
        if min(width, height) < 1 or not np.isfinite(camera.to_world(camera.frame_grid(9))).any():
            raise ValueError("the camera does not see the plane")
        return cls(camera, float(stored["error"]), float(stored["coverage"]))

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Plane) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._camera.rays.tobytes())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._camera, self.error, self.coverage)

    def __repr__(self) -> str:
        return f"Plane({self.image_size[0]}x{self.image_size[1]}, error={self.error:.3f} px)"


def as_plane(source: Plane | FilePath) -> Plane:
    if not isinstance(source, Plane | str | os.PathLike):
        raise OptionError(f"plane: expected a Plane or the path of a saved one, got {type(source).__name__}")
    return source if isinstance(source, Plane) else Plane.load(source)


def _mapped(function: Callable[[Floats], Floats], points: ArrayLike) -> Floats:
    array = np.asarray(points, float)
    if array.size == 0:
        return np.empty((0, 2))
    if array.shape[-1:] != (2,):
        raise InputError(f"points: expected (x, y) pairs, got the shape {array.shape}")
    return function(array.reshape(-1, 2)).reshape(array.shape)


def _each_photo(photos: Any) -> Iterator[PhotoSource]:
    is_one_array = isinstance(photos, np.ndarray) and (
        photos.ndim == 2 or (photos.ndim == 3 and photos.shape[2] <= 4)
    )
    is_one = is_one_array or is_encoded(photos) or isinstance(photos, str) or not isinstance(photos, Iterable)
    for photo in [photos] if is_one else photos:
        if isinstance(photo, str | os.PathLike) and os.path.isdir(photo):  # noqa: PTH112
            yield from (entry.path for entry in walk(photo))
        else:
            yield photo


def _find_boards(
    photos: PhotoSource | Iterable[PhotoSource], chessboard: tuple[int, int] | None
) -> tuple[list[tuple[str, Corners]], tuple[int, int]]:
    kind = "whole chessboard of {}x{} inner corners".format(*chessboard) if chessboard else "ChArUco board"
    views: list[tuple[str, Corners]] = []
    size = (0, 0)
    for number, photo in enumerate(_each_photo(photos)):
        name = source_name(photo, f"photo {number}")
        pixels = read_photo(photo, name=name)
        own = pixels.shape[1], pixels.shape[0]
        if views and own != size:
            raise InputError(
                f"{name}: is {own[0]}x{own[1]} pixels, but the first photo is {size[0]}x{size[1]}"
            )
        size = own
        if corners := find_corners(pixels, chessboard):
            views.append((name, corners))
        elif views:
            warnings.warn(f"{name}: shows no {kind}, and is left out", stacklevel=3)
        else:
            hint = "" if chessboard else "; for a plain chessboard, give its inner corners as `chessboard`"
            raise InputError(f"{name}: shows no {kind}, as the first photo must{hint}")
    if not views:
        raise InputError("photos: there is none")
    return views, size
