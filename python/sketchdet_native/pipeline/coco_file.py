"""Writes results as COCO JSON: a list for pycocotools to score, or a data set that stands alone."""

import json
import os
import shutil
import tempfile
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..detect.export.masks import Outline
from ..detect.export.polygons import covered_area, object_polygons
from ..detect.export.records import PLACE_DECIMALS, Record, rounded_contours
from ..errors import InputError, OptionError
from ..io import limits
from ..io.files import FilePath, blame, open_input
from ..io.output import starting_with
from .stream_file import StreamFile

DATA_SET_START = '{"info": {"description": "sketchdet detections"}'
COCO_RESULTS = starting_with(
    "a COCO file of results (annotations go in --truth)",
    DATA_SET_START.encode(),
    b'[\n{"image_id": ',
    b"[\n]\n",
)


def _path_parts(path: str) -> tuple[str, ...]:
    """A path's components, the same on every system: Windows has its own slash, and macOS its own accents."""
    return PurePosixPath(unicodedata.normalize("NFC", path).replace("\\", "/")).parts


class Truth:
    """The ids that a file of COCO annotations gives its images and categories."""

    def __init__(self, path: FilePath, labels: Sequence[str]) -> None:
        self.path = path
        with open_input(path, limits.TRUTH_BYTES) as file, blame(str(path), "not a COCO file"):
            coco = json.load(file)
            self.categories = {str(category["name"]): category["id"] for category in coco["categories"]}
            self._images: dict[tuple[str, ...], list[Any]] = {}
            for image in coco["images"]:
                self._images.setdefault(_path_parts(image["file_name"]), []).append(image["id"])
        self._taken: set[Any] = set()
        for label in labels:
            if label not in self.categories:
                raise OptionError(
                    f"{path}: has no category {label!r}; label the sketch as one of "
                    f"{list(self.categories)!s:.200}"
                )

    def image_id(self, image: str) -> Any:
        """The id of the longest `file_name` that the image's path ends in."""
        parts = _path_parts(os.path.abspath(image))  # noqa: PTH100
        for start in range(len(parts)):
            if ids := self._images.get(parts[start:]):
                if len(ids) > 1:
                    raise InputError(f"{image}: {self.path} has {len(ids)} images of that name")
                return ids[0]
        raise InputError(f"{image}: is not among the images of {self.path}")

    def take(self, image: str) -> None:
        """Reserves the image's id. A second input with that id is refused, as both would be scored as one."""
        image_id = self.image_id(image)
        if image_id in self._taken:
            raise InputError(f"{image}: an earlier input is image {image_id!r:.40} of {self.path} too")
        self._taken.add(image_id)


def segmentation(outline: Outline, image_size: tuple[int, int]) -> list[list[float]]:
    """An outline as COCO's "segmentation": each polygon as x, y, x, y and so on."""
    polygons = object_polygons(outline, image_size) if outline else []
    return [[value for point in polygon for value in point] for polygon in rounded_contours(polygons)]


class CocoFile:
    """Writes the file image by image. Without `truth`, it numbers and lists its own images and categories."""

    def __init__(self, path: Path, labels: Sequence[str], truth: Truth | None, cleanup: ExitStack) -> None:
        self._file = StreamFile(path, cleanup)
        self._images = cleanup.enter_context(tempfile.TemporaryFile("w+", encoding="ascii"))  # noqa: SIM115
        self._truth, self._image_count, self._object_count = truth, 0, 0
        self._categories = truth.categories if truth else {label: k for k, label in enumerate(labels, 1)}
        if truth:
            self._file.write("[")
        else:
            categories = json.dumps([{"id": k, "name": label} for label, k in self._categories.items()])
            self._file.write(f'{DATA_SET_START},\n"categories": {categories},\n"annotations": [')

    def add(self, record: Record) -> None:
        if "error" in record:
            return
        self._image_count += 1
        image_id = self._truth.image_id(record["image"]) if self._truth else self._image_count
        if not self._truth:
            known: Record = {key: record[key] for key in ("width", "height", "frame") if key in record}
            self._images.write(_element({"id": image_id, "file_name": record["image"], **known}, image_id))
        for detection in record["detections"]:
            self._object_count += 1
            x0, y0, x1, y1 = detection["box"]
            width, height = round(x1 - x0, PLACE_DECIMALS), round(y1 - y0, PLACE_DECIMALS)
            # A record from a run without --coco has no segmentation, so one is made from the seen contours.
            polygons = detection.get("segmentation") or segmentation(
                [np.array(line) for line in detection["contours"]], (record["width"], record["height"])
            )
            entry = {
                "image_id": image_id,
                "category_id": self._categories[detection["label"]],
                "bbox": [x0, y0, width, height],
                "score": detection["score"],
                "segmentation": polygons or [[x0, y0, x1, y0, x1, y1, x0, y1]],
            }
            if "id" in detection:
                entry["track_id"] = detection["id"]
            if not self._truth:
                area = covered_area(np.reshape(polygon, (-1, 2)) for polygon in entry["segmentation"])
                entry |= {"id": self._object_count, "area": round(area, 1), "iscrowd": 0}
            self._file.write(_element(entry, self._object_count))

    def finish(self) -> None:
        if not self._truth:
            self._file.write('\n],\n"images": [')
            self._images.seek(0)
            shutil.copyfileobj(self._images, self._file)
        self._file.write("\n]\n" if self._truth else "\n]}\n")


def _element(entry: Record, number: int) -> str:
    """The text of the JSON array's element of this number, counted from 1."""
    return f"{',' if number > 1 else ''}\n{json.dumps(entry)}"
