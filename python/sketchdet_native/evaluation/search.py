"""Running this library's detector over a suite."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.files import FilePath, open_input
from ..io.photo import PHOTO_SUFFIXES, read_photo
from ..io.vector import VECTOR_SUFFIXES
from .scores import Found, Trial
from .suite import Suite, SuitePhoto


def find_sketches(
    suite: Suite, folder: FilePath, *, examples: FilePath | None = None
) -> dict[str, dict[str, Any]]:
    """The sketches in `folder/<category>/`, by category and file name.

    With `examples`, each is taken as the mask of the object in the photo `examples/<category>.*`.
    """
    folders = {entry.name: entry for entry in _entries(Path(folder)) if entry.is_dir()}
    sketches: dict[str, dict[str, Any]] = {}
    for category in filter(folders.__contains__, suite.categories):
        paths = [
            p for p in _entries(folders[category]) if p.suffix.lower() in PHOTO_SUFFIXES | VECTOR_SUFFIXES
        ]
        if not paths:
            raise InputError(f"{folders[category]}: holds no sketch")
        sketches[category] = {
            path.name: path if examples is None else _from_example(Path(examples), category, path)
            for path in paths
        }
    if not sketches:
        raise InputError(f"{folder}: has no folder named for a category ({', '.join(suite.categories):.200})")
    return sketches


def search_suite(
    suite: Suite,
    sketches: Mapping[str, Mapping[str, Any]],
    *,
    progress: Callable[[tuple[SuitePhoto, ...]], Iterable[SuitePhoto]] = iter,
    **options: Any,
) -> list[Trial]:
    """Search for each sketch on its own, with the same `Detector` options, preparing each photo once."""
    from ..detect.detector import Detector
    from ..detect.scene import Scene

    for photo in suite.photos:
        open_input(photo.path).close()  # A missing photo should not surface minutes into the run.
    detectors = {
        (category, name): Detector(sketch, **options)
        for category, named in sketches.items()
        for name, sketch in named.items()
    }
    results: dict[tuple[str, str], dict[SuitePhoto, Found]] = {key: {} for key in detectors}
    for photo in progress(suite.photos):
        wanted = [key for key in detectors if photo.counts_for(key[0])]
        if not wanted:
            continue
        pixels = read_photo(photo.path)
        height, width = pixels.shape[:2]
        if photo.size not in (None, (width, height)):
            raise InputError(
                f"{photo.path}: is {width}x{height} pixels after its EXIF rotation, "
                f"but was annotated at {'x'.join(map(str, photo.size or ()))}"
            )
        scene = Scene(pixels)
        for key in wanted:
            found = detectors[key].detect(scene, min_score=0)
            results[key][photo] = Found(found.boxes, found.scores, [each.contours for each in found])
    return [Trial(category, name, found) for (category, name), found in results.items()]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error


def _from_example(examples: Path, category: str, mask: Path) -> Any:
    from ..sketch import Sketch

    for photo in _entries(examples):
        if photo.stem == category and photo.suffix.lower() in PHOTO_SUFFIXES:
            return Sketch.from_example(photo, mask=mask)
    raise InputError(f"{examples}: has no photo named {category}")
