"""The folder's photos and the files that were opened on the page, as the studio searches and shows them."""

import hashlib
import io
import os
import shutil
import tempfile
import weakref
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from ..arrays import Bytes
from ..detect.scene import Scene
from ..errors import InputError
from ..index import Index
from ..io.decoding import open_pages
from ..io.files import open_input
from ..io.folders import walk
from ..io.limits import Limit
from ..io.pdf import can_read_pdf
from ..io.photo import open_file, read_oriented, read_photo

KEPT_SMALL, KEPT_FULL = 64, 3
SMALL_SIDE_PX = 1280  # Above the size at which the matcher looks at a whole photo.
JPEG_QUALITY = 88
LONGEST_JPEG_PX = 65_500
PAGES = Limit(1_000, "pages in a file that the studio opens")


class Picture(NamedTuple):
    name: str  # As the page shows it.
    path: str
    page: int | None = None  # Of a file that has several.


def _page(name: str, path: str, page: int) -> Picture:
    return Picture(f"{name}, page {page + 1}", path, page)


def key_of(*parts: str | bytes) -> str:
    return hashlib.sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()[:24]


class Pictures:
    """The page knows a picture only by its key, so no request ever names a path."""

    def __init__(self, index: Index | None) -> None:
        self._copies = Path(os.path.realpath(tempfile.mkdtemp(prefix="sketchdet-")))
        weakref.finalize(self, shutil.rmtree, self._copies, ignore_errors=True)
        self._folder = Path(os.path.realpath(index.folder)) if index is not None else self._copies
        self._index = index
        self._known: dict[str, Picture] = {}
        self._indexed = [] if index is None else [self.key(index.folder, *place) for place in index.places()]
        self._small, self._full = lru_cache(KEPT_SMALL)(_small), lru_cache(KEPT_FULL)(_full)

    def key(self, folder: Path, path: str, page: int | None = None) -> str:
        """Of a photo in a folder."""
        name = Path(path).relative_to(folder).as_posix()
        return self._add(Picture(name, path) if page is None else _page(name, path, page))

    def _add(self, picture: Picture) -> str:
        self._known[key := key_of(picture.path, str(picture.page))] = picture
        return key

    def _add_pages(self, path: str, name: str) -> list[str]:
        with open_file(path, name) as file, open_pages(file, name) as pages:
            PAGES.check(count := pages.count, name)
        if count == 1:
            return [self._add(Picture(name, path))]
        return [self._add(_page(name, path, page)) for page in range(count)]

    @cached_property
    def in_folder(self) -> list[str]:
        """The keys of the indexed photos, and of the pages of the folder's PDF files."""
        keys = [key for key in self._indexed if self._is_inside(self[key].path)]
        for path, error in walk(self._folder, {".pdf"}) if self._index is not None and can_read_pdf() else ():
            name = Path(path).relative_to(self._folder).as_posix()
            try:
                keys += [] if error or not self._is_inside(path) else self._add_pages(path, name)
            except InputError:
                keys.append(self._add(Picture(name, path)))  # Whoever opens it is told what is wrong.
        return keys

    def keep(self, file: Path, name: str) -> list[str]:
        """Copies an opened file for as long as the studio runs, and gives the keys of its pages."""
        read_photo(file)
        copy = shutil.copy(file, self._copies / key_of(name, file.read_bytes()))
        return self._add_pages(os.fspath(copy), name)

    def temporary_folder(self, name: str) -> Path:
        """For pictures that the studio makes itself."""
        (folder := self._copies / name).mkdir(exist_ok=True)
        return folder

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._known

    def __getitem__(self, key: object) -> Picture:
        if not isinstance(key, str) or key not in self._known:
            raise InputError("That picture is no longer open. Open it again.")
        return self._known[key]

    def small_scene(self, path: str, page: int | None) -> Scene:
        """Each stroke brings up mostly the same photos, so their boundaries are kept."""
        return self._small(path, page, self._version(path))[0]

    def size(self, path: str, page: int | None) -> tuple[int, int]:
        """Of the file, which may be larger than its small scene."""
        return self._small(path, page, self._version(path))[1]

    def scene(self, key: object) -> Scene:
        _, path, page = self[key]
        return self._full(path, page, self._version(path))

    def read(self, key: object) -> Scene:
        """A scene that is not kept, so that a run over the folder does not push out the one on the page."""
        _, path, page = self[key]
        return _full(path, page, self._version(path))

    def thumbnail(self, key: str, side_px: int) -> bytes:
        _, path, page = self[key]
        return jpeg(self._small(path, page, self._version(path))[0].pixels, side_px)

    def _is_inside(self, path: str) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self._folder) or real.is_relative_to(self._copies)

    def _version(self, path: str) -> tuple[int, int]:
        if not self._is_inside(path):
            raise InputError(f"{path}: is a link that leads out of the folder")
        with open_input(path) as file:
            status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns


def jpeg(pixels: Bytes, side_px: int = LONGEST_JPEG_PX) -> bytes:
    """Coded anew from the pixels: upright, in a format that browsers show, and without metadata."""
    picture = Image.fromarray(pixels)
    picture.thumbnail((side_px, side_px))
    picture.save(coded := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return coded.getvalue()


def _full(path: str, page: int | None, _version: tuple[int, int]) -> Scene:
    return Scene(read_oriented(path, page=page or 0))


def _small(path: str, page: int | None, _version: tuple[int, int]) -> tuple[Scene, tuple[int, int]]:
    picture = Image.fromarray(read_oriented(path, page=page or 0).pixels)
    size = picture.size
    picture.thumbnail((SMALL_SIDE_PX,) * 2)
    return Scene(picture), size
