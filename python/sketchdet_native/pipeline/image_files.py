"""The files that are written for each image: its picture, its mask and its YOLO text."""

import colorsys
import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from PIL import Image

from ..arrays import Bytes
from ..detect.batch.inputs import Item
from ..detect.export.masks import numbered_mask
from ..detect.export.polygons import joined, object_polygons
from ..detect.results import Detections
from ..errors import InputError, OptionError
from ..io.output import OWN_PICTURE, FileKind, is_replaceable, save_picture, starting_with, write_atomically
from .ledger import Ledger
from .outputs import Outputs

CLASSES_FILE = "sketchdet-classes.yaml"
LONGEST_STEM_BYTES = 230  # File systems allow 255 for the whole name.
CLASS_LIST = starting_with("a list of classes", b'{"names": ')
YOLO_TEXT = FileKind("YOLO text", lambda file: re.fullmatch(rb"[-0-9. \r\n]+", file.read(4096)) is not None)


def _is_ours(path: Path) -> bool:
    """Whether an existing file looks like an earlier run's output, and so may be replaced."""
    kind = YOLO_TEXT if path.suffix == ".txt" else OWN_PICTURE
    return path.is_file() and not path.is_symlink() and is_replaceable(path, kind)


def check_yolo_folder(folder: Path) -> None:
    """Refuses a folder of text files that no run wrote. A run's folder is known by its list of classes."""
    if not (folder / CLASSES_FILE).exists() and (foreign := next(folder.rglob("*.txt"), None)):
        raise OptionError(
            f"yolo: {folder} holds {foreign.name}, which might be replaced; choose a new folder"
        )


class ImageFiles:
    """Fills the folders of `outputs`. Nothing at or below a path in `inputs` is replaced."""

    def __init__(
        self, outputs: Outputs, labels: Sequence[str], inputs: Collection[Path], cleanup: ExitStack
    ) -> None:
        folders = self._folders = outputs.folders
        self._labels, self._inputs, self._yolo_boxes = labels, inputs, outputs.yolo_boxes
        self._owners = cleanup.enter_context(closing(Ledger()))
        if "yolo" in folders:
            with write_atomically(folders["yolo"] / CLASSES_FILE, CLASS_LIST) as file:  # JSON is YAML too.
                file.write(json.dumps({"names": labels}, ensure_ascii=False).encode(errors="replace") + b"\n")

    def claim(self, item: Item) -> dict[str, str]:
        """Reserves the paths of an image's files, by kind. A name that is taken gets a hash appended."""
        short, owner = Path(item.short_name), self._owner(item.name, item.frame)
        stem = short.stem
        while len(os.fsencode(stem)) > LONGEST_STEM_BYTES:
            stem = stem[: min(len(stem) - 1, LONGEST_STEM_BYTES)]
        picture = short.suffix if short.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"
        claimed = {}
        for kind, folder in self._folders.items():
            suffix = {"draw": picture, "masks": ".png", "yolo": ".txt"}[kind]
            for tag in ("", f"-{owner[:8]}", f"-{owner}"):
                path = folder / short.parent / f"{stem}{tag}{suffix}"
                if self._owners.get(self._key(path), owner) == owner and self._is_free(path, folder, item):
                    break
            else:
                raise InputError(f"{path}: is in the way of the output for {item.name}")
            self._owners[self._key(path)], claimed[kind] = owner, str(path)
        return claimed

    def keep(self, image: str, frame: int | None, files: Mapping[str, str]) -> None:
        """Reserves again the paths that were given out before the run was resumed."""
        for path in files.values():
            self._owners[self._key(Path(path))] = self._owner(image, frame)

    def write(self, files: Mapping[str, str], drawn: Bytes | None, found: Detections) -> None:
        for kind, path in files.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            if kind == "yolo":
                with write_atomically(path, YOLO_TEXT) as file:
                    file.write(yolo_text(found, self._labels, self._yolo_boxes).encode())
            elif kind == "masks":
                save_picture(_mask_picture(found), path)
            elif drawn is not None:
                save_picture(Image.fromarray(drawn), path)

    def _is_free(self, path: Path, folder: Path, item: Item) -> bool:
        """Whether `path` may be written: it is new, or an earlier output that is not an input of this run."""
        if not os.path.lexists(path):
            return True
        if not _is_ours(path):
            return False
        real, root = path.resolve(), folder.resolve()
        places = [real, *(parent for parent in real.parents if root in parent.parents)]
        is_source = isinstance(item.source, str) and real == Path(os.path.realpath(item.source))
        return not is_source and not any(place in self._inputs for place in places)

    @staticmethod
    def _owner(image: str, frame: int | None) -> str:
        return hashlib.sha256(ascii((os.path.normpath(image), frame)).encode()).hexdigest()[:16]

    @staticmethod
    def _key(path: Path) -> str:
        """A key that ignores case and the encoding of accents, as many file systems do."""
        return unicodedata.normalize("NFC", os.path.abspath(path)).casefold()  # noqa: PTH100


def yolo_text(found: Detections, labels: Sequence[str], boxes: bool) -> str:
    """A line for each object: its class, then its polygon or its box, as shares of the image's sides."""
    lines = []
    for detection in found:
        if boxes:
            x0, y0, x1, y1 = detection.box
            pairs = np.array([((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0)])
        else:
            pairs = joined(object_polygons(detection.outline, found.image_size))
        shares = (pairs / found.image_size).flat
        lines.append(f"{labels.index(detection.label)} {' '.join(f'{share:.6f}' for share in shares)}\n")
    return "".join(lines)


def _mask_picture(found: Detections) -> Image.Image:
    """The numbered mask as a palette image, so that a viewer shows each object in a different colour."""
    picture = Image.fromarray(numbered_mask([detection.outline for detection in found], found.image_size))
    if picture.mode == "L":
        colours = [
            (0.0, 0.0, 0.0),
            *(colorsys.hsv_to_rgb(0.618034 * k % 1, 0.6, 1) for k in range(len(found))),
        ]
        picture.putpalette([round(255 * value) for colour in colours for value in colour])
    return picture
