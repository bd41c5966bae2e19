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

# Pillow knows more, but some of those start outside programs, as EPS does.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000", "DIB", "TGA")
DAMAGED = "the picture is cut off or damaged"
TIFF_PREVIEW_OR_MASK = 0b101  # Bits of the tag NewSubfileType.
HIGH_BYTE_LEVELS = 16  # Of 12-bit values that are stored in 16.
JPEG2000_CODESTREAM = b"\xff\x4f\xff\x51"  # The markers SOC and SIZ.
JPEG2000_DEPTH_AT = 38  # After those, the byte that holds the first channel's bits, less one.
JPEG2000_HEADER_BYTES = 1 << 20

_warning_filters = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock from a thread that it lacks.
    os.register_at_fork(
        before=_warning_filters.acquire,
        after_in_parent=_warning_filters.release,
        after_in_child=_warning_filters.release,
    )


class Pages(Protocol):
    """The pages of a document, or the frames of an animation. A plain picture has one."""

    @property
    def count(self) -> int: ...

    def read(self, number: int) -> NDArray[Any]: ...

    def read_oriented(self, number: int) -> Oriented: ...


class _PicturePages:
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
            except Exception:  # Reading this page will name the fault, and the earlier ones are not lost.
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
            of_tiff = _orientation(image) if image.format == "TIFF" else None
            if is_deep:
                pixels = _decode_deep_colour(self._bytes, image, name)
            else:
                pixels = _decode_shallow(image, name, self._labels)
            return Oriented(pixels, of_tiff or _orientation(image) or AS_STORED)

    @cached_property
    def _bytes(self) -> bytes:
        self._file.seek(0)
        return self._file.read()


@contextmanager
def open_pages(file: BinaryIO, name: str, *, labels: bool = False) -> Iterator[Pages]:
    """Whatever the file's extension says. With `labels`, a palette of labels gives `index != 0`."""
    start = file.read(pdf.SIGNATURE_WITHIN_BYTES + len(pdf.SIGNATURE))
    file.seek(0)
    try:
        pictures = None if start.startswith(pdf.SIGNATURE) else _PicturePages(file, name, labels)
    except InputError:
        # A picture's comment may hold the signature too, so a later one counts only in what is no picture.
        if pdf.SIGNATURE not in start:
            raise
        pictures = None
    with pdf.open_pdf(file, name) if pictures is None else nullcontext(pictures) as pages:
        yield pages


def decode_image(image: Image.Image, name: str, *, labels: bool = False) -> Oriented:
    """A PIL image. One that was opened reads as its file does, at the page that it is on."""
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
        and 0 < pixels.max() <= HIGH_BYTE_LEVELS
    ):
        # A copy of deep colour has lost its file, and Pillow has kept only the high bytes.
        pixels = pixels.astype(np.uint16)  # Any type but bytes is stretched.
    # One that was not opened from a file is like an array, unless it has a tag.
    return Oriented(pixels, _orientation(image) or (AS_STORED if image.format else None))


def _loads_badly(image: ImageFile.ImageFile) -> bool:
    """Pillow's own loading loses deep colour, and scrambles a turned TIFF that it maps into memory."""
    is_turned = image.format == "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return is_turned or _is_deep_colour(image)


def _from_unchanged_file(image: ImageFile.ImageFile, name: str, labels: bool) -> Oriented | None:
    """A loaded image from its file again, if Pillow loads that badly and the user has not edited it."""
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
    """As grey, RGB or RGBA, or as the flags of a palette's labels."""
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
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data with 16 levels."""
    import cv2

    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        # Both decoders scramble these without a word.
        raise InputError(f"{name}: 16-bit colour in separate planes is not supported; save it interleaved")
    page = (image.tell(), image.tell() + 1)
    is_read, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, None, page)
    if not is_read:
        raise InputError(f"{name}: {DAMAGED}")
    pixels = pages[0]
    cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels if image.format == "TIFF" else _upright(pixels, image)  # OpenCV turns TIFFs itself.


def _orientation(image: Image.Image) -> int | None:
    """Like a viewer, ignore EXIF data that is damaged. Pillow drops a TIFF's tag once it has applied it."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        return int(orientation) if orientation in STEPS else None
    except Exception:
        return None


def _upright(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    return shown(pixels, _orientation(image) or AS_STORED)
