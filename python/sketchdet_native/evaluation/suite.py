"""A folder of photos with COCO annotations."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..io import limits
from ..io.files import FilePath, blame, locate, open_input
from ..io.pen_drawing import Stroke, check_coordinates


@dataclass(frozen=True, eq=False)
class TrueObject:
    """An annotation. `box` is (x0, y0, x1, y1), and `outline` holds its polygons, closed, if it has any."""

    category: str
    box: tuple[float, float, float, float]
    outline: tuple[Stroke, ...] = ()
    is_crowd: bool = False


@dataclass(frozen=True, eq=False)
class SuitePhoto:
    """A photo and its objects. `size` is the (width, height) that the annotations were made at, if known.

    With `only_category`, the photo is annotated for that category alone, and counts for no other.
    """

    path: Path
    objects: tuple[TrueObject, ...] = ()
    only_category: str | None = None
    size: tuple[int, int] | None = None

    def check_size(self, width: int, height: int) -> None:
        if self.size not in (None, (width, height)):
            raise InputError(
                f"{self.path}: is {width}x{height} pixels after its EXIF rotation, "
                f"but was annotated at {'x'.join(map(str, self.size or ()))}"
            )

    def counts_for(self, category: str) -> bool:
        return self.only_category in (None, category)

    def objects_of(self, category: str) -> list[TrueObject]:
        return [truth for truth in self.objects if truth.category == category]


@dataclass(frozen=True, eq=False)
class Suite:
    """Annotated photos. `categories` lists only those that have at least one object to find."""

    categories: tuple[str, ...]
    photos: tuple[SuitePhoto, ...]


def read_suite(folder: FilePath, *, truth: FilePath = "truth.json", images: FilePath = "images") -> Suite:
    """Read the annotations, but no photo. `truth` and `images` are relative to `folder`, or absolute."""
    path = Path(folder, truth)
    with open_input(path, limits.TRUTH_BYTES) as file, blame(str(path), "not a COCO file"), locate(str(path)):
        try:
            return _suite(json.load(file), Path(folder, images))
        except KeyError as error:
            raise InputError(f"not a COCO file: the key {error!s:.40} is missing") from error


def _suite(coco: Any, images: Path) -> Suite:
    names = {key: str(category["name"]) for key, category in _by_id(coco, "categories").items()}
    entries = _by_id(coco, "images")
    objects = defaultdict(list)
    for index, annotation in enumerate(coco["annotations"]):
        with locate(f"annotation {annotation.get('id', index)!r:.40}"):
            _look_up(entries, annotation, "image_id")
            category = _look_up(names, annotation, "category_id")
            objects[annotation["image_id"]].append(_true_object(annotation, category))
    photos = tuple(
        SuitePhoto(
            images / entry["file_name"].replace("\\", "/"),
            tuple(objects[key]),
            None if entry.get("only_category") is None else _look_up(names, entry, "only_category"),
            (int(entry["width"]), int(entry["height"])) if entry.get("width") else None,
        )
        for key, entry in entries.items()
    )
    present = {
        truth.category
        for photo in photos
        for truth in photo.objects
        if photo.counts_for(truth.category) and not truth.is_crowd
    }
    if not present:
        raise InputError("no object is annotated")
    return Suite(tuple(name for name in dict.fromkeys(names.values()) if name in present), photos)


def _by_id(coco: Any, section: str) -> dict[Any, Any]:
    entries = {entry["id"]: entry for entry in coco[section]}
    if len(entries) < len(coco[section]):
        raise InputError(f"two {section} have the same id")
    return entries


def _look_up(table: dict[Any, Any], entry: Any, key: str) -> Any:
    if entry[key] not in table:
        raise InputError(f"its {key}, {entry[key]!r:.40}, is not defined")
    return table[entry[key]]


def _true_object(annotation: Any, category: str) -> TrueObject:
    box = np.array(annotation["bbox"], np.float64)
    check_coordinates(box, "bbox")
    if box.shape != (4,) or (box[2:] < 0).any():
        raise InputError("bbox must be [x, y, width, height]")
    x, y, width, height = box.tolist()
    segmentation = annotation.get("segmentation")  # A run-length mask is a dict, and gives no outline.
    outline = []
    for polygon in filter(None, segmentation if isinstance(segmentation, list) else ()):
        points = np.array(polygon, np.float64).reshape(-1, 2)
        check_coordinates(points, "segmentation")
        outline.append(np.vstack((points, points[:1])))
    return TrueObject(
        category, (x, y, x + width, y + height), tuple(outline), annotation.get("iscrowd") in (1, "1")
    )
