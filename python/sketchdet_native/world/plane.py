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

from ..arrays import Bytes, Floats
from ..errors import InputError, OptionError
from ..io import limits, storage
from ..io.files import FilePath, blame
from ..io.folders import walk
from ..io.orientation import AS_STORED, STEPS
from ..io.photo import PhotoSource, is_encoded, read_oriented, source_name
from .board import PRINTED_SQUARE_MM, check_chessboard, check_square, save_board
from .calibration import calibrate
from .camera import CameraModel
from .corners import Board, Corners, find_corners, recognise_board
from .top_view import TopView
from .uncertainty import Uncertainty

KIND, VERSION = "calibration", 2
DISTORTION_SHAPES = ((4,), (5,), (8,), (12,), (14,))  # The terms in OpenCV's lens models.
# A photo is refused if its corners' error exceeds both one pixel and this share of its diagonal. A flat,
# sharp board fits better.
MAX_FIT_ERROR_DIAGONALS = 1e-3
# A calibration is refused if, anywhere in the frame, a standard deviation exceeds both limits of its pair.
# The first is a share of the photo's diagonal. The second is a multiple of the corners' error, which allows
# for noisy cameras.
MAX_LENS_UNCERTAINTY_DIAGONALS = 1e-3
MAX_LENS_UNCERTAINTY_OVER_ERROR = 5
MAX_HEIGHT_UNCERTAINTY_DIAGONALS = 2e-4  # Lengths then have a standard deviation of 0.04%.
MAX_HEIGHT_UNCERTAINTY_OVER_ERROR = 2
ADD_TILTS = "add photos of the board tilted by about 20 degrees, to several sides"


class Plane:
    """A calibration: it converts a fixed camera's pixels to millimetres on the flat surface in view.

    Make one with `Plane.from_board` or `Plane.load`. Pass it as `Detector(..., plane=plane)`, and each
    detection's `world` is in millimetres. They count from the board's top left inner corner in the first
    photo, with x to the right and y down as on the print.

    error: the root mean square distance, in pixels, between the board's corners and the fitted model.
    coverage: the share of the frame that those corners span. Outside it, the lens is extrapolated.
    orientation: the EXIF orientation of the first photo. A camera that looks straight down writes an
        arbitrary orientation into each file, so every file is turned by this one instead. It is None in a
        calibration of format 1, with which each file is turned by its own tag.
    """

    def __init__(self, camera: CameraModel, error: float, coverage: float, orientation: int | None) -> None:
        self._camera, self.error, self.coverage, self.orientation = camera, error, coverage, orientation

    @staticmethod
    def save_board(path: FilePath, *, square: float = PRINTED_SQUARE_MM) -> None:
        """Write the board to print, as a PDF or a picture by the path's extension.

        `square` is the side of its squares in millimetres. With the default, it fits A4 and Letter paper.
        """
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
        """Calibrate from photos of the board that `save_board` writes, or of another ChArUco board.

        photos: photos, or folders of them. In the first, the board lies where the parts will. About eight
            more should show it tilted, and in the frame's corners.
        square: the side of a square in millimetres, as measured on the print.
        height: millimetres from the face of that first board up to the edges that you will measure.
        chessboard: for a plain chessboard instead, its inner corners along each side, such as (9, 6).

        A later photo without the board is left out, with a warning. Raises `InputError` if the first photo
        shows no board, or if the photos leave the calibration too uncertain; the message says what to add.
        """
        square = check_square(square)
        if not math.isfinite(height):
            raise OptionError(f"height: expected millimetres, got {height!r}")
        views, size, orientation = _find_boards(photos, check_chessboard(chessboard))
        names, corners = zip(*views, strict=True)
        with blame(names[0], "the board's corners fit no camera"):
            fit, uncertainty = calibrate(corners, size, square, height)
        errors = [math.sqrt(np.mean(misses**2)) for misses in fit.misses]
        if not max(errors) < max(MAX_FIT_ERROR_DIAGONALS * math.hypot(*size), 1):
            raise InputError(
                f"{names[np.argmax(errors)]}: the board's corners miss the fit by {max(errors):.1f} px; "
                "it may be bent or blurred, or the camera's zoom may have changed"
            )
        if np.isnan(fit.camera.to_world(corners[0].pixels)).any():
            raise OptionError(f"height: {height:g} mm lies above the camera; if it does not, {ADD_TILTS}")
        _check_uncertainty(uncertainty, fit.error, math.hypot(*size), height)
        hull = cv2.convexHull(np.concatenate([view.pixels for view in corners]).astype(np.float32))
        return cls(fit.camera, fit.error, cv2.contourArea(hull) / math.prod(size), orientation)

    @property
    def image_size(self) -> tuple[int, int]:
        """The (width, height) of the camera's photos."""
        return self._camera.image_size

    @property
    def sensor_size(self) -> tuple[int, int]:
        """The (width, height) before `orientation` is applied, which is what a live camera gives."""
        width, height = self.image_size
        swaps, _, _ = STEPS[self.orientation or AS_STORED]
        return (height, width) if swaps else (width, height)

    @cached_property
    def top_view(self) -> TopView:
        """The view from straight above, in which a detector with this plane searches.

        `top_view.of(plane.read(photo))` is that picture, and `top_view.scale` its pixels per millimetre.
        """
        return TopView(self._camera)

    def read(self, photo: PhotoSource) -> Bytes:
        """A photo's pixels, turned by the plane's `orientation`. An array is not turned.

        Detections, `to_world` and `to_image` refer to these pixels.
        """
        return read_oriented(photo).under(self.orientation)

    def to_world(self, points: ArrayLike) -> Floats:
        """Convert pixels to millimetres, for one (x, y) or an array of them. NaN above the horizon."""
        return _mapped(self._camera.to_world, points)

    def to_image(self, points: ArrayLike) -> Floats:
        """Convert millimetres to pixels, for one (x, y) or an array of them. NaN behind the camera."""
        return _mapped(self._camera.to_image, points)

    def save(self, path: FilePath) -> None:
        """Write the calibration as one file, which `Plane.load` reads in this and every later release."""
        storage.save(path, KIND, VERSION, self.to_dict(), {})

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a file that `save` or `sketchdet calibrate` wrote. Raises `InputError` for any other."""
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
            **({"orientation": self.orientation} if self.orientation else {}),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The plane that `to_dict` described. Raises `ValueError` if that is no usable camera."""
        matrix, rays = (
            np.array(stored[key], float).reshape(3, 3) for key in ("camera_matrix", "plane_to_camera")
        )
        width, height = map(int, stored["image_size"])
        limits.PIXELS.check(width * height, "image_size")
        distortion = np.array(stored["distortion"], float)
        error, coverage = float(stored["error"]), float(stored["coverage"])
        if not all(np.isfinite(numbers).all() for numbers in (matrix, rays, distortion, error, coverage)):
            raise ValueError("a number is missing")
        if distortion.shape not in DISTORTION_SHAPES:
            raise ValueError("the lens has a wrong number of terms")
        camera = CameraModel(matrix, distortion, rays, (width, height))
        if min(width, height) < 1 or not np.isfinite(camera.to_world(camera.frame_grid(9))).any():
            raise ValueError("the camera does not see the plane")
        if "orientation" in stored and stored["orientation"] not in list(STEPS):
            raise ValueError("the orientation is not one of EXIF's")
        plane = cls(camera, error, coverage, stored.get("orientation"))
        with np.errstate(all="ignore"):
            if not min(plane.top_view.size) > 0:
                raise ValueError("the camera sees no area of the plane")
        return plane

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Plane) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._camera.rays.tobytes())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._camera, self.error, self.coverage, self.orientation)

    def __repr__(self) -> str:
        return f"Plane({self.image_size[0]}x{self.image_size[1]}, error={self.error:.3f} px)"


def _check_uncertainty(uncertainty: Uncertainty, error_px: float, diagonal_px: float, height: float) -> None:
    if not uncertainty.of_height <= max(
        MAX_HEIGHT_UNCERTAINTY_DIAGONALS * diagonal_px, MAX_HEIGHT_UNCERTAINTY_OVER_ERROR * error_px
    ):
        raise InputError(
            f"photos: do not fix where the camera is, which a height of {height:g} mm needs; {ADD_TILTS}, "
            "or raise the first board to that height"
        )
    if not uncertainty.on_board <= max(
        MAX_LENS_UNCERTAINTY_DIAGONALS * diagonal_px, MAX_LENS_UNCERTAINTY_OVER_ERROR * error_px
    ):
        raise InputError(
            f"photos: leave the frame's edge uncertain by {uncertainty.on_board:.1f} px; add photos with the "
            "board tilted and in the frame's corners, and let it fill more of the first"
        )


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


def _iter_photos(photos: Any) -> Iterator[PhotoSource]:
    is_one_array = isinstance(photos, np.ndarray) and (
        photos.ndim == 2 or (photos.ndim == 3 and photos.shape[2] <= 4)
    )
    is_one = is_one_array or is_encoded(photos) or isinstance(photos, str) or not isinstance(photos, Iterable)
    is_first = True
    for photo in [photos] if is_one else photos:
        is_folder = isinstance(photo, str | os.PathLike) and os.path.isdir(photo)  # noqa: PTH112
        for source in (entry.path for entry in walk(photo)) if is_folder else [photo]:
            if is_first and is_folder:
                warnings.warn(
                    f"{source}: is taken to show the board lying on the plane, as it is first by name; "
                    "if another photo does, give that before the folder",
                    stacklevel=4,
                )
            is_first = False
            yield source


def _find_boards(
    photos: PhotoSource | Iterable[PhotoSource], chessboard: tuple[int, int] | None
) -> tuple[list[tuple[str, Corners]], tuple[int, int], int]:
    """The name and corners of each photo that shows the board, and the photos' size and orientation."""
    kind = "whole chessboard of {}x{} inner corners".format(*chessboard) if chessboard else "ChArUco board"
    views: list[tuple[str, Corners]] = []
    board: Board | None = chessboard
    size, orientation = (0, 0), AS_STORED
    for number, photo in enumerate(_iter_photos(photos)):
        name = source_name(photo, f"photo {number}")
        oriented = read_oriented(photo, name=name)
        if not views:
            orientation = oriented.orientation or AS_STORED
        pixels = oriented.under(orientation)
        height, width = pixels.shape[:2]
        if views and (width, height) != size:
            raise InputError(
                f"{name}: is {width}x{height} pixels, but the first photo is {size[0]}x{size[1]}"
            )
        size, board = (width, height), board or recognise_board(pixels, name)
        if corners := find_corners(pixels, board):
            views.append((name, corners))
        elif views:
            warnings.warn(f"{name}: shows no {kind} like the first photo's, and is left out", stacklevel=3)
        elif chessboard:
            raise InputError(f"{name}: shows no {kind}, as the first photo must")
        else:
            raise InputError(f"{name}: shows too few sharp corners of the board, which the first photo must")
    if not views:
        raise InputError("photos: there is none")
    return views, size, orientation
