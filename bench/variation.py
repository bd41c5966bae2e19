"""How far objects lie from their sketches, in real and in generated classes: `python -m bench.variation`.

The distance is the mean, both ways, between the two silhouettes' outlines, once each box is centred and has
a diagonal of 1. A doodle also counts mirrored. The real classes are `DESIGN_CLASSES`.
"""

import cv2
import numpy as np

import sketchdet_native as sd
from sketchdet_native.evaluation import find_sketches, read_suite
from sketchdet_native.sketch import as_sketch
from sketchdet_native.sketch.polyline import distances
from training.scenes import shapes
from training.scenes.kinds import Kind
from training.scenes.planted import VARIETY
from training.verifier.corpus import STYLES

from .data import DESIGN_CLASSES, PHOTOS

CANVAS_PX = 128


def rim(lines: list[np.ndarray], filled: list[np.ndarray]) -> np.ndarray:
    """Points on the outer border of a shape, centred on its box and in units of the box's diagonal."""
    all_points = np.concatenate([*lines, *filled])
    centre, scale = (
        (all_points.min(axis=0) + all_points.max(axis=0)) / 2,
        (CANVAS_PX - 4) / np.hypot(*np.ptp(all_points, axis=0)),
    )
    mask = shapes.fill([(p - centre) * scale + CANVAS_PX / 2 for p in filled], (CANVAS_PX, CANVAS_PX))
    cv2.polylines(mask, [np.int32((p - centre) * scale + CANVAS_PX / 2) for p in lines], False, 255)
    borders, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.concatenate(borders)[::2, 0] / (CANVAS_PX - 4) - CANVAS_PX / 2 / (CANVAS_PX - 4)


def sketch_rim(sketch: sd.Sketch) -> np.ndarray:
    return rim([contour.points for contour in sketch.contours], list(sd.decompose(sketch).body))


def apart(sketch: np.ndarray, outline: np.ndarray, mirror: bool) -> float:
    """The mean distance between two rims, both ways. With `mirror`, the better of the two mirror images."""
    tables = [distances(sketch * (side, 1), outline) for side in ((1, -1) if mirror else (1,))]
    return min((table.min(axis=0).mean() + table.min(axis=1).mean()) / 2 for table in tables)


def real(folder: str) -> list[float]:
    suite = read_suite(PHOTOS / "everyday")
    found = find_sketches(suite, PHOTOS / "everyday" / folder)
    rims = [(c, sketch_rim(as_sketch(p))) for c in DESIGN_CLASSES for p in found.get(c, {}).values()]
    return [
        apart(drawn_rim, rim([], list(truth.outline)), folder == "freehand")
        for category, drawn_rim in rims
        for photo in suite.photos
        for truth in photo.objects_of(category)
    ]


def generated(style: str) -> list[float]:
    rng, found = np.random.default_rng(0), []
    for kind in map(Kind, range(60)):
        try:
            drawn_rim = sketch_rim(kind.sketch(rng, *STYLES[style]))
        except sd.InputError:  # Too thin to draw.
            continue
        members = (kind.member(rng, rng.uniform(*VARIETY)) for _ in range(4))
        found += [apart(drawn_rim, rim([], member.pieces), style == "doodle") for member in members]
    return found


if __name__ == "__main__":
    print("| Sketch | Classes | 10% | Median | 90% |\n|---|---|---|---|---|")
    for folder, style in (("sketches", "relative"), ("freehand", "doodle")):
        for source, values in (("real", real(folder)), ("generated", generated(style))):
            print(
                f"| {style} | {source} |",
                " | ".join(f"{v:.3f}" for v in np.percentile(values, (10, 50, 90))),
                "|",
            )
