"""Running this library's detector over a suite."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import FilePath, open_input
from ..io.photo import PHOTO_SUFFIXES, read_photo
from ..io.vector import VECTOR_SUFFIXES
from ..sketch import Sketch
from .scores import Found, Trial
from .suite import Suite, SuitePhoto


def find_sketches(
    suite: Suite, folder: FilePath, *, examples: FilePath | None = None
) -> dict[str, dict[str, Any]]:
    """The sketches in `folder/<category>/`, by category and file name.

    With `examples`, each picture among them is the mask of the object in the photo `examples/<category>.*`.
    For a category with no such mask, that photo is a crop, and so is each one in `examples/<category>/`.
    """
    entries = [] if examples and not Path(folder).exists() else _entries(Path(folder))
    folders = {entry.name: entry for entry in entries if entry.is_dir()}
    sketches: dict[str, dict[str, Any]] = {}
    for category in filter(folders.__contains__, suite.categories):
        paths = [
            p for p in _entries(folders[category]) if p.suffix.lower() in PHOTO_SUFFIXES | VECTOR_SUFFIXES
        ]
        if not paths:
            raise InputError(f"{folders[category]}: holds no sketch")
        if examples is None:
            sketches[category] = {path.name: path for path in paths}
        elif masks := [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]:
            photos = _photos_named(Path(examples), category)
            if not photos:
                raise InputError(f"{examples}: has no photo named {category}")
            sketches[category] = {mask.name: Sketch.from_example(photos[0], mask=mask) for mask in masks}
    for category in suite.categories if examples else ():
        if category not in sketches and (crops := _photos_named(Path(examples or ""), category)):
            sketches[category] = {crop.name: Sketch.from_example(crop) for crop in crops}
    if not sketches:
        lacking = f"{examples}: has no photo" if examples else f"{folder}: has no folder"
        raise InputError(f"{lacking} named for a category ({', '.join(suite.categories):.200})")
    return sketches


def search_suite(
    suite: Suite,
    sketches: Mapping[str, Mapping[str, Any]],
    *,
    progress: Callable[[tuple[SuitePhoto, ...]], Iterable[SuitePhoto]] = iter,
    **options: Any,
) -> list[Trial]:
    """Search for each sketch, with the same `Detector` options, preparing each photo once.

    Each sketch has its own detector. The exception is a `rigid` search in which every category has one sketch
    and counts in every photo: then all sketches share one detector, so that they compete.
    """
    from ..detect.detector import Detector
    from ..detect.scene import Scene

    for photo in suite.photos:
        open_input(photo.path).close()  # A missing photo should not surface minutes into the run.
    keys = [(category, name) for category, named in sketches.items() for name in named]
    together = (
        options.get("rigid")
        and len(keys) == len(sketches)
        and all(p.only_category is None for p in suite.photos)
    )
    detectors = {
        group: Detector({category: sketches[category][name] for category, name in group}, **options)
        for group in ([tuple(keys)] if together else [(key,) for key in keys])
    }
    results: dict[tuple[str, str], dict[SuitePhoto, Found]] = {key: {} for key in keys}
    for photo in progress(suite.photos):
        wanted = [group for group in detectors if photo.counts_for(group[0][0])]
        if not wanted:
            continue
        pixels = read_photo(photo.path)
        photo.check_size(*pixels.shape[1::-1])
        scene = Scene(pixels)
        for group in wanted:
            detections = detectors[group].detect(scene, min_score=0)
            for key in group:
                found = detections[detections.labels == key[0]]
                results[key][photo] = Found(
                    found.boxes, found.scores, [detection.contours for detection in found]
                )
    return [Trial(category, name, found) for (category, name), found in results.items()]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error


def _photos_named(examples: Path, category: str) -> list[Path]:
    """The photos `examples/<category>.*` and `examples/<category>/*`."""
    entries = _entries(examples)
    named = [entry for entry in entries if entry.stem == category and not entry.is_dir()]
    named += [
        path for entry in entries if entry.name == category and entry.is_dir() for path in _entries(entry)
    ]
    return [path for path in named if path.suffix.lower() in PHOTO_SUFFIXES]
