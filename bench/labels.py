"""What screening saves and loses in a detector of many sketches: `python -m bench.labels`."""

import argparse
import time
from collections import Counter
from unittest.mock import patch

import numpy as np

import sketchdet_native as sd
from sketchdet_native.detect.stages import find
from sketchdet_native.evaluation import box_iou, read_suite

from .data import PHOTOS, colour_photo, fitted, silhouettes

SUITES = {"ethz": 3, "everyday": 6, "inria_horses": 6}  # Of each suite, one photo in this many is taken.
MOSAIC_SIDES = (2, 3, 4)  # The photos along each side of a mosaic.


def sketches() -> dict:
    """The suites' sketches, labelled "category/name", and a silhouette of each class as distractors."""
    of_suites = [path for suite in SUITES for path in sorted((PHOTOS / suite / "sketches").glob("*/*"))]
    return {f"{path.parent.name}/{path.stem}": path for path in [*of_suites, *silhouettes()]}


def photos(first: int) -> list[tuple[np.ndarray, list]]:
    """Pixels with the category and box of each object. Mosaics of the photos supply small objects."""
    whole = [
        (colour_photo(photo.path), [(truth.category, np.array(truth.box)) for truth in photo.objects])
        for suite, step in SUITES.items()
        for photo in [photo for photo in read_suite(PHOTOS / suite).photos if photo.objects][first::step]
    ]
    rng, mosaics = np.random.default_rng(first), []
    for side in MOSAIC_SIDES:
        width, height, order = 640 // side, 480 // side, rng.permutation(len(whole))
        for group in order[: len(order) - len(order) % side**2].reshape(-1, side**2):
            mosaic, objects = np.full((480, 640, 3), 128, np.uint8), []
            for place, (pixels, tile_objects) in enumerate(whole[k] for k in group):
                small, x, y = fitted(pixels, width, height), place % side * width, place // side * height
                mosaic[y : y + small.shape[0], x : x + small.shape[1]] = small
                objects += [
                    (name, box * small.shape[1] / pixels.shape[1] + (x, y, x, y))
                    for name, box in tile_objects
                ]
            mosaics.append((mosaic, objects))
    return whole + mosaics


def main(effort: str = "balanced", first: int = 1, every: int = 1, **options) -> None:
    """`first` picks a subset of the photos. Screening was fitted on subset 0, so the default is held out."""
    detector = sd.Detector(sketches(), effort=effort, threads=1, **options)
    counts = {screened: Counter() for screened in (False, True)}
    for pixels, objects in photos(first)[::every]:
        for screened, tally in counts.items():
            with patch.object(find, "MOST_UNSCREENED", 0 if screened else len(detector.labels)):
                start = time.process_time()
                found = detector.detect(pixels)
                tally["seconds"] += time.process_time() - start
            for detection in found:
                boxes = [box for name, box in objects if name == detection.label.partition("/")[0]]
                tally["true" if boxes and box_iou(boxes, [detection.box]).max() > 0.5 else "other"] += 1
    full, screened = counts.values()
    print(
        f"{len(detector.labels)} sketches, {effort}: screening takes "
        f"{screened['seconds'] / full['seconds']:.2f} of the time, and keeps {screened['true']} of "
        f"{full['true']} detections of annotated objects and {screened['other']} of {full['other']} others"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="balanced")
    main(parser.parse_args().effort)
