"""Photos, pictures of sketches and masks, from a path, an array, a PIL image or a file's bytes."""

import io
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, TypeGuard, Union

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from . import limits
from .files import blame, open_input
from .orientation import Channels, Oriented
from .value_range import finite_range, flatten_alpha, picture_range, to_bytes

if TYPE_CHECKING:
    from PIL.Image import Image

PhotoSource: TypeAlias = Union[str, os.PathLike[str], NDArray[Any], "Image", bytes, BinaryIO]

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".apng", ".dib", ".tga", ".jp2", ".j2k", ".jpf", ".jpx", ".mpo"}
)
CHUNK_BYTES = 1 << 20


def source_name(source: object, name: str) -> str:
    """What a message calls an input: its path if it has one, or else the argument's `name`."""
    if isinstance(source, str | os.PathLike):
        return str(os.fspath(source))
    file_name = getattr(source, "name", None) if is_encoded(source) else None
    return file_name if isinstance(file_name, str) else name


def is_encoded(source: object) -> TypeGuard[bytes | BinaryIO]:
    """Whether it is the content of a picture file, as bytes or as a file object."""
    is_flat_view = isinstance(source, memoryview) and source.ndim == 1
    return isinstance(source, bytes | bytearray) or is_flat_view or hasattr(source, "read")


def channels_of(source: object) -> Channels:
    """What is known of a source's order of colours: see `Channels`."""
    return "array" if hasattr(source, "__array__") else "rgb"


def open_file(source: Any, name: str) -> BinaryIO:
    """Open a path, bytes or a file object for reading.

    A file object is copied, from its start if it can seek, and is left open.
    """
    if isinstance(source, str | os.PathLike):
        return open_input(source, limits.PHOTO_BYTES)
    if hasattr(source, "read"):
        if isinstance(source, io.TextIOBase):
            raise InputError(f'{name}: is open as text; open it with "rb"')
        with blame(name, "cannot be read"):
            if hasattr(source, "seekable") and source.seekable():
                source.seek(0)
            source = b"".join(_chunks(source, name))
    if len(source) == 0:
        raise InputError(f"{name}: the file is empty")
    limits.PHOTO_BYTES.check(len(source), name)
    return io.BytesIO(source)


def _chunks(file: Any, name: str) -> Iterator[bytes]:
    """Read in pieces up to the size limit, as a stream may give less than is asked for, or never end."""
    size = 0
    while chunk := file.read(CHUNK_BYTES):
        size += len(chunk)
        limits.PHOTO_BYTES.check(size, name)
        yield chunk


def read_photo(source: PhotoSource, *, name: str = "image") -> NDArray[np.uint8]:
    """A photo as a uint8 array of shape (h, w) or (h, w, 3), with any strides.

    A grey or three-channel uint8 array comes back as a view, without being copied. Other types are stretched
    over 0..255. Transparent areas become white or black, whichever keeps the content visible.
    """
    return read_oriented(source, name=name).pixels


def read_oriented(source: PhotoSource | Oriented, *, name: str = "image", page: int = 0) -> Oriented:
    """Like `read_photo`, with the file's orientation. `page` counts from 0."""
    name = source_name(source, name)
    values, orientation, channels = (
        source if isinstance(source, Oriented) else _read_values(source, name, page=page)
    )
    pixels = _as_bytes(values, name)
    return Oriented(flatten_alpha(pixels) if pixels.shape[2:] == (4,) else pixels, orientation, channels)


def read_pixels(source: PhotoSource, *, name: str = "image") -> NDArray[np.uint8]:
    """Like `read_photo`, but a picture whose alpha varies keeps it, and has the shape (h, w, 4)."""
    name = source_name(source, name)
    return _as_bytes(_read_values(source, name).pixels, name)


def _as_bytes(values: NDArray[Any], name: str) -> NDArray[np.uint8]:
    colour, alpha = _split_alpha(values, name)
    if values.dtype == np.uint8 and (alpha is None or values.shape[2] == 4):
        return colour if alpha is None else values
    if alpha is None:
        pixels = np.empty(colour.shape, np.uint8)
        to_bytes(colour, *picture_range(colour, name), out=pixels)
        return pixels
    pixels = np.empty((*alpha.shape, 4), np.uint8)
    low, high = (0, 255) if values.dtype == np.uint8 else picture_range(colour, name)
    to_bytes(np.atleast_3d(colour), low, high, out=pixels[..., :3])
    to_bytes(alpha, 0, float(alpha.max()), out=pixels[..., 3])
    return pixels


def read_mask(
    source: PhotoSource, shape: tuple[int, ...] | None = None, *, name: str = "mask"
) -> NDArray[np.bool_]:
    """A mask as booleans of shape (h, w), which must be the first two numbers of `shape`, if given.

    If the picture's alpha varies, the opaque pixels are inside; otherwise the bright ones are. In a label
    image, which holds small whole numbers or palette indices, every pixel but those of value 0 is inside.
    """
    name = source_name(source, name)
    colour, alpha = _split_alpha(_read_values(source, name, labels=True).pixels, name)
    if shape is not None and colour.shape[:2] != tuple(shape[:2]):
        height, width = colour.shape[:2]
        raise InputError(f"{name}: is {width}x{height} pixels, but its image is {shape[1]}x{shape[0]}")
    values = alpha if alpha is not None else colour.max(axis=2) if colour.ndim == 3 else colour
    if values.dtype == np.bool_:
        return values
    _, peak = finite_range(values, name)
    # A peak in the upper half of the 8-bit or 16-bit range means brightness. Other whole numbers are labels.
    is_soft = values.dtype.kind == "f" or 128 <= peak <= 255 or peak >= 2**15
    return np.asarray(values > (max(peak, 0) / 2 if is_soft else 0))


def _read_values(source: object, name: str, *, labels: bool = False, page: int = 0) -> Oriented:
    """The source's values in their original type and range, with a shape of (h, w) or (h, w, 1 to 4)."""
    pil = sys.modules.get("PIL.Image")  # Callers who pass arrays never pay for importing Pillow.
    if isinstance(source, str | os.PathLike) or is_encoded(source):
        from .decoding import open_pages

        with open_file(source, name) as file, open_pages(file, name, labels=labels) as pages:
            return pages.read_oriented(page)
    if pil and isinstance(source, pil.Image):
        from .decoding import decode_image

        return decode_image(source, name, labels=labels)
    if not hasattr(source, "__array__"):
        hint = " (cv2.imread returns None for a file that it cannot read)" if source is None else ""
        kinds = "a path, an array, a PIL image, bytes or a file object"
        raise InputError(f"{name}: must be {kinds}, not {type(source).__name__}{hint}")
    values = np.asarray(source)
    _check_layout(values, name)
    return Oriented(values, None, "array")


def _check_layout(values: NDArray[Any], name: str) -> None:
    shape = values.shape
    if values.dtype.kind not in "buif":
        raise InputError(f"{name}: pixels must be real numbers or booleans, not {values.dtype}")
    if values.ndim == 3 and shape[2] > 4 and shape[0] in (1, 3, 4):
        raise InputError(f"{name}: the shape {shape} has its channels first; pass array.transpose(1, 2, 0)")
    if values.ndim not in (2, 3) or (values.ndim == 3 and shape[2] > 4):
        raise InputError(f"{name}: the shape must be (height, width) or (height, width, 1 to 4), not {shape}")
    if values.size == 0:
        raise InputError(f"{name}: the array is empty, with the shape {shape}")
    limits.PIXELS.check(shape[0] * shape[1], name)


def _split_alpha(values: NDArray[Any], name: str) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Views of colour and alpha. Alpha is None if it is absent or constant, as it is in BGRX frames."""
    if values.ndim == 2 or values.shape[2] == 3:
        return values, None
    colour = values[..., :3] if values.shape[2] == 4 else values[..., 0]
    if values.shape[2] == 1:
        return colour, None
    least, greatest = finite_range(values[..., -1], name)
    return colour, (values[..., -1] if least < greatest else None)
