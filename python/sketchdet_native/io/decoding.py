"""Picture files and PIL images to arrays, upright and at their full bit depth."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import count
from typing import Any, BinaryIO, Protocol, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from ..errors import InputError
from . import limits, pdf
from .files import blame, open_input
from .orientation import AS_STORED, STEPS, Oriented, shown
from .palette import has_labels
from .value_range import strips

# The formats that are read. Pillow knows more, but some of those, such as EPS, start outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "DIB", "TGA")
DAMAGED = "the picture is cut off or damaged"
TIFF_PREVIEW_OR_MASK = 0b101  # The bits of the tag NewSubfileType that mark a preview or a mask.
MAX_HIGH_BYTE_OF_12_BITS = 16  # The largest high byte of 12-bit values that are stored in 16 bits.
JPEG2000_CODESTREAM = b"\xff\x4f\xff\x51"  # The markers SOC and SIZ.
JPEG2000_DEPTH_AT = 38  # The offset, after those markers, of the first channel's bit depth minus one.
JPEG2000_HEADER_BYTES = 1 << 20  # How much of the file is searched for those markers.

_warning_filters = threading.Lock()
# Otherwise a forked child could inherit the lock while another thread holds it, and never get it.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_warning_filters.acquire,
        after_in_parent=_warning_filters.release,
        after_in_child=_warning_filters.release,
    )


class Pages(Protocol):
    """The pages of a document, or the frames of an animation, numbered from 0. A plain picture has one."""

    @property
    def count(self) -> int: ...

    def read(self, number: int) -> NDArray[Any]: ...

    def read_oriented(self, number: int) -> Oriented: ...


class _PicturePages:
    """The `Pages` of a file that Pillow reads."""

    def __init__(self, file: BinaryIO, name: str, labels: bool) -> None:
        self._file, self._name, self._labels = file, name, labels
        with blame(name, DAMAGED):
            self._image = _open(file, name)

    @property
    def count(self) -> int:
        return len(self._frames)

    @cached_property
    def _frames(self) -> list[int]:
        """Pillow's numbers of the pages, without the previews and masks that JPEG and TIFF files hold."""
        image = self._image
        if image.format != "TIFF":
            with blame(self._name, DAMAGED):
                return list(range(1 if image.format == "MPO" else getattr(image, "n_frames", 1)))
        frames = [0]
        for frame in count(1):
            try:
                with _without_warnings():
                    image.seek(frame)
            except EOFError:
                break
            # Keep the damaged page: reading it reports the fault, and the pages before it stay readable.
            except Exception:
                return [*frames, frame]
            if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & TIFF_PREVIEW_OR_MASK:
                frames.append(frame)
        return frames

    def read(self, number: int) -> NDArray[Any]:
        return self.read_oriented(number).pixels

    def read_oriented(self, number: int) -> Oriented:
        if number and number >= self.count:
            raise InputError(f"{self._name}: has no page {number + 1}")
        return self.read_frame(self._frames[number] if number else 0)

    def read_frame(self, frame: int) -> Oriented:
        image, name = self._image, self._name
        with blame(name, DAMAGED):
            if frame != image.tell():
                with _without_warnings():
                    image.seek(frame)
            is_deep = _is_deep_colour(image)
            if is_deep or image.format in ("WEBP", "AVIF", "JPEG2000"):
                limits.COSTLY_PIXELS.check(image.width * image.height, name)
            tiff_orientation = _orientation(image) if image.format == "TIFF" else None
            if is_deep:
                pixels = _decode_deep_colour(self._bytes, image, name)
            else:
                pixels = _decode_shallow(image, name, self._labels)
            return Oriented(pixels, tiff_orientation or _orientation(image) or AS_STORED)

    @cached_property
    def _bytes(self) -> bytes:
        self._file.seek(0)
        return self._file.read()


@contextmanager
def open_pages(file: BinaryIO, name: str, *, labels: bool = False) -> Iterator[Pages]:
    """The pages of a picture file or PDF. The format is told from the content, and not from the extension.

    With `labels`, a palette picture whose indices are labels (see `has_labels`) is read as `index != 0`.
    """
    start = file.read(pdf.SIGNATURE_WITHIN_BYTES + len(pdf.SIGNATURE))
    file.seek(0)
    try:
        pictures = None if start.startswith(pdf.SIGNATURE) else _PicturePages(file, name, labels)
    except InputError:
        # Viewers accept a PDF whose signature comes after other bytes. A picture's comment may contain that
        # signature too, so it counts only in a file that does not open as a picture.
        if pdf.SIGNATURE not in start:
            raise
        pictures = None
    with pdf.open_pdf(file, name) if pictures is None else nullcontext(pictures) as pages:
        yield pages


def decode_image(image: Image.Image, name: str, *, labels: bool = False) -> Oriented:
    """The pixels of a PIL image. One from `Image.open` gives what its file would, at its current page."""
    if isinstance(image, ImageFile.ImageFile):
        if not image.tile:
            if (again := _from_unchanged_file(image, name, labels)) is not None:
                return again
        elif image.fp and (image.format == "TIFF" or _loads_badly(image)):
            return _PicturePages(cast(BinaryIO, image.fp), name, labels).read_frame(image.tell())
    pixels = _decode_shallow(image, name, labels)
    if (
        image.mode in ("RGB", "L")
        and not labels
        and not image.format
        and 0 < pixels.max() <= MAX_HIGH_BYTE_OF_12_BITS
    ):
        # This may be a copy of a 16-bit colour picture. It has no file to read again, and Pillow has kept
        # only the high bytes, so it is nearly black. Its values need stretching.
        pixels = pixels.astype(np.uint16)  # `read_photo` stretches every type but uint8.
    # An image that comes from no file and has no EXIF tag has no orientation, like an array.
    return Oriented(pixels, _orientation(image) or (AS_STORED if image.format else None))


def _loads_badly(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow's loader would spoil the image.

    It cuts 16-bit colour to 8 bits, and scrambles a TIFF with an orientation tag when it maps it into memory.
    """
    is_turned = image.format == "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return is_turned or _is_deep_colour(image)


def _from_unchanged_file(image: ImageFile.ImageFile, name: str, labels: bool) -> Oriented | None:
    """Read a loaded image from its file again, if Pillow spoiled it and the user has not edited it since.

    Returns None otherwise.
    """
    if image.format not in ("PNG", "PPM", "TIFF", "JPEG2000") or not image.filename:
        return None
    with suppress(OSError, EOFError, InputError), open_input(os.fsdecode(image.filename)) as file:
        with _without_warnings(), Image.open(image.filename, formats=FORMATS) as again:
            again.seek(image.tell())
            if not _loads_badly(again) or again.tobytes() != image.tobytes():
                return None
        return _PicturePages(file, name, labels).read_frame(image.tell())
    return None


def _decode_shallow(image: Image.Image, name: str, labels: bool) -> NDArray[Any]:
    """Decode with Pillow, as grey, RGB or RGBA. With `labels`, a palette of labels gives booleans."""
    limits.PIXELS.check(image.width * image.height, name)
    if 0 in image.size:
        raise InputError(f"{name}: the picture has no pixels")
    with blame(name, DAMAGED):
        is_large = image.width * image.height > (Image.MAX_IMAGE_PIXELS or limits.PIXELS.most)
        with _without_warnings() if is_large else nullcontext():
            image.load()
        mode = _array_mode(image)
        is_labelled = labels and has_labels(image)
        pixels = None
        # By strips, since converting the whole would hold three copies of a large photo at once.
        for rows, columns in strips(image.height, image.width):
            piece = image.crop((columns.start, rows.start, columns.stop, rows.stop))
            part = np.asarray(piece if piece.mode == mode or is_labelled else piece.convert(mode))
            if pixels is None:
                pixels = np.empty((image.height, image.width, *part.shape[2:]), part.dtype.newbyteorder("="))
            pixels[rows, columns] = part
        assert pixels is not None
        return _upright(pixels > 0 if is_labelled else pixels, image)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Silence Pillow's warnings about large pictures, as `limits` already bounds their size.

    Python's warning filters are shared by all threads, hence the lock.
    """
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
        known = "JPEG, PNG, WebP, AVIF, TIFF, BMP, GIF, PGM/PPM, JPEG 2000, TGA or PDF"
        problem = f"not an image in a known format ({known}), of an unusual pixel type, or cut off"
        raise InputError(f"{name}: {problem}") from error


def _array_mode(image: Image.Image) -> str:
    if image.mode.startswith(("I", "F")):
        return image.mode
    if image.has_transparency_data:
        return "RGBA"
    return "L" if image.mode in ("1", "L") else "RGB"


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether the file holds colour of more than 8 bits to a channel, which Pillow would cut to 8."""
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    if image.format == "JPEG2000" and image.fp:
        image.fp.seek(0)
        _, _, header = image.fp.read(JPEG2000_HEADER_BYTES).partition(JPEG2000_CODESTREAM)
        return len(header) > JPEG2000_DEPTH_AT and header[JPEG2000_DEPTH_AT] & 0x7F >= 8
    layout = image.tile[0].args
    if image.format == "PPM":
        return isinstance(layout, tuple) and layout[-1] > 255
    return image.format == "PNG" and ";16" in str(layout)


def _decode_deep_colour(data: bytes, image: Image.Image, name: str) -> NDArray[Any]:
    """Decode with OpenCV. Pillow keeps only the high byte, which leaves 12-bit data with 16 levels."""
    import cv2

    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        # Pillow and OpenCV both scramble such files, and report no error.
        raise InputError(f"{name}: 16-bit colour in separate planes is not supported; save it interleaved")
    page = (image.tell(), image.tell() + 1)
    is_read, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, None, page)
    if not is_read:
        raise InputError(f"{name}: {DAMAGED}")
    pixels = pages[0]
    cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels if image.format == "TIFF" else _upright(pixels, image)  # OpenCV turns TIFFs itself.


def _orientation(image: Image.Image) -> int | None:
    """The EXIF orientation, or None. Damaged EXIF data is ignored, as a viewer ignores it.

    Ask a TIFF before loading it: Pillow drops the tag once it has applied it.
    """
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        return int(orientation) if orientation in STEPS else None
    except Exception:
        return None


def _upright(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    return shown(pixels, _orientation(image) or AS_STORED)
