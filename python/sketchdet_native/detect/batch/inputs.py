"""Turns files, folders, videos, arrays and lists of paths into one stream of images."""

import io
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from ...errors import InputError, OptionError
from ...io.camera import Camera
from ...io.files import FilePath
from ...io.folders import Entry, walk
from ...io.orientation import Oriented
from ...io.output import is_own_picture
from ...io.pdf import can_read_pdf
from ...io.photo import PHOTO_SUFFIXES, PhotoSource, is_encoded, open_file, read_oriented
from ...io.video import VIDEO_SUFFIXES, Frame, frames
from ..scene import Scene

if TYPE_CHECKING:
    from ...world import Plane

Images: TypeAlias = PhotoSource | Scene | Camera | Iterable[PhotoSource | Scene | Camera]

# A phone's HEIC photos cannot be decoded. They are listed all the same, so that they are reported as errors.
INPUT_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | {".heic", ".heif"}
BYTE_ORDER_MARK = "\ufeff"
LONGEST_LINE = 32_767  # In characters. No system has longer paths.


class Item(NamedTuple):
    """One image to search, or the reason why there is none.

    `name` is its path. `short_name` is the end of that path, after which its output files are named.
    """

    name: str
    short_name: str
    source: PhotoSource | Oriented | Scene | InputError
    frame: int | None = None
    time: float | None = None

    def read(self) -> Oriented:
        """Its pixels. Raises its error if it has none."""
        if isinstance(self.source, InputError):
            raise self.source
        if isinstance(self.source, Scene):
            return self.source.oriented
        return read_oriented(self.source, name=self.name)


def as_iterable(images: Images) -> Iterable[Any]:
    """One image as a list of one. An array is a stack of images only if it cannot be one image."""
    if isinstance(images, np.ndarray):
        return images if images.ndim > 3 or (images.ndim == 3 and images.shape[2] > 4) else [images]
    is_file = isinstance(images, str | os.PathLike) or is_encoded(images)
    return images if isinstance(images, Iterable) and not is_file else [images]


def items(
    images: Images,
    *,
    every: int = 1,
    outputs: Collection[FilePath] = (),
    left_out: Counter[str] | None = None,
    plane: "Plane | None" = None,
) -> Iterator[Item]:
    """Yields an item for each image, frame or page, in order. Each is opened only when it is asked for.

    every: only one frame or page in so many is taken.
    outputs: the files and folders that the run writes. Pictures that it has drawn there are skipped.
    left_out: if given, it counts the files of other kinds in the folders, by suffix.
    plane: a camera with no size of its own is opened at the size that this plane was calibrated at.
    """
    if isinstance(every, bool) or not isinstance(every, int | np.integer) or every < 1:
        raise OptionError(f"every: expected a whole number of at least 1, got {every!r}")

    def expand(index: int, image: Any) -> Iterable[Item]:
        if isinstance(image, Camera):
            if plane and image.size is None:
                image = Camera(image.number, plane.sensor_size)
            return _in_video(str(image), f"camera{image.number}", image.frames(every))
        if not isinstance(image, str | os.PathLike):
            return _in_memory(f"image {index}", image, every)
        path = os.fsdecode(image)
        if os.path.isdir(path):  # noqa: PTH112  (pathlib takes "" for a folder, and raises on a long name.)
            return _in_folder(path, files_below(path, outputs, left_out), every)
        return _in_file(path, Path(path).name, every)

    return (item for index, image in enumerate(as_iterable(images)) for item in expand(index, image))


def _in_memory(name: str, image: Any, every: int) -> Iterator[Item]:
    """Takes a copy, since a camera fills the same buffer again while this one waits for its turn."""
    try:
        if is_encoded(image):
            with open_file(image, name) as file:
                content = file.read()
            yield from _pages(io.BytesIO(content), name, name, every, content)
        elif isinstance(image, Scene):
            yield Item(name, name, image)
        else:
            photo = read_oriented(image, name=name)
            yield Item(name, name, photo._replace(pixels=photo.pixels.copy()))
    except InputError as error:
        yield Item(name, name, error)


def files_below(
    folder: str, outputs: Collection[FilePath], left_out: Counter[str] | None = None
) -> Iterator[Entry]:
    """The files to search in a folder. Pictures that this program drew into one of `outputs` are skipped."""
    home = Path(os.path.realpath(folder))
    inside = [real for path in outputs if not home.is_relative_to(real := os.path.realpath(path))]
    for entry in walk(folder, INPUT_SUFFIXES | {".pdf"} if can_read_pdf() else INPUT_SUFFIXES, left_out):
        real = os.path.realpath(entry.path) + os.sep if inside else ""
        if not (any(real.startswith(path + os.sep) for path in inside) and is_own_picture(entry.path)):
            yield entry


def _in_folder(folder: str, files: Iterable[Entry], every: int) -> Iterator[Item]:
    is_empty = True
    for path, error in files:
        is_empty = False
        yield from [Item(path, "", error)] if error else _in_file(path, os.path.relpath(path, folder), every)
    if is_empty:
        yield Item(folder, "", InputError(f"{folder}: holds no pictures or videos"))


def _in_file(path: str, short_name: str, every: int) -> Iterator[Item]:
    """The items of one file. Whether a picture has several pages is read from its content, not its suffix."""
    if Path(path).suffix.lower() in VIDEO_SUFFIXES:
        yield from _in_video(path, short_name, frames(path, every))
        return
    try:
        yield from _pages(open_file(path, path), path, short_name, every, path)
    except InputError as error:
        yield Item(path, short_name, error)


def _in_video(name: str, short_name: str, video: Iterator[Frame]) -> Iterator[Item]:
    try:
        for number, time, pixels, orientation in video:
            yield Item(name, numbered(short_name, number), Oriented(pixels, orientation), number, time)
    except InputError as error:
        yield Item(name, short_name, error)


def _pages(file: BinaryIO, name: str, short_name: str, every: int, lone: PhotoSource) -> Iterator[Item]:
    """An item for each page, numbered as a video's frames are.

    A file of one page is a plain image. Its item has `lone` as its source, for a worker thread to decode.
    """
    from ...io.decoding import open_pages

    with file, open_pages(file, name) as pages:
        if pages.count == 1:
            yield Item(name, short_name, lone)
            return
        for number in range(0, pages.count, every):
            source: Oriented | InputError
            try:
                source = read_oriented(pages.read_oriented(number), name=name)
            except InputError as error:
                source = type(error)(f"{error}, on page {number + 1}")
            yield Item(name, numbered(short_name, number), source, number)


def numbered(short_name: str, number: int) -> str:
    """What the files of a frame or page are named after."""
    return f"{Path(short_name).with_suffix('')}_{number:06}.jpg"


def listed_paths(stream: BinaryIO, name: str) -> Iterator[str]:
    """The paths in a list, one to a line. Spaces and quotes around a path are dropped, unless its file has
    them.
    """
    text = io.TextIOWrapper(stream, sys.getfilesystemencoding(), "surrogateescape")
    while line := text.readline(LONGEST_LINE):
        if "\0" in line or len(line) == LONGEST_LINE:
            raise InputError(
                f"{name}: expected one path to a line, in UTF-8; not UTF-16, -print0 or a picture"
            )
        path = line.removeprefix(BYTE_ORDER_MARK).removesuffix("\n")
        if tidy := path.strip().strip('"'):
            yield path if tidy == path or os.path.lexists(path) else tidy
