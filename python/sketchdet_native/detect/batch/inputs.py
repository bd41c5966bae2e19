"""Turns files, folders, videos, arrays and lists of paths into one stream of images."""

import io
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from ...arrays import Bytes
from ...errors import InputError, OptionError
from ...io.files import FilePath
from ...io.folders import walk
from ...io.photo import PHOTO_SUFFIXES, PhotoSource, read_photo
from ...io.video import VIDEO_SUFFIXES, frames
from ..scene import Scene

Images: TypeAlias = PhotoSource | Scene | Iterable[PhotoSource | Scene]

# A phone's HEIC photos cannot be decoded, but should be reported and not passed over.
INPUT_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | {".heic", ".heif"}
BYTE_ORDER_MARK = "\ufeff"
LONGEST_LINE = 32_767  # The longest path on any system.


class Item(NamedTuple):
    """One image to search, or the reason why there is none.

    `name` is its path, and `short_name` the end of that which files written for it are named after.
    """

    name: str
    short_name: str
    source: PhotoSource | Scene | InputError
    frame: int | None = None
    time: float | None = None

    def read(self) -> Bytes:
        """Its pixels, or else its error."""
        if isinstance(self.source, InputError):
            raise self.source
        return (
            self.source.pixels if isinstance(self.source, Scene) else read_photo(self.source, name=self.name)
        )


def as_iterable(images: Images) -> Iterable[Any]:
    """One image as a list of one. An array is a stack of images only if it cannot be one image."""
    if isinstance(images, np.ndarray):
        return images if images.ndim > 3 or (images.ndim == 3 and images.shape[2] > 4) else [images]
    return [images] if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable) else images


def items(images: Images, *, every: int = 1, skip: Collection[FilePath] = ()) -> Iterator[Item]:
    """Lazily, in order. Of a video it takes every `every`th frame, and it enters no folder in `skip`."""
    if isinstance(every, bool) or not isinstance(every, int | np.integer) or every < 1:
        raise OptionError(f"every: expected a whole number of at least 1, got {every!r}")

    def expand(index: int, image: Any) -> Iterable[Item]:
        if not isinstance(image, str | os.PathLike):
            return [_in_memory(f"image {index}", image)]
        path = os.fsdecode(image)
        is_folder = os.path.isdir(path)  # noqa: PTH112  (Path("") is a folder, and a long name raises.)
        return _in_folder(path, every, skip) if is_folder else _in_file(path, Path(path).name, every)

    return (item for index, image in enumerate(as_iterable(images)) for item in expand(index, image))


def _in_memory(name: str, image: Any) -> Item:
    """Takes a copy, since a camera fills the same buffer again while this one waits for its turn."""
    try:
        return Item(name, name, image if isinstance(image, Scene) else read_photo(image, name=name).copy())
    except InputError as error:
        return Item(name, name, error)


def _in_folder(folder: str, every: int, skip: Collection[FilePath]) -> Iterator[Item]:
    is_empty = True
    for path, error in walk(folder, INPUT_SUFFIXES, skip=skip):
        is_empty = False
        yield from [Item(path, "", error)] if error else _in_file(path, os.path.relpath(path, folder), every)
    if is_empty:
        yield Item(folder, "", InputError(f"{folder}: holds no pictures or videos"))


def _in_file(path: str, short_name: str, every: int) -> Iterator[Item]:
    if Path(path).suffix.lower() not in VIDEO_SUFFIXES:
        yield Item(path, short_name, path)
        return
    try:
        for number, time, pixels in frames(path, every):
            yield Item(path, f"{Path(short_name).with_suffix('')}_{number:06}.jpg", pixels, number, time)
    except InputError as error:
        yield Item(path, short_name, error)


def listed_paths(stream: BinaryIO, name: str) -> Iterator[str]:
    """The paths in a list, one to a line. Spaces and quotes around one go, unless the file has them."""
    text = io.TextIOWrapper(stream, sys.getfilesystemencoding(), "surrogateescape")
    while line := text.readline(LONGEST_LINE):
        if "\0" in line or len(line) == LONGEST_LINE:
            raise InputError(
                f"{name}: expected one path to a line, in UTF-8; not UTF-16, -print0 or a picture"
            )
        path = line.removeprefix(BYTE_ORDER_MARK).removesuffix("\n")
        if tidy := path.strip().strip('"'):
            yield path if tidy == path or os.path.lexists(path) else tidy
