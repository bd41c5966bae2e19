"""Where the benchmark data lies, and the photos that several benchmarks share."""

from pathlib import Path

import cv2
import numpy as np

from sketchdet_native.evaluation import read_suite
from sketchdet_native.io.photo import read_photo

DATA = Path(__file__).resolve().parents[2] / "shared/data"
PHOTOS = DATA / "photos"
# The half of `everyday` on which designs are chosen. The other half only confirms them.
DESIGN_CLASSES = ("anchor", "ant", "camera", "cellphone", "crayfish", "elephant")


def colour_photo(path: Path) -> np.ndarray:
    pixels = read_photo(path)
    return np.ascontiguousarray(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))


def fitted(pixels: np.ndarray, width: int = 640, height: int = 480) -> np.ndarray:
    """The picture scaled to fit `width` and `height`, with its proportions kept."""
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    return cv2.resize(
        pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )


def background_paths() -> list[Path]:
    """Web photos with none of the benchmark's objects planted or annotated."""
    return [photo.path for photo in read_suite(PHOTOS / "weizmann_horses").photos if not photo.objects]


def background(index: int, paths: list[Path]) -> np.ndarray:
    return cv2.resize(colour_photo(paths[index % len(paths)]), (640, 480), interpolation=cv2.INTER_CUBIC)


def ethz_sketches() -> dict[str, Path]:
    return {folder.name: next(folder.iterdir()) for folder in sorted((PHOTOS / "ethz/sketches").iterdir())}


def silhouettes() -> list[Path]:
    """The file of one silhouette from each class."""
    return sorted((DATA / "silhouettes").glob("*-1.png"))
