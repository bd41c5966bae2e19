"""The folder's photos, as the studio searches and shows them."""

import hashlib
import io
import os
from functools import lru_cache
from pathlib import Path

from PIL import Image

from ..detect.scene import Scene
from ..errors import InputError
from ..io.files import open_input
from ..io.photo import read_photo

KEPT_SCENES = 64
SCENE_SIDE_PX = 1280  # Above the size at which the matcher looks at a whole photo.
JPEG_QUALITY = 88
LONGEST_JPEG_PX = 65_500


class Photos:
    """The page knows a photo only by a key from a search, so no request ever names a path."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(os.path.realpath(folder))
        self._paths: dict[str, str] = {}
        self._scene = lru_cache(KEPT_SCENES)(_scene)

    def key(self, path: str) -> str:
        key = hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
        self._paths[key] = path
        return key

    def __contains__(self, key: str) -> bool:
        return key in self._paths

    def scene(self, path: str) -> Scene:
        """Each stroke brings up mostly the same photos, so their boundaries are kept."""
        return self._scene(path, self._version(path))[0]

    def size(self, path: str) -> tuple[int, int]:
        """Of the file, which may be larger than its scene."""
        return self._scene(path, self._version(path))[1]

    def jpeg(self, key: str, side_px: int | None) -> bytes:
        """Coded anew from the pixels: upright, in a format that browsers show, and without metadata."""
        path = self._paths[key]
        self._version(path)
        picture = Image.fromarray(self.scene(path).pixels if side_px else read_photo(path))
        picture.thumbnail((side_px or LONGEST_JPEG_PX,) * 2)
        coded = io.BytesIO()
        picture.save(coded, "JPEG", quality=JPEG_QUALITY)
        return coded.getvalue()

    def _version(self, path: str) -> tuple[int, int]:
        if not Path(os.path.realpath(path)).is_relative_to(self._folder):
            raise InputError(f"{path}: is a link that leads out of the folder")
        with open_input(path) as file:
            status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns


def _scene(path: str, _version: tuple[int, int]) -> tuple[Scene, tuple[int, int]]:
    picture = Image.fromarray(read_photo(path))
    size = picture.size
    picture.thumbnail((SCENE_SIDE_PX,) * 2)
    return Scene(picture), size
