"""Picture files and PIL images to arrays, upright and at their full bit depth."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from ..errors import InputError
from . import limits
from .files import FilePath, blame, open_input
from .value_range import strips

# Pillow knows more, but some of those start outside programs, as EPS does.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
DAMAGED = "the picture is cut off or damaged"

_warning_filters = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock from a thread that it lacks.
    os.register_at_fork(
        before=_warning_filters.acquire,
        after_in_parent=_warning_filters.release,
        after_in_child=_warning_filters.release,
    )


def decode_file(path: FilePath) -> NDArray[Any]:
    """The first frame of a picture file, whatever its extension says."""
    with open_input(path, limits.PHOTO_BYTES) as file:
        return decode_stream(file, str(path))


def decode_stream(file: BinaryIO, name: str) -> NDArray[Any]:
    with blame(name, DAMAGED):
        image = _open(file, name)
        is_deep = _is_deep_colour(image)
        if is_deep or image.format in ("WEBP", "AVIF"):
            limits.COSTLY_PIXELS.check(image.width * image.height, name)
        return _decode_deep_colour(file, image, name) if is_deep else decode_image(image, name)


def decode_image(image: Image.Image, name: str) -> NDArray[Any]:
    """A PIL image as grey, RGB or RGBA."""
    limits.PIXELS.check(image.width * image.height, name)
    if 0 in image.size:
        raise InputError(f"{name}: the picture has no pixels")
    with blame(name, DAMAGED):
        is_large = image.width * image.height > (Image.MAX_IMAGE_PIXELS or limits.PIXELS.most)
        with _without_warnings() if is_large else nullcontext():
            image.load()
        mode = _array_mode(image)
        pixels = None
        # By strips, since converting the whole would hold three copies of a large photo at once.
        for rows, columns in strips(image.height, image.width):
            piece = image.crop((columns.start, rows.start, columns.stop, rows.stop))
            part = np.asarray(piece if piece.mode == mode else piece.convert(mode))
            if pixels is None:
                pixels = np.empty((image.height, image.width, *part.shape[2:]), part.dtype.newbyteorder("="))
            pixels[rows, columns] = part
        assert pixels is not None
        return _upright(pixels, image)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Pillow warns of sizes that are within our own limit. The filters are global, hence the lock."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield


def _open(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    try:
        with _without_warnings():
            return Image.open(file, formats=FORMATS)
    except Image.DecompressionBombError as error:
        limits.PIXELS.check(2 * (Image.MAX_IMAGE_PIXELS or 0), name)
        raise InputError(f"{name}: {error}") from error
    except UnidentifiedImageError as error:
        known = "JPEG, PNG, WebP, AVIF, TIFF, BMP, GIF or PGM/PPM"
        problem = f"not an image in a known format ({known}), of an unusual pixel type, or cut off"
        raise InputError(f"{name}: {problem}") from error


def _array_mode(image: Image.Image) -> str:
    if image.mode.startswith(("I", "F")):
        return image.mode
    if image.has_transparency_data:
        return "RGBA"
    return "L" if image.mode in ("1", "L") else "RGB"


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    layout = image.tile[0].args
    if image.format == "PPM":
        return isinstance(layout, tuple) and layout[-1] > 255
    return image.format == "PNG" and ";16" in str(layout)


def _decode_deep_colour(file: BinaryIO, image: Image.Image, name: str) -> NDArray[Any]:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data with 16 levels."""
    import cv2

    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        # Both decoders scramble these without a word.
        raise InputError(f"{name}: 16-bit colour in separate planes is not supported; save it interleaved")
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{name}: {DAMAGED}")
    cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels if image.format == "TIFF" else _upright(pixels, image)  # OpenCV turns TIFFs itself.


def _upright(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    """Apply the EXIF orientation as a view. Like a viewer, ignore EXIF data that is damaged."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:
        return pixels
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels
